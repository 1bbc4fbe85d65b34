"""Builds HTML in which every plain string is text."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import TypeAlias

from ...version import VERSION
from ...writing.kinds import PAGE_MARK
from ..terminal import as_text

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Html(str):
    """Markup, which is not escaped again."""


Content: TypeAlias = "str | Iterable[Content]"


def joined(content: Content) -> Html:
    if isinstance(content, str):
        return content if isinstance(content, Html) else Html(escape(as_text(content)))
    return Html("".join(map(joined, content)))


def tag(selector: str, *content: Content, **attributes: object) -> Html:
    """`selector` is a name and its classes, as in `td.number`."""
    name, *classes = filter(None, selector.split("."))
    attributes |= {"class": " ".join(classes)} if classes else {}
    written = "".join(f' {key.replace("_", "-")}="{joined(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{written}>" + ("" if name == "meta" else f"{joined(content)}</{name}>"))


def table(columns: dict[str, str], rows: Iterable[Sequence[Content]]) -> Html:
    """`columns` has each heading with the class of its cells."""
    head = tag("tr", (tag(f"th.{kind}", heading) for heading, kind in columns.items()))

    def cell(heading: str, content: Content) -> Html:
        """A narrow screen has no row of headings, so each cell carries its own."""
        return tag(f"td.{columns[heading]}", content, data_heading=heading)

    body = (tag("tr", map(cell, columns, row)) for row in rows)
    return tag("div.scroll", tag("table", tag("thead", head), tag("tbody", body)))


def card(heading: str, *content: Content, note: str = "") -> Html:
    return tag("section.card", tag("h3", heading), tag("p.note", note) if note else "", content)


def listing(heading: str, lines: Sequence[str]) -> Content:
    return card(heading, tag("ul", (tag("li", line) for line in lines))) if lines else ""


def document(command: str, title: str, verdict: Content, summary: str, *content: Content) -> str:
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · meshbake {command}"),
        tag("style", Html(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))),
    ]
    header = tag("header", tag("p.brand", f"meshbake {command}"), tag("h1", title), verdict, tag("p.summary", summary))
    footer = f"meshbake {VERSION}. Draws are those of three.js's WebGLRenderer with everything in view."
    body = tag("body", header, tag("main", content), tag("footer", footer))
    return f"{PAGE_MARK}\n{tag('html', tag('head', head), body, lang='en')}\n"
