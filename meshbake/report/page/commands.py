"""The page of each command."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ...amounts import number
from ...auditing.figures import Audit, Counts
from ...budget import MEASURES, figure
from ...checking.figures import Checked, CheckReport
from ...errors import MeshbakeError
from ...fields import Values
from ...files import PathLike, label
from ...folders.figures import FolderReport, Outcome
from ...result import Result
from ...runs import new_run, within
from ...writing.gate import Gate
from ..check import details, summary, title
from ..terminal import change
from ..verdict import verified_line
from .charts import against_limits, bar
from .markup import Content, card, document, listing, table, tag
from .scene import DONE, PLANNED, Scenes

MOST_SCENES = 8  # told of in full. Each costs a bake and two pictures


def write_bake(gate: Gate, path: Path, result: Result, source: Path, output: Path, settings: Values) -> None:
    scenes, report = Scenes([source], settings), result.report
    cards = scenes.cards(source, result, DONE, scenes.budget(source, report.after, "the bake"))
    outcome = f"{report.before.draws:,} → {number(report.after.draws, 'draw call')}, written to {label(output)}"
    outcome += f". {verified_line(result.verdict)}" if result.verdict else ""
    _write(
        gate,
        path,
        document("optimize", label(source.name), outcome, cards, listing("Warnings", report.warnings)),
        scenes,
    )


def write_audit(gate: Gate, path: Path, audit: Audit, source: Path, settings: Values) -> None:
    scenes = Scenes([source], settings)
    cards = scenes.cards(source, scenes.bake(source), PLANNED, scenes.budget(source, audit, "the file as it is"))
    views = [[view.camera, f"{view.draws:,}", f"{view.triangles:,}"] for view in audit.cameras or ()]
    cameras = card("What each camera sees", table({"camera": "", "draws": "number", "triangles": "number"}, views))
    outcome = f"{number(audit.draws, 'draw call')}. A bake would leave {audit.baked_draws:,}."
    content = [cards, cameras if views else "", listing("Warnings", audit.warnings)]
    _write(gate, path, document("audit", label(source.name), outcome, content), scenes)


def write_folder(gate: Gate, path: Path, report: FolderReport, inputs: Sequence[PathLike], settings: Values) -> None:
    scenes = Scenes(inputs, settings)
    baked = [(each, each.before, each.after) for each in report.files if each.before and each.after]
    baked.sort(key=lambda entry: -entry[2].draws)
    most = max((max(before.draws, after.draws) for _, before, after in baked), default=0)

    def row(rank: int, outcome: Outcome, before: Counts, after: Counts) -> list[Content]:
        bars = [bar(before.draws, most, "before"), bar(after.draws, most, "after")]
        draws = [f"{before.draws:,}", f"{after.draws:,}", change(before.draws, after.draws)]
        return [_link(outcome.file, rank), bars, *draws, f"{after.triangles:,}", figure("file_bytes", after.file_bytes)]

    def section(rank: int, outcome: Outcome, after: Counts) -> Content:
        file = Path(outcome.file)
        budget = scenes.budget(file, after, "the bake")
        return _section(outcome.file, rank, _cards(lambda: scenes.cards(file, scenes.bake(file), DONE, budget)))

    columns = {"file": "", "draw calls": "chart wide"}
    columns |= dict.fromkeys(("before", "after", "change", "triangles", "file size"), "number")
    files = table(columns, (row(rank, *entry) for rank, entry in enumerate(baked)))
    content = [
        listing("Errors", [*(line for each in report.files for line in each.errors), *report.errors]),
        card("Files", files, note=_order("Most remaining draws first.", len(baked))) if baked else "",
        listing("Warnings", [*(f"{e.file}: {text}" for e in report.files for text in e.warnings), *report.warnings]),
        [section(rank, outcome, after) for rank, (outcome, _, after) in enumerate(baked[:MOST_SCENES])],
    ]
    outcome = f"{sum(each[1].draws for each in baked):,} → {number(sum(each[2].draws for each in baked), 'draw call')}"
    outcome += f". {number(failed, 'file')} failed." if (failed := len(report.files) - len(baked)) else ""
    _write(gate, path, document("optimize", number(len(report.files), "file"), outcome, content), scenes, report.files)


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
        return _section(title(checked), rank, _verdict(checked), cards)

    columns = {"": "narrow", "file": ""} | {MEASURES[name].title: "number" for name in shown}
    files = table(columns, (row(rank, each) for rank, each in enumerate(ranked)))
    content = [
        listing("Errors", [each.error for each in report.files if each.error]),
        card("Files", files, note=_order("Nearest to a limit first.", len(ranked))) if len(ranked) > 1 else "",
        listing("Warnings", report.warnings),
        [section(rank, each) for rank, each in enumerate(ranked[:linked])],
    ]
    heading = "Within budget" if report.ok else "Over budget" if report.exit_code == 1 else "Not all could be checked"
    _write(gate, path, document("check", heading, summary(report), content), scenes, report.files)


def _nearest_to_failing(checked: Checked) -> tuple[bool, float, int]:
    share = max((checked.figures[name] / max(limit, 1) for name, limit in checked.limits.items()), default=0)
    return not checked.failures, -share, -checked.figures["draws"]


def _cell(checked: Checked, name: str) -> Content:
    is_over = any(failure.figure == name for failure in checked.failures)
    limit = tag("span.note", f" / {figure(name, checked.limits[name])}") if name in checked.limits else ""
    return tag("span.bad" if is_over else "span", figure(name, checked.figures[name])), limit


def _verdict(checked: Checked) -> Content:
    limits = [(name, "", limit) for name, limit in checked.limits.items()]
    failures = [
        tag("div.failure", tag("p.bad", each.message), (tag("p", f"{key}: {text}") for key, text in details(each)))
        for each in checked.failures
    ]
    chart = against_limits(checked.figures, limits) if limits else ""
    return card("Budget", chart, failures) if limits or failures else ""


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
