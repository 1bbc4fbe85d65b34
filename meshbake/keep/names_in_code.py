"""Reads the names that a game's own code mentions."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ..errors import MeshbakeError
from ..support.globs import expand
from ..support.run_context import current_run

# Every stretch between two equal quotes counts, so an apostrophe in a comment cannot hide a literal after it.
QUOTED = [re.compile(rf"{quote}(?=((?:[^{quote}\\\n]|\\.){{1,300}}){quote})") for quote in "'\"`"]
ESCAPE = re.compile(r"\\(?:u(?P<code>[0-9a-fA-F]{4})|(?P<character>.))")


def string_literals(globs: Iterable[str]) -> set[str]:
    """The strings in the files that these globs match. All bakes of one run share one reading."""
    run = current_run.get()
    return _read_once(tuple(globs), run) if run else _read(globs)


@lru_cache(8)
def _read_once(globs: tuple[str, ...], run: str) -> set[str]:
    return _read(globs)


def _read(globs: Iterable[str]) -> set[str]:
    literals = set[str]()
    for pattern in globs:
        for file in code_files(pattern):
            text = _read_text(file)
            for quoted in QUOTED:
                literals.update(quoted.findall(text))
    literals |= {ESCAPE.sub(_unescape, literal) for literal in literals if "\\" in literal}
    path_steps = {name for literal in literals if "/" in literal for name in literal.split("/")}  # "House/Door"
    return literals | path_steps


def _read_text(file: Path) -> str:
    try:
        text = file.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise MeshbakeError(f"--keep-from: cannot read {file}: {error.strerror}.") from None
    if "\0" in text[:4]:
        raise MeshbakeError(f"--keep-from: {file} is UTF-16, or no text. Save it as UTF-8, or narrow the glob.")
    return text


def code_files(pattern: str) -> list[Path]:
    files = [path for path in (Path(pattern), *expand(pattern)) if path.is_file()]
    if not files:
        raise MeshbakeError(f"--keep-from {pattern!r} matches no file. Give a glob such as 'src/**/*.ts', in quotes.")
    return files


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape["code"], 16)) if escape["code"] else escape["character"]
