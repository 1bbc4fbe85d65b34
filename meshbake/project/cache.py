"""Remembers what each output was made from, in a file in the output folder."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from ..auditing.results import Counts
from ..settings.options import Options
from ..support.files import label, relative
from ..version import VERSION
from ..writing.bakes import has_checksum, is_bake
from ..writing.gate import Gate
from ..writing.kinds import NAMED

NAME = ".meshbake-cache.json"
FORMAT_VERSION = 1


class Entry(msgspec.Struct, frozen=True):
    recipe: str
    origin: str  # a digest of where the source lies: the cache may get published with the outputs
    source: str  # this and the next are digests of contents
    output: str
    side_files: dict[str, str]  # likewise, by their paths from the source's folder, before links are followed
    before: Counts
    after: Counts
    warnings: list[str]
    misses: dict[str, str]


class Contents(msgspec.Struct):
    version: int = FORMAT_VERSION
    outputs: dict[str, Entry] = {}


def digest(pieces: Iterable[bytes | memoryview]) -> str:
    hashed = hashlib.sha256()
    for piece in pieces:
        hashed.update(piece)
    return hashed.hexdigest()


def file_digest(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():  # a pipe may never end
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def origin(source: Path, output: Path) -> str:
    return digest([relative(source, output.parent).encode()])[:16]


def recipe(source: Path, options: Options, kept_names: str) -> str:
    """Equal on every machine. `kept_names` stands for what --keep-from reads."""
    portable = msgspec.structs.replace(options, keep_from=(), exclude=(), root=relative(options.root, source.parent))
    return digest([msgspec.json.encode([VERSION, label(source.name), portable, kept_names])])


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self._stored = (folder / NAME).read_bytes()
            contents = msgspec.json.decode(self._stored, type=Contents)
        except (OSError, ValueError, RecursionError):  # it can always be made again
            self._stored = b""
            contents = Contents()
        self._entries = contents.outputs if contents.version == FORMAT_VERSION else {}

    def outputs(self) -> list[Path]:
        return [self._folder / name for name in self._entries]

    def entry(self, output: Path) -> Entry | None:
        return self._entries.get(relative(output, self._folder))

    def find(self, source: Path, output: Path, recipe: str) -> Entry | None:
        """The entry, if the output is up to date."""
        entry = self.entry(output)
        if entry is None or entry.recipe != recipe:
            return None
        files = {source: entry.source, output: entry.output}
        files |= {source.parent / name: known for name, known in entry.side_files.items()}
        return entry if all(file_digest(file) == known for file, known in files.items()) else None

    def is_ours(self, output: Path) -> bool:
        """For a bake without a checksum, the digest here is the surer sign."""
        entry = self.entry(output)
        return is_bake(output) and (entry is None or has_checksum(output) or file_digest(output) == entry.output)

    def add(self, output: Path, entry: Entry) -> None:
        self._entries[relative(output, self._folder)] = entry

    def save(self, gate: Gate) -> None:
        present = {name: entry for name, entry in self._entries.items() if os.path.lexists(self._folder / name)}
        data = msgspec.json.encode(Contents(outputs=present), order="sorted")
        if present and data != self._stored:
            gate.claim(self._folder / NAME, NAMED)
            gate.write({self._folder / NAME: [data]})
