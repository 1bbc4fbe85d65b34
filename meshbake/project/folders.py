"""Bakes many files: finds them, skips those that are up to date, and shares out the rest."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..errors import MeshbakeError, MismatchError
from ..inputs.assets import as_paths, idle_override_warnings
from ..inputs.game_files import game_files
from ..keep.code.scripts import Scripts, game_scripts
from ..settings.config import Choice, Config, load_config
from ..settings.fields import Values, parse_fields
from ..settings.options import Options
from ..support.files import PathLike, default_root, label
from ..support.globs import escape
from ..support.progress import stage
from ..support.run_context import one_run
from ..support.threads import core_count
from ..writing.drafts import clear_left_over_drafts
from ..writing.gate import Gate
from ..writing.kinds import BAKE
from .cache import Cache, CacheEntry, digest, recipe_digest
from .jobs import BakeJob, FinishedJobs, JobResult, in_this_process, on_executor
from .misses import never_matched
from .outputs import clashes, common_folder, pair_outputs
from .process_pool import in_processes
from .results import FileOutcome, FolderReport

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
    `force` replaces files that meshbake did not write, and bakes again those that are up to date.
    """
    paths = as_paths(inputs)
    given = parse_fields(options, [Options])
    if jobs is not None and jobs < 1:
        raise MeshbakeError(f"--jobs: is {jobs}. Give 1 or more.")
    project = load_config(config, paths)
    folder = None if output is None else Path(output)
    exclude = project.settings(Options, None, given).exclude
    outputs, stray_bakes = pair_outputs(paths, folder, project, exclude)
    cache_folder = folder or common_folder(paths)
    cache = Cache(cache_folder)
    with one_run() as run:
        all_jobs = _make_jobs(outputs, project, given, run, force)
        of_game = game_files([job.options for job in all_jobs], outputs)
        gate = Gate(force, [*outputs, *project.files_read(given), *of_game])
        results = _settle_without_baking(all_jobs, gate, cache)
        pending = [job for job in all_jobs if job.source not in results]
        for scripts in {game_scripts(job.options) for job in pending}:
            if scripts:
                _ = scripts.variable_tests  # indexes them, which forked workers then find done
    # The largest files start first, so that no core is left alone with one at the end.
    pending.sort(key=lambda job: _size(job.source), reverse=True)
    clear_left_over_drafts({cache_folder, *(file.parent for file in outputs.values())})
    warnings = idle_override_warnings(project, list(outputs))
    warnings += [
        f"{label(file)} is a bake, so it was left out. Bake it alone, with -o NAME.glb." for file in stray_bakes
    ]
    try:
        stage(f"{len(results):,} of {len(all_jobs):,} files")
        for job, result in _run(pending, executor, jobs):
            results[job.source] = result
            stage(f"{len(results):,} of {len(all_jobs):,} files: {label(job.source)}")
            if isinstance(result, CacheEntry):
                if _replaces_another_source(cache.entry(job.output), result):
                    warnings.append(f"{label(job.output)} was the bake of another file than {label(job.source)}.")
                cache.add(job.output, result)
    finally:
        cache.save(gate)

    baked = {job.source for job in pending}
    entries = [results[job.source] for job in all_jobs]
    warnings += sorted({text for entry in entries if isinstance(entry, CacheEntry) for text in entry.script_warnings})
    return FolderReport(
        files=[_outcome(job, results[job.source], job.source in baked) for job in all_jobs],
        errors=never_matched((job.options, _misses(results[job.source])) for job in all_jobs),
        warnings=warnings,
    )


def _make_jobs(outputs: dict[Path, Path], project: Config, given: Values, run: str, force: bool) -> list[BakeJob]:
    digest_of = functools.cache(_scripts_digest)
    jobs = []
    for source, output in outputs.items():
        options = _with_absolute_paths(project.settings(Options, source, given), source)
        scripts = digest_of(game_scripts(options))
        jobs.append(BakeJob(source, output, options, recipe_digest(source, options), scripts, run, force))
    return jobs


def _scripts_digest(scripts: Scripts | None) -> str:
    if scripts is None:
        return ""
    names = [scripts.name_of(script.path) for script in scripts.all]
    return digest([repr([scripts.checksum, names, scripts.warnings]).encode()])


def _with_absolute_paths(options: Options, source: Path) -> Options:
    """A worker elsewhere has another current folder."""
    root = Path(options.root).resolve() if options.root else default_root(source.parent.resolve())
    globs = tuple(glob if Path(glob).is_absolute() else f"{escape(Path.cwd())}/{glob}" for glob in options.keep_from)
    game = str(Path(options.project).absolute()) if options.project else ""
    return replace(options, root=str(root), keep_from=globs, project=game)


def _settle_without_baking(jobs: Sequence[BakeJob], gate: Gate, cache: Cache) -> dict[Path, JobResult]:
    """By source, the results of the jobs whose output is up to date or may not be written."""
    results: dict[Path, JobResult] = dict(clashes({job.source: job.output for job in jobs}))
    output_kind = BAKE._replace(is_ours=cache.is_ours)
    for job in jobs:
        stage(f"comparing {label(job.source)}")
        if job.source in results:
            continue
        if not job.force and (entry := _current_entry(job, cache)):
            cache.add(job.output, entry)
            results[job.source] = entry
            continue
        try:
            gate.check(job.output, output_kind)
        except MeshbakeError as error:
            results[job.source] = MeshbakeError(f"{label(job.source)}: its output {error}")
    return results


def _current_entry(job: BakeJob, cache: Cache) -> CacheEntry | None:
    entry = cache.current_entry(job.source, job.output, job.recipe)
    if entry is None or entry.scripts == job.scripts:
        return entry
    from .findings import after_edit  # only now, so that a run with nothing to do loads no numpy

    return after_edit(entry, job.source, job.options, job.scripts)


def _size(file: Path) -> int:
    return file.stat().st_size if os.path.isfile(file) else 0  # noqa: PTH113  # Path's can raise


def _run(jobs: Sequence[BakeJob], executor: "Executor | None", workers: int | None) -> FinishedJobs:
    if executor is not None:
        return on_executor(jobs, executor)
    workers = min(workers or core_count(), len(jobs))
    return in_processes(jobs, workers) if workers > 1 else in_this_process(jobs)


def _replaces_another_source(earlier: CacheEntry | None, entry: CacheEntry) -> bool:
    """Two runs may share an output folder. A source that only moved, or only changed, is the same file."""
    return earlier is not None and earlier.origin != entry.origin and earlier.source != entry.source


def _outcome(job: BakeJob, result: JobResult, was_baked: bool) -> FileOutcome:
    file = label(job.source)
    output = label(job.output)
    if isinstance(result, MeshbakeError):
        differs = isinstance(result, MismatchError)
        return FileOutcome(file=file, output=output, status="differs" if differs else "failed", errors=result.lines)
    return FileOutcome(
        file=file,
        output=output,
        status="baked" if was_baked else "unchanged",
        before=result.before,
        after=result.after,
        side_files=[label(job.source.parent / name) for name in result.side_files],
        warnings=result.warnings,
        reasons=result.reasons,
        lost_node_names=result.lost_node_names,
        lost_material_names=result.lost_material_names,
        code=result.code,
    )


def _misses(result: JobResult) -> dict[str, str]:
    return result.misses if isinstance(result, CacheEntry) else {}
