"""Reads primitives into pools. Equal geometry is read once."""

import numpy as np

from ..gltf import primitives as modes
from ..gltf.document import Document
from ..gltf.primitives import AttributeSet
from ..support.arrays import Array, group, intern, ints, inverse, members
from .geometry import Geometries, Layout, Pool

CORNERS = np.array([1, 2, 2, 2, 3, 3, 3])  # of one element, by primitive mode
POOL_VERTICES = 2**16  # small enough for the processor's cache, large enough to hide Python's share


def load_geometries(
    document: Document, wanted: Array, ordered: Array, left_out: list[frozenset[str]] | None
) -> tuple[Geometries, Array]:
    """The store, and each primitive's geometry id, or -1 where it is not wanted. `left_out` names attributes."""
    primitives = document.primitives
    omission, omissions = intern(left_out) if left_out else (np.zeros(len(wanted), np.int64), [frozenset[str]()])
    geometry = np.full(len(wanted), -1)
    pools = []
    loaded = 0
    for attribute_set in primitives.attribute_sets:
        rows = np.flatnonzero(wanted[attribute_set.primitives])
        which = attribute_set.primitives[rows]
        for _, alike in members(group(CORNERS[primitives.mode[which]], ordered[which], omission[which]).ids):
            formats = {k: v for k, v in attribute_set.formats.items() if k not in omissions[omission[which[alike[0]]]]}
            columns = [name in formats for name in attribute_set.formats]
            part = AttributeSet(formats, which[alike], attribute_set.accessors[rows[alike]][:, columns])
            ids, new_pools = _load_attribute_set(document, part, bool(ordered[part.primitives[0]]))
            geometry[part.primitives] = loaded + ids
            loaded += int(ids.max()) + 1
            pools += new_pools
    return Geometries(pools), geometry


def as_list(indices: Array, mode: int) -> Array:
    """Strips, fans and loops as lists of whole elements, with their winding."""
    if mode == modes.LINE_LOOP:
        return np.stack([indices, np.roll(indices, -1)], axis=1).ravel()
    if mode == modes.LINE_STRIP:
        return np.stack([indices[:-1], indices[1:]], axis=1).ravel()
    if mode == modes.TRIANGLE_FAN:
        return np.stack([indices[1:-1], indices[2:], np.full_like(indices[2:], indices[0])], axis=1).ravel()
    if mode == modes.TRIANGLE_STRIP:
        triangles = np.stack([indices[:-2], indices[1:-1], indices[2:]], axis=1)
        triangles[1::2] = triangles[1::2, [0, 2, 1]]
        return triangles.ravel()
    return indices[: len(indices) - len(indices) % CORNERS[mode]]


def _index_lists(document: Document, which: Array) -> tuple[Array, list[Array]]:
    """An id for each primitive's list of elements, and the distinct lists."""
    primitives = document.primitives
    accessors = document.accessors
    indices = primitives.indices[which]
    content = np.full(len(which), -1)
    content[indices >= 0], contents = accessors.packed(indices[indices >= 0])
    corners = primitives.corners[which]
    mode = primitives.mode[which]
    ids, first = group(content, corners, mode)
    lists = []
    for stored, count, kind in zip(content[first].tolist(), corners[first].tolist(), mode[first].tolist(), strict=True):
        values = (
            np.frombuffer(contents[stored], f"<u{len(contents[stored]) // count}")
            if stored >= 0
            else np.arange(count, dtype=np.uint32)
        )
        lists.append(as_list(values, kind))
    return ids, lists


def _load_attribute_set(document: Document, attribute_set: AttributeSet, ordered: bool) -> tuple[Array, list[Pool]]:
    layout = Layout(int(CORNERS[document.primitives.mode[attribute_set.primitives[0]]]), ()).with_formats(
        attribute_set.formats
    )
    index_id, index_lists = _index_lists(document, attribute_set.primitives)
    packed = [document.accessors.packed(column) for column in attribute_set.accessors.T]
    ids, first = group(index_id, *(content for content, _ in packed))

    # Geometries of one size end up side by side, where the bake can copy them in one step.
    vertex_counts = document.primitives.vertices[attribute_set.primitives[first]]
    order = np.argsort(vertex_counts, kind="stable")
    first = first[order]
    vertex_counts = vertex_counts[order]
    indices = [index_lists[which] for which in index_id[first].tolist()]
    index_counts = ints(map(len, indices))
    columns = {
        name: [contents[which] for which in content[first].tolist()]
        for name, (content, contents) in zip(attribute_set.formats, packed, strict=True)
    }
    # A primitive that indexes a large shared array takes only what it uses.
    for slot in np.flatnonzero(vertex_counts > index_counts).tolist():
        used, indices[slot] = np.unique(indices[slot], return_inverse=True)
        vertex_counts[slot] = len(used)
        for name, column in columns.items():
            column[slot] = np.frombuffer(column[slot], f"V{attribute_set.formats[name].size}")[used].tobytes()

    pools = []
    for _, slots in members(np.cumsum(vertex_counts) // POOL_VERTICES):
        run = slice(slots[0], slots[-1] + 1)
        attributes = {
            name: np.frombuffer(b"".join(columns[name][run]), form.dtype).reshape(-1, form.width)
            for name, form in layout.attributes
        }
        joined = np.concatenate(indices[run], dtype=np.uint32, casting="unsafe")
        pools.append(Pool(layout, attributes, vertex_counts[run], joined, index_counts[run], ordered))
    return inverse(order)[ids], pools
