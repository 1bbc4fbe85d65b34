"""Plain text for a terminal or a CI log: 80 columns, no colour."""

import re
import textwrap
import unicodedata

from msgspec.structs import astuple

from ..auditing.results import Audit, Counts, Holdout, Needs, Report, View
from ..settings.budgets import figure
from ..settings.engines import ENGINES
from ..settings.fields import flag_name
from ..settings.units import number

WIDTH = 80
ROWS = {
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
    text = "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Zl", "Zp") else c for c in value)
    return re.sub(r"(?<!\S)::(?=\w)", ": :", text).replace("##[", "# #[")  # a CI runner takes these for commands


def wrapped(text: str, first: str = "", indent: int | None = None) -> list[str]:
    rest = " " * (len(first) if indent is None else indent)
    lines = textwrap.wrap(as_text(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
    return list(map(as_text, lines))  # a long word may be broken just before its `::`


def render_report(report: Report, output: str) -> str:
    lines = [*wrapped(f"{report.file} -> {output}"), "", f"{'':19}{'before':>14}{'after':>14}{'change':>9}"]
    for field, label in ROWS.items():
        before = getattr(report.before, field)
        after = getattr(report.after, field)
        changed = change(before, after)
        lines.append(f"  {label:17}{figure(field, before):>14}{figure(field, after):>14}{changed:>9}".rstrip())
    if taken := losses(report):
        lines += ["", *(line for text in taken for line in wrapped(text, "  ", 4))]
    lines += _reasons(f"What holds the {number(report.after.draws, 'remaining draw')}", report.reasons)
    nodes = len(report.lost_node_names)
    materials = len(report.lost_material_names)
    if nodes or materials:
        lost = f"{number(nodes, 'node name')} and {number(materials, 'material name')} went with the merge"
        mend = "Keep those that the game looks up with --keep, --keep-material or --keep-from."
        lines += ["", *wrapped(f"{lost} (--json lists them). {mend}")]
    return "\n".join(lines + warning_lines(report.warnings) + _needs("output", report.engine, report.needs))


def render_audit(audit: Audit) -> str:
    lines = [*wrapped(audit.file), "", *_counts(audit), f"  {'draws per frame':17}{audit.frame_draws:>14,}"]
    lines += [] if audit.cameras is None else ["", *_cameras(audit.cameras)]
    if audit.baked_draws == audit.draws:
        heading = f"What holds the {number(audit.draws, 'draw')}"
    else:
        heading = f"`meshbake optimize` would leave {number(audit.baked_draws, 'draw')}, held by"
    lines += _reasons(heading, audit.reasons) + warning_lines(audit.warnings)
    return "\n".join(lines + _needs("file", audit.engine, audit.needs))


def _needs(subject: str, engine: str, needs: Needs) -> list[str]:
    wanted = [f"the {name} decoder" for name in needs.decoders] or ["no decoder"]
    if needs.oldest_release:
        wanted.append(f"{needs.oldest_release} or later, for {' and '.join(needs.features)}")
    conjunction = ", and " if needs.decoders else ", but "
    target = f"{ENGINES[engine].title} (--engine {engine})"
    return ["", *wrapped(f"In {target}, the {subject} needs {conjunction.join(wanted)}.")]


def change(before: int, after: int) -> str:
    ratio = after / before if before else 1
    if abs(ratio - 1) < 0.005:
        return ""
    return f"{ratio:,.1f}x" if ratio >= 2 else f"{max(ratio - 1, -0.99 if after else -1):+.0%}"


def _counts(counts: Counts) -> list[str]:
    return [f"  {label:17}{figure(field, getattr(counts, field)):>14}" for field, label in ROWS.items()]


def _cameras(views: list[View]) -> list[str]:
    if not views:
        return ["The file has no camera to count for."]
    lines = [f"{'What each camera sees:':47}{'draws':>8}{'triangles':>14}"]
    return lines + [f"  {as_text(view.camera):45.44}{view.draws:8,}{view.triangles:14,}" for view in views]


def losses(report: Report, idle: bool = True) -> list[str]:
    """What compression and each lossy option took. `idle` includes those that took nothing."""
    codec, bound, error = astuple(report.compression)
    moved = f"vertices moved by at most {error:.2g}, within a bound of {bound:.2g}" if bound else "no vertex moved"
    found = [f"stored with {codec}: {moved}"] if codec != "none" else []
    return found + [f"{_cause(loss.option)}: {loss.description}" for loss in report.losses if idle or loss.amount]


def _cause(option: str) -> str:
    return "atlases" if option == "atlas" else flag_name(option)  # they are on by default, so no flag asks for them


def _reasons(heading: str, holdouts: list[Holdout]) -> list[str]:
    lines = ["", f"{heading}:"] if holdouts else []
    for holdout in holdouts:
        examples = ", ".join(name if len(name) <= 32 else f"{name[:29]}..." for name in holdout.examples)
        lines += wrapped(f"{holdout.description}: {examples}", f"{holdout.draws:7,}  ")
        lines += wrapped(holdout.remedy, f"{'':9}fewer: ")
    return lines


def warning_lines(warnings: list[str]) -> list[str]:
    return [line for warning in warnings for line in ("", *wrapped(warning, "warning: ", 2))]
