"""Follows URIs to data inside the project, and nowhere else."""

import binascii
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, unquote_to_bytes

from ..errors import MeshbakeError, suggestion
from ..support import limits
from ..support.files import default_root

DATA_URI = re.compile(r"data:([^,]*),", re.IGNORECASE)
ABSOLUTE = re.compile(r"/|[a-zA-Z][a-zA-Z0-9+.-]*:")


def read_file(path: Path, place: str, limit: limits.Limit = limits.FILE_BYTES) -> bytes:
    limit.check(path.stat().st_size, place)
    if not path.is_file():  # a device or a pipe may never end
        raise MeshbakeError("is a folder, a device or a pipe. Name a file.")
    return path.read_bytes()


class Location(NamedTuple):
    named: Path  # as the URI spells it
    resolved: Path  # after links are followed


class SideFiles:
    """The buffers and images beside an input. Each is read once."""

    def __init__(self, folder: Path | None, root: Path | None) -> None:
        """`folder` holds the input, which has none when it is given as bytes."""
        self._root = root.resolve() if root else None
        self._folder = folder.resolve() if folder else self._root
        self.read: dict[Path, bytes] = {}
        self.named: dict[Path, bytes] = {}  # the same, by their paths before links are followed

    def load(self, uri: str, place: str) -> bytes:
        if header := DATA_URI.match(uri):
            return _payload(uri[header.end() :], header[1], place)
        try:
            named, path = self.find(uri, place)
            if path not in self.read:
                self.read[path] = read_file(path, place)
        except (OSError, ValueError, RuntimeError) as error:  # also a NUL in the name, or a loop of links
            cause = error.strerror if isinstance(error, OSError) else "not a usable file name"
            raise MeshbakeError(f"{place}: cannot read {uri!r:.200}: {cause}. Mend the file or its URI.") from None
        return self.named.setdefault(named, self.read[path])

    def find(self, uri: str, place: str) -> Location:
        names = [name.replace("\\", "/") for name in (unquote(uri), uri)]
        if ABSOLUTE.match(names[0]):
            raise MeshbakeError(
                f"{place}: {uri!r:.200} is a URL or an absolute path, which is never followed. "
                "Put the file in the project and give a relative URI."
            )
        if self._folder is None:
            raise MeshbakeError(f"{place}: {uri!r:.200} is a side file. Pass a path, or its folder as `root`.")
        root = self._root or default_root(self._folder)
        # macOS stores accented letters decomposed, and other systems composed.
        names += [unicodedata.normalize(form, names[0]) for form in ("NFC", "NFD")]
        for name in dict.fromkeys(names):
            path = (self._folder / name).resolve()
            if not path.is_relative_to(root):
                raise MeshbakeError(
                    f"{place}: {uri!r:.200} lies outside the project. Move it in, or widen the project with --root."
                )
            if path.is_file():
                return Location(self._folder / name, path)
        advice = _advice_for_missing((self._folder / names[0]).resolve(), root)
        raise MeshbakeError(f"{place}: {uri!r:.200} is missing.{advice}")


def _payload(text: str, media_type: str, place: str) -> bytes:
    """Of a data URI."""
    payload = unquote_to_bytes(text)
    if not media_type.lower().endswith(";base64"):
        return payload
    try:
        return binascii.a2b_base64(payload + b"==")  # some exporters leave the padding out
    except binascii.Error:
        raise MeshbakeError(f"{place}: the data URI is not valid base64. Export again.") from None


def _advice_for_missing(path: Path, root: Path) -> str:
    beside = sorted(file.name for file in path.parent.glob("*")) if path != root else []
    return suggestion(path.name, beside) or " Put it there or mend the URI."
