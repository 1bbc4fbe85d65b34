"""The page of `check`."""

from collections.abc import Sequence
from pathlib import Path

from ...checking.results import Checked, CheckReport
from ...settings.budgets import MEASURES, figure
from ...settings.fields import Values
from ...support.files import PathLike
from ...writing.gate import Gate
from ..check.wording import is_over, summary, title
from .budget import FigureLimit, budget_card
from .markup import Content, card, document, listing, table, tag, verdict, write_page
from .scene_cards import SceneCards
from .sections import MOST_SCENES, cards_or_error, order_note, section, section_link

HEADINGS = {0: "Within budget", 1: "Over budget", 2: "Not all could be checked"}  # by exit code


def write_check(gate: Gate, path: Path, report: CheckReport, paths: Sequence[PathLike], settings: Values) -> None:
    cards = SceneCards(paths, settings)
    readable = [checked for checked in report.files if not checked.error]
    ranked = sorted(readable, key=_nearest_to_failing)
    failures = sum(bool(checked.failures) for checked in ranked)
    sections = max(MOST_SCENES, failures)  # every failure gets its advice, if not its map
    content = [
        listing("Errors", [checked.error for checked in report.files if checked.error]),
        _files_card(ranked, sections) if len(ranked) > 1 else "",
        [_section(cards, rank, checked) for rank, checked in enumerate(ranked[:sections])],
        listing("Warnings", report.warnings),
    ]
    page = document("check", HEADINGS[report.exit_code], verdict(report.ok, summary(report)), "", content)
    sources = [Path(checked.file) for checked in report.files]
    write_page(gate, path, page, [*cards.files_read, *sources])


def _nearest_to_failing(checked: Checked) -> tuple[bool, float, int]:
    shares_of_limits = [checked.figures[name] / max(limit, 1) for name, limit in checked.limits.items()]
    return not checked.failures, -max(shares_of_limits, default=0), -checked.figures["draws"]


def _files_card(ranked: list[Checked], sections: int) -> Content:
    limited = {name for checked in ranked for name in checked.limits}
    names = [name for name in MEASURES if name == "draws" or name in limited]
    columns = {"": "narrow", "file": "name"} | {MEASURES[name].title: "number" for name in names}
    rows = []
    for rank, checked in enumerate(ranked):
        link = section_link(title(checked), rank, sections)
        rows.append([_state(checked), link] + [_cell(checked, name) for name in names])
    return card("Files", table(columns, rows), note=order_note("Nearest to a limit first.", len(ranked)))


def _state(checked: Checked) -> Content:
    if checked.failures:
        return tag("span.bad", "over")
    return tag("span.good", "ok") if checked.judged else "no limit"


def _cell(checked: Checked, name: str) -> Content:
    value = tag("span.bad" if is_over(checked, name) else "span", figure(name, checked.figures[name]))
    if name not in checked.limits:
        return value
    return [value, tag("span.note", f" / {figure(name, checked.limits[name])}")]


def _section(cards: SceneCards, rank: int, checked: Checked) -> Content:
    file = Path(checked.file)
    limits = [FigureLimit(name, limit) for name, limit in checked.limits.items()]
    content = [budget_card(checked.failures, checked.figures, limits)]
    if rank < MOST_SCENES and not checked.is_total:
        content.append(cards_or_error(lambda: cards.comparison(file, cards.bake(file), cards.wording_of_check(file))))
    return section(title(checked), rank, content)
