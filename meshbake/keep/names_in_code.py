"""Reads the names that a game's own code mentions."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ..errors import MeshbakeError
from ..support.globs import expand
from ..support.run_context import current_run

# Every stretch between two equal quotes counts, so an apostrophe in a comment cannot hide a literal after it.
STRETCHES = [re.compile(rf"{quote}(?=((?:[^{quote}\\\n]|\\.){{1,300}}){quote})") for quote in "'\"`"]
ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")


def string_literals(globs: Iterable[str]) -> set[str]:
    run = current_run.get()
    return _read_once(tuple(globs), run) if run else _read(globs)


@lru_cache(8)
def _read_once(globs: tuple[str, ...], run: str) -> set[str]:
    return _read(globs)


def _read(globs: Iterable[str]) -> set[str]:
    found = set()
    for pattern in globs:
        for file in code_files(pattern):
            try:
                text = file.read_text(encoding="utf-8", errors="replace")
            except OSError as error:
                raise MeshbakeError(f"--keep-from: cannot read {file}: {error.strerror}.") from None
            if "\0" in text[:4]:
                raise MeshbakeError(f"--keep-from: {file} is UTF-16, or no text. Save it as UTF-8, or narrow the glob.")
            found |= {literal for stretch in STRETCHES for literal in stretch.findall(text)}
    found |= {ESCAPE.sub(_unescape, literal) for literal in found if "\\" in literal}
    return found | {name for literal in found if "/" in literal for name in literal.split("/")}  # "House/Door"


def code_files(pattern: str) -> list[Path]:
    files = [path for path in (Path(pattern), *expand(pattern)) if path.is_file()]
    if not files:
        raise MeshbakeError(f"--keep-from {pattern!r} matches no file. Give a glob such as 'src/**/*.ts', in quotes.")
    return files


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else escape[2]
