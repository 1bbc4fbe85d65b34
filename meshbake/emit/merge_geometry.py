"""Transforms and tints copies of geometry, and joins them into new geometry.

Copies of one size are worked on together, as arrays of (copies, vertices, width).
"""

from typing import NamedTuple

import numpy as np

from ..gltf.formats import Format
from ..plan.vertex_layouts import PART_ID, padding
from ..scene import transforms
from ..scene.geometry import Geometries, Layout, Pool
from ..scene.loading import POOL_VERTICES
from ..support import limits
from ..support.arrays import Array, group, members, offsets, owners
from ..support.threads import in_threads

THREADS = 4
LEAST_VERTICES_FOR_THREADS = 4096  # in a chunk, on average: with fewer, the threads only wait for the GIL
REVERSED_WINDING = [0, 2, 1]


class Placements(NamedTuple):
    """Copies of geometry, and what each is baked with."""

    geometry: Array  # (N,)
    matrix: Array  # (N, 3, 4): to the space of the merged mesh
    tint: Array  # (N, 4)
    constants: dict[str, Array]  # (N, width): attributes that have one value for a whole copy

    def take(self, rows: Array) -> "Placements":
        constants = {name: values[rows] for name, values in self.constants.items()}
        return Placements(self.geometry[rows], self.matrix[rows], self.tint[rows], constants)


def merge_geometry(geometries: Geometries, placements: Placements, counts: Array, layout: Layout) -> Pool:
    """One geometry for each run of `counts` placements. Its vertices and elements are theirs, in order."""
    vertices = geometries.vertices[placements.geometry]
    corners = geometries.corners[placements.geometry]
    limits.DECODED_BYTES.check(float(vertices.sum()) * layout.stride + 2 * corners.sum(), "the merged meshes")
    first_vertex = offsets(vertices)
    first_index = offsets(corners)
    run_edges = offsets(counts)
    merged = _empty_pool(layout, np.diff(first_vertex[run_edges]), np.diff(first_index[run_edges]))
    base_vertex = first_vertex[:-1] - merged.vertex_starts[owners(counts)]
    is_mirrored = transforms.determinants(placements.matrix) < 0

    def fill(rows: Array) -> None:
        chunk = placements.take(rows)
        source = geometries.pools[geometries.pool[chunk.geometry[0]]]
        slots = geometries.slot[chunk.geometry]
        vertex_count = vertices[rows[0]]
        index_count = corners[rows[0]]
        for name, form in layout.attributes:
            values = None
            is_replaced = name == PART_ID and name in chunk.constants
            if name in source.attributes and not is_replaced:
                values = _windows(source.attributes[name], vertex_count)[source.vertex_starts[slots]]
            stored = source.layout.formats.get(name, form)
            baked = _baked_attribute(name, values, stored, form, chunk, is_mirrored[rows])
            _windows(merged.attributes[name], vertex_count)[first_vertex[rows]] = baked
        own_indices = _windows(source.indices, index_count)[source.index_starts[slots]]
        indices = own_indices + base_vertex[rows, None].astype(np.uint32)
        if layout.corners == 3:
            _reverse_winding(indices, is_mirrored[rows])
        _windows(merged.indices, index_count)[first_index[rows]] = indices

    chunks = _chunks(geometries.pool[placements.geometry], vertices, corners)
    threads_pay = len(chunks) > 1 and first_vertex[-1] > LEAST_VERTICES_FOR_THREADS * len(chunks)
    threads = THREADS if threads_pay else 1
    shares = [chunks[thread::threads] for thread in range(threads)]
    in_threads(lambda share: list(map(fill, share)), shares)
    return merged


def _empty_pool(layout: Layout, vertex_counts: Array, index_counts: Array) -> Pool:
    vertices = vertex_counts.sum()
    attributes = {name: np.empty((vertices, form.width), form.dtype) for name, form in layout.attributes}
    indices = np.empty(index_counts.sum(), np.uint16 if vertex_counts.max() < 2**16 else np.uint32)
    return Pool(layout, attributes, vertex_counts, indices, index_counts)


def _chunks(pool: Array, vertices: Array, corners: Array) -> list[Array]:
    """Rows of one pool and one size, as many at a time as fit in the processor's cache."""
    chunks = []
    for _, rows in members(group(pool, vertices, corners).ids):
        size = max(POOL_VERTICES // vertices[rows[0]], 1)
        chunks += [rows[start : start + size] for start in range(0, len(rows), size)]
    return chunks


def _windows(values: Array, length: int) -> Array:
    """Every run of that length in a contiguous array, without a copy: (starts, length, ...)."""
    shape = (len(values) - length + 1, length, *values.shape[1:])
    strides = (values.strides[0], *values.strides)
    return np.ndarray(shape, values.dtype, values, 0, strides)


def _reverse_winding(indices: Array, is_mirrored: Array) -> None:
    if is_mirrored.any():
        triangles = indices.reshape(len(indices), -1, 3)
        triangles[is_mirrored] = triangles[is_mirrored][:, :, REVERSED_WINDING]


def _baked_attribute(
    name: str, values: Array | None, stored: Format, wanted: Format, placements: Placements, is_mirrored: Array
) -> Array:
    """`values` is None where the source lacks the attribute. The result broadcasts to (copies, vertices, width)."""
    is_tinted = name == "COLOR_0" and np.any(placements.tint != 1)
    if values is None and name in placements.constants:
        floats = placements.constants[name][:, None]
    elif values is None:
        floats = np.full((1, 1, wanted.width), padding(name), np.float32)
    elif name == "POSITION":
        return _transformed_points(stored.to_float(values), placements.matrix)
    elif name in ("NORMAL", "TANGENT"):
        return _transformed_directions(name, stored.to_float(values), placements.matrix, is_mirrored)
    elif stored == wanted and not is_tinted:
        return values
    else:
        floats = np.ones((*values.shape[:2], wanted.width), np.float32)
        floats[..., : stored.width] = stored.to_float(values)
    if is_tinted:
        floats = floats * placements.tint[:, None, : wanted.width]
    return wanted.from_float(floats)


def _transformed_points(points: Array, matrices: Array) -> Array:
    homogeneous = np.ones((*points.shape[:2], 4))
    homogeneous[..., :3] = points
    moved: Array = homogeneous @ np.ascontiguousarray(matrices.transpose(0, 2, 1))
    return moved


def _transformed_directions(name: str, values: Array, matrices: Array, is_mirrored: Array) -> Array:
    sign = np.where(is_mirrored, -1, 1)[:, None, None]
    linear = transforms.cofactors(matrices) * sign if name == "NORMAL" else matrices[:, :, :3]
    linear = linear / np.abs(linear).max(axis=(1, 2), keepdims=True)  # so that float32 holds any scale
    turned: Array = values[..., :3] @ np.ascontiguousarray(linear.transpose(0, 2, 1), np.float32)
    lengths = np.sqrt(np.einsum("kvi,kvi->kv", turned, turned))[..., None]
    turned /= np.where(lengths > 0, lengths, 1)
    if name == "NORMAL":
        return turned
    handedness = values[..., 3:] * sign
    return np.concatenate([turned, handedness], axis=2)
