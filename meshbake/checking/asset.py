"""Measures one asset, and holds it to its limits."""

from pathlib import Path

import numpy as np

from ..auditing.counts import DrawnParts, count
from ..errors import MeshbakeError, suggestion
from ..gltf.document import Document
from ..gltf.record import Record, read_record
from ..inputs.sources import Source, path_of, read_source, working_on
from ..result import Result
from ..scene.graph import Graph
from ..scene.patterns import MOST_NEAR_NAMES, Matcher, Misses
from ..settings.budgets import Budget, Frame, limits_of
from ..settings.engines import ENGINES
from ..settings.fields import Values, parse_fields
from ..settings.options import Options
from ..writing.bakes import has_record
from .contributors import contributors
from .failures import missing_node, over_baseline, over_budget
from .results import Checked, Cost, Failure, Figures, figures_of
from .trial_bakes import EarlierBake, TrialBakes


class Asset:
    """A source, or the bake of it if `baked` is given. `typed` are the settings that came from no config.

    `options` are those that `meshbake optimize` would use on it. `level` is its name in a tiers manifest, if any.
    """

    def __init__(
        self, source: Source, options: Options, typed: Values, frame: Frame, baked: Result | None, level: str = ""
    ) -> None:
        self._source = source
        self._frame = frame
        with working_on(source) as self.name:
            document = read_source(baked or source, options.root)
            self._drawn = DrawnParts(Graph(document), ENGINES[options.engine])
            self.figures = figures_of(count(self._drawn, document.file_bytes), frame)
        self.file_sizes: dict[Path, int] = {file.resolve(): len(data) for file, data in document.sources.items()}

        typed_options = {name: value for name, value in typed.items() if name in Options.__struct_fields__}
        typed_options.pop("verify", None)
        if not baked:
            typed_options = _recorded_engine(document) | typed_options
        path = path_of(source)
        earlier = EarlierBake(path, document.codec, level) if path and not baked and has_record(path) else None
        self._trials = TrialBakes(source, options, typed_options, frame, baked.report if baked else None, earlier)

    def check(self, budget: Budget, baseline: Figures) -> Checked:
        limits = limits_of(budget)
        allowed_growth = 1 + budget.tolerance / 100
        failures = []
        for name, value in self.figures.items():
            if name in limits and value > limits[name]:
                costs = self._contributors(name)
                failures.append(over_budget(name, value, limits[name], costs, self.advice(name, limits)))
            elif name in baseline and value > baseline[name] * allowed_growth:
                costs = self._contributors(name)
                failures.append(over_baseline(name, value, baseline[name], costs, budget.tolerance))
        return Checked(
            file=self.name,
            figures=self.figures,
            limits=limits,
            baseline=baseline,
            judged=bool(limits or baseline or budget.require),
            failures=failures + self._missing_nodes(budget.require),
        )

    def advice(self, name: str, limits: Figures) -> str:
        """How to bring the figure of this name within its limit."""
        with np.errstate(all="ignore"):
            return self._trials.advice(name, self._drawn, self.figures, limits)

    def _contributors(self, name: str) -> list[Cost]:
        with working_on(self._source):
            return contributors(self._drawn, name, self._frame)

    def _missing_nodes(self, patterns: tuple[str, ...]) -> list[Failure]:
        """A required node must be in some scene."""
        graph = self._drawn.graph
        matcher = Matcher(graph, {}, Misses())
        failures = []
        for pattern in dict.fromkeys(patterns):
            nodes, _ = matcher.match("require", pattern, materials=False)
            if not graph.scene_set[nodes].any():
                did_you_mean = suggestion(pattern.strip("*"), graph.names[:MOST_NEAR_NAMES])
                failures.append(missing_node(pattern, did_you_mean))
        return failures


def _recorded_engine(document: Document) -> Values:
    """The engine that a baked file was made for, as a setting, so that advice on it fits that engine too."""
    try:
        record = read_record(document.json) or Record()
        if "engine" not in record.options:
            return {}
        setting = parse_fields({"engine": record.options["engine"]}, [Options])
        Options(**setting)  # refuses an engine that it does not know
    except MeshbakeError:
        return {}
    return setting
