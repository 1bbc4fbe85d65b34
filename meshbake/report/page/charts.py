"""Bar charts, as inline SVG."""

from collections.abc import Sequence

from ...auditing.results import Counts, Holdout
from ...checking.results import Figures
from ...settings.budgets import MEASURES, figure
from ..terminal import ROWS, change
from .markup import Content, Html, table, tag

THINNEST = 0.6  # percent, so that a bar of next to nothing still shows


def bar(amount: float, most: float, kind: str, limit: float | None = None) -> Html:
    width = max(100 * amount / most, THINNEST) if amount else 0
    shapes = [tag(f"rect.{kind}", width=f"{width:.1f}%", y="15%", height="70%", rx=2)]
    if limit is not None:
        x = f"{min(100 * limit / (most or 1), 99.6):.1f}%"
        track = tag("rect.track", width=x, y="15%", height="70%", rx=2)
        shapes = [track, *shapes, tag("line.limit", x1=x, x2=x, y2="100%")]
    return tag("svg.bar", shapes, aria_hidden="true")


def before_and_after(before: Counts, after: Counts, names: Sequence[str]) -> Html:
    def tile(field: str) -> Html:
        old = getattr(before, field)
        new = getattr(after, field)
        changed = tag("span.change." + ("good" if new < old else "worse"), change(old, new))
        rows = (
            [tag("span.note", name), bar(amount, max(old, new), kind), tag("span.number", figure(field, amount))]
            for name, amount, kind in zip(names, (old, new), ("before", "after"), strict=True)
        )
        return tag(f"div.tile.{field}", tag("h4", ROWS[field], changed), tag("div.pair", rows))

    return tag("div.tiles", map(tile, ROWS))


def reasons(holdouts: Sequence[Holdout]) -> Html:
    most = max(holdout.draws for holdout in holdouts)
    rows = (
        [
            f"{each.draws:,}",
            bar(each.draws, most, "after"),
            [each.description, tag("p.note", ", ".join(f"{name:.60}" for name in each.examples))],
            each.remedy,
        ]
        for each in holdouts
    )
    return table({"draws": "number", "": "chart", "why": "name", "to get fewer": "advice"}, rows)


def against_limits(figures: Figures, limits: Sequence[tuple[str, str, int]]) -> Html:
    """Each limit has the name of its figure, where it comes from, and its value."""

    def row(name: str, origin: str, limit: int) -> list[Content]:
        value = figures[name]
        is_over = value > limit
        verdict = f"{figure(name, abs(value - limit))} {'over' if is_over else 'to spare'}"
        return [
            [MEASURES[name].title, tag("span.note", f" {origin}")],
            bar(value, max(value, limit), "over" if is_over else "within", limit),
            figure(name, value),
            figure(name, limit),
            tag("span.bad" if is_over else "span.good", verdict),
        ]

    columns = {"figure": "name", "": "chart wide", "value": "number", "limit": "number", "margin": "number"}
    return table(columns, (row(*limit) for limit in limits))
