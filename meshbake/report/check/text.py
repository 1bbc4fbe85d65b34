"""A check for a terminal: only what failed, and a summary."""

from ...checking.results import CheckReport
from ..terminal import warning_lines, wrapped
from .wording import details, summary, title


def render_text(report: CheckReport) -> str:
    lines = []
    for checked in report.files:
        if not checked.failures:
            continue
        lines += wrapped(title(checked))
        for failure in checked.failures:
            lines += wrapped(failure.message, "  ", 4)
            for label, text in details(failure).items():
                lines += wrapped(text, f"    {label}: ")
        lines.append("")
    return "\n".join([*lines, summary(report), *warning_lines(report.warnings)])
