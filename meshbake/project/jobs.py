"""Bakes one file for each job, wherever the executor runs it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import MeshbakeError
from ..settings.options import Options
from ..support.files import absolute, label
from ..support.run_context import within
from ..writing.gate import Gate
from ..writing.kinds import BAKE
from .cache import CacheEntry, digest, origin_digest

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from ..result import Result


class BakeJob(NamedTuple):
    """All that a worker needs to bake one file."""

    source: Path
    output: Path
    options: Options
    recipe: str  # for the cache
    scripts: str  # likewise: a digest of the game's scripts
    run: str  # the id of the run that it belongs to
    force: bool


JobResult = CacheEntry | MeshbakeError
FinishedJobs = Iterator[tuple[BakeJob, JobResult]]


class WorkerError(MeshbakeError):
    """The job never came back."""


def bake_file(job: BakeJob) -> JobResult:
    """Bakes and writes one file. An error is returned, not raised: one file must not end a run over thousands."""
    misses: dict[str, str] = {}
    try:
        result = within(job.run, lambda: _bake_and_write(job, misses))
    except MeshbakeError as error:
        return error
    except Exception as error:
        return MeshbakeError(f"{label(job.source)}: meshbake failed on it ({error!r:.200}). Bake it alone to see why.")
    return _cache_entry(job, result, misses)


def in_this_process(jobs: Sequence[BakeJob]) -> FinishedJobs:
    for job in jobs:
        result = bake_file(_with_absolute_paths(job))
        yield job, _with_paths_as_given(job, result)


def on_executor(
    jobs: Sequence[BakeJob], executor: "Executor", work: Callable[[BakeJob], JobResult] = bake_file
) -> FinishedJobs:
    """Yields the jobs in the order in which they finish."""
    from concurrent.futures import BrokenExecutor, Future, as_completed

    futures: dict[Future[JobResult], BakeJob] = {}
    try:
        for job in jobs:
            try:
                future = executor.submit(work, _with_absolute_paths(job))
                futures[future] = job
            except BrokenExecutor as error:
                yield job, _worker_error(job, error)
        for future in as_completed(futures):
            job = futures[future]
            failure = "cancelled" if future.cancelled() else future.exception()
            if failure:
                yield job, _worker_error(job, failure)
            else:
                yield job, _with_paths_as_given(job, future.result())
    finally:
        for future in futures:
            future.cancel()


def _bake_and_write(job: BakeJob, misses: dict[str, str]) -> "Result":
    from ..api import bake  # only now, so that a run with nothing to do loads no numpy

    result = bake(job.source, job.options, misses)
    gate = Gate(job.force, result.inputs, clears_drafts=False)  # the run has cleared them, once for all
    gate.claim(job.output, BAKE)
    result.write(gate, job.output)
    return result


def _cache_entry(job: BakeJob, result: "Result", misses: dict[str, str]) -> CacheEntry:
    from .findings import findings_digest

    report = result.report
    folder = job.source.parent.resolve()
    side_files = {
        label(file.relative_to(folder).as_posix()): digest([data])
        for file, data in result.sources.items()
        if file != job.source
    }
    return CacheEntry(
        recipe=job.recipe,
        origin=origin_digest(job.source, job.output),
        source=digest([result.sources[job.source]]),
        output=digest(result.pieces),
        side_files=side_files,
        before=report.before,
        after=report.after,
        warnings=[warning for warning in report.warnings if warning not in result.in_code.warnings],
        misses=misses,
        scripts=job.scripts,
        findings=findings_digest(result.in_code),
        script_warnings=result.in_code.warnings,
        code=report.code,
        reasons=report.reasons,
        lost_node_names=report.lost_node_names,
        lost_material_names=report.lost_material_names,
    )


def _with_absolute_paths(job: BakeJob) -> BakeJob:
    """A worker elsewhere has another current folder."""
    return job._replace(source=absolute(job.source), output=absolute(job.output))


def _with_paths_as_given(job: BakeJob, result: JobResult) -> JobResult:
    """An error names the files as the user did."""
    if isinstance(result, CacheEntry):
        return result
    heading, *details = result.lines
    for path in (job.source, job.output):
        heading = heading.replace(label(absolute(path)), label(path), 1)
    return type(result)(heading, *details)


def _worker_error(job: BakeJob, cause: object) -> WorkerError:
    return WorkerError(f"{label(job.source)}: its worker failed ({cause!r:.200}). Bake it alone to see why.")
