"""Has meshoptimizer collapse the edges of a pool's geometries, as far as their measured error allows."""

from dataclasses import replace

import numpy as np

from ...gltf import meshoptimizer
from ...scene.geometry import Pool
from ...scene.welding import weld_pool
from ...support.arrays import Array, mask, members, owners
from ..flat_shading import face_normals
from .attributes import DIRECTION_CHANGE, held_attributes
from .deviation import Deviation

COLOR_WEIGHT = 1.0  # whatever the error: a painted spot on a flat floor has no shape to hold it
# The share of the error that meshoptimizer is given in each attempt. After the last, a piece stays whole.
ATTEMPTS = (0.75, 0.6, 0.45, 0.3, 0.1)


def simplified(source: Pool, errors: Array, is_flat_shaded: bool) -> Pool:
    """The geometries with fewer triangles, each within its own error.

    Every edge of a flat-shaded mesh is a seam that could not move, so its normals are made anew afterwards.
    """
    pool = weld_pool(source.without("NORMAL")) if is_flat_shaded else source
    corners = _fewer_triangles(pool, errors).ravel()
    geometry = owners(pool.vertex_counts)[corners]
    indices = (corners - pool.vertex_starts[geometry]).astype(np.uint32)
    pool = replace(pool, indices=indices, index_counts=np.bincount(geometry))
    return weld_pool(_with_flat_normals(pool, source) if is_flat_shaded else pool)


def _fewer_triangles(pool: Pool, errors: Array) -> Array:
    """(T, 3) indices into the pool.

    A connected piece that strays is simplified again from its source, more gently and with the stray vertices locked.
    """
    held = held_attributes(pool, errors)
    deviation = Deviation(pool, errors, held)
    positions = pool.floats("POSITION")
    attributes = _weighted_attributes(pool, errors, held)
    locked = np.zeros(len(positions), bool)

    def attempt(slot: int, triangles: Array, share: float) -> Array:
        start = pool.vertex_starts[slot]
        own = slice(start, start + pool.vertex_counts[slot])
        indices = triangles.ravel() - start
        fewer = meshoptimizer.simplify(indices, positions[own], attributes[own], locked[own], share * errors[slot])
        has_gained = 0 < len(fewer) < len(indices)
        return np.asarray(fewer.reshape(-1, 3) + start if has_gained else triangles)

    pending = deviation.source
    done = []
    for share in ATTEMPTS:
        by_geometry = members(deviation.geometry[pending[:, 0]])
        triangles = np.concatenate([attempt(slot, pending[places], share) for slot, places in by_geometry])
        strays = deviation.stray_vertices(pending, triangles)
        locked |= strays
        in_stray_piece = mask(len(strays), deviation.piece[strays])[deviation.piece]
        done.append(triangles[~in_stray_piece[triangles[:, 0]]])
        pending = pending[in_stray_piece[pending[:, 0]]]
        if not len(pending):
            break
    return _in_source_order(np.concatenate([*done, pending]), deviation.source, deviation.piece)


def _in_source_order(triangles: Array, source: Array, piece: Array) -> Array:
    """The triangles with their pieces in the order that the source had, which blending shows."""
    first_triangle = np.full(len(piece), len(source))
    np.minimum.at(first_triangle, piece[source[:, 0]], np.arange(len(source)))
    order = np.argsort(first_triangle[piece[triangles[:, 0]]], kind="stable")
    return np.asarray(triangles[order])


def _weighted_attributes(pool: Pool, errors: Array, held: Array) -> Array:
    """(V, width), in units of the size of each mesh, as meshoptimizer measures its error.

    Those that it has no room for are still measured afterwards.
    """
    low, high = pool.bounds
    size = (high - low).max(axis=1)
    relative_error = np.repeat(errors / size, pool.vertex_counts)[:, None]
    columns = []
    if "NORMAL" in pool.attributes:
        columns.append(pool.floats("NORMAL") * relative_error / DIRECTION_CHANGE)
    if "COLOR_0" in pool.attributes:
        columns.append(pool.floats("COLOR_0") * COLOR_WEIGHT)
    columns.append(held[:, held.any(axis=0)] * relative_error)
    weighed: Array = np.hstack(columns)[:, : meshoptimizer.MOST_ATTRIBUTES]
    return np.nan_to_num(weighed, posinf=0, neginf=0)


def _with_flat_normals(pool: Pool, source: Pool) -> Pool:
    """Each corner as a vertex of its own, with the normal of its triangle in the source's format."""
    corners = pool.pool_indices()
    normals = face_normals(pool)
    normals = np.where(np.isfinite(normals), normals, [0, 1, 0])
    attributes = {name: values.take(corners, axis=0) for name, values in pool.attributes.items()}
    attributes["NORMAL"] = source.layout.formats["NORMAL"].from_float(np.repeat(normals, 3, axis=0))
    indices = (np.arange(len(corners)) - np.repeat(pool.index_starts, pool.index_counts)).astype(np.uint32)
    return Pool(source.layout, attributes, pool.index_counts, indices, pool.index_counts, pool.ordered)
