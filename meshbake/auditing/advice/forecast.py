"""Tells how many draws a change would save, without baking again. In doubt it counts no saving."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...gltf.primitives import TRIANGLES, Primitives
from ...plan.planner import BatchKind, Plan
from ...plan.vertex_layouts import padding
from ...scene import transforms
from ...scene.extents import world_bounds
from ...scene.flags import CAST, ORDER, RECEIVE, resolved
from ...scene.material_factors import Factors, split_factors
from ...scene.reasons import UNTOUCHED, Reason
from ...scene.table import Scene
from ...support.arrays import Array, float_ids, group, intern, lookup, nearest, owners
from ..counts import row_vertices
from ..names import source_materials

FILL = 0.8  # the share of the vertex limit that batches reach when they are cut
CUTS = (Reason.VERTEX_LIMIT, Reason.CELL, Reason.CULLING, Reason.PRECISION)  # a merged batch would be cut there again


class MergeKey(NamedTuple):
    """One entry for each batch. Those that are equal in all of this share a draw, if their materials fold."""

    anchor: Array
    rig: Array
    scene_set: Array
    node_group: Array
    cast: Array
    receive: Array
    order: Array
    topology: Array
    attributes: Array
    mirror: Array
    cell: Array
    shared_geometry: Array  # -1 where the copies are merged


class Contents(NamedTuple):
    """One entry for each pair of a batch and a source material that it holds."""

    batch: Array
    material: Array


class Forecast:
    """The batches that the default scene shows, as columns.

    `batches` are their places in the plan, `reason` what the audit says of each, and `calls` its draw calls.
    """

    def __init__(self, scene: Scene, plan: Plan, batches: Array, reason: Array, calls: Array) -> None:
        self.scene = scene
        self.reason = reason
        self.calls = calls
        self.first_row = plan.first_rows[batches]
        self.row_counts = plan.counts[batches]
        self.node = scene.draws.node[self.first_row]
        self.anchor = scene.draws.anchor[self.first_row]
        self.material = source_materials(scene, self.first_row)
        self.planner_reason = plan.reason[batches]
        self._pinned_by = scene.draws.reason[self.first_row]  # why it must stay on its node, or NONE
        self._primitive = scene.draws.primitive[self.first_row]
        self.is_batched = self._pinned_by == Reason.NONE
        self.shares_geometry = (plan.kind[batches] == BatchKind.INSTANCED) | (self.planner_reason == Reason.SHARED)
        self.vertex_limit = scene.options.max_vertices or np.inf
        self.material_count = len(scene.assets.items("materials")) + 1  # the last is the default material
        self._plan = plan
        self._batches = batches

    def saved(
        self, changed: Array, groups: Array | None = None, calls: Array | None = None, **columns: Array | int
    ) -> int:
        """If the `changed` batches could merge. Negative if the vertex limit would cut them into more draws than now.

        `groups` replaces `material_groups()`, `calls` the calls of one draw of each batch, and `columns` those of
        their `MergeKey`.
        """
        if not changed.any() or self.calls.sum() == 1:
            return 0
        groups = self.material_groups() if groups is None else groups
        calls = self._calls_of_one_draw if calls is None else calls
        new_columns = {name: np.where(changed, new, getattr(self.key, name)) for name, new in columns.items()}
        key = self.key._replace(**new_columns)

        can_be_joined = self.is_batched & ~changed & ~self._shares_call
        bucket = group(*key).ids
        merged = group(bucket, self._joined_groups(bucket, can_be_joined, groups)).ids
        needed_draws = self._needed_draws(merged, changed | can_be_joined, key.shared_geometry < 0)
        added_draws = (needed_draws - np.bincount(merged, can_be_joined)).clip(0)
        calls_of_added = np.zeros(len(added_draws), np.int64)
        calls_of_added[merged[changed]] = calls[changed]

        removed_calls = self.calls[changed & ~self._also_draws(~changed)].sum()
        return int(removed_calls - added_draws @ calls_of_added)

    def saved_by_unifying(self, groups: Array | None = None, **columns: Array | int) -> int:
        """If the batches that can merge had these material groups, and no longer differed in these columns."""
        return self.saved(self.is_uncut, groups, None, **columns) - self._saved_without_change

    def saved_by_unpinning(self, batches: Array, **columns: Array) -> int:
        """If these batches no longer had to stay on their nodes."""
        return self.saved(batches & self._has_no_second_reason & ~self._is_depth_sorted, None, None, **columns)

    def saved_by_releasing(
        self, nodes: Array, unkept: Array | None = None, merge_blended: bool = False, **columns: Array
    ) -> int:
        """If nothing held these nodes any more: they are no anchors, and their kept meshes may merge.

        `unkept` are the materials that only a kept mesh keeps. Both it and `nodes` are masks.
        """
        scene = self.scene
        is_untouched = np.isin(self._pinned_by, UNTOUCHED)
        is_unpinned = nodes[self.node] & is_untouched & self._has_no_second_reason
        is_unpinned &= ~self._is_depth_sorted | merge_blended
        can_move = self.is_batched | ((self._pinned_by == Reason.BLENDED) & merge_blended)
        moves_up = lookup(nodes, self.anchor, False) & can_move

        stays_anchor = (scene.keeps.anchor != Reason.NONE) & ~nodes
        new_anchor = lookup(nearest(scene.graph.parent, stays_anchor), self.anchor, -1)
        if unkept is not None:
            unkept = unkept.copy()
            unkept[self.material[is_untouched & ~nodes[self.node]]] = False  # another kept mesh still uses them
        return self.saved(
            is_unpinned | moves_up, self.material_groups(unkept=unkept), None, anchor=new_anchor, **columns
        )

    def material_groups(self, fold: bool | None = None, unkept: Array | None = None) -> Array:
        """For each source material: equal for those that would share a draw, and negative for one that stays alone.

        `fold` replaces the option, and `unkept` marks materials that are no longer kept.
        """
        is_kept = np.zeros(self.material_count, bool)
        is_kept[: len(self.scene.keeps.materials)] = self.scene.keeps.materials
        if unkept is not None:
            is_kept &= ~unkept
        groups = self.factors.fold_group
        folds = self.scene.options.fold if fold is None else fold
        if not folds:
            equal_materials = group(groups, *float_ids(self.factors.values)).ids
            groups = np.where(groups < 0, -1, equal_materials)
        alone = -1 - np.arange(self.material_count)
        return np.where(is_kept | (groups < 0), alone, groups)

    def sum_of_rows(self, of_row: Array) -> Array:
        """For each batch, the sum of a value over its rows."""
        sums = np.add.reduceat(of_row[self._plan.rows], self._plan.starts)
        return np.asarray(sums[self._batches])

    @cached_property
    def vertices(self) -> Array:
        """Of each batch, if it were merged."""
        return self.sum_of_rows(self._row_vertices)

    @cached_property
    def is_uncut(self) -> Array:
        """The batches that can merge and have a draw to themselves, but for those that were cut by space."""
        return np.asarray(self.is_batched & ~np.isin(self.planner_reason, CUTS) & ~self._shares_call)

    @cached_property
    def factors(self) -> Factors:
        """Of the source's materials, as if none were kept."""
        keeps_no_material = replace(self.scene.keeps, materials=np.zeros(0, bool))
        return split_factors(replace(self.scene, keeps=keeps_no_material), self._contents.material)

    @cached_property
    def key(self) -> MergeKey:
        scene = self.scene
        draws = scene.draws
        rows = self.first_row
        primitives = scene.graph.document.primitives
        flags = float_ids(resolved(draws.flags[rows]))
        uses_tangents = scene.traits.uses_tangents[self.material] & primitives.having("TANGENT")[self._primitive]
        is_mirrored = transforms.determinants(draws.matrix[rows]) < 0
        return MergeKey(
            anchor=self.anchor,
            rig=draws.rig[rows],
            scene_set=draws.scene_set[rows],
            node_group=draws.node_group[rows],
            cast=flags[CAST],
            receive=flags[RECEIVE],
            order=flags[ORDER],
            topology=np.digitize(primitives.mode[self._primitive], (1, TRIANGLES)),  # points, lines or triangles
            attributes=_attribute_ids(primitives)[self._primitive],
            mirror=uses_tangents & is_mirrored,
            cell=_cell_ids(scene, rows),
            shared_geometry=np.where(self.shares_geometry, draws.geometry[rows], -1),
        )

    def _joined_groups(self, bucket: Array, can_be_joined: Array, groups: Array) -> Array:
        """Each batch's material group. It takes that of a batch in its bucket that holds its material already.

        That is so where an atlas holds many materials.
        """
        count = len(bucket)
        joinable = can_be_joined[self._contents.batch]
        # What the joinable batches hold comes first, and then each batch with its own material.
        batch = np.append(self._contents.batch[joinable], np.arange(count))
        material = np.append(self._contents.material[joinable], self.material)
        alike = group(bucket[batch], groups[material])
        host = batch[alike.first[alike.ids[-count:]]]
        return np.asarray(groups[self.material[host]])

    def _needed_draws(self, merged: Array, takes_part: Array, is_baked: Array) -> Array:
        """For each id in `merged`: into how many draws the vertex limit cuts the batches that take part in it."""
        share_of_limit = self.vertices / self.vertex_limit * takes_part * is_baked
        has_large_parts = self._row_vertices[self.first_row] > self.vertex_limit / 2  # no two fit into one draw
        draws = np.where(has_large_parts & (share_of_limit > 0), self.row_counts, share_of_limit / FILL)
        when_cut = np.ceil(np.bincount(merged, draws)).clip(1)
        fits_one_draw = np.bincount(merged, self.vertices * takes_part) <= self.vertex_limit
        return np.where(fits_one_draw, 1, when_cut)

    def _also_draws(self, others: Array) -> Array:
        """The batches whose call would stay, since an engine that instances shared meshes draws `others` with it."""
        return np.isin(self._primitive, self._primitive[others & (self.calls == 0)])

    @cached_property
    def _row_vertices(self) -> Array:
        """With the instances of a row that stays on an instanced node."""
        draws = self.scene.draws
        copies = np.where(draws.needs_rebake, 1, self.scene.graph.copies[draws.node])
        return np.asarray(copies * row_vertices(self.scene))

    @cached_property
    def _contents(self) -> Contents:
        number_here = np.full(len(self._plan.counts), -1)
        number_here[self._batches] = np.arange(len(self._batches))
        batch = number_here[owners(self._plan.counts)]
        material = source_materials(self.scene, self._plan.rows)
        pairs = group(batch, material).first
        shown = pairs[batch[pairs] >= 0]
        return Contents(batch[shown], material[shown])

    @cached_property
    def _shares_call(self) -> Array:
        """The batches that the engine draws in one call with another, which they would lose if a third joined them."""
        geometry = self.scene.draws.geometry[self.first_row]
        return np.isin(geometry, geometry[self.calls == 0])

    @cached_property
    def _saved_without_change(self) -> int:
        """The forecast's own error: it does not know all that the planner does."""
        return self.saved(self.is_uncut)

    @cached_property
    def _calls_of_one_draw(self) -> Array:
        """Less than `calls` where an engine without instancing has a draw for each copy."""
        return np.where(self.reason == Reason.ENGINE, 1, self.calls.clip(1))

    @property
    def _is_depth_sorted(self) -> Array:
        return np.asarray(self.scene.traits.blended[self.material] & (self.scene.options.blend != "merge"))

    @cached_property
    def _has_no_second_reason(self) -> Array:
        """Blending aside, nothing else pins the batch to its node once its first reason is gone."""
        graph = self.scene.graph
        is_pinned = graph.having("skin")[self.node]
        is_pinned |= graph.document.primitives.morphed[self._primitive] & (self._pinned_by != Reason.MORPHED)
        is_pinned |= graph.has_variants[self._primitive] & (self._pinned_by != Reason.VARIANTS)
        is_pinned |= transforms.is_collapsed(graph.world[self.node])
        return np.asarray(~is_pinned)


def _attribute_ids(primitives: Primitives) -> Array:
    """For each primitive: equal for those whose attributes allow a merge."""
    required = [frozenset(filter(_must_match, each.formats)) for each in primitives.attribute_sets]
    ids = np.zeros(len(primitives.items), np.int64)
    for attribute_set, number in zip(primitives.attribute_sets, intern(required).ids.tolist(), strict=True):
        ids[attribute_set.primitives] = number
    return ids


def _must_match(attribute: str) -> bool:
    is_of_morph_target = attribute[:1].isdigit()
    return padding(attribute) is None and not is_of_morph_target


def _cell_ids(scene: Scene, rows: Array) -> Array:
    """Equal for rows whose bounds span the same cells of `--cell-size`."""
    size = scene.options.cell_size
    if not size:
        return np.zeros(len(rows), np.int64)
    low, high = world_bounds(scene)
    cells = np.floor(np.hstack([low[rows], high[rows]]) / size)
    return group(*float_ids(cells)).ids
