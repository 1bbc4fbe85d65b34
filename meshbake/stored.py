"""The base of every report."""

import json
from pathlib import Path

import msgspec

from .files import PathLike, write_files


class Stored(msgspec.Struct, frozen=True):
    def to_json(self) -> str:
        """In ASCII, so that no name can act on a terminal or depend on its encoding."""
        return json.dumps(msgspec.to_builtins(self), indent=2)

    def save(self, path: PathLike) -> None:
        write_files({Path(path): [self.to_json().encode(), b"\n"]})
