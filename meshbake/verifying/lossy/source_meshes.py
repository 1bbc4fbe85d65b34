"""The primitives that a bake may simplify, each once and in its own space."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, group, offsets, owners, row_max, runs
from ..numbers import finite, unit
from ..reading.corners import face_directions
from ..reading.elements import Elements

FLAT = 0.0101  # between each normal of a flat-shaded mesh and that of its triangle


class Rows(NamedTuple):
    """All vertices or all triangles of some primitives."""

    owner: Array  # which of those primitives each belongs to
    row: Array


class SourceMeshes:
    """Vertices that hold the same data count as one, whose number is that of the first.

    `vertex` and `inward` have a row for each such vertex, and `triangles` one for each triangle.
    """

    def __init__(self, elements: Elements, draws: Array) -> None:
        self.file = elements.file
        primitives = self.file.document.primitives
        used, first_draw = np.unique(self.file.draws.primitive[draws], return_index=True)
        self._triangle_counts = np.zeros(len(primitives.items), int)
        self._triangle_counts[used] = primitives.elements[used]
        primitive = owners(self._triangle_counts)
        triangles = elements.vertices(elements.of_draws(draws[first_draw]))
        points = self.read("POSITION", primitive, triangles)
        self.is_flat = self._flat_shaded(primitive, triangles, points)  # of each primitive

        corner_primitive = np.repeat(primitive, 3)
        corner_vertex = triangles.ravel()
        stored = group(corner_primitive, corner_vertex)
        stored_primitive = corner_primitive[stored.first]
        stored_vertex = corner_vertex[stored.first]
        welded = group(stored_primitive, self._digests(stored_primitive, stored_vertex))
        corner_row = welded.ids[stored.ids]
        self.vertex: Array = stored_vertex[welded.first]
        self.triangles: Array = self.vertex[corner_row].reshape(-1, 3)
        self._vertex_counts = np.bincount(stored_primitive[welded.first], minlength=len(primitives.items))

        # Towards each vertex's own triangles, which tells the sides of a seam apart.
        sums = [np.bincount(corner_row, axis, len(self.vertex)) for axis in inward_directions(points).T]
        self.inward = unit(np.column_stack(sums))

    def vertex_rows(self, primitive: Array) -> Rows:
        return _rows(self._vertex_counts, primitive)

    def triangle_rows(self, primitive: Array) -> Rows:
        return _rows(self._triangle_counts, primitive)

    def read(self, name: str, primitive: Array, vertex: Array) -> Array:
        return finite(self.file.columns[name].read(primitive, vertex).astype(float))

    def _flat_shaded(self, primitive: Array, triangles: Array, points: Array) -> Array:
        count = len(self._triangle_counts)
        if "NORMAL" not in self.file.columns:
            return np.zeros(count, bool)
        face = face_directions(points, thinnest=1e-7)
        deviation = row_max(np.abs(self.read("NORMAL", primitive, triangles) - face).reshape(-1, 9))
        is_smooth = (deviation > FLAT) & face.any((1, 2))
        return np.asarray(np.bincount(primitive[is_smooth], minlength=count) == 0)

    def _digests(self, primitive: Array, vertex: Array) -> Array:
        digests = np.zeros(len(vertex), np.uint64)
        for name in self.file.columns:
            values = self.read(name, primitive, vertex[:, None])[:, 0] + 0.0  # + 0 makes -0 into 0
            if name == "NORMAL":  # those of a flat-shaded mesh are made anew
                values[self.is_flat[primitive]] = 0
            for column in values.T:
                digests = hashed(digests, column.view(np.uint64))
        return as_ids(digests)


def inward_directions(triangles: Array) -> Array:
    """From each corner of triangles (N, 3, 3) towards the centre: (3 N, 3)."""
    return unit(triangles.mean(1, keepdims=True) - triangles).reshape(-1, 3)


def hashed(*columns: Array) -> Array:
    """A 64-bit hash of each row."""
    digests = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        digests += column.astype(np.uint64)
        for _ in range(2):
            digests ^= digests >> np.uint64(31)
            digests *= np.uint64(0x9E3779B97F4A7C15)
    return digests


def as_ids(digests: Array) -> Array:
    """Hashes as the signed numbers that `group` takes."""
    return (digests >> np.uint64(2)).astype(np.int64)


def _rows(counts: Array, primitive: Array) -> Rows:
    return Rows(owners(counts[primitive]), runs(offsets(counts)[primitive], counts[primitive]))
