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
    return bool(patterns) and any(map(_compiled(patterns).match, names))


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    from wcmatch import glob

    flags, found = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX, list[str]()
    for pattern in filter(None, patterns):
        plain = SEPARATOR.sub("/", pattern).rstrip("/")
        plain = plain.removeprefix("./").lstrip("/") if "/" in plain else f"**/{plain}"
        try:
            expressions = glob.translate(["**"] if plain == "**/." else [plain, f"{plain}/**"], flags=flags)[0]
        except Exception as error:  # wcmatch has no public name for the one about too many braces
            raise MeshbakeError(f"{pattern!r:.80}: is no usable glob ({error}). Simplify it.") from None
        # "At any depth" also reaches an output folder beside the project, which `**` alone does not.
        found += [rf"(?:\.\./)*{each.removeprefix('^')}" if plain.startswith("**/") else each for each in expressions]
    return re.compile("|".join(found) or "(?!)")
