"""Spreads work over the processor's cores."""

import os
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
MOST_THREADS = 8  # each holds a large image or mesh in memory


def core_count() -> int:
    """The cores that this process may use, which in a container or under `taskset` are fewer than the machine has."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """The outcome of `work` for each item, in order. It is faster only for work that releases the GIL."""
    if len(items) < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()  # numpy's error state lives here
    with ThreadPoolExecutor(min(core_count(), MOST_THREADS)) as pool:
        return list(pool.map(lambda item: context.copy().run(work, item), items))
