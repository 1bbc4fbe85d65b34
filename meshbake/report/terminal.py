"""Plain text for a terminal or a CI log: 80 columns, no colour."""

import re
import textwrap
import unicodedata

from ..auditing.results import Audit, Holdout, Needs, Report, View
from ..settings.budgets import figure
from ..settings.engines import ENGINES
from ..settings.fields import flag_name
from ..settings.units import number

WIDTH = 80
UNPRINTABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")  # Unicode's controls, format marks, surrogates and line separators
LONGEST_EXAMPLE = 32  # so that two fit on a line
COUNT_TITLES = {
    "draws": "draw calls",
    "shadow_draws": "shadow draw calls",
    "triangles": "triangles",
    "vertices": "vertices",
    "materials": "materials",
    "gpu_bytes": "GPU memory",
    "file_bytes": "file size",
}


def as_text(value: str) -> str:
    """Names from a file may hold terminal escapes, line breaks or direction marks. They are shown, not obeyed."""
    text = "".join(map(_escaped, value))
    # A CI runner takes `::name` and `##[name]` for commands.
    text = re.sub(r"(?<!\S)::(?=\w)", ": :", text)
    return text.replace("##[", "# #[")


def _escaped(character: str) -> str:
    return ascii(character)[1:-1] if unicodedata.category(character) in UNPRINTABLE else character


def wrapped(text: str, first: str = "", indent: int | None = None) -> list[str]:
    """The first line starts with `first`. The others line up with its text, unless `indent` says otherwise."""
    rest = " " * (len(first) if indent is None else indent)
    lines = textwrap.wrap(as_text(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
    return [as_text(line) for line in lines]  # a long word may be broken just before its `::`


def path_column(path: str, width: int) -> str:
    """A path in exactly this many columns. A long one loses its start."""
    text = as_text(path)
    if len(text) > width:
        text = "..." + text[3 - width :]
    return text.ljust(width)


def warning_lines(warnings: list[str]) -> list[str]:
    lines = []
    for warning in warnings:
        lines += ["", *wrapped(warning, "warning: ", 2)]
    return lines


def render_report(report: Report, output: str) -> str:
    lines = [*wrapped(f"{report.file} -> {output}"), "", *_before_and_after(report)]
    if losses := loss_lines(report):
        lines += ["", *losses]
    lines += _reason_lines(f"What holds the {number(report.after.draws, 'remaining draw')}", report.reasons)
    lines += _lost_name_lines(report)
    lines += warning_lines(report.warnings)
    lines += _requirement_lines("output", report.engine, report.needs)
    return "\n".join(lines)


def render_audit(audit: Audit) -> str:
    lines = [*wrapped(audit.file), ""]
    for field, title in COUNT_TITLES.items():
        lines.append(f"  {title:17}{figure(field, getattr(audit, field)):>14}")
    lines.append(f"  {'draws per frame':17}{audit.frame_draws:>14,}")
    if audit.cameras is not None:
        lines += ["", *_camera_lines(audit.cameras)]
    if audit.baked_draws == audit.draws:
        heading = f"What holds the {number(audit.draws, 'draw')}"
    else:
        heading = f"`meshbake optimize` would leave {number(audit.baked_draws, 'draw')}, held by"
    lines += _reason_lines(heading, audit.reasons)
    lines += warning_lines(audit.warnings)
    lines += _requirement_lines("file", audit.engine, audit.needs)
    return "\n".join(lines)


def change(before: int, after: int) -> str:
    """Such as `-40%` or `2.5x`. Empty where it would round to nothing."""
    ratio = after / before if before else 1
    if abs(ratio - 1) < 0.005:
        return ""
    if ratio >= 2:
        return f"{ratio:,.1f}x"
    greatest_fall = -0.99 if after else -1  # never -100% while anything is left
    return f"{max(ratio - 1, greatest_fall):+.0%}"


def describe_losses(report: Report, include_idle: bool = True) -> list[str]:
    """What compression and each lossy option took. An idle option is one that took nothing."""
    texts = []
    compression = report.compression
    if compression.codec != "none":
        moved = f"vertices moved by at most {compression.error:.2g}, within a bound of {compression.error_bound:.2g}"
        texts.append(f"stored with {compression.codec}: {moved if compression.error_bound else 'no vertex moved'}")
    for loss in report.losses:
        if include_idle or loss.amount:
            cause = "atlases" if loss.option == "atlas" else flag_name(loss.option)  # no flag asks for atlases
            texts.append(f"{cause}: {loss.description}")
    return texts


def loss_lines(report: Report, include_idle: bool = True) -> list[str]:
    return [line for text in describe_losses(report, include_idle) for line in wrapped(text, "  ", 4)]


def _before_and_after(report: Report) -> list[str]:
    lines = [f"{'':19}{'before':>14}{'after':>14}{'change':>9}"]
    for field, title in COUNT_TITLES.items():
        before = getattr(report.before, field)
        after = getattr(report.after, field)
        line = f"  {title:17}{figure(field, before):>14}{figure(field, after):>14}{change(before, after):>9}"
        lines.append(line.rstrip())
    return lines


def _reason_lines(heading: str, reasons: list[Holdout]) -> list[str]:
    if not reasons:
        return []
    lines = ["", f"{heading}:"]
    for reason in reasons:
        examples = ", ".join(map(_shortened, reason.examples))
        lines += wrapped(f"{reason.description}: {examples}", f"{reason.draws:7,}  ")
        lines += wrapped(reason.remedy, f"{'':9}fewer: ")
    return lines


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_EXAMPLE else name[: LONGEST_EXAMPLE - 3] + "..."


def _lost_name_lines(report: Report) -> list[str]:
    nodes = len(report.lost_node_names)
    materials = len(report.lost_material_names)
    if not nodes and not materials:
        return []
    lost = f"{number(nodes, 'node name')} and {number(materials, 'material name')} went with the merge"
    advice = "Keep those that the game looks up with --keep, --keep-material or --keep-from."
    return ["", *wrapped(f"{lost} (--json lists them). {advice}")]


def _camera_lines(views: list[View]) -> list[str]:
    if not views:
        return ["The file has no camera to count for."]
    lines = [f"{'What each camera sees:':47}{'draws':>8}{'triangles':>14}"]
    for view in views:
        lines.append(f"  {as_text(view.camera):45.44}{view.draws:8,}{view.triangles:14,}")
    return lines


def _requirement_lines(subject: str, engine: str, needs: Needs) -> list[str]:
    required = [f"the {name} decoder" for name in needs.decoders] or ["no decoder"]
    if needs.oldest_release:
        required.append(f"{needs.oldest_release} or later, for {' and '.join(needs.features)}")
    conjunction = ", and " if needs.decoders else ", but "
    target = f"{ENGINES[engine].title} (--engine {engine})"
    return ["", *wrapped(f"In {target}, the {subject} needs {conjunction.join(required)}.")]
