"""Stops parts below `--min-caster-size` from casting shadows.

Rows that cast and rows that do not cannot share a draw. So tiny parts go on casting where stopping them would add a
draw and save next to nothing. A part that is told to cast does so, whatever its size.
"""

import numpy as np

from ..gltf.allowances import StopCasting
from ..plan.buckets import preview
from ..scene.extents import instance_scales, part_sizes, world_bounds
from ..scene.flags import CAST, resolved
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..settings.units import number
from ..support.arrays import Array, distinct, float_ids, group, totals


def stop_tiny_casters(scene: Scene) -> Scene:
    if not scene.options.min_caster_size:
        return scene
    scene = scene.allowing(StopCasting(scene.options.min_caster_size, option="min_caster_size"))
    draws = scene.draws
    sizes = part_sizes(scene, *world_bounds(scene)) * instance_scales(scene)
    is_unset = np.isnan(draws.flags[:, CAST])
    stops = is_unset & (sizes < scene.options.min_caster_size)
    batchable = np.flatnonzero(draws.reason == Reason.NONE)
    stops[batchable] &= _is_worth_it(scene, batchable, stops[batchable])

    flags = draws.flags[stops]
    flags[:, CAST] = 0
    parts = len(distinct(draws.part[stops]))
    triangles = int(scene.triangles[stops].sum())
    text = f"{number(parts, 'part')} with {number(triangles, 'triangle')} stopped casting"
    return scene.with_rows(stops, flags=flags).with_loss("min_caster_size", parts, text)


def _is_worth_it(scene: Scene, rows: Array, is_tiny: Array) -> Array:
    """For each row, whether the tiny ones of its batch can stop casting at no draw more, or save enough for one."""
    planned = preview(scene, rows)
    is_all_tiny = totals(planned.batch, ~is_tiny) == 0
    tiny_triangles = totals(planned.batch, is_tiny * scene.triangles[rows])
    pays_for_a_draw = scene.cost.gain(draws=1, triangles=-tiny_triangles) > 0

    draws = scene.draws.take(rows)
    flags = resolved(draws.flags)
    other_flags = float_ids(np.delete(flags, CAST, axis=1))
    batch_but_for_casting = group(draws.anchor, draws.rig, draws.scene_set, draws.material, *other_flags).ids
    is_merged = ~planned.instanced
    without_shadow = batch_but_for_casting[is_merged & (flags[:, CAST] == 0)]
    joins_another_batch = is_merged & np.isin(batch_but_for_casting, without_shadow)
    return np.asarray((is_all_tiny | pays_for_a_draw)[planned.batch] | joins_another_batch)
