"""Reads primitives into pools. Equal geometry is read once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..gltf.document import Document
from ..gltf.primitives import LINE_LOOP, LINE_STRIP, TRIANGLE_FAN, TRIANGLE_STRIP, AttributeSet
from ..support.arrays import Array, group, intern, ints, inverse, members
from .geometry import Geometries, Layout, Pool

CORNERS = np.array([1, 2, 2, 2, 3, 3, 3])  # of one element, by primitive mode
POOL_VERTICES = 2**16  # small enough for the processor's cache, large enough to hide Python's share


class Loaded(NamedTuple):
    geometries: Geometries
    of_primitive: Array  # each primitive's geometry id, or -1 where it was not wanted


def load_geometries(document: Document, wanted: Array, ordered: Array, left_out: list[frozenset[str]] | None) -> Loaded:
    """Each argument has an entry for each primitive.

    `ordered` marks those whose order of elements shows, and `left_out` names the attributes that are not read.
    """
    geometry = np.full(len(wanted), -1)
    pools = list[Pool]()
    next_id = 0
    for attribute_set in _sets_of_one_layout(document, wanted, ordered, left_out):
        ids, new_pools = _load_set(document, attribute_set, bool(ordered[attribute_set.primitives[0]]))
        geometry[attribute_set.primitives] = next_id + ids
        next_id += sum(pool.size for pool in new_pools)
        pools += new_pools
    return Loaded(Geometries(pools), geometry)


def as_list(indices: Array, mode: int) -> Array:
    """Strips, fans and loops as lists of whole elements, with their winding."""
    if mode == LINE_LOOP:
        return np.stack([indices, np.roll(indices, -1)], axis=1).ravel()
    if mode == LINE_STRIP:
        return np.stack([indices[:-1], indices[1:]], axis=1).ravel()
    if mode == TRIANGLE_FAN:
        hub = np.full_like(indices[2:], indices[0])
        return np.stack([indices[1:-1], indices[2:], hub], axis=1).ravel()
    if mode == TRIANGLE_STRIP:
        triangles = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
        triangles[1::2] = triangles[1::2, [0, 2, 1]]
        return triangles.ravel()
    return indices[: len(indices) - len(indices) % CORNERS[mode]]


def _sets_of_one_layout(
    document: Document, wanted: Array, ordered: Array, left_out: list[frozenset[str]] | None
) -> Iterator[AttributeSet]:
    """The wanted primitives with the attributes to read, in sets that can share a pool."""
    primitives = document.primitives
    omission = intern(left_out).ids if left_out else np.zeros(len(wanted), np.int64)
    for stored in primitives.attribute_sets:
        rows = np.flatnonzero(wanted[stored.primitives])
        chosen = stored.primitives[rows]
        pool_group = group(CORNERS[primitives.mode[chosen]], ordered[chosen], omission[chosen]).ids
        for _, places in members(pool_group):
            omitted = left_out[chosen[places[0]]] if left_out else frozenset()
            formats = {name: form for name, form in stored.formats.items() if name not in omitted}
            is_read = [name in formats for name in stored.formats]
            yield AttributeSet(formats, chosen[places], stored.accessors[rows[places]][:, is_read])


def _load_set(document: Document, attribute_set: AttributeSet, ordered: bool) -> tuple[Array, list[Pool]]:
    """Each primitive's geometry, counted from 0, and the pools that hold those geometries."""
    primitives = attribute_set.primitives
    corners = int(CORNERS[document.primitives.mode[primitives[0]]])
    layout = Layout(corners, ()).with_formats(attribute_set.formats)
    index_list_id, index_lists = _index_lists(document, primitives)
    packed = [document.accessors.packed(accessors) for accessors in attribute_set.accessors.T]
    equal = group(index_list_id, *(content_id for content_id, _ in packed))

    # Geometries of one size end up side by side, where the bake can copy them in one step.
    order = np.argsort(document.primitives.vertices[primitives[equal.first]], kind="stable")
    first = equal.first[order]
    vertex_counts = document.primitives.vertices[primitives[first]]
    indices = [index_lists[number] for number in index_list_id[first].tolist()]
    index_counts = ints(map(len, indices))
    vertex_data = {
        name: [contents[number] for number in content_id[first].tolist()]
        for name, (content_id, contents) in zip(attribute_set.formats, packed, strict=True)
    }

    # A primitive that indexes a large shared array takes only what it uses.
    for slot in np.flatnonzero(vertex_counts > index_counts).tolist():
        used, indices[slot] = np.unique(indices[slot], return_inverse=True)
        vertex_counts[slot] = len(used)
        for name, data in vertex_data.items():
            vertices = np.frombuffer(data[slot], f"V{attribute_set.formats[name].size}")
            data[slot] = vertices[used].tobytes()

    pools = []
    for _, slots in members(np.cumsum(vertex_counts) // POOL_VERTICES):
        run = slice(slots[0], slots[-1] + 1)
        attributes = {
            name: np.frombuffer(b"".join(vertex_data[name][run]), form.dtype).reshape(-1, form.width)
            for name, form in layout.attributes
        }
        joined = np.concatenate(indices[run], dtype=np.uint32, casting="unsafe")
        pools.append(Pool(layout, attributes, vertex_counts[run], joined, index_counts[run], ordered))
    return inverse(order)[equal.ids], pools


def _index_lists(document: Document, primitives: Array) -> tuple[Array, list[Array]]:
    """An id for each primitive's list of elements, and the list of each id."""
    accessor = document.primitives.indices[primitives]
    corners = document.primitives.corners[primitives]
    mode = document.primitives.mode[primitives]
    is_indexed = accessor >= 0
    content_id = np.full(len(primitives), -1)
    content_id[is_indexed], contents = document.accessors.packed(accessor[is_indexed])

    def indices(content: int, count: int) -> Array:
        if content < 0:
            return np.arange(count, dtype=np.uint32)
        index_size = len(contents[content]) // count
        return np.frombuffer(contents[content], f"<u{index_size}")

    ids, first = group(content_id, corners, mode)
    distinct_lists = np.column_stack([content_id, corners, mode])[first].tolist()
    return ids, [as_list(indices(content, count), mode) for content, count, mode in distinct_lists]
