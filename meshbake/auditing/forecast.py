"""Tells how many draws a change would save, without baking again. In doubt it counts no saving."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..gltf.primitives import TRIANGLES
from ..plan.planner import BatchKind, Plan
from ..plan.vertex_layouts import padding
from ..scene import transforms
from ..scene.extents import world_bounds
from ..scene.flags import CAST, ORDER, RECEIVE, resolved
from ..scene.material_factors import Factors, split_factors
from ..scene.reasons import UNTOUCHED, Reason
from ..scene.table import Scene
from ..support.arrays import Array, float_ids, group, intern, lookup, nearest, owners

FILL = 0.8  # the share of the vertex limit that batches reach when they are cut


class Key(NamedTuple):
    """One entry for each batch. Those that are equal in all of this share a draw, if their materials fold."""

    anchor: Array
    rig: Array
    scene_set: Array
    cast: Array
    receive: Array
    order: Array
    topology: Array
    attributes: Array
    mirror: Array
    cell: Array
    shared_geometry: Array  # -1 where the copies are merged


class Forecast:
    """The batches that the default scene shows, as columns."""

    def __init__(self, scene: Scene, plan: Plan, batches: Array, reason: Array, calls: Array) -> None:
        self.scene = scene
        self.reason = reason
        self.calls = calls
        self.lead = plan.first_rows[batches]
        self.node = scene.draws.node[self.lead]
        self.anchor = scene.draws.anchor[self.lead]
        self.cause = plan.reason[batches]
        self.is_free = scene.draws.reason[self.lead] == Reason.NONE
        self.is_shared = (plan.kind[batches] == BatchKind.INSTANCED) | (self.cause == Reason.SHARED)
        self.material = source_materials(scene, self.lead)
        self._plan = plan
        self._batches = batches

    def total(self, of_row: Array) -> Array:
        """For each batch, the sum over its rows."""
        return np.asarray(np.add.reduceat(of_row[self._plan.rows], self._plan.starts)[self._batches])

    @cached_property
    def vertices(self) -> Array:
        """If the batch were merged."""
        return self.total(self._row_vertices)

    @cached_property
    def _row_vertices(self) -> Array:
        draws = self.scene.draws
        whole = self.scene.graph.document.primitives.vertices[draws.primitive]
        copies = np.where(draws.needs_rebake, 1, self.scene.graph.copies[draws.node])
        return copies * np.where(draws.geometry < 0, whole, lookup(self.scene.geometries.vertices, draws.geometry, 0))

    @cached_property
    def key(self) -> Key:
        scene = self.scene
        draws = scene.draws
        primitives = scene.graph.document.primitives
        primitive = draws.primitive[self.lead]
        attributes = np.zeros(len(primitives.items), np.int64)
        unpadded = (frozenset(filter(_sets_apart, each.formats)) for each in primitives.attribute_sets)
        for attribute_set, number in zip(primitives.attribute_sets, intern(unpadded).ids.tolist(), strict=True):
            attributes[attribute_set.primitives] = number
        shows_mirror = scene.traits.uses_tangents[self.material] & primitives.having("TANGENT")[primitive]
        flags = float_ids(resolved(draws.flags[self.lead]))
        return Key(
            anchor=self.anchor,
            rig=draws.rig[self.lead],
            scene_set=draws.scene_set[self.lead],
            cast=flags[CAST],
            receive=flags[RECEIVE],
            order=flags[ORDER],
            topology=np.digitize(primitives.mode[primitive], (1, TRIANGLES)),
            attributes=attributes[primitive],
            mirror=shows_mirror & (transforms.determinants(draws.matrix[self.lead]) < 0),
            cell=self._cells(),
            shared_geometry=np.where(self.is_shared, draws.geometry[self.lead], -1),
        )

    def _cells(self) -> Array:
        if not (size := self.scene.options.cell_size):
            return np.zeros(len(self.lead), np.int64)
        low, high = world_bounds(self.scene)
        return group(*float_ids(np.floor(np.hstack([low[self.lead], high[self.lead]]) / size))).ids

    @cached_property
    def _contents(self) -> tuple[Array, Array]:
        """Each pair of a batch and a source material that it holds."""
        place = np.full(len(self._plan.counts), -1)
        place[self._batches] = np.arange(len(self._batches))
        batch = place[owners(self._plan.counts)]
        material = source_materials(self.scene, self._plan.rows)
        first = group(batch, material).first
        first = first[batch[first] >= 0]
        return batch[first], material[first]

    @cached_property
    def factors(self) -> Factors:
        """Of the source's materials, as if none were kept."""
        unkept = replace(self.scene.keeps, materials=np.zeros(0, bool))
        return split_factors(replace(self.scene, keeps=unkept), self._contents[1])

    def kinds(self, folds: bool | None = None, unkept: Array | None = None) -> Array:
        """For each source material: equal for those that would share a draw."""
        kind = self.factors.kind
        is_kept = np.zeros(len(kind), bool)
        is_kept[: len(self.scene.keeps.materials)] = self.scene.keeps.materials
        if unkept is not None:
            is_kept &= ~unkept
        if not (self.scene.options.fold if folds is None else folds):
            kind = np.where(kind < 0, -1, group(kind, *float_ids(self.factors.values)).ids)
        return np.where(is_kept | (kind < 0), -1 - np.arange(len(kind)), kind)

    def saved(
        self, changed: Array, kinds: Array | None = None, calls: Array | None = None, **columns: Array | int
    ) -> int:
        """If these batches were free to merge, with these columns of `Key`, and these calls for each of their draws.

        Negative if the vertex limit would cut them into more draws than they have.
        """
        if not changed.any() or self.calls.sum() == 1:
            return 0
        key = self.key._replace(
            **{name: np.where(changed, new, getattr(self.key, name)) for name, new in columns.items()}
        )
        stays = self.is_free & ~changed & ~self._shares_call
        place = group(*key).ids
        draw = group(place, self._joined_kinds(place, stays, self.kinds() if kinds is None else kinds)).ids
        limit = self.scene.options.vertex_limit
        load = self.vertices / limit * (changed | stays) * (key.shared_geometry < 0)
        is_large = self._row_vertices[self.lead] > limit / 2  # no two of such parts fit into one batch
        load = np.where(is_large & (load > 0), self.total(np.ones(len(self.scene.draws))), load / FILL)
        needed = np.ceil(np.bincount(draw, load)).clip(1)
        fits_one = np.bincount(draw, self.vertices * (changed | stays)) <= limit
        added = (np.where(fits_one, 1, needed) - np.bincount(draw, stays)).clip(0)
        new_calls = np.zeros(len(added), np.int64)
        new_calls[draw[changed]] = (self._own_calls if calls is None else calls)[changed]
        return int(self.calls[changed & ~self._draws_for(~changed)].sum() - added @ new_calls)

    def _draws_for(self, others: Array) -> Array:
        """The batches whose call would stay, since an engine that instances shared meshes draws others with it."""
        primitive = self.scene.draws.primitive[self.lead]
        return np.isin(primitive, primitive[others & (self.calls == 0)])

    @cached_property
    def _shares_call(self) -> Array:
        """Such a batch would lose the shared call if another joined it."""
        geometry = self.scene.draws.geometry[self.lead]
        return np.isin(geometry, geometry[self.calls == 0])

    @cached_property
    def is_whole(self) -> Array:
        """The free batches with a draw to themselves, but for those cut by space, which would only be cut again."""
        cuts = (Reason.VERTEX_LIMIT, Reason.CELL, Reason.CULLING, Reason.PRECISION)
        return np.asarray(self.is_free & ~np.isin(self.cause, cuts) & ~self._shares_call)

    def saved_by_evening(self, kinds: Array | None = None, **columns: Array | int) -> int:
        """If the free batches no longer differed in these."""
        return self.saved(self.is_whole, kinds, None, **columns) - self._misjudged

    @cached_property
    def _misjudged(self) -> int:
        """What the forecast would save with no change at all."""
        return self.saved(self.is_whole)

    @cached_property
    def _own_calls(self) -> Array:
        """Of one draw, where an engine without instancing has one for each copy."""
        return np.where(self.reason == Reason.ENGINE, 1, self.calls.clip(1))

    def _joined_kinds(self, place: Array, stays: Array, kinds: Array) -> Array:
        """A batch takes the kind of one in its place that holds its material already, as an atlas holds many."""
        batch, material = (column[stays[self._contents[0]]] for column in self._contents)
        batch = np.append(batch, np.arange(len(place)))
        ids, first = group(place[batch], kinds[np.append(material, self.material)])
        return np.asarray(kinds[self.material[batch[first[ids[-len(place) :]]]]])

    def saved_by_freeing(self, batches: Array, **columns: Array) -> int:
        """If these batches were no longer bound to their nodes."""
        return self.saved(batches & self._could_merge & ~self._is_sorted, None, None, **columns)

    def saved_by_releasing(self, nodes: Array, unkept: Array | None = None, merge_blended: bool = False) -> int:
        """If nothing held these nodes any more: they are no anchors, and a mesh that they kept is free."""
        scene = self.scene
        own = scene.draws.reason[self.lead]
        is_untouched = np.isin(own, UNTOUCHED)
        freed = nodes[self.node] & is_untouched & self._could_merge
        freed &= ~self._is_sorted | merge_blended
        moved = lookup(nodes, self.anchor, False) & (self.is_free | ((own == Reason.BLENDED) & merge_blended))
        anchors = nearest(scene.graph.parent, (scene.keeps.anchor != Reason.NONE) & ~nodes)
        if unkept is not None:
            unkept = unkept.copy()
            unkept[self.material[is_untouched & ~nodes[self.node]]] = False
        return self.saved(freed | moved, self.kinds(unkept=unkept), anchor=lookup(anchors, self.anchor, -1))

    @property
    def _is_sorted(self) -> Array:
        return np.asarray(self.scene.traits.blended[self.material] & (self.scene.options.blend != "merge"))

    @cached_property
    def _could_merge(self) -> Array:
        """Blending aside, no second reason binds the batch once its first is gone."""
        scene = self.scene
        primitive = scene.draws.primitive[self.lead]
        own = scene.draws.reason[self.lead]
        is_bound = scene.graph.having("skin")[self.node]
        is_bound |= scene.graph.document.primitives.morphed[primitive] & (own != Reason.MORPHED)
        is_bound |= scene.graph.has_variants[primitive] & (own != Reason.VARIANTS)
        is_bound |= transforms.is_collapsed(scene.graph.world[self.node])
        return np.asarray(~is_bound)


def _sets_apart(attribute: str) -> bool:
    """Not one that padding fills in, nor the data of a morph target."""
    return padding(attribute) is None and not attribute[:1].isdigit()


def source_materials(scene: Scene, rows: Array) -> Array:
    """As the user knows them, before equal ones were made one."""
    source = scene.graph.document.primitives.material[scene.draws.primitive[rows]]
    now = scene.draws.material[rows]
    is_blob_shadow = scene.traits.blended[now] & ~scene.traits.blended[source]  # its row is a copy of its caster's
    return np.where(is_blob_shadow, now, source)
