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
# For `_depth`: an opening bracket becomes 1, a closing one -1, a quote 0, and all else goes.
DEPTH_STEPS = bytes.maketrans(b'[{]}"', b"\x01\x01\xff\xff\x00")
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
    """What to tell the user, if these bytes are one of the things that get mistaken for an asset."""
    start = bytes(data[:200])
    return next((cause for pattern, cause in IMPOSTORS.items() if re.match(pattern, start)), None)


def parse(data: bytes) -> tuple[Json, memoryview | None]:
    """The JSON, and the binary chunk if there is one."""
    text, binary = _chunks(data) if data.startswith(MAGIC) else (data, None)
    text = text.removeprefix(codecs.BOM_UTF8)
    if not re.match(rb"\s*\{", text):
        raise MeshbakeError(impostor(data) or "is not a glTF file. Export the scene as .glb or .gltf.")
    _check_limits(text)
    json = _decode_json(text)
    _check_version(json)
    return json, binary


def _check_limits(text: bytes) -> None:
    limits.JSON_BYTES.check(len(text), "the JSON")
    limits.JSON_DEPTH.check(_depth(text), "the JSON")
    if len(text) > limits.JSON_VALUES.most:  # each takes a byte at least
        values = text.count(b",") + text.count(b"[") + text.count(b"{")
        limits.JSON_VALUES.check(values, "the JSON")


def _decode_json(text: bytes) -> Json:
    try:
        json: Json = msgspec.json.decode(memoryview(text)[: _end_before_padding(text)])
    except UnicodeDecodeError:
        raise MeshbakeError(NOT_UTF8) from None
    except msgspec.DecodeError as error:
        raise MeshbakeError(_json_fault(text, str(error))) from None
    return json


def _check_version(json: Json) -> None:
    asset = json.get("asset")
    version = str(asset.get("version", "2.0")) if isinstance(asset, dict) else None
    if isinstance(json.get("meshes"), dict) and version != "2.0":  # glTF 1.0 keys its collections by name
        raise MeshbakeError(OLD_VERSION)
    if version is None:
        raise MeshbakeError('is JSON but not glTF: it has no "asset". Export the scene as .glb or .gltf.')
    if version.startswith("1"):
        raise MeshbakeError(OLD_VERSION)
    if not version.startswith("2"):
        raise MeshbakeError(f"is glTF {version:.20}. Export it as 2.0.")


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    if len(data) < HEADER.size + CHUNK.size:
        raise MeshbakeError(CUT_OFF)
    _, version, length = HEADER.unpack_from(data)
    if version != 2:
        raise MeshbakeError(OLD_VERSION if version == 1 else f"is GLB version {version}. Export it as glTF 2.0.")
    chunks: dict[bytes, memoryview] = {}
    end = HEADER.size
    while end + CHUNK.size <= min(length, len(data)) and BIN_CHUNK not in chunks:
        size, chunk_type = CHUNK.unpack_from(data, end)
        if chunk_type not in (JSON_CHUNK, BIN_CHUNK):
            break
        start = end + CHUNK.size
        end = start + size
        if end > len(data):
            raise MeshbakeError(f"has {len(data):,} of its {end:,} or more bytes: it {CUT_OFF}")
        chunks.setdefault(chunk_type, memoryview(data)[start:end])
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
    marks = np.frombuffer(text.translate(DEPTH_STEPS, NOT_STRUCTURE), np.int8)
    in_string = np.logical_xor.accumulate(marks == 0)
    brackets = marks[(marks != 0) & ~in_string]
    return int(np.cumsum(brackets, dtype=np.int32).max(initial=0))


def _json_fault(text: bytes, message: str) -> str:
    """What to tell the user, from the message of the parser."""
    if "UTF-8" in message:
        return NOT_UTF8
    found = re.search(r"\(byte (\d+)\)", message)
    if not found:
        return CUT_OFF if "truncated" in message else f"has a fault in its JSON: {message}. Export it again."
    at = int(found[1])
    line = text.count(b"\n", 0, at) + 1
    column = at - text.rfind(b"\n", 0, at)
    place = f"JSON line {line}, column {column}"
    before = text[max(at - 40, 0) : at + 1]
    after = text[max(at - 1, 0) : at + 8].lstrip(b":[, ")
    if re.match(rb"(?i)[-+ ]?(nan|inf)", after):
        return f"{place}: NaN or Infinity is not a JSON number. Mend that value in the scene and export again."
    if re.search(rb":\s*-?\d+,\s*\d$", before):
        return f"{place}: a number has a decimal comma. Export again with a decimal point in the system's locale."
    problem = message[: found.start()].removeprefix("JSON is malformed: ").strip()
    return f"{place}: {problem}. Mend it or export again."
