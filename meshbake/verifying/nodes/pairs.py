"""The nodes that a game relies on, and their counterparts in the baked file."""

from collections import defaultdict, deque
from collections.abc import Hashable
from itertools import compress

import numpy as np

from ...gltf.extensions import INSTANCING, extension
from ...gltf.schema import Json
from ...support.arrays import Array, intern
from ..json_values import canonical, first_change
from ..look.attributes import max_difference
from ..lossy.lite_materials import signature
from ..reading.compared_file import ComparedFile
from ..reading.hierarchy import Pose, down_the_tree
from ..rules import Rules
from ..verdict import Difference
from .roles import NodeRoles

MATRIX_TOLERANCE = 1e-5  # of the length of each axis
OF_THE_MESH = (
    *("mesh data", "mesh name", "mesh index", "morph target names"),
    *("own materials", "own material values", "own attributes"),
    "keyframes",  # they may drive its weights
)


class NodePairs:
    def __init__(self, source: ComparedFile, baked: ComparedFile, rules: Rules) -> None:
        self._sides = (source, baked)
        self._rules = rules
        self._marks = NodeRoles(source, rules, baked), NodeRoles(baked, rules)
        self.due = np.flatnonzero(self._marks[0].needed | self._marks[0].empty)
        self._partner = self._pair()
        self.ours, self.theirs = np.array(list(self._partner.items()), int).reshape(-1, 2).T
        self.movable = self._marks[0].movable[self.ours]

    def _pair(self) -> dict[int, int]:
        """Namesakes are told apart by what they hold and where they are, and last by their order."""

        def name(side: int, node: int) -> Hashable:
            return self._sides[side].names[node]

        def loaded(side: int, node: int) -> Hashable:
            return self._sides[side].loaded_names[node]

        def held(side: int, node: int) -> Hashable:
            return self._marks[side].movable[node], canonical(self._marks[side].traits[node])

        def place(side: int, node: int) -> Hashable:
            return bytes((self._sides[side].tree.rest.world[node].astype(np.float32) + 0).data)  # + 0 makes -0 into 0

        partner: dict[int, int] = {}
        seeking = self.due.tolist()
        offered = np.flatnonzero(self._sides[1].draws.in_use).tolist()
        for aspects in ((name, loaded, held, place), (name, held, place), (name, held), (name, place), (name,)):
            waiting: dict[Hashable, deque[int]] = defaultdict(deque)
            names = {name(0, node) for node in seeking}
            offered = [node for node in offered if name(1, node) in names]
            for node in offered:
                waiting[tuple(aspect(1, node) for aspect in aspects)].append(node)
            for node in seeking:
                if queue := waiting.get(tuple(aspect(0, node) for aspect in aspects)):
                    partner[node] = queue.popleft()
            seeking = [node for node in seeking if node not in partner]
            offered = sorted(node for queue in waiting.values() for node in queue)
        return partner

    def differences(self) -> list[Difference]:
        (source, baked) = self._sides
        (before, after) = self._marks
        found = []
        for node in self.due.tolist():
            if node in self._partner:
                was = self._holding(0, node, node)
                now = self._holding(1, self._partner[node], node)
                if self._rules.allowed.drops_parts and self._lost_its_mesh(node):
                    was = {key: value for key, value in was.items() if key not in OF_THE_MESH}
                if self._rules.instances_are_nodes and extension(source.document.items("nodes")[node], INSTANCING):
                    was = {key: value for key, value in was.items() if key != "morph target names"}  # on its copies
                if self._rules.instances_are_nodes and self._lost_its_mesh(node) and "keyframes" in was:
                    # Its weights are driven on its copies, which the poses compare.
                    rest = {key: value for key, value in was["keyframes"].items() if not key.startswith("weights")}
                    was = was | {"keyframes": rest}
                    now = {"keyframes": {}} | now
                for key in [key for key in was if canonical(was[key]) != canonical(now.get(key))]:
                    change = first_change({key: was[key]}, {key: now[key]} if key in now else {})
                    found.append(Difference(f"{source.describe(node)}: {change}", key, node))
            else:  # a dropped part leaves its node behind
                holding = f", with its {' and '.join(before.traits[node])}" if before.traits[node] else ""
                found.append(Difference(f"{source.describe(node)}: the node is missing{holding}", "node", node))
        for node in sorted(set(np.flatnonzero(after.needed).tolist()) - set(self._partner.values())):
            for key in [key for key in ("camera", "light") if key in after.traits[node]]:
                found.append(Difference(f"baked {baked.describe(node)}: its {key} is not in the source", key))
        return found + (self._regrafted() if self._rules.recorded else [])

    def _lost_its_mesh(self, node: int) -> bool:
        before, after = (side.document.items("nodes") for side in self._sides)
        return "mesh" in before[node] and "mesh" not in after[self._partner[node]]

    def _holding(self, side: int, node: int, source_node: int) -> Json:
        """A node's traits, and what a game reaches through it if it is kept."""
        traits = self._marks[side].traits[node]
        own = self._sides[side]
        targets = self._marks[0].targets
        if source_node in targets.nodes or source_node in targets.trees:
            traits = traits | {"index": node}
        if not (self._rules.recorded and self._marks[0].kept[source_node]):
            return traits
        traits = traits | {"name in three.js": own.loaded_names[node]}
        item = own.document.items("nodes")[node]
        primitives = own.document.primitives
        if "mesh" not in item or extension(item, INSTANCING):  # for some engines, instances become child nodes
            return traits
        first = int(primitives.first_in_mesh[item["mesh"]])
        materials = own.document.items("materials")
        parts = slice(first, first + int(primitives.count_in_mesh[item["mesh"]]))
        drawn = list(compress(primitives.items[parts], primitives.elements[parts] > 0))
        used = [materials[primitive["material"]] if "material" in primitive else {} for primitive in drawn]
        found: Json = {"own materials": sorted({material.get("name", "") for material in used})}
        found["mesh name"] = own.document.items("meshes")[item["mesh"]].get("name", "")
        if self._sides[0].document.items("nodes")[source_node].get("mesh") in targets.meshes:
            found["mesh index"] = item["mesh"]
        # The options that take from other meshes leave these as they are.
        if self._rules.allowed.lite_materials:
            found["own material values"] = sorted({signature(material, self._rules) for material in used})
        if self._rules.allowed.lite_materials or self._rules.allowed.prunes_attributes:
            found["own attributes"] = sorted({" ".join(sorted(primitive["attributes"])) for primitive in drawn})
        return traits | (found if drawn else {})

    def _regrafted(self) -> list[Difference]:
        """A game sets a node's local transform, so it needs the same ancestors with the same transforms."""
        source, baked = self._sides
        names = intern(name for side in self._sides for name in side.names).ids
        marks = np.random.default_rng(0).integers(0, 2**63, len(names), np.uint64)[names]
        marks[np.concatenate(list(map(_is_idle, self._sides)))] = 0
        paths = [
            down_the_tree(side.tree.parent, own, np.add)
            for side, own in zip(self._sides, np.split(marks, [len(source.names)]), strict=True)
        ]
        ours = self.ours[self.movable]
        theirs = self.theirs[self.movable]
        changed = (paths[0][ours] != paths[1][theirs]) | (
            max_difference(source.tree.local[ours], baked.tree.local[theirs]) > 1e-6
        )
        text = "its ancestors or its local transform changed"
        return [Difference(f"{source.describe(node)}: {text}", "hierarchy", node) for node in ours[changed].tolist()]

    def displaced(self, poses: tuple[Pose, Pose], allowed: float, when: str) -> list[Difference]:
        """Those that are not where they should be: all of them at rest, else those that the pose moves."""
        rows = poses[0].changed[self.ours] | poses[1].changed[self.theirs] | (not when)
        ours = poses[0].world[self.ours[rows], :3]
        theirs = poses[1].world[self.theirs[rows], :3]
        length = np.linalg.norm(ours[..., :3], axis=1, keepdims=True) + 1e-30
        turned = max_difference(ours[..., :3] / length, theirs[..., :3] / length)
        shifted = max_difference(ours[..., 3], theirs[..., 3])
        found = []
        for row in np.flatnonzero((shifted > allowed) | (turned > MATRIX_TOLERANCE)).tolist():
            node = int(self.ours[rows][row])
            what, amount = ("position", shifted[row]) if shifted[row] > allowed else ("rotation or scale", turned[row])
            message = f"{self._sides[0].describe(node)}{when}: the node's {what} differs by {amount:.3g}"
            found.append(Difference(message, "transform", node, float(amount) if np.isfinite(amount) else None))
        return found


def _is_idle(side: ComparedFile) -> Array:
    """Nodes without a name or a transform, such as the common root that a rig's joints need."""
    return np.asarray(np.array([not name for name in side.names], bool) & (side.tree.local == np.eye(4)).all((1, 2)))
