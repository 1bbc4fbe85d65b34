"""The part of a page that tells of one scene."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...api import bake
from ...auditing.bounds import focus_bounds
from ...auditing.counts import DrawnParts
from ...auditing.results import Counts
from ...checking.asset import Asset
from ...checking.results import figures_of
from ...inputs.assets import as_paths
from ...inputs.sources import read_source, working_on
from ...result import Result
from ...scene.graph import Graph
from ...scene.patterns import Misses
from ...settings.budgets import PRESETS, Budget, Frame, limits_of
from ...settings.config import load_config, merged
from ...settings.engines import ENGINES
from ...settings.fields import Values, parse_fields
from ...settings.options import Options
from ...settings.units import number
from ...support.files import PathLike
from ...support.progress import stage
from ..terminal import losses
from .budget import budget_card, verdict
from .charts import before_and_after, reasons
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


class Judged(NamedTuple):
    verdict: Content
    card: Content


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

    def misses_budget(self, file: Path, counts: Counts) -> bool:
        figures = figures_of(counts, self._project.settings(Frame, file, self._given))
        strictest = next(iter(self._budgets(file).values()))
        return any(figures[name] > limit for name, limit in limits_of(strictest).items())

    def budget_name(self, file: Path) -> str:
        return f"the {preset} preset" if (preset := next(iter(self._budgets(file)))) else "its budget"

    def _budgets(self, file: Path) -> dict[str, Budget]:
        """The file's own, without a name, or else the presets. The strictest is first."""
        own = self._project.settings(Budget, file, self._given)
        presets = {name: merged(Budget, [{"preset": name}]) for name in PRESETS if name != "none"}
        return {"": own} if limits_of(own) else presets

    def budget(self, file: Path, counts: Counts, baked: Result | None) -> Judged:
        """`counts` are those of `baked`, or without it those of the file."""
        frame = self._project.settings(Frame, file, self._given)
        budgets = self._budgets(file)
        asset = Asset(file, self._project.settings(Options, file, self._given), self._given, frame, baked)
        asset.figures = figures_of(counts, frame)  # a .gltf with its side files is not the size of the GLB
        failures = asset.judge(next(iter(budgets.values())), {}).failures
        note = f"Shadow passes in a frame: {frame.shadow_passes:,}."
        note += "" if "" in budgets else " No budget is set, so these are the presets."
        limits = [(name, origin, limit) for origin, own in budgets.items() for name, limit in limits_of(own).items()]
        text = f"{'The bake' if baked else 'The file'} is {'over' if failures else 'within'} {self.budget_name(file)}"
        return Judged(verdict(not failures, text), budget_card(failures, asset.figures, limits, note))

    def cards(self, file: Path, result: Result, tense: Tense) -> Content:
        report = result.report
        root = self._project.settings(Options, file, self._given).root
        self.read.update(result.sources)
        with working_on(file):
            engine = ENGINES[report.engine]
            before, after = (DrawnParts(Graph(read_source(source, root)), engine) for source in (file, result))
            stage("drawing the map")
            box = focus_bounds(before)
            maps = [Map(drawn, box) for drawn in (before, after)]
            pictures = [
                each.picture(f"{name}: {number(counts.draws, 'draw')}", each is maps[tense.is_about_bake])
                for each, name, counts in zip(maps, tense.names, (report.before, report.after), strict=True)
            ]
            legend = heaviest(maps[1], result) if tense.is_about_bake else heaviest(maps[0], None)
        remaining = tense.remaining.format(number(report.after.draws, "draw"))
        return [
            before_and_after(report.before, report.after, tense.names),
            card(remaining, reasons(report.reasons)) if report.reasons else "",
            card("Map", tag("div.maps", pictures), note=MAP_NOTE) if report.before.triangles else "",
            card(f"The heaviest draws, {tense.names[tense.is_about_bake]}", legend) if report.reasons else "",
            listing("What the bake gives up", losses(report)),
        ]
