"""A run over many files as plain text: a line for each file that was worked on, and the sums of all."""

from collections import Counter

from ..project.results import FolderAudit, FolderReport
from ..settings.budgets import figure
from ..settings.units import number
from .reasons import code_text, lost_name_lines, paragraph, reason_lines
from .summed_reasons import summed_reasons
from .terminal import path_column, warning_lines, wrapped

NAME_WIDTH = 44  # what the figures leave of a line


def render_folder(report: FolderReport) -> str:
    lines = []
    for outcome in report.files:
        if outcome.status == "baked" and outcome.before and outcome.after:
            draws = _draws_change(outcome.before.draws, outcome.after.draws)
            lines += _file_lines(outcome.output, draws, outcome.after.file_bytes, outcome.warnings)
    lines.append(_summary(report))
    done = [outcome for outcome in report.files if outcome.after]
    reasons = summed_reasons({outcome.file: outcome.reasons for outcome in done})
    remaining = number(sum(reason.draws for reason in reasons), "remaining draw")
    lines += reason_lines(f"What holds the {remaining}", reasons)
    nodes = sum(len(outcome.lost_node_names) for outcome in done)
    materials = sum(len(outcome.lost_material_names) for outcome in done)
    lines += lost_name_lines(nodes, materials, [outcome.code for outcome in done])
    return "\n".join(lines + warning_lines(report.warnings))


def render_folder_audit(run: FolderAudit) -> str:
    lines = []
    for audit in run.files:
        draws = _draws_change(audit.draws, audit.baked_draws)
        lines += _file_lines(audit.file, draws, audit.file_bytes, audit.warnings)
        for view in audit.cameras or ():
            lines += wrapped(f"{view.camera} sees {number(view.draws, 'draw')}", "  camera: ", 4)
    before = sum(audit.draws for audit in run.files)
    after = sum(audit.baked_draws for audit in run.files)
    lines.append(f"{number(len(run.files), 'file')}: {number(before, 'draw')}")
    reasons = summed_reasons({audit.file: audit.reasons for audit in run.files})
    lines += reason_lines(f"`meshbake optimize` would leave {number(after, 'draw')}, held by", reasons)
    lines += paragraph(code_text([audit.code for audit in run.files], "names would be" if after < before else ""))
    return "\n".join(lines + warning_lines(run.warnings))


def _draws_change(before: int, after: int) -> str:
    return f"{before:,} -> {number(after, 'draw')}"


def _file_lines(name: str, draws: str, file_bytes: int, warnings: list[str]) -> list[str]:
    lines = [f"{path_column(name, NAME_WIDTH)} {draws:>24} {figure('file_bytes', file_bytes):>10}"]
    for warning in warnings:
        lines += wrapped(warning, "  warning: ", 4)
    return lines


def _summary(report: FolderReport) -> str:
    statuses = Counter(outcome.status for outcome in report.files)
    tally = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    draws = [(each.before.draws, each.after.draws) for each in report.files if each.before and each.after]
    if not draws:
        return tally
    total_before = sum(before for before, _ in draws)
    total_after = sum(after for _, after in draws)
    return f"{tally}: {_draws_change(total_before, total_after)}"
