"""Plain text for a terminal or a CI log: 80 columns, no colour."""

import re
import textwrap
import unicodedata

WIDTH = 80
UNPRINTABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")  # Unicode's controls, format marks, surrogates and line separators


def as_text(value: str) -> str:
    """Names from a file may hold terminal escapes, line breaks or direction marks. They are shown, not obeyed."""
    text = "".join(map(_escaped, value))
    # A CI runner takes `::name` and `##[name]` for commands.
    text = re.sub(r"(?<!\S)::(?=\w)", ": :", text)
    return text.replace("##[", "# #[")


def _escaped(character: str) -> str:
    return ascii(character)[1:-1] if unicodedata.category(character) in UNPRINTABLE else character


def wrapped(text: str, first: str = "", indent: int | None = None) -> list[str]:
    """The first line starts with `first`. The others line up with its text, unless `indent` says otherwise."""
    rest = " " * (len(first) if indent is None else indent)
    lines = textwrap.wrap(as_text(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)
    return [as_text(line) for line in lines]  # a long word may be broken just before its `::`


def path_column(path: str, width: int) -> str:
    """A path in exactly this many columns. A long one loses its start."""
    text = as_text(path)
    if len(text) > width:
        text = "..." + text[3 - width :]
    return text.ljust(width)


def warning_lines(warnings: list[str]) -> list[str]:
    lines = []
    for warning in warnings:
        lines += ["", *wrapped(warning, "warning: ", 2)]
    return lines
