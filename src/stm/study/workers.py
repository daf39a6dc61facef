"""Where the work is done: the device, and folds spread over processes with a progress bar."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeElapsedColumn
from rich.text import Text
from threadpoolctl import threadpool_limits

from stm.errors import InputError, WorkerKilled
from stm.memory import release_memory
from stm.terminal import Terminal

Result = TypeVar("Result")
Finished = Iterator[tuple[int, Any]]

_INHERITED: list[Callable[[], Any]] = []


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
    # The longest go first, so that no worker is left with one at the end.
    order = sorted(range(len(calls)), key=lambda k: -sizes[k] * (jobs > 1))
    sizes = [sizes[k] for k in order]
    console = Terminal(stderr=True, quiet=title is None)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        _TimeLeft(),
    )
    with (
        # First, since the bar has a thread, which a fork must not catch at work.
        _workers([partial(work, *calls[k]) for k in order], jobs) as finished,
        Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as progress,
    ):
        bar = progress.add_task(f"{title}: 0 of {len(calls)} fits", total=sum(sizes), finish=None)
        started, done = time.monotonic(), 0.0
        for count, (k, result) in enumerate(finished, 1):
            yield result
            done += sizes[k]
            # The other workers are, on average, half-way through a fold of their own.
            under_way = min((jobs - 1) * sizes[k] / 2, (sum(sizes) - done) / 2)
            finish = started + (time.monotonic() - started) * sum(sizes) / (done + under_way)
            text = f"{title}: {count} of {len(calls)} fits"
            progress.update(bar, completed=done, description=text, finish=finish)
            if not console.is_terminal:
                console.print(f"{text}, {_left(finish)}", markup=False)


def can_fork() -> bool:
    """torch cannot take gradients in a fork of a process that has used a GPU."""
    torch = sys.modules.get("torch")
    childless = multiprocessing.current_process().daemon
    return sys.platform == "linux" and not childless and not (torch and torch.cuda.is_available())


@contextmanager
def _workers(calls: Sequence[Callable[[], Result]], jobs: int) -> Iterator[Finished]:
    try:
        with (_forked if jobs > 1 and can_fork() else _spawned)(calls, jobs) as finished:
            yield finished
    except BrokenProcessPool:
        raise WorkerKilled(
            "A worker process was killed, most likely for want of memory. The finished folds are "
            "kept: give the same command and output_dir again, with jobs=1."
        ) from None


@contextmanager
def _forked(calls: Sequence[Callable[[], Result]], jobs: int) -> Iterator[Finished]:
    """A fork imports nothing and copies nothing: it reads the task where the parent holds it."""
    context, earlier = multiprocessing.get_context("fork"), set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, context, _inherit, (calls, os.getpid()))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        futures = [pool.submit(_inherited, k) for k in range(len(calls))]
    children = set(multiprocessing.active_children()) - earlier
    try:
        yield (future.result() for future in as_completed(futures))
    finally:
        for child in children:  # After a failure or Ctrl-C, they may have hours of work left.
            child.kill()
        pool.shutdown()


@contextmanager
def _spawned(calls: Sequence[Callable[[], Result]], jobs: int) -> Iterator[Finished]:
    # Workers share large arrays, copy-on-write since torch warns of any that are read-only.
    # A call that waits in the queue holds a copy of the cohort, so none is sent ahead.
    with parallel_config(
        "loky", inner_max_num_threads=1, initializer=_die_with, initargs=(os.getpid(),)
    ):
        parallel = Parallel(
            jobs, return_as="generator_unordered", batch_size=1, pre_dispatch=jobs, mmap_mode="c"
        )
        results = parallel(delayed(_numbered)(k, call) for k, call in enumerate(calls))
        try:
            yield results
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib lists what is lost.
                results.close()


def _inherit(calls: Sequence[Callable[[], Any]], parent: int) -> None:
    _INHERITED[:] = calls
    gc.freeze()  # Collecting would touch, and so copy, the pages of all the parent's objects.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The parent's pools of threads are not here, and waiting for one would never end.
    threadpool_limits(1)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    _die_with(parent)


def _inherited(number: int) -> tuple[int, Any]:
    return _numbered(number, _INHERITED[number])


def _numbered(number: int, call: Callable[[], Result]) -> tuple[int, Result]:
    result = call()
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
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
