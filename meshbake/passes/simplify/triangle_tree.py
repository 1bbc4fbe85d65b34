"""Finds the triangles near many points at once, with a tree of boxes that is walked a level at a time."""

from typing import NamedTuple

import numpy as np

from ...scene.transforms import column_dots
from ...support.arrays import Array, morton_codes

BRANCHES = 4  # of each box in the tree


class Hits(NamedTuple):
    """Pairs of a point and a triangle within its reach."""

    point: Array
    triangle: Array
    weights: Array  # (N, 3): the barycentric coordinates of the triangle's nearest point


class TriangleTree:
    """The triangles of many geometries. A geometry's number is a fourth coordinate, so that none meets another."""

    def __init__(self, corners: Array, geometry: Array) -> None:
        """`corners` is (T, 3, 3), and `geometry` is (T,)."""
        self._corners = corners
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._normals = np.nan_to_num(normals / np.linalg.norm(normals, axis=1, keepdims=True))
        along_curve = morton_codes(corners[:, 0] + corners[:, 1] + corners[:, 2])
        self._order = np.lexsort((along_curve, geometry))
        a, b, c = corners[self._order].transpose(1, 2, 0)
        number = geometry[None, self._order].astype(np.float32)
        low = np.concatenate([np.minimum(np.minimum(a, b), c), number])
        high = np.concatenate([np.maximum(np.maximum(a, b), c), number])
        self._levels: list[tuple[Array, Array]] = []  # from the root down: lows and highs, each (4, parents, BRANCHES)
        while not self._levels or low.shape[1] > 1:
            padding = [(0, 0), (0, -low.shape[1] % BRANCHES)]
            lows = np.pad(low, padding, constant_values=np.inf).reshape(4, -1, BRANCHES)
            highs = np.pad(high, padding, constant_values=-np.inf).reshape(4, -1, BRANCHES)
            self._levels.insert(0, (lows, highs))
            low = lows.min(axis=2)
            high = highs.max(axis=2)

    def within(self, points: Array, geometry: Array, reach: Array) -> Hits:
        """For each point, the triangles of its geometry that come within its reach."""
        point, triangle = self._boxes_within(points, geometry, reach)
        offsets = points.take(point, axis=0) - self._corners[:, 0].take(triangle, axis=0)
        heights = np.einsum("ni,ni->n", offsets, self._normals.take(triangle, axis=0))
        near_plane = np.abs(heights) <= reach[point]
        point = point[near_plane]
        triangle = triangle[near_plane]
        weights, squared = _nearest(points.take(point, axis=0), self._corners.take(triangle, axis=0))
        is_near = squared <= reach[point] ** 2
        return Hits(point[is_near], triangle[is_near], weights[is_near])

    def _boxes_within(self, points: Array, geometry: Array, reach: Array) -> tuple[Array, Array]:
        """Pairs of a point and a triangle whose box comes within its reach."""
        least = np.vstack([points.T - reach, geometry]).astype(np.float32)
        most = np.vstack([points.T + reach, geometry]).astype(np.float32)
        point = np.arange(len(points))
        box = np.zeros(len(points), np.int64)
        for lows, highs in self._levels:
            meets = np.ones((len(point), BRANCHES), bool)
            for axis in range(4):
                meets &= lows[axis].take(box, axis=0) <= most[axis].take(point)[:, None]
                meets &= highs[axis].take(box, axis=0) >= least[axis].take(point)[:, None]
            pair, branch = np.divmod(np.flatnonzero(meets), BRANCHES)
            point = point[pair]
            box = box[pair] * BRANCHES + branch
        return point, self._order[box]


def _nearest(points: Array, corners: Array) -> tuple[Array, Array]:
    """The nearest point of each triangle as barycentric coordinates, and the square of its distance."""
    a, b, c = (corners - points[:, None]).transpose(1, 2, 0).astype(np.float64, order="C")  # (3, N), from the point

    # Straight down onto the face, if that is inside it.
    normal = np.cross(b - a, c - a, axis=0)
    normal_squared = column_dots(normal, normal)
    opposite_edges = ((b, c), (c, a), (a, b))
    areas = [column_dots(np.cross(start, end, axis=0), normal) for start, end in opposite_edges]
    weights = np.array(areas) / normal_squared
    is_inside = np.all(weights >= 0, axis=0)
    squared = np.where(is_inside, column_dots(a, normal) ** 2 / normal_squared, np.inf)

    # Or else onto the nearest edge.
    for corner, (start, end) in enumerate(((a, b), (b, c), (c, a))):
        edge = end - start
        along = np.nan_to_num(-column_dots(start, edge) / column_dots(edge, edge)).clip(0, 1)
        offset = start + along * edge
        to_edge = column_dots(offset, offset)
        is_nearer = to_edge < squared
        np.copyto(weights[corner], 1 - along, where=is_nearer)
        np.copyto(weights[(corner + 1) % 3], along, where=is_nearer)
        np.copyto(weights[(corner + 2) % 3], 0, where=is_nearer)
        squared = np.minimum(to_edge, squared)
    return weights.T, squared
