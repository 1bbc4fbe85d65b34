"""Bakes one file for each job, wherever the executor runs it."""

import os
import signal
from collections.abc import Iterator, Sequence
from contextvars import Context
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import MeshbakeError
from ..files import absolute, label, relative
from ..options import Options
from ..progress import listener
from .cache import Entry, digest

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Job(NamedTuple):
    source: Path
    output: Path
    options: Options
    recipe: str


Done = tuple[Job, Entry | MeshbakeError]


def bake_file(source: Path, output: Path, options: Options, recipe: str) -> Entry | MeshbakeError:
    from ..api import bake

    misses: dict[str, str] = {}
    try:
        result = bake(source, options, misses)
        result.save(output)
    except MeshbakeError as error:
        return error
    folder, report = source.parent.resolve(), result.report
    inputs = {
        source.name if file == source else relative(file, folder): digest([data])
        for file, data in result.sources.items()
    }
    return Entry(recipe, inputs, digest(result.pieces), report.before, report.after, report.warnings, misses)


def run_jobs(jobs: Sequence[Job], executor: "Executor | None", workers: int | None) -> Iterator[Done]:
    """In the order in which they finish."""
    workers = min(workers or _cores(), len(jobs))
    if executor is not None:
        yield from _on_executor(jobs, executor)
    elif workers > 1:
        yield from _in_processes(jobs, workers)
    else:  # in a context of its own, so that the progress shown is that of the whole run
        yield from ((job, _named(job, Context().run(bake_file, *_arguments(job)))) for job in jobs)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _arguments(job: Job) -> Job:
    """A worker elsewhere has another current folder."""
    return job._replace(source=absolute(job.source), output=absolute(job.output))


def _named(job: Job, outcome: Entry | MeshbakeError) -> Entry | MeshbakeError:
    """An error names the files as the user did."""
    if isinstance(outcome, Entry):
        return outcome
    lines = outcome.lines
    for path in (job.source, job.output):
        lines[0] = lines[0].replace(label(absolute(path)), label(path), 1)
    return type(outcome)(*lines)


class WorkerError(MeshbakeError):
    """The job neither finished nor gave an error of ours."""


def _on_executor(jobs: Sequence[Job], executor: "Executor") -> Iterator[Done]:
    from concurrent.futures import BrokenExecutor, Future, as_completed

    futures: dict[Future[Entry | MeshbakeError], Job] = {}
    try:
        for job in jobs:
            try:
                futures[executor.submit(bake_file, *_arguments(job))] = job
            except BrokenExecutor as error:
                yield job, _lost(job, error)
        for future in as_completed(futures):
            job = futures[future]
            failure = "cancelled" if future.cancelled() else future.exception()
            yield job, _lost(job, failure) if failure else _named(job, future.result())
    finally:
        for future in futures:
            future.cancel()


def _lost(job: Job, cause: object) -> WorkerError:
    return WorkerError(f"{label(job.source)}: its worker failed ({cause!r:.200}). Bake it alone to see why.")


def _in_processes(jobs: Sequence[Job], workers: int) -> Iterator[Done]:
    """A process that dies takes the whole pool along, so what was lost is tried again, half at a time."""
    from concurrent.futures import ProcessPoolExecutor

    from .. import api  # noqa: F401  # forked workers then find it loaded

    lost = []
    with ProcessPoolExecutor(min(workers, len(jobs)), initializer=_start_worker) as pool:
        for job, outcome in _on_executor(jobs, pool):
            if isinstance(outcome, WorkerError) and len(jobs) > 1:
                lost.append(job)
            else:
                yield job, outcome
    for half in filter(None, (lost[: len(lost) // 2], lost[len(lost) // 2 :])):
        yield from _in_processes(half, workers)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to report
    listener.set(None)
