"""Runs jobs in processes on this machine."""

import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence

from ..errors import MeshbakeError
from .cache import Entry
from .jobs import Done, Job, WorkerError, bake_file, on_executor

MOST_WORKERS_ON_WINDOWS = 61  # it cannot wait for more processes

# In a worker.
_busy = _interrupted = False


def in_processes(jobs: Sequence[Job], workers: int) -> Iterator[Done]:
    """A process that dies takes the whole pool along, so what was lost is tried again, half at a time."""
    from concurrent.futures import ProcessPoolExecutor

    from .. import api  # noqa: F401  # forked workers then find it loaded

    if sys.platform == "win32":
        workers = min(workers, MOST_WORKERS_ON_WINDOWS)
    lost = []
    with ProcessPoolExecutor(min(workers, len(jobs)), initializer=_start_worker) as pool:
        for job, outcome in on_executor(jobs, pool, _work):
            if isinstance(outcome, WorkerError) and len(jobs) > 1:
                lost.append(job)
            else:
                yield job, outcome
    for half in filter(None, (lost[: len(lost) // 2], lost[len(lost) // 2 :])):
        yield from in_processes(half, workers)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, _interrupt)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Else the workers of a run that was killed would wait for work for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _interrupt(*_: object) -> None:
    """Ctrl-C drops the job in hand and those that are queued. Reporting it is for the parent."""
    global _interrupted
    _interrupted = True
    if _busy:
        raise KeyboardInterrupt


def _work(job: Job) -> Entry | MeshbakeError:
    global _busy
    try:
        _busy = True
        if _interrupted:
            raise KeyboardInterrupt
        return bake_file(job)
    finally:
        _busy = False
