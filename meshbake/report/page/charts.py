"""Bar charts, as inline SVG."""

from collections.abc import Sequence

from ...auditing.results import Counts, Holdout
from ...settings.budgets import figure
from ..comparison import COUNT_TITLES, change
from ..reasons import offer_text, own_remedy
from .markup import Content, Html, table, tag

MOST_CAUSES = 200  # of one reason
THINNEST = 0.6  # percent, so that a bar of next to nothing still shows
RIGHTMOST = 99.6  # percent, so that the line of a limit is not cut off


def bar(amount: float, most: float, css_class: str, limit: float | None = None) -> Html:
    """`most` takes the whole width. A limit is a track behind the bar, with a line at its end."""
    width = max(100 * amount / most, THINNEST) if amount else 0
    shapes = [_rectangle(css_class, f"{width:.1f}%")]
    if limit is not None:
        percent = min(100 * limit / (most or 1), RIGHTMOST)
        x = f"{percent:.1f}%"
        shapes = [_rectangle("track", x), *shapes, tag("line.limit", x1=x, x2=x, y2="100%")]
    return tag("svg.bar", shapes, aria_hidden="true")


def _rectangle(css_class: str, width: str) -> Html:
    return tag(f"rect.{css_class}", width=width, y="15%", height="70%", rx=2)


def before_and_after(before: Counts, after: Counts, before_name: str, after_name: str) -> Html:
    """A tile with two bars for each count."""

    def tile(field: str) -> Html:
        old = getattr(before, field)
        new = getattr(after, field)

        def row(name: str, amount: int, css_class: str) -> list[Html]:
            value = tag("span.number", figure(field, amount))
            return [tag("span.note", name), bar(amount, max(old, new), css_class), value]

        changed = tag("span.change.good" if new < old else "span.change.worse", change(old, new))
        bars = tag("div.pair", row(before_name, old, "before"), row(after_name, new, "after"))
        return tag(f"div.tile.{field}", tag("h4", COUNT_TITLES[field], changed), bars)

    return tag("div.tiles", map(tile, COUNT_TITLES))


def reasons_table(reasons: Sequence[Holdout]) -> Html:
    most = max(reason.draws for reason in reasons)

    def row(reason: Holdout) -> list[Content]:
        examples = ", ".join(f"{name:.60}" for name in reason.examples)
        causes = [tag("p.note", f"{cause.draws:,}: {cause.text}") for cause in reason.causes[:MOST_CAUSES]]
        offers = [tag("p", offer_text(offer)) for cause in reason.causes[:MOST_CAUSES] for offer in cause.offers]
        why = [reason.description, tag("p.note", examples), causes]
        return [f"{reason.draws:,}", bar(reason.draws, most, "after"), why, [own_remedy(reason), offers]]

    columns = {"draws": "number", "": "chart", "why": "name", "to get fewer": "advice"}
    return table(columns, map(row, reasons))
