"""The jobs of a sweep: each has its own folder, and its failure is its own."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from stm.errors import InputError, WorkerKilled, is_disk_full
from stm.output import write_text
from stm.study.run_folder import FAILED, claim, safe_name
from stm.terminal import Terminal

Work = Callable[[Path], object]
Launcher = Callable[[Sequence[Callable[[], None]], Path], None]
"""Makes the calls somewhere else, given the sweep's folder, and waits for them."""


@contextmanager
def run_sweep(
    jobs: Sequence[tuple[str, Work]],
    identity: dict[str, Any],
    folder: Path,
    launcher: Launcher | None = None,
) -> Iterator[list[Path]]:
    """Do each named job in a folder of its own, and hold `folder` until the block ends."""
    folders = [folder / f"{number}_{safe_name(name)}" for number, (name, _) in enumerate(jobs)]
    calls = [partial(_attempt, work, own) for (_, work), own in zip(jobs, folders, strict=True)]
    with claim(folder, identity):
        if launcher:
            launcher(calls, folder)
        else:
            for call in calls:
                call()
        yield folders


def refuse_if_any_failed(folder: Path) -> None:
    if failed := sorted(path.parent.name for path in folder.glob(f"*/{FAILED}")):
        raise InputError(f"Some jobs failed: {', '.join(failed)}. Each has its reason in {FAILED}.")


def _attempt(work: Work, folder: Path) -> None:
    (folder / FAILED).unlink(missing_ok=True)
    try:
        work(folder)
    except Exception as error:
        if is_disk_full(error):
            raise
        expected = isinstance(error, InputError | WorkerKilled)
        reason = str(error) if expected else f"{error!r}\n{traceback.format_exc()}"
        Terminal(stderr=True).say(f"Job {folder.name} failed: {reason.splitlines()[0]}")
        write_text(reason + "\n", folder / FAILED)
