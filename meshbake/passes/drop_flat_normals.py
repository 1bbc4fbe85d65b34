"""Drops the normals that an engine derives anyway: those of flat-shaded meshes, which then weld to a third of the size.

It runs only where a small download and pruning were both asked for, and the engine shades a mesh without normals flat.
Meshes with and without normals cannot share a draw, so the flat ones of a mixed batch keep theirs unless the bytes are
worth that draw.
"""

import numpy as np

from ..scene.geometry import Geometries, Pool
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..scene.welding import weld_pool
from ..support.arrays import Array, distinct, group, members, totals
from .flat_shading import is_flat


def drop_flat_normals(scene: Scene) -> Scene:
    if not (scene.options.prune_attributes and scene.cost.wants_small_download and scene.engine.derives_normals):
        return scene
    draws = scene.draws
    may_change = np.isin(draws.reason, (Reason.NONE, Reason.BLENDED)) & (draws.geometry >= 0)
    may_change &= draws.node_group < 0  # the game's own material would not derive them
    rows = np.flatnonzero(may_change & ~scene.traits.uses_tangents[draws.material])
    old = draws.geometry[rows]
    replacement, pools = _without_flat_normals(scene.geometries, distinct(old))
    new = replacement[old]
    has_replacement = new != old
    vertex_bytes = scene.geometries.plus(pools).vertex_bytes
    drops = has_replacement & _is_worth_it(scene, rows, has_replacement, vertex_bytes[old] - vertex_bytes[new])
    return scene.with_rows(rows[drops], pools, geometry=new[drops], equivalent=True)


def _without_flat_normals(geometries: Geometries, used: Array) -> tuple[Array, list[Pool]]:
    """For each geometry the id of its replacement, or else its own; and the pools that hold the replacements."""
    has_normals = geometries.of_layout(lambda layout: layout.corners == 3 and "NORMAL" in layout.formats) > 0
    used = used[has_normals[used]]
    replacement = np.arange(geometries.size)
    next_id = geometries.size
    pools = []
    for _, places in members(geometries.pool[used]):
        ids = used[places]
        pool = geometries.gather(ids)
        flat = np.flatnonzero(is_flat(pool))
        if len(flat):
            pools.append(weld_pool(pool.take(flat).without("NORMAL")))
            replacement[ids[flat]] = next_id + np.arange(len(flat))
            next_id += len(flat)
    return replacement, pools


def _is_worth_it(scene: Scene, rows: Array, drops: Array, bytes_saved: Array) -> Array:
    """For each row, whether its batch does better with the normals of the rows in `drops` dropped."""
    draws = scene.draws
    own_draw = np.where(draws.reason[rows] == Reason.NONE, -1, draws.geometry[rows])
    batch = group(draws.merge_group[rows], draws.material[rows], own_draw).ids
    adds_a_draw = totals(batch, ~drops) > 0
    batch_saves = totals(batch, bytes_saved)
    pays = scene.cost.gain(draws=1, buffer_bytes=-batch_saves) > 0
    # Most of the spare draws do more good in instancing.
    gets_a_spare_draw = scene.cost.worth_a_spare_draw(batch_saves * adds_a_draw, one_in=3)
    return np.asarray((~adds_a_draw | pays | gets_a_spare_draw)[batch])
