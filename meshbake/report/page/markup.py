"""Builds HTML in which every plain string is text."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import TypeAlias

from ...version import VERSION
from ...writing.gate import Gate
from ...writing.kinds import PAGE_MARK
from ..terminal import as_text

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Html(str):
    """Markup, which is not escaped again."""


Content: TypeAlias = "str | Iterable[Content]"


def joined(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(escape(as_text(content)))
    return Html("".join(map(joined, content)))


def tag(selector: str, *content: Content, **attributes: object) -> Html:
    """`selector` is a name and its classes, as in `td.number`. An attribute's underscores become hyphens."""
    name, *classes = filter(None, selector.split("."))
    if classes:
        attributes["class"] = " ".join(classes)
    opening = name + "".join(_attribute(key, value) for key, value in attributes.items())
    if name == "meta":  # the only void element on these pages
        return Html(f"<{opening}>")
    return Html(f"<{opening}>{joined(content)}</{name}>")


def _attribute(key: str, value: object) -> str:
    name = key.replace("_", "-")
    return f' {name}="{joined(str(value))}"'


def table(columns: dict[str, str], rows: Iterable[Sequence[Content]]) -> Html:
    """`columns` has each heading with the class of its cells."""

    def cell(heading: str, content: Content) -> Html:
        """A narrow screen has no row of headings, so each cell carries its own."""
        return tag(f"td.{columns[heading]}", content, data_heading=heading)

    headings = [tag(f"th.{css_class}", heading) for heading, css_class in columns.items()]
    head = tag("thead", tag("tr", headings))
    body = tag("tbody", [tag("tr", map(cell, columns, row)) for row in rows])
    return tag("div.scroll", tag("table", head, body))


def card(heading: str, *content: Content, note: str = "") -> Html:
    return tag("section.card", tag("h3", heading), tag("p.note", note) if note else "", content)


def listing(heading: str, lines: Sequence[str]) -> Content:
    """A card with a list, or nothing if there are no lines."""
    if not lines:
        return ""
    return card(heading, tag("ul", [tag("li", line) for line in lines]))


def verdict(is_met: bool, text: str) -> Html:
    return tag("p.verdict.good" if is_met else "p.verdict.bad", text)


def document(command: str, title: str, status: Content, summary: str, *content: Content) -> str:
    """The whole page. `status` is a `verdict`, or empty."""
    style = Path(__file__).with_name("style.css").read_text(encoding="utf-8")
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · meshbake {command}"),
        tag("style", Html(style)),
    ]
    header = tag("header", tag("p.brand", f"meshbake {command}"), tag("h1", title), status, tag("p.summary", summary))
    footer = f"meshbake {VERSION}. Draws are those that the game's engine issues with everything in view."
    body = tag("body", header, tag("main", content), tag("footer", footer))
    html = tag("html", tag("head", head), body, lang="en")
    return f"{PAGE_MARK}\n{html}\n"


def write_page(gate: Gate, path: Path, page: str, inputs: Iterable[Path]) -> None:
    gate.protect(inputs)
    gate.write({path: [page.encode()]})
