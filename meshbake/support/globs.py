"""Globs on file paths: `*`, `**` and `{a,b}`."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..errors import MeshbakeError

# A backslash that parts folders, as Windows writes it, and not one that escapes a special character.
WINDOWS_SEPARATOR = re.compile(r"\\(?![][{}()!|~,-])")
END_OF_LITERAL = re.compile(r"[*?[{/\\]")
MATCHES_NOTHING = "(?!)"


class CompiledGlob(NamedTuple):
    literal: str  # plain text that every match holds. Looking for it is much faster than the expression
    expression: re.Pattern[str]

    def matches(self, name: str) -> bool:
        return self.literal in name and self.expression.match(name) is not None


def expand(pattern: str) -> list[Path]:
    """The files and folders that match, sorted."""
    from wcmatch import glob

    # A backslash may escape a character or part folders. The first reading that matches counts.
    readings = dict.fromkeys((pattern, *_with_slashes(pattern)))
    for reading in readings:
        if names := glob.glob(reading, flags=glob.GLOBSTAR | glob.BRACE):
            return sorted(Path(name) for name in names)
    return []


def matching_files(pattern: str) -> list[Path]:
    """The files that match. A file's own name matches it, whatever special characters it has."""
    candidates = [Path(pattern), *expand(pattern)]
    return [path for path in candidates if os.path.isfile(path)]  # noqa: PTH113  # Path's can raise


def escape(path: Path) -> str:
    """A glob that matches only this path. It has as few backslashes as can be, since those may part folders."""
    bracketed = re.sub(r"[*?[]", r"[\g<0>]", path.as_posix())
    return re.sub(r"[{}\\]", r"\\\g<0>", bracketed)


def covers(patterns: tuple[str, ...], names: Sequence[str]) -> bool:
    """Whether one of these relative paths, or a folder above it, matches."""
    readings = {reading for pattern in patterns if pattern for reading in _with_slashes(pattern)}
    for reading in readings:
        glob = _compile(reading)
        if any(glob.matches(name) for name in names):
            return True
    return False


@cache
def _with_slashes(pattern: str) -> tuple[str, str]:
    """The pattern with the likely separators as slashes, and with all its backslashes as slashes."""
    return WINDOWS_SEPARATOR.sub("/", pattern), pattern.replace("\\", "/")


def _anchored(pattern: str) -> str:
    """As in .gitignore, a pattern with a slash starts at the top, and one without matches at any depth."""
    pattern = pattern.rstrip("/")
    anchored = pattern.removeprefix("./").lstrip("/") if "/" in pattern else f"**/{pattern}"
    return "**/*" if anchored == "**/." else anchored


@cache
def _compile(pattern: str) -> CompiledGlob:
    from wcmatch import glob

    anchored = _anchored(pattern)
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    try:
        expressions, _negated = glob.translate([anchored, f"{anchored}/**"], flags=flags)
    except Exception as error:  # wcmatch has no public name for the one about too many braces
        raise MeshbakeError(f"{pattern!r:.80}: is no usable glob ({error}). Simplify it.") from None
    # "At any depth" also reaches an output folder beside the project, which `**` alone does not.
    parents = r"(?:\.\./)*" if anchored.startswith("**/") else ""
    alternatives = "|".join(parents + expression.removeprefix("^") for expression in expressions)
    literal, *_ = END_OF_LITERAL.split(anchored.removeprefix("**/"), maxsplit=1)
    return CompiledGlob(literal, re.compile(alternatives or MATCHES_NOTHING))
