"""A check for a terminal, a pull request and the CI systems."""

import re
from collections.abc import Callable

from ..checking.results import Checked, CheckReport, Failure
from ..settings.budgets import MEASURES, figure
from ..settings.units import number
from .terminal import as_text, warning_lines, wrapped

MOST_ROWS = 50  # a comment on a pull request holds 65,536 characters


def title(checked: Checked) -> str:
    return f"the sum of {checked.file}" if checked.is_total else checked.file


def details(failure: Failure) -> list[tuple[str, str]]:
    most = "; ".join(f"{cost.name:.60}: {figure(failure.figure or '', cost.amount)}" for cost in failure.costs)
    return [*([("most", most)] if most else []), ("mend", failure.mend)]


def summary(report: CheckReport) -> str:
    files = [checked for checked in report.files if not checked.is_total]
    counts = {
        "over budget": sum(bool(checked.failures) for checked in files),
        "unreadable": sum(bool(checked.error) for checked in files),
        "total over budget": sum(bool(checked.failures) for checked in report.files if checked.is_total),
    }
    problems = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"{number(len(files), 'file')} checked: {problems or ('all within budget' if report.ok else 'see errors')}."


def render_text(report: CheckReport) -> str:
    lines = []
    for checked in (checked for checked in report.files if checked.failures):
        lines += wrapped(title(checked))
        for failure in checked.failures:
            lines += wrapped(failure.message, "  ", 4)
            lines += [line for key, text in details(failure) for line in wrapped(text, f"    {key}: ")]
        lines.append("")
    return "\n".join([*lines, summary(report), *warning_lines(report.warnings)])


def render_markdown(report: CheckReport) -> str:
    shown = [name for name in MEASURES if any(name in each.limits or _change(each, name) for each in report.files)]
    shown = shown or ["draws", "triangles", "file_bytes"]
    rows = [["", "file", *(MEASURES[name].title for name in shown)], [":-", ":-", *["-:"] * len(shown)]]
    ranked = sorted(report.files, key=_rank)
    for checked in ranked[:MOST_ROWS]:
        state = "**error**" if checked.error else "**over**" if checked.failures else "ok" if checked.judged else "-"
        rows.append([state, _code(title(checked)).replace("|", "\\|"), *(_cell(checked, name) for name in shown)])
    lines = [f"### meshbake: {summary(report)}", "", *(f"| {' | '.join(row)} |" for row in rows)]
    lines += ["", f"And {len(ranked) - MOST_ROWS:,} more."] * (len(ranked) > MOST_ROWS)
    for checked in (checked for checked in ranked[:MOST_ROWS] if checked.failures or checked.error):
        lines += ["", f"**{_code(title(checked))}**", "", *([f"- {_code(checked.error)}"] if checked.error else [])]
        for failure in checked.failures:
            lines.append(f"- {failure.message if failure.figure else _code(failure.message)}")
            lines += [f"  - {key}: {_code(text)}" for key, text in details(failure)]
    return "\n".join(lines + [f"\nWarning: {_code(warning)}" for warning in report.warnings[:MOST_ROWS]])


def _rank(checked: Checked) -> tuple[bool, bool]:
    """What failed comes first, then totals and what changed."""
    is_news = checked.is_total or any(_change(checked, name) for name in checked.baseline)
    return not (checked.failures or checked.error), not is_news


def _change(checked: Checked, name: str) -> int:
    return checked.figures[name] - checked.baseline[name] if name in checked.baseline else 0


def _cell(checked: Checked, name: str) -> str:
    if name not in checked.figures:
        return ""
    text = figure(name, checked.figures[name])
    change = _change(checked, name)
    text = f"**{text}**" if any(failure.figure == name for failure in checked.failures) else text
    text += f" ({'+' if change > 0 else '-'}{figure(name, abs(change))})" if change else ""
    return f"{text} / {figure(name, checked.limits[name])}" if name in checked.limits else text


def _code(text: str) -> str:
    """Only in a code span is nothing taken for markup, a link or a mention."""
    return f"`{as_text(text).replace('`', chr(39))}`"


def render_junit(report: CheckReport) -> str:
    from xml.etree import ElementTree

    def text(value: str) -> str:
        return re.sub("[\ufffe\uffff]", "?", as_text(value))

    suites = ElementTree.Element("testsuites")
    tallies = {
        "tests": len(report.files),
        "failures": sum(bool(checked.failures) for checked in report.files),
        "errors": sum(bool(checked.error) for checked in report.files),
    }
    suite = ElementTree.SubElement(suites, "testsuite", {key: str(n) for key, n in tallies.items()}, name="meshbake")
    for checked in report.files:
        case = ElementTree.SubElement(suite, "testcase", classname="meshbake", name=text(title(checked)))
        if checked.error:
            ElementTree.SubElement(case, "error", message=text(checked.error))
        elif checked.failures:
            message = "; ".join(failure.message for failure in checked.failures)
            body = "\n".join(text(line) for failure in checked.failures for line in _lines(failure))
            ElementTree.SubElement(case, "failure", message=text(message)).text = body
        elif not checked.judged:
            ElementTree.SubElement(case, "skipped", message="no limit applies")
    ElementTree.indent(suites)
    return bytes(ElementTree.tostring(suites, encoding="us-ascii", xml_declaration=True)).decode()


def _lines(failure: Failure) -> list[str]:
    return [failure.message, *(f"{key}: {text}" for key, text in details(failure))]


def render_github(report: CheckReport) -> str:
    """Workflow commands, which GitHub shows as annotations."""

    def command(level: str, place: str, lines: list[str]) -> str:
        return f"::{level} {place}::" + "%0A".join(as_text(line).replace("%", "%25") for line in lines)

    lines = []
    for checked in report.files:
        name = as_text(title(checked)).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
        place = f"title={name}" if checked.is_total else f"file={name},title={name}"
        lines += [command("error", place, [checked.error])] if checked.error else []
        lines += [command("error", place, _lines(failure)) for failure in checked.failures]
    lines += [command("warning", "title=meshbake", [warning]) for warning in report.warnings]
    return "\n".join([*lines, summary(report)])


FORMATS: dict[str, Callable[[CheckReport], str]] = {
    "text": render_text,
    "json": CheckReport.to_json,
    "markdown": render_markdown,
    "junit": render_junit,
    "github": render_github,
}
