"""The order of the steps of a check."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import MeshbakeError
from ..inputs.assets import as_paths, idle_override_warnings
from ..inputs.game_files import game_files
from ..inputs.sources import Source, name_of, path_of
from ..settings.budgets import Budget, Frame, limits_of
from ..settings.config import Choice, Config, Section, load_config
from ..settings.fields import Values, parse_fields
from ..settings.options import Options
from ..support.progress import stage
from ..writing.gate import Gate
from .baseline import Baseline
from .checker import Checker
from .results import Checked, CheckReport
from .totals import check_total

NO_LIMIT = "no limit is set. Pass --max-draws 300 or --preset phone, or run `meshbake init`."


def check(
    sources: "Source | Sequence[Source]",
    *,
    update_baseline: bool = False,
    force: bool = False,
    config: Choice = True,
    **settings: Any,
) -> CheckReport:
    """Holds scenes, files, folders and globs to a budget, set by the fields of `Budget`, `Frame` and `Options`.

    A file that is over budget or unreadable is in the report. With nothing to check, it raises MeshbakeError.
    """
    given = parse_fields(settings, [Budget, Frame, Options])
    paths, objects = _paths_and_objects(sources)
    project = load_config(config, paths)
    gate = Gate(force, [*paths, *project.files_read(given)])
    baseline = _open_baseline(project, given, gate, update_baseline)
    checker = Checker(project, given, None if update_baseline else baseline)

    files = checker.find(paths)
    if update_baseline:
        gate.protect(game_files([project.settings(Options, file, given) for file in files], files))
    totals = [total for total in project.totals if any(project.covers(total.files, file) for file in files)]
    budgets = [checker.budget(file) for file in files]
    if objects:
        budgets.append(checker.budget(None))
    has_limit = any(limits_of(budget) or budget.require for budget in budgets)
    if not (has_limit or baseline or totals):
        raise MeshbakeError(NO_LIMIT)

    results = _check_each(checker, [*files, *objects])
    if baseline and update_baseline:
        of_files = zip(files, results, strict=False)  # objects come last, and have no place in a baseline
        baseline.update(gate, {file: checked.figures for file, checked in of_files if checked.figures})
    unchecked = [] if update_baseline else [each.file for each in results if not each.judged and not each.error]
    if len(unchecked) == len(results) and not totals:
        raise MeshbakeError("none of the files is in the baseline, and no limit is set. Use --update-baseline.")
    total_results = [check_total(checker, total, files) for total in totals]

    warnings = [
        *idle_override_warnings(project, files),
        *_idle_total_warnings(checker, totals),
        *_unchecked_warnings(project, totals, unchecked),
        *(f"{each.file} draws nothing in its default scene." for each in results if each.figures.get("draws") == 0),
    ]
    results += total_results
    is_ok = not any(each.failures or each.error for each in results)
    return CheckReport(ok=is_ok, files=results, warnings=warnings)


def _paths_and_objects(sources: "Source | Sequence[Source]") -> tuple[list[Path], list[Source]]:
    """Separates what is on disk from the scenes in memory."""
    listed: list[Any] = list(sources) if isinstance(sources, list | tuple) else [sources]
    objects = [source for source in listed if path_of(source) is None]
    paths = [source for source in listed if path_of(source)]
    if objects and not paths:
        return [], objects
    return as_paths(paths), objects  # which refuses an empty list


def _open_baseline(project: Config, given: Values, gate: Gate, is_updated: bool) -> Baseline | None:
    file = project.settings(Budget, None, given).baseline
    if not is_updated:
        return Baseline.read(Path(file)) if file else None
    if not file:
        raise MeshbakeError("--update-baseline needs a file to write. Name it with --baseline FILE.")
    return Baseline.open_for_update(Path(file), gate)


def _check_each(checker: Checker, sources: list[Source]) -> list[Checked]:
    results = []
    for number, source in enumerate(sources, 1):
        stage(f"{number:,} of {len(sources):,} files: {name_of(source)}")
        results.append(checker.measure(source).checked)
    return results


def _idle_total_warnings(checker: Checker, used: list[Section]) -> list[str]:
    idle = [total for total in checker.project.totals if total not in used and not checker.covered_by(total)]
    return [f"The [[total]] for {', '.join(total.files)} matches no file in the project." for total in idle]


def _unchecked_warnings(project: Config, totals: list[Section], unchecked: list[str]) -> list[str]:
    """For the files with no limit of their own, unless a total covers them."""
    uncovered = [name for name in unchecked if not any(project.covers(total.files, Path(name)) for total in totals)]
    return [f"No limit applies to {name}, and it is in no baseline." for name in uncovered]
