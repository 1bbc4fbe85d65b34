"""Tells a bake by its record, whatever its name. It loads no numpy, so that a run with nothing to do stays quick."""

import os
import struct
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec

from ..support.limits import FILE_BYTES, JSON_BYTES
from .checksums import checksum, is_intact

GLB_START = struct.Struct("<4s8xI4x")  # the magic, and the length of the JSON
CHUNK_HEADER_BYTES = 8
UNREADABLE = (OSError, ValueError, RecursionError, msgspec.DecodeError, struct.error)


class Linked(msgspec.Struct):
    uri: str | None = None
    byte_length: float | None = msgspec.field(default=None, name="byteLength")


class Outline(msgspec.Struct):
    """The little of a glTF's JSON that is needed here."""

    asset: dict[str, Any] = {}
    buffers: list[Linked] | None = None
    images: list[Linked] | None = None


class Head(NamedTuple):
    text: bytes  # the JSON
    outline: Outline
    binary_start: int | None  # None in a .gltf

    @property
    def record(self) -> dict[str, Any]:
        extras = self.outline.asset.get("extras")
        record = extras.get("meshbake") if isinstance(extras, dict) else None
        return record if isinstance(record, dict) and "version" in record else {}


NO_GLTF = Head(b"", Outline(), None)


def has_record(path: Path) -> bool:
    """Whether it began as a bake. Other tools keep the record when they save a file again."""
    return bool(_head(path).record)


def has_checksum(path: Path) -> bool:
    return "checksum" in _head(path).record


def is_bake(path: Path) -> bool:
    """Whether meshbake wrote this file, and nobody has changed it since."""
    head = _head(path)
    if not head.record:
        return False
    try:
        if "checksum" not in head.record:
            return _is_early_bake(head)
        claimed = str(head.record["checksum"])
        if head.binary_start is None:
            return is_intact(head.text, [], claimed) and untouched_side_files(path) == side_files(path)
        return is_intact(head.text, [memoryview(path.read_bytes())[head.binary_start :]], claimed)
    except UNREADABLE:
        return False


def side_files(path: Path) -> set[Path]:
    """Those that a .gltf or .glb names, whether they exist or not."""
    return set(_linked(path, _head(path).outline))


def untouched_side_files(path: Path) -> set[Path]:
    """Those that meshbake wrote with this .gltf, and nobody has changed since."""
    head = _head(path)
    linked = {file: link for file, link in _linked(path, head.outline).items() if os.path.isfile(file)}  # noqa: PTH113
    known = head.record.get("side_files")
    try:
        if isinstance(known, dict):
            return {file for file, link in linked.items() if known.get(link.uri) == checksum([file.read_bytes()])}
        if "checksum" not in head.record and is_bake(path):
            return {file for file, link in linked.items() if link.byte_length in (None, file.stat().st_size)}
    except OSError:
        pass
    return set()


def _head(path: Path) -> Head:
    try:
        if path.suffix.lower() in (".glb", ".gltf") and path.is_file():  # a pipe may never end
            with path.open("rb") as file:
                start = file.read(GLB_START.size)
                magic, length = GLB_START.unpack(start)
                is_glb = magic == b"glTF"
                size = path.stat().st_size
                if size > (FILE_BYTES if is_glb else JSON_BYTES).most:  # the reader says why it is refused
                    return NO_GLTF
                text = file.read(min(length, size)) if is_glb else start + file.read()
                binary_start = file.tell() + CHUNK_HEADER_BYTES if is_glb else None
            text = text.removeprefix(b"\xef\xbb\xbf").rstrip(b"\0")
            return Head(text, msgspec.json.decode(text, type=Outline), binary_start)
    except UNREADABLE:
        pass
    return NO_GLTF


def _linked(path: Path, outline: Outline) -> dict[Path, Linked]:
    return {
        path.parent / os.fsdecode(unquote_to_bytes(link.uri.replace("\\", "/"))): link
        for link in (*(outline.buffers or ()), *(outline.images or ()))
        if link.uri and not link.uri.startswith("data:")
    }


def _is_early_bake(head: Head) -> bool:
    """The first bakes have no checksum. Another tool shows in the generator's name, or in how it spells JSON."""
    if not str(head.outline.asset.get("generator")).startswith("meshbake "):
        return False
    if not isinstance(head.record.get("error_bound"), float):  # JavaScript writes 0.0 as 0
        return False
    compact = msgspec.json.encode(msgspec.json.decode(head.text))
    if head.binary_start is None:
        return head.text.replace(b"\r\n", b"\n") == msgspec.json.format(compact) + b"\n"
    return head.text.rstrip(b" ") == compact
