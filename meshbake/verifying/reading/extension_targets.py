"""What the extensions that meshbake does not rewrite point at. It has to stay where and what it was."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...gltf.document import Document
from ...gltf.extensions import extended_objects, nested
from ...gltf.schema import Json
from ..rules import Rules

COLLECTIONS = ("nodes", "meshes", "materials")
TREES = "trees"  # nodes, with all below them
POINTER = re.compile(r"#?/(nodes|meshes|materials)/([^/]+)")
INDEX = re.compile(r"[0-9]{1,12}")
TRACK = re.compile(r"(.{1,200}?)\.(?:position|quaternion|rotation|scale|visible|morphTargetInfluences|material)\b")
VRM_COLLECTIONS = {
    **dict.fromkeys(("node", "center", "source", "firstPersonBone"), "nodes"),
    **dict.fromkeys(("material", "materialName"), "materials"),
    "mesh": "meshes",
    "bones": TREES,  # all below the root of a spring swings
}
# By their specifications, these hold no index of a node, a mesh or a material.
POINTING_NOWHERE = (
    "KHR_materials_",
    "MOZ_lightmap",
    "EXT_lights_",
    "EXT_mesh_features",
    "EXT_instance_features",
    "EXT_structural_metadata",
)
Reference = tuple[str, int | str | None]  # a collection, and an index, a name, or None for any of its members


class ExtensionTargets(NamedTuple):
    nodes: set[int]
    meshes: set[int]
    materials: set[int]
    trees: set[int]


def extension_targets(document: Document, rules: Rules) -> ExtensionTargets:
    references: set[Reference] = set()
    for item in extended_objects(document.json):
        for key, value in rules.unknown_extensions(item).items():
            references.update(_references(key.removeprefix("extensions."), value))

    def members(collection: str) -> set[int]:
        wanted = {member for name, member in references if name == collection}
        if not wanted:
            return set()
        items = enumerate(document.items("nodes" if collection == TREES else collection))
        return {index for index, item in items if wanted & {None, index, item.get("name") or index}}

    return ExtensionTargets(members("nodes"), members("meshes"), members("materials"), members(TREES))


def _references(name: str, value: Any) -> Iterator[Reference]:
    if name == "VRM" or name.startswith("VRMC_"):
        yield from _in_vrm({name: value})
    elif name == "KHR_interactivity" and isinstance(value, dict) and "graphs" in value:
        yield from _in_behavior_graphs(value)
    elif not name.startswith(POINTING_NOWHERE):
        yield from _in_unreadable({name: value})


def _in_vrm(content: Json) -> Iterator[Reference]:
    for key, value in nested(content):
        if key in VRM_COLLECTIONS and type(value) in (int, str):
            yield VRM_COLLECTIONS[key], value
        elif key == "materialProperties" and isinstance(value, list):  # one entry for each material, in their order
            yield from (("materials", index) for index in range(len(value)))


def _in_behavior_graphs(content: Json) -> Iterator[Reference]:
    for _, node in nested(content):
        settings = node.get("configuration") if isinstance(node, dict) else None
        for key in settings if isinstance(settings, dict) else ():
            value = _constant(settings, key)
            if key.startswith("node") and type(value) is int:
                yield TREES, value  # a selection tells which node below it was hit
            yield from _of_pointer(value, node.get("values"))


def _in_unreadable(content: Json) -> Iterator[Reference]:
    """Any whole number, name or JSON pointer may be meant as a reference."""
    for pair in nested(content):
        for word in pair:
            yield from _of_pointer(word, None)
            if isinstance(word, str) and (track := TRACK.match(word)):  # of a three.js clip
                yield "nodes", track[1]
            if type(word) in (int, str):
                yield from ((collection, word) for collection in COLLECTIONS)
                yield from ((collection, int(word)) for collection in COLLECTIONS if INDEX.fullmatch(str(word)))


def _of_pointer(text: Any, inputs: Any) -> Iterator[Reference]:
    """A step in brackets is filled in from an input. Unless that is a constant, it may pick any member."""
    if not isinstance(text, str) or not (found := POINTER.match(text)):
        return
    collection, step = found.groups()
    if step.startswith(("{", "[")):
        constant = _constant(inputs, step[1:-1])
        if constant is None:
            yield collection, None
            return
        step = str(constant).removeprefix(f"/{collection}/")
    yield collection, int(step) if INDEX.fullmatch(step) else step


def _constant(sockets: Any, name: str) -> Any:
    """The value that a behavior graph gives a socket in place, or None."""
    socket = sockets.get(name) if isinstance(sockets, dict) else None
    value = socket.get("value") if isinstance(socket, dict) else None
    return next(iter(value), None) if isinstance(value, list) else value
