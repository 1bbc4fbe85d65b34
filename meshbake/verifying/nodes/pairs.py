"""The nodes that a game relies on, and their counterparts in the baked file."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from itertools import compress

import numpy as np

from ...gltf.extensions import INSTANCING, extension
from ...gltf.schema import Json
from ...support.arrays import Array, intern, ints
from ..json_values import canonical, first_change
from ..numbers import max_difference
from ..reading.compared_file import BAKED, SOURCE, ComparedFile
from ..reading.hierarchy import Pose, down_the_tree
from ..reading.materials import signature
from ..rules import Rules
from ..verdict import Difference
from .roles import NodeRoles

MATRIX_TOLERANCE = 1e-5  # of the length of each axis
LOCAL_TOLERANCE = 1e-6  # a bake copies the transform of a movable node, so only its spelling may change
MESH_TRAITS = (
    "mesh data",
    "mesh name",
    "mesh index",
    "morph target names",
    "own materials",
    "own material values",
    "own attributes",
    "keyframes",  # they may drive its weights
)


class NodePairs:
    """`expected` lists the source nodes that must have a counterpart. The other arrays have a row for each pair."""

    def __init__(self, source: ComparedFile, baked: ComparedFile, rules: Rules) -> None:
        self._files = (source, baked)
        self._rules = rules
        self._roles = (NodeRoles(source, rules, baked), NodeRoles(baked, rules))
        self.expected = np.flatnonzero(self._roles[SOURCE].needed | self._roles[SOURCE].empty)
        self._partner = self._pair()
        self.source_nodes = ints(self._partner.keys())
        self.baked_nodes = ints(self._partner.values())
        self.movable = self._roles[SOURCE].movable[self.source_nodes]

    def differences(self) -> list[Difference]:
        found: list[Difference] = []
        for node in self.expected.tolist():
            found += self._changed_traits(node) if node in self._partner else [self._missing(node)]
        found += self._added_cameras_and_lights()
        return found + (self._changed_ancestry() if self._rules.recorded else [])

    def displaced(self, poses: tuple[Pose, Pose], allowed: float, when: str) -> list[Difference]:
        """Those that are not where they should be: all of them at rest, else those that the pose moves."""
        at_rest = not when
        is_checked = poses[SOURCE].changed[self.source_nodes] | poses[BAKED].changed[self.baked_nodes] | at_rest
        nodes = self.source_nodes[is_checked]
        before = poses[SOURCE].world[nodes, :3]
        after = poses[BAKED].world[self.baked_nodes[is_checked], :3]
        axis_lengths = np.linalg.norm(before[..., :3], axis=1, keepdims=True) + 1e-30
        turned = max_difference(before[..., :3] / axis_lengths, after[..., :3] / axis_lengths)
        shifted = max_difference(before[..., 3], after[..., 3])
        found = []
        for row in np.flatnonzero((shifted > allowed) | (turned > MATRIX_TOLERANCE)).tolist():
            node = int(nodes[row])
            is_shifted = shifted[row] > allowed
            what = "position" if is_shifted else "rotation or scale"
            amount = float(shifted[row] if is_shifted else turned[row])
            message = f"{self._files[SOURCE].describe(node)}{when}: the node's {what} differs by {amount:.3g}"
            found.append(Difference(message, "transform", node, amount if np.isfinite(amount) else None))
        return found

    def _pair(self) -> dict[int, int]:
        """Namesakes are told apart by what they hold and where they are, and last by their order."""

        def name(side: int, node: int) -> Hashable:
            return self._files[side].names[node]

        def loaded_name(side: int, node: int) -> Hashable:
            return self._files[side].loaded_names[node]

        def traits(side: int, node: int) -> Hashable:
            return self._roles[side].movable[node], canonical(self._roles[side].traits[node])

        def place(side: int, node: int) -> Hashable:
            return bytes((self._files[side].rest.world[node].astype(np.float32) + 0).data)  # + 0 makes -0 into 0

        rounds = ((name, loaded_name, traits, place), (name, traits, place), (name, traits), (name, place), (name,))
        partner: dict[int, int] = {}
        seeking = self.expected.tolist()
        offered = np.flatnonzero(self._files[BAKED].draws.in_use).tolist()
        for aspects in rounds:
            sought_names = {name(SOURCE, node) for node in seeking}
            waiting: dict[Hashable, deque[int]] = defaultdict(deque)
            for node in offered:
                if name(BAKED, node) in sought_names:
                    waiting[tuple(aspect(BAKED, node) for aspect in aspects)].append(node)
            for node in seeking:
                if queue := waiting.get(tuple(aspect(SOURCE, node) for aspect in aspects)):
                    partner[node] = queue.popleft()
            seeking = [node for node in seeking if node not in partner]
            offered = sorted(node for queue in waiting.values() for node in queue)
        return partner

    def _missing(self, node: int) -> Difference:
        """Nothing excuses that: a dropped part leaves its node behind."""
        traits = self._roles[SOURCE].traits[node]
        holding = f", with its {' and '.join(traits)}" if traits else ""
        return Difference(f"{self._files[SOURCE].describe(node)}: the node is missing{holding}", "node", node)

    def _changed_traits(self, node: int) -> Iterator[Difference]:
        partner = self._partner[node]
        before = self._reachable(SOURCE, node, node)
        after = self._reachable(BAKED, partner, node)
        item = self._item(SOURCE, node)
        lost_its_mesh = "mesh" in item and "mesh" not in self._item(BAKED, partner)
        if lost_its_mesh and self._rules.allowed.drops_parts:
            before = {key: value for key, value in before.items() if key not in MESH_TRAITS}
        if self._rules.instances_are_nodes and extension(item, INSTANCING):  # its copies have the names now
            before = {key: value for key, value in before.items() if key != "morph target names"}
        if self._rules.instances_are_nodes and lost_its_mesh and "keyframes" in before:
            # Its weights are driven on its copies, which the poses compare.
            other_tracks = {key: value for key, value in before["keyframes"].items() if not key.startswith("weights")}
            before = before | {"keyframes": other_tracks}
            after = {"keyframes": {}} | after
        for key, value in before.items():
            if canonical(value) != canonical(after.get(key)):
                change = first_change({key: value}, {key: after[key]} if key in after else {})
                yield Difference(f"{self._files[SOURCE].describe(node)}: {change}", key, node)

    def _added_cameras_and_lights(self) -> list[Difference]:
        roles = self._roles[BAKED]
        unpaired = np.setdiff1d(np.flatnonzero(roles.needed), self.baked_nodes)
        return [
            Difference(f"baked {self._files[BAKED].describe(node)}: its {key} is not in the source", key)
            for node in unpaired.tolist()
            for key in ("camera", "light")
            if key in roles.traits[node]
        ]

    def _item(self, side: int, node: int) -> Json:
        return self._files[side].document.items("nodes")[node]

    def _reachable(self, side: int, node: int, source_node: int) -> Json:
        """A node's traits, and what a game reaches through it if it is kept."""
        traits = self._roles[side].traits[node]
        targets = self._roles[SOURCE].targets
        if source_node in targets.nodes or source_node in targets.trees:
            traits = traits | {"index": node}
        if not (self._rules.recorded and self._roles[SOURCE].kept[source_node]):
            return traits
        traits = traits | {"name in three.js": self._files[side].loaded_names[node]}
        item = self._item(side, node)
        if "mesh" not in item or extension(item, INSTANCING):  # for some engines, instances become child nodes
            return traits
        is_pointed_at = self._item(SOURCE, source_node).get("mesh") in targets.meshes
        return traits | self._mesh_traits(side, item["mesh"], is_pointed_at)

    def _mesh_traits(self, side: int, mesh: int, is_pointed_at: bool) -> Json:
        """Of a kept node's mesh. Empty if that draws nothing."""
        document = self._files[side].document
        primitives = document.primitives
        first = int(primitives.first_in_mesh[mesh])
        rows = slice(first, first + int(primitives.count_in_mesh[mesh]))
        drawn = list(compress(primitives.items[rows], primitives.elements[rows] > 0))
        if not drawn:
            return {}
        materials = [document.items("materials")[each["material"]] if "material" in each else {} for each in drawn]
        traits: Json = {
            "own materials": sorted({material.get("name", "") for material in materials}),
            "mesh name": document.items("meshes")[mesh].get("name", ""),
        }
        if is_pointed_at:
            traits["mesh index"] = mesh
        # The passes that take from other meshes leave these as they are.
        allowed = self._rules.allowed
        if allowed.lite_materials:
            traits["own material values"] = sorted({signature(material, self._rules) for material in materials})
        if allowed.lite_materials or allowed.prunes_attributes:
            traits["own attributes"] = sorted({" ".join(sorted(primitive["attributes"])) for primitive in drawn})
        return traits

    def _changed_ancestry(self) -> list[Difference]:
        """A game sets a node's local transform, so it needs the same ancestors with the same transforms."""
        source, baked = self._files
        name_ids = intern([*source.names, *baked.names]).ids
        name_hashes = np.random.default_rng(0).integers(0, 2**63, len(name_ids), np.uint64)[name_ids]
        source_hashes, baked_hashes = np.split(name_hashes, [len(source.names)])
        before = self.source_nodes[self.movable]
        after = self.baked_nodes[self.movable]
        has_other_path = _path_hashes(source, source_hashes)[before] != _path_hashes(baked, baked_hashes)[after]
        is_moved = max_difference(source.hierarchy.local[before], baked.hierarchy.local[after]) > LOCAL_TOLERANCE
        return [
            Difference(f"{source.describe(node)}: its ancestors or its local transform changed", "hierarchy", node)
            for node in before[has_other_path | is_moved].tolist()
        ]


def _path_hashes(file: ComparedFile, name_hashes: Array) -> Array:
    """Nodes without a name or a transform, such as the common root that a rig's joints need, do not count."""
    is_nameless = np.array([not name for name in file.names], bool)
    is_idle = is_nameless & (file.hierarchy.local == np.eye(4)).all((1, 2))
    return down_the_tree(file.hierarchy.parent, name_hashes * ~is_idle, np.add)
