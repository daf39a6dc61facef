"""From the `data.*` keys to a cohort, by the function that `data.source` names."""

import inspect
import pkgutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stm.catalogue import find, is_file_name, names, read_config
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.screens import same_screens
from stm.data.options import ReadOptions, Remembered, listed, updated
from stm.data.parsing.table import quote_all
from stm.errors import InputError
from stm.keys import Config, merged, suggestion
from stm.memory import release_memory

if TYPE_CHECKING:
    from stm.study.predictor import Predictor

Data = Cohort | str | Path | Mapping[str, Any]
"""A cohort, the path of its files, a data config's name or file, or the `data.*` keys."""

READ_OPTIONS = asdict(ReadOptions())
# An experiment sets these for its own source, and may then be run with another.
_SOURCE_KEYS = (
    "source",
    "preset",
    "seed",
    "simulation",
    "cache",
    "version",
    "mirror",
    "cohort_name",
)
DATA_KEYS = ("path", "confirmed", *_SOURCE_KEYS, *READ_OPTIONS)
_NO_PATH = (
    "Say where your tables are: data.path=FOLDER_OR_FILE\n"
    "To try stm without any, run: stm train experiment=quickstart"
)


def data_choice(data: Any) -> Any:
    """What the caller's `data` is in an experiment: a config to choose, or the `data.*` keys."""
    if not isinstance(data, str | Path | Mapping):
        raise InputError(
            f"Give a Cohort or a path, not a {type(data).__name__}. "
            "For DataFrames, call stm.data.Cohort(swabs=frame, stays=frame)."
        )
    if isinstance(data, Mapping) or is_file_name(data):
        return data
    return data if data in names("data") and not Path(data).exists() else {"path": data}


def data_keys(data: Any) -> Config:
    """The `data.*` keys, over those of the packaged config that they imply."""
    if not isinstance(keys := data_choice(data), Mapping):
        from stm.commands.experiments import compose

        keys = compose("check", {"data": keys})[0]["data"]
    if not isinstance(keys.get("simulation", {}), Mapping):
        raise InputError("data.simulation is a mapping. Write it as data.simulation.NAME=VALUE.")
    if keys.get("source") not in (None, *names("data")):
        return dict(keys)
    packaged = _packaged(implied_source(keys) or "swabs")
    return {**packaged, **keys, "source": packaged["source"]}


def beside(data: Config | Cohort, other: Data) -> Config | Cohort:
    """A further cohort. If it is just a path, it is read with the same options as `data`."""
    if isinstance(other, Cohort):
        return other
    is_path = not isinstance(other, Mapping) and isinstance(data_choice(other), Mapping)
    shared = data.items() if is_path and not isinstance(data, Cohort) else ()
    return {key: value for key, value in shared if key in READ_OPTIONS} | data_keys(other)


def cohort_name(data: Data) -> str:
    """As given in `data`, or else the last part of `data.path`."""
    if isinstance(data, Cohort):
        return data.origin.name
    keys = data_keys(data)
    paths = [Path(str(path)).expanduser() for path in listed(keys.get("path"))]
    ends = [path.name if path.name not in ("", "..") else path.resolve().name for path in paths]
    packaged = (
        name for name in names("data") if _packaged(name).items() >= _choosing(keys).items()
    )
    return str(keys.get("cohort_name") or " + ".join(ends) or next(packaged, keys["source"]))


def _packaged(name: str) -> Config:
    return read_config(find("data", name))["data"]


def _choosing(keys: Config) -> Config:
    return {key: keys[key] for key in ("source", "name", "version") if key in keys}


def implied_source(keys: Mapping[str, Any]) -> str | None:
    """The packaged config that `source` names, or that of the MIMIC download at `path`."""
    if keys.get("source") in names("data"):
        return keys["source"]
    marks = {"mimic4": "hosp/microbiologyevents.csv*", "mimic3": "MICROBIOLOGYEVENTS.csv*"}
    folders = [Path(str(path)).expanduser() for path in listed(keys.get("path"))]
    return next((name for name in marks for each in folders if any(each.glob(marks[name]))), None)


def load_cohort(
    data: Data, remembered: Mapping[str, Any] | None = None, draft: bool = False
) -> Cohort:
    """Call the source with its own keys, and with the others, over `remembered`, as `options`.

    Args:
        draft: whether guesses that the user has not confirmed may be tried.
    """
    if isinstance(data, Cohort):
        return data
    keys = data_keys(data)
    if keys.pop("confirmed", True) is not True and not draft:
        raise InputError(
            "This data config is a draft, and its guesses could mislabel every swab.\n"
            "Read each line that is marked as a guess, and then set `confirmed: true` in it."
        )
    try:
        source = pkgutil.resolve_name(str(keys["source"]))
        takes = inspect.signature(source).parameters
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"data.source '{keys['source']}' is no function that can be imported: {error}.\n"
            f"Give one such as my_module.read, or one of: {', '.join(names('data'))}."
        ) from error
    changes = {key: keys.pop(key) for key in READ_OPTIONS if key in keys}
    for key in keys.keys() - {*takes, *_SOURCE_KEYS}:
        if key != "path" or keys[key] is not None:
            hint = suggestion(f"data.{key}", [f"data.{name}" for name in (*takes, *READ_OPTIONS)])
            hint += " For files of your own, add data=swabs." * (key == "path")
            raise InputError(f"{keys['source']} has no option 'data.{key}'.{hint}")
    keys["options"] = updated(ReadOptions(), merged(remembered or {}, changes))
    for key, each in takes.items():
        if each.default is each.empty and each.kind != each.VAR_KEYWORD and keys.get(key) is None:
            raise InputError(_NO_PATH if key == "path" else f"{keys['source']} needs data.{key}.")
    cohort = source(**{key: value for key, value in keys.items() if key in takes})
    release_memory()
    if not isinstance(cohort, Cohort):
        raise InputError(f"{keys['source']} must return a stm.data.Cohort.")
    for key in () if "options" in takes else changes:
        used = getattr(cohort.options, key), cohort.conventions.get(key)
        if getattr(keys["options"], key) not in used:
            raise InputError(f"data.{key} has no effect, as {keys['source']} takes no `options`.")
    return cohort


def load_as_trained(data: Data, training: Mapping[str, Any], own_screen: bool = False) -> Cohort:
    """Read new data, once, with the options that a model's training data were read with.

    The caller's own options win. A saved model never says where to read or write, or with what.

    Args:
        own_screen: whether the model's screen wins over the caller's, as in a list for several.
    """
    if own_screen and not isinstance(data, Cohort):
        data = {key: value for key, value in data_keys(data).items() if key != "screened_for"}
    cohort = load_cohort(data, _remembered(training))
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


def with_intermediate(predictor: "Predictor", count_intermediate: bool | None) -> "Predictor":
    """The model, told how to read an I in new data. What it was trained with cannot be changed."""
    target = predictor.settings.target
    if count_intermediate in (None, target.count_intermediate):
        return predictor
    if target.count_intermediate is not None:
        raise InputError(
            "This model was trained with target.count_intermediate="
            f"{str(target.count_intermediate).lower()}, "
            "so another reading of I is another target. Leave the option out, or train again."
        )
    target = replace(target, count_intermediate=count_intermediate)
    return replace(predictor, settings=replace(predictor.settings, target=target))


def _remembered(training: Mapping[str, Any]) -> dict[str, Any]:
    """Another hospital's export will lack the sheets and headers that were named for training, and
    may use ours. But a column that was passed over then is never read in their place."""
    saved = training.get("data_options", {})
    options = {
        key: saved[key] for key, usual in READ_OPTIONS.items() if saved.get(key, usual) != usual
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
