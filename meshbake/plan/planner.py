"""Turns the table of draws into a plan: batches that are cut by space, each merged, instanced or left on its node."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..scene import transforms
from ..scene.geometry import Layout
from ..scene.reasons import Reason
from ..scene.table import Draws, Scene
from ..support.arrays import Array, first_that_holds, group, lookup, members, offsets, runs, totals
from .buckets import Assignment, assign_batches
from .spatial_splits import FLOAT32_ROUNDING, Boxes, batch_origins, enclosing, split_batches, tolerances
from .vertex_layouts import CORNER_VERTICES

FEWEST_INSTANCES = 16  # in a batch that is cut for culling: fewer would give up what instancing gained


class BatchKind(IntEnum):
    LEFT = 0  # one row, which stays on its source node
    MERGED = 1
    INSTANCED = 2


@dataclass(frozen=True)
class Plan:
    """Batches, each of which is one draw. But for `rows` and `layouts`, every field has one entry for each."""

    rows: Array  # of the draw table, batch after batch
    counts: Array  # how many rows it has
    rows_per_instance: Array  # more than one for a prop of several primitives
    kind: Array  # a BatchKind
    reason: Array  # what, beyond its bucket, gave the batch a draw of its own
    layout: Array  # into `layouts`: what its vertices turn into if they are baked
    mirrored: Array  # it hangs on a mirrored node
    origin: Array  # (B, 3): the translation of that node
    layouts: list[Layout]

    @cached_property
    def starts(self) -> Array:
        """Where each batch starts in `rows`."""
        return offsets(self.counts)[:-1]

    @cached_property
    def first_rows(self) -> Array:
        rows: Array = self.rows[self.starts]
        return rows


def plan_batches(scene: Scene) -> Plan:
    """The batches of the rows that may leave their nodes, and then one for each row that must stay."""
    reason = scene.draws.reason
    batchable = np.flatnonzero(reason == Reason.NONE)
    staying = np.flatnonzero(reason != Reason.NONE)
    plan = _plan_batchable(scene, scene.draws.take(batchable))

    def with_staying(column: Array, value: int | Array) -> Array:
        added = np.broadcast_to(value, (len(staying), *column.shape[1:]))
        return np.concatenate([column, added.astype(column.dtype)])

    return Plan(
        rows=with_staying(batchable[plan.rows], staying),
        counts=with_staying(plan.counts, 1),
        rows_per_instance=with_staying(plan.rows_per_instance, 1),
        kind=with_staying(plan.kind, BatchKind.LEFT),
        reason=with_staying(plan.reason, reason[staying]),
        layout=with_staying(plan.layout, -1),
        mirrored=with_staying(plan.mirrored, False),
        origin=with_staying(plan.origin, 0),
        layouts=plan.layouts,
    )


def _plan_batchable(scene: Scene, draws: Draws) -> Plan:
    assigned = assign_batches(scene, draws)
    drawing_order = _drawing_order(scene, draws)[assigned.instance]
    rows = np.lexsort((assigned.instance, drawing_order, assigned.batch))

    # The rows of one instance stay together, so they have one box.
    box_starts = np.flatnonzero(np.diff(assigned.instance[rows], prepend=-1))
    box_rows = np.diff(box_starts, append=len(rows))
    boxes = _boxes(scene, draws, assigned, rows, box_starts)
    batch_boxes = np.bincount(assigned.batch[rows[box_starts]])
    split = split_batches(boxes, batch_boxes, scene.options.cell_size)

    rows = rows[runs(box_starts[split.order], box_rows[split.order])]
    first_box = split.order[offsets(split.counts)[:-1]]
    rows_per_instance = box_rows[first_box]
    counts = split.counts * rows_per_instance
    first = rows[offsets(counts)[:-1]]

    shares_geometry = assigned.shares_geometry[first]
    keeps_mirror = assigned.keeps_mirror[first]
    is_instanced = shares_geometry & (counts > 1)
    is_left = (counts == 1) & _may_stay_on_its_node(scene, draws, assigned)[first]
    kind = first_that_holds((BatchKind.LEFT, is_left), (BatchKind.INSTANCED, is_instanced), otherwise=BatchKind.MERGED)
    reason = first_that_holds(
        (Reason.CULLING, shares_geometry & (split.reason == Reason.VERTEX_LIMIT)),  # their load is one of instances
        (split.reason, split.reason != Reason.NONE),
        (Reason.INSTANCED, is_instanced),
        (Reason.SHARED, shares_geometry),
        (Reason.MIRRORED, keeps_mirror),
    )
    mirrored = np.where(is_instanced, transforms.determinants(draws.matrix[first]) < 0, keeps_mirror)

    error_bound = 0 if scene.options.compress == "auto" else draws.tolerance.max(initial=0)
    origin = batch_origins(boxes.take(split.order), split.counts, error_bound)
    origin[draws.rig[first] >= 0] = 0  # a skin ignores its node
    return Plan(
        rows, counts, rows_per_instance, kind, reason, assigned.layout[first], mirrored, origin, assigned.layouts
    )


def _may_stay_on_its_node(scene: Scene, draws: Draws, assigned: Assignment) -> Array:
    """For each row, whether its source node can go on drawing it, should it be alone in its batch."""
    is_changed = draws.needs_rebake | draws.tinted | (draws.palette_uv_set >= 0) | (draws.rig >= 0)
    # A rounded part is baked even when it is alone, so that it shares the grid of its neighbours.
    is_better_baked = (draws.tolerance != 0) | scene.options.part_ids
    return np.asarray(~is_changed & (assigned.shares_geometry | ~is_better_baked))


def _drawing_order(scene: Scene, draws: Draws) -> Array:
    """three.js draws opaque meshes material by material, and of two faces in one plane the later shows."""
    source_material = scene.graph.document.primitives.material[draws.primitive]
    return np.where(scene.traits.blended[draws.material], 0, group(source_material).ids)


def _boxes(scene: Scene, draws: Draws, assigned: Assignment, rows: Array, starts: Array) -> Boxes:
    """A box for each run of `rows`."""
    first = rows[starts]
    local_low, local_high = scene.geometries.bounds
    low, high = transforms.transformed_bounds(draws.matrix, local_low[draws.geometry], local_high[draws.geometry])
    if len(starts) < len(rows):
        low[first], high[first] = enclosing(low[rows], high[rows], starts)
    source_rounding = _instance_rounding(draws, low, high)[first]
    low = low.take(first, axis=0)
    high = high.take(first, axis=0)
    unit = _unit_lengths(scene, draws.anchor[first])
    tolerance = np.maximum(tolerances(low, high, unit), source_rounding)
    return Boxes(low, high, _loads(scene, draws, assigned, first), unit, tolerance)


def _unit_lengths(scene: Scene, anchor: Array) -> Array:
    """The length of one scene unit in the space of each of these anchors."""
    if not np.any(anchor >= 0):
        return np.ones(len(anchor))
    node_scale = transforms.axis_lengths(scene.graph.world).max(axis=1)
    scale = lookup(node_scale, anchor, 1)
    return 1 / np.where((scale > 0) & np.isfinite(scale), scale, 1)


def _loads(scene: Scene, draws: Draws, assigned: Assignment, first: Array) -> Array:
    """The share of a batch that each box fills, given its first row: of the vertex limit, or of a cell's instances."""
    geometries = scene.geometries
    room = scene.options.vertex_limit - CORNER_VERTICES * (draws.rig[first] >= 0)
    merged_load = geometries.vertices[draws.geometry[first]] / room

    batch = assigned.batch[first]
    triangles = totals(assigned.batch, geometries.corners[draws.geometry]) / 3
    cells = scene.cost.culling_cells(triangles) if scene.engine.culls_instances else 1
    cell_instances = np.maximum(np.ceil(np.bincount(batch) / cells), FEWEST_INSTANCES)
    return np.where(assigned.shares_geometry[first], 1 / cell_instances[batch], merged_load)


def _instance_rounding(draws: Draws, low: Array, high: Array) -> Array:
    """How far float32 has already moved each of the source's own instances: that much is no reason to part them."""
    rounding = np.zeros(len(draws))
    instance_rows = np.flatnonzero(draws.instance >= 0)
    for _, places in members(draws.node[instance_rows]):
        rows = instance_rows[places]
        extent = high[rows].max(axis=0) - low[rows].min(axis=0)
        rounding[rows] = FLOAT32_ROUNDING * extent.max()
    return rounding
