"""Which nodes of a file a game relies on, and what each of them holds."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Array, intern, mask, members, nearest
from ..gltf.extensions import LIGHTS, LOD, VISIBILITY, extension
from ..gltf.schema import Json
from .intent import Intent
from .patterns import NodeFinder, matches
from .side import Side
from .values import canonical, rounded


class Marks:
    """Both files are read by the same rules. The source also gets `baked`, to tell namesakes apart."""

    def __init__(self, side: Side, intent: Intent, baked: Side | None = None) -> None:
        self._side, self._intent, self._baked = side, intent, baked
        nodes, in_use = side.document.items("nodes"), side.draws.in_use
        self._mesh_data = [self._data_of_mesh(mesh) for mesh in side.document.items("meshes")]
        self.traits = [self._traits(index, node) for index, node in enumerate(nodes)]
        self.kept = in_use & self._kept()
        toggled = self._having(lambda i: "visibility" in self.traits[i] or "levels of detail" in self.traits[i])
        animated = mask(len(nodes), [*side.clips.driven("nodes"), *side.skins.joints.tolist()])
        self.movable = self.kept | (in_use & (toggled | (animated & intent.recorded)))
        self.needed = self.movable | (in_use & self._having(lambda i: bool(self.traits[i])))
        bare = self._having(lambda i: "mesh" not in nodes[i] and not nodes[i].get("children"))
        self.empty = in_use & bare & ~self.needed & intent.recorded

    def _having(self, holds: Callable[[int], bool]) -> Array:
        return np.array([holds(index) for index in range(len(self.traits))], bool)

    def _kept(self) -> Array:
        names, kept, options = self._side.names, self._intent.kept, self._intent.options
        lowered = [pattern.lower() for pattern in options.colliders if self._intent.recorded]
        colliders = {name for name in set(names) if name and any(matches(glob, name.lower()) for glob in lowered)}
        own = self._having(lambda i: names[i] in colliders or bool({"game data", "mesh data"} & self.traits[i].keys()))
        tops = self._having(lambda i: self.traits[i].get("game data", {}).get("meshbake") == "keep-tree")
        tops |= self._requested(kept.trees, options.keep_tree)
        return own | self._requested(kept.nodes, options.keep) | (nearest(self._side.tree.parent, tops) >= 0)

    def _requested(self, names: list[str], patterns: Sequence[str]) -> Array:
        """The record lists names. Of namesakes, its patterns say which were meant, or else what the bake left."""
        side, listed = self._side, set(names)
        found = self._having(lambda i: side.names[i] in listed)
        bearers = np.flatnonzero(found)
        ids, distinct_names = intern(side.names[index] for index in bearers.tolist())
        if self._baked is None or len(distinct_names) == len(bearers):
            return found
        finder, nodes = NodeFinder(side.document), side.document.items("nodes")
        matched = mask(len(nodes), [node for pattern in patterns for node in finder.find(pattern)])
        left = dict(zip(self._baked.loaded_names, self._baked.document.items("nodes"), strict=True))
        for _, rows in members(ids):
            namesakes = bearers[rows]
            whole = [
                bool(now := left.get(side.loaded_names[index])) and ("mesh" in nodes[index]) <= ("mesh" in (now or {}))
                for index in namesakes.tolist()
            ]
            found[namesakes] = matched[namesakes] if matched[namesakes].any() else whole if any(whole) else True
        return found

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
