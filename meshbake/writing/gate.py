"""Every write passes here.

A run tells its gate what it reads, and claims its outputs before the work starts. An output may replace an empty file,
or one of its own kind that meshbake wrote and nobody has changed; with `force`, any other file too. It never replaces
what the run reads. Writing checks all that again, since a bake takes a while.
"""

import os
import unicodedata
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import MeshbakeError
from ..support.files import Pieces, label
from .bakes import side_files
from .drafts import cannot_write, clear_left_over_drafts, write_whole
from .kinds import NAMED, FileKind

FORCE = "--force (force=True in Python)"


class Claim(NamedTuple):
    path: Path
    kind: FileKind


class Gate:
    """The inputs and the claimed outputs of one run."""

    def __init__(self, force: bool = False, inputs: Iterable[Path] = (), clears_drafts: bool = True) -> None:
        self.force = force
        self._clears_drafts = clears_drafts
        self._claims: dict[str, Claim] = {}  # by `file_key`
        self._inputs = {file.absolute() for file in inputs}
        self._input_identities: set[Hashable] | None = None  # found only when an output's place is taken

    def protect(self, inputs: Iterable[Path]) -> None:
        """The run also reads these, and the side files that they name."""
        if added := {file.absolute() for file in inputs} - self._inputs:
            self._inputs |= added
            self._input_identities = None

    def claim(self, path: Path, kind: FileKind, content: Pieces | None = None) -> None:
        """Raises unless the run may write there. A file that holds `content` already loses nothing."""
        claim = Claim(path, kind)
        first_claim = self._claims.setdefault(file_key(path), claim)
        if first_claim != claim:
            raise MeshbakeError(f"{label(path)}: two outputs would share this file. Choose another name for one.")
        self.check(path, kind, content)

    def write(self, files: dict[Path, Pieces]) -> None:
        """Writes all of these claimed files, or none."""
        for path, content in files.items():
            claim = self._claims[file_key(path)]
            self.check(path, claim.kind, content)
        if self._clears_drafts:
            clear_left_over_drafts(path.parent for path in files)
        write_whole(files)

    def check(self, path: Path, kind: FileKind, content: Pieces | None = None) -> None:
        """As `claim`, but for a file that this gate may never write."""
        try:
            problem = self._problem(path, kind, content)
        except OSError as error:
            problem = cannot_write(error)
        except ValueError:
            problem = "is not a usable file name. Choose another."
        if problem:
            raise MeshbakeError(f"{label(path)}: {problem}")

    def _problem(self, path: Path, kind: FileKind, content: Pieces | None) -> str:
        """Why the run may not write there, or nothing."""
        # `new/../a.glb` does not exist until `new` is made.
        existing = path if os.path.lexists(path) else Path(os.path.realpath(path))
        if not os.path.lexists(existing):
            return ""
        if existing.exists() and not existing.is_file():
            return "is a folder or a device. Name a file as the output."
        if existing.exists() and self._is_input(existing):
            return "is an input, and inputs are never overwritten, even with --force. Rename it or write elsewhere."
        if self.force or kind is NAMED:
            return ""
        if existing.exists() and _is_replaceable(existing, kind, content):
            return ""
        return f"{kind.refusal}. Move it away, or replace it with {FORCE}."

    def _is_input(self, path: Path) -> bool:
        if self._input_identities is None:
            self._input_identities = set()
            linked = {side_file for file in self._inputs for side_file in side_files(file)}
            for file in self._inputs | linked:
                with suppress(OSError, ValueError):
                    self._input_identities.add(_identity(file))
        return _identity(path) in self._input_identities


def file_key(path: Path) -> str:
    """Equal for two names that some system takes for one file. Many ignore case."""
    with suppress(ValueError):  # a NUL in the name
        path = Path(os.path.realpath(path))
    return unicodedata.normalize("NFC", str(path)).casefold()


def _identity(path: Path) -> Hashable:
    """The same through every link and spelling. Some network drives do not number their files."""
    stat = path.stat()
    return (stat.st_dev, stat.st_ino) if stat.st_ino else file_key(path)


def _is_replaceable(path: Path, kind: FileKind, content: Pieces | None) -> bool:
    """Whether the user loses nothing with this file."""
    if path.stat().st_size == 0 or kind.is_ours(path):
        return True
    return content is not None and path.read_bytes() == b"".join(content)
