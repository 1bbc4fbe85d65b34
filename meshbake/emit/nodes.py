"""Builds the output's node tree: the source nodes that survive, and a node for each new batch."""

from itertools import groupby
from operator import attrgetter

import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import INSTANCING
from ..gltf.schema import Json, without_keys
from ..plan.planner import BatchKind, Plan
from ..scene import transforms
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..support.arrays import mask, with_ancestors
from .batch_flags import BatchFlags, has_room_for_flags, own_flags, with_flags
from .batch_names import BatchNames
from .engine_fallbacks import without_mesh
from .meshes import BatchPrimitive, MeshBuilder
from .skins import add_skins

MOVABLE = (Reason.NONE, Reason.VOLUME, Reason.ZERO_SCALE)  # may go to a child of their node


class NodeBuilder:
    """Source nodes keep their numbers, with an empty object for each that goes. Pruning removes those later."""

    def __init__(self, draft: Document, scene: Scene, plan: Plan) -> None:
        self._draft = draft
        self._scene = scene
        self._plan = plan
        self._graph = scene.graph
        self._flags = BatchFlags(scene, plan)
        self._meshes = MeshBuilder(draft, scene, self._flags)
        left_rows = plan.first_rows[plan.kind == BatchKind.LEFT]
        self._keeps_mesh = mask(self._graph.size, scene.draws.node[left_rows])
        self.survives = with_ancestors(self._graph.parent, scene.keeps.pinned | self._keeps_mesh)
        self.survives |= bool(scene.keeps.unknown_extensions)
        self._names = BatchNames(scene, self.survives)
        self.holders = np.zeros((len(plan.counts), 2), np.int64)  # each batch's node, and its primitive there

    def build(self, geometry: list[Json], instances: dict[int, Json]) -> None:
        """Both are by batch: its accessors, and those of its instances if it has any."""
        plan = self._plan
        draws = self._scene.draws
        primitives = self._primitives(geometry)
        self._copy_survivors()

        left = np.flatnonzero(plan.kind == BatchKind.LEFT)
        left = left[np.argsort(plan.first_rows[left], kind="stable")]
        left_primitives = [primitives[batch] for batch in left.tolist()]
        for node, on_node in groupby(left_primitives, attrgetter("source_node")):
            self._leave_on_node(node, list(on_node))

        skins = add_skins(self._draft, self._scene)
        anchors = draws.anchor[plan.first_rows].tolist()
        rigs = draws.rig[plan.first_rows].tolist()
        for batch in np.flatnonzero(plan.kind != BatchKind.LEFT).tolist():
            fields = self._transform(batch)
            if batch in instances:
                fields["extensions"] = {INSTANCING: {"attributes": instances[batch]}}
            if rigs[batch] >= 0:
                fields["skin"] = skins[rigs[batch]]
            self._hang_from_anchor(primitives[batch], fields, anchors[batch])

    def group_names(self) -> list[str]:
        """Once built: those of the batches of groups, and of the members that stayed on their nodes."""
        stayed = np.flatnonzero(self._scene.keeps.groups.goes_by_name & self._keeps_mesh).tolist()
        return sorted({*self._names.of_groups, *(self._graph.names[node] for node in stayed)} - {""})

    def _primitives(self, geometry: list[Json]) -> list[BatchPrimitive]:
        draws = self._scene.draws
        rows = self._plan.first_rows
        wanted = (draws.node, draws.primitive, draws.material, draws.reason, draws.node_group)
        columns = [column[rows].tolist() for column in wanted]
        return list(map(BatchPrimitive, range(len(rows)), *columns, geometry, self._flags.stated))

    def _copy_survivors(self) -> None:
        survives = self.survives.tolist()

        def with_surviving(item: Json, key: str) -> Json:
            below = [node for node in item.get(key, ()) if survives[node]]
            return item | {key: below} if below else without_keys(item, key)

        nodes: list[Json] = [{}] * self._graph.size
        for index in np.flatnonzero(self.survives).tolist():
            node = self._graph.nodes[index]
            node = with_surviving(node, "children") if "children" in node else node.copy()
            if "mesh" in node and not self._keeps_mesh[index]:
                node = without_mesh(node)
                if name := self._graph.names[index]:  # a node without a name went by its mesh's
                    node["name"] = name
            nodes[index] = node
        self._draft.json["nodes"] = nodes
        self._draft.json["scenes"] = [with_surviving(scene, "nodes") for scene in self._draft.items("scenes")]

    def _leave_on_node(self, index: int, primitives: list[BatchPrimitive]) -> None:
        node = self._draft.json["nodes"][index]
        if self._wants_a_node_for_each(index, primitives):
            del node["mesh"]
            for primitive in primitives:
                mesh = self._meshes.source_mesh([primitive], primitive.flags, node_states_them=True)
                self._add_node(primitive, {"mesh": mesh}, parent=index)
            return
        common_flags = self._common_flags(node, primitives)
        has_room = has_room_for_flags(node)
        node["mesh"] = self._meshes.source_mesh(primitives, common_flags, node_states_them=has_room)
        if has_room and common_flags:
            node |= with_flags(node, common_flags)
        for slot, primitive in enumerate(primitives):
            self.holders[primitive.batch] = index, slot

    def _wants_a_node_for_each(self, index: int, primitives: list[BatchPrimitive]) -> bool:
        """Flags are most widely read on a node with one primitive."""
        return (
            len(primitives) > 1
            and any(primitive.flags for primitive in primitives)
            and all(primitive.reason in MOVABLE for primitive in primitives)
            and not self._graph.instanced[index]
            and primitives[0].group < 0
        )

    def _common_flags(self, node: Json, primitives: list[BatchPrimitive]) -> Json:
        """What is stated above the primitives: all if they agree, else the flags of those that cannot state any."""
        first = primitives[0].flags
        if has_room_for_flags(node) and all(primitive.flags == first for primitive in primitives):
            return first
        sources = self._graph.document.primitives.items
        common: Json = {}
        for primitive in primitives:
            if not has_room_for_flags(sources[primitive.source_primitive]):
                common |= primitive.flags
        return common

    def _transform(self, batch: int) -> Json:
        fields: Json = {}
        if any(origin := self._plan.origin[batch].tolist()):
            fields["translation"] = origin
        if self._plan.mirrored[batch]:
            fields["scale"] = transforms.MIRROR.tolist()
        return fields

    def _hang_from_anchor(self, primitive: BatchPrimitive, fields: Json, anchor: int) -> None:
        mesh = self._meshes.new_mesh(primitive)
        # A moving node that was a mesh stays one, since a game may reach for its material.
        if fields or primitive.group >= 0 or not self._can_hold(anchor, primitive.flags):
            self._add_node(primitive, {"mesh": mesh, **fields}, parent=anchor)
            return
        node = self._draft.json["nodes"][anchor]
        node["mesh"] = mesh
        if new_flags := _new_flags(node, primitive.flags):
            node |= with_flags(node, new_flags)
        self.holders[primitive.batch] = anchor, 0

    def _can_hold(self, anchor: int, wanted_flags: Json) -> bool:
        """Whether the anchor has lost a mesh, and can state these flags and no others without harm."""
        if anchor < 0 or self._graph.mesh[anchor] < 0:
            return False
        node = self._draft.json["nodes"][anchor]
        if "mesh" in node or own_flags(node).keys() - wanted_flags.keys():
            return False
        new_flags = _new_flags(node, wanted_flags)
        if new_flags and not isinstance(node.get("extras", {}), dict):
            return False
        return not any(self._flags.would_be_inherited(name, anchor) for name in new_flags)

    def _add_node(self, primitive: BatchPrimitive, fields: Json, parent: int) -> None:
        node = {"name": self._names.take(primitive.group), **fields}
        data = self._scene.keeps.groups.all[primitive.group].data if primitive.group >= 0 else {}
        if extras := data | primitive.flags:
            node["extras"] = extras
        index = self._draft.add("nodes", node)
        self.holders[primitive.batch] = index, 0
        if parent >= 0:
            self._draft.json["nodes"][parent].setdefault("children", []).append(index)
            return
        for scene in self._graph.scene_sets[self._graph.scene_set[primitive.source_node]]:
            self._draft.json["scenes"][scene].setdefault("nodes", []).append(index)


def _new_flags(node: Json, wanted: Json) -> Json:
    own = own_flags(node)
    return {name: value for name, value in wanted.items() if own.get(name) != value}
