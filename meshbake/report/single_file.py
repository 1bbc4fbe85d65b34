"""The bake or the audit of one file as plain text."""

from ..auditing.results import Audit, Holdout, Needs, Report, View
from ..settings.budgets import figure
from ..settings.engines import ENGINES
from ..settings.units import number
from .comparison import COUNT_TITLES, change, loss_lines
from .terminal import as_text, warning_lines, wrapped

LONGEST_EXAMPLE = 32  # so that two fit on a line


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
