"""The pages about one file: those of `optimize` and `audit`."""

from pathlib import Path

from ...auditing.results import Audit, View
from ...result import Result
from ...settings.fields import Values
from ...settings.units import number
from ...support.files import label
from ...writing.gate import Gate
from ..verdict import verified_line
from .markup import Content, card, document, listing, table, write_page
from .scene_cards import BAKED, IF_BAKED, SceneCards


def write_bake(gate: Gate, path: Path, result: Result, source: Path, output: Path, settings: Values) -> None:
    cards = SceneCards([source], settings)
    report = result.report
    budget = cards.budget_status(source, report.after, result)
    content = [budget.card, cards.comparison(source, result, BAKED), listing("Warnings", report.warnings)]
    outcome = f"{report.before.draws:,} → {number(report.after.draws, 'draw call')}, written to {label(output)}"
    if result.verdict:
        outcome += f". {verified_line(result.verdict)}"
    page = document("optimize", label(source.name), budget.verdict, outcome, content)
    write_page(gate, path, page, cards.files_read)


def write_audit(gate: Gate, path: Path, audit: Audit, source: Path, settings: Values) -> None:
    cards = SceneCards([source], settings)
    budget = cards.budget_status(source, audit, None)
    content = [
        budget.card,
        cards.comparison(source, cards.bake(source), IF_BAKED),
        _camera_card(audit.cameras) if audit.cameras else "",
        listing("Warnings", audit.warnings),
    ]
    outcome = f"{number(audit.draws, 'draw call')}. A bake would leave {audit.baked_draws:,}."
    page = document("audit", label(source.name), budget.verdict, outcome, content)
    write_page(gate, path, page, cards.files_read)


def _camera_card(views: list[View]) -> Content:
    columns = {"camera": "name", "draws": "number", "triangles": "number"}
    rows = [[view.camera, f"{view.draws:,}", f"{view.triangles:,}"] for view in views]
    return card("What each camera sees", table(columns, rows))
