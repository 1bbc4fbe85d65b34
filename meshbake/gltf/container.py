"""The bytes of a .glb or .gltf file, split into JSON and binary data."""

import codecs
import re
import struct

import msgspec
import numpy as np

from ..errors import MeshbakeError
from ..support import limits
from .schema import Json

MAGIC = b"glTF"
JSON_CHUNK = b"JSON"
BIN_CHUNK = b"BIN\0"
HEADER = struct.Struct("<4sII")
CHUNK = struct.Struct("<I4s")
STEPS = bytes.maketrans(b'[{]}"', b"\x01\x01\xff\xff\x00")
NOT_STRUCTURE = bytes(set(range(256)) - set(b'[{]}"'))
OLD_VERSION = "is glTF 1.0. Export it as glTF 2.0, or convert it with gltf-pipeline."
NOT_UTF8 = "has text that is not UTF-8. Save or export it as UTF-8."
CUT_OFF = "is cut off. Copy, download or export it again."
# What people hand over by mistake, by how the bytes begin.
IMPOSTORS = {
    rb"version https://git-lfs": "is a Git LFS pointer, not the file itself. Run `git lfs pull`.",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|!--|html|head)": "is a saved web page. Download the raw file instead.",
    rb"\xff\xfe|\xfe\xff": "is UTF-16 text. Save it as UTF-8.",
    rb"PK\x03\x04|\x1f\x8b": "is a compressed archive. Unpack it first.",
    rb"BLENDER|Kaydara FBX|; FBX": "is a Blender or FBX file. Export it as glTF 2.0.",
    rb"\Z": "is empty. Copy, download or export it again.",
}


def impostor(data: bytes | memoryview) -> str | None:
    return next((cause for start, cause in IMPOSTORS.items() if re.match(start, bytes(data[:200]))), None)


def parse(data: bytes) -> tuple[Json, memoryview | None]:
    """The JSON, and the binary chunk if there is one."""
    text, binary = _chunks(data) if data.startswith(MAGIC) else (data, None)
    text = text.removeprefix(codecs.BOM_UTF8)
    if not re.match(rb"\s*\{", text):
        raise MeshbakeError(impostor(data) or "is not a glTF file. Export the scene as .glb or .gltf.")
    limits.JSON_BYTES.check(len(text), "the JSON")
    limits.JSON_DEPTH.check(_depth(text), "the JSON")
    if len(text) > limits.JSON_VALUES.most:  # each takes a byte at least
        limits.JSON_VALUES.check(sum(map(text.count, (b",", b"[", b"{"))), "the JSON")
    try:
        json: Json = msgspec.json.decode(memoryview(text)[: _end_before_padding(text)])
    except UnicodeDecodeError:
        raise MeshbakeError(NOT_UTF8) from None
    except msgspec.DecodeError as error:
        raise MeshbakeError(_json_fault(text, str(error))) from None
    asset = json.get("asset")
    version = str(asset.get("version", "2.0")) if isinstance(asset, dict) else None
    if isinstance(json.get("meshes"), dict) and version != "2.0":
        raise MeshbakeError(OLD_VERSION)
    if version is None:
        raise MeshbakeError('is JSON but not glTF: it has no "asset". Export the scene as .glb or .gltf.')
    if not version.startswith("2"):
        raise MeshbakeError(OLD_VERSION if version.startswith("1") else f"is glTF {version:.20}. Export it as 2.0.")
    return json, binary


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    if len(data) < HEADER.size + CHUNK.size:
        raise MeshbakeError(CUT_OFF)
    _, version, length = HEADER.unpack_from(data)
    if version != 2:
        raise MeshbakeError(OLD_VERSION if version == 1 else f"is GLB version {version}. Export it as glTF 2.0.")
    chunks: dict[bytes, memoryview] = {}
    at = HEADER.size
    while at + CHUNK.size <= min(length, len(data)) and BIN_CHUNK not in chunks:
        size, kind = CHUNK.unpack_from(data, at)
        at += CHUNK.size + size
        if kind not in (JSON_CHUNK, BIN_CHUNK):
            break
        if at > len(data):
            raise MeshbakeError(f"has {len(data):,} of its {at:,} or more bytes: it {CUT_OFF}")
        chunks.setdefault(kind, memoryview(data)[at - size : at])
    if JSON_CHUNK not in chunks:
        raise MeshbakeError("is a GLB without a JSON chunk. Export it again.")
    if BIN_CHUNK not in chunks and length > len(data):
        raise MeshbakeError(CUT_OFF)
    return bytes(chunks[JSON_CHUNK]), chunks.get(BIN_CHUNK)


def _end_before_padding(text: bytes) -> int:
    """Without a copy of what may be many megabytes."""
    tail = text[text.rfind(b"}") :]
    return len(text) - len(tail) + len(tail.rstrip(b"\0 \t\r\n\x1a"))


def _depth(text: bytes) -> int:
    """How deeply the JSON nests, found without parsing it."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(text.translate(STEPS, NOT_STRUCTURE), np.int8)
    in_string = np.logical_xor.accumulate(marks == 0)
    return int(np.cumsum(marks[(marks != 0) & ~in_string], dtype=np.int32).max(initial=0))


def _json_fault(text: bytes, message: str) -> str:
    if "UTF-8" in message:
        return NOT_UTF8
    found = re.search(r"\(byte (\d+)\)", message)
    if not found:
        return CUT_OFF if "truncated" in message else f"has a fault in its JSON: {message}. Export it again."
    at = int(found[1])
    line = text.count(b"\n", 0, at) + 1
    place = f"JSON line {line}, column {at - text.rfind(10, 0, at)}"
    if re.match(rb"(?i)[-+ ]?(nan|inf)", text[max(at - 1, 0) : at + 8].lstrip(b":[, ")):
        return f"{place}: NaN or Infinity is not a JSON number. Mend that value in the scene and export again."
    if re.search(rb":\s*-?\d+,\s*\d$", text[max(at - 40, 0) : at + 1]):
        return f"{place}: a number has a decimal comma. Export again with a decimal point in the system's locale."
    return f"{place}: {message[: found.start()].removeprefix('JSON is malformed: ').strip()}. Mend it or export again."
