"""Cuts polygons into triangles: as fans where that covers them, and otherwise with earcut."""

from typing import NamedTuple

import numpy as np
from mapbox_earcut import triangulate_float64

from ...support.arrays import Array, offsets, owners, runs


class Triangulation(NamedTuple):
    corners: Array  # (T, 3), as places in the polygons' points
    polygon: Array  # (T,), rising


def triangulate(points: Array, counts: Array) -> Triangulation:
    """`points` (C, 3) holds the corners of polygons of `counts` corners, end to end."""
    starts = offsets(counts)
    fan_sizes = (counts - 2).clip(0)
    polygon = owners(fan_sizes)
    second = runs(starts[:-1] + 1, fan_sizes)
    fans = np.column_stack([starts[polygon], second, second + 1])
    if fan_sizes.max(initial=0) < 2:
        return Triangulation(fans, polygon)

    fan_normals = _normals(points, fans)
    normals = np.zeros((len(counts), 3))
    np.add.at(normals, polygon, fan_normals)
    # A fan covers its polygon unless one of its triangles faces backwards.
    faces_backwards = np.einsum("ti,ti->t", fan_normals, normals[polygon]) < 0
    concave = np.unique(polygon[faces_backwards])

    is_covered = ~np.isin(polygon, concave)
    pieces = [starts[index] + _earcut(points[starts[index] : starts[index + 1]], normals[index]) for index in concave]
    corners = np.concatenate([fans[is_covered], *pieces])
    polygon = owners(counts)[corners[:, 0]]
    order = np.argsort(polygon, kind="stable")
    return Triangulation(corners[order], polygon[order])


def _earcut(outline: Array, normal: Array) -> Array:
    flat = np.delete(outline, np.abs(normal).argmax(), axis=1)
    ring_ends = np.array([len(outline)], np.uint32)
    triangles = triangulate_float64(np.ascontiguousarray(flat, np.float64), ring_ends).astype(np.int64).reshape(-1, 3)
    # earcut winds its triangles one way, whichever way the outline runs.
    is_flipped = (_normals(outline, triangles) @ normal).sum() < 0
    return triangles[:, ::-1] if is_flipped else triangles


def _normals(points: Array, triangles: Array) -> Array:
    a, b, c = points[triangles.T]
    return np.cross(b - a, c - a)
