import os
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def in_threads(work: Callable[[Job], Outcome], jobs: Sequence[Job]) -> list[Outcome]:
    """Maps work that releases the GIL over the cores, in order."""
    if len(jobs) < 2:
        return [work(job) for job in jobs]
    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()  # numpy's error state lives here
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(lambda job: context.copy().run(work, job), jobs))
