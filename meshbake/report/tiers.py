"""The levels of one source side by side, and what each gave up."""

from ..project.tiers import Tiers
from ..settings.budgets import figure
from .comparison import COUNT_TITLES, loss_lines
from .terminal import warning_lines, wrapped


def render_tiers(tiers: Tiers) -> str:
    reports = list(tiers.reports.values())
    columns = {"source": reports[0].before} | {level: report.after for level, report in tiers.reports.items()}
    headings = "".join(f"{name:>11}" for name in columns)
    lines = [*wrapped(f"{reports[0].file} -> {tiers.file}"), "", f"{'':14}{headings}"]
    for field, title in COUNT_TITLES.items():
        short_title = title.replace("draw calls", "draws")
        cells = "".join(f" {figure(field, getattr(counts, field)):>10}" for counts in columns.values())
        lines.append(f"  {short_title:12}{cells}")
    for level, report in tiers.reports.items():
        if losses := loss_lines(report, include_idle=False):
            lines += ["", level, *losses]
    warnings = dict.fromkeys(warning for report in reports for warning in report.warnings)
    return "\n".join(lines + warning_lines(list(warnings)))
