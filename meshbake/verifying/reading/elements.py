"""The triangles, lines or points that a file draws."""

import numpy as np

from ...support.arrays import Array, bounds, distinct, offsets, owners, runs
from ..numbers import finite
from .compared_file import ComparedFile
from .hierarchy import Pose
from .vertices import element_lists

CHUNK = 1 << 14  # elements in hand at a time, so that the work stays in the cache


def chunks(count: int) -> list[slice]:
    return [slice(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK)]


def batches(counts: Array, size: int) -> list[Array]:
    """Splits the indices of `counts` into runs whose counts add up to about `size`."""
    batch = offsets(counts)[:-1] // size
    return np.split(np.arange(len(counts)), np.flatnonzero(np.diff(batch)) + 1) if len(counts) else []


class Elements:
    """All that have so many corners, numbered draw by draw."""

    faceted: Array | None = None  # marks the primitives whose normals may be those of their faces

    def __init__(self, file: ComparedFile, corners: int) -> None:
        self.file = file
        self.corners = corners
        primitive = file.draws.primitive
        has_elements = file.draws.corners == corners
        self._draws = np.flatnonzero(has_elements)
        self._lists, self._list_start = element_lists(file.document, distinct(primitive[self._draws]), corners)
        self._counts = file.document.primitives.elements[primitive] * has_elements
        self._first = offsets(self._counts)
        self.draw = owners(self._counts).astype(np.int32)

        self._skinned = self.of_draws(self._draws[file.skins.skin[self._draws] >= 0])
        self._sole_joint = np.empty(len(self._skinned), int)
        for chunk in chunks(len(self._skinned)):
            ids = self._skinned[chunk]
            draw = self.draw[ids]
            self._sole_joint[chunk] = file.skins.sole_joint(draw, primitive[draw], self.vertices(ids))

    def __len__(self) -> int:
        return len(self.draw)

    def vertices(self, ids: Array) -> Array:
        """Each element's corners, as numbered in its primitive: (N, corners)."""
        draw = self.draw[ids]
        rows = ids - self._first[draw] + self._list_start[self.file.draws.primitive[draw]]
        return np.asarray(self._lists.take(rows, axis=0))

    def of_draws(self, draws: Array) -> Array:
        return runs(self._first[draws], self._counts[draws])

    def spread_over(self, draws: Array, count: int) -> Array:
        """So many elements of each draw, which repeat if it has fewer."""
        return np.ravel(self._first[draws, None] + self._counts[draws, None] * np.arange(count) // count)

    def boxes(self) -> Array:
        """The box around the finite vertices that each primitive uses, in mesh space: (2, P, 3)."""
        primitives = self.file.document.primitives
        boxes = np.zeros((2, len(primitives.items), 3))
        used = distinct(self.file.draws.primitive[self._draws])
        for rows in batches(primitives.elements[used], 16 * CHUNK):
            primitive = used[rows]
            counts = primitives.elements[primitive]
            vertex = self._lists[runs(self._list_start[primitive], counts)]
            points = self.file.columns["POSITION"].read(np.repeat(primitive, counts), vertex).reshape(-1, 3)
            boxes[:, primitive] = bounds(finite(points), offsets(counts)[:-1] * self.corners)
        return boxes

    def moving(self, pose: Pose) -> Array:
        """The elements that a pose may change."""
        moved = self.of_draws(self._draws[pose.changed[self.file.draws.node[self._draws]]])
        if not pose.changed[self.file.skins.joints].any():
            return moved
        bent = self._skinned[(self._sole_joint < 0) | pose.changed[self._sole_joint]]
        return np.concatenate([moved, bent])


class AssembledElements(Elements):
    """Elements that a file does not draw, made of the vertices (N, corners) of its draws. Only for `Corners`."""

    def __init__(self, file: ComparedFile, draw: Array, vertices: Array, faceted: Array) -> None:
        self.file = file
        self.corners = vertices.shape[1]
        self.draw = draw
        self.faceted = faceted
        self._vertices = vertices

    def vertices(self, ids: Array) -> Array:
        return np.asarray(self._vertices.take(ids, axis=0))
