"""From a Document to the files that hold it."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote

import msgspec

from ..errors import MeshbakeError
from . import limits
from .container import BIN_CHUNK, CHUNK, HEADER, JSON_CHUNK, MAGIC
from .document import Document
from .extensions import KNOWN
from .images import known_kind
from .prune import Pruner
from .schema import Json, copied

Pieces = list[bytes | memoryview]
# What some system does not allow in a file name. Windows keeps a few names for devices.
UNFIT = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*]|^\.|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)


def encode_glb(document: Document) -> Pieces:
    """The file in pieces, so that the binary data is never copied."""
    json, binary = _one_buffer(document)
    text = msgspec.json.encode(json)
    text += b" " * (-len(text) % 4)
    pieces: Pieces = [CHUNK.pack(len(text), JSON_CHUNK), text]
    limits.FILE_BYTES.check(HEADER.size + size(pieces) + CHUNK.size + size(binary), "the baked GLB")
    if size(binary):
        pieces += [CHUNK.pack(size(binary), BIN_CHUNK), *binary]
    return [HEADER.pack(MAGIC, 2, HEADER.size + size(pieces)), *pieces]


def encode_gltf(document: Document, path: Path, keep_slots: bool) -> dict[Path, Pieces]:
    """The images, the .bin and the .gltf itself, in the order in which they should appear."""
    draft = document.draft(images=copied(document.items("images")))
    files: dict[Path, Pieces] = {}
    taken: set[str] = set()
    for index, image in enumerate(draft.items("images")):
        data = draft.view_bytes(image["bufferView"])
        if not (kind := known_kind(data)):
            continue
        del image["bufferView"]
        stem = UNFIT.sub("_", normalize("NFC", Path(image.get("name", "")).stem))[:50] or f"image{index}"
        while stem.casefold() in taken:
            stem = f"{stem}-{index}"
        taken.add(stem.casefold())
        name = f"{path.stem}.textures/{stem}{kind.suffix}"
        image["uri"], files[path.parent / name] = quote(os.fsencode(name)), [data]
    pruner = Pruner(draft)
    if not keep_slots:
        pruner.remove("bufferViews")
    json, binary = _one_buffer(pruner.finish())
    if size(binary):
        json["buffers"][0]["uri"], files[path.with_suffix(".bin")] = quote(os.fsencode(f"{path.stem}.bin")), binary
    return files | {path: [msgspec.json.format(msgspec.json.encode(json)), b"\n"]}


def size(pieces: Pieces) -> int:
    return sum(map(len, pieces))


def _one_buffer(document: Document) -> tuple[Json, Pieces]:
    binary: Pieces = []
    views, length = [], 0
    for index, view in enumerate(document.items("bufferViews")):
        data = document.view_bytes(index)
        if "extensions" in view:
            _check_movable(view, index)
        view = view | {"buffer": 0, "byteOffset": length}
        if view.get("byteStride", 4) % 4 or view.get("byteStride") == 0:  # its accessors were repacked
            del view["byteStride"]
        views.append(view)
        binary += [data, bytes(-len(data) % 4)]
        length += len(data) + len(binary[-1])
    buffer = next(iter(document.items("buffers")), {}) | {"byteLength": length}
    json = document.json | {"bufferViews": views, "buffers": [buffer] if views else []}
    return {key: value for key, value in json.items() if value != [] or key == "extras"}, binary


def _check_movable(view: Json, index: int) -> None:
    for name, value in view["extensions"].items():
        if name not in KNOWN and isinstance(value, dict) and "buffer" in value:
            raise MeshbakeError(
                f"bufferViews[{index}]: the unknown extension {name:.80} points into a buffer, and a bake "
                f"rewrites those. Discard it with --drop-data {name:.80}"
            )


def write_files(files: dict[Path, Pieces], inputs: Iterable[Path]) -> None:
    """Writes beside each target and renames once all are whole, so a failure leaves earlier files as they were."""
    drafts = {path: path.with_name(f".{os.urandom(6).hex()}.meshbake") for path in files}
    path = next(iter(files))
    new_folders: set[Path] = set()
    try:
        guarded = {(stat.st_dev, stat.st_ino) for stat in (file.stat() for file in inputs if file.exists())}
        for path in files:
            if path.exists() and (path.stat().st_dev, path.stat().st_ino) in guarded:
                raise MeshbakeError(f"{path}: is an input, and inputs are never overwritten. Choose another output.")
            if path.exists() and not path.is_file():
                raise MeshbakeError(f"{path}: is a folder or a device. Name a file as the output.")
        for path, pieces in files.items():
            new_folders |= {folder for folder in path.parents if not folder.exists()}
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("xb") as file:
                file.writelines(pieces)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise MeshbakeError(f"{path}: cannot be written: {error.strerror}. Mend that or write elsewhere.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # after a success none is empty
                folder.rmdir()
