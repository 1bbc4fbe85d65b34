"""The page of each command."""

from pathlib import Path

from ...auditing.results import Audit
from ...result import Result
from ...settings.fields import Values
from ...settings.units import number
from ...support.files import label
from ...writing.gate import Gate
from ..verdict import verified_line
from .markup import card, document, listing, table
from .scene_cards import DONE, PLANNED, Scenes
from .sections import _write

# 8  # told of in full. Each costs a bake and two pictures


def write_bake(gate: Gate, path: Path, result: Result, source: Path, output: Path, settings: Values) -> None:
    scenes = Scenes([source], settings)
    report = result.report
    judged = scenes.budget(source, report.after, result)
    content = [judged.card, scenes.cards(source, result, DONE), listing("Warnings", report.warnings)]
    outcome = f"{report.before.draws:,} → {number(report.after.draws, 'draw call')}, written to {label(output)}"
    outcome += f". {verified_line(result.verdict)}" if result.verdict else ""
    _write(gate, path, document("optimize", label(source.name), judged.verdict, outcome, content), scenes)


def write_audit(gate: Gate, path: Path, audit: Audit, source: Path, settings: Values) -> None:
    scenes = Scenes([source], settings)
    judged = scenes.budget(source, audit, None)
    cards = scenes.cards(source, scenes.bake(source), PLANNED)
    views = [[view.camera, f"{view.draws:,}", f"{view.triangles:,}"] for view in audit.cameras or ()]
    cameras = card("What each camera sees", table({"camera": "name", "draws": "number", "triangles": "number"}, views))
    outcome = f"{number(audit.draws, 'draw call')}. A bake would leave {audit.baked_draws:,}."
    content = [judged.card, cards, cameras if views else "", listing("Warnings", audit.warnings)]
    _write(gate, path, document("audit", label(source.name), judged.verdict, outcome, content), scenes)
