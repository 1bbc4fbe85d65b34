"""From a Document to the files that hold it."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import quote

import msgspec

from ..errors import MeshbakeError
from ..support import limits
from ..support.files import Pieces, size
from ..writing.checksums import checksum, sealed
from .container import BIN_CHUNK, CHUNK, HEADER, JSON_CHUNK, MAGIC
from .document import Document
from .extensions import KNOWN, MESHOPT, extension, with_extension
from .images import known_kind
from .prune import Pruner
from .record import for_writing
from .schema import Json, copied

# What some system does not allow in a file name. Windows keeps a few names for devices.
UNFIT = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)
LONGEST_STEM = 50  # characters, so that an image's name stays within the 255 bytes of most file systems
DATA_BUFFER = 0
FALLBACK_BUFFER = 1  # meshopt's: it has no bytes in the file, and its views are decoded into it


class Joined(NamedTuple):
    """A document whose views all lie in one buffer."""

    json: Json
    binary: Pieces


def encode_glb(document: Document) -> Pieces:
    """The file in pieces, so that the binary data is never copied."""
    json, binary = _in_one_buffer(document)
    return glb_pieces(_sealed_json(json, binary, side_files={}), binary, _alignment(json))


def glb_pieces(text: bytes, binary: Pieces, alignment: int = 4) -> Pieces:
    text += b" " * _padding(HEADER.size + CHUNK.size + len(text), alignment)
    chunks: Pieces = [CHUNK.pack(len(text), JSON_CHUNK), text]
    binary_bytes = size(binary)
    limits.FILE_BYTES.check(HEADER.size + size(chunks) + CHUNK.size + binary_bytes, "the baked GLB")
    if binary_bytes:
        chunks += [CHUNK.pack(binary_bytes, BIN_CHUNK), *binary]
    return [HEADER.pack(MAGIC, 2, HEADER.size + size(chunks)), *chunks]


def encode_gltf(document: Document, path: Path, keep_slots: bool) -> dict[Path, Pieces]:
    """The images, the .bin and the .gltf itself, in the order in which they should appear."""
    draft = document.draft(images=copied(document.items("images")))
    side_files = _move_images_out(draft, folder=f"{path.stem}.textures")
    pruner = Pruner(draft)
    if not keep_slots:
        pruner.remove("bufferViews")
    json, binary = _in_one_buffer(pruner.finish())
    if size(binary):
        name = f"{path.stem}.bin"
        side_files[name] = binary
        json["buffers"][DATA_BUFFER]["uri"] = _uri(name)

    checksums = {_uri(name): checksum(content) for name, content in side_files.items()}
    text = msgspec.json.format(_sealed_json(json, [], checksums))
    files = {path.parent / name: content for name, content in side_files.items()}
    return files | {path: [text, b"\n"]}


def _uri(name: str) -> str:
    return quote(os.fsencode(name))


def _move_images_out(draft: Document, folder: str) -> dict[str, Pieces]:
    """Gives each image of a known kind a URI in place of its view. Returns their files, by name."""
    files: dict[str, Pieces] = {}
    taken: set[str] = set()
    for index, image in enumerate(draft.items("images")):
        data = draft.image_bytes(index)
        if kind := known_kind(data):
            stem = _free_stem(image, index, taken)
            taken.add(stem.casefold())
            name = f"{folder}/{stem}{kind.suffix}"
            files[name] = [data]
            del image["bufferView"]
            image["uri"] = _uri(name)
    return files


def _free_stem(image: Json, index: int, taken: set[str]) -> str:
    own = normalize("NFC", Path(image.get("name", "")).stem)
    stem = UNFIT.sub("_", own)[:LONGEST_STEM] or f"image{index}"
    while stem.casefold() in taken:
        stem = f"{stem}-{index}"
    return stem


def _sealed_json(json: Json, binary: Pieces, side_files: dict[str, str]) -> bytes:
    text = msgspec.json.encode(json | {"asset": for_writing(json["asset"], side_files)})
    return sealed(text, binary)


def _alignment(json: Json) -> int:
    """Unknown extensions may hold 64-bit numbers. EXT_structural_metadata does, and asks this of the chunks too."""
    return 4 if KNOWN.issuperset(json.get("extensionsUsed", ())) else 8


def _padding(length: int, alignment: int) -> int:
    return -length % alignment


def _in_one_buffer(document: Document) -> Joined:
    alignment = _alignment(document.json)
    required = document.json.get("extensionsRequired", ())
    meshopt = next((name for name in MESHOPT if name in required), "")
    binary: Pieces = []
    views = []
    length = 0
    fallback_length = 0
    for index, view in enumerate(document.items("bufferViews")):
        data = document.view_bytes(index)
        view = _moved(view, index, length)
        if extension(view, meshopt):
            view = _in_fallback_buffer(view, meshopt, fallback_length)
            fallback_length += view["byteLength"] + _padding(view["byteLength"], alignment)
        views.append(view)
        padding = bytes(_padding(len(data), alignment))
        binary += [data, padding]
        length += len(data) + len(padding)

    inherited = next(iter(document.items("buffers")), {})  # its extras and unknown extensions
    buffers = [inherited | {"byteLength": length}] if views else []
    if fallback_length:
        buffers.append({"byteLength": fallback_length, "extensions": {meshopt: {"fallback": True}}})
    json = document.json | {"bufferViews": views, "buffers": buffers}
    without_empty_lists = {key: value for key, value in json.items() if value != [] or key == "extras"}
    return Joined(without_empty_lists, binary)


def _moved(view: Json, index: int, offset: int) -> Json:
    if "extensions" in view:
        _check_movable(view, index)
    view = view | {"buffer": DATA_BUFFER, "byteOffset": offset}
    stride = view.get("byteStride", 4)
    if stride == 0 or stride % 4:  # which is not valid, so its accessors were repacked
        del view["byteStride"]
    return view


def _in_fallback_buffer(view: Json, meshopt: str, offset: int) -> Json:
    """The extension takes over the view's place, and the view describes the decoded bytes."""
    description = extension(view, meshopt)
    packed = {key: view[key] for key in ("buffer", "byteOffset", "byteLength")}
    decoded_length = description["count"] * description["byteStride"]
    decoded = {"buffer": FALLBACK_BUFFER, "byteOffset": offset, "byteLength": decoded_length}
    return with_extension(view | decoded, meshopt, packed | description)


def _check_movable(view: Json, index: int) -> None:
    for name, value in view["extensions"].items():
        if name not in KNOWN and isinstance(value, dict) and "buffer" in value:
            raise MeshbakeError(
                f"bufferViews[{index}]: the unknown extension {name:.80} points into a buffer, and a bake "
                f"rewrites those. Discard it with --drop-data {name:.80}"
            )
