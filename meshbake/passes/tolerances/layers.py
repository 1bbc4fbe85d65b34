"""Finds faces that lie on or just above others, such as a rug on a floor. Rounding must not change which one shows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...scene import transforms
from ...scene.extents import world_matrices
from ...scene.geometry import Geometries
from ...scene.loading import load_geometries
from ...scene.table import Scene
from ...support.arrays import Array, distinct, mask, members, offsets, owners, runs

MOST_FACES = 2000  # the largest in the scene, which are compared each with each
PARALLEL = 0.9999


class Layers(NamedTuple):
    """Pairs of large faces that look the same way and cover each other."""

    rows: Array  # (2, N)
    gaps: Array  # in the world


def find_layers(scene: Scene, widest_gap: float) -> Layers:
    faces, row = _largest_faces(scene)
    edges = np.roll(faces, -1, axis=1) - faces
    normals = np.cross(edges[:, 0], edges[:, 1])
    centres = faces.mean(axis=1)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    gaps = np.abs(centres @ normals.T - np.einsum("ni,ni->n", centres, normals))
    covers = (gaps < widest_gap) & (normals @ normals.T > PARALLEL) & ~np.eye(len(faces), dtype=bool)
    # As a table too: on a tiled floor all pairs get this far, and a list of them would take gigabytes.
    for side in range(3):
        inward = np.cross(normals, edges[:, side])
        covers &= centres @ inward.T > np.einsum("ni,ni->n", faces[:, side], inward)
    return Layers(row[np.array(np.nonzero(covers))], gaps[covers])


def _largest_faces(scene: Scene) -> tuple[Array, Array]:
    """(F, 3, 3) in the world, and the row of each."""
    draws = scene.draws
    document = scene.graph.document
    rows = np.flatnonzero(scene.triangles > 0)
    passing = mask(len(document.primitives.items), draws.primitive[rows[draws.geometry[rows] < 0]])
    more, of_primitive = load_geometries(document, passing & ~document.primitives.uneven, passing, None)
    geometry = np.where(draws.geometry < 0, of_primitive[draws.primitive] + scene.geometries.size, draws.geometry)
    rows = rows[(draws.geometry[rows] >= 0) | (of_primitive[draws.primitive[rows]] >= 0)]
    rows = rows[np.argsort(geometry[rows], kind="stable")]
    geometries = scene.geometries.plus(more.pools)
    geometry = geometry[rows]
    world = world_matrices(scene)[rows]

    scale = np.zeros(geometries.size)
    copies = np.bincount(geometry, minlength=geometries.size)
    np.maximum.at(scale, geometry, transforms.axis_lengths(world).max(axis=1, initial=0))
    faces, area, owner = map(np.concatenate, zip(*_candidates(geometries, distinct(geometry), scale), strict=True))
    order = np.argsort(-area, kind="stable")
    order = order[offsets(copies[owner[order]])[:-1] < MOST_FACES]
    counts = copies[owner[order]]
    copy = runs(offsets(copies)[owner[order]], counts)[:MOST_FACES]
    face = order[owners(counts)][:MOST_FACES]
    placed = faces[face] @ world[copy, :, :3].transpose(0, 2, 1) + world[copy, None, :, 3]
    return np.where((transforms.determinants(world[copy]) < 0)[:, None, None], placed[:, ::-1], placed), rows[copy]


def _candidates(geometries: Geometries, used: Array, scale: Array) -> Iterator[tuple[Array, Array, Array]]:
    """The largest faces of each pool, their areas, and their geometries."""
    yield np.empty((0, 3, 3)), np.empty(0), np.empty(0, np.int64)
    for _, alike in members(geometries.pool[used]):
        pool = geometries.gather(used[alike])
        faces = pool.floats("POSITION")[pool.pool_indices().reshape(-1, 3)]
        owner = used[alike][owners(pool.index_counts // 3)]
        area = np.linalg.norm(np.cross(*(faces[:, 1:] - faces[:, :1]).transpose(1, 0, 2)), axis=1) * scale[owner] ** 2
        largest = np.argpartition(-area, min(MOST_FACES, len(area)) - 1)[:MOST_FACES]
        yield faces[largest], area[largest], owner[largest]
