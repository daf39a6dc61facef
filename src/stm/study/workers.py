"""Where the work is done: the device, and folds spread over processes with a progress bar."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from joblib.externals.loky.process_executor import TerminatedWorkerError
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeElapsedColumn
from rich.text import Text

from stm.errors import InputError, WorkerKilled
from stm.memory import release_memory
from stm.terminal import Terminal

Result = TypeVar("Result")


def choose_device(device: str) -> str:
    if device == "cpu":
        return device
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise InputError("device=cuda, but torch finds no CUDA device. Use device=cpu or auto.")
    return "cpu"


def cores() -> int:
    """Slurm does not always pin a job to its cores, so the whole node may seem to be free."""
    return min(cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK", cpu_count())))


def spread(
    work: Callable[..., Result],
    calls: Sequence[tuple[Any, ...]],
    sizes: Sequence[float],
    jobs: int,
    title: str | None,
) -> Iterator[Result]:
    """Results as they finish. `sizes` are the calls' expected costs; with no title, no progress."""
    jobs = max(min(cores() if jobs == -1 else jobs, len(calls)), 1)
    console = Terminal(stderr=True, quiet=title is None)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        _TimeLeft(),
    )
    with (
        Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as progress,
        parallel_config(
            "loky", inner_max_num_threads=1, initializer=_die_with, initargs=(os.getpid(),)
        ),
    ):
        bar = progress.add_task(f"{title}: 0 of {len(calls)} fits", total=sum(sizes), finish=None)
        started, done = time.monotonic(), 0.0
        for count, (k, result) in enumerate(_as_finished(work, calls, jobs), 1):
            yield result
            done += sizes[k]
            # The other workers are, on average, half-way through a fold of their own.
            under_way = min((jobs - 1) * sizes[k] / 2, (sum(sizes) - done) / 2)
            finish = started + (time.monotonic() - started) * sum(sizes) / (done + under_way)
            text = f"{title}: {count} of {len(calls)} fits"
            progress.update(bar, completed=done, description=text, finish=finish)
            if not console.is_terminal:
                console.print(f"{text}, {_left(finish)}", markup=False)


def _as_finished(
    work: Callable[..., Result], calls: Sequence[tuple[Any, ...]], jobs: int
) -> Iterator[tuple[int, Result]]:
    # Workers share large arrays, copy-on-write since torch warns of any that are read-only.
    # A call that waits in the queue holds a copy of the cohort, so none is sent ahead.
    parallel = Parallel(
        jobs, return_as="generator_unordered", batch_size=1, pre_dispatch=jobs, mmap_mode="c"
    )
    results = parallel(delayed(_numbered)(k, work, *call) for k, call in enumerate(calls))
    try:
        while finished := next(results, None):
            yield finished
    except TerminatedWorkerError:
        raise WorkerKilled(
            "A worker process was killed, most likely for want of memory. The finished folds are "
            "kept: give the same command and output_dir again, with jobs=1."
        ) from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # After Ctrl-C, joblib lists what is lost.
            results.close()


def _numbered(number: int, work: Callable[..., Result], *arguments: Any) -> tuple[int, Result]:
    result = work(*arguments)
    release_memory()
    return number, result


def _left(finish: float | None) -> str:
    if finish is None:
        return "estimating the time left"
    minutes, seconds = divmod(round(max(finish - time.monotonic(), 0)), 60)
    return f"about {minutes}:{seconds:02d} left"


class _TimeLeft(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(_left(task.fields["finish"]))


def _die_with(parent: int) -> None:
    """A worker whose parent was killed would otherwise hold its core for minutes."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
