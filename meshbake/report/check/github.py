"""A check as workflow commands, which GitHub shows as annotations."""

from ...checking.results import CheckReport
from ..terminal import as_text
from .wording import failure_lines, summary, title


def render_github(report: CheckReport) -> str:
    lines = []
    for checked in report.files:
        name = _property(title(checked))
        properties = f"title={name}" if checked.is_total else f"file={name},title={name}"
        if checked.error:
            lines.append(_command("error", properties, [checked.error]))
        for failure in checked.failures:
            lines.append(_command("error", properties, failure_lines(failure)))
    for warning in report.warnings:
        lines.append(_command("warning", "title=meshbake", [warning]))
    return "\n".join([*lines, summary(report)])


def _command(level: str, properties: str, lines: list[str]) -> str:
    message = "%0A".join(map(_escaped, lines))
    return f"::{level} {properties}::{message}"


def _escaped(text: str) -> str:
    return as_text(text).replace("%", "%25")


def _property(text: str) -> str:
    return _escaped(text).replace(":", "%3A").replace(",", "%2C")
