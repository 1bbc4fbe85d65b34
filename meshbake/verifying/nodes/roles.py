"""Which nodes of a file a game relies on, and what each of them holds."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from ...gltf.extensions import INSTANCING, LIGHTS, LOD, VISIBILITY, extension
from ...gltf.schema import Json, without_keys
from ...settings.options import COLLIDERS, GODOT_SUFFIXES
from ...support.arrays import Array, intern, mask, members, nearest
from ..json_values import canonical, rounded
from ..reading.compared_file import ComparedFile
from ..reading.extension_targets import extension_targets
from ..reading.names import COPY_NUMBER, NodeFinder, has_import_suffix, matches
from ..rules import Rules

# The ends of names by which an importer makes colliders and the like.
NODE_SUFFIXES = (*GODOT_SUFFIXES, "vehicle", "wheel")
MESH_SUFFIXES = ("col", "convcol", "occ")
TRANSFORM_KEYS = ("translation", "rotation", "scale", "matrix")


class NodeRoles:
    """Masks over the nodes of a file. Both files are read by the same rules.

    `kept` nodes hold their own mesh. `movable` ones may be moved by a game or a clip. `needed` ones must exist, and so
    must `empty` ones, which mark a place. The source also gets `baked`, to tell namesakes apart.
    """

    def __init__(self, file: ComparedFile, rules: Rules, baked: ComparedFile | None = None) -> None:
        self._file = file
        self._rules = rules
        self._baked = baked
        self._nodes = file.document.items("nodes")
        meshes = file.document.items("meshes")
        self._mesh_data = [self._data_of_mesh(mesh) for mesh in meshes]
        self._target_names = [_morph_target_names(mesh) for mesh in meshes]
        self.traits = [self._traits(index, node) for index, node in enumerate(self._nodes)]
        self._own_traits = list(map(self._without_group_data, self._nodes, self.traits))
        self.targets = extension_targets(file.document, rules)

        in_use = file.draws.in_use
        self.kept = in_use & self._kept()
        is_switched = self._with_trait("visibility", "levels of detail")
        is_animated = file.animated_nodes() & rules.recorded
        self.movable = self.kept | (in_use & (is_switched | is_animated))
        self.needed = self.movable | (in_use & _as_mask(bool(traits) for traits in self._own_traits))
        is_bare = _as_mask("mesh" not in node and not node.get("children") for node in self._nodes)
        self.empty = in_use & is_bare & ~self.needed & rules.recorded

    def _kept(self) -> Array:
        recorded = self._rules.kept
        options = self._rules.options
        count = len(self._nodes)
        alone = self._colliders() | self._with_trait("game data", "mesh data")
        alone |= self._with_mesh(self.targets.meshes) | mask(count, list(self.targets.nodes))
        alone |= self._requested(recorded.nodes, options.keep)
        alone |= self._members_with_children()
        tops = _as_mask(traits.get("game data", {}).get("meshbake") == "keep-tree" for traits in self.traits)
        tops |= self._requested(recorded.trees, options.keep_tree) | mask(count, list(self.targets.trees))
        return np.asarray(alone | (nearest(self._file.hierarchy.parent, tops) >= 0))

    def _members_with_children(self) -> Array:
        """No batch can stand in for these."""
        patterns = self._rules.options.group
        if not patterns:
            return np.zeros(len(self._nodes), bool)
        return np.asarray(
            self._matching(patterns) & _as_mask("mesh" in node and bool(node.get("children")) for node in self._nodes)
        )

    def _matching(self, patterns: Sequence[str]) -> Array:
        finder = NodeFinder(self._file.document)
        return mask(len(self._nodes), [node for pattern in patterns for node in finder.find(pattern)])

    def _with_trait(self, *keys: str) -> Array:
        return _as_mask(not traits.keys().isdisjoint(keys) for traits in self._own_traits)

    def _with_mesh(self, meshes: set[int]) -> Array:
        return _as_mask(node.get("mesh") in meshes for node in self._nodes)

    def _with_name(self, names: set[str]) -> Array:
        return _as_mask(name in names for name in self._file.names)

    def _colliders(self) -> Array:
        """By their own names, in any case and with the number of a copy, or by those of their meshes."""
        patterns = self._rules.options.colliders if self._rules.recorded else ()
        globs = [pattern.lower() for pattern in patterns]

        @cache
        def is_match(name: str) -> bool:
            return bool(name) and any(matches(glob, name) for glob in globs)

        lowered = {name: name.lower() for name in self._file.names}
        names = {name for name, low in lowered.items() if is_match(low) or is_match(low.rstrip(COPY_NUMBER))}
        if tuple(patterns) != COLLIDERS:  # a list of the user's own replaces the suffixes too
            return self._with_name(names)
        if self._rules.engine.reads_suffixes:
            own_names = {node.get("name", "") for node in self._nodes}
            names |= {name for name in own_names if has_import_suffix(name, NODE_SUFFIXES)}
        meshes = enumerate(self._file.document.items("meshes"))
        suffixed = {index for index, mesh in meshes if has_import_suffix(mesh.get("name", ""), MESH_SUFFIXES)}
        return np.asarray(self._with_name(names) | self._with_mesh(suffixed))

    def _requested(self, names: list[str], patterns: Sequence[str]) -> Array:
        """The record lists names. Of namesakes, its patterns say which were meant, or else what the bake left."""
        requested = self._with_name(set(names))
        bearers = np.flatnonzero(requested)
        name_ids, distinct_names = intern(self._file.names[index] for index in bearers.tolist())
        if self._baked is None or len(distinct_names) == len(bearers):
            return requested
        matched = self._matching(patterns)
        baked_nodes = dict(zip(self._baked.loaded_names, self._baked.document.items("nodes"), strict=True))
        for _, rows in members(name_ids):
            namesakes = bearers[rows]
            is_left = [self._is_left_whole(index, baked_nodes) for index in namesakes.tolist()]
            if matched[namesakes].any():
                requested[namesakes] = matched[namesakes]
            elif any(is_left):
                requested[namesakes] = is_left
        return requested

    def _is_left_whole(self, index: int, baked_nodes: dict[str, Json]) -> bool:
        baked = baked_nodes.get(self._file.loaded_names[index])
        if not baked or any(baked.get(key) != self._nodes[index].get(key) for key in ("name", *TRANSFORM_KEYS)):
            return False
        return "mesh" in baked or "mesh" not in self._nodes[index]

    def _traits(self, index: int, node: Json) -> Json:
        """What a game may read from the node, by the names that messages give it."""
        document = self._file.document
        traits: Json = {
            "game data": self._rules.game_data(node),
            "mesh data": "mesh" in node and self._mesh_data[node["mesh"]],
            "morph target names": "mesh" in node and self._target_names[node["mesh"]],
            "keyframes": self._file.clips.keyframes("nodes", index, posing=self._rules.recorded),
        }
        if "camera" in node:
            traits["camera"] = self._attachment(document.items("cameras"), "cameras", node["camera"])
        if "extensions" in node:
            if light := extension(node, LIGHTS):
                traits["light"] = self._attachment(extension(document.json, LIGHTS)["lights"], "lights", light["light"])
            if VISIBILITY in node["extensions"]:
                traits["visibility"] = {"visible": extension(node, VISIBILITY).get("visible", True)}
            traits["levels of detail"] = len(extension(node, LOD).get("ids", ()))
        return {key: value for key, value in traits.items() if value}

    def _without_group_data(self, node: Json, traits: Json) -> Json:
        """A batch may carry such data in the node's place. It is compared part by part."""
        is_group_data = "game data" in traits and traits["game data"].keys() <= set(self._rules.group_keys)
        if is_group_data and "mesh" in node and not node.get("children") and not extension(node, INSTANCING):
            return without_keys(traits, "game data")
        return traits

    def _attachment(self, items: list[Json], collection: str, index: int) -> Json:
        """A camera or a light."""
        keyframes = self._file.clips.keyframes(collection, index)
        return {**rounded(items[index]), "game data": self._rules.game_data(items[index]), "keyframes": keyframes}

    def _data_of_mesh(self, mesh: Json) -> Json:
        of_primitives = (self._rules.game_data(primitive) for primitive in mesh.get("primitives", ()))
        distinct_data = sorted({canonical(data) for data in of_primitives if data})
        return self._rules.game_data(mesh) | ({"primitives": distinct_data} if distinct_data else {})


def _as_mask(answers: Iterable[bool]) -> Array:
    return np.fromiter(answers, bool)


def _morph_target_names(mesh: Json) -> list[object]:
    """Games find a morph target by these. Some exporters write them on the primitives."""
    morphed = [primitive for primitive in mesh.get("primitives", ()) if primitive.get("targets")]
    if not morphed:
        return []
    extras = (item.get("extras") for item in (mesh, *morphed))
    return next((each["targetNames"] for each in extras if isinstance(each, dict) and each.get("targetNames")), [])
