"""What every format says of a check."""

from ...checking.results import Checked, CheckReport, Failure
from ...settings.budgets import figure
from ...settings.units import number


def title(checked: Checked) -> str:
    return f"the sum of {checked.file}" if checked.is_total else checked.file


def details(failure: Failure) -> dict[str, str]:
    """What costs most and how to fix it, each under its label."""
    costs = "; ".join(f"{cost.name:.60}: {figure(failure.figure or '', cost.amount)}" for cost in failure.costs)
    return {"most": costs, "mend": failure.mend} if costs else {"mend": failure.mend}


def failure_lines(failure: Failure) -> list[str]:
    return [failure.message, *(f"{label}: {text}" for label, text in details(failure).items())]


def is_over(checked: Checked, name: str) -> bool:
    """Whether the figure of this name failed."""
    return any(failure.figure == name for failure in checked.failures)


def summary(report: CheckReport) -> str:
    files = [checked for checked in report.files if not checked.is_total]
    totals = [checked for checked in report.files if checked.is_total]
    counts = {
        "over budget": sum(bool(checked.failures) for checked in files),
        "unreadable": sum(bool(checked.error) for checked in files),
        "total over budget": sum(bool(checked.failures) for checked in totals),
    }
    outcome = ", ".join(f"{count:,} {problem}" for problem, count in counts.items() if count)
    if not outcome:
        outcome = "all within budget" if report.ok else "see errors"
    return f"{number(len(files), 'file')} checked: {outcome}."
