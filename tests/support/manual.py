"""The pages of the manual, and the examples in them."""

import re

from .paths import ROOT

README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


def blocks(page, language):
    return blocks_in(page.read_text(encoding="utf-8"), language)


def blocks_in(markdown, language):
    """The text of each code block in that language."""
    return re.findall(rf"```{language}\n(.*?)```", markdown, re.DOTALL)
