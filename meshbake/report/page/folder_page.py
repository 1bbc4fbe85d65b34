"""The page of `optimize` over many files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...auditing.results import Counts
from ...project.results import FolderReport
from ...settings.budgets import figure
from ...settings.fields import Values
from ...settings.units import number
from ...support.files import PathLike
from ...writing.gate import Gate
from ..comparison import change
from .charts import bar
from .markup import Content, card, document, listing, table, tag, verdict, write_page
from .scene_cards import BAKED, SceneCards
from .sections import MOST_SCENES, cards_or_error, order_note, section, section_link

COLUMNS = {
    "file": "name",
    "draw calls": "chart wide",
    "before": "number",
    "after": "number",
    "change": "number",
    "triangles": "number",
    "file size": "number",
}


class BakedFile(NamedTuple):
    name: str
    before: Counts
    after: Counts
    is_over_budget: bool


def write_folder(gate: Gate, path: Path, report: FolderReport, inputs: Sequence[PathLike], settings: Values) -> None:
    cards = SceneCards(inputs, settings)
    baked = _ranked(report, cards)
    file_errors = [line for outcome in report.files for line in outcome.errors]
    file_warnings = [f"{outcome.file}: {text}" for outcome in report.files for text in outcome.warnings]
    content = [
        listing("Errors", file_errors + report.errors),
        _files_card(baked) if baked else "",
        listing("Warnings", file_warnings + report.warnings),
        [_section(cards, rank, file) for rank, file in enumerate(baked[:MOST_SCENES])],
    ]
    status = _status(cards, baked) if baked else ""
    outcome = _outcome(baked, failed=len(report.files) - len(baked))
    page = document("optimize", number(len(report.files), "file"), status, outcome, content)
    sources = [Path(outcome.file) for outcome in report.files]
    write_page(gate, path, page, [*cards.files_read, *sources])


def _ranked(report: FolderReport, cards: SceneCards) -> list[BakedFile]:
    baked = []
    for outcome in report.files:
        if outcome.before and outcome.after:
            is_over_budget = cards.is_over_budget(Path(outcome.file), outcome.after)
            baked.append(BakedFile(outcome.file, outcome.before, outcome.after, is_over_budget))
    return sorted(baked, key=lambda file: (not file.is_over_budget, -file.after.draws))


def _files_card(baked: list[BakedFile]) -> Content:
    most_draws = max(max(file.before.draws, file.after.draws) for file in baked)
    rows = [_row(rank, file, most_draws) for rank, file in enumerate(baked)]
    note = order_note("Those over budget first, then by remaining draws.", len(baked))
    return card("Files", table(COLUMNS, rows), note=note)


def _row(rank: int, file: BakedFile, most_draws: int) -> list[Content]:
    before = file.before.draws
    after = file.after.draws
    over_mark = tag("span.bad", " over") if file.is_over_budget else ""
    return [
        [section_link(file.name, rank, MOST_SCENES), over_mark],
        [bar(before, most_draws, "before"), bar(after, most_draws, "after")],
        f"{before:,}",
        f"{after:,}",
        change(before, after),
        f"{file.after.triangles:,}",
        figure("file_bytes", file.after.file_bytes),
    ]


def _section(cards: SceneCards, rank: int, file: BakedFile) -> Content:
    path = Path(file.name)

    def make_cards() -> Content:
        result = cards.bake(path)
        budget = cards.budget_status(path, file.after, result)
        return [budget.verdict, budget.card, cards.comparison(path, result, BAKED)]

    return section(file.name, rank, cards_or_error(make_cards))


def _status(cards: SceneCards, baked: list[BakedFile]) -> Content:
    over = {file.name for file in baked if file.is_over_budget}
    if not over:
        return verdict(True, "No bake is over budget")
    budgets = sorted({cards.budget_name(Path(name)) for name in over})
    return verdict(False, f"{number(len(over), 'bake')} over {' or '.join(budgets)}")


def _outcome(baked: list[BakedFile], failed: int) -> str:
    before = sum(file.before.draws for file in baked)
    after = sum(file.after.draws for file in baked)
    text = f"{before:,} → {number(after, 'draw call')}"
    return f"{text}. {number(failed, 'file')} failed." if failed else text
