"""Copies source accessors into views of their own: aligned, with true bounds, and without stray bytes."""

import numpy as np

from ..support.arrays import Array, distinct, group, ints, lookup, mask, members
from .append import INDICES, VERTICES, add_accessors, add_sparse_accessor, is_mostly_zero, min_and_max
from .document import Document
from .formats import MOST_SHORT_VERTICES, USHORT, Format
from .references import Finder
from .schema import Json, without_keys

PRIMITIVES = "meshes.*.primitives.*"
MUST_HAVE_BOUNDS = (
    f"{PRIMITIVES}.attributes.POSITION",
    f"{PRIMITIVES}.targets.*.POSITION",
    "animations.*.samplers.*.input",
)
STORAGE_KEYS = ("bufferView", "byteOffset", "sparse", "min", "max")
NO_TARGET = 0
NO_BOUNDS = [[np.nan] * 3] * 2


def repack(draft: Document, source: Document, ids: Array, to_narrow: Array | tuple[()] = ()) -> None:
    """Replaces these accessors of the draft, which are still the source's. Equal contents are stored once.

    `to_narrow` are those among them that hold indices, and get 16 bits.
    """
    accessors = source.accessors
    items = draft.items("accessors")
    find = Finder(draft.json)
    target = np.full(len(items), NO_TARGET)
    target[find(f"{PRIMITIVES}.attributes.*")] = VERTICES
    target[find(f"{PRIMITIVES}.targets.*.*")] = VERTICES
    target[find(f"{PRIMITIVES}.indices")] = INDICES
    bounded = mask(len(items), [index for path in MUST_HAVE_BOUNDS for index in find(path)])

    has_view = (accessors.view[ids] >= 0) & (accessors.count[ids] > 0)
    for index in ids[~has_view].tolist():
        items[index] = _without_view(draft, source, index, bounded[index])
    ids = ids[has_view]

    # Sparse targets may all lie over one view of zeros.
    stay_sparse = [index for index in ids[accessors.sparse[ids]].tolist() if is_mostly_zero(accessors.read(index))]
    for index in stay_sparse:
        add_sparse_accessor(draft, accessors.read(index), accessors.format(index), bounded[index])
        items[index] = _description(items[index]) | items.pop()
    ids = ids[~np.isin(ids, stay_sparse)]

    narrows = np.isin(ids, to_narrow)
    alike = group(accessors.format_id[ids], target[ids], bounded[ids], narrows)
    for _, rows in members(alike.ids):
        first = ids[rows[0]]
        form = Format(USHORT, "SCALAR") if narrows[rows[0]] else accessors.format(first)
        _into_one_view(draft, source, ids[rows], form, int(target[first]), bounded[first])


def wide_indices(source: Document, primitives: Array) -> Array:
    """The accessors of these primitives' indices that have 32 bits where 16 would do."""
    indices = source.primitives.indices[primitives]
    is_wide = lookup(source.accessors.size, indices, 0) > 2
    fits_shorts = source.primitives.vertices[primitives] <= MOST_SHORT_VERTICES
    return distinct(indices[is_wide & fits_shorts])


def misplaced(source: Document) -> Array:
    """The accessors that cannot stay in their views: unaligned, or positions without their true bounds."""
    accessors = source.accessors
    primitives = source.primitives
    component_size = ints(form.dtype.itemsize for form in accessors.formats)[accessors.format_id]
    is_wrong = accessors.offset % component_size != 0

    is_off_four_bytes = (accessors.offset % 4 != 0) | (accessors.stride % 4 != 0)
    for attribute_set in primitives.attribute_sets:
        is_wrong[attribute_set.accessors] |= is_off_four_bytes[attribute_set.accessors]
    view_stride = ints(view.get("byteStride", 4) for view in source.items("bufferViews"))
    is_wrong |= lookup((view_stride == 0) | (view_stride % 4 != 0), accessors.view, False)

    positions = distinct(primitives.position[primitives.vertices > 0])
    if len(positions):
        stated = np.array([_stated_bounds(accessors.items[index]) for index in positions.tolist()], np.float32)
        is_wrong[positions] |= np.any(stated.transpose(1, 0, 2) != accessors.bounds(positions), axis=(0, 2))
    return np.flatnonzero(is_wrong)


def _stated_bounds(accessor: Json) -> list[list[float]]:
    low = accessor.get("min", [])
    high = accessor.get("max", [])
    return [low, high] if len(low) == len(high) == 3 else NO_BOUNDS


def _into_one_view(draft: Document, source: Document, ids: Array, form: Format, target: int, bounded: bool) -> None:
    """For accessors of one format, which get `form`."""
    stored = source.accessors.format(ids[0])
    contents = source.accessors.packed(ids)
    values = np.frombuffer(b"".join(contents.values), stored.dtype)
    counts = ints(map(len, contents.values)) // stored.size
    added = add_accessors(draft, values, form, counts, target or None, bounded)
    items = draft.items("accessors")
    for index, content in zip(ids.tolist(), contents.ids.tolist(), strict=True):
        items[index] = _description(items[index]) | items[added[content]]
    del items[added.start :]


def _description(accessor: Json) -> Json:
    return without_keys(accessor, *STORAGE_KEYS)


def _without_view(draft: Document, source: Document, index: int, bounded: bool) -> Json:
    """Zeros with sparse changes stay so: the morph targets of a face are mostly zeros."""
    accessors = source.accessors
    accessor = _description(accessors.items[index])
    if bounded and accessors.count[index]:
        accessor |= min_and_max(accessors.read(index))
    if accessors.sparse[index]:
        sparse = accessors.items[index]["sparse"]
        substitutions = accessors.substitutions(index)
        indices = draft.add_view(substitutions.indices.tobytes())
        accessor["sparse"] = {
            "count": sparse["count"],
            "indices": {"bufferView": indices, "componentType": sparse["indices"]["componentType"]},
            "values": {"bufferView": draft.add_view(substitutions.values.tobytes())},
        }
    return accessor
