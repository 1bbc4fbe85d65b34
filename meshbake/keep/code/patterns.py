"""What a piece of code asks of a name, as fixed texts with anything between them."""

import glob
import re
from typing import NamedTuple

FEWEST_LETTERS = 3  # of a real word. Less, as in includes('e') or `${width}px`, would match names by chance
WORD = re.compile(
    rf"[^\W\d_]{{{FEWEST_LETTERS}}}|[\u3400-\u9fff\uac00-\ud7a3]"
)  # in Chinese or Korean, one sign is a word
# In a regular expression: what stands for itself, and everything else.
REGEX_TOKEN = re.compile(
    r"""(?P<plain>[\w\ -]|\\\W)(?![?*{])  # a character that must stand there
    |\\[pPk][{<][^}>]{0,50}[}>]|\\.  # an escape
    |\[(?:\\.|[^\]\\]){0,200}\]  # a class
    |\(\?P?<\w+>|.  # the start of a named group, or any other syntax
    """,
    re.VERBOSE,
)
REQUIRED_DIGIT = re.compile(r"(?:\\d|\[0-9\])(?![*?]|\{0)")


class Pattern(NamedTuple):
    texts: tuple[str, ...]  # ("Door",) is that name; ("Torch_", "") a start; ("", "spike", "") any place in a name
    numbered: bool = False  # only the number of a copy follows the first text, as in Coin.001
    needs_digit: bool = False

    @property
    def is_exact(self) -> bool:
        return len(self.texts) == 1 and not self.numbered

    @property
    def has_word(self) -> bool:
        return any(map(WORD.search, self.texts))

    @property
    def glob(self) -> str:
        return "*".join(map(glob.escape, self.texts)) + "*" * self.numbered


def starting(*texts: str) -> Pattern:
    return Pattern((*texts, ""))


def ending(*texts: str) -> Pattern:
    return Pattern(("", *texts))


def containing(*texts: str) -> Pattern:
    return Pattern(("", *texts, ""))


def regex_patterns(source: str) -> list[Pattern]:
    """Patterns that match whatever the words of a regular expression could.

    The expression itself is never run: its dialect is not Python's, and it could take for ever on a long name.
    """
    found = []
    for branch in _branches(source):
        texts = _plain_texts(branch.removeprefix("^"))
        words = [text for text in texts if WORD.search(text)]
        if words and branch.startswith("^") and texts[0]:
            found.append(starting(texts[0]))
        elif not words and branch.startswith("^") and texts[0].strip("-_. ") and REQUIRED_DIGIT.search(branch):
            found.append(Pattern((texts[0],), numbered=True))  # /^WP\d+$/
        else:
            found += map(containing, words)
    needs_digit = bool(REQUIRED_DIGIT.search(source))
    return [pattern._replace(needs_digit=needs_digit) for pattern in found]


def _branches(source: str) -> list[str]:
    """The alternatives at the top level."""
    branches = [""]
    depth = 0
    for token in REGEX_TOKEN.finditer(source):
        depth += token[0].startswith("(") - (token[0] == ")")
        if token[0] == "|" and not depth:
            branches.append("")
        else:
            branches[-1] += token[0]
    return branches


def _plain_texts(source: str) -> list[str]:
    """The stretches that stand for themselves. The first is what the expression starts with, and may be empty."""
    texts = [""]
    for token in REGEX_TOKEN.finditer(source):
        if token["plain"]:
            texts[-1] += token["plain"][-1]
        else:
            texts.append("")
    return texts
