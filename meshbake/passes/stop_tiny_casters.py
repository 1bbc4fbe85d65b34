"""Stops tiny parts from casting shadows, unless that would cost a draw and save next to nothing."""

import numpy as np

from ..gltf.allowances import StopCasting
from ..plan.buckets import preview
from ..plan.cost import TRIANGLE_BYTES
from ..scene.extents import instance_scales, part_sizes, world_bounds
from ..scene.flags import CAST, resolved
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..settings.units import number
from ..support.arrays import distinct, float_ids, group, totals


def stop_tiny_casters(scene: Scene) -> Scene:
    options = scene.options
    draws = scene.draws
    if not options.min_caster_size:
        return scene
    scene = scene.allowing(StopCasting(scene.options.min_caster_size, option="min_caster_size"))
    # A part that is told to cast does so, whatever its size.
    sizes = part_sizes(scene, *world_bounds(scene)) * instance_scales(scene)
    stops = np.isnan(draws.flags[:, CAST]) & (sizes < options.min_caster_size)
    free = np.flatnonzero(draws.reason == Reason.NONE)
    some = draws.take(free)
    tiny = stops[free]
    found = preview(scene, free)
    flags = resolved(some.flags)
    kin = group(some.anchor, some.rig, some.scene_set, some.material, *float_ids(flags[:, 1:])).ids
    empties_a_draw = totals(found.batch, ~tiny) == 0
    worth_a_draw = TRIANGLE_BYTES * totals(found.batch, tiny * scene.triangles[free]) > options.draw_cost
    joins_another = ~found.instanced & np.isin(kin, kin[(flags[:, CAST] == 0) & ~found.instanced])
    stops[free] &= (empties_a_draw | worth_a_draw)[found.batch] | joins_another

    flags = draws.flags.copy()
    parts = len(distinct(draws.part[stops]))
    flags[stops, CAST] = 0
    text = f"{number(parts, 'part')} with {number(int(scene.triangles[stops].sum()), 'triangle')} stopped casting"
    return scene.with_rows(stops, flags=flags[stops]).with_loss("min_caster_size", parts, text)
