"""Measures one asset, and holds it to its limits."""

import shlex
from pathlib import Path

import numpy as np

from ..auditing.counts import DrawnParts, count
from ..errors import MeshbakeError, suggestion
from ..gltf.document import Document
from ..gltf.record import Record, read_record
from ..inputs.sources import Source, read_source, working_on
from ..result import Result
from ..scene.graph import Graph
from ..scene.patterns import MOST_NEAR_NAMES, Matcher, Misses
from ..settings.budgets import MEASURES, Budget, Frame, figure, limits_of
from ..settings.engines import ENGINES
from ..settings.fields import Values, parse_fields
from ..settings.options import Options
from .contributors import costs
from .results import Checked, Cost, Failure, Figures, figures_of
from .trial_bakes import GROWTH, Trials


class Asset:
    def __init__(self, source: Source, options: Options, typed: Values, frame: Frame, shipped: Result | None) -> None:
        """`shipped` is the bake of the source, if that is what to judge. `typed` are the settings from no config."""
        self._source = source
        self._frame = frame
        with working_on(source) as self.name:
            document = read_source(shipped or source, options.root)
            self._drawn = DrawnParts(Graph(document), ENGINES[options.engine])
            self.figures = figures_of(count(self._drawn, document.file_bytes), frame)
        self.file_sizes: dict[Path, int] = {file.resolve(): len(data) for file, data in document.sources.items()}
        typed = {name: value for name, value in typed.items() if name in Options.__struct_fields__ and name != "verify"}
        if not shipped and (engine := _recorded_engine(document)):
            typed = engine | typed
        self._trials = Trials(source, options, typed, frame, shipped.report if shipped else None)

    def mend(self, name: str, limits: Figures) -> str:
        with np.errstate(all="ignore"):
            return self._trials.mend(name, self._drawn, self.figures, limits)

    def judge(self, budget: Budget, baseline: Figures) -> Checked:
        limits = limits_of(budget)
        failures = []
        for name, value in self.figures.items():
            if value > limits.get(name, value):
                failures.append(over_budget(name, value, limits[name], self._costs(name), self.mend(name, limits)))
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
        graph = self._drawn.graph
        failures = []
        matcher = Matcher(graph, {}, Misses())
        for pattern in dict.fromkeys(patterns):
            if not graph.scene_set[matcher.match("require", pattern, materials=False)[0]].any():
                near = suggestion(pattern.strip("*"), graph.names[:MOST_NEAR_NAMES])
                advice = f"If the bake merged it, keep it: --keep {shlex.quote(pattern)}.{near}"
                failures.append(Failure(kind="missing", message=f"no node is named {pattern!r}", mend=advice))
        return failures


def _recorded_engine(document: Document) -> Values:
    """A bake says which engine it is for, so that advice on it fits that engine too."""
    try:
        options = (read_record(document.json) or Record()).options
        chosen = parse_fields({"engine": options["engine"]} if "engine" in options else {}, [Options])
        Options(**chosen)
    except MeshbakeError:
        return {}
    return chosen


def over_budget(name: str, value: int, limit: int, most: list[Cost], advice: str) -> Failure:
    message = _excess(name, value, limit, "limit")
    return Failure(kind="budget", figure=name, value=value, limit=limit, message=message, costs=most, mend=advice)


def _excess(name: str, value: int, limit: int, what: str) -> str:
    over = f"{figure(name, value - limit)} over the {what} of {figure(name, limit)}"
    return f"{MEASURES[name].title}: {figure(name, value)} is {over}"
