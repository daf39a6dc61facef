"""Handing freed memory back to the system."""

import ctypes
import sys


def release_memory() -> None:
    """glibc keeps freed arrays for reuse: on a large cohort, a third of what a process holds."""
    if pyarrow := sys.modules.get("pyarrow"):
        pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux":
        getattr(ctypes.CDLL(None), "malloc_trim", bool)(0)
