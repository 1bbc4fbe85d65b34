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
from .cache import Entry, digest, origin

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Job(NamedTuple):
    source: Path
    output: Path
    options: Options
    recipe: str
    run: str
    force: bool


Done = tuple[Job, Entry | MeshbakeError]


class WorkerError(MeshbakeError):
    """The job never came back."""


def bake_file(job: Job) -> Entry | MeshbakeError:
    from ..api import bake

    source = job.source
    misses = dict[str, str]()
    try:
        result = within(job.run, lambda: bake(source, job.options, misses))
        gate = Gate(job.force, result.inputs, clears_drafts=False)  # the run has cleared them, once for all
        gate.claim(job.output, BAKE)
        within(job.run, lambda: result.write(gate, job.output))
    except MeshbakeError as error:
        return error
    except Exception as error:  # one file must not end a run over thousands
        return MeshbakeError(f"{label(source)}: meshbake failed on it ({error!r:.200}). Bake it alone to see why.")
    digests = {file: digest([data]) for file, data in result.sources.items()}
    folder = source.parent.resolve()
    return Entry(
        recipe=job.recipe,
        origin=origin(source, job.output),
        source=digests.pop(source),
        output=digest(result.pieces),
        side_files={label(file.relative_to(folder).as_posix()): known for file, known in digests.items()},
        before=result.report.before,
        after=result.report.after,
        warnings=result.report.warnings,
        misses=misses,
    )


def in_this_process(jobs: Sequence[Job]) -> Iterator[Done]:
    return ((job, _named(job, bake_file(_for_worker(job)))) for job in jobs)


def _for_worker(job: Job) -> Job:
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


def on_executor(
    jobs: Sequence[Job], executor: "Executor", work: Callable[[Job], Entry | MeshbakeError] = bake_file
) -> Iterator[Done]:
    """In the order in which they finish."""
    from concurrent.futures import BrokenExecutor, Future, as_completed

    futures: dict[Future[Entry | MeshbakeError], Job] = {}
    try:
        for job in jobs:
            try:
                futures[executor.submit(work, _for_worker(job))] = job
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
