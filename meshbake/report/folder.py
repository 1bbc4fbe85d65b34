"""A run over many files as plain text: a line for each file that was baked, and the sum."""

from collections import Counter

from ..project.figures import FolderReport
from ..settings.budgets import figure
from .terminal import as_text, warning_lines, wrapped

NAME_WIDTH = 44


def render_folder(report: FolderReport) -> str:
    lines = []
    for outcome in report.files:
        if outcome.status == "baked" and outcome.before and outcome.after:
            name = as_text(outcome.output)
            draws = f"{outcome.before.draws:,} -> {outcome.after.draws:,} draws"
            name = name if len(name) <= NAME_WIDTH else "..." + name[3 - NAME_WIDTH :]
            lines.append(f"{name:{NAME_WIDTH}} {draws:>24} {figure('file_bytes', outcome.after.file_bytes):>10}")
            lines += [line for warning in outcome.warnings for line in wrapped(warning, "  warning: ", 4)]
    tally = ", ".join(f"{count:,} {status}" for status, count in Counter(o.status for o in report.files).items())
    pairs = [
        (outcome.before.draws, outcome.after.draws) for outcome in report.files if outcome.before and outcome.after
    ]
    draws = f": {sum(pair[0] for pair in pairs):,} -> {sum(pair[1] for pair in pairs):,} draws" if pairs else ""
    return "\n".join([*lines, f"{tally}{draws}", *warning_lines(report.warnings)])
