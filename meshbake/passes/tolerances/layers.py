"""Finds faces that lie on or just above others, such as a rug on a floor. Rounding must not change which one shows."""

from typing import NamedTuple

import numpy as np

from ...scene import transforms
from ...scene.extents import world_matrices
from ...scene.geometry import Geometries
from ...scene.loading import load_geometries
from ...scene.table import Scene
from ...support.arrays import Array, distinct, mask, members, offsets, owners, runs

MOST_FACES = 2000  # the largest in the scene, which are compared each with each
PARALLEL = 0.9999  # the least cosine between two normals, which is under one degree


class Layers(NamedTuple):
    """Pairs of large faces that look the same way and cover each other."""

    rows: Array  # (2, N)
    gaps: Array  # (N,), in the world


class PlacedFaces(NamedTuple):
    corners: Array  # (F, 3, 3), in the world
    row: Array  # (F,)


class Candidates(NamedTuple):
    corners: Array  # (F, 3, 3), in the space of their geometry
    area: Array  # (F,): twice that of its largest copy
    geometry: Array  # (F,)


class Triangles(NamedTuple):
    """The rows that draw triangles, sorted by their geometry."""

    rows: Array
    geometry: Array  # of each
    geometries: Geometries  # the scene's, and those of the primitives that pass through


def find_layers(scene: Scene, widest_gap: float) -> Layers:
    faces = _largest_faces(scene)
    corners = faces.corners
    edges = np.roll(corners, -1, axis=1) - corners
    normals = np.cross(edges[:, 0], edges[:, 1])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    centres = corners.mean(axis=1)

    # All of these are tables of (F, F). On a tiled floor every pair is close, and a list of them would take gigabytes.
    gaps = np.abs(_heights(centres, normals, through=centres))
    covers = (gaps < widest_gap) & (normals @ normals.T > PARALLEL)
    np.fill_diagonal(covers, False)
    for side in range(3):
        inward = np.cross(normals, edges[:, side])
        covers &= _heights(centres, inward, through=corners[:, side]) > 0
    return Layers(faces.row[np.array(np.nonzero(covers))], gaps[covers])


def _heights(points: Array, normals: Array, through: Array) -> Array:
    """Of each point above each plane, in lengths of its normal: (points, planes)."""
    heights: Array = points @ normals.T
    heights -= np.einsum("ni,ni->n", through, normals)
    return heights


def _largest_faces(scene: Scene) -> PlacedFaces:
    rows, geometry, geometries = _triangles(scene)
    world = world_matrices(scene)[rows]
    copies = np.bincount(geometry, minlength=geometries.size)
    largest_scale = np.zeros(geometries.size)
    np.maximum.at(largest_scale, geometry, transforms.axis_lengths(world).max(axis=1, initial=0))
    candidates = _candidates(geometries, distinct(geometry), largest_scale)

    # Every copy of the largest candidates, until there are enough.
    by_area = np.argsort(-candidates.area, kind="stable")
    faces_before = offsets(copies[candidates.geometry[by_area]])[:-1]
    chosen = by_area[faces_before < MOST_FACES]
    counts = copies[candidates.geometry[chosen]]
    first_copy = offsets(copies)[candidates.geometry[chosen]]
    copy = runs(first_copy, counts)[:MOST_FACES]
    face = chosen[owners(counts)][:MOST_FACES]

    corners = candidates.corners[face] @ world[copy, :, :3].transpose(0, 2, 1) + world[copy, None, :, 3]
    is_mirrored = transforms.determinants(world[copy]) < 0
    corners[is_mirrored] = corners[is_mirrored, ::-1]
    return PlacedFaces(corners, rows[copy])


def _triangles(scene: Scene) -> Triangles:
    draws = scene.draws
    document = scene.graph.document
    primitives = document.primitives
    draws_triangles = scene.triangles > 0
    passes_through = draws.geometry < 0
    unread = mask(len(primitives.items), draws.primitive[draws_triangles & passes_through])
    loaded, of_primitive = load_geometries(document, unread & ~primitives.uneven, unread, None)
    in_loaded = of_primitive[draws.primitive]
    geometry = np.where(passes_through, scene.geometries.size + in_loaded, draws.geometry)
    rows = np.flatnonzero(draws_triangles & (~passes_through | (in_loaded >= 0)))
    rows = rows[np.argsort(geometry[rows], kind="stable")]
    return Triangles(rows, geometry[rows], scene.geometries.plus(loaded.pools))


def _candidates(geometries: Geometries, used: Array, scale: Array) -> Candidates:
    """The largest faces of each pool."""
    found = [Candidates(np.empty((0, 3, 3)), np.empty(0), np.empty(0, np.int64))]
    for _, in_pool in members(geometries.pool[used]):
        pool = geometries.gather(used[in_pool])
        corners = pool.floats("POSITION")[pool.pool_indices().reshape(-1, 3)]
        geometry = used[in_pool][owners(pool.index_counts // 3)]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        area = np.linalg.norm(normals, axis=1) * scale[geometry] ** 2
        largest = np.argpartition(-area, min(MOST_FACES, len(area)) - 1)[:MOST_FACES]
        found.append(Candidates(corners[largest], area[largest], geometry[largest]))
    return Candidates._make(np.concatenate(column) for column in zip(*found, strict=True))
