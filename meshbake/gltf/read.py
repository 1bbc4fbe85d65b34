"""From a file or bytes to a checked Document."""

from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ..errors import MeshbakeError
from . import limits
from .accessors import view_columns
from .container import impostor, parse
from .decompress import decode_draco, decode_meshopt
from .document import Document
from .extensions import INSTANCING, KNOWN, MESHOPT, extension, without_extension
from .images import image_kind, image_pixels
from .references import check_references
from .schema import Gltf, Json, check_shape, tidy
from .sidefiles import DATA_URI, SideFiles, read_file

FOREIGN_SUFFIXES = (".obj", ".ply", ".stl")
INSTANCE_TYPES = {"TRANSLATION": "VEC3", "ROTATION": "VEC4", "SCALE": "VEC3"}


def read(source: Path | bytes, root: Path | None = None) -> Document:
    """Whatever is returned is safe to index: every reference, range and vertex index has been checked."""
    try:
        data = source if isinstance(source, bytes) else read_file(source, "the file")
    except OSError as error:
        raise MeshbakeError(f"cannot be read: {error.strerror}. Check the path.") from None
    side_files = SideFiles(None if isinstance(source, bytes) else source.parent, root)
    if isinstance(source, Path) and source.suffix.lower() in FOREIGN_SUFFIXES:
        from .foreign.convert import convert

        document = convert(source, data, side_files)
    else:
        document = _decoded(data, side_files)
    _embed_images(document, side_files)
    _check_data(document)
    document.file_bytes = len(data) + sum(map(len, side_files.read.values()))
    document.sources = [*side_files.read, *([] if isinstance(source, bytes) else [source])]
    return document


def _decoded(data: bytes, side_files: SideFiles) -> Document:
    json, binary = parse(data)
    json = _checked(json)
    document = Document(json, _load_buffers(json, binary, side_files))
    decode_meshopt(document)
    view_columns(document.items("bufferViews"), document.buffers)
    decode_draco(document)
    return document


def _checked(json: Json) -> Json:
    if isinstance(json.get("nodes"), list):
        limits.NODES.check(len(json["nodes"]), "nodes")
    try:
        _check_json(json)
    except MeshbakeError:
        json = tidy(json)  # slow, so only for the files that need it
        _check_json(json)
    for name in json.get("extensionsRequired", ()):
        if name not in KNOWN:
            raise MeshbakeError(f"requires the extension {name:.80}, which meshbake cannot honour. Export without it.")
    return json


def _check_json(json: Json) -> None:
    check_shape(json, Gltf)
    check_references(json)


def _load_buffers(json: Json, binary: memoryview | None, side_files: SideFiles) -> list[memoryview]:
    buffers = []
    for index, buffer in enumerate(json.pop("buffers", ())):
        place = f"buffers[{index}].uri"
        if any(extension(buffer, name).get("fallback") for name in MESHOPT) or not buffer.get("uri"):
            buffers.append(binary if index == 0 and binary is not None else memoryview(b""))
            continue
        data = side_files.load(buffer["uri"], place)
        if len(data) != buffer["byteLength"] and (cause := impostor(data)) and (len(data) < 200 or b"<" in data[:20]):
            raise MeshbakeError(f"{place}: {buffer['uri']!r:.200} {cause}")
        buffers.append(memoryview(data))
    return buffers


def _embed_images(document: Document, side_files: SideFiles) -> None:
    for index, image in enumerate(document.items("images")):
        place = f"images[{index}]"
        if "bufferView" in image:
            image.pop("uri", None)
        elif uri := image.pop("uri", None):
            image["bufferView"] = document.add_view(side_files.load(uri, f"{place}.uri"))
            if not DATA_URI.match(uri):
                image.setdefault("name", PurePosixPath(unquote(uri).replace("\\", "/")).name)
                place = f"{place}.uri: {uri!r:.200}"
        else:
            raise MeshbakeError(f"{place}: has neither a uri nor a bufferView. Export again.")
        data = document.view_bytes(image["bufferView"])
        limits.IMAGE_PIXELS.check(image_pixels(data, place), place)
        image["mimeType"] = image_kind(data).mime


def _check_data(document: Document) -> None:
    nodes, accessors, _ = document.items("nodes"), document.accessors, document.parents  # each checks as it is built
    document.primitives.check_indices(accessors)
    for index in [i for i, node in enumerate(nodes) if "extensions" in node and INSTANCING in node["extensions"]]:
        attributes = extension(nodes[index], INSTANCING)["attributes"]
        place = f"nodes[{index}].extensions.{INSTANCING}.attributes"
        if not attributes or "mesh" not in nodes[index]:
            nodes[index] = without_extension(nodes[index], INSTANCING)
        elif len({accessors.count[accessor] for accessor in attributes.values()}) > 1:
            raise MeshbakeError(f"{place}: differ in length. Export again.")
        for name, kind in INSTANCE_TYPES.items():
            if name in attributes and accessors.format(attributes[name]).type != kind:
                raise MeshbakeError(f"{place}.{name}: is not {kind}. Export again.")
