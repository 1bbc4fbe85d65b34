"""Globs on file paths: `*`, `**` and `{a,b}`."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from .errors import MeshbakeError

SEPARATOR = re.compile(r"\\(?![][{}()!|~,-])")  # a backslash as Windows writes it, and not one that escapes a mark


def expand(pattern: str) -> list[Path]:
    from wcmatch import glob

    return sorted(map(Path, glob.glob(pattern, flags=glob.GLOBSTAR | glob.BRACE)))


def escape(path: Path) -> str:
    from wcmatch import glob

    return glob.escape(path.as_posix())


def covers(patterns: tuple[str, ...], names: Sequence[str]) -> bool:
    """Whether one of these relative paths, or a folder above it, matches."""
    for pattern in filter(None, patterns):
        start, expression = _compiled(pattern)
        for name in names:
            if start in name and expression.match(name):  # the first test is much the faster
                return True
    return False


@cache
def _compiled(pattern: str) -> tuple[str, re.Pattern[str]]:
    """Also the plain text that it starts with."""
    from wcmatch import glob

    plain = SEPARATOR.sub("/", pattern).rstrip("/")
    plain = plain.removeprefix("./").lstrip("/") if "/" in plain else f"**/{plain}"
    plain = "**/*" if plain == "**/." else plain
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    try:
        expressions = glob.translate([plain, f"{plain}/**"], flags=flags)[0]
    except Exception as error:  # wcmatch has no public name for the one about too many braces
        raise MeshbakeError(f"{pattern!r:.80}: is no usable glob ({error}). Simplify it.") from None
    # "At any depth" also reaches an output folder beside the project, which `**` alone does not.
    above = r"(?:\.\./)*" if plain.startswith("**/") else ""
    start = re.split(r"[*?[{/\\]", plain.removeprefix("**/"), maxsplit=1)[0]
    return start, re.compile("|".join(above + each.removeprefix("^") for each in expressions) or "(?!)")
