"""The vertex data of all primitives, laid end to end so that any elements can be gathered at once."""

from typing import NamedTuple

import numpy as np

from ...gltf.document import Document
from ...gltf.formats import UINT
from ...gltf.primitives import LINE_LOOP, LINE_STRIP, LINES, POINTS, TRIANGLE_STRIP, TRIANGLES
from ...support.arrays import Array, group, lookup, offsets

CORNERS_BY_MODE = np.array([1, 2, 2, 2, 3, 3, 3])


class Column(NamedTuple):
    """One attribute. An owner that lacks it reads the first row, which holds the padding."""

    values: Array  # (V, width)
    start: Array  # (owners,)
    last: Array  # (owners,)

    def has(self, owner: Array) -> Array:
        return self.start[owner] > 0

    def read(self, owner: Array, vertex: Array) -> Array:
        """(N, K, width) for vertices (N, K). An attribute that is too short repeats its last value."""
        rows = np.minimum(vertex, self.last[owner, None]) + self.start[owner, None]
        return np.asarray(self.values.take(rows, axis=0))


def pooled(document: Document, name: str, accessor: Array) -> Column:
    """The column of an attribute, given each owner's accessor or -1."""
    accessors = document.accessors
    is_colour = name.lstrip("_").startswith("COLOR_")
    count = lookup(accessors.count, accessor, 0)
    used, slot = np.unique(accessor[count > 0], return_inverse=True)
    forms = [accessors.formats[kind] for kind in np.unique(accessors.format_id[accessor[accessor >= 0]])]
    width = max([4 if is_colour else 1, *(form.width for form in forms)])
    exact = any(form.component == UINT for form in forms)  # float32 would round large ids
    ends = offsets(accessors.count[used]) + 1
    values = np.full((ends[-1], width), is_colour, float if exact else np.float32)
    for index, at in zip(used.tolist(), ends.tolist(), strict=False):
        data = accessors.read(index) if exact and not accessors.format(index).normalized else accessors.floats(index)
        values[at : at + len(data), : data.shape[1]] = data
    start = np.zeros(len(accessor), int)
    start[count > 0] = ends[slot]
    return Column(values, start, np.maximum(count - 1, 0))


def vertex_columns(document: Document, drawn: Array) -> dict[str, Column]:
    """Every attribute and morph target of the primitives that are drawn."""
    accessors: dict[str, Array] = {}
    for attribute_set in document.primitives.attribute_sets:
        for name, ids in zip(attribute_set.formats, attribute_set.accessors.T, strict=True):
            if name not in accessors:
                accessors[name] = np.full(len(drawn), -1)
            accessors[name][attribute_set.primitives] = np.where(drawn[attribute_set.primitives], ids, -1)
    return {name: pooled(document, name, ids) for name, ids in accessors.items() if (ids >= 0).any()}


def element_lists(document: Document, chosen: Array, corners: int) -> tuple[Array, Array]:
    """The vertices of each element of some primitives, (E, corners), and where each primitive's start."""
    primitives = document.primitives
    shared, first = group(primitives.indices[chosen], primitives.mode[chosen], primitives.corners[chosen])
    once = chosen[first]
    lists = [
        _as_list(document.accessors.read(index)[:, 0] if index >= 0 else np.arange(count), mode)
        for index, mode, count in zip(
            primitives.indices[once].tolist(),
            primitives.mode[once].tolist(),
            primitives.corners[once].tolist(),
            strict=True,
        )
    ]
    start = np.zeros(len(primitives.items), int)
    start[chosen] = offsets(primitives.elements[once])[shared]
    return np.concatenate([np.empty((0, corners), int), *lists], dtype=np.uint32, casting="unsafe"), start


def _as_list(order: Array, mode: int) -> Array:
    if mode in (POINTS, LINES, TRIANGLES):
        corners = CORNERS_BY_MODE[mode]
        return order[: len(order) - len(order) % corners].reshape(-1, corners)
    if mode in (LINE_LOOP, LINE_STRIP):
        return np.column_stack([order, np.roll(order, -1)])[: len(order) - (mode == LINE_STRIP)]
    at = np.arange(len(order) - 2)
    places = [at, at + 1 + at % 2, at + 2 - at % 2] if mode == TRIANGLE_STRIP else [at + 1, at + 2, at * 0]
    return order[np.column_stack(places)]
