"""The page of each command."""

from collections.abc import Sequence
from pathlib import Path

from ...checking.results import Checked, CheckReport
from ...settings.budgets import MEASURES, figure
from ...settings.fields import Values
from ...support.files import PathLike
from ...writing.gate import Gate
from ..check import summary, title
from .budget import budget_card, verdict
from .markup import Content, card, document, listing, table, tag
from .scene_cards import Scenes
from .sections import MOST_SCENES, _cards, _link, _order, _section, _write

# 8  # told of in full. Each costs a bake and two pictures


def write_check(gate: Gate, path: Path, report: CheckReport, paths: Sequence[PathLike], settings: Values) -> None:
    scenes = Scenes(paths, settings)
    ranked = sorted((each for each in report.files if not each.error), key=_nearest_to_failing)
    shown = [name for name in MEASURES if name == "draws" or any(name in each.limits for each in ranked)]
    linked = max(MOST_SCENES, sum(bool(each.failures) for each in ranked))

    def row(rank: int, checked: Checked) -> list[Content]:
        state = (
            tag("span.bad", "over") if checked.failures else tag("span.good", "ok") if checked.judged else "no limit"
        )
        return [state, _link(title(checked), rank, linked), *(_cell(checked, name) for name in shown)]

    def section(rank: int, checked: Checked) -> Content:
        file = Path(checked.file)
        has_cards = rank < MOST_SCENES and not checked.is_total
        cards = _cards(lambda: scenes.cards(file, scenes.bake(file), scenes.tense_of_check(file))) if has_cards else ""
        return _section(title(checked), rank, _budget(checked), cards)

    columns = {"": "narrow", "file": "name"} | {MEASURES[name].title: "number" for name in shown}
    files = table(columns, (row(rank, each) for rank, each in enumerate(ranked)))
    content = [
        listing("Errors", [each.error for each in report.files if each.error]),
        card("Files", files, note=_order("Nearest to a limit first.", len(ranked))) if len(ranked) > 1 else "",
        [section(rank, each) for rank, each in enumerate(ranked[:linked])],
        listing("Warnings", report.warnings),
    ]
    heading = "Within budget" if report.ok else "Over budget" if report.exit_code == 1 else "Not all could be checked"
    _write(
        gate, path, document("check", heading, verdict(report.ok, summary(report)), "", content), scenes, report.files
    )


def _nearest_to_failing(checked: Checked) -> tuple[bool, float, int]:
    share = max((checked.figures[name] / max(limit, 1) for name, limit in checked.limits.items()), default=0)
    return not checked.failures, -share, -checked.figures["draws"]


def _cell(checked: Checked, name: str) -> Content:
    is_over = any(failure.figure == name for failure in checked.failures)
    limit = tag("span.note", f" / {figure(name, checked.limits[name])}") if name in checked.limits else ""
    return tag("span.bad" if is_over else "span", figure(name, checked.figures[name])), limit


def _budget(checked: Checked) -> Content:
    return budget_card(checked.failures, checked.figures, [(name, "", limit) for name, limit in checked.limits.items()])
