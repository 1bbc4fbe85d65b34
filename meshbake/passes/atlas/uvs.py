"""Moves UVs into one tile of their texture, and from there into an atlas."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...gltf.formats import VEC2
from ...gltf.samplers import CLAMP_TO_EDGE, MIRRORED_REPEAT
from ...plan.vertex_layouts import SWATCH
from ...scene.geometry import Pool
from ...scene.table import Scene
from ...support.arrays import Array, distinct, group, members, owners
from .sources import Sampling, SourceTextures

OVERHANG = 0.25  # of a tile. The atlas repeats this much of a texture; what reaches further truly tiles
CLAMPED_OVERHANG = 8  # a clamped texture only smears its edge, however far
IN_TILE = 0.51  # from its centre: a UV that is no further needs no shift
LARGEST_UV = 1e6  # beyond this, float32 no longer says where in its tile a UV lies
TRIANGLES_AT_ONCE = 2**16  # to bound the memory


class UvTransform(NamedTuple):
    """From the UVs of a tile to those of the atlas."""

    scale: Array
    offset: Array

    def applied_to(self, uv: Array) -> Array:
        return np.asarray(uv * self.scale + self.offset)


class TexturedTriangles(NamedTuple):
    positions: Array  # (T, 3, 3), at the scale of one of their copies
    uv: Array  # (T, 3, 2), in one tile
    copies: Array  # (T,): how often each is drawn


def used_range(scene: Scene, rows: Array, sampling: Sampling) -> Array | None:
    """The least and greatest UV, (2, 2), once each triangle is in one tile. None if some do not fit."""
    extremes = []
    for _, pool in _pools(scene, rows):
        if f"TEXCOORD_{sampling.uv_set}" not in pool.attributes:
            return None
        _, uv = _in_one_tile(pool, sampling)
        extremes += [uv.min(axis=0), uv.max(axis=0)]
    low = np.min(extremes, axis=0)
    high = np.max(extremes, axis=0)
    overhang = np.where(np.equal(sampling.wrap, CLAMP_TO_EDGE), CLAMPED_OVERHANG, OVERHANG)
    fits = np.all((low >= -overhang) & (high <= 1 + overhang))
    return np.array([low, high]) if fits else None


def triangles_in_tile(scene: Scene, rows: Array, sampling: Sampling) -> Iterator[TexturedTriangles]:
    """Those of these rows' geometries, in chunks."""
    geometry = scene.draws.geometry[rows]
    copies = np.bincount(geometry)
    scale = np.ones((len(copies), 3))
    scale[geometry] = np.linalg.norm(scene.draws.matrix[rows, :, :3], axis=1)
    for ids, pool in _pools(scene, rows):
        pool, uv = _in_one_tile(pool, sampling)
        positions = pool.floats("POSITION")
        triangles = pool.pool_indices().reshape(-1, 3)
        triangle_geometry = np.repeat(ids, pool.index_counts // 3)
        for start in range(0, len(triangles), TRIANGLES_AT_ONCE):
            chunk = slice(start, start + TRIANGLES_AT_ONCE)
            corners = triangles[chunk]
            owner = triangle_geometry[chunk]
            yield TexturedTriangles(positions[corners] * scale[owner, None], uv[corners], copies[owner])


def with_atlas_uvs(
    scene: Scene, rows: Array, textures: SourceTextures | None, uv_set: int, to_atlas: UvTransform
) -> tuple[Array, list[Pool]]:
    """Each row's number among the new geometries, and their pools. A flat colour samples one spot."""
    number = np.zeros(scene.geometries.size, np.int64)
    pools = []
    next_number = 0
    for ids, pool in _pools(scene, rows):
        if textures:
            pool, uv = _in_one_tile(pool, textures.sampling)
        else:
            uv = np.zeros((pool.vertex_counts.sum(), 2))
        pools.append(_with_uv_set(pool, uv_set, to_atlas.applied_to(uv)))
        number[ids] = next_number + np.arange(len(ids))
        next_number += len(ids)
    return number[scene.draws.geometry[rows]], pools


def _with_uv_set(pool: Pool, uv_set: int, uv: Array) -> Pool:
    """glTF numbers the sets without gaps, so any that are missing below it are filled with zeros."""
    formats = {f"TEXCOORD_{lower}": SWATCH for lower in range(pool.layout.uv_sets, uv_set)}
    added = {name: np.zeros(uv.shape, form.dtype) for name, form in formats.items()}
    formats[f"TEXCOORD_{uv_set}"] = VEC2
    added[f"TEXCOORD_{uv_set}"] = uv.astype(np.float32)
    return replace(pool, layout=pool.layout.with_formats(formats), attributes=pool.attributes | added)


def _pools(scene: Scene, rows: Array) -> Iterator[tuple[Array, Pool]]:
    """The geometries of these rows, layout by layout: their ids, and a pool of them."""
    used = distinct(scene.draws.geometry[rows])
    for _, places in members(scene.geometries.layout[used]):
        yield used[places], scene.geometries.gather(used[places])


def _in_one_tile(pool: Pool, sampling: Sampling) -> tuple[Pool, Array]:
    """The pool and its UVs, with each triangle shifted into the first tile. A vertex in several tiles is doubled."""
    transform = np.reshape(sampling.transform, (2, 3))
    uv = pool.floats(f"TEXCOORD_{sampling.uv_set}") @ transform[:, :2].T + transform[:, 2]
    repeats = np.not_equal(sampling.wrap, CLAMP_TO_EDGE)
    leaves_the_tile = np.any(repeats & (np.abs(uv - 0.5) > IN_TILE))
    if not leaves_the_tile or not np.all(np.abs(uv) < LARGEST_UV):
        return pool, uv
    corners = pool.pool_indices()
    centres = uv[corners].reshape(-1, 3, 2).mean(axis=1)
    corner_tile = np.repeat(np.floor(centres).astype(np.int64) * repeats, 3, axis=0)
    new_vertices = group(corners, *corner_tile.T)
    old_vertex = corners[new_vertices.first]
    tile = corner_tile[new_vertices.first]
    uv = uv[old_vertex] - tile
    is_flipped = np.equal(sampling.wrap, MIRRORED_REPEAT) & (tile % 2 == 1)
    return _reindexed(pool, old_vertex, new_vertices.ids), np.where(is_flipped, 1 - uv, uv)


def _reindexed(pool: Pool, old_vertex: Array, pool_indices: Array) -> Pool:
    """With a copy of each of these vertices, and indices that count from the first of them."""
    attributes = {name: values.take(old_vertex, axis=0) for name, values in pool.attributes.items()}
    vertex_counts = np.bincount(owners(pool.vertex_counts)[old_vertex])
    pool = replace(pool, attributes=attributes, vertex_counts=vertex_counts)
    indices = pool_indices - np.repeat(pool.vertex_starts, pool.index_counts)
    return replace(pool, indices=indices.astype(np.uint32))
