"""The part of a page that tells of one scene."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...amounts import number
from ...api import bake
from ...assets import as_paths
from ...auditing.counts import Drawn
from ...auditing.figures import Counts
from ...auditing.places import heart
from ...budget import PRESETS, Budget, Frame, limits_of
from ...checking.mends import figures_of
from ...config import load_config, merged
from ...engines import ENGINES
from ...fields import Values, parse_fields
from ...files import PathLike
from ...options import Options
from ...progress import stage
from ...result import Result
from ...scene.graph import Graph
from ...scene.patterns import Misses
from ...sources import read_source, working_on
from ..terminal import losses
from .charts import against_limits, before_and_after, reasons
from .heaviest import heaviest
from .map import Map
from .markup import Content, card, listing, tag

MAP_NOTE = "From above, with +X to the right and +Z down. Each draw has a colour; the numbers mark the heaviest."


class Tense(NamedTuple):
    """What a command calls the two sides, and which of them it is about."""

    names: tuple[str, str]
    remaining: str
    is_about_bake: bool


DONE = Tense(("before", "after"), "What holds the {} after the bake", True)
PLANNED = Tense(("as it is", "if baked"), "What holds the {} that a bake would leave", True)
SHIPPED = PLANNED._replace(is_about_bake=False)


class Scenes:
    """Tells of files under the settings of one run."""

    def __init__(self, paths: Sequence[PathLike], settings: Values) -> None:
        given = dict(settings)
        self._project = load_config(given.pop("config", True), as_paths(paths))
        self._given = parse_fields(given, [Options, Budget, Frame])
        self.read: set[Path] = set()

    def bake(self, file: Path) -> Result:
        """In memory. The run itself has verified, and has told of the patterns that match nothing."""
        return bake(file, replace(self._project.settings(Options, file, self._given), verify=False), Misses())

    def tense_of_check(self, file: Path) -> Tense:
        return PLANNED if self._project.settings(Budget, file, self._given).bake else SHIPPED

    def budget(self, file: Path, counts: Counts, whose: str) -> Content:
        frame = self._project.settings(Frame, file, self._given)
        note = f"For {whose}. Shadow passes in a frame: {frame.shadow_passes:,}."
        budgets = {"": self._project.settings(Budget, file, self._given)}
        if not limits_of(budgets[""]):
            budgets = {name: merged(Budget, [{"preset": name}]) for name in PRESETS}
            note += " No budget is set, so these are the presets."
        limits = [(name, origin, limit) for origin, own in budgets.items() for name, limit in limits_of(own).items()]
        return card("Budget", against_limits(figures_of(counts, frame), limits), note=note)

    def cards(self, file: Path, result: Result, tense: Tense, budget: Content = "") -> Content:
        report, root = result.report, self._project.settings(Options, file, self._given).root
        self.read.update(result.sources)
        with working_on(file):
            engine = ENGINES[report.engine]
            before, after = (Drawn(Graph(read_source(source, root)), engine) for source in (file, result))
            stage("drawing the map")
            box = heart(before)
            maps = [Map(drawn, box) for drawn in (before, after)]
            pictures = [
                each.picture(f"{name}: {number(counts.draws, 'draw')}", each is maps[tense.is_about_bake])
                for each, name, counts in zip(maps, tense.names, (report.before, report.after), strict=True)
            ]
            legend = heaviest(maps[1], result) if tense.is_about_bake else heaviest(maps[0], None)
        remaining = tense.remaining.format(number(report.after.draws, "draw"))
        return [
            before_and_after(report.before, report.after, tense.names),
            card("Map", tag("div.maps", pictures), note=MAP_NOTE) if report.before.triangles else "",
            card(f"The heaviest draws, {tense.names[tense.is_about_bake]}", legend) if report.reasons else "",
            card(remaining, reasons(report.reasons)) if report.reasons else "",
            budget,
            listing("What the bake gives up", losses(report)),
        ]
