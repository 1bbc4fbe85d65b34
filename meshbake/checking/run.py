"""The order of the steps of a check."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from ..api import bake
from ..errors import MeshbakeError
from ..inputs.assets import GLTF_SUFFIXES, as_paths, find_assets, idle_override_warnings, project_assets, shipped
from ..inputs.sources import Source, name_of, path_of
from ..scene.patterns import Misses
from ..settings.budgets import MEASURES, Budget, Frame, limits_of
from ..settings.config import Choice, Config, Section, load_config, merged
from ..settings.fields import Values, parse_fields
from ..settings.options import Options
from ..support.attempts import new_run, within
from ..support.files import absolute
from ..support.progress import stage
from ..writing.gate import Gate
from .asset import Asset, over_budget
from .baseline import Baseline
from .contributors import MOST, most
from .levels import Levels, manifests_of
from .results import Checked, CheckReport

NO_LIMIT = "no limit is set. Pass --max-draws 300 or --preset phone, or run `meshbake init`."


class Measured(NamedTuple):
    checked: Checked
    file_sizes: dict[Path, int]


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
    listed: list[Any] = list(sources) if isinstance(sources, list | tuple) else [sources]
    objects = [source for source in listed if path_of(source) is None]
    paths = as_paths([source for source in listed if path_of(source)]) if len(objects) < max(len(listed), 1) else []
    project = load_config(config, paths)
    gate = Gate(force, [*paths, *project.files_read(given)])
    run = Run(project, given, gate if update_baseline else None)
    files = run.find(paths)
    totals = [total for total in project.totals if any(project.covers(total.files, file) for file in files)]
    budgets = [merged(Budget, run.layers(file)) for file in (*files, *([None] if objects else []))]
    if not (run.baseline or totals or any(limits_of(budget) or budget.require for budget in budgets)):
        raise MeshbakeError(NO_LIMIT)

    results = []
    for number, source in enumerate([*files, *objects], 1):
        stage(f"{number:,} of {len(files) + len(objects):,} files: {name_of(source)}")
        results.append(run.measure(source).checked)
    if run.baseline and update_baseline:
        run.baseline.update(
            gate, {file: each.figures for file, each in zip(files, results, strict=False) if each.figures}
        )
    unjudged = [each.file for each in results if not each.judged and not each.error and not update_baseline]
    if len(unjudged) == len(results) and not totals:
        raise MeshbakeError("none of the files is in the baseline, and no limit is set. Use --update-baseline.")
    unjudged = [name for name in unjudged if not any(project.covers(total.files, Path(name)) for total in totals)]
    results += [run.total(total, files) for total in totals]
    warnings = [*idle_override_warnings(project, files), *run.idle_totals(totals)]
    warnings += [f"No limit applies to {name}, and it is in no baseline." for name in unjudged]
    empty = [each.file for each in results if each.figures.get("draws") == 0 and not each.is_total]
    warnings += [f"{name} draws nothing in its default scene." for name in empty]
    return CheckReport(ok=not any(each.failures or each.error for each in results), files=results, warnings=warnings)


class Run:
    def __init__(self, project: Config, given: Values, gate: Gate | None) -> None:
        """With a gate, the baseline is to be updated."""
        updating = gate is not None
        self._project = project
        self._given = given
        self._updating = updating
        self._measured = dict[Path, Measured]()
        self._levels = Levels()
        self._id = new_run()
        self._exclude = project.settings(Options, None, given).exclude
        file = project.settings(Budget, None, given).baseline
        if updating and not file:
            raise MeshbakeError("--update-baseline needs a file to write. Name it with --baseline FILE.")
        self.baseline = Baseline(Path(file), gate) if file else None

    def find(self, paths: Sequence[Path]) -> list[Path]:
        paths = [each for path in paths for each in manifests_of(path)]
        found = self._levels.expand(find_assets(paths, GLTF_SUFFIXES, self._project, self._exclude))
        return shipped(list({absolute(file): file for file in found}.values()), self._is_baked_first)

    def layers(self, file: Path | None) -> list[Values]:
        return self._levels.layers(self._project, file, self._given)

    def _is_baked_first(self, file: Path) -> bool:
        return self._project.settings(Budget, file, self._given).bake

    def measure(self, source: Source) -> Measured:
        if (path := path_of(source)) is None:
            return within(self._id, lambda: self._measure(source, None))
        if absolute(path) not in self._measured:
            self._measured[absolute(path)] = within(self._id, lambda: self._measure(source, path))
        return self._measured[absolute(path)]

    def _measure(self, source: Source, path: Path | None) -> Measured:
        layers = self.layers(path)
        budget = merged(Budget, layers)
        earlier = self.baseline.of(path) if self.baseline and path and not self._updating else {}
        try:
            asset = self._asset(source, layers)
            return Measured(asset.judge(budget, earlier), asset.file_sizes)
        except MeshbakeError as error:
            return Measured(Checked(file=name_of(source), error=str(error)), {})

    def _asset(self, source: Source, layers: list[Values]) -> Asset:
        options = merged(Options, layers)
        baked = bake(source, options, Misses()) if merged(Budget, layers).bake else None
        return Asset(source, options, self._given, merged(Frame, layers), baked)

    @cached_property
    def _everything(self) -> list[Path]:
        return project_assets(self._project, GLTF_SUFFIXES, self._exclude)

    def _covered(self, total: Section, files: Sequence[Path] = ()) -> list[Path]:
        """In the whole project. The files of the run count even where a search would not find them."""
        found = {
            absolute(file): file for file in (*self._everything, *files) if self._project.covers(total.files, file)
        }
        return shipped(list(found.values()), self._is_baked_first)

    def total(self, total: Section, files: Sequence[Path]) -> Checked:
        name = ", ".join(total.files)
        covered = self._covered(total, files)
        parts = list(map(self.measure, covered))
        if errors := [part.checked.error for part in parts if part.checked.error]:
            return Checked(file=name, is_total=True, error=f"{name}: cannot be added up. {errors[0]}")
        limits = limits_of(merged(Budget, [total.values]))
        figures = {}
        failures = []
        for figure, measure in MEASURES.items():
            shares = [(part.checked.file, part.checked.figures[figure]) for part in parts]
            figures[figure] = (sum if measure.adds_up else max)(amount for _, amount in shares)
            if figure == "file_bytes":  # a side file that several share is downloaded once
                sizes = [pair for part in parts for pair in part.file_sizes.items()]
                figures[figure] -= sum(size for _, size in sizes) - sum(dict(sizes).values())
            if figures[figure] > limits.get(figure, figures[figure]):
                amounts = dict(zip(covered, (amount for _, amount in shares), strict=True))
                advice = self._mend_total(figure, amounts, figures[figure] - limits[figure])
                failures.append(over_budget(figure, figures[figure], limits[figure], most(shares), advice))
        return Checked(file=name, is_total=True, figures=figures, limits=limits, judged=True, failures=failures)

    def _mend_total(self, figure: str, amounts: dict[Path, int], excess: int) -> str:
        """The largest file takes all of a sum's excess. Of a maximum, each file that is over it has its own."""
        largest = sorted(amounts, key=lambda file: -amounts[file])
        limit = max(amounts[largest[0]] - excess, 0)
        over = [file for file in largest if amounts[file] > limit]
        chosen = largest[:1] if MEASURES[figure].adds_up else over[:MOST]
        if MEASURES[figure].adds_up:  # no file is asked to give up more than half
            limit = max(limit, amounts[largest[0]] // 2)

        def advice(file: Path) -> str:
            layers = self.layers(file)
            limits = limits_of(merged(Budget, layers)) | {figure: limit}
            return f"In {name_of(file)}: {self._asset(file, layers).mend(figure, limits)}"

        return " ".join(within(self._id, partial(advice, file)) for file in chosen)

    def idle_totals(self, used: Sequence[Section]) -> list[str]:
        idle = [total for total in self._project.totals if total not in used and not self._covered(total)]
        return [f"The [[total]] for {', '.join(total.files)} matches no file in the project." for total in idle]
