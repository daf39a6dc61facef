"""Who may write into an output folder."""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from stm.errors import InputError
from stm.output import PARTIAL, discard, read_json, write_json

FAILED = "failed.txt"
_IDENTITY, _LOCK = ".identity.json", ".lock"


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def safe_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)


def output_folder(chosen: str | Path | None, command: str) -> Path:
    """The folder that the user chose, or else a new one under outputs/."""
    if chosen is not None:
        return Path(chosen).expanduser()
    Path("outputs").mkdir(exist_ok=True)
    prefix = f"{command}_{datetime.now():%Y-%m-%d_%H-%M-%S}_"
    return Path("outputs", Path(tempfile.mkdtemp(prefix=prefix, dir="outputs")).name)


@contextmanager
def claim(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Hold a folder that is new, or that the very same work was started in before."""
    if folder.exists() and not (folder / _IDENTITY).exists() and _is_used(folder):
        raise InputError(
            f"output_dir {folder} already holds other files. Name a new or empty folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Name another output_dir.") from None
    try:
        wanted = {key: digest(value) for key, value in identity.items()}
        found = read_json(folder / _IDENTITY) if (folder / _IDENTITY).exists() else wanted
        if changed := sorted(key for key in wanted | found if wanted.get(key) != found.get(key)):
            raise InputError(
                f"output_dir {folder} holds a run that differs in: {', '.join(changed)}.\n"
                "It is left as it is. Name another output_dir."
            )
        for partial in [*folder.glob(f"{PARTIAL}*"), *folder.glob(f"folds/{PARTIAL}*")]:
            discard(partial)
        write_json(wanted, folder / _IDENTITY)
        yield
    finally:
        lock.release()


def _is_used(folder: Path) -> bool:
    if not folder.is_dir():
        return True
    return any(not path.name.startswith((PARTIAL, _LOCK, FAILED)) for path in folder.iterdir())
