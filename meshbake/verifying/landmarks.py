"""The nodes that a game relies on, and their counterparts in the baked file."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable

import numpy as np

from ..arrays import Array, intern, mask, nearest
from ..gltf.extensions import INSTANCING, LIGHTS, LOD, VISIBILITY, extension
from ..gltf.schema import Json
from .explain import first_change
from .gaps import apart
from .intent import Check, Intent
from .materials import canonical, rounded
from .patterns import matches
from .side import Side
from .tree import Pose, down_the_tree
from .verdict import Difference

MATRIX_TOLERANCE = 1e-5  # of the length of each axis


class Marks:
    """Which nodes of one file matter and why. Both files are read by the same rules."""

    def __init__(self, side: Side, intent: Intent) -> None:
        self._side, self._intent = side, intent
        nodes, in_use = side.document.items("nodes"), side.draws.in_use
        self._mesh_data = [self._data_of_mesh(mesh) for mesh in side.document.items("meshes")]
        self.traits = [self._traits(index, node) for index, node in enumerate(nodes)]
        kept = self._kept()
        toggled = self._having(lambda i: "visibility" in self.traits[i] or "levels of detail" in self.traits[i])
        animated = mask(len(nodes), [*side.clips.driven("nodes"), *side.skins.joints.tolist()])
        self.movable = in_use & (kept | toggled | (animated & intent.recorded))
        self.needed = self.movable | (in_use & self._having(lambda i: bool(self.traits[i])))
        bare = self._having(lambda i: "mesh" not in nodes[i] and not nodes[i].get("children"))
        self.empty = in_use & bare & ~self.needed & intent.recorded
        for index in np.flatnonzero(kept & intent.recorded).tolist():
            self.traits[index] |= self._own_mesh(nodes[index])

    def _having(self, holds: Callable[[int], bool]) -> Array:
        return np.array([holds(index) for index in range(len(self.traits))], bool)

    def _kept(self) -> Array:
        names, intent = self._side.names, self._intent
        by_name, trees = set(intent.kept.nodes), set(intent.kept.trees)
        if intent.recorded:
            lowered = [pattern.lower() for pattern in intent.options.colliders]
            by_name |= {name for name in set(names) if name and any(matches(p, name.lower()) for p in lowered)}
        marked = [traits.get("game data", {}).get("meshbake") for traits in self.traits]
        tops = self._having(lambda i: names[i] in trees or marked[i] == "keep-tree")
        own = self._having(lambda i: names[i] in by_name or not {"game data", "mesh data"}.isdisjoint(self.traits[i]))
        return own | (nearest(self._side.tree.parent, tops) >= 0)

    def _traits(self, index: int, node: Json) -> Json:
        document, clips = self._side.document, self._side.clips
        found: Json = {
            "game data": self._intent.game_data(node),
            "mesh data": "mesh" in node and self._mesh_data[node["mesh"]],
            "keyframes": clips.keyframes("nodes", index, posing=self._intent.recorded),
        }
        if "camera" in node:
            found["camera"] = self._fitting(document.items("cameras"), "cameras", node["camera"])
        if "extensions" in node:
            if light := extension(node, LIGHTS):
                found["light"] = self._fitting(extension(document.json, LIGHTS)["lights"], "lights", light["light"])
            if VISIBILITY in node["extensions"]:
                found["visibility"] = {"visible": extension(node, VISIBILITY).get("visible", True)}
            found["levels of detail"] = len(extension(node, LOD).get("ids", ()))
        return {key: value for key, value in found.items() if value}

    def _fitting(self, items: list[Json], collection: str, index: int) -> Json:
        keyframes = self._side.clips.keyframes(collection, index)
        return {**rounded(items[index]), "game data": self._intent.game_data(items[index]), "keyframes": keyframes}

    def _data_of_mesh(self, mesh: Json) -> Json:
        listed = {canonical(data) for item in mesh.get("primitives", ()) if (data := self._intent.game_data(item))}
        return self._intent.game_data(mesh) | ({"primitives": sorted(listed)} if listed else {})

    def _own_mesh(self, node: Json) -> Json:
        """A game reaches the materials of a kept node through that node."""
        if "mesh" not in node or extension(node, INSTANCING) or not self._intent.applies(Check.NOTHING_MISSING):
            return {}
        primitives, materials = self._side.document.primitives, [*self._side.document.items("materials"), {}]
        own = primitives.first_in_mesh[node["mesh"]] + np.arange(primitives.count_in_mesh[node["mesh"]])
        used = primitives.material[own[primitives.elements[own] > 0]]
        return {"own materials": sorted({materials[index].get("name", "") for index in used})} if len(used) else {}


class Landmarks:
    def __init__(self, source: Side, baked: Side, intent: Intent) -> None:
        self._sides, self._intent = (source, baked), intent
        self._marks = Marks(source, intent), Marks(baked, intent)
        self.due = np.flatnonzero(self._marks[0].needed | self._marks[0].empty)
        self._partner = self._pair()
        self.ours, self.theirs = np.array(list(self._partner.items()), int).reshape(-1, 2).T
        self.movable = self._marks[0].movable[self.ours]

    def _pair(self) -> dict[int, int]:
        """Namesakes are told apart by what they hold and where they are, and last by their order."""

        def name(side: int, node: int) -> Hashable:
            return self._sides[side].document.items("nodes")[node].get("name", "")

        def held(side: int, node: int) -> Hashable:
            return self._marks[side].movable[node], canonical(self._marks[side].traits[node])

        def place(side: int, node: int) -> Hashable:
            return (self._sides[side].tree.rest.world[node].astype(np.float32) + 0).tobytes()

        partner: dict[int, int] = {}
        seeking, offered = self.due.tolist(), np.flatnonzero(self._sides[1].draws.in_use).tolist()
        for aspects in ((name, held, place), (name, held), (name, place), (name,)):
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
        (source, baked), (before, after), found = self._sides, self._marks, []
        for node in self.due.tolist():
            traits = before.traits[node]
            if node not in self._partner and self._intent.applies(Check.NOTHING_MISSING):
                holding = f", with its {' and '.join(traits)}" if traits else ""
                found.append(Difference(f"{source.describe(node)}: the node is missing{holding}", "node", node))
            for key in traits if node in self._partner else ():
                now = {key: value for held, value in after.traits[self._partner[node]].items() if held == key}
                if canonical({key: traits[key]}) != canonical(now):
                    found.append(
                        Difference(f"{source.describe(node)}: {first_change({key: traits[key]}, now)}", key, node)
                    )
        for node in sorted(set(np.flatnonzero(after.needed).tolist()) - set(self._partner.values())):
            for key in {"camera", "light"} & after.traits[node].keys():
                found.append(Difference(f"baked {baked.describe(node)}: its {key} is not in the source", key))
        return found + (self._regrafted() if self._intent.recorded else [])

    def _regrafted(self) -> list[Difference]:
        """A game sets a node's local transform, so it needs the same ancestors with the same transforms."""
        source, baked = self._sides
        names = intern(node.get("name", "") for side in self._sides for node in side.document.items("nodes"))[0]
        marks = np.random.default_rng(0).integers(0, 2**63, len(names), np.uint64)[names]
        paths = [
            down_the_tree(side.tree.parent, own, np.add)
            for side, own in zip(self._sides, np.split(marks, [len(source.names)]), strict=True)
        ]
        ours, theirs = self.ours[self.movable], self.theirs[self.movable]
        changed = (paths[0][ours] != paths[1][theirs]) | (
            apart(source.tree.local[ours], baked.tree.local[theirs]) > 1e-6
        )
        text = "its ancestors or its local transform changed"
        return [Difference(f"{source.describe(node)}: {text}", "hierarchy", node) for node in ours[changed].tolist()]

    def displaced(self, poses: tuple[Pose, Pose], allowed: float, when: str) -> list[Difference]:
        """Those that are not where they should be: all of them at rest, else those that the pose moves."""
        rows = poses[0].changed[self.ours] | poses[1].changed[self.theirs] | (not when)
        ours, theirs = poses[0].world[self.ours[rows], :3], poses[1].world[self.theirs[rows], :3]
        length = np.linalg.norm(ours[..., :3], axis=1, keepdims=True) + 1e-30
        turned, shifted = apart(ours[..., :3] / length, theirs[..., :3] / length), apart(ours[..., 3], theirs[..., 3])
        found = []
        for row in np.flatnonzero((shifted > allowed) | (turned > MATRIX_TOLERANCE)).tolist():
            node = int(self.ours[rows][row])
            what, amount = ("position", shifted[row]) if shifted[row] > allowed else ("rotation or scale", turned[row])
            message = f"{self._sides[0].describe(node)}{when}: the node's {what} differs by {amount:.3g}"
            found.append(Difference(message, "transform", node, float(amount) if np.isfinite(amount) else None))
        return found
