"""The fixed texts of a string, a template or a concatenation."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

GAP = "\0"  # stands for a value that is known only when the game runs
MOST_SPACES = 40  # between a string and its plus
OPENING = re.compile(r"""([&^b]?r?)(#*)("{3}|["'`])""")
ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
# Every stretch between two equal quotes counts, so an apostrophe in a comment cannot hide a literal after it.
STRETCHES = [re.compile(rf"{quote}(?<!\\.)(?=((?:[^{quote}\\\n]|\\.){{1,300}}){quote})") for quote in "'\"`"]


def literal_texts(node: "Node", placeholder: str, code: bytes) -> list[str]:
    """With an unknown value between each two. A plus is sought in the text, since the tree of a long sum is deep."""
    text = re.sub(placeholder, GAP, _content(node))
    if code[max(node.start_byte - MOST_SPACES, 0) : node.start_byte].rstrip().endswith((b"+", b"+=")):
        text = GAP + text
    if code[node.end_byte : node.end_byte + MOST_SPACES].lstrip().startswith(b"+"):
        text += GAP
    return re.split(f"{GAP}+", text)


def quoted_stretches(code: str) -> Iterator[tuple[int, str]]:
    """Each with its line, whatever the language."""
    for number, line in enumerate(code.split("\n"), 1):
        for stretch in STRETCHES:
            for text in stretch.findall(line):
                yield number, text
                yield number, _unescaped(text)


def _content(node: "Node") -> str:
    source = bytearray(node.text or b"")
    for child in reversed(node.named_children):
        if child.type == "template_substitution":
            source[child.start_byte - node.start_byte : child.end_byte - node.start_byte] = GAP.encode()
    text = source.decode(errors="replace")
    if not (opening := OPENING.match(text)):
        return text
    prefix, hashes, quote = opening.groups()
    content = text[opening.end() :].removesuffix(quote + hashes)
    return content if "r" in prefix else _unescaped(content)


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        digits = escape[1] or escape[2] or escape[3]
        return chr(int(digits, 16)) if digits else escape[4]

    return ESCAPE.sub(character, text)
