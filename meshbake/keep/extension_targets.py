"""Finds the nodes, meshes and materials that extensions point at, so that the bake leaves them as they are.

KHR_interactivity and VRM are followed by their specifications. In an extension that meshbake cannot read,
every whole number, name and JSON pointer is taken for a reference. `--drop-data` removes an extension beforehand.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..gltf.extensions import KNOWN, nested
from ..gltf.schema import Json
from ..scene.graph import Graph
from ..scene.keeps import ExtensionTargets
from ..scene.patterns import Matcher, NameIndex
from ..support.arrays import lookup

NODES = "nodes"
TREES = "trees"  # nodes with all below them
MESHES = "meshes"
MATERIALS = "materials"
JSON_POINTER = re.compile(r"#?/(?P<collection>nodes|meshes|materials)/(?P<step>[^/]+)(?P<children>/children)?")
WHOLE_NUMBER = re.compile(r"[0-9]{1,12}")
TRACK_PROPERTY = re.compile(r"\.[A-Za-z]\w*(?:\[(?P<member>[^\]]+)\])?")
LONGEST_TRACK = 256
VRM_EXTENSIONS = re.compile(r"VRM|VRMC_.*")
VRM_FIELDS = {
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


class Target(NamedTuple):
    collection: str  # NODES, TREES, MESHES or MATERIALS
    key: int | str | None  # an index, a name, or None for every one


def find_extension_targets(graph: Graph, matcher: Matcher, uses: list[tuple[str, Any]]) -> ExtensionTargets:
    """`uses` are the names and contents of the extensions to follow."""
    document = graph.document
    marks = {collection: np.zeros(len(document.items(collection)), bool) for collection in (NODES, MESHES, MATERIALS)}
    marks[TREES] = np.zeros(graph.size, bool)
    targets = {(name, target) for name, content in uses for target in _targets_of(name, content)}
    if not targets:  # then the names need not be indexed
        return ExtensionTargets(marks[NODES], marks[MESHES], marks[MATERIALS], [])

    mesh_names = NameIndex(enumerate(mesh.get("name", "") for mesh in document.items(MESHES)))
    names = {NODES: matcher.nodes, TREES: matcher.nodes, MESHES: mesh_names, MATERIALS: matcher.materials}
    pointing = set()
    for extension, (collection, key) in targets:
        if indices := _indices(key, names[collection], len(marks[collection])):
            marks[collection][indices] = True
            pointing.add(extension)
    nodes = marks[NODES] | graph.below(marks[TREES]) | lookup(marks[MESHES], graph.mesh, False)
    return ExtensionTargets(nodes, marks[MESHES], marks[MATERIALS], sorted(pointing))


def _indices(key: int | str | None, names: NameIndex, size: int) -> list[int] | slice:
    if key is None:
        return slice(None)
    if isinstance(key, str):
        return names.exactly([key])
    return [key] if 0 <= key < size else []


def _targets_of(name: str, value: Any) -> Iterator[Target]:
    content = {name: value}
    if name == "KHR_interactivity" and isinstance(value, dict) and "graphs" in value:
        yield from _behavior_graph_targets(content)
    elif VRM_EXTENSIONS.fullmatch(name):
        yield from _vrm_targets(content)
    elif not SELF_CONTAINED.fullmatch(name):
        yield from _possible_targets(content)
        return
    # An extension that can be followed may hold one that cannot.
    for key, inner in nested(content):
        if key == "extensions" and isinstance(inner, dict):
            unknown = [other for other in inner if other not in KNOWN and not VRM_EXTENSIONS.fullmatch(other)]
            yield from _possible_targets({other: inner[other] for other in unknown})


def _possible_targets(content: Json) -> Iterator[Target]:
    """All that an extension could mean. Keys count too, since it may map names or indices to its data."""
    for key_and_value in nested(content):
        for word in key_and_value:
            yield from _pointer_targets(word, {})
            for key in _possible_keys(word):
                yield from (Target(collection, key) for collection in (NODES, MESHES, MATERIALS))


def _possible_keys(word: Any) -> Iterator[int | str]:
    """A value read as a name, as a path of names, as a three.js track, and as an index."""
    if isinstance(word, str):
        yield from {word, *word.split("/"), *_track_names(word)}
    if (index := _whole_number(word)) is not None:
        yield index


def _track_names(text: str) -> Iterator[str]:
    """The objects of a three.js track, such as `Door.position` or `Rig.bones[Hand].scale`. A name may hold dots."""
    for track in TRACK_PROPERTY.finditer(text[:LONGEST_TRACK]):
        yield text[: track.start()].rpartition("/")[2]
        if track["member"]:
            yield track["member"]


def _vrm_targets(content: Json) -> Iterator[Target]:
    for field, value in nested(content):
        key = value if isinstance(value, str) else _whole_number(value)
        if field in VRM_FIELDS and key is not None:
            yield Target(VRM_FIELDS[field], key)
        elif field == "materialProperties" and isinstance(value, list):  # these go by their order
            yield from (Target(MATERIALS, index) for index in range(len(value)))


def _behavior_graph_targets(content: Json) -> Iterator[Target]:
    for _, item in nested(content):
        if not isinstance(item, dict):
            continue
        for value in _constant(item):  # references; templates are read with the configuration, which has their inputs
            yield from (target for target in _pointer_targets(value, {}) if target.key is not None)
        if isinstance(item.get("configuration"), dict):
            yield from _configured_targets(item["configuration"], item.get("values"))


def _configured_targets(configuration: Json, inputs: Any) -> Iterator[Target]:
    """What the settings of one node of a behaviour graph point at."""
    for name, setting in configuration.items():
        for value in _constant(setting):
            yield from _pointer_targets(value, inputs)
            # Selection and hovering tell which mesh below the node was hit.
            if name.startswith("node") and (index := _whole_number(value)) is not None:
                yield Target(TREES, index)


def _pointer_targets(text: Any, inputs: Any) -> Iterator[Target]:
    """The object of a JSON pointer, if the text is one. In a template, an input that is no constant may pick any."""
    if not isinstance(text, str) or not (found := JSON_POINTER.match(text)):
        return
    step = found["step"]
    collection = TREES if found["children"] else found["collection"]
    is_template = step[0] in "{["
    if not is_template:
        yield Target(collection, int(step) if WHOLE_NUMBER.fullmatch(step) else step)
    elif isinstance(inputs, dict) and (given := _constant(inputs.get(step[1:-1]))):
        index = str(given[0]).removeprefix(f"/{found['collection']}/")
        yield Target(collection, _whole_number(index))
    else:
        yield Target(collection, None)


def _constant(socket: Any) -> list[Any]:
    """The inline value of a behaviour graph's socket, variable or setting."""
    value = socket.get("value", []) if isinstance(socket, dict) else []
    return value if isinstance(value, list) else [value]


def _whole_number(value: Any) -> int | None:
    """An index, however JSON spells it: 3, 3.0 or "3"."""
    is_number = type(value) is int or (type(value) is float and value.is_integer())
    is_digits = type(value) is str and WHOLE_NUMBER.fullmatch(value)
    return int(value) if is_number or is_digits else None
