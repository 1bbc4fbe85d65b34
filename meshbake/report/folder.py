"""A run over many files as plain text: a line for each file that was baked, and the sum."""

from collections import Counter

from ..project.results import FolderReport
from ..settings.budgets import figure
from .terminal import path_column, warning_lines, wrapped

NAME_WIDTH = 44  # what the figures leave of a line


def render_folder(report: FolderReport) -> str:
    lines = []
    for outcome in report.files:
        if outcome.status == "baked" and outcome.before and outcome.after:
            draws = f"{outcome.before.draws:,} -> {outcome.after.draws:,} draws"
            size = figure("file_bytes", outcome.after.file_bytes)
            lines.append(f"{path_column(outcome.output, NAME_WIDTH)} {draws:>24} {size:>10}")
            for warning in outcome.warnings:
                lines += wrapped(warning, "  warning: ", 4)
    lines.append(_summary(report))
    return "\n".join(lines + warning_lines(report.warnings))


def _summary(report: FolderReport) -> str:
    statuses = Counter(outcome.status for outcome in report.files)
    tally = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    draws = [(each.before.draws, each.after.draws) for each in report.files if each.before and each.after]
    if not draws:
        return tally
    total_before = sum(before for before, _ in draws)
    total_after = sum(after for _, after in draws)
    return f"{tally}: {total_before:,} -> {total_after:,} draws"
