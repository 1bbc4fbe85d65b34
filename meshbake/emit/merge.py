"""Merges rows into new geometry. Runs of one length are transformed together, as (copies, vertices, width)."""

from dataclasses import replace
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


class Copies(NamedTuple):
    geometry: Array
    matrix: Array  # to the space of the merged mesh
    tint: Array
    constants: dict[str, Array]  # (N, width): attributes that have one value for a whole copy

    def take(self, rows: Array) -> "Copies":
        constants = {name: values[rows] for name, values in self.constants.items()}
        return Copies(self.geometry[rows], self.matrix[rows], self.tint[rows], constants)


def merge(geometries: Geometries, copies: Copies, counts: Array, layout: Layout) -> Pool:
    """One geometry for each run of copies. Its elements are those of the copies, in order."""
    vertices = geometries.vertices[copies.geometry]
    corners = geometries.corners[copies.geometry]
    limits.DECODED_BYTES.check(float(vertices.sum()) * layout.stride + 2 * corners.sum(), "the merged meshes")
    first_vertex = offsets(vertices)
    first_index = offsets(corners)
    starts = offsets(counts)
    base = first_vertex[:-1] - first_vertex[starts[:-1]][owners(counts)]
    merged = Pool(
        layout,
        {name: np.empty((first_vertex[-1], form.width), form.dtype) for name, form in layout.attributes},
        np.diff(first_vertex[starts]),
        np.empty(0),
        np.diff(first_index[starts]),
    )
    merged = replace(merged, indices=np.empty(first_index[-1], "u2" if merged.vertex_counts.max() < 2**16 else "u4"))
    flips = transforms.determinants(copies.matrix) < 0

    def fill(rows: Array) -> None:
        some = copies.take(rows)
        source = geometries.pools[geometries.pool[some.geometry[0]]]
        slots = geometries.slot[some.geometry]
        size = vertices[rows[0]]
        length = corners[rows[0]]
        for name, form in layout.attributes:
            values = None
            if name in source.attributes and not (name == PART_ID and name in some.constants):
                values = _windows(source.attributes[name], size)[source.vertex_starts[slots]]
            baked = _baked(name, values, source.layout.formats.get(name, form), form, some, flips[rows])
            _windows(merged.attributes[name], size)[first_vertex[rows]] = baked
        indices = _windows(source.indices, length)[source.index_starts[slots]] + base[rows, None].astype(np.uint32)
        if layout.corners == 3 and flips[rows].any():
            triangles = indices.reshape(len(rows), -1, 3)
            triangles[flips[rows]] = triangles[flips[rows]][:, :, [0, 2, 1]]
        _windows(merged.indices, length)[first_index[rows]] = indices

    jobs = [
        rows[start : start + step]
        for _, rows in members(group(geometries.pool[copies.geometry], vertices, corners).ids)
        for step in [max(POOL_VERTICES // vertices[rows[0]], 1)]
        for start in range(0, len(rows), step)
    ]
    # Threads pay only where each has large arrays to work on.
    shares = [jobs[start::4] for start in range(4)] if first_vertex[-1] > 4096 * len(jobs) > 4096 else [jobs]
    in_threads(lambda share: list(map(fill, share)), shares)
    return merged


def _windows(values: Array, length: int) -> Array:
    """Every run of that length in a contiguous array, without a copy: (starts, length, ...)."""
    shape = (len(values) - length + 1, length, *values.shape[1:])
    return np.ndarray(shape, values.dtype, values, 0, (values.strides[0], *values.strides))


def _baked(name: str, values: Array | None, stored: Format, wanted: Format, copies: Copies, flips: Array) -> Array:
    is_tinted = name == "COLOR_0" and np.any(copies.tint != 1)
    if values is None and name in copies.constants:
        floats = copies.constants[name][:, None]
    elif values is None:
        floats = np.full((1, 1, wanted.width), padding(name), np.float32)
    elif name in ("POSITION", "NORMAL", "TANGENT"):
        return _transformed(name, stored.to_float(values), copies.matrix, flips)
    elif stored == wanted and not is_tinted:
        return values
    else:
        floats = np.ones((*values.shape[:2], wanted.width), np.float32)
        floats[..., : stored.width] = stored.to_float(values)
    return wanted.from_float(floats * copies.tint[:, None, : wanted.width] if is_tinted else floats)


def _transformed(name: str, values: Array, matrices: Array, flips: Array) -> Array:
    if name == "POSITION":
        points = np.ones((*values.shape[:2], 4))
        points[..., :3] = values
        moved: Array = points @ np.ascontiguousarray(matrices.transpose(0, 2, 1))
        return moved
    sign = np.where(flips, -1, 1)[:, None, None]
    linear = transforms.cofactors(matrices) * sign if name == "NORMAL" else matrices[:, :, :3]
    linear = linear / np.abs(linear).max(axis=(1, 2), keepdims=True)
    turned = values[..., :3] @ np.ascontiguousarray(linear.transpose(0, 2, 1), np.float32)
    lengths = np.sqrt(np.einsum("kvi,kvi->kv", turned, turned))[..., None]
    turned /= np.where(lengths > 0, lengths, 1)
    return turned if name == "NORMAL" else np.concatenate([turned, values[..., 3:] * sign], axis=2)
