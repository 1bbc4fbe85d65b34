"""From a file or bytes to a checked Document."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ..errors import MeshbakeError
from ..support import limits
from .checks import check_data
from .container import CUT_OFF, impostor, parse
from .decompress import decode_draco, decode_meshopt
from .document import Document
from .extensions import KNOWN, MESHOPT, extension
from .images import check_image, image_kind, known_kind
from .references import Finder, check_references, paths_to
from .schema import Gltf, Json, check_shape, tidy
from .side_files import DATA_URI, SideFiles, read_file

Decoder = Callable[[bytes, SideFiles], Document]


def read(
    source: Path | bytes, root: Path | None = None, folder: Path | None = None, decode: Decoder | None = None
) -> Document:
    """Whatever is returned is safe to index: every reference, range and vertex index has been checked.

    `folder` is where the side files of a source in bytes lie. `decode` is for formats other than glTF.
    """
    if isinstance(source, Path):
        data = _file_bytes(source)
        folder = source.parent
    else:
        data = source
    side_files = SideFiles(folder, root)
    document = (decode or _decode_gltf)(data, side_files)
    _embed_images(document, side_files)
    check_data(document)
    document.file_bytes = len(data) + sum(map(len, side_files.read.values()))
    document.sources = side_files.named | ({source: data} if isinstance(source, Path) else {})
    return document


def _file_bytes(path: Path) -> bytes:
    limit = limits.JSON_BYTES if path.suffix.lower() == ".gltf" else limits.FILE_BYTES
    try:
        return read_file(path, "the file", limit)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not a usable file name"
        raise MeshbakeError(f"cannot be read: {cause}. Check the path.") from None


def _decode_gltf(data: bytes, side_files: SideFiles) -> Document:
    json, binary = parse(data)
    json = _checked(json)
    document = Document(json, _load_buffers(json, binary, side_files))
    _join_buffers(json)
    decode_meshopt(document)
    decode_draco(document)
    return document


def _checked(json: Json) -> Json:
    required = json.get("extensionsRequired")
    for name in required if isinstance(required, list) else ():  # first, since one may change what is valid
        if isinstance(name, str) and name not in KNOWN:
            raise MeshbakeError(f"requires the extension {name:.80}, which meshbake cannot honour. Export without it.")
    if isinstance(json.get("nodes"), list):
        limits.NODES.check(len(json["nodes"]), "nodes")
    try:
        _check_json(json)
    except MeshbakeError:
        json = tidy(json)  # slow, so only for the files that need it
        _check_json(json)
    return json


def _check_json(json: Json) -> None:
    check_shape(json, Gltf)
    check_references(json)


def _load_buffers(json: Json, binary: memoryview | None, side_files: SideFiles) -> list[memoryview]:
    buffers = []
    for index, buffer in enumerate(json.get("buffers", ())):
        is_fallback = any(extension(buffer, name).get("fallback") for name in MESHOPT)
        if buffer.get("uri") and not is_fallback:
            buffers.append(memoryview(_load_buffer(json, index, side_files)))
        elif index == 0 and binary is not None:
            buffers.append(binary)
        else:
            buffers.append(memoryview(b""))
    return buffers


def _load_buffer(json: Json, index: int, side_files: SideFiles) -> bytes:
    buffer = json["buffers"][index]
    place = f"buffers[{index}].uri"
    data = side_files.load(buffer["uri"], place)
    if len(data) == buffer["byteLength"]:
        return data
    # Vertex data may by chance begin like an archive, so only a short file or a web page is taken for something else.
    if (len(data) < 200 or b"<" in data[:20]) and (cause := impostor(data)):
        raise MeshbakeError(f"{place}: {buffer['uri']!r:.200} {cause}")
    if len(data) < buffer["byteLength"] and len(data) < (needed := _end_of_views(json, index)):
        raise MeshbakeError(f"{place}: {buffer['uri']!r:.80} has {len(data):,} of {needed:,} bytes: it {CUT_OFF}")
    return data


def _end_of_views(json: Json, buffer: int) -> int:
    views = [view for view in json.get("bufferViews", ()) if view["buffer"] == buffer]
    return max((view.get("byteOffset", 0) + view["byteLength"] for view in views), default=0)


def _join_buffers(json: Json) -> None:
    """The output has one buffer, which inherits the extras and unknown extensions of all."""
    joined: Json = {}
    for buffer in reversed(json.pop("buffers", ())):
        if "extras" in buffer:
            joined["extras"] = buffer["extras"]
        if unknown := {name: value for name, value in buffer.get("extensions", {}).items() if name not in MESHOPT}:
            joined["extensions"] = joined.get("extensions", {}) | unknown
    if joined:
        json["buffers"] = [joined]


def _embed_images(document: Document, side_files: SideFiles) -> None:
    find = Finder(document.json)
    sampled = {index for path in paths_to("images") for index in find(path)}
    view_of_uri: dict[str, int] = {}  # three.js makes one texture of the images that share a URI, or a view
    for index, image in enumerate(document.items("images")):
        place = f"images[{index}]"
        must_be_known = index in sampled
        if "bufferView" in image:
            image.pop("uri", None)
        elif uri := image.pop("uri", None):
            if uri not in view_of_uri:
                view_of_uri[uri] = document.add_view(side_files.load(uri, f"{place}.uri"))
            image["bufferView"] = view_of_uri[uri]
            if not DATA_URI.match(uri):
                image.setdefault("name", PurePosixPath(unquote(uri).replace("\\", "/")).name)
                place = f"{place}.uri: {uri!r:.200}"
                must_be_known = True
        else:
            raise MeshbakeError(f"{place}: has neither a uri nor a bufferView. Export again.")
        data = document.image_bytes(index)
        if must_be_known or known_kind(data):  # else it is in a format that an unknown extension brings
            check_image(data, place)
            image["mimeType"] = image_kind(data).mime
