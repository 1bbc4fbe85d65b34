"""The base of every report, and the reader of what users store."""

import json
from pathlib import Path
from typing import ClassVar, TypeVar

import msgspec

from ..errors import MeshbakeError
from ..support.files import PathLike, Pieces
from .gate import Gate
from .kinds import REPORT, FileKind

Contents = TypeVar("Contents")


class Versioned(msgspec.Struct):
    version: int


def decode_stored(text: str, shape: type[Contents], known: int, name: str) -> Contents:
    """Decodes the file `name`, up to the `known` version. Raises ValueError if the JSON has another shape."""
    try:
        version = msgspec.json.decode(text, type=Versioned).version
        if version > known:
            raise MeshbakeError(f"{name}: has version {version}, from a later meshbake. Upgrade meshbake.")
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(error) from None


class Stored(msgspec.Struct, frozen=True):
    """A result that can be printed and saved as JSON."""

    file_kind: ClassVar[FileKind] = REPORT

    def to_json(self) -> str:
        """In ASCII, so that no name can act on a terminal or depend on its encoding."""
        return json.dumps(msgspec.to_builtins(self), indent=2)

    def pieces(self) -> Pieces:
        return [self.to_json().encode(), b"\n"]

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Replaces only an earlier report, unless `force` is set, and never a file that the report is about."""
        subjects = (self, *getattr(self, "files", ()))
        described = [Path(subject.file) for subject in subjects if hasattr(subject, "file")]
        gate = Gate(force, described)
        gate.claim(Path(path), self.file_kind)
        gate.write({Path(path): self.pieces()})
