"""Who may write into an output folder."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from stm.errors import InputError
from stm.output import PARTIAL, discard, read_json, write_json

FORMAT = 1
"""Of a run folder, for what writes one and what reads one."""
FAILED = "failed.txt"
_IDENTITY, _LOCK = ".identity.json", ".lock"


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def safe_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name, flags=re.ASCII)


def output_folder(chosen: str | Path | None, command: str) -> Path:
    """The folder that the user chose, or else a new name under outputs/."""
    if chosen is not None:
        return Path(chosen).expanduser()
    return Path("outputs", f"{command}_{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}")


@contextmanager
def claim(folder: Path, identity: dict[str, Any], files: Sequence[str] = ()) -> Iterator[None]:
    """Hold a folder that is new, or that the very same work was started in before.

    Args:
        files: all that will be written, if the folder may also hold other files of the user's.
    """
    if not (folder / _IDENTITY).exists():
        _refuse_if_used(folder, files)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Name another output_dir.") from None
    try:
        _mark(folder, {key: digest(value) for key, value in identity.items()})
        for partial in [*folder.glob(f"{PARTIAL}*"), *folder.glob(f"folds/{PARTIAL}*")]:
            discard(partial)
        yield
    finally:
        lock.release()


def _mark(folder: Path, wanted: dict[str, str]) -> None:
    if not (folder / _IDENTITY).exists():
        return write_json(wanted, folder / _IDENTITY)
    found = read_json(folder / _IDENTITY)
    if found.keys() != wanted.keys():
        content = "the output of another command"
    elif changed := sorted(key for key in wanted if wanted[key] != found[key]):
        content = f"results that differ in: {', '.join(changed)}"
    else:
        return None
    raise InputError(
        f"output_dir {folder} holds {content}.\nIt is left as it is. Name another output_dir."
    )


def _refuse_if_used(folder: Path, files: Sequence[str]) -> None:
    if folder.is_file():
        raise InputError(f"output_dir {folder} is a file. Name a folder.")
    for name in sorted(path.name for path in folder.glob("*")):
        if name in files if files else not name.startswith((PARTIAL, _LOCK, FAILED)):
            raise InputError(f"output_dir {folder} already holds {name}. Name a new folder.")
