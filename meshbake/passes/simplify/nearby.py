"""Finds the triangles near many points at once, with a tree of boxes that is walked a level at a time."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, morton_codes

BRANCHES = 4


class Hits(NamedTuple):
    """Pairs of a point and a triangle within its reach."""

    point: Array
    triangle: Array
    weights: Array  # (N, 3): the barycentric coordinates of the triangle's nearest point


class TriangleTree:
    """The triangles of many geometries. A geometry's number is a fourth coordinate, so that none meets another."""

    def __init__(self, corners: Array, geometry: Array) -> None:
        self._corners = corners
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        self._normals = np.nan_to_num(normals / np.linalg.norm(normals, axis=1, keepdims=True))
        self._order = np.lexsort((morton_codes(corners[:, 0] + corners[:, 1] + corners[:, 2]), geometry))
        a, b, c = corners[self._order].transpose(1, 2, 0)
        number = geometry[None, self._order].astype(np.float32)
        low = np.concatenate([np.minimum(np.minimum(a, b), c), number])
        high = np.concatenate([np.maximum(np.maximum(a, b), c), number])
        self._levels: list[tuple[Array, Array]] = []  # each end is (4, parents, BRANCHES)
        while not self._levels or low.shape[1] > 1:
            padding = [(0, 0), (0, -low.shape[1] % BRANCHES)]
            lows = np.pad(low, padding, constant_values=np.inf).reshape(4, -1, BRANCHES)
            highs = np.pad(high, padding, constant_values=-np.inf).reshape(4, -1, BRANCHES)
            self._levels.insert(0, (lows, highs))
            low = lows.min(axis=2)
            high = highs.max(axis=2)

    def within(self, points: Array, geometry: Array, reach: Array) -> Hits:
        point, triangle = self._boxes_within(points, geometry, reach)
        offsets = points.take(point, axis=0) - self._corners[:, 0].take(triangle, axis=0)
        near_plane = np.abs(np.einsum("ni,ni->n", offsets, self._normals.take(triangle, axis=0))) <= reach[point]
        point = point[near_plane]
        triangle = triangle[near_plane]
        weights, squared = _nearest(points.take(point, axis=0), self._corners.take(triangle, axis=0))
        is_near = squared <= reach[point] ** 2
        return Hits(point[is_near], triangle[is_near], weights[is_near])

    def _boxes_within(self, points: Array, geometry: Array, reach: Array) -> tuple[Array, Array]:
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
    a, b, c = (corners - points[:, None]).transpose(1, 2, 0).astype(np.float64, order="C")  # each (3, N)
    normal = np.cross(b - a, c - a, axis=0)
    area = _dot(normal, normal)
    weights = np.array([_dot(np.cross(one, other, axis=0), normal) for one, other in ((b, c), (c, a), (a, b))]) / area
    squared = np.where(np.all(weights >= 0, axis=0), _dot(a, normal) ** 2 / area, np.inf)
    for first, (start, end) in enumerate(((a, b), (b, c), (c, a))):
        edge = end - start
        along = np.nan_to_num(-_dot(start, edge) / _dot(edge, edge)).clip(0, 1)
        offset = start + along * edge
        to_edge = _dot(offset, offset)
        for corner, weight in enumerate((1 - along, along, 0), first):
            np.copyto(weights[corner % 3], weight, where=to_edge < squared)
        squared = np.minimum(to_edge, squared)
    return weights.T, squared


def _dot(one: Array, other: Array) -> Array:
    return np.asarray(np.einsum("in,in->n", one, other))
