"""Copies source accessors into views of their own: aligned, with true bounds, and without stray bytes."""

import numpy as np

from ..support.arrays import Array, distinct, group, ints, lookup, mask, members
from .append import INDICES, VERTICES, add_accessors, add_sparse_accessor, finite_bounds, is_mostly_zero
from .document import Document
from .formats import USHORT, Format
from .references import Finder
from .schema import Json

PRIMITIVES = "meshes.*.primitives.*"
PLACEMENT = ("bufferView", "byteOffset", "sparse", "min", "max")


def repack(draft: Document, source: Document, ids: Array, to_narrow: Array | tuple[()] = ()) -> None:
    """Replaces these accessors of the draft, which are still the source's. Equal contents are stored once.

    `to_narrow` are those among them that hold indices, and get 16 bits.
    """
    accessors = source.accessors
    find = Finder(draft.json)
    size = len(draft.items("accessors"))
    target = np.zeros(size, np.int64)
    target[find(f"{PRIMITIVES}.attributes.*") + find(f"{PRIMITIVES}.targets.*.*")] = VERTICES
    target[find(f"{PRIMITIVES}.indices")] = INDICES
    needs_bounds = [f"{PRIMITIVES}.attributes.POSITION", f"{PRIMITIVES}.targets.*.POSITION"]
    bounded = mask(size, [i for path in (*needs_bounds, "animations.*.samplers.*.input") for i in find(path)])

    items = draft.items("accessors")
    no_view = (accessors.view[ids] < 0) | (accessors.count[ids] == 0)
    for index in ids[no_view].tolist():
        items[index] = _without_view(draft, source, index, bounded[index])
    ids = ids[~no_view]
    # Sparse targets may all lie over one view of zeros.
    thin = [index for index in ids[accessors.sparse[ids]].tolist() if is_mostly_zero(accessors.read(index))]
    for index in thin:
        add_sparse_accessor(draft, accessors.read(index), accessors.format(index), bounded[index])
        items[index] = _description(items[index]) | items.pop()
    ids = ids[~np.isin(ids, thin)]
    narrow = np.isin(ids, to_narrow)
    for _, rows in members(group(accessors.format_id[ids], target[ids], bounded[ids], narrow).ids):
        first = ids[rows[0]]
        form = accessors.format(first)
        content, contents = accessors.packed(ids[rows])
        values = np.frombuffer(b"".join(contents), form.dtype)
        counts = ints(map(len, contents)) // form.size
        form = Format(USHORT, "SCALAR") if narrow[rows[0]] else form
        added = add_accessors(draft, values, form, counts, int(target[first]) or None, bounded[first])
        for index, which in zip(ids[rows].tolist(), content.tolist(), strict=True):
            items[index] = _description(items[index]) | items[added[which]]
        del items[added.start :]


def wide_indices(source: Document, primitives: Array) -> Array:
    """The accessors of these primitives' indices that have 32 bits where 16 would do."""
    indices = source.primitives.indices[primitives]
    is_wide = lookup(source.accessors.size, indices, 0) > 2
    return distinct(indices[is_wide & (source.primitives.vertices[primitives] <= 0xFFFF)])


def _description(accessor: Json) -> Json:
    return {key: value for key, value in accessor.items() if key not in PLACEMENT}


def _without_view(draft: Document, source: Document, index: int, bounded: bool) -> Json:
    """Zeros with sparse changes stay so: the morph targets of a face are mostly zeros."""
    accessors = source.accessors
    accessor = _description(accessors.items[index])
    if bounded and accessors.count[index]:
        (accessor["min"],), (accessor["max"],) = finite_bounds(accessors.read(index), ints([0]))
    if accessors.sparse[index]:
        sparse = accessors.items[index]["sparse"]
        places, values = ({"bufferView": draft.add_view(part.tobytes())} for part in accessors.substitutions(index))
        places["componentType"] = sparse["indices"]["componentType"]
        accessor["sparse"] = {"count": sparse["count"], "indices": places, "values": values}
    return accessor


def misplaced(source: Document) -> Array:
    """The accessors that cannot stay in their views: unaligned, or positions without their true bounds."""
    accessors = source.accessors
    primitives = source.primitives
    wrong = accessors.offset % ints(form.dtype.itemsize for form in accessors.formats)[accessors.format_id] != 0
    for attribute_set in primitives.attribute_sets:
        wrong[attribute_set.accessors] |= (accessors.offset | accessors.stride)[attribute_set.accessors] % 4 != 0
    stride = ints(view.get("byteStride", 4) for view in source.items("bufferViews"))
    wrong |= lookup((stride == 0) | (stride % 4 != 0), accessors.view, False)
    positions = distinct(primitives.position[primitives.vertices > 0])
    if len(positions):
        stated = [(a.get("min", []), a.get("max", [])) for a in map(accessors.items.__getitem__, positions.tolist())]
        stated_bounds = np.array(
            [ends if list(map(len, ends)) == [3, 3] else [[np.nan] * 3] * 2 for ends in stated], np.float32
        )
        wrong[positions] |= np.any(stated_bounds.transpose(1, 0, 2) != accessors.bounds(positions), axis=(0, 2))
    return np.flatnonzero(wrong)
