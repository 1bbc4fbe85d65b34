"""Assigns rows to batches, before any cut by space.

A bucket holds the rows that could be one draw: they have the same merge group and material, and vertex layouts that
padding can unite. Copies that share their geometry leave their bucket for a batch of their own, and so do rows whose
padding would cost more than a draw.
"""

from typing import NamedTuple

import numpy as np

from ..scene import transforms
from ..scene.geometry import Layout
from ..scene.reasons import Reason
from ..scene.table import Draws, Scene
from ..support.arrays import Array, group, ints
from .instancing import choose_sharing
from .vertex_layouts import compatibility_ids, row_layouts, unite_layouts


class Assignment(NamedTuple):
    """But for `layouts`, one entry for each row."""

    batch: Array
    shares_geometry: Array  # the batch holds only copies of one prop, and stores it once
    worth_a_draw: Array  # and would do so even if it could join another batch
    instance: Array  # the first row of the row's instance; the row itself unless its geometry is shared
    keeps_mirror: Array  # its mirror stays on a node, and is not baked into the vertices
    layout: Array  # into `layouts`
    layouts: list[Layout]


class Preview(NamedTuple):
    """One entry for each row that was asked about."""

    batch: Array
    instanced: Array
    worth_a_draw: Array  # it would be instanced even if it could join another batch


def assign_batches(scene: Scene, draws: Draws) -> Assignment:
    """For rows that have no reason to stay on their nodes."""
    layout, layouts = row_layouts(scene, draws)
    mirrored = transforms.determinants(draws.matrix) < 0
    keeps_mirror = mirrored & mirror_shows(scene, draws)
    compatibility = compatibility_ids(layouts, scene.engine)[layout]
    bucket = group(draws.merge_group, draws.material, compatibility, keeps_mirror).ids

    merged_stride = ints(each.stride for each in layouts)[layout]
    sharing = choose_sharing(scene, draws, bucket, mirrored, merged_stride)
    shares_geometry = sharing.shared_group >= 0
    candidate_batch = group(bucket, sharing.shared_group).ids

    vertices = scene.geometries.vertices[draws.geometry]
    layout, layouts = unite_layouts(candidate_batch, layout, layouts, vertices, shares_geometry, scene.cost)
    batch = group(candidate_batch, layout).ids
    return Assignment(batch, shares_geometry, sharing.worth_a_draw, sharing.instance, keeps_mirror, layout, layouts)


def preview(scene: Scene, rows: Array) -> Preview:
    """What would become of these rows, for a pass that asks before it acts. None may have a reason to stay."""
    draws = scene.draws
    could_join = np.isin(draws.merge_group, draws.merge_group[rows]) & (draws.reason == Reason.NONE)
    assigned = assign_batches(scene, draws.take(np.flatnonzero(could_join)))
    batch_rows = np.bincount(assigned.batch)[assigned.batch]
    instanced = assigned.shares_geometry & (batch_rows > 1)
    places = np.cumsum(could_join)[rows] - 1
    return Preview(assigned.batch[places], instanced[places], assigned.worth_a_draw[places])


def mirror_shows(scene: Scene, draws: Draws) -> Array:
    """Under a normal map, engines disagree on the bitangent of a baked mirror, so the mirror must stay on a node."""
    has_tangents = scene.geometries.of_layout(lambda layout: "TANGENT" in layout.formats) > 0
    shows: Array = has_tangents[draws.geometry] & scene.traits.uses_tangents[draws.material]
    return shows
