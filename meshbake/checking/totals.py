"""Holds the files of a [[total]] to one budget together."""

from collections.abc import Sequence
from pathlib import Path

from ..inputs.sources import name_of
from ..settings.budgets import MEASURES, Budget, limits_of
from ..settings.config import Section, merged
from .checker import Checker, Measured
from .contributors import MOST_CONTRIBUTORS, largest_shares
from .failures import over_budget
from .results import Checked


def check_total(checker: Checker, total: Section, files: Sequence[Path]) -> Checked:
    title = ", ".join(total.files)
    measured = {file: checker.measure(file) for file in checker.covered_by(total, files)}
    results = [each.checked for each in measured.values()]
    if errors := [checked.error for checked in results if checked.error]:
        return Checked(file=title, is_total=True, error=f"{title}: cannot be added up. {errors[0]}")

    figures = {}
    for name, measure in MEASURES.items():
        values = [checked.figures[name] for checked in results]
        figures[name] = sum(values) if measure.adds_up else max(values)
    figures["file_bytes"] -= _repeated_bytes(list(measured.values()))

    limits = limits_of(merged(Budget, [total.values]))
    failures = []
    for name, limit in limits.items():
        if figures[name] > limit:
            costs = largest_shares((checked.file, checked.figures[name]) for checked in results)
            amounts = {file: each.checked.figures[name] for file, each in measured.items()}
            advice = _advice(checker, name, amounts, excess=figures[name] - limit)
            failures.append(over_budget(name, figures[name], limit, costs, advice))
    return Checked(file=title, is_total=True, figures=figures, limits=limits, judged=True, failures=failures)


def _repeated_bytes(measured: list[Measured]) -> int:
    """What a plain sum counts too often: a side file that several files share is downloaded once."""
    sizes = [(file, size) for each in measured for file, size in each.file_sizes.items()]
    return sum(size for _, size in sizes) - sum(dict(sizes).values())


def _advice(checker: Checker, name: str, amounts: dict[Path, int], excess: int) -> str:
    """The largest file takes all of a sum's excess. Under a maximum, each file that is over it has its own."""
    largest_first = sorted(amounts, key=lambda file: -amounts[file])
    largest = amounts[largest_first[0]]
    limit = max(largest - excess, 0)
    if MEASURES[name].adds_up:
        limit = max(limit, largest // 2)  # no file is asked to give up more than half
        files = largest_first[:1]
    else:
        files = [file for file in largest_first[:MOST_CONTRIBUTORS] if amounts[file] > limit]
    return " ".join(f"In {name_of(file)}: {checker.advice(file, name, limit)}" for file in files)
