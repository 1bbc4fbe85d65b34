"""Globs on file paths: `*`, `**` and `{a,b}`."""

import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ..errors import MeshbakeError

SEPARATOR = re.compile(r"\\(?![][{}()!|~,-])")  # a backslash as Windows writes it, and not one that escapes a mark


def expand(pattern: str) -> list[Path]:
    from wcmatch import glob

    # A backslash escapes a mark, or parts folders as on Windows. The first reading that matches counts.
    for reading in dict.fromkeys((pattern, *_with_slashes(pattern))):
        if found := glob.glob(reading, flags=glob.GLOBSTAR | glob.BRACE):
            return sorted(map(Path, found))
    return []


def matching_files(pattern: str) -> list[Path]:
    """A file's own name counts too, whatever marks it has."""
    return [path for path in (Path(pattern), *expand(pattern)) if os.path.isfile(path)]  # noqa: PTH113


@cache
def _with_slashes(pattern: str) -> tuple[str, str]:
    return SEPARATOR.sub("/", pattern), pattern.replace("\\", "/")


def escape(path: Path) -> str:
    """With as few backslashes as can be, since those of a glob after it may part folders."""
    bracketed = re.sub(r"[*?[]", r"[\g<0>]", path.as_posix())
    return re.sub(r"[{}\\]", r"\\\g<0>", bracketed)


def covers(patterns: tuple[str, ...], names: Sequence[str]) -> bool:
    """Whether one of these relative paths, or a folder above it, matches."""
    for reading in {reading for pattern in patterns if pattern for reading in _with_slashes(pattern)}:
        start, expression = _compiled(reading)
        for name in names:
            if start in name and expression.match(name):  # the first test is much the faster
                return True
    return False


@cache
def _compiled(pattern: str) -> tuple[str, re.Pattern[str]]:
    """Also the plain text that it starts with."""
    from wcmatch import glob

    plain = pattern.rstrip("/")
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
