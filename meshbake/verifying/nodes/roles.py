"""Which nodes of a file a game relies on, and what each of them holds."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ...gltf.extensions import LIGHTS, LOD, VISIBILITY, extension
from ...gltf.schema import Json
from ...settings.options import COLLIDERS, GODOT_SUFFIXES
from ...support.arrays import Array, intern, mask, members, nearest
from ..json_values import canonical, rounded
from ..reading.compared_file import ComparedFile
from ..reading.extension_targets import pointer_targets
from ..reading.names import COPY_NUMBER, NodeFinder, has_godot_suffix, matches
from ..rules import Rules

GODOT_NODE_SUFFIXES = (*GODOT_SUFFIXES, "vehicle", "wheel")
GODOT_MESH_SUFFIXES = ("col", "convcol", "occ")


class NodeRoles:
    """Both files are read by the same rules. The source also gets `baked`, to tell namesakes apart."""

    def __init__(self, side: ComparedFile, rules: Rules, baked: ComparedFile | None = None) -> None:
        self._file = side
        self._rules = rules
        self._baked = baked
        nodes = side.document.items("nodes")
        in_use = side.draws.in_use
        self._mesh_data = [self._data_of_mesh(mesh) for mesh in side.document.items("meshes")]
        self._target_names = list(map(_target_names, side.document.items("meshes")))
        self.traits = [self._traits(index, node) for index, node in enumerate(nodes)]
        self.targets = pointer_targets(side.document, rules)
        self.kept = in_use & self._kept()
        toggled = self._having(lambda i: "visibility" in self.traits[i] or "levels of detail" in self.traits[i])
        animated = mask(len(nodes), [*side.clips.driven("nodes"), *side.skins.joints.tolist()])
        self.movable = self.kept | (in_use & (toggled | (animated & rules.recorded)))
        self.needed = self.movable | (in_use & self._having(lambda i: bool(self.traits[i])))
        bare = self._having(lambda i: "mesh" not in nodes[i] and not nodes[i].get("children"))
        self.empty = in_use & bare & ~self.needed & rules.recorded

    def _having(self, holds: Callable[[int], bool]) -> Array:
        return np.array([holds(index) for index in range(len(self.traits))], bool)

    def _kept(self) -> Array:
        kept = self._rules.kept
        options = self._rules.options
        own = self._colliders() | self._having(lambda i: bool({"game data", "mesh data"} & self.traits[i].keys()))
        own |= self._holding(self.targets.meshes) | mask(len(own), list(self.targets.nodes))
        tops = self._having(lambda i: self.traits[i].get("game data", {}).get("meshbake") == "keep-tree")
        tops |= self._requested(kept.trees, options.keep_tree) | mask(len(own), list(self.targets.trees))
        return own | self._requested(kept.nodes, options.keep) | (nearest(self._file.tree.parent, tops) >= 0)

    def _holding(self, meshes: set[int]) -> Array:
        nodes = self._file.document.items("nodes")
        return self._having(lambda i: nodes[i].get("mesh") in meshes)

    def _colliders(self) -> Array:
        """By their own names, in any case and with the number of a copy, or by those of their meshes."""
        names = self._file.names
        patterns = self._rules.options.colliders if self._rules.recorded else ()
        lowered = [pattern.lower() for pattern in patterns]

        @cache
        def is_named(name: str) -> bool:
            return bool(name) and any(matches(glob, name) for glob in lowered)

        named = {name for name in set(names) if is_named(name.lower()) or is_named(name.lower().rstrip(COPY_NUMBER))}
        if tuple(patterns) != COLLIDERS:  # a list of the user's own replaces Godot's rules too
            return self._having(lambda i: names[i] in named)
        if self._rules.engine.reads_suffixes:
            own = {node.get("name", "") for node in self._file.document.items("nodes")}
            named |= {name for name in own if has_godot_suffix(name, GODOT_NODE_SUFFIXES)}
        meshes = enumerate(self._file.document.items("meshes"))
        suffixed = {index for index, mesh in meshes if has_godot_suffix(mesh.get("name", ""), GODOT_MESH_SUFFIXES)}
        return np.asarray(self._having(lambda i: names[i] in named) | self._holding(suffixed))

    def _requested(self, names: list[str], patterns: Sequence[str]) -> Array:
        """The record lists names. Of namesakes, its patterns say which were meant, or else what the bake left."""
        side = self._file
        listed = set(names)
        found = self._having(lambda i: side.names[i] in listed)
        bearers = np.flatnonzero(found)
        ids, distinct_names = intern(side.names[index] for index in bearers.tolist())
        if self._baked is None or len(distinct_names) == len(bearers):
            return found
        finder = NodeFinder(side.document)
        nodes = side.document.items("nodes")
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
        document = self._file.document
        clips = self._file.clips
        found: Json = {
            "game data": self._rules.game_data(node),
            "mesh data": "mesh" in node and self._mesh_data[node["mesh"]],
            "morph target names": "mesh" in node and self._target_names[node["mesh"]],
            "keyframes": clips.keyframes("nodes", index, posing=self._rules.recorded),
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
        keyframes = self._file.clips.keyframes(collection, index)
        return {**rounded(items[index]), "game data": self._rules.game_data(items[index]), "keyframes": keyframes}

    def _data_of_mesh(self, mesh: Json) -> Json:
        listed = {canonical(data) for item in mesh.get("primitives", ()) if (data := self._rules.game_data(item))}
        return self._rules.game_data(mesh) | ({"primitives": sorted(listed)} if listed else {})


def _target_names(mesh: Json) -> list[object]:
    """Games find a morph target by these. Some exporters write them on the primitives."""
    morphed = [primitive for primitive in mesh.get("primitives", ()) if primitive.get("targets")]
    extras = (item.get("extras") for item in (mesh, *morphed) if morphed)
    return next((each["targetNames"] for each in extras if isinstance(each, dict) and each.get("targetNames")), [])
