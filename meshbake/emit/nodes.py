"""Builds the output's node tree: the source nodes that survive, and a node for each new batch."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from ..errors import MeshbakeError
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING
from ..gltf.primitives import all_attributes, target_attribute
from ..gltf.references import pointed_at
from ..gltf.schema import Json
from ..plan.planner import BatchKind, Plan
from ..scene import flags, transforms
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..scene.three_names import sanitized
from ..support.arrays import Array, float_ids, group, lookup, mask, with_ancestors
from .engine_fallbacks import without_mesh
from .skins import add_skins

MOVABLE = (Reason.NONE, Reason.VOLUME, Reason.ZERO_SCALE)  # may go to a child of their node
DEFAULT_FLAGS = flags.as_extras(flags.DEFAULTS.tolist())


class Batch(NamedTuple):
    number: int
    node: int  # the source node of its first row
    primitive: int  # and that row's source primitive
    material: int
    reason: int
    geometry: Json
    flags: Json


class NodeBuilder:
    def __init__(self, draft: Document, scene: Scene, plan: Plan) -> None:
        self._draft = draft
        self._scene = scene
        self._plan = plan
        self._graph = scene.graph
        self._meshes: dict[object, int] = {}
        self._names = self._new_names()
        self._driven = set(pointed_at(scene.graph.document.find, "meshes"))
        self._driven.update(np.flatnonzero(scene.keeps.pointed.meshes).tolist())
        self._left_on = mask(self._graph.size, scene.draws.node[plan.first_rows[plan.kind == BatchKind.LEFT]])
        self.survives = with_ancestors(self._graph.parent, scene.keeps.pinned | self._left_on)
        self.survives |= bool(scene.keeps.unknown_extensions)
        self.holders = np.zeros((len(plan.counts), 2), np.int64)  # each batch's node, and its primitive there

    def build(self, geometry: list[Json], instances: dict[int, Json]) -> None:
        draws = self._scene.draws
        plan = self._plan
        self._copy_survivors()
        columns = (
            column[plan.first_rows].tolist() for column in (draws.node, draws.primitive, draws.material, draws.reason)
        )
        batches = list(
            map(
                Batch,
                count(),
                *columns,
                geometry,
                self._stated_flags,
            )
        )
        left = np.flatnonzero(plan.kind == BatchKind.LEFT)
        left = left[np.argsort(plan.first_rows[left], kind="stable")]
        for source, on_node in groupby((batches[index] for index in left.tolist()), lambda batch: batch.node):
            self._leave(source, list(on_node))
        new = np.flatnonzero(plan.kind != BatchKind.LEFT)
        places = (
            column.tolist() for column in (draws.anchor[plan.first_rows[new]], plan.origin[new], plan.mirrored[new])
        )
        rig_of = draws.rig[plan.first_rows].tolist()
        skins = add_skins(self._draft, self._scene)
        for index, anchor, origin, mirrored in zip(new.tolist(), *places, strict=True):
            node: Json = {"translation": origin} if any(origin) else {}
            node |= {"scale": transforms.MIRROR.tolist()} if mirrored else {}
            node |= {"extensions": {INSTANCING: {"attributes": instances[index]}}} if index in instances else {}
            node |= {"skin": skins[rig_of[index]]} if rig_of[index] >= 0 else {}
            self._hang(batches[index], node, anchor)

    def _new_names(self) -> Iterator[str]:
        """Plain, so that no rule that goes by a name takes a batch for one of its parts."""
        taken = set(sanitized([name for name in self._graph.names if "batch" in name]))
        yield from (name for number in count() if (name := f"batch_{number}") not in taken)

    def _copy_survivors(self) -> None:
        survives = self.survives.tolist()
        nodes: list[Json] = [{}] * self._graph.size

        def surviving(item: Json, key: str) -> Json:
            below = [node for node in item.get(key, ()) if survives[node]]
            return item | {key: below} if below else {k: v for k, v in item.items() if k != key}

        for index in np.flatnonzero(self.survives).tolist():
            node = self._graph.nodes[index]
            node = surviving(node, "children") if "children" in node else node.copy()
            if "mesh" in node and not self._left_on[index]:
                name = self._graph.names[index]  # a node without a name went by its mesh's
                node = without_mesh(node) | ({"name": name} if name else {})
            nodes[index] = node
        self._draft.json["nodes"] = nodes
        self._draft.json["scenes"] = [surviving(scene, "nodes") for scene in self._draft.items("scenes")]

    @cached_property
    def _stated_flags(self) -> list[Json]:
        """What was set, and under a node that now states a flag, what would otherwise be inherited wrongly."""
        draws = self._scene.draws
        plan = self._plan
        graph = self._graph
        is_set = np.logical_or.reduceat(~np.isnan(draws.flags[plan.rows]), plan.starts)
        is_left = plan.kind == BatchKind.LEFT
        above = np.where(is_left, draws.node[plan.first_rows], draws.anchor[plan.first_rows])
        for flag in np.flatnonzero(is_set[is_left].any(axis=0)):
            is_set[:, flag] |= lookup(graph.below(mask(graph.size, above[is_left & is_set[:, flag]])), above, False)
        stated = np.where(is_set, flags.resolved(draws.flags[plan.first_rows]), np.nan)
        ids, first = group(*float_ids(stated))
        extras = [flags.as_extras(values) for values in stated[first].tolist()]
        return [extras[which] for which in ids.tolist()]

    @cached_property
    def _inheriting(self) -> dict[str, Array]:
        """For each flag, the nodes with a batch at or below them that does not state it, and would take theirs."""
        draws = self._scene.draws
        lead = self._plan.first_rows
        graph = self._graph
        place = np.where(self._plan.kind == BatchKind.LEFT, draws.node[lead], draws.anchor[lead])
        lacking = {name: np.array([name not in own for own in self._stated_flags], bool) for name in flags.NAMES}
        return {
            name: with_ancestors(graph.parent, mask(graph.size + 1, place[at])[:-1]) for name, at in lacking.items()
        }

    def _leave(self, index: int, batches: list[Batch]) -> None:
        node = self._draft.json["nodes"][index]
        if (
            len(batches) > 1
            and any(b.flags for b in batches)
            and all(b.reason in MOVABLE for b in batches)
            and not self._graph.instanced[index]
        ):
            del node["mesh"]  # flags are most widely read on a node with one primitive
            for batch in batches:
                self._attach(batch, {"mesh": self._mesh_of_source([batch], batch.flags, on_node=True)}, index)
            return
        common = self._common_flags(node, batches)
        on_node = _takes_flags(node)
        node["mesh"] = self._mesh_of_source(batches, common, on_node)
        if on_node and common:
            node["extras"] = (node.get("extras") or {}) | common
        for slot, batch in enumerate(batches):
            self.holders[batch.number] = index, slot

    def _common_flags(self, node: Json, batches: list[Batch]) -> Json:
        """What is stated above the primitives: all if they agree, else the flags of those that cannot state any."""
        if _takes_flags(node) and all(batch.flags == batches[0].flags for batch in batches):
            return batches[0].flags
        primitives = self._graph.document.primitives.items
        closed = [batch for batch in batches if not _takes_flags(primitives[batch.primitive])]
        return {name: value for batch in closed for name, value in batch.flags.items()}

    def _mesh_of_source(self, batches: list[Batch], common: Json, on_node: bool) -> int:
        """The source mesh with only these primitives. It states the `common` flags, unless the node will."""
        stated = [self._primitive_flags(batch, common) for batch in batches]
        on_mesh = {} if on_node else common
        key = (
            *on_mesh.items(),
            *((b.primitive, id(b.geometry), b.material, *own.items()) for b, own in zip(batches, stated, strict=True)),
        )
        if key not in self._meshes:
            index = int(self._graph.mesh[batches[0].node])
            source = self._draft.json["meshes"][index]
            mesh = source | {"primitives": list(map(self._source_primitive, batches, stated))}
            mesh = self._with_flags(mesh, on_mesh, batches[0])
            if index in self._driven:  # an animation or an extension points at this very slot
                self._draft.json["meshes"][index] = source = mesh
            self._meshes[key] = index if mesh == source else self._draft.add("meshes", mesh)
        return self._meshes[key]

    def _primitive_flags(self, batch: Batch, common: Json) -> Json:
        """The flags that the primitive itself must state."""
        if not batch.flags and not common:
            return {}
        own = flags.own_flags(self._graph.document.primitives.items[batch.primitive])
        given = common | {flags.NAMES[flag]: value for flag, value in own.items()}
        wanted = {name: DEFAULT_FLAGS[name] for name in common} | batch.flags
        return {name: value for name, value in wanted.items() if given.get(name) != value}

    def _with_flags(self, item: Json, stated: Json, batch: Batch) -> Json:
        if stated and _takes_flags(item):
            return item | {"extras": (item.get("extras") or {}) | stated}
        if stated and self._overruled[batch.node]:
            raise MeshbakeError(
                f"{self._graph.label(batch.node):.80}: has no place for {', '.join(stated)}, since its extras are not "
                "objects. Make them objects, or discard them with --drop-data extras"
            )
        return item

    @cached_property
    def _overruled(self) -> Array:
        """The nodes for which the flags of the source no longer hold."""
        graph = self._graph
        draws = self._scene.draws
        first = lookup(graph.document.primitives.first_in_mesh, graph.mesh[draws.node], 0)
        part = np.searchsorted(graph.draw_node, draws.node) + draws.primitive - first
        before = flags.resolved(flags.file_flags(graph))[part]
        return mask(graph.size, draws.node[np.any(flags.resolved(draws.flags) != before, axis=1)])

    def _source_primitive(self, batch: Batch, stated: Json) -> Json:
        primitive = source = self._graph.document.primitives.items[batch.primitive]
        if batch.geometry:
            ids = batch.geometry["attributes"]
            names = primitive["attributes"]
            primitive = {key: value for key, value in primitive.items() if key != "mode"} | batch.geometry
            added = [name for name in ids if name not in all_attributes(source)]
            primitive["attributes"] = {name: ids[name] for name in (*names, *added) if name in ids}
            if "targets" in primitive:
                targets = enumerate(primitive["targets"])
                primitive["targets"] = [{name: ids[target_attribute(i, name)] for name in each} for i, each in targets]
        if batch.material >= 0:
            primitive = primitive | {"material": batch.material}
        elif "material" in primitive:
            primitive = {key: value for key, value in primitive.items() if key != "material"}
        return self._with_flags(primitive, stated, batch)

    def _hang(self, batch: Batch, node: Json, anchor: int) -> None:
        key = id(batch.geometry), batch.material
        if key not in self._meshes:
            primitive = batch.geometry | ({"material": batch.material} if batch.material >= 0 else {})
            self._meshes[key] = self._draft.add("meshes", {"primitives": [primitive]})
        # A moving node that was a mesh stays one, since a game may reach for its material.
        if anchor >= 0 and self._graph.mesh[anchor] >= 0 and not node:
            holder = self._draft.json["nodes"][anchor]
            own = {flags.NAMES[flag]: value for flag, value in flags.own_flags(holder).items()}
            new = {name: value for name, value in batch.flags.items() if own.get(name) != value}
            may_state = own.keys() <= batch.flags.keys() and not any(self._inheriting[name][anchor] for name in new)
            if "mesh" not in holder and may_state and (not new or isinstance(holder.get("extras", {}), dict)):
                holder |= {"mesh": self._meshes[key]} | ({"extras": holder.get("extras", {}) | new} if new else {})
                self.holders[batch.number] = anchor, 0
                return
        self._attach(batch, {"mesh": self._meshes[key], **node}, anchor)

    def _attach(self, batch: Batch, node: Json, parent: int) -> None:
        index = self._draft.add(
            "nodes", {"name": next(self._names), **node, **({"extras": batch.flags} if batch.flags else {})}
        )
        self.holders[batch.number] = index, 0
        if parent >= 0:
            self._draft.json["nodes"][parent].setdefault("children", []).append(index)
            return
        for scene in self._graph.scene_sets[self._graph.scene_set[batch.node]]:
            self._draft.json["scenes"][scene].setdefault("nodes", []).append(index)


def _takes_flags(item: Json) -> bool:
    """Extras that are a text, a number or a list are the game's, and have no room for a key."""
    return isinstance(item.get("extras") or {}, dict)
