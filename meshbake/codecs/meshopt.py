"""meshopt compression, as the EXT extension or its KHR successor.

It packs whole buffer views without loss. Its filters make rounded values pack better: the exponential one for
floats on a grid, and the octahedral one for directions.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ..gltf.append import INDICES
from ..gltf.document import Document, MeshoptFilter
from ..gltf.extensions import EXT_MESHOPT, KHR_MESHOPT, require_extension, with_extension
from ..gltf.formats import VEC2, VEC3, Format
from ..gltf.meshoptimizer import encode_view
from ..gltf.prune import Pruner
from ..gltf.schema import Json
from ..support.arrays import Array, members
from ..support.threads import in_threads
from .codec import Codec, Encoded, Encoding, Filtered, StoredAttribute, as_octahedral, on_grid

DESCRIPTION_BYTES = 130  # what the extension adds to the JSON of a view
SMALL_VIEW_BYTES = 2**17  # beside a larger view, its JSON weighs nothing
WIDEST_STRIDE = 256  # that the extension allows
# What the exponential filter can hold.
MANTISSA_LIMIT = 2**23
EXPONENT_LIMIT = 100


class AccessorView(NamedTuple):
    number: int
    accessors: Array  # that lie in it


class PackedView(NamedTuple):
    data: bytes
    description: Json  # the extension's object, less its place in a buffer


class ExtMeshopt(Codec):
    """Every loader that reads the KHR extension reads this one, and many read only this one."""

    name = "meshopt"
    extension = EXT_MESHOPT
    decoder = "meshopt"
    rounds_instances = True
    vertex_share = 0.3
    index_bytes = 0.25
    vertex_codec_version = 0

    def store_positions(self, points: Array, step: Array) -> StoredAttribute:
        return _with_exponents(points, step, VEC3)

    def store_directions(self, directions: Array, bits: int) -> StoredAttribute:
        return as_octahedral(directions, bits)

    def store_uvs(self, name: str, uvs: Array, step: Array, is_asked_for: bool) -> StoredAttribute:
        return _with_exponents(uvs, step, VEC2) if is_asked_for else StoredAttribute(uvs, VEC2)

    def store_instances(self, values: Array, step: Array) -> Filtered:
        return _exponential(values, np.log2(step))

    def filtered(self, values: Array, hint: Array) -> Filtered:
        if values.dtype == np.float32:
            return _exponential(values, hint)  # which rounds the vertices that were added since, too
        return Filtered(values, MeshoptFilter("OCTAHEDRAL", hint))

    def encode(self, encoding: Encoding) -> Encoded:
        """A packed view holds its compressed bytes. The writer gives it its place in the fallback buffer."""
        document = encoding.document if encoding.keep_slots else _join_small_views(encoding.document)
        draft = document.draft()
        views = _accessor_views(document)
        packed_views = in_threads(lambda view: _pack(document, view, self.vertex_codec_version), views)
        for view, packed in zip(views, packed_views, strict=True):
            plain = document.json["bufferViews"][view.number]
            if packed and len(packed.data) + DESCRIPTION_BYTES < plain["byteLength"]:
                moved = plain | draft.add_buffer(packed.data)
                draft.json["bufferViews"][view.number] = with_extension(moved, self.extension, packed.description)
                require_extension(draft.json, self.extension)
        return Encoded(draft, counted=encoding.document)


class KhrMeshopt(ExtMeshopt):
    extension = KHR_MESHOPT
    vertex_codec_version = 1


def _with_exponents(values: Array, step: Array, form: Format) -> StoredAttribute:
    """On the grid, with the exponent of each vertex as the hint if the exponential filter can hold them."""
    rounded = on_grid(values, step)
    exponents = np.log2(step)
    fits = np.abs(rounded / step).max() < MANTISSA_LIMIT and np.abs(exponents).max() < EXPONENT_LIMIT
    return StoredAttribute(rounded, form, hint=exponents.astype(np.int8) if fits else None)


def _exponential(values: Array, exponents: Array) -> Filtered:
    """On a grid of these powers of two, if the filter can hold that."""
    exponents = exponents.astype(np.int32)
    mantissas = np.rint(np.ldexp(values, -exponents))
    fits = np.abs(mantissas).max() < MANTISSA_LIMIT and np.abs(exponents).max() <= EXPONENT_LIMIT
    if not fits:
        return Filtered(values)
    rounded = np.ldexp(mantissas, exponents) + np.float32(0)  # adding zero turns -0.0 into 0.0
    words = (exponents << 24) | (mantissas.astype("<i4") & 0xFFFFFF)
    return Filtered(rounded, MeshoptFilter("EXPONENTIAL", words))


def _accessor_views(document: Document) -> list[AccessorView]:
    return [AccessorView(number, accessors) for number, accessors in members(document.accessors.view) if number >= 0]


def _join_small_views(document: Document) -> Document:
    """Makes one view of the small ones that pack alike, since each would cost more JSON than data."""
    alike: dict[Hashable, list[AccessorView]] = defaultdict(list)
    for view in _accessor_views(document):
        item = document.json["bufferViews"][view.number]
        if item["byteLength"] < SMALL_VIEW_BYTES:
            view_filter = document.filters.get(item["buffer"])
            form = document.accessors.format_id[view.accessors[0]]
            alike[item.get("target"), item.get("byteStride"), view_filter and view_filter.name, form].append(view)
    draft = document.draft()
    for views in alike.values():
        if len(views) > 1:
            _join_views(draft, document, views)
    pruner = Pruner(draft)
    pruner.remove("bufferViews")
    return pruner.finish()


def _join_views(draft: Document, document: Document, views: list[AccessorView]) -> None:
    """Each must hold nothing but accessors."""
    items = [document.json["bufferViews"][view.number] for view in views]
    contents = [document.view_bytes(view.number) for view in views]
    fields = {key: items[0][key] for key in ("target", "byteStride") if key in items[0]}
    joined = draft.add_view(b"".join(contents), **fields)
    if filters := [document.filters[item["buffer"]] for item in items if item["buffer"] in document.filters]:
        rows = np.concatenate([each.rows for each in filters])
        draft.filter_last_view(MeshoptFilter(filters[0].name, rows))

    start = 0
    for view, content in zip(views, contents, strict=True):
        for index in view.accessors.tolist():
            accessor = document.accessors.items[index] | {"bufferView": joined}
            if offset := start + accessor.get("byteOffset", 0):
                accessor["byteOffset"] = offset
            draft.json["accessors"][index] = accessor
        start += len(content)


def _pack(document: Document, view: AccessorView, version: int) -> PackedView | None:
    """None where the extension cannot describe the view."""
    item = document.json["bufferViews"][view.number]
    data = document.view_bytes(view.number)
    stride = item.get("byteStride") or int(document.accessors.size[view.accessors].max())
    holds_indices = item.get("target") == INDICES
    is_allowed = stride in (2, 4) if holds_indices else stride % 4 == 0 and stride <= WIDEST_STRIDE
    if not len(data) or len(data) % stride or not is_allowed:
        return None

    description: Json = {"byteStride": stride, "count": len(data) // stride}
    rows: Array
    if holds_indices:
        description["mode"] = "INDICES"
        rows = np.frombuffer(data, f"<u{stride}")
    else:
        description["mode"] = "ATTRIBUTES"
        rows = np.frombuffer(data, np.uint8).reshape(-1, stride)
    if view_filter := document.filters.get(item["buffer"]):
        description["mode" if holds_indices else "filter"] = view_filter.name
        rows = view_filter.rows
    return PackedView(encode_view(rows, description["mode"], version), description)
