"""The card of a budget, with which every page starts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...checking.results import Failure, Figures
from ...settings.budgets import MEASURES, figure
from ..check.wording import details
from .charts import bar
from .markup import Content, Html, card, table, tag

COMMAND = re.compile(r"`(meshbake [^`]*)`")
COLUMNS = {"figure": "name", "": "chart wide", "value": "number", "limit": "number", "margin": "number"}


class FigureLimit(NamedTuple):
    figure: str
    value: int
    preset: str = ""  # that it comes from, where the file has no budget of its own


def budget_card(
    failures: Sequence[Failure], figures: Figures, limits: Sequence[FigureLimit], note: str = ""
) -> Content:
    """What is missed and how to fix it, then every figure beside its limit."""
    if not limits and not failures:
        return ""
    rows = [_limit_row(limit, figures[limit.figure]) for limit in limits]
    chart = table(COLUMNS, rows) if rows else ""
    footnote = tag("p.note", note) if note else ""
    return card("Budget", map(_failure, failures), chart, footnote)


def _limit_row(limit: FigureLimit, value: int) -> list[Content]:
    name = limit.figure
    is_over = value > limit.value
    margin = figure(name, abs(value - limit.value))
    return [
        [MEASURES[name].title, tag("span.note", f" {limit.preset}")],
        bar(value, max(value, limit.value), "over" if is_over else "within", limit.value),
        figure(name, value),
        figure(name, limit.value),
        tag("span.bad", f"{margin} over") if is_over else tag("span.good", f"{margin} to spare"),
    ]


def _failure(failure: Failure) -> Html:
    advice_first = reversed(details(failure).items())
    lines = [tag("p", tag("b", f"{label}:"), " ", _with_commands(text)) for label, text in advice_first]
    return tag("div.failure", tag("p.bad", failure.message), lines)


def _with_commands(text: str) -> Content:
    """Sets each `meshbake ...` as code. Splitting leaves those at the odd places."""
    return [tag("code", piece) if place % 2 else piece for place, piece in enumerate(COMMAND.split(text))]
