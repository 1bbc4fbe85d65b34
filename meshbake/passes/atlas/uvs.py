"""Moves UVs into one tile of their texture, and from there into an atlas."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...gltf.formats import VEC2
from ...plan.vertex_layouts import SWATCH
from ...scene.geometry import Pool
from ...scene.table import Scene
from ...support.arrays import Array, distinct, group, members, owners
from .sources import CLAMP, MIRROR, Sampling, Source

OVERHANG = 0.25  # of a tile. The atlas repeats this much of a texture; what reaches further truly tiles
RUN = 2**16  # triangles that are measured at once


class Placement(NamedTuple):
    """From the UVs of a tile to those of the atlas."""

    scale: Array
    offset: Array


def used_range(scene: Scene, rows: Array, sampling: Sampling) -> Array | None:
    """The least and greatest UV, (2, 2), once each triangle is in one tile. None if some do not fit."""
    ends = []
    for _, pool in _pools(scene, rows):
        if f"TEXCOORD_{sampling.uv_set}" not in pool.attributes:
            return None
        uv = _in_one_tile(pool, sampling)[1]
        ends += [uv.min(axis=0), uv.max(axis=0)]
    low = np.min(ends, axis=0)
    high = np.max(ends, axis=0)
    reach = np.where(np.equal(sampling.wrap, CLAMP), 8, OVERHANG)  # a clamped texture only smears its edge
    return np.array([low, high]) if np.all((low >= -reach) & (high <= 1 + reach)) else None


def triangles_in_tile(scene: Scene, rows: Array, sampling: Sampling) -> Iterator[tuple[Array, Array, Array]]:
    """Runs of triangles: their positions, (T, 3, 3), their UVs in one tile, (T, 3, 2), and how often each is drawn."""
    geometry = scene.draws.geometry[rows]
    copies = np.bincount(geometry)
    stretch = np.ones((len(copies), 3))  # of one of the copies
    stretch[geometry] = np.linalg.norm(scene.draws.matrix[rows, :, :3], axis=1)
    for ids, pool in _pools(scene, rows):
        pool, uv = _in_one_tile(pool, sampling)
        positions = pool.floats("POSITION")
        triangles = pool.pool_indices().reshape(-1, 3)
        owners_of_all = np.repeat(ids, pool.index_counts // 3)
        for start in range(0, len(triangles), RUN):
            corners = triangles[start : start + RUN]
            owner = owners_of_all[start : start + RUN]
            yield positions[corners] * stretch[owner, None], uv[corners], copies[owner]


def with_atlas_uvs(
    scene: Scene, rows: Array, source: Source | None, uv_set: int, placement: Placement
) -> tuple[Array, list[Pool]]:
    """New geometry for these rows, and each row's number in it. A flat colour has no source, and samples one spot."""
    number = np.zeros(scene.geometries.size, np.int64)
    pools = []
    done = 0
    for ids, pool in _pools(scene, rows):
        pool, uv = _in_one_tile(pool, source.sampling) if source else (pool, np.zeros((pool.vertex_counts.sum(), 2)))
        formats = {f"TEXCOORD_{lower}": SWATCH for lower in range(pool.layout.uv_sets, uv_set)}
        added = {name: np.zeros(uv.shape, form.dtype) for name, form in formats.items()}
        formats[f"TEXCOORD_{uv_set}"] = VEC2
        added[f"TEXCOORD_{uv_set}"] = (uv * placement.scale + placement.offset).astype(np.float32)
        pools.append(replace(pool, layout=pool.layout.with_formats(formats), attributes=pool.attributes | added))
        number[ids] = done + np.arange(len(ids))
        done += len(ids)
    return number[scene.draws.geometry[rows]], pools


def _pools(scene: Scene, rows: Array) -> Iterator[tuple[Array, Pool]]:
    used = distinct(scene.draws.geometry[rows])
    for _, alike in members(scene.geometries.layout[used]):
        yield used[alike], scene.geometries.gather(used[alike])


def _in_one_tile(pool: Pool, sampling: Sampling) -> tuple[Pool, Array]:
    """A vertex that triangles in different tiles share is doubled, so the pool may change too."""
    transform = np.reshape(sampling.transform, (2, 3))
    uv = pool.floats(f"TEXCOORD_{sampling.uv_set}") @ transform[:, :2].T + transform[:, 2]
    repeats = np.not_equal(sampling.wrap, CLAMP)
    if not np.any(repeats & (np.abs(uv - 0.5) > 0.51)) or not np.all(np.abs(uv) < 1e6):
        return pool, uv
    corners = pool.pool_indices()
    centres = uv[corners].reshape(-1, 3, 2).mean(axis=1)
    tiles = np.repeat(np.floor(centres).astype(np.int64) * repeats, 3, axis=0)
    indices, first = group(corners, *tiles.T)
    vertices = corners[first]
    tiles = tiles[first]
    uv = uv[vertices] - tiles
    uv = np.where(np.equal(sampling.wrap, MIRROR) & (tiles % 2 == 1), 1 - uv, uv)
    attributes = {name: values.take(vertices, axis=0) for name, values in pool.attributes.items()}
    pool = replace(pool, attributes=attributes, vertex_counts=np.bincount(owners(pool.vertex_counts)[vertices]))
    return replace(pool, indices=(indices - np.repeat(pool.vertex_starts, pool.index_counts)).astype(np.uint32)), uv
