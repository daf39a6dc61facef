"""From the `data.*` keys to a cohort."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stm.catalogue import merged
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.options import ReadOptions, updated
from stm.errors import InputError, unknown

Data = Cohort | str | Path | Mapping[str, Any]
"""A cohort, the path of its files, or the `data.*` keys."""

_DEFAULTS = asdict(ReadOptions())
SOURCE_KEYS = ("source", "path", "preset", "seed", "simulation", "cache")
DATA_KEYS = (*SOURCE_KEYS, *_DEFAULTS)
_MEANING = ("features", "result_delay_days", "screened_for")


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
    """Read new data with the options that a model's training data were read with.

    Another hospital's export will not have the same headers and words. Then only the options that
    give the data their meaning are kept. A saved model never says where to read or write.
    """
    if isinstance(data, Cohort):
        return data
    keys, saved = data_keys(data), training.get("data_options", {})
    trained = {
        key: saved[key] for key, usual in _DEFAULTS.items() if saved.get(key, usual) != usual
    }
    meaning = {key: value for key, value in trained.items() if key in _MEANING}
    attempts = [trained, meaning, {key: v for key, v in meaning.items() if key != "features"}]
    errors: dict[str, None] = {}
    for number, options in enumerate(attempts):
        if options not in attempts[:number]:
            try:
                return load_cohort(merged(options, keys))
            except InputError as error:
                errors[str(error)] = None
    first, *others = errors
    if others:
        first = f"With the training data's options: {first}\nWithout them: {others[-1]}"
    raise InputError(first)
