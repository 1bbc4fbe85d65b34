"""Welds equal vertices and orders triangles for the vertex cache."""

from dataclasses import replace

import numpy as np

from ..gltf.meshoptimizer import reorder
from ..support.arrays import Array, group_runs, owners
from .geometry import Pool


def weld_pool(pool: Pool, for_size: bool = False) -> Pool:
    """Also drops the vertices that nothing uses. Only vertices that are equal bit for bit are welded."""
    owner = owners(pool.vertex_counts)
    indices = pool.indices
    words = [owner[:, None], *(values.view(f"u{values.itemsize}") for values in pool.attributes.values())]
    copies, originals = _equal_rows(words)
    if len(copies):
        same = np.arange(len(owner))
        same[copies] = originals
        indices = (same - pool.vertex_starts[owner]).astype(np.uint32)[pool.pool_indices()]
    # The order follows from the indices alone, and many geometries have the same ones.
    kind, first = group_runs(indices.astype(np.uint32, copy=False), pool.index_counts)
    old = {"old": np.arange(len(owner)) - pool.vertex_starts[owner]}
    shapes = _ordered(replace(pool, attributes=old, indices=indices).take(first), for_size).take(kind)
    order = shapes.attributes["old"] + np.repeat(pool.vertex_starts, shapes.vertex_counts)
    return replace(shapes, attributes={name: values.take(order, axis=0) for name, values in pool.attributes.items()})


def _ordered(pool: Pool, for_size: bool) -> Pool:
    owner = owners(pool.vertex_counts)
    indices, order = reorder(pool.pool_indices(), len(owner), pool.layout.corners == 3 and not pool.ordered, for_size)
    owner = owner[order]
    # The geometries share no vertex, so meshoptimizer finishes each before it starts the next.
    if np.any(owner[1:] < owner[:-1]):
        raise RuntimeError("meshoptimizer interleaved separate geometries")
    attributes = {name: values.take(order, axis=0) for name, values in pool.attributes.items()}
    ordered = replace(pool, attributes=attributes, vertex_counts=np.bincount(owner))
    return replace(ordered, indices=indices - np.repeat(ordered.vertex_starts.astype(np.uint32), pool.index_counts))


def _equal_rows(columns: list[Array]) -> tuple[Array, Array]:
    """The rows that repeat an earlier one, and that earlier row: by hash, sort and compare."""
    size = len(columns[0])
    hashes = np.zeros(size, np.uint64)
    factor = 1
    for word in (word for column in columns for word in column.T):
        factor = (factor * 0x9E3779B97F4A7C15 + 0x632BE59BD9B4E01A) % 2**64
        hashes += word.astype(np.uint64) * np.uint64(factor)
    # With the row number in the low bits, one plain sort does the work of a stable argsort.
    bits = np.uint64(size.bit_length())
    keys = np.sort(hashes >> bits << bits | np.arange(size, dtype=np.uint64))
    hashes = keys >> bits
    rows = (keys - (hashes << bits)).astype(np.int64)
    repeats = np.flatnonzero(hashes[1:] == hashes[:-1]) + 1
    copies = rows[repeats]
    originals = rows[np.searchsorted(hashes, hashes[repeats])]
    equal = np.ones(len(copies), bool)
    for column in columns:
        equal &= (column[copies] == column[originals]).all(axis=1)
    return copies[equal], originals[equal]
