"""Tells a bake by its record, whatever its name. It loads no numpy, so that a run with nothing to do stays quick."""

import codecs
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec

from ..support.limits import FILE_BYTES, JSON_BYTES
from .checksums import checksum, is_intact

GLB_START = struct.Struct("<4s8xI4x")  # the magic, and the length of the JSON
CHUNK_HEADER_BYTES = 8
UNREADABLE = (OSError, ValueError, RecursionError, msgspec.DecodeError, struct.error)


class FileLink(msgspec.Struct):
    """A buffer or an image."""

    uri: str | None = None
    byte_length: float | None = msgspec.field(default=None, name="byteLength")


class PartialGltf(msgspec.Struct):
    """The little of a glTF's JSON that is needed here."""

    asset: dict[str, Any] = {}
    buffers: list[FileLink] | None = None
    images: list[FileLink] | None = None


class JsonPart(NamedTuple):
    """The JSON of a .gltf or a .glb."""

    text: bytes
    gltf: PartialGltf
    binary_start: int | None  # None in a .gltf

    @property
    def record(self) -> dict[str, Any]:
        """What a bake notes of itself in the asset's extras. Empty in any other file."""
        extras = self.gltf.asset.get("extras")
        record = extras.get("meshbake") if isinstance(extras, dict) else None
        return record if isinstance(record, dict) and "version" in record else {}


NOT_GLTF = JsonPart(b"", PartialGltf(), None)


def has_record(path: Path) -> bool:
    """Whether it began as a bake. Other tools keep the record when they save a file again."""
    return bool(_json_part(path).record)


def has_checksum(path: Path) -> bool:
    return "checksum" in _json_part(path).record


def is_bake(path: Path) -> bool:
    """Whether meshbake wrote this file, and nobody has changed it since."""
    part = _json_part(path)
    if not part.record:
        return False
    try:
        if "checksum" not in part.record:
            return _is_early_bake(part)
        claimed = str(part.record["checksum"])
        if part.binary_start is None:
            return is_intact(part.text, [], claimed) and untouched_side_files(path) == side_files(path)
        binary = memoryview(path.read_bytes())[part.binary_start :]
        return is_intact(part.text, [binary], claimed)
    except UNREADABLE:
        return False


def side_files(path: Path) -> set[Path]:
    """Those that a .gltf or .glb names, whether they exist or not."""
    return set(_links_by_file(path, _json_part(path).gltf))


def untouched_side_files(path: Path) -> set[Path]:
    """Those that meshbake wrote with this .gltf, and nobody has changed since."""
    part = _json_part(path)
    links = _links_by_file(path, part.gltf)
    present = {file: link for file, link in links.items() if os.path.isfile(file)}  # noqa: PTH113  # Path's can raise
    checksums = part.record.get("side_files")
    with suppress(OSError):
        if isinstance(checksums, dict):
            return {file for file, link in present.items() if checksums.get(link.uri) == checksum([file.read_bytes()])}
        if "checksum" not in part.record and is_bake(path):  # an early bake, which knows only their sizes
            return {file for file, link in present.items() if link.byte_length in (None, file.stat().st_size)}
    return set()


def _json_part(path: Path) -> JsonPart:
    with suppress(*UNREADABLE):
        if path.suffix.lower() in (".glb", ".gltf") and path.is_file():  # a pipe may never end
            return _read_json_part(path)
    return NOT_GLTF


def _read_json_part(path: Path) -> JsonPart:
    size = path.stat().st_size
    with path.open("rb") as file:
        start = file.read(GLB_START.size)
        magic, json_length = GLB_START.unpack(start)
        is_glb = magic == b"glTF"
        limit = FILE_BYTES if is_glb else JSON_BYTES
        if size > limit.most:  # the reader says why it is refused
            return NOT_GLTF
        if is_glb:
            text = file.read(min(json_length, size))
            binary_start = file.tell() + CHUNK_HEADER_BYTES
        else:
            text = start + file.read()
            binary_start = None
    text = text.removeprefix(codecs.BOM_UTF8).rstrip(b"\0")
    return JsonPart(text, msgspec.json.decode(text, type=PartialGltf), binary_start)


def _links_by_file(path: Path, gltf: PartialGltf) -> dict[Path, FileLink]:
    links = {}
    for link in (gltf.buffers or []) + (gltf.images or []):
        if link.uri and not link.uri.startswith("data:"):
            name = unquote_to_bytes(link.uri.replace("\\", "/"))
            links[path.parent / os.fsdecode(name)] = link
    return links


def _is_early_bake(part: JsonPart) -> bool:
    """The first bakes have no checksum. Another tool shows in the generator's name, or in how it spells JSON."""
    if not str(part.gltf.asset.get("generator")).startswith("meshbake "):
        return False
    if not isinstance(part.record.get("error_bound"), float):  # JavaScript writes 0.0 as 0
        return False
    compact = msgspec.json.encode(msgspec.json.decode(part.text))
    if part.binary_start is None:
        return part.text.replace(b"\r\n", b"\n") == msgspec.json.format(compact) + b"\n"
    return part.text.rstrip(b" ") == compact
