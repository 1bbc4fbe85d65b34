"""Remembers what each output was made from, in a file in the output folder."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from ..auditing.results import CodeRead, Counts, Holdout
from ..settings.options import Options
from ..support.files import label, relative
from ..version import VERSION
from ..writing.bakes import has_checksum, is_bake
from ..writing.gate import Gate
from ..writing.kinds import NAMED

CACHE_NAME = ".meshbake-cache.json"
FORMAT_VERSION = 1


class CacheEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one output was made from, and the figures of its bake."""

    recipe: str  # from `recipe_digest`
    origin: str  # a digest of where the source lies: the cache may get published with the outputs
    source: str  # this and the next are digests of contents
    output: str
    side_files: dict[str, str]  # likewise, by their paths from the source's folder, before links are followed
    before: Counts
    after: Counts
    warnings: list[str]
    misses: dict[str, str]  # the message for each pattern that matched nothing, by `Options.pattern_keys`
    # Earlier entries lack the rest, and their recipes fit no run.
    scripts: str = ""  # a digest of the game's scripts
    findings: str = ""  # and of what they look up in the source
    script_warnings: list[str] = []
    code: CodeRead = CodeRead()
    reasons: list[Holdout] = []
    lost_node_names: list[str] = []
    lost_material_names: list[str] = []


class CacheFile(msgspec.Struct):
    version: int = FORMAT_VERSION
    outputs: dict[str, CacheEntry] = {}  # by their paths from the cache's folder


def digest(pieces: Iterable[bytes | memoryview]) -> str:
    hashed = hashlib.sha256()
    for piece in pieces:
        hashed.update(piece)
    return hashed.hexdigest()


def file_digest(path: Path) -> str:
    """Empty if the file cannot be read."""
    with suppress(OSError, ValueError):
        if path.is_file():  # a pipe may never end
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def origin_digest(source: Path, output: Path) -> str:
    way_to_source = relative(source, output.parent)
    return digest([way_to_source.encode()])[:16]


def recipe_digest(source: Path, options: Options) -> str:
    """A digest of all that shapes a bake, besides the source and the scripts. It is the same on every machine."""
    root = relative(options.root, source.parent)
    portable = msgspec.structs.replace(options, keep_from=(), project="", exclude=(), root=root)
    recipe = [VERSION, label(source.name), portable]
    return digest([msgspec.json.encode(recipe)])


class Cache:
    """The cache of one output folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / CACHE_NAME
        try:
            self._stored = self._file.read_bytes()
            contents = msgspec.json.decode(self._stored, type=CacheFile)
        except (OSError, ValueError, RecursionError):  # it can always be made again
            self._stored = b""
            contents = CacheFile()
        self._entries = contents.outputs if contents.version == FORMAT_VERSION else {}

    def outputs(self) -> list[Path]:
        return [self._folder / name for name in self._entries]

    def entry(self, output: Path) -> CacheEntry | None:
        return self._entries.get(relative(output, self._folder))

    def current_entry(self, source: Path, output: Path, recipe: str) -> CacheEntry | None:
        """The output's entry, if the output is up to date."""
        entry = self.entry(output)
        if entry is None or entry.recipe != recipe:
            return None
        digests = {source: entry.source, output: entry.output}
        digests |= {source.parent / name: known for name, known in entry.side_files.items()}
        is_current = all(file_digest(file) == known for file, known in digests.items())
        return entry if is_current else None

    def is_ours(self, output: Path) -> bool:
        """Whether meshbake wrote the output, and nobody has changed it since."""
        if not is_bake(output):
            return False
        entry = self.entry(output)
        if entry is None or has_checksum(output):
            return True
        return file_digest(output) == entry.output  # surer than what `is_bake` can tell without a checksum

    def add(self, output: Path, entry: CacheEntry) -> None:
        self._entries[relative(output, self._folder)] = entry

    def save(self, gate: Gate) -> None:
        present = {name: entry for name, entry in self._entries.items() if os.path.lexists(self._folder / name)}
        data = msgspec.json.encode(CacheFile(outputs=present), order="sorted")
        if present and data != self._stored:
            gate.claim(self._file, NAMED)
            gate.write({self._file: [data]})
