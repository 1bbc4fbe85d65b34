"""Turns meshopt and Draco data into plain buffer views, in a document that is being read."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ..errors import MeshbakeError
from ..support import limits
from ..support.threads import in_threads
from .append import INDICES, VERTICES, add_accessor
from .document import Document, DracoStream
from .draco_header import stated_counts
from .extensions import DRACO, MESHOPT, extension, without_extension
from .formats import WIDTHS, Format, index_format
from .meshoptimizer import decode_view
from .primitives import POINTS, TRIANGLES
from .schema import Json, without_keys

MISCOUNT = 8  # times more that a stream may hold: encoders split vertices, and some exporters count them before that


class CompressedView(NamedTuple):
    number: int
    extension: str
    description: Json


class DracoPrimitive(NamedTuple):
    place: str
    item: Json
    view: int
    attribute_ids: dict[str, int]


def decode_meshopt(document: Document) -> None:
    views = document.items("bufferViews")
    packed = [
        CompressedView(number, name, description)
        for number, view in enumerate(views)
        if "extensions" in view
        for name in MESHOPT
        if (description := extension(view, name))
    ]
    if not packed:
        return
    document.codec = "meshopt"
    document.codec_extensions = frozenset(MESHOPT)
    decoded_bytes = sum(view.description["count"] * view.description["byteStride"] for view in packed)
    limits.DECODED_BYTES.check(decoded_bytes, "bufferViews")
    for number, name, description in packed:
        start = description.get("byteOffset", 0)
        data = document.buffers[description["buffer"]][start : start + description["byteLength"]]
        try:
            decoded = decode_view(data, description)
        except (ValueError, RuntimeError) as error:
            raise MeshbakeError(f"bufferViews[{number}]: damaged meshopt data ({error}). Export again.") from None
        views[number] = without_extension(views[number], name) | document.add_buffer(decoded)


def decode_draco(document: Document) -> None:
    packed = _draco_primitives(document)
    if not packed:
        return
    document.codec = "draco"
    document.codec_extensions = frozenset([DRACO])
    # The decoder allocates whatever a header asks for.
    sizes = {primitive.view: _checked_size(document, primitive) for primitive in packed}
    limits.DECODED_BYTES.check(sum(sizes.values()), "meshes")

    places = {primitive.view: primitive.place for primitive in packed}
    meshes = in_threads(lambda view: _decode(document.view_bytes(view), places[view]), list(places))
    mesh_of_view = dict(zip(places, meshes, strict=True))
    added: dict[Hashable, int] = {}
    for primitive in packed:
        plain = _plain_primitive(document, primitive, mesh_of_view[primitive.view], added)
        primitive.item.clear()
        primitive.item.update(plain)


def _draco_primitives(document: Document) -> list[DracoPrimitive]:
    found = []
    for mesh_number, mesh in enumerate(document.items("meshes")):
        for number, item in enumerate(mesh.get("primitives", ())):
            if "extensions" in item and (draco := extension(item, DRACO)):
                place = f"meshes[{mesh_number}].primitives[{number}]"
                found.append(DracoPrimitive(place, item, draco["bufferView"], draco["attributes"]))
    return found


def _damaged_draco(place: str, cause: object) -> MeshbakeError:
    return MeshbakeError(f"{place}: damaged Draco data ({cause}). Export again.")


def _checked_size(document: Document, primitive: DracoPrimitive) -> int:
    """The bytes that its stream decodes to. What the header states is held against what the accessors say."""
    try:
        stated = stated_counts(document.view_bytes(primitive.view))
    except ValueError as error:
        raise _damaged_draco(primitive.place, error) from None
    used = list(primitive.item["attributes"].values())
    if "indices" in primitive.item:
        used.append(primitive.item["indices"])
    accessors = [document.json["accessors"][index] for index in used]
    longest = max((accessor["count"] for accessor in accessors), default=0)
    if max(stated.vertices, stated.faces) > MISCOUNT * longest:
        raise _damaged_draco(primitive.place, "far more of it than its accessors count")
    vertex_width = sum(WIDTHS[accessor["type"]] for accessor in accessors)
    return 4 * (3 * stated.faces + stated.vertices * vertex_width)


def _decode(data: memoryview, place: str) -> Any:
    import DracoPy

    try:
        return DracoPy.decode(bytes(data))
    except Exception as error:  # the binding raises a dozen types
        raise _damaged_draco(place, error) from None


def _plain_primitive(document: Document, primitive: DracoPrimitive, mesh: Any, added: dict[Hashable, int]) -> Json:
    """`added` remembers accessors, so that primitives that shared data still do."""
    declared = primitive.item["attributes"]
    decoded = {
        name: _add_attribute(document, primitive, mesh, name, added)
        for name in declared
        if name in primitive.attribute_ids
    }
    if "POSITION" in decoded:
        document.draco[decoded["POSITION"]] = DracoStream(document.view_bytes(primitive.view), primitive.attribute_ids)
        document.declared[decoded["POSITION"]] = declared["POSITION"]
    plain = without_extension(primitive.item, DRACO) | {"attributes": declared | decoded}

    indices = np.asarray(getattr(mesh, "faces", ())).reshape(-1)
    if not len(indices):
        return without_keys(plain, "indices") | {"mode": POINTS}
    if primitive.view not in added:
        added[primitive.view] = add_accessor(document, indices, index_format(int(indices.max()) + 1), INDICES)
    return plain | {"indices": added[primitive.view], "mode": TRIANGLES}


def _add_attribute(
    document: Document, primitive: DracoPrimitive, mesh: Any, name: str, added: dict[Hashable, int]
) -> int:
    accessor = document.json["accessors"][primitive.item["attributes"][name]]
    form = Format.stated(accessor["componentType"], accessor["type"], accessor.get("normalized", False))
    unique_id = primitive.attribute_ids[name]
    key = primitive.view, unique_id, form
    if key not in added:
        attribute = mesh.get_attribute_by_unique_id(unique_id)
        values = attribute["data"] if attribute else None
        if values is None or not values.size or values.shape[1:] != (form.width,):
            raise MeshbakeError(f"{primitive.place}: its Draco data has no {form.type} for {name}. Export again.")
        if values.dtype.kind == "f":
            values = form.from_float(values)
        added[key] = add_accessor(document, values, form, VERTICES, bounded=name == "POSITION")
    return added[key]
