"""Settings of the whole process that make baking faster. A command that bakes opts into them."""

import gc
import sys
from contextvars import ContextVar

# A program that calls `main` keeps its own settings.
owns_process = ContextVar("owns_process", default=False)

# The numbers of mallopt's parameters, from glibc's malloc.h.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
LARGEST_HEAP_BLOCK = 32 * 2**20  # bytes: the most that glibc allows
MOST_KEPT_FREE = 256 * 2**20  # bytes


def reuse_freed_memory() -> None:
    """Otherwise glibc hands each large array back to the kernel, and the next one pays for its pages again."""
    if not owns_process.get() or sys.platform != "linux":
        return
    import ctypes

    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK)
        mallopt(M_TRIM_THRESHOLD, MOST_KEPT_FREE)


def tune_for_one_scene() -> None:
    """Also stops the garbage collector, since the process ends before the scene's garbage matters."""
    reuse_freed_memory()
    if owns_process.get():
        gc.disable()
