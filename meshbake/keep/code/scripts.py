"""A game's scripts, read once for a run and parsed only when an asset needs them."""

import os
import re
import stat
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from ...errors import MeshbakeError
from ...settings.options import Options
from ...support.files import relative
from ...support.globs import matching_files
from ...support.run_context import current_run
from .files import is_generated, project_scripts
from .lookups import Lookup, find_lookups, guessed_lookups, quoted_lookups
from .mentions import Index

MOST_BYTES = 20_000_000  # of one script. A larger one is data
BYTES_OF_TEXT = 2000  # without a NUL. Video segments end in .ts too
GLTFJSX_MARK = b"pmndrs/gltfjsx"
IMPORTED_JSON = re.compile(rb"""(?:from|require\(|import\() ?["']([^"'\n\0]{1,200}\.json)["']""")
REQUIRED = re.compile(rb"""require\(["'](\.{1,2}/[\w/-]{1,200})["']""")  # Node.js tries .json after .js
ALIAS = re.compile(r"^(?:[@~$#]\w*)?/")  # as in @/data or $lib/data
ALIASED_FOLDERS = ("", "src", "src/lib", "app")
OWN_JSON = ("package.json", ".parts.json")  # a part map names every node


class Script(NamedTuple):
    path: Path
    code: bytes

    @property
    def is_from_gltfjsx(self) -> bool:
        return GLTFJSX_MARK in self.code[:500]

    def imported_json(self, project: Path) -> list[Path]:
        """The files that it may mean. Games list their levels and items there."""
        names = IMPORTED_JSON.findall(self.code) if b".json" in self.code else []
        names += [name + b".json" for name in REQUIRED.findall(self.code)]
        paths = []
        for name in map(os.fsdecode, names):
            if name.startswith("."):
                paths.append(self.path.parent / name)
            else:
                spellings = {ALIAS.sub("", name).lstrip("/"), name.lstrip("@~$#/")}
                paths += [project / folder / each for folder in ALIASED_FOLDERS for each in sorted(spellings)]
        return [Path(os.path.normpath(path)) for path in paths if not path.name.endswith(OWN_JSON)]


class Scripts:
    def __init__(self, folder: Path, files: Iterable[Path], warnings: list[str], are_named: bool) -> None:
        """Files that `are_named` by the user are read whatever they hold, and every quoted text in them counts."""
        self.warnings = warnings
        self._folder = folder
        self._are_named = are_named
        self._lookups: dict[Path, list[Lookup]] = {}
        read = (Script(path, self._read(path)) for path in files)
        self.all = [script for script in read if script.code and (are_named or not is_generated(*script))]
        tables = dict.fromkeys(path for script in self.all for path in script.imported_json(folder))
        self.all += [Script(path, self._read(path)) for path in tables if os.path.isfile(path)]  # noqa: PTH113

    @cached_property
    def checksum(self) -> int:
        return zlib.crc32(b"\0".join(script.code for script in self.all))

    @property
    def variable_tests(self) -> set[str]:
        return self._index.variable_tests

    @cached_property
    def going_by_place(self) -> list[Script]:
        from .positions import goes_by_place  # only now, so that a run with nothing to do loads no numpy

        return [script for script in self.all if goes_by_place(script.code)]

    @cached_property
    def are_for_godot(self) -> bool:
        return any(script.path.name.endswith((".gd", ".tscn", ".cs")) for script in self.all)

    def name_of(self, path: Path) -> str:
        """From the project's folder: reports and caches are shared, and should hold no path of this machine."""
        return relative(path, self._folder)

    def mention(self, word: str) -> bool:
        return self._index.has_word(word)

    def lookups_about(self, names: Iterable[str]) -> Iterator[tuple[Script, Lookup]]:
        """Those of each script that could be about these names."""
        for number in self._index.scripts_about(names):
            script = self.all[number]
            if script.path not in self._lookups:
                self._lookups[script.path] = self._parse(script)
            yield from ((script, lookup) for lookup in self._lookups[script.path])

    @cached_property
    def _index(self) -> Index:
        return Index(script.code for script in self.all)

    def _parse(self, script: Script) -> list[Lookup]:
        found, has_error = find_lookups(script.path.suffix.lower(), script.code)
        if has_error:
            self.warnings.append(
                f"{self.name_of(script.path)} could not be parsed whole, so a name in it may be missed."
            )
            return found + guessed_lookups(script.code)
        return found + quoted_lookups(script.code) if self._are_named else found

    def _read(self, path: Path) -> bytes:
        try:
            status = path.stat()
            if not stat.S_ISREG(status.st_mode) or status.st_size > MOST_BYTES:  # a pipe may never end
                cause = "it is no file of code"
            elif b"\0" in (code := path.read_bytes())[:BYTES_OF_TEXT]:
                cause = "it is UTF-16, or no text. Save it as UTF-8"
            else:
                return code
        except OSError as error:
            cause = str(error.strerror)
        self.warnings.append(f"{self.name_of(path)} was not read for names: {cause}.")
        return b""


def game_scripts(options: Options) -> Scripts | None:
    """Those that --keep-from names, or else those of the project. All files of one run get the same object."""
    if not options.keep_from and not (options.project and options.read_code):
        return None
    run = current_run.get()
    return _read_once(options.project, options.keep_from, run) if run else _read(options.project, options.keep_from)


@lru_cache(8)
def _read_once(project: str, globs: tuple[str, ...], run: str) -> Scripts:
    return _read(project, globs)


def _read(project: str, globs: tuple[str, ...]) -> Scripts:
    warnings: list[str] = []
    folder = Path(project).absolute()
    if globs:
        files = dict.fromkeys(file for pattern in globs for file in _matching(pattern))
        if not project:  # their names must not depend on the current folder
            folder = Path(os.path.commonpath([file.absolute().parent for file in files]))
        return Scripts(folder, files, warnings, are_named=True)
    if not folder.is_dir():
        raise MeshbakeError(f"--project {project!r}: is no folder. Name the game's.")
    return Scripts(folder, project_scripts(folder, warnings), warnings, are_named=False)


def _matching(pattern: str) -> list[Path]:
    files = matching_files(pattern)
    if not files:
        raise MeshbakeError(f"--keep-from {pattern!r} matches no file. Give a glob such as 'src/**/*.ts', in quotes.")
    return files
