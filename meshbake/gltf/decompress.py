"""Turns meshopt and Draco data into plain buffer views, in a document that is being read."""

from typing import Any

import numpy as np

from ..errors import MeshbakeError
from ..support import limits
from ..support.threads import in_threads
from .append import INDICES, VERTICES, add_accessor
from .document import Document, DracoStream
from .draco_header import stated_counts
from .extensions import DRACO, MESHOPT, extension, without_extension
from .formats import FLOAT, UINT, USHORT, WIDTHS, Format
from .meshoptimizer import decode_view
from .primitives import POINTS, TRIANGLES
from .schema import Json

MISCOUNT = 8  # encoders split vertices, and some exporters count them before that


def decode_meshopt(document: Document) -> None:
    views = document.items("bufferViews")
    packed = [(i, name) for i, v in enumerate(views) if "extensions" in v for name in MESHOPT if extension(v, name)]
    layouts = [extension(views[index], name) for index, name in packed]
    limits.DECODED_BYTES.check(sum(layout["count"] * layout["byteStride"] for layout in layouts), "bufferViews")
    for (index, name), layout in zip(packed, layouts, strict=True):
        start = layout.get("byteOffset", 0)
        try:
            data = decode_view(document.buffers[layout["buffer"]][start : start + layout["byteLength"]], layout)
        except (ValueError, RuntimeError) as error:
            raise MeshbakeError(f"bufferViews[{index}]: damaged meshopt data ({error}). Export again.") from None
        document.codec = "meshopt"
        document.codec_extensions = frozenset(MESHOPT)
        document.buffers.append(data)
        place = {"buffer": len(document.buffers) - 1, "byteOffset": 0, "byteLength": len(data)}
        views[index] = without_extension(views[index], name) | place


def decode_draco(document: Document) -> None:
    packed = [
        (f"meshes[{m}].primitives[{p}]", mesh["primitives"], p)
        for m, mesh in enumerate(document.items("meshes"))
        for p, primitive in enumerate(mesh.get("primitives", ()))
        if "extensions" in primitive and extension(primitive, DRACO)
    ]
    if not packed:
        return
    document.codec = "draco"
    document.codec_extensions = frozenset([DRACO])
    places = {extension(siblings[p], DRACO)["bufferView"]: place for place, siblings, p in packed}
    _check_sizes(document, [(place, siblings[p]) for place, siblings, p in packed])
    meshes = in_threads(lambda view: _decode(document.view_bytes(view), places[view]), list(places))
    decoded = dict(zip(places, meshes, strict=True))
    added: dict[tuple[Any, ...], int] = {}
    for place, siblings, p in packed:
        siblings[p] = _plain_primitive(document, siblings[p], decoded, added, place)


def _check_sizes(document: Document, primitives: list[tuple[str, Json]]) -> None:
    """The decoder allocates whatever its header asks for, so that is held against what the accessors say."""
    sizes = {}
    for place, primitive in primitives:
        view = extension(primitive, DRACO)["bufferView"]
        try:
            vertices, faces = stated_counts(document.view_bytes(view))
        except ValueError as error:
            raise MeshbakeError(f"{place}: damaged Draco data ({error}). Export again.") from None
        used = [*primitive["attributes"].values(), *([primitive["indices"]] if "indices" in primitive else [])]
        declared = [document.json["accessors"][index] for index in used]
        if max(vertices, faces) > MISCOUNT * max((accessor["count"] for accessor in declared), default=0):
            raise MeshbakeError(f"{place}: damaged Draco data (far more of it than its accessors count). Export again.")
        sizes[view] = 4 * (3 * faces + vertices * sum(WIDTHS[accessor["type"]] for accessor in declared))
    limits.DECODED_BYTES.check(sum(sizes.values()), "meshes")


def _decode(data: memoryview, place: str) -> Any:
    import DracoPy

    try:
        return DracoPy.decode(bytes(data))
    except Exception as error:  # the binding raises a dozen types
        raise MeshbakeError(f"{place}: damaged Draco data ({error}). Export again.") from None


def _plain_primitive(
    document: Document, primitive: Json, decoded: dict[int, Any], added: dict[tuple[Any, ...], int], place: str
) -> Json:
    """`added` remembers accessors, so that primitives that shared data still do."""
    draco = extension(primitive, DRACO)
    view = draco["bufferView"]
    attributes = dict(primitive["attributes"])
    for name in [name for name in attributes if name in draco["attributes"]]:
        declared = document.json["accessors"][attributes[name]]
        unique_id = draco["attributes"][name]
        component = declared["componentType"]
        form = Format(component, declared["type"], declared.get("normalized", False) and component != FLOAT)
        if (view, unique_id, form) not in added:
            found = decoded[view].get_attribute_by_unique_id(unique_id)
            values = found and found["data"]
            if values is None or not values.size or values.shape[1:] != (form.width,):
                raise MeshbakeError(f"{place}: its Draco data has no {form.type} for {name}. Export again.")
            values = form.from_float(values) if values.dtype.kind == "f" else values
            added[view, unique_id, form] = add_accessor(document, values, form, VERTICES, name == "POSITION")
        attributes[name] = added[view, unique_id, form]
    if "POSITION" in draco["attributes"].keys() & attributes.keys():
        document.draco[attributes["POSITION"]] = DracoStream(document.view_bytes(view), draco["attributes"])
        document.declared[attributes["POSITION"]] = primitive["attributes"]["POSITION"]
    plain = without_extension(primitive, DRACO) | {"attributes": attributes}
    faces = np.asarray(getattr(decoded[view], "faces", ())).reshape(-1)
    if not len(faces):
        return {key: value for key, value in plain.items() if key != "indices"} | {"mode": POINTS}
    if (view,) not in added:
        form = Format(USHORT if faces.max() < 0xFFFF else UINT, "SCALAR")
        added[view,] = add_accessor(document, faces, form, INDICES)
    return plain | {"indices": added[view,], "mode": TRIANGLES}
