"""The order of the steps for many files."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..errors import MeshbakeError, MismatchError
from ..inputs.assets import as_paths, idle_override_warnings
from ..keep.names_in_code import string_literals
from ..settings.config import Choice, load_config
from ..settings.fields import Patterns, parse_fields
from ..settings.options import Options
from ..support.files import PathLike, default_root, label
from ..support.globs import escape
from ..support.progress import stage
from ..support.run_context import new_run
from ..support.threads import core_count
from ..writing.drafts import clear_left_over_drafts
from ..writing.gate import Gate
from ..writing.kinds import BAKE
from .cache import Cache, Entry, digest, recipe
from .jobs import Done, Job, in_this_process, on_executor
from .outputs import clashes, common_folder, pair_outputs
from .process_pool import in_processes
from .results import FolderReport, Outcome

if TYPE_CHECKING:
    from concurrent.futures import Executor


def optimize_folder(
    inputs: PathLike | Sequence[PathLike],
    output: PathLike | None = None,
    *,
    executor: "Executor | None" = None,
    jobs: int | None = None,
    force: bool = False,
    config: Choice = True,
    **options: Any,
) -> FolderReport:
    """Bakes every asset in these folders and files into a mirrored tree, or beside each as NAME.baked.glb.

    A bad file does not stop the run: see `ok` in the report. The work goes to `executor`, whose workers must see
    the files under the same paths, or else to `jobs` processes, by default one for each core.
    `force` replaces files that meshbake did not write.
    """
    paths = as_paths(inputs)
    given = parse_fields(options, [Options])
    if jobs is not None and jobs < 1:
        raise MeshbakeError(f"--jobs: is {jobs}. Give 1 or more.")
    project = load_config(config, paths)
    folder = None if output is None else Path(output)
    outputs, stray_bakes = pair_outputs(paths, folder, project, project.settings(Options, None, given).exclude)
    known = Cache(folder or common_folder(paths))
    run = new_run()

    @cache
    def kept_names(globs: Patterns) -> str:
        return digest(f"{name}\n".encode(errors="replace") for name in sorted(string_literals(globs)))

    def job_for(source: Path) -> Job:
        chosen = _portable(project.settings(Options, source, given), source)
        return Job(source, outputs[source], chosen, recipe(source, chosen, kept_names(chosen.keep_from)), run, force)

    every = {source: job_for(source) for source in outputs}
    gate = Gate(force, [*outputs, *project.files_read(given)])
    done: dict[Path, Entry | MeshbakeError] = dict(clashes(outputs))
    for job in every.values():
        stage(f"comparing {label(job.source)}")
        if job.source in done:
            continue
        if settled := known.find(job.source, job.output, job.recipe) or _refusal(job, gate, known):
            done[job.source] = settled
    clear_left_over_drafts({file.parent for file in outputs.values()} | {folder or common_folder(paths)})
    pending = sorted((job for job in every.values() if job.source not in done), key=lambda job: -_size(job.source))
    unchanged = set(done)
    warnings = idle_override_warnings(project, list(outputs))
    warnings += [f"{label(file)} is a bake, so it was left out. Name it to bake it again." for file in stray_bakes]
    try:
        stage(f"{len(done):,} of {len(every):,} files")
        for job, outcome in _run(pending, executor, jobs):
            done[job.source] = outcome
            stage(f"{len(done):,} of {len(every):,} files: {label(job.source)}")
            if isinstance(outcome, Entry):
                if (earlier := known.entry(job.output)) and _is_of_another(earlier, outcome):
                    warnings.append(f"{label(job.output)} was the bake of another file than {label(job.source)}.")
                known.add(job.output, outcome)
    finally:
        known.save(gate)
    return FolderReport(
        files=[_outcome(job, done[source], source in unchanged) for source, job in every.items()],
        errors=_never_matched([(job.options, done[source]) for source, job in every.items()]),
        warnings=warnings,
    )


def _refusal(job: Job, gate: Gate, known: Cache) -> MeshbakeError | None:
    try:
        gate.check(job.output, BAKE._replace(is_ours=known.is_ours))
    except MeshbakeError as error:
        return MeshbakeError(f"{label(job.source)}: its output {error}")
    return None


def _run(jobs: Sequence[Job], executor: "Executor | None", workers: int | None) -> Iterator[Done]:
    if executor is not None:
        return on_executor(jobs, executor)
    workers = min(workers or core_count(), len(jobs))
    return in_processes(jobs, workers) if workers > 1 else in_this_process(jobs)


def _is_of_another(earlier: Entry, entry: Entry) -> bool:
    """Two runs may share an output folder. A source that only moved is the same file."""
    return earlier.origin != entry.origin and earlier.source != entry.source


def _portable(options: Options, source: Path) -> Options:
    """With nothing that depends on the current folder."""
    root = Path(options.root).resolve() if options.root else default_root(source.parent.resolve())
    globs = tuple(glob if Path(glob).is_absolute() else f"{escape(Path.cwd())}/{glob}" for glob in options.keep_from)
    return replace(options, root=str(root), keep_from=globs)


def _size(file: Path) -> int:
    """The largest files start first, so that no core is left alone with one at the end."""
    return file.stat().st_size if os.path.isfile(file) else 0  # noqa: PTH113  # Path's can raise


def _outcome(job: Job, done: Entry | MeshbakeError, is_unchanged: bool) -> Outcome:
    file = label(job.source)
    output = label(job.output)
    if isinstance(done, MeshbakeError):
        differs = isinstance(done, MismatchError)
        return Outcome(file=file, output=output, status="differs" if differs else "failed", errors=done.lines)
    return Outcome(
        file=file,
        output=output,
        status="unchanged" if is_unchanged else "baked",
        before=done.before,
        after=done.after,
        side_files=[label(job.source.parent / name) for name in done.side_files],
        warnings=done.warnings,
    )


def _never_matched(runs: list[tuple[Options, Entry | MeshbakeError]]) -> list[str]:
    """A file that failed might have matched, so it excuses its patterns."""
    missed = dict[str, str]()
    matched = set[str]()
    for options, done in runs:
        misses = done.misses if isinstance(done, Entry) else {}
        matched.update(key for key in options.pattern_keys() if key not in misses)
        missed |= {key: text for key, text in misses.items() if key not in missed or "Did you mean" in text}
    return [f"in all files, {text}" for key, text in missed.items() if key not in matched]
