"""From the `data.*` keys to a cohort."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stm.catalogue import merged
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.screens import same_screens
from stm.data.options import ReadOptions, Remembered, listed, updated
from stm.data.parsing.table import quote_all
from stm.errors import InputError, unknown

Data = Cohort | str | Path | Mapping[str, Any]
"""A cohort, the path of its files, or the `data.*` keys."""

_DEFAULTS = asdict(ReadOptions())
SOURCE_KEYS = ("source", "path", "preset", "seed", "simulation", "cache")
DATA_KEYS = (*SOURCE_KEYS, *_DEFAULTS)


def data_keys(data: str | Path | Mapping[str, Any]) -> dict[str, Any]:
    """With the source filled in, if the path is that of a MIMIC download."""
    if not isinstance(data, str | Path | Mapping):
        raise InputError(
            f"Give a Cohort or a path, not a {type(data).__name__}. "
            "For DataFrames, call stm.data.Cohort(swabs=frame, stays=frame)."
        )
    keys: dict[str, Any] = dict(data) if isinstance(data, Mapping) else {"path": data}
    if not isinstance(keys.get("simulation", {}), Mapping):
        raise InputError("data.simulation is a mapping. Write it as data.simulation.NAME=VALUE.")
    if keys.get("path") is not None:
        keys["path"] = str(keys["path"])
        if "source" not in keys and (source := source_at(keys["path"])):
            keys["source"] = source
    return keys


def source_at(path: str) -> str | None:
    folder = Path(path).expanduser()
    if any(folder.glob("hosp/microbiologyevents.csv*")):
        return "mimic4"
    return "mimic3" if any(folder.glob("MICROBIOLOGYEVENTS.csv*")) else None


def load_cohort(data: Data) -> Cohort:
    if isinstance(data, Cohort):
        return data
    keys = data_keys(data)
    source, path = keys.get("source", "swabs"), keys.get("path")
    changes = {key: value for key, value in keys.items() if key not in SOURCE_KEYS}
    options = updated(ReadOptions(), changes)
    if source == "simulated" and path is None:
        from stm.data.simulation import simulate

        preset, seed = keys.get("preset", "paper"), keys.get("seed", 0)
        hospital = simulate(preset, seed, **keys.get("simulation", {}))
        cohort = hospital.cohort
        return (
            Cohort(**hospital.tables, options=options, origin=cohort.origin) if changes else cohort
        )
    if path is None:
        raise InputError(
            "Say where your tables are: data.path=FOLDER_OR_FILE\n"
            "To try stm without any, run: stm train experiment=quickstart"
        )
    if source in ("mimic3", "mimic4"):
        from stm.data.sources.mimic import read_mimic

        return read_mimic(path, int(source[-1]), options, keys.get("cache", True))
    if source not in ("swabs", "simulated"):
        raise unknown("data.source", source, ("swabs", "simulated", "mimic3", "mimic4"))
    from stm.data.sources.files import read_cohort

    return read_cohort(path, options)


def load_as_trained(data: Data, training: Mapping[str, Any]) -> Cohort:
    """Read new data, once, with the options that a model's training data were read with.

    The caller's own options win. A saved model never says where to read or write.
    """
    cohort = (
        data
        if isinstance(data, Cohort)
        else load_cohort(merged(_remembered(training), data_keys(data)))
    )
    saved = training.get("data_options", {})
    trained = training.get("screens") or listed(saved.get("screened_for"))
    # Listing the training data's own name beside a new one vouches that they are one screen.
    screens = [*cohort.screens, *map(str, listed(cohort.options.screened_for))]
    if trained and cohort.screens and not same_screens(trained, screens):
        raise InputError(
            f"This model was trained on the screen {quote_all(trained)}, and these swabs are for "
            f"{quote_all(cohort.screens)}. Its risks say nothing of another organism.\n"
            "Train a model for that screen. If the two are one screen, list both names in "
            "data.screened_for."
        )
    return cohort


def _remembered(training: Mapping[str, Any]) -> dict[str, Any]:
    """Another hospital's export will lack the sheets and headers that were named for training, and
    may use ours. But a column that was passed over then is never read in their place."""
    saved = training.get("data_options", {})
    options = {
        key: saved[key] for key, usual in _DEFAULTS.items() if saved.get(key, usual) != usual
    }
    passed_over = training.get("passed_over", ())

    def lenient(key: str, names: Any) -> Any:
        if isinstance(names, Mapping):
            return {name: lenient(name, value) for name, value in names.items()}
        if names is None or key in passed_over:
            return names
        return list(map(Remembered, names)) if isinstance(names, list) else Remembered(names)

    for key in {"tables", "columns", "features"} & set(options):
        options[key] = lenient(key, options[key])
    return lenient("", training.get("conventions", {})) | options
