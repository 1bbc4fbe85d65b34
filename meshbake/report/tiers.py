"""The levels of one source side by side, and what each gave up."""

from ..project.tiers import Tiers
from ..settings.budgets import figure
from .terminal import ROWS, losses, warning_lines, wrapped


def render_tiers(tiers: Tiers) -> str:
    reports = list(tiers.reports.values())
    columns = {"source": reports[0].before} | {level: report.after for level, report in tiers.reports.items()}
    lines = [*wrapped(f"{reports[0].file} -> {tiers.file}"), "", " " * 14 + "".join(f"{name:>11}" for name in columns)]
    for field, label in ROWS.items():
        cells = (f" {figure(field, getattr(counts, field)):>10}" for counts in columns.values())
        lines.append(f"  {label.replace('draw calls', 'draws'):12}{''.join(cells)}")
    for level, report in tiers.reports.items():
        if taken := losses(report, idle=False):
            lines += ["", level, *(line for text in taken for line in wrapped(text, "  ", 4))]
    return "\n".join(lines + warning_lines(list(dict.fromkeys(text for report in reports for text in report.warnings))))
