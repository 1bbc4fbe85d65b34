"""The bake or the audit of one file as plain text."""

from ..auditing.results import Audit, Needs, Report, View
from ..settings.budgets import figure
from ..settings.engines import ENGINES
from ..settings.units import number
from .comparison import COUNT_TITLES, change, loss_lines
from .reasons import code_text, lost_name_lines, paragraph, reason_lines
from .terminal import as_text, warning_lines, wrapped


def render_report(report: Report, output: str) -> str:
    lines = [*wrapped(f"{report.file} -> {output}"), "", *_before_and_after(report)]
    if losses := loss_lines(report):
        lines += ["", *losses]
    lines += reason_lines(f"What holds the {number(report.after.draws, 'remaining draw')}", report.reasons)
    lines += lost_name_lines(len(report.lost_node_names), len(report.lost_material_names), [report.code])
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
    lines += reason_lines(heading, audit.reasons)
    lines += paragraph(code_text([audit.code], "names would be" if audit.baked_draws < audit.draws else ""))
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
