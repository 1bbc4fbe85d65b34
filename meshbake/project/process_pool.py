"""Runs jobs in processes on this machine."""

import os
import signal
import sys
import threading
from collections.abc import Sequence

from .jobs import BakeJob, FinishedJobs, JobResult, WorkerError, bake_file, on_executor

MOST_WORKERS_ON_WINDOWS = 61  # it cannot wait for more processes

# The state of a worker process.
_is_busy = False
_was_interrupted = False


def in_processes(jobs: Sequence[BakeJob], workers: int) -> FinishedJobs:
    """Yields the jobs in the order in which they finish.

    A process that dies takes the whole pool along, so what was lost is tried again, half at a time.
    """
    from concurrent.futures import ProcessPoolExecutor

    from .. import api  # noqa: F401  # forked workers then find it loaded

    if sys.platform == "win32":
        workers = min(workers, MOST_WORKERS_ON_WINDOWS)
    lost = []
    with ProcessPoolExecutor(min(workers, len(jobs)), initializer=_start_worker) as pool:
        for job, result in on_executor(jobs, pool, _bake_unless_interrupted):
            if isinstance(result, WorkerError) and len(jobs) > 1:
                lost.append(job)
            else:
                yield job, result
    middle = len(lost) // 2
    for half in (lost[:middle], lost[middle:]):
        if half:
            yield from in_processes(half, workers)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, _on_interrupt)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Else the workers of a run that was killed would wait for work for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _on_interrupt(*_: object) -> None:
    """Ctrl-C drops the job in hand and those that are queued. Reporting it is for the parent."""
    global _was_interrupted
    _was_interrupted = True
    if _is_busy:
        raise KeyboardInterrupt


def _bake_unless_interrupted(job: BakeJob) -> JobResult:
    global _is_busy
    try:
        _is_busy = True
        if _was_interrupted:
            raise KeyboardInterrupt
        return bake_file(job)
    finally:
        _is_busy = False
