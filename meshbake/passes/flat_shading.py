"""Tells flat-shaded geometries, whose normals are those of their triangles."""

import numpy as np

from ..scene.geometry import Pool
from ..support.arrays import Array

FLAT_ENOUGH = 0.01  # between a unit normal and that of its triangle: less than 8 bits keep


def is_flat(pool: Pool) -> Array:
    """For each geometry, whether every normal is that of its triangles."""
    triangles = pool.pool_indices().reshape(-1, 3)
    flat_normals = face_normals(pool)
    error = np.abs(pool.floats("NORMAL")[triangles] - flat_normals[:, None]).max(axis=(1, 2))
    has_no_area = np.isnan(flat_normals[:, 0])
    return np.asarray(np.logical_and.reduceat((error <= FLAT_ENOUGH) | has_no_area, pool.index_starts // 3))


def face_normals(pool: Pool) -> Array:
    """Those of its triangles, (T, 3): of unit length, or NaN where one has no area."""
    corners = pool.floats("POSITION")[pool.pool_indices().reshape(-1, 3)]
    a, b, c = corners.transpose(1, 0, 2).astype(np.float64)
    normals = np.cross(b - a, c - a)
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))
