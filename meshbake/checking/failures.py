"""The three ways in which a file fails a check, in words."""

import shlex

from ..settings.budgets import MEASURES, figure
from .results import Cost, Failure


def over_budget(name: str, value: int, limit: int, costs: list[Cost], advice: str) -> Failure:
    message = _excess(name, value, limit, "limit")
    return Failure(kind="budget", figure=name, value=value, limit=limit, message=message, costs=costs, mend=advice)


def over_baseline(name: str, value: int, recorded: int, costs: list[Cost], tolerance: float) -> Failure:
    message = f"{_excess(name, value, recorded, 'baseline')}, with {tolerance:g}% allowed"
    advice = "If the growth is meant, record it with --update-baseline."
    return Failure(kind="growth", figure=name, value=value, limit=recorded, message=message, costs=costs, mend=advice)


def missing_node(pattern: str, did_you_mean: str) -> Failure:
    advice = f"If the bake merged it, keep it: --keep {shlex.quote(pattern)}.{did_you_mean}"
    return Failure(kind="missing", message=f"no node is named {pattern!r}", mend=advice)


def _excess(name: str, value: int, limit: int, limit_name: str) -> str:
    excess = f"{figure(name, value - limit)} over the {limit_name} of {figure(name, limit)}"
    return f"{MEASURES[name].title}: {figure(name, value)} is {excess}"
