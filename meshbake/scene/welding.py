"""Welds equal vertices and orders triangles for the vertex cache."""

from dataclasses import replace

import numpy as np

from ..gltf.meshoptimizer import reorder
from ..support.arrays import Array, group_runs, owners
from .geometry import Pool

# Each word of a vertex gets its own factor in the hash, from a linear congruential sequence.
HASH_MULTIPLIER = 0x9E3779B97F4A7C15
HASH_INCREMENT = 0x632BE59BD9B4E01A


def weld_pool(pool: Pool, for_size: bool = False) -> Pool:
    """Also drops the vertices that nothing uses. Only vertices that are equal bit for bit are welded.

    `for_size` orders the triangles so that they compress well, rather than for the vertex cache.
    """
    geometry = owners(pool.vertex_counts)
    local_index = np.arange(len(geometry)) - pool.vertex_starts[geometry]
    indices = _welded_indices(pool, geometry, local_index)

    # The order follows from the indices alone, and many geometries have the same ones. So each topology is ordered
    # once, with the old place of each vertex as its only attribute.
    topologies = group_runs(indices.astype(np.uint32, copy=False), pool.index_counts)
    bare = replace(pool, attributes={"old_index": local_index}, indices=indices)
    ordered = _reordered(bare.take(topologies.first), for_size).take(topologies.ids)
    old_vertex = ordered.attributes["old_index"] + np.repeat(pool.vertex_starts, ordered.vertex_counts)
    return replace(ordered, attributes=_vertices(pool, old_vertex))


def _vertices(pool: Pool, vertices: Array) -> dict[str, Array]:
    return {name: values.take(vertices, axis=0) for name, values in pool.attributes.items()}


def _welded_indices(pool: Pool, geometry: Array, local_index: Array) -> Array:
    """The pool's indices, each pointing at the first of its geometry's equal vertices."""
    bits = [values.view(f"u{values.itemsize}") for values in pool.attributes.values()]
    copies, originals = _equal_rows([geometry[:, None], *bits])
    if not len(copies):
        return pool.indices
    first_equal = local_index.astype(np.uint32)
    first_equal[copies] = local_index[originals]
    return np.asarray(first_equal[pool.pool_indices()])


def _reordered(pool: Pool, for_size: bool) -> Pool:
    """The pool with its triangles in meshoptimizer's order, and its vertices in the order of their first use."""
    geometry = owners(pool.vertex_counts)
    may_move_triangles = pool.layout.corners == 3 and not pool.ordered
    indices, old_vertex = reorder(pool.pool_indices(), len(geometry), may_move_triangles, for_size)
    geometry = geometry[old_vertex]
    # The geometries share no vertex, so meshoptimizer finishes each before it starts the next.
    if np.any(geometry[1:] < geometry[:-1]):
        raise RuntimeError("meshoptimizer interleaved separate geometries")
    reordered = replace(pool, attributes=_vertices(pool, old_vertex), vertex_counts=np.bincount(geometry))
    first_vertex = np.repeat(reordered.vertex_starts.astype(np.uint32), pool.index_counts)
    return replace(reordered, indices=indices - first_vertex)


def _equal_rows(tables: list[Array]) -> tuple[Array, Array]:
    """The rows that repeat an earlier one in all these (N, width) tables, and that earlier row."""
    size = len(tables[0])
    # With the row number in the low bits, one plain sort does the work of a stable argsort.
    row_bits = np.uint64(size.bit_length())
    keys = np.sort(_row_hashes(tables) >> row_bits << row_bits | np.arange(size, dtype=np.uint64))
    hashes = keys >> row_bits
    rows = (keys - (hashes << row_bits)).astype(np.int64)
    repeats = np.flatnonzero(hashes[1:] == hashes[:-1]) + 1
    copies = rows[repeats]
    originals = rows[np.searchsorted(hashes, hashes[repeats])]
    is_equal = np.ones(len(copies), bool)  # hashes can collide
    for table in tables:
        is_equal &= (table[copies] == table[originals]).all(axis=1)
    return copies[is_equal], originals[is_equal]


def _row_hashes(tables: list[Array]) -> Array:
    hashes = np.zeros(len(tables[0]), np.uint64)
    factor = 1
    for table in tables:
        for column in table.T:
            factor = (factor * HASH_MULTIPLIER + HASH_INCREMENT) % 2**64
            hashes += column.astype(np.uint64) * np.uint64(factor)
    return hashes
