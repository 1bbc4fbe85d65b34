"""Decides which rows are merged, which are instanced and which are left on their nodes."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from ..arrays import Array, first_that_holds, group, intern, ints, lookup, offsets
from ..engines import ENGINES
from ..scene import transforms
from ..scene.flags import resolved
from ..scene.geometry import Layout
from ..scene.reasons import Reason
from ..scene.table import Draws, Scene
from .cost import worth_own_draw
from .cuts import Parts, cut, origins
from .layouts import TINTED, TINTED_ALPHA, family, merged_layout, unite


class Kind(IntEnum):
    LEFT = 0
    MERGED = 1
    INSTANCED = 2


@dataclass(frozen=True)
class Plan:
    """Batches, each of which is one draw. But for `rows` and `layouts`, every field has one entry for each."""

    rows: Array  # of the draw table, batch after batch
    counts: Array
    kind: Array
    cause: Array  # what, beyond its bucket, gave the batch a draw of its own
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
    free, bound = np.flatnonzero(is_free), np.flatnonzero(~is_free)
    plan = _plan_free(scene, scene.draws.take(free))

    def with_bound(column: Array, value: int | Array) -> Array:
        return np.concatenate([column, np.broadcast_to(value, (len(bound), *column.shape[1:])).astype(column.dtype)])

    return Plan(
        rows=with_bound(free[plan.rows], bound),
        counts=with_bound(plan.counts, 1),
        kind=with_bound(plan.kind, Kind.LEFT),
        cause=with_bound(plan.cause, scene.draws.reason[bound]),
        layout=with_bound(plan.layout, -1),
        mirrored=with_bound(plan.mirrored, False),
        origin=with_bound(plan.origin, 0),
        layouts=plan.layouts,
    )


def float_ids(values: Array) -> list[Array]:
    """The columns of an (N, W) float array as integers that `group` takes."""
    return list((values + 0.0).view(f"i{values.itemsize}").T)  # adding zero turns -0.0 into 0.0


def placement_keys(draws: Draws) -> list[Array]:
    """Rows that differ in any of these can never share a draw, whatever their materials."""
    return [draws.anchor, draws.scene_set, *float_ids(resolved(draws.flags))]


def _plan_free(scene: Scene, draws: Draws) -> Plan:
    options, geometries = scene.options, scene.geometries
    layout, layouts = _merged_layouts(scene, draws)
    mirrored = transforms.determinants(draws.matrix) < 0
    # Under a normal map, engines disagree on the bitangent of a baked mirror, so the mirror stays on a node.
    has_tangents = np.array(["TANGENT" in each.formats for each in layouts], bool)[layout]
    keeps_mirror = mirrored & has_tangents & scene.traits.uses_tangents[draws.material]
    kin = intern(family(each, ENGINES[options.engine].rgba_blends) for each in layouts)[0][layout]
    bucket = group(*placement_keys(draws), draws.material, kin, keeps_mirror)[0]

    copies, first = _copies(scene, draws, bucket, mirrored)
    stride = ints(each.stride for each in layouts)[layout[first]]
    apart = worth_own_draw(scene, draws.geometry[first], np.bincount(copies), stride, bucket[first])[copies]
    apart &= ~draws.merge_only
    vertices = geometries.vertices[draws.geometry]
    owner = np.where(apart, copies, -1)
    layout, layouts = unite(group(bucket, owner)[0], layout, vertices, layouts, options.draw_cost)

    batch = group(bucket, owner, layout)[0]
    rows = np.argsort(batch, kind="stable")
    parts = _parts(scene, draws, np.where(apart, 0, vertices / (options.max_vertices or np.inf))).take(rows)
    order, counts, cause = cut(parts, np.bincount(batch), options.cell_size)
    rows = rows[order]
    lead = rows[offsets(counts)[:-1]]

    is_left = (counts == 1) & ~draws.adrift[lead] & ~draws.tinted[lead]
    is_instanced = apart[lead] & (counts > 1)
    kind = first_that_holds((Kind.LEFT, is_left), (Kind.INSTANCED, is_instanced), otherwise=Kind.MERGED)
    cause = first_that_holds(
        (cause, cause != Reason.NONE),
        (Reason.INSTANCED, is_instanced),
        (Reason.SHARED, apart[lead]),
        (Reason.MIRRORED, keeps_mirror[lead]),
    )
    on_mirror = np.where(is_instanced, mirrored[lead], keeps_mirror[lead])
    origin = origins(parts.take(order), counts)
    return Plan(rows, counts, kind, cause, layout[lead], on_mirror, origin, layouts)


def _merged_layouts(scene: Scene, draws: Draws) -> tuple[Array, list[Layout]]:
    source = scene.geometries.layout[draws.geometry]
    tint = np.where(draws.tint[:, 3] != 1, TINTED_ALPHA, TINTED * draws.tinted)
    pair, first = group(source, tint)
    ids, layouts = intern(merged_layout(scene.geometries.layouts[source[row]], int(tint[row])) for row in first)
    return ids[pair], layouts


def _copies(scene: Scene, draws: Draws, bucket: Array, mirrored: Array) -> tuple[Array, Array]:
    """Groups the rows that one instanced draw could hold. Any other row is a group by itself."""
    geometries = scene.geometries
    triangles = np.array([layout.corners == 3 for layout in geometries.layouts], bool)
    can_instance = triangles[geometries.layout[draws.geometry]] & ~draws.merge_only
    can_instance &= transforms.shear(draws.matrix) < 1e-6
    alone = np.where(can_instance, -1, np.arange(len(draws)))
    # Instance colours have no alpha.
    fixed_tint = draws.tint[:, 3:] if ENGINES[scene.options.engine].instance_colors else draws.tint
    return group(bucket, draws.geometry, mirrored, alone, *float_ids(fixed_tint))


def _parts(scene: Scene, draws: Draws, load: Array) -> Parts:
    low, high = transforms.transformed_bounds(draws.matrix, *(end[draws.geometry] for end in scene.geometries.bounds))
    unit = np.ones(len(draws))
    if np.any(draws.anchor >= 0):
        scale = lookup(transforms.axis_lengths(scene.graph.world).max(axis=1), draws.anchor, 1)
        unit = 1 / np.where((scale > 0) & np.isfinite(scale), scale, 1)
    return Parts(low, high, load, unit)
