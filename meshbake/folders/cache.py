"""Remembers what each output was made from, in a file in the output folder."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from ..auditing.figures import Counts
from ..files import relative, write_files
from ..options import Options
from ..version import VERSION

NAME, FORMAT_VERSION = ".meshbake-cache.json", 1


class Entry(msgspec.Struct, frozen=True):
    recipe: str
    inputs: dict[str, str]  # the digest of each file that was read, by its path from the source's folder
    output: str  # its digest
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
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        return ""


def recipe(source: Path, options: Options, kept_names: str) -> str:
    """Equal on every machine. `kept_names` stands for what --keep-from reads."""
    portable = msgspec.structs.replace(options, keep_from=(), exclude=(), root=relative(options.root, source.parent))
    return digest([msgspec.json.encode([VERSION, relative(source, source.parent), portable, kept_names])])


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self._stored = (folder / NAME).read_bytes()
            contents = msgspec.json.decode(self._stored, type=Contents)
        except (OSError, ValueError, RecursionError):  # it can always be made again
            self._stored, contents = b"", Contents()
        self._entries = contents.outputs if contents.version == FORMAT_VERSION else {}

    def outputs(self) -> list[Path]:
        return [self._folder / name for name in self._entries]

    def find(self, source: Path, output: Path, recipe: str) -> Entry | None:
        entry = self._entries.get(relative(output, self._folder))
        if entry is None or entry.recipe != recipe:
            return None
        files = {output: entry.output} | {source.parent / name: known for name, known in entry.inputs.items()}
        return entry if all(file.is_file() and file_digest(file) == known for file, known in files.items()) else None

    def add(self, output: Path, entry: Entry) -> None:
        self._entries[relative(output, self._folder)] = entry

    def save(self) -> None:
        present = {name: entry for name, entry in self._entries.items() if (self._folder / name).exists()}
        data = msgspec.json.encode(Contents(outputs=present), order="sorted")
        if present and data != self._stored:
            write_files({self._folder / NAME: [data]})
