"""Turns assigned rows into batches: cut by space, each merged, instanced or left on its node."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..scene import transforms
from ..scene.geometry import Layout
from ..scene.reasons import Reason
from ..scene.table import Draws, Scene
from ..support.arrays import Array, bounds, first_that_holds, group, lookup, members, offsets, runs, totals
from .buckets import Assignment, assign
from .cost import culling_cells
from .spatial_splits import ROUNDING, Parts, cut, origins, tolerances
from .vertex_layouts import CORNER_VERTICES

FEWEST_INSTANCES = 16  # in a batch that is cut for culling


class BatchKind(IntEnum):
    LEFT = 0
    MERGED = 1
    INSTANCED = 2


@dataclass(frozen=True)
class Plan:
    """Batches, each of which is one draw. But for `rows` and `layouts`, every field has one entry for each."""

    rows: Array  # of the draw table, batch after batch
    counts: Array
    rows_per_instance: Array  # how many rows make one instance: more than one for a prop of several primitives
    kind: Array
    reason: Array  # what, beyond its bucket, gave the batch a draw of its own
    layout: Array  # into `layouts`: what its vertices turn into if they are baked
    mirrored: Array  # it hangs on a mirrored node
    origin: Array  # (B, 3): the translation of that node
    layouts: list[Layout]

    @cached_property
    def starts(self) -> Array:
        return offsets(self.counts)[:-1]

    @cached_property
    def first_rows(self) -> Array:
        rows: Array = self.rows[self.starts]
        return rows


def plan_batches(scene: Scene) -> Plan:
    is_free = scene.draws.reason == Reason.NONE
    free = np.flatnonzero(is_free)
    bound = np.flatnonzero(~is_free)
    plan = _plan_free(scene, scene.draws.take(free))

    def with_bound(column: Array, value: int | Array) -> Array:
        return np.concatenate([column, np.broadcast_to(value, (len(bound), *column.shape[1:])).astype(column.dtype)])

    return Plan(
        rows=with_bound(free[plan.rows], bound),
        counts=with_bound(plan.counts, 1),
        rows_per_instance=with_bound(plan.rows_per_instance, 1),
        kind=with_bound(plan.kind, BatchKind.LEFT),
        reason=with_bound(plan.reason, scene.draws.reason[bound]),
        layout=with_bound(plan.layout, -1),
        mirrored=with_bound(plan.mirrored, False),
        origin=with_bound(plan.origin, 0),
        layouts=plan.layouts,
    )


def _plan_free(scene: Scene, draws: Draws) -> Plan:
    assigned = assign(scene, draws)
    # The rows of one copy are cut as one part.
    rows = np.lexsort((assigned.copy, _drawing_order(scene, draws)[assigned.copy], assigned.batch))
    starts = np.flatnonzero(np.diff(assigned.copy[rows], prepend=-1))
    sizes = np.diff(starts, append=len(rows))
    parts = _parts(scene, draws, assigned, rows, starts)
    order, copies, cause = cut(parts, np.bincount(assigned.batch[rows[starts]]), scene.options.cell_size)
    rows = rows[runs(starts[order], sizes[order])]
    rows_per_instance = sizes[order][offsets(copies)[:-1]]
    counts = copies * rows_per_instance
    lead = rows[offsets(counts)[:-1]]

    apart = assigned.apart[lead]
    is_rigged = draws.rig[lead] >= 0
    is_changed = draws.needs_rebake | draws.tinted | (draws.palette_uv_set >= 0) | (draws.rig >= 0)
    # A rounded part is baked even when it is alone, so that it shares the grid of its neighbours.
    is_left = (
        (counts == 1) & ~is_changed[lead] & (apart | ((draws.tolerance[lead] == 0) & (not scene.options.part_ids)))
    )
    is_instanced = apart & (counts > 1)
    kind = first_that_holds((BatchKind.LEFT, is_left), (BatchKind.INSTANCED, is_instanced), otherwise=BatchKind.MERGED)
    cause = first_that_holds(
        (Reason.CULLING, apart & (cause == Reason.VERTEX_LIMIT)),
        (cause, cause != Reason.NONE),
        (Reason.INSTANCED, is_instanced),
        (Reason.SHARED, apart),
        (Reason.MIRRORED, assigned.keeps_mirror[lead]),
    )
    mirrored = np.where(is_instanced, transforms.determinants(draws.matrix[lead]) < 0, assigned.keeps_mirror[lead])
    origin = origins(parts.take(order), copies, draws.tolerance.max(initial=0) * (scene.options.compress != "auto"))
    origin = np.where(is_rigged[:, None], 0, origin)  # a skin ignores its node
    return Plan(rows, counts, rows_per_instance, kind, cause, assigned.layout[lead], mirrored, origin, assigned.layouts)


def _drawing_order(scene: Scene, draws: Draws) -> Array:
    """three.js draws opaque meshes material by material, and of two faces in one plane the later shows."""
    material = scene.graph.document.primitives.material[draws.primitive]
    return np.where(scene.traits.blended[draws.material], 0, group(material).ids)


def _parts(scene: Scene, draws: Draws, assigned: Assignment, rows: Array, starts: Array) -> Parts:
    geometries = scene.geometries
    lead = rows[starts]
    low, high = transforms.transformed_bounds(draws.matrix, *(end[draws.geometry] for end in geometries.bounds))
    if len(starts) < len(rows):
        low[lead] = bounds(low[rows], starts)[0]
        high[lead] = bounds(high[rows], starts)[1]
    unit = np.ones(len(lead))
    if np.any(draws.anchor >= 0):
        scale = lookup(transforms.axis_lengths(scene.graph.world).max(axis=1), draws.anchor[lead], 1)
        unit = 1 / np.where((scale > 0) & np.isfinite(scale), scale, 1)

    batch = assigned.batch[lead]
    copies = np.bincount(batch)
    cells = culling_cells(totals(assigned.batch, geometries.corners[draws.geometry]) / 3, scene.options)
    room = scene.options.vertex_limit - CORNER_VERTICES * (draws.rig[lead] >= 0)
    per_cell = np.maximum(np.ceil(copies / cells), FEWEST_INSTANCES)
    load = np.where(assigned.apart[lead], 1 / per_cell[batch], geometries.vertices[draws.geometry[lead]] / room)
    slack = _instance_rounding(draws, low, high)[lead]
    low = low.take(lead, axis=0)
    high = high.take(lead, axis=0)
    return Parts(low, high, load, unit, np.maximum(tolerances(low, high, unit), slack))


def _instance_rounding(draws: Draws, low: Array, high: Array) -> Array:
    """The instances of one source node were float32 already, so their spread is no reason to part them."""
    rounding = np.zeros(len(draws))
    rows = np.flatnonzero(draws.instance >= 0)
    for _, some in members(draws.node[rows]):
        rounding[rows[some]] = ROUNDING * (high[rows[some]].max(axis=0) - low[rows[some]].min(axis=0)).max()
    return rounding
