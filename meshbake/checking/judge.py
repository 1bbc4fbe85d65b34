"""Measures one asset, and holds it to its limits."""

import shlex
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ..api import bake
from ..auditing.counts import Drawn, count
from ..auditing.figures import Report
from ..budget import MEASURES, Budget, Frame, figure, limits_of
from ..errors import MeshbakeError, suggestion
from ..options import Options
from ..scene.graph import Graph
from ..scene.patterns import MOST_NEAR_NAMES, Matcher, Misses
from ..sources import Source, read_source, working_on
from .costs import costs
from .figures import Checked, Cost, Failure, Figures
from .mends import GROWTH, figures_of, mend


class Asset:
    def __init__(self, source: Source, options: Options, frame: Frame, is_baked_first: bool) -> None:
        self._source, self._options, self._frame = source, options, frame
        shipped = bake(source, options, Misses()) if is_baked_first else None
        if shipped:
            self._bake = shipped.report
        with working_on(source) as self.name:
            document = read_source(shipped or source, options.root)
            self._drawn = Drawn(Graph(document))
            self.figures = figures_of(count(self._drawn, document.file_bytes), frame)
        self.file_sizes: dict[Path, int] = {file.resolve(): len(data) for file, data in document.sources.items()}

    @cached_property
    def _bake(self) -> Report | None:
        """Only the advice on a failure needs it, so a bake that fails must not hide that failure."""
        try:
            return bake(self._source, replace(self._options, verify=False), Misses()).report
        except MeshbakeError:
            return None

    def judge(self, budget: Budget, baseline: Figures) -> Checked:
        limits, failures = limits_of(budget), []
        for name, value in self.figures.items():
            if value > limits.get(name, value):
                advice = mend(name, value, limits[name], self._bake, self._frame)
                failures.append(over_budget(name, value, limits[name], self._costs(name), advice))
            elif value > baseline.get(name, value) * (1 + budget.tolerance / 100):
                failures.append(self._growth(name, baseline[name], budget.tolerance))
        return Checked(
            file=self.name,
            figures=self.figures,
            limits=limits,
            baseline=baseline,
            judged=bool(limits or baseline or budget.require),
            failures=failures + self._missing(budget.require),
        )

    def _costs(self, name: str) -> list[Cost]:
        with working_on(self._source):
            return costs(self._drawn, name, self._frame)

    def _growth(self, name: str, was: int, tolerance: float) -> Failure:
        value = self.figures[name]
        message = f"{_excess(name, value, was, 'baseline')}, with {tolerance:g}% allowed"
        return Failure(
            kind="growth", figure=name, value=value, limit=was, message=message, costs=self._costs(name), mend=GROWTH
        )

    def _missing(self, patterns: tuple[str, ...]) -> list[Failure]:
        graph, failures = self._drawn.graph, []
        matcher = Matcher(graph, {}, Misses())
        for pattern in dict.fromkeys(patterns):
            if not graph.scene_set[matcher.match("require", pattern, materials=False)[0]].any():
                near = suggestion(pattern.strip("*"), graph.names[:MOST_NEAR_NAMES])
                advice = f"If the bake merged it, keep it: --keep {shlex.quote(pattern)}.{near}"
                failures.append(Failure(kind="missing", message=f"no node is named {pattern!r}", mend=advice))
        return failures


def over_budget(name: str, value: int, limit: int, most: list[Cost], advice: str) -> Failure:
    message = _excess(name, value, limit, "limit")
    return Failure(kind="budget", figure=name, value=value, limit=limit, message=message, costs=most, mend=advice)


def _excess(name: str, value: int, limit: int, what: str) -> str:
    over = f"{figure(name, value - limit)} over the {what} of {figure(name, limit)}"
    return f"{MEASURES[name].title}: {figure(name, value)} is {over}"
