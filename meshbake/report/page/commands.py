"""The page of each command."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ...auditing.figures import Audit, Counts
from ...checking.figures import Checked, CheckReport
from ...errors import MeshbakeError
from ...project.figures import FolderReport, Outcome
from ...result import Result
from ...settings.budgets import MEASURES, figure
from ...settings.fields import Values
from ...settings.units import number
from ...support.attempts import new_run, within
from ...support.files import PathLike, label
from ...writing.gate import Gate
from ..check import summary, title
from ..terminal import change
from ..verdict import verified_line
from .budget import budget_card, verdict
from .charts import bar
from .markup import Content, card, document, listing, table, tag
from .scene import DONE, PLANNED, Scenes

MOST_SCENES = 8  # told of in full. Each costs a bake and two pictures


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


def _order(rule: str, count: int) -> str:
    return rule + (f" The first {MOST_SCENES} are shown in full below." if count > MOST_SCENES else "")


def _link(name: str, rank: int, linked: int = MOST_SCENES) -> Content:
    return tag("a", name, href=f"#file-{rank}") if rank < linked else name


def _section(name: str, rank: int, *content: Content) -> Content:
    return tag("article", tag("h2", name), content, id=f"file-{rank}")


def _cards(make: Callable[[], Content]) -> Content:
    """One file that cannot be baked must not cost the page of all."""
    try:
        return within(new_run(), make)
    except MeshbakeError as error:
        return listing("No map of this file", error.lines)


def _write(gate: Gate, path: Path, page: str, scenes: Scenes, files: Iterable[Outcome | Checked] = ()) -> None:
    gate.protect([*scenes.read, *(Path(each.file) for each in files)])
    gate.write({path: [page.encode()]})
