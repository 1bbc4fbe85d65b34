"""Removes triangles, for `--simplify`, once for each distinct geometry.

No surface moves further in the world than the option allows. Open borders stay as they are, so no crack opens. The pass
declines for meshes that pass through untouched or have morph targets, and for those with hardly any triangles.
"""

import numpy as np

from ...gltf import meshoptimizer
from ...gltf.allowances import Simplify
from ...plan.buckets import preview
from ...scene.extents import mesh_scales
from ...scene.geometry import Geometries, Pool
from ...scene.reasons import Reason
from ...scene.table import Scene
from ...settings.units import number
from ...support.arrays import Array, distinct, ints, members
from ...support.threads import in_threads
from ..flat_shading import is_flat
from .collapse import simplified

FEWEST_TRIANGLES = 13  # a box has nothing to spare
OF_THICKNESS = 0.2  # the most error, as a share of a mesh's middle extent, so that a post does not vanish


def simplify_meshes(scene: Scene) -> Scene:
    if not scene.options.simplify:
        return scene
    scene = scene.allowing(Simplify(scene.options.simplify, option="simplify"))
    meshoptimizer.simplifier()  # a missing extra is an error whatever the scene holds
    draws = scene.draws
    is_morphed = scene.graph.document.primitives.morphed[draws.primitive]
    rows = np.flatnonzero((draws.geometry >= 0) & (scene.triangles >= FEWEST_TRIANGLES) & ~is_morphed)
    old = draws.geometry[rows]
    replacement, pools = _simplified_geometries(scene.geometries, distinct(old), _allowed_errors(scene, rows))
    new = replacement[old]
    corners = scene.geometries.plus(pools).corners
    is_smaller = corners[new] < corners[old]
    rows = rows[is_smaller]
    simpler = scene.with_rows(rows, pools, geometry=new[is_smaller])

    # Copies that were worth instancing stay instanced. Merging their smaller mesh could make the file grow.
    batchable = rows[draws.reason[rows] == Reason.NONE]
    simpler = simpler.with_rows(batchable, stays_instanced=preview(scene, batchable).worth_a_draw)

    before = int(scene.triangles.sum())
    removed = before - int(simpler.triangles.sum())
    text = f"{removed:,} of {number(before, 'triangle')} removed; no surface moved more than {scene.options.simplify:g}"
    return simpler.with_loss("simplify", removed, text)


def _allowed_errors(scene: Scene, rows: Array) -> Array:
    """How far each geometry's surface may move in its own space, so that none of these rows moves too far."""
    low, high = scene.geometries.bounds
    errors: Array = OF_THICKNESS * np.median(high - low, axis=1)
    of_rows = scene.options.simplify / mesh_scales(scene).of_geometry[rows]
    np.minimum.at(errors, scene.draws.geometry[rows], of_rows)
    return errors


def _simplified_geometries(geometries: Geometries, used: Array, errors: Array) -> tuple[Array, list[Pool]]:
    """For each geometry the id of its replacement, or else its own; and the pools that hold the replacements."""
    is_flat_shaded = np.zeros(geometries.size, bool)
    for _, places in members(geometries.pool[used]):
        pool = geometries.gather(used[places])
        if "NORMAL" in pool.attributes:
            is_flat_shaded[used[places]] = is_flat(pool)

    def simplify(ids: Array) -> Pool:
        return simplified(geometries.gather(ids), errors[ids], is_flat_shaded[ids[0]])

    pool_and_shading = 2 * geometries.pool[used] + is_flat_shaded[used]
    id_lists = [used[places] for _, places in members(pool_and_shading)]
    replacement = np.arange(geometries.size)
    replacement[np.concatenate([ints(()), *id_lists])] = geometries.size + np.arange(len(used))
    return replacement, in_threads(simplify, id_lists)
