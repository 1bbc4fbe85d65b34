"""Tells, without parsing it, whether a script could be about an asset.

Parsing all of a large project would take seconds. A script is passed over only if none of its words is a name in the
asset, and nothing that may be a string or a regular expression has letters that stand in one.
"""

import re
import string
from collections.abc import Iterable

from .patterns import FEWEST_LETTERS
from .variable_tests import variable_tests_in

ASCII = set(range(128))
NO_WORD = bytes(ASCII - set(f"{string.ascii_letters}{string.digits}_".encode()))
WORDS_APART = bytes.maketrans(NO_WORD, b" " * len(NO_WORD))
NO_LETTER = bytes(ASCII - set(f"{string.ascii_letters}\n".encode()))
# Between two quotes, slashes or marks of a placeholder.
STRETCH = re.compile(rb"""["'`/}%$:*]([^"'`/{}%$:*;\n]{1,300})(?=["'`/{%$:*;])""")
# Each of these starts with plain text, which makes a search many times faster than one for all of them.
REGEXES = [
    re.compile(rb"/(?![/* >])[^/\n]*/"),
    re.compile(rb"Reg[eE]x.*"),
    re.compile(rb"\.(?:match|search|compile).*"),
]
OPAQUE = [
    re.compile(rb"""ame ?\+ ?["'][-_.]"""),
    re.compile(rb"\\(?:u(?!00[01])|x[2-9a-fA-F])"),
    re.compile(rb"""ame\S{0,24}(?:[wW]ith|includes|indexOf|contains)\(\s*["'`](?![a-zA-Z]{3})"""),
]
MODULE_PATH = re.compile(rb"""from ["'][\w./@-]+["']""")
REGEX_SYNTAX = re.compile(rb"\\[a-zA-Z]|\w[?*{]")


class Mentions:
    """What stands in one script."""

    def __init__(self, code: bytes) -> None:
        code = MODULE_PATH.sub(b"", code)
        self.words = code.translate(WORDS_APART).split()
        regexes = b" ".join(found for regex in REGEXES for found in regex.findall(code))
        regex_words = REGEX_SYNTAX.sub(b" ", regexes).translate(WORDS_APART).split()
        self.fragments = _letters(b"\n".join(STRETCH.findall(code) + regex_words).replace(b"_primitive", b"\n"))
        self.variable_tests = variable_tests_in(code)
        # It spells a name in escapes, tests one for a mark that is no word, or may test one for the keys of a table.
        self.is_opaque = bool(self.variable_tests) or any(regex.search(code) for regex in OPAQUE)


class Index:
    """The mentions of all scripts, which are asked about asset after asset."""

    def __init__(self, codes: Iterable[bytes]) -> None:
        self._scripts = list(map(Mentions, codes))
        self._fragments = set[bytes]().union(*(script.fragments for script in self._scripts))
        self.variable_tests = set[str]().union(*(script.variable_tests for script in self._scripts))

    def has_word(self, word: str) -> bool:
        parts = set(word.encode(errors="replace").translate(WORDS_APART).split())
        return any(parts.issubset(script.words) for script in self._scripts)

    def scripts_about(self, names: Iterable[str]) -> list[int]:
        words = {name.encode(errors="replace") for name in names}
        whole = _letters(b"\n".join(words).replace(b"_primitive", b"\n"))
        joined = b" ".join(whole)
        fragments = whole | {each for each in self._fragments if len(each) >= FEWEST_LETTERS and each in joined}
        return [
            number
            for number, script in enumerate(self._scripts)
            if script.is_opaque or not words.isdisjoint(script.words) or not fragments.isdisjoint(script.fragments)
        ]


def _letters(lines: bytes) -> set[bytes]:
    """Of each line, what is left whatever an engine or a script strips, numbers or changes the case of."""
    return set(lines.decode(errors="replace").casefold().encode().translate(None, NO_LETTER).split())
