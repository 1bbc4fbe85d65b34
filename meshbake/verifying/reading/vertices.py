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
    start: Array  # (owners,) the row of its first value. Owners are primitives, or nodes for instances
    last: Array  # (owners,) its last vertex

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
    format_ids = np.unique(accessors.format_id[accessor[accessor >= 0]])
    forms = [accessors.formats[format_id] for format_id in format_ids]
    width = max([4 if is_colour else 1, *(form.width for form in forms)])
    exact = any(form.component == UINT for form in forms)  # float32 would round large ids
    starts = offsets(accessors.count[used]) + 1
    values = np.full((starts[-1], width), is_colour, float if exact else np.float32)
    for index, at in zip(used.tolist(), starts.tolist(), strict=False):
        data = accessors.read(index) if exact and not accessors.format(index).normalized else accessors.floats(index)
        values[at : at + len(data), : data.shape[1]] = data
    start = np.zeros(len(accessor), int)
    start[count > 0] = starts[slot]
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
    shared = group(primitives.indices[chosen], primitives.mode[chosen], primitives.corners[chosen])
    once = chosen[shared.first]
    lists = []
    for accessor, mode, count in np.column_stack([primitives.indices, primitives.mode, primitives.corners])[
        once
    ].tolist():
        order = document.accessors.read(accessor)[:, 0] if accessor >= 0 else np.arange(count)
        lists.append(_as_list(order, mode))
    start = np.zeros(len(primitives.items), int)
    start[chosen] = offsets(primitives.elements[once])[shared.ids]
    return np.concatenate([np.empty((0, corners), int), *lists], dtype=np.uint32, casting="unsafe"), start


def _as_list(order: Array, mode: int) -> Array:
    """Strips, fans and loops as separate elements: (E, corners)."""
    if mode in (POINTS, LINES, TRIANGLES):
        corners = CORNERS_BY_MODE[mode]
        return order[: len(order) - len(order) % corners].reshape(-1, corners)
    if mode in (LINE_LOOP, LINE_STRIP):
        return np.column_stack([order, np.roll(order, -1)])[: len(order) - (mode == LINE_STRIP)]
    at = np.arange(len(order) - 2)
    if mode == TRIANGLE_STRIP:
        is_odd = at % 2
        return order[np.column_stack([at, at + 1 + is_odd, at + 2 - is_odd])]
    return order[np.column_stack([at + 1, at + 2, np.zeros_like(at)])]
