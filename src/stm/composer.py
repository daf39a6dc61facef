"""Hydra, for stm alone: the caller may be in the middle of a Hydra app of their own."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException

from stm.catalogue import CONFIGS, find, names, read_config
from stm.data.options import listed
from stm.errors import InputError
from stm.keys import Config

Adapt = Callable[[Config, Sequence[Path]], Config] | None
"""From a file as users write it to one as Hydra takes it."""
_ONE_THREAD = threading.RLock()


@contextmanager
def own_hydra(job_name: str = "stm") -> Iterator[Any]:
    """Initialise Hydra afresh, and afterwards put back all that it keeps in globals."""
    with _ONE_THREAD:
        Plugins.instance()  # Plugins store their configs just once, as they are imported.
        stored, theirs = ConfigStore().repo, (Singleton._instances, BaseContainer._resolvers)
        plugins = ("Plugins", "SourcesRegistry")
        Singleton._instances = {k: v for k, v in theirs[0].items() if k.__name__ in plugins}
        BaseContainer._resolvers = dict(theirs[1])
        try:
            ConfigStore().repo = {k: stored[k] for k in ("hydra", "_dummy_empty_config_.yaml")}
            hydra.initialize_config_dir(str(CONFIGS), job_name, version_base="1.3")
            yield GlobalHydra().hydra
        except (HydraException, OmegaConfBaseException) as error:
            reason = re.split(r"Config search path|\w+_type=", str(error))[0].strip().splitlines()
            raise InputError("\n".join(["The options cannot be read:", *reason[:7]])) from error
        except RecursionError:
            raise InputError("A config file includes itself, through its `defaults`.") from None
        finally:
            Singleton._instances, BaseContainer._resolvers = theirs


def option(group: str, name: str | Path, folders: Sequence[Path], adapt: Adapt = None) -> str:
    """Hydra's name for a packaged config, or for the user's file, which is stored for it."""
    if name in names(group):
        return str(name)
    path = find(group, name, folders)
    return store(group, path.stem, read_config(path), [path.parent, *folders], adapt)


def store(
    group: str, name: str, content: Config, folders: Sequence[Path] = (), adapt: Adapt = None
) -> str:
    """Store a config, and the files that its `defaults` name, under a name that is still free."""
    content = adapt(content, folders) if adapt else plain(content)
    bases = [base for base in listed(content.get("defaults")) if base != "_self_"]
    bases = [option(group, b, folders, adapt) if isinstance(b, str) else b for b in bases]
    name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
    while name in names(group) or f"{name}.yaml" in ConfigStore().repo.get(group, ()):
        name += "_"
    content["defaults"] = [*bases, "_self_"]
    ConfigStore().store(name, content, group, None if group == "model" else "_global_")
    return name


def model_with_bases(config: Config, folder: Path) -> Config:
    """A model's config, over those that its `defaults` name."""
    classes = {key: value for key, value in config.items() if isinstance(value, type)}
    with own_hydra():
        name = store("model", "own", config | dict.fromkeys(classes), [folder])
        composed: Any = OmegaConf.to_container(hydra.compose(f"model/{name}").model)
    return composed | classes


def plain(value: Any, verbatim: bool = False) -> Any:
    """A value as a config can hold it. If `verbatim`, a `${` in it is no interpolation."""
    if isinstance(value, str | PathLike | date):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", str(value)) if verbatim else str(value)
    if hasattr(value, "to_config"):
        value = value.to_config()
    if isinstance(value, Mapping):
        return {key: plain(inner, verbatim) for key, inner in value.items()}
    if isinstance(value, Iterable):
        return [plain(inner, verbatim) for inner in value]
    return value.item() if hasattr(value, "dtype") else value
