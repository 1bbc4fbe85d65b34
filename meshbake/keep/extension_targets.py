"""Finds the nodes, meshes and materials that extensions point at, so that the bake leaves them as they are.

KHR_interactivity and the VRM family are followed by their specifications. In an extension that meshbake cannot read,
every whole number, name and JSON pointer is taken for a reference. `--drop-data` removes an extension beforehand.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..gltf.extensions import KNOWN, nested
from ..gltf.schema import Json
from ..scene.graph import Graph
from ..scene.patterns import Matcher, NameIndex
from ..support.arrays import Array, lookup

# A tree is a node with all below it.
NODES = "nodes"
TREES = "trees"
MESHES = "meshes"
MATERIALS = "materials"
Target = tuple[str, int | str | None]  # which of those, and an index, a name, or None for every one
POINTER = re.compile(r"#?/(nodes|meshes|materials)/([^/]+)(/children)?")
WHOLE_NUMBER = re.compile(r"[0-9]{1,12}")
VRM_FAMILY = re.compile(r"VRM|VRMC_.*")
VRM_KEYS = {
    **dict.fromkeys(("node", "source", "center", "firstPersonBone"), NODES),
    "bones": TREES,  # in VRM 0, all below a spring's root swings
    "mesh": MESHES,
    "material": MATERIALS,
    "materialName": MATERIALS,
}
# Their numbers are factors, or count textures, views and entries of their own.
SELF_CONTAINED = re.compile(
    r"MOZ_lightmap|KHR_materials_.*|EXT_lights_.*|EXT_(mesh|instance)_features|EXT_structural_metadata"
)


class Pointed(NamedTuple):
    """Whether an extension points at each object."""

    nodes: Array  # also through their meshes
    meshes: Array
    materials: Array
    extensions: list[str]  # those that point at any


def find_pointed(graph: Graph, matcher: Matcher, uses: list[tuple[str, Any]]) -> Pointed:
    """`uses` are the names and contents of the extensions to follow."""
    document = graph.document
    marks = {kind: np.zeros(len(document.items(kind)), bool) for kind in (NODES, MESHES, MATERIALS)}
    marks[TREES] = marks[NODES].copy()
    found = {(name, *target) for name, value in uses for target in _targets(name, value)}
    if not found:
        return Pointed(marks[NODES], marks[MESHES], marks[MATERIALS], [])
    mesh_names = NameIndex((index, mesh.get("name", "")) for index, mesh in enumerate(document.items(MESHES)))
    names = {NODES: matcher.nodes, TREES: matcher.nodes, MESHES: mesh_names, MATERIALS: matcher.materials}
    extensions = set()
    for extension, kind, which in found:
        if places := _places(which, names[kind], len(marks[kind])):
            marks[kind][places] = True
            extensions.add(extension)
    nodes = marks[NODES] | graph.below(marks[TREES]) | lookup(marks[MESHES], graph.mesh, False)
    return Pointed(nodes, marks[MESHES], marks[MATERIALS], sorted(extensions))


def _places(which: int | str | None, names: NameIndex, size: int) -> list[int] | slice:
    if which is None:
        return slice(None)
    if isinstance(which, str):
        return names.exactly([which])
    return [which] if 0 <= which < size else []


def _targets(name: str, value: Any) -> Iterator[Target]:
    content = {name: value}
    if name == "KHR_interactivity" and isinstance(value, dict) and "graphs" in value:
        yield from _of_behavior_graphs(content)
    elif VRM_FAMILY.fullmatch(name):
        yield from _of_vrm(content)
    elif not SELF_CONTAINED.fullmatch(name):
        yield from _possible(content)
        return
    for key, inner in nested(content):
        if key == "extensions" and isinstance(inner, dict):  # someone else's, inside one that can be followed
            unread = [other for other in inner if other not in KNOWN and not VRM_FAMILY.fullmatch(other)]
            yield from _possible({other: inner[other] for other in unread})


def _possible(content: Json) -> Iterator[Target]:
    """All that an extension could mean. Keys count too, since it may map names or indices to its data."""
    for key, value in nested(content):
        for word in (key, value):
            yield from _pointed_by(word, {})
            index = _whole_number(word)
            names = {word, *word.split("/")} if isinstance(word, str) else ()
            for which in (*names, *([] if index is None else [index])):
                yield from ((kind, which) for kind in (NODES, MESHES, MATERIALS))


def _of_vrm(content: Json) -> Iterator[Target]:
    for key, value in nested(content):
        which = value if isinstance(value, str) else _whole_number(value)
        if key in VRM_KEYS and which is not None:
            yield VRM_KEYS[key], which
        elif key == "materialProperties" and isinstance(value, list):  # these go by their order
            yield from ((MATERIALS, index) for index in range(len(value)))


def _of_behavior_graphs(content: Json) -> Iterator[Target]:
    for _, holder in nested(content):
        if not isinstance(holder, dict):
            continue
        for value in _constant(holder):  # references; templates are read below, with their inputs
            yield from (target for target in _pointed_by(value, {}) if target[1] is not None)
        settings = holder.get("configuration")
        for key, setting in settings.items() if isinstance(settings, dict) else ():
            for value in _constant(setting):
                yield from _pointed_by(value, holder.get("values"))
                # Selection and hovering tell which mesh below the node was hit.
                if key.startswith("node") and (index := _whole_number(value)) is not None:
                    yield TREES, index


def _pointed_by(text: Any, inputs: Any) -> Iterator[Target]:
    """The object of a JSON pointer. In a template, an input that is not a constant may pick any."""
    if not isinstance(text, str) or not (found := POINTER.match(text)):
        return
    collection, step, children = found.groups()
    kind = TREES if children else collection
    if step[0] not in "{[":
        yield kind, int(step) if WHOLE_NUMBER.fullmatch(step) else step
    elif isinstance(inputs, dict) and (given := _constant(inputs.get(step[1:-1]))):
        yield kind, _whole_number(str(given[0]).removeprefix(f"/{collection}/"))
    else:
        yield kind, None


def _constant(socket: Any) -> list[Any]:
    """The inline value of a behaviour graph's socket, variable or setting."""
    value = socket.get("value", []) if isinstance(socket, dict) else []
    return value if isinstance(value, list) else [value]


def _whole_number(value: Any) -> int | None:
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return int(value) if is_whole or (type(value) is str and WHOLE_NUMBER.fullmatch(value)) else None
