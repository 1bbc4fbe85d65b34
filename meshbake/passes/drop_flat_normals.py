"""Drops the normals that an engine derives anyway. Without them, a flat-shaded mesh needs a third of the vertices."""

import numpy as np

from ..plan.cost import worth_a_spare_draw
from ..scene.geometry import Pool
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..scene.welding import weld_pool
from ..settings.engines import ENGINES
from ..support.arrays import Array, distinct, group, members, totals

FLAT_ENOUGH = 0.01  # between a unit normal and that of its triangle: less than 8 bits keep


def drop_flat_normals(scene: Scene) -> Scene:
    options = scene.options
    draws = scene.draws
    geometries = scene.geometries
    if not (options.prune_attributes and options.is_compressing and ENGINES[options.engine].derives_normals):
        return scene
    rows = np.flatnonzero(np.isin(draws.reason, (Reason.NONE, Reason.BLENDED)) & (draws.geometry >= 0))
    rows = rows[~scene.traits.uses_tangents[draws.material[rows]]]
    used = distinct(draws.geometry[rows])
    used = used[geometries.of_layout(lambda layout: layout.corners == 3 and "NORMAL" in layout.formats)[used] > 0]
    new = np.full(geometries.size, -1)
    pools = list[Pool]()
    for _, alike in members(geometries.pool[used]):
        pool = geometries.gather(used[alike])
        if len(flat := np.flatnonzero(is_flat(pool))):
            new[used[alike[flat]]] = geometries.size + sum(len(p.vertex_counts) for p in pools) + np.arange(len(flat))
            pools.append(weld_pool(pool.take(flat).without("NORMAL")))
    grown = geometries.plus(pools)
    is_flat_row = new[draws.geometry[rows]] >= 0
    size = grown.vertex_bytes
    saved = (size[draws.geometry[rows]] - size[new[draws.geometry[rows]]]) * is_flat_row
    # Meshes with and without normals cannot share a draw.
    alone = np.where(draws.reason[rows] == Reason.NONE, -1, draws.geometry[rows])
    batch = group(draws.merge_group[rows], draws.material[rows], alone).ids
    is_free = totals(batch, ~is_flat_row) == 0
    saved = totals(batch, saved)
    is_worth = (saved > options.draw_cost) | worth_a_spare_draw(saved * ~is_free, options.spare_draws // 3)
    rows = rows[is_flat_row & (is_free | is_worth)[batch]]
    return scene.with_rows(rows, pools, geometry=new[draws.geometry[rows]], equivalent=True)


def face_normals(pool: Pool) -> Array:
    """Of unit length, or NaN where a triangle has no area."""
    a, b, c = pool.floats("POSITION")[pool.pool_indices().reshape(-1, 3)].transpose(1, 0, 2).astype(np.float64)
    face = np.cross(b - a, c - a)
    return np.asarray(face / np.linalg.norm(face, axis=1, keepdims=True))


def is_flat(pool: Pool) -> Array:
    """For each geometry, whether every normal is that of its triangles."""
    face = face_normals(pool)
    gap = np.abs(pool.floats("NORMAL")[pool.pool_indices().reshape(-1, 3)] - face[:, None]).max(axis=(1, 2))
    return np.asarray(np.logical_and.reduceat((gap <= FLAT_ENOUGH) | np.isnan(face[:, 0]), pool.index_starts // 3))
