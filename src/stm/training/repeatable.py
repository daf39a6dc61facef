"""Conditions under which torch's arithmetic is the same on every run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def repeatable(device: str, seed: int = 0, one_thread: bool = True) -> Iterator[None]:
    """One thread, whatever `jobs` is, no atomic additions on CUDA, and dropout from `seed`."""
    threads, deterministic = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    torch.set_num_threads(1 if one_thread else threads)
    if device != "cpu":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    try:
        with seeded(seed, device):
            yield
    finally:
        torch.set_num_threads(threads)
        if device != "cpu":
            torch.use_deterministic_algorithms(deterministic)


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Draw from `seed`, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[] if device == "cpu" else [torch.cuda.current_device()]):
        torch.default_generator.manual_seed(seed)
        if device != "cpu":
            torch.cuda.manual_seed(seed)
        yield
