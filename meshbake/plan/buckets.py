"""Decides which rows share a draw, and whether by merging or by sharing their geometry."""

from typing import NamedTuple

import numpy as np

from ..scene import transforms
from ..scene.geometry import Layout
from ..scene.instances import fit_as_instances
from ..scene.reasons import Reason
from ..scene.table import Draws, Scene
from ..settings.engines import ENGINES
from ..support.arrays import Array, float_ids, group, group_runs, intern, ints, owners, totals, variety
from .cost import sharing
from .vertex_layouts import family, row_layouts, unite


class Assignment(NamedTuple):
    """But for `layouts`, one entry for each row."""

    batch: Array  # before any cut by space
    apart: Array  # the batch holds only copies of one prop, and stores it once
    worth_a_draw: Array  # and would do so even if it could join another batch
    copy: Array  # equal for the rows of one instance
    keeps_mirror: Array
    layout: Array
    layouts: list[Layout]


def assign(scene: Scene, draws: Draws) -> Assignment:
    """For rows that have no reason to stay on their nodes."""
    options = scene.options
    geometries = scene.geometries
    layout, layouts = row_layouts(scene, draws)
    mirrored = transforms.determinants(draws.matrix) < 0
    keeps_mirror = mirrored & mirror_shows(scene, draws)
    kin = intern(family(each, ENGINES[options.engine].rgba_blends) for each in layouts).ids[layout]
    bucket = group(draws.merge_group, draws.material, kin, keeps_mirror).ids

    groups, first, copy = _copies(scene, draws, group(bucket, mirrored).ids)
    copies = np.bincount(groups[copy == np.arange(len(draws))])
    stride = ints(each.stride for each in layouts)[layout]
    may_share = ~draws.merge_only & (draws.rig < 0)
    apart, heavy = (each[groups] & may_share for each in sharing(scene, draws, groups, copies, stride, bucket[first]))
    cell = group(bucket, np.where(apart, groups, -1)).ids
    draw_cost = np.where(apart, np.inf, options.draw_cost)
    layout, layouts = unite(cell, layout, geometries.vertices[draws.geometry], layouts, draw_cost)
    copy = np.where(apart, copy, np.arange(len(draws)))
    return Assignment(group(cell, layout).ids, apart, heavy, copy, keeps_mirror, layout, layouts)


class Preview(NamedTuple):
    batch: Array
    instanced: Array
    worth_a_draw: Array


def preview(scene: Scene, rows: Array) -> Preview:
    """For a pass that asks before it acts: what would become of these rows."""
    near = np.isin(scene.draws.merge_group, scene.draws.merge_group[rows]) & (scene.draws.reason == Reason.NONE)
    assigned = assign(scene, scene.draws.take(np.flatnonzero(near)))
    places = np.cumsum(near)[rows] - 1
    instanced = assigned.apart & (np.bincount(assigned.batch)[assigned.batch] > 1)
    return Preview(assigned.batch[places], instanced[places], assigned.worth_a_draw[places])


def mirror_shows(scene: Scene, draws: Draws) -> Array:
    """Under a normal map, engines disagree on the bitangent of a baked mirror, so the mirror must stay on a node."""
    has_tangents = scene.geometries.of_layout(lambda layout: "TANGENT" in layout.formats)[draws.geometry] > 0
    shows: Array = has_tangents & scene.traits.uses_tangents[draws.material]
    return shows


def _copies(scene: Scene, draws: Draws, bucket: Array) -> tuple[Array, Array, Array]:
    """Groups the rows that one instanced draw could hold; any other row is a group by itself.

    Returns each row's group, each group's first row, and the first row of each row's copy.
    """
    can_instance = scene.geometries.of_layout(lambda layout: layout.corners)[draws.geometry] == 3
    can_instance &= (
        ~draws.merge_only & (draws.rig < 0) & fit_as_instances(scene.geometries, draws.geometry, draws.matrix)
    )
    can_instance &= scene.traits.uv_sets[draws.material] <= ENGINES[scene.options.engine].instanced_uv_sets
    prop, copy = _props(scene, draws, bucket, can_instance)
    # Instance colours have no alpha, and nothing else can differ between instances.
    tint_varies = (draws.tint[:, 3] == 1) & ENGINES[scene.options.engine].instance_colors
    style = np.column_stack([draws.tint * ~tint_varies[:, None], draws.palette_uv]) * (prop < 0)[:, None]
    alone = np.where(can_instance, -1, np.arange(len(draws)))
    return *group(bucket, prop, np.where(prop < 0, draws.geometry, -1), alone, *float_ids(style)), copy


def _props(scene: Scene, draws: Draws, bucket: Array, can_instance: Array) -> tuple[Array, Array]:
    """Finds repeated nodes with several primitives in one bucket, such as trees whose bark and leaves were folded.

    Returns each row's kind of prop or -1, and the first row of its copy.
    """
    prop = np.full(len(draws), -1)
    own = np.arange(len(draws))
    node, first = group(bucket, draws.node, draws.instance)
    rows = np.flatnonzero(can_instance & (np.bincount(node)[node] > 1))
    rows = rows[np.all(draws.matrix[rows] == draws.matrix[first[node[rows]]], axis=(1, 2))]
    vertices = scene.geometries.vertices[draws.geometry]
    whole = np.bincount(node[rows], minlength=len(first)) == np.bincount(node)
    rows = rows[(whole & (totals(node, vertices) <= scene.options.vertex_limit))[node[rows]]]
    if not len(rows):
        return prop, own
    rows = rows[np.argsort(node[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(node[rows], prepend=-1))
    counts = np.diff(starts, append=len(rows))
    table = np.column_stack([column[rows] for column in (bucket, draws.geometry, draws.tint, draws.palette_uv)])
    kinds = group_runs(table, counts).ids
    prop[rows] = kinds[owners(counts)]
    # If its heaviest geometry also stands elsewhere, as a car does in other paints, the parts instance better alone.
    is_heaviest = vertices[rows] == np.maximum.reduceat(vertices[rows], starts)[owners(counts)]
    is_shared = variety(group(bucket, draws.geometry).ids, prop)[rows] > 1
    is_prop = (np.bincount(prop[rows], is_heaviest & is_shared) == 0) & (np.bincount(kinds) > 1)
    prop[rows] = np.where(is_prop[prop[rows]], prop[rows], -1)
    return prop, np.where(prop < 0, own, first[node])
