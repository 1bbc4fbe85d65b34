"""The primitives that a bake may simplify, each once and in its own space."""

import numpy as np

from ...support.arrays import Array, group, offsets, owners, row_max, runs
from ..reading.compared_file import Elements
from ..reading.corners import face_directions

FLAT = 0.0101  # between each normal of a flat-shaded mesh and that of its triangle


class Meshes:
    """Vertices that hold the same data count as one, whose number is that of the first."""

    def __init__(self, elements: Elements, draws: Array) -> None:
        self.file = side = elements.file
        primitives = side.document.primitives
        used, first = np.unique(side.draws.primitive[draws], return_index=True)
        self._triangle_counts = np.zeros(len(primitives.items), int)
        self._triangle_counts[used] = primitives.elements[used]
        owner = owners(self._triangle_counts)
        corners = elements.vertices(elements.of_draws(draws[first]))
        points = self.read("POSITION", owner, corners)
        self.is_flat = self._flat_shaded(owner, corners, points)  # of each primitive

        corner_owner = np.repeat(owner, 3)
        stored, first = group(corner_owner, corners.ravel())
        equal, first_equal = group(corner_owner[first], self._digests(corner_owner[first], corners.ravel()[first]))
        row = equal[stored]
        self.vertex: Array = corners.ravel()[first[first_equal]]  # primitive by primitive
        self.triangles: Array = self.vertex[row].reshape(-1, 3)
        self._vertex_counts = np.bincount(corner_owner[first[first_equal]], minlength=len(primitives.items))
        inward = unit(points.mean(1, keepdims=True) - points).reshape(-1, 3)
        # Towards each vertex's own triangles, which tells the sides of a seam apart.
        self.lean = unit(np.column_stack([np.bincount(row, axis, len(self.vertex)) for axis in inward.T]))

    def vertex_rows(self, primitive: Array) -> tuple[Array, Array]:
        """For all vertices of some primitives: which of them each belongs to, and its row."""
        return _rows(self._vertex_counts, primitive)

    def triangle_rows(self, primitive: Array) -> tuple[Array, Array]:
        return _rows(self._triangle_counts, primitive)

    def read(self, name: str, primitive: Array, vertex: Array) -> Array:
        values = self.file.columns[name].read(primitive, vertex).astype(float)
        return np.asarray(np.nan_to_num(values, posinf=0, neginf=0))

    def _flat_shaded(self, owner: Array, corners: Array, points: Array) -> Array:
        size = len(self._triangle_counts)
        if "NORMAL" not in self.file.columns:
            return np.zeros(size, bool)
        face = face_directions(points, thinnest=1e-7)
        gap = row_max(np.abs(self.read("NORMAL", owner, corners) - face).reshape(-1, 9))
        is_smooth = (gap > FLAT) & face.any((1, 2))
        return np.asarray(np.bincount(owner[is_smooth], minlength=size) == 0)

    def _digests(self, primitive: Array, vertex: Array) -> Array:
        digests = np.zeros(len(vertex), np.uint64)
        for name in self.file.columns:
            values = self.read(name, primitive, vertex[:, None])[:, 0] + 0.0
            if name == "NORMAL":  # those of a flat-shaded mesh are made anew
                values[self.is_flat[primitive]] = 0
            for column in values.T:
                digests = mixed(digests, column.view(np.uint64))
        return (digests >> np.uint64(2)).astype(np.int64)


def mixed(*columns: Array) -> Array:
    """A 64-bit hash of each row."""
    digests = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        digests += column.astype(np.uint64)
        for _ in range(2):
            digests ^= digests >> np.uint64(31)
            digests *= np.uint64(0x9E3779B97F4A7C15)
    return digests


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-30))


def _rows(counts: Array, primitive: Array) -> tuple[Array, Array]:
    return owners(counts[primitive]), runs(offsets(counts)[primitive], counts[primitive])
