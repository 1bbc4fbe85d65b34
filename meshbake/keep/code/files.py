"""Finds a game's project, and the scripts in it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...support.files import relative
from ...writing.kinds import PAGE_MARK, RUNTIME_MARK
from .languages import SCRIPT_SUFFIXES

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# An engine's own code names everything that an exporter names by default: Mesh, Plane, Light, Material.
ENGINE = re.compile(r"(three|babylon|playcanvas|aframe|ammo|cannon|rapier)\b", re.IGNORECASE)
LIBRARY_BYTES = 100_000  # a smaller three.js is the game's own
# Copies of three.js's addons bear this tag. Older loaders, and bundles with one, show in their parsers.
ADDON_MARKS = (b"@three_import", b"class GLTFParser ", b"function GLTFParser(", b"FBXTreeParser")
LEFT_OUT_FOLDERS = ("node_modules", "bower_components", "site-packages", "jsm")  # the last holds three.js's addons
LEFT_OUT_SUFFIXES = (".d.ts", ".min.js", "-min.js", ".min.mjs")
MOST_FOLDER_ENTRIES = 200_000  # a stray package.json can make a whole home folder a project
# Minified code has many statements on a line. Length alone would also take a script that holds a data URI.
MINIFIED_STATEMENTS_A_LINE = 20
MINIFIED_BYTES = 5000
MINIFIED_STATEMENTS_IN_ONE_LINE = 500  # the shaders in a bundle keep their many lines


class IgnoreFile(NamedTuple):
    folder: str  # with a separator at its end
    spec: "GitIgnoreSpec"


def project_scripts(project: Path, warnings: list[str]) -> Iterator[Path]:
    """In the order of their paths, without hidden folders, installed packages and what git ignores."""
    pending = [(str(project), _ignore_files_above(project))]
    seen = 0
    while pending:
        folder, ignores = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            warnings.append(f"{relative(folder, project)} cannot be searched for scripts: {error.strerror}.")
            continue
        seen += len(entries)
        if seen > MOST_FOLDER_ENTRIES:
            warnings.append("The project is too large to search for all its scripts. Name them with --keep-from.")
            return
        if any(entry.name == ".gitignore" for entry in entries):
            ignores = [*ignores, _ignore_file(Path(folder))]
        entries = [entry for entry in entries if not entry.name.startswith(".") and entry.name not in LEFT_OUT_FOLDERS]
        for entry in entries:
            if _is_script(entry) and not _is_ignored(entry.path, ignores):
                yield Path(entry.path)
        for entry in reversed(entries):
            if entry.is_dir(follow_symlinks=False) and not _is_ignored(entry.path + os.sep, ignores):
                pending.append((entry.path, ignores))


def is_generated(path: Path, text: bytes) -> bool:
    """A minified bundle, a copy of a library, or meshbake's own runtime or report."""
    if text.startswith((RUNTIME_MARK.encode(), PAGE_MARK.encode())):
        return True
    if len(text) < MINIFIED_BYTES or path.suffix not in (".js", ".mjs", ".cjs"):
        return False
    if any(mark in text for mark in ADDON_MARKS):
        return True
    if len(text) > LIBRARY_BYTES:
        longest_line = max(text.split(b"\n"), key=len)
        if ENGINE.match(path.name) or longest_line.count(b";") > MINIFIED_STATEMENTS_IN_ONE_LINE:
            return True
    return text.count(b";") + text.count(b"}") > MINIFIED_STATEMENTS_A_LINE * (text.count(b"\n") + 1)


def _is_script(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    return name.endswith(SCRIPT_SUFFIXES) and not name.endswith(LEFT_OUT_SUFFIXES)


def _ignore_files_above(project: Path) -> list[IgnoreFile]:
    """From the repository's root down. One that ignores the project itself is about some other repository."""
    found: list[IgnoreFile] = []
    for folder in (project, *project.parents):
        if folder != project:
            found.insert(0, _ignore_file(folder))
        if os.path.lexists(folder / ".git"):
            return [each for each in found if not _is_ignored(f"{project}{os.sep}", [each])]
    return []


def _ignore_file(folder: Path) -> IgnoreFile:
    from pathspec import GitIgnoreSpec  # slow to import, and of no use without a project

    try:
        spec = GitIgnoreSpec.from_lines((folder / ".gitignore").read_text("utf-8-sig", errors="replace").splitlines())
    except (OSError, ValueError):  # then more is read, which is the safe side
        spec = GitIgnoreSpec.from_lines([])
    return IgnoreFile(str(folder).rstrip(os.sep) + os.sep, spec)


def _is_ignored(path: str, ignores: list[IgnoreFile]) -> bool:
    """The nearest file that has a say decides."""
    for folder, spec in reversed(ignores):
        is_ignored = spec.check_file(path.removeprefix(folder)).include
        if is_ignored is not None:
            return is_ignored
    return False
