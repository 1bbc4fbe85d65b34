"""The verdict on a budget, with which every page starts."""

import re
from collections.abc import Sequence

from ...checking.results import Failure, Figures
from ..check import details
from .charts import against_limits
from .markup import Content, Html, card, tag

COMMAND = re.compile(r"`(meshbake [^`]*)`")


def verdict(is_met: bool, text: str) -> Html:
    return tag("p.verdict." + ("good" if is_met else "bad"), text)


def budget_card(
    failures: Sequence[Failure], figures: Figures, limits: Sequence[tuple[str, str, int]], note: str = ""
) -> Content:
    """What is missed and how to mend it, then every figure. The limits are those of `against_limits`."""
    chart = against_limits(figures, limits) if limits else ""
    return (
        card("Budget", map(_failure, failures), chart, tag("p.note", note) if note else "")
        if limits or failures
        else ""
    )


def _failure(failure: Failure) -> Html:
    lines = (tag("p", tag("b", f"{key}:"), " ", _with_commands(text)) for key, text in reversed(details(failure)))
    return tag("div.failure", tag("p.bad", failure.message), lines)


def _with_commands(text: str) -> Content:
    return [tag("code", piece) if at % 2 else piece for at, piece in enumerate(COMMAND.split(text))]
