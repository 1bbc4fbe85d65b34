"""The cards that tell of one scene, on any command's page."""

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
from ..comparison import describe_losses
from ..reasons import code_text
from .budget import FigureLimit, budget_card
from .charts import before_and_after, reasons_table
from .heaviest import heaviest_of_bake, heaviest_of_source
from .map import Map
from .markup import Content, card, listing, tag, verdict

MAP_NOTE = "From above, with +X to the right and +Z down. Each draw has a colour; the numbers mark the heaviest."
OWN_BUDGET = ""  # in place of the name of a preset


class Wording(NamedTuple):
    """What a command calls a file and its bake, and which of the two it is about."""

    before: str
    after: str
    reasons_heading: str  # a format for the number of draws
    is_about_bake: bool


BAKED = Wording("before", "after", "What holds the {} after the bake", is_about_bake=True)
IF_BAKED = Wording("as it is", "if baked", "What holds the {} that a bake would leave", is_about_bake=True)
AS_IT_IS = IF_BAKED._replace(is_about_bake=False)


class BudgetStatus(NamedTuple):
    verdict: Content  # for the page's header
    card: Content


class SceneCards:
    """Makes the cards of files under the settings of one run."""

    def __init__(self, paths: Sequence[PathLike], settings: Values) -> None:
        given = dict(settings)
        self._project = load_config(given.pop("config", True), as_paths(paths))
        self._given = parse_fields(given, [Options, Budget, Frame])
        self.files_read: set[Path] = set()  # which the page must not replace

    def bake(self, file: Path) -> Result:
        """In memory. The run itself has verified, and has told of the patterns that match nothing."""
        return bake(file, replace(self._options(file), verify=False), Misses())

    def wording_of_check(self, file: Path) -> Wording:
        return IF_BAKED if self._own_budget(file).bake else AS_IT_IS

    def is_over_budget(self, file: Path, counts: Counts) -> bool:
        figures = figures_of(counts, self._frame(file))
        limits = limits_of(self._strictest_budget(file))
        return any(figures[name] > limit for name, limit in limits.items())

    def budget_name(self, file: Path) -> str:
        strictest = next(iter(self._budgets(file)))
        return "its budget" if strictest == OWN_BUDGET else f"the {strictest} preset"

    def budget_status(self, file: Path, counts: Counts, baked: Result | None) -> BudgetStatus:
        """`counts` are those of `baked`, or without it those of the file."""
        frame = self._frame(file)
        asset = Asset(file, self._options(file), self._given, frame, baked)
        asset.figures = figures_of(counts, frame)  # a .gltf with its side files is not the size of the GLB
        failures = asset.check(self._strictest_budget(file), {}).failures

        budgets = self._budgets(file)
        limits = []
        for preset, budget in budgets.items():
            limits += [FigureLimit(name, limit, preset) for name, limit in limits_of(budget).items()]
        note = f"Shadow passes in a frame: {frame.shadow_passes:,}."
        if OWN_BUDGET not in budgets:
            note += " No budget is set, so these are the presets."

        subject = "The bake" if baked else "The file"
        text = f"{subject} is {'over' if failures else 'within'} {self.budget_name(file)}"
        return BudgetStatus(verdict(not failures, text), budget_card(failures, asset.figures, limits, note))

    def comparison(self, file: Path, result: Result, wording: Wording) -> Content:
        """The file beside its bake: counts, reasons, maps, the heaviest draws and the losses."""
        report = result.report
        self.files_read.update(result.sources)
        with working_on(file):
            source_map, bake_map = self._maps(file, result)
            pictures = [
                source_map.picture(_caption(wording.before, report.before), is_numbered=not wording.is_about_bake),
                bake_map.picture(_caption(wording.after, report.after), is_numbered=wording.is_about_bake),
            ]
            if wording.is_about_bake:
                heaviest = card(f"The heaviest draws, {wording.after}", heaviest_of_bake(bake_map, result))
            else:
                heaviest = card(f"The heaviest draws, {wording.before}", heaviest_of_source(source_map))
        has_lost_names = bool(report.lost_node_names or report.lost_material_names)
        code = code_text([report.code], "names are" if has_lost_names else "")
        reasons_heading = wording.reasons_heading.format(number(report.after.draws, "draw"))
        return [
            before_and_after(report.before, report.after, wording.before, wording.after),
            card(reasons_heading, reasons_table(report.reasons)) if report.reasons else "",
            card("Map", tag("div.maps", pictures), note=MAP_NOTE) if report.before.triangles else "",
            heaviest if report.reasons else "",
            listing("The game's code", [code] if code else []),
            listing("What the bake gives up", describe_losses(report)),
        ]

    def _maps(self, file: Path, result: Result) -> tuple[Map, Map]:
        """Of the file and of its bake, both over the same ground."""
        root = self._options(file).root
        engine = ENGINES[result.report.engine]
        before = DrawnParts(Graph(read_source(file, root)), engine)
        after = DrawnParts(Graph(read_source(result, root)), engine)
        stage("drawing the map")
        box = focus_bounds(before)
        return Map(before, box), Map(after, box)

    def _budgets(self, file: Path) -> dict[str, Budget]:
        """The file's own budget, or else the presets by name. The strictest is first."""
        own = self._own_budget(file)
        if limits_of(own):
            return {OWN_BUDGET: own}
        return {name: merged(Budget, [{"preset": name}]) for name in PRESETS if name != "none"}

    def _strictest_budget(self, file: Path) -> Budget:
        return next(iter(self._budgets(file).values()))

    def _own_budget(self, file: Path) -> Budget:
        return self._project.settings(Budget, file, self._given)

    def _options(self, file: Path) -> Options:
        return self._project.settings(Options, file, self._given)

    def _frame(self, file: Path) -> Frame:
        return self._project.settings(Frame, file, self._given)


def _caption(name: str, counts: Counts) -> str:
    return f"{name}: {number(counts.draws, 'draw')}"
