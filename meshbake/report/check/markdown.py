"""A check as a comment on a pull request: a table of the files, then each failure."""

from ...checking.results import Checked, CheckReport
from ...settings.budgets import MEASURES, figure
from ..terminal import as_text
from .wording import details, is_over, summary, title

MOST_ROWS = 50  # a comment on a pull request holds 65,536 characters
DEFAULT_COLUMNS = ["draws", "triangles", "file_bytes"]  # where no figure has a limit or has changed


def render_markdown(report: CheckReport) -> str:
    listed = sorted(report.files, key=_rank)[:MOST_ROWS]
    lines = [f"### meshbake: {summary(report)}", "", *_table(listed, _columns(report))]
    if unlisted := len(report.files) - len(listed):
        lines += ["", f"And {unlisted:,} more."]
    for checked in listed:
        if checked.failures or checked.error:
            lines += ["", f"**{_code(title(checked))}**", "", *_problems(checked)]
    for warning in report.warnings[:MOST_ROWS]:
        lines += ["", f"Warning: {_code(warning)}"]
    return "\n".join(lines)


def _rank(checked: Checked) -> tuple[bool, bool]:
    """What failed comes first, then totals and what changed."""
    has_failed = bool(checked.failures or checked.error)
    is_news = checked.is_total or any(_growth(checked, name) for name in checked.baseline)
    return not has_failed, not is_news


def _growth(checked: Checked, name: str) -> int:
    """Of a figure since the baseline."""
    return checked.figures[name] - checked.baseline[name] if name in checked.baseline else 0


def _columns(report: CheckReport) -> list[str]:
    def matters(name: str) -> bool:
        return any(name in checked.limits or _growth(checked, name) for checked in report.files)

    return [name for name in MEASURES if matters(name)] or DEFAULT_COLUMNS


def _table(files: list[Checked], columns: list[str]) -> list[str]:
    headings = ["", "file"] + [MEASURES[name].title for name in columns]
    alignments = [":-", ":-"] + ["-:"] * len(columns)
    rows = [headings, alignments]
    for checked in files:
        file = _code(title(checked)).replace("|", "\\|")
        rows.append([_state(checked), file] + [_cell(checked, name) for name in columns])
    return [f"| {' | '.join(row)} |" for row in rows]


def _state(checked: Checked) -> str:
    if checked.error:
        return "**error**"
    if checked.failures:
        return "**over**"
    return "ok" if checked.judged else "-"


def _cell(checked: Checked, name: str) -> str:
    """Such as `**320** (+40) / 300`."""
    if name not in checked.figures:
        return ""
    text = figure(name, checked.figures[name])
    if is_over(checked, name):
        text = f"**{text}**"
    if growth := _growth(checked, name):
        sign = "+" if growth > 0 else "-"
        text += f" ({sign}{figure(name, abs(growth))})"
    if name in checked.limits:
        text += f" / {figure(name, checked.limits[name])}"
    return text


def _problems(checked: Checked) -> list[str]:
    lines = [f"- {_code(checked.error)}"] if checked.error else []
    for failure in checked.failures:
        quotes_a_name = failure.figure is None
        lines.append(f"- {_code(failure.message) if quotes_a_name else failure.message}")
        lines += [f"  - {label}: {_code(text)}" for label, text in details(failure).items()]
    return lines


def _code(text: str) -> str:
    """Only in a code span is nothing taken for markup, a link or a mention."""
    without_backticks = as_text(text).replace("`", "'")
    return f"`{without_backticks}`"
