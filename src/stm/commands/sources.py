"""From the `data.*` keys to a cohort."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from stm.catalogue import merged
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.options import ReadOptions, updated
from stm.errors import InputError, unknown

SOURCE_KEYS = ("source", "path", "preset", "seed", "simulation", "cache")
_MEANING = ("features", "result_delay_days", "screened_for")
_DEFAULTS = asdict(ReadOptions())


def load_cohort(data: Mapping[str, Any]) -> Cohort:
    source, path = data.get("source", "swabs"), data.get("path")
    changes = {key: value for key, value in data.items() if key not in SOURCE_KEYS}
    options = updated(ReadOptions(), changes)
    if source == "simulated" and path is None:
        from stm.data.simulation import simulate

        hospital = simulate(data.get("preset"), data.get("seed", 0), **data.get("simulation", {}))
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

        cache = {"cache": data["cache"]} if "cache" in data else {}
        return read_mimic(path, int(source[-1]), options, **cache)
    if source not in ("swabs", "simulated"):
        raise unknown("data.source", source, ("swabs", "simulated", "mimic3", "mimic4"))
    from stm.data.sources.files import read_cohort

    return read_cohort(path, options)


def load_as_trained(data: Mapping[str, Any], trained: Mapping[str, Any]) -> Cohort:
    """Read new data with the options that a model's training data were read with.

    Another hospital's export will not have the same headers and words. Then only the options that
    give the data their meaning are kept.
    """
    trained = {key: value for key, value in trained.items() if value != _DEFAULTS.get(key, value)}
    meaning = {key: value for key, value in trained.items() if key in _MEANING}
    try:
        return load_cohort(merged(trained, dict(data)))
    except InputError as error:
        if meaning == trained:
            raise
        try:
            return load_cohort(merged(meaning, dict(data)))
        except InputError as plainly:
            raise InputError(
                f"With the training data's options: {error}\nWithout them: {plainly}"
            ) from error
