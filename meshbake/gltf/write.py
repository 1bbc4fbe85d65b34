"""From a Document to the files that hold it."""

import os
import re
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

import msgspec

from ..errors import MeshbakeError
from ..support import limits
from ..support.files import Pieces, size
from ..writing.checksums import checksum, sealed
from .container import BIN_CHUNK, CHUNK, HEADER, JSON_CHUNK, MAGIC
from .document import Document
from .extensions import KNOWN, MESHOPT, extension
from .images import known_kind
from .prune import Pruner
from .record import for_writing
from .schema import Json, copied

# What some system does not allow in a file name. Windows keeps a few names for devices.
UNFIT = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)


def encode_glb(document: Document) -> Pieces:
    """The file in pieces, so that the binary data is never copied."""
    json, binary = _one_buffer(document)
    return glb_pieces(_sealed_json(json, binary, {}), binary, _alignment(json))


def glb_pieces(text: bytes, binary: Pieces, alignment: int = 4) -> Pieces:
    text += b" " * (-(HEADER.size + CHUNK.size + len(text)) % alignment)
    pieces: Pieces = [CHUNK.pack(len(text), JSON_CHUNK), text]
    limits.FILE_BYTES.check(HEADER.size + size(pieces) + CHUNK.size + size(binary), "the baked GLB")
    if size(binary):
        pieces += [CHUNK.pack(size(binary), BIN_CHUNK), *binary]
    return [HEADER.pack(MAGIC, 2, HEADER.size + size(pieces)), *pieces]


def encode_gltf(document: Document, path: Path, keep_slots: bool) -> dict[Path, Pieces]:
    """The images, the .bin and the .gltf itself, in the order in which they should appear."""
    draft = document.draft(images=copied(document.items("images")))
    files: dict[Path, Pieces] = {}
    checksums: dict[str, str] = {}

    def add_side_file(name: str, content: Pieces) -> str:
        uri = quote(os.fsencode(name))
        files[path.parent / name] = content
        checksums[uri] = checksum(content)
        return uri

    taken: set[str] = set()
    for index, image in enumerate(draft.items("images")):
        data = draft.image_bytes(index)
        if not (kind := known_kind(data)):
            continue
        del image["bufferView"]
        stem = UNFIT.sub("_", normalize("NFC", Path(image.get("name", "")).stem))[:50] or f"image{index}"
        while stem.casefold() in taken:
            stem = f"{stem}-{index}"
        taken.add(stem.casefold())
        name = f"{path.stem}.textures/{stem}{kind.suffix}"
        image["uri"] = add_side_file(name, [data])
    pruner = Pruner(draft)
    if not keep_slots:
        pruner.remove("bufferViews")
    json, binary = _one_buffer(pruner.finish())
    if size(binary):
        json["buffers"][0]["uri"] = add_side_file(f"{path.stem}.bin", binary)
    return files | {path: [msgspec.json.format(_sealed_json(json, [], checksums)), b"\n"]}


def _sealed_json(json: Json, binary: Pieces, side_files: dict[str, str]) -> bytes:
    return sealed(msgspec.json.encode(json | {"asset": for_writing(json["asset"], side_files)}), binary)


def _alignment(json: Json) -> int:
    """Unknown extensions may hold 64-bit numbers. EXT_structural_metadata does, and asks this of the chunks too."""
    return 4 if KNOWN.issuperset(json.get("extensionsUsed", ())) else 8


def _one_buffer(document: Document) -> tuple[Json, Pieces]:
    binary: Pieces = []
    views = []
    length = 0
    decoded_length = 0
    alignment = _alignment(document.json)
    meshopt = next((name for name in MESHOPT if name in document.json.get("extensionsRequired", ())), "")
    for index, view in enumerate(document.items("bufferViews")):
        data = document.view_bytes(index)
        if "extensions" in view:
            _check_movable(view, index)
        view = view | {"buffer": 0, "byteOffset": length}
        if view.get("byteStride", 4) % 4 or view.get("byteStride") == 0:  # its accessors were repacked
            del view["byteStride"]
        if packed := extension(view, meshopt):
            place = {"buffer": 0, "byteOffset": length, "byteLength": len(data)}
            view |= {"buffer": 1, "byteOffset": decoded_length, "byteLength": packed["count"] * packed["byteStride"]}
            view["extensions"] = view["extensions"] | {meshopt: place | packed}
            decoded_length += view["byteLength"] + -view["byteLength"] % alignment
        views.append(view)
        binary += [data, bytes(-len(data) % alignment)]
        length += len(data) + len(binary[-1])
    buffer = next(iter(document.items("buffers")), {}) | {"byteLength": length}
    fallback = [{"byteLength": decoded_length, "extensions": {meshopt: {"fallback": True}}}] if decoded_length else []
    json = document.json | {"bufferViews": views, "buffers": [buffer, *fallback] if views else []}
    return {key: value for key, value in json.items() if value != [] or key == "extras"}, binary


def _check_movable(view: Json, index: int) -> None:
    for name, value in view["extensions"].items():
        if name not in KNOWN and isinstance(value, dict) and "buffer" in value:
            raise MeshbakeError(
                f"bufferViews[{index}]: the unknown extension {name:.80} points into a buffer, and a bake "
                f"rewrites those. Discard it with --drop-data {name:.80}"
            )
