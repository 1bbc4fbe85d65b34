"""The page of each command."""

from collections.abc import Sequence
from pathlib import Path

from ...auditing.results import Counts
from ...project.figures import FolderReport, Outcome
from ...settings.budgets import figure
from ...settings.fields import Values
from ...settings.units import number
from ...support.files import PathLike
from ...writing.gate import Gate
from ..terminal import change
from .budget import verdict
from .charts import bar
from .markup import Content, card, document, listing, table, tag
from .scene_cards import DONE, Scenes
from .sections import MOST_SCENES, _cards, _link, _order, _section, _write

# 8  # told of in full. Each costs a bake and two pictures


def write_folder(gate: Gate, path: Path, report: FolderReport, inputs: Sequence[PathLike], settings: Values) -> None:
    scenes = Scenes(inputs, settings)
    baked = [(each, each.before, each.after) for each in report.files if each.before and each.after]
    over = {outcome.file for outcome, _, after in baked if scenes.misses_budget(Path(outcome.file), after)}
    baked.sort(key=lambda entry: (entry[0].file not in over, -entry[2].draws))
    most = max((max(before.draws, after.draws) for _, before, after in baked), default=0)

    def row(rank: int, outcome: Outcome, before: Counts, after: Counts) -> list[Content]:
        bars = [bar(before.draws, most, "before"), bar(after.draws, most, "after")]
        draws = [f"{before.draws:,}", f"{after.draws:,}", change(before.draws, after.draws)]
        name = _link(outcome.file, rank), tag("span.bad", " over") if outcome.file in over else ""
        return [name, bars, *draws, f"{after.triangles:,}", figure("file_bytes", after.file_bytes)]

    def section(rank: int, outcome: Outcome, after: Counts) -> Content:
        file = Path(outcome.file)

        def cards() -> Content:
            result = scenes.bake(file)
            return scenes.budget(file, after, result), scenes.cards(file, result, DONE)

        return _section(outcome.file, rank, _cards(cards))

    columns = {"file": "name", "draw calls": "chart wide"}
    columns |= dict.fromkeys(("before", "after", "change", "triangles", "file size"), "number")
    files = table(columns, (row(rank, *entry) for rank, entry in enumerate(baked)))
    content = [
        listing("Errors", [*(line for each in report.files for line in each.errors), *report.errors]),
        card("Files", files, note=_order("Those over budget first, then by remaining draws.", len(baked)))
        if baked
        else "",
        listing("Warnings", [*(f"{e.file}: {text}" for e in report.files for text in e.warnings), *report.warnings]),
        [section(rank, outcome, after) for rank, (outcome, _, after) in enumerate(baked[:MOST_SCENES])],
    ]
    outcome = f"{sum(each[1].draws for each in baked):,} → {number(sum(each[2].draws for each in baked), 'draw call')}"
    outcome += f". {number(failed, 'file')} failed." if (failed := len(report.files) - len(baked)) else ""
    missed = " or ".join(sorted({scenes.budget_name(Path(file)) for file in over}))
    judged = verdict(not over, f"{number(len(over), 'bake')} over {missed}" if over else "No bake is over budget")
    page = document("optimize", number(len(report.files), "file"), judged if baked else "", outcome, content)
    _write(gate, path, page, scenes, report.files)
