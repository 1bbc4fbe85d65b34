"""The names that nodes load under in three.js, which strips some characters and numbers namesakes."""

import re
from collections import Counter
from collections.abc import Iterator

from ..gltf.extensions import LIGHTS, extension
from .graph import Graph

SEPARATOR = "\0"
RESERVED = "[].:/"  # they have a meaning in the name of an animation track


def name_stem(name: str) -> str:
    """The name less its trailing number: Rock for Rock.001, Rock_2 and Rock3."""
    start = name.rstrip("0123456789")
    if start != name and start.endswith((".", "_", "-", " ")):
        start = start[:-1]
    return start


def sanitized(names: list[str]) -> list[str]:
    """The names as three.js cleans them. They are joined for it, since one long text is far faster than many."""
    joined = SEPARATOR.join(name.replace(SEPARATOR, "\1") for name in names)
    joined = re.sub(r"\s", "_", joined)
    for character in RESERVED:
        joined = joined.replace(character, "")
    return joined.split(SEPARATOR) if names else []


def loaded_names(graph: Graph) -> Iterator[tuple[int, str]]:
    """Each node with the names that it and its primitives load under, such as Door_1."""
    named = [(node, name) for node, name in _reserved_names(graph) if name]
    clean_names = sanitized([name for _, name in named])
    counts = graph.document.primitives.count_in_mesh.tolist()
    sharers = {mesh: nodes for mesh, nodes in graph.mesh_users.items() if counts[mesh] > 1}
    has_own_name = set()
    uses: dict[str, int] = {}
    for (node, _), name in zip(named, clean_names, strict=True):
        number = uses.get(name, 0)
        uses[name] = number + 1
        if node < 0:
            continue
        loaded = f"{name}_{number}" if number else name
        is_of_primitive = node in has_own_name or not graph.nodes[node].get("name")
        has_own_name.add(node)
        # Every other node with that mesh gets a clone, whose primitives bear the same names.
        for holder in sharers.get(int(graph.mesh[node]), [node]) if is_of_primitive else [node]:
            yield holder, loaded


def earlier_namesakes(graph: Graph, nodes: list[int]) -> list[int]:
    """The nodes that must stay for these to load under the names that they had."""
    if not nodes:
        return []
    names = sanitized(graph.names)
    uses = Counter(names)
    with_namesakes = {node for node in nodes if names[node] and uses[names[node]] > 1}
    if not with_namesakes:
        return []
    load_order = dict.fromkeys(node for node, name in _reserved_names(graph) if name and node >= 0)
    needed_names = set()
    namesakes = []
    for node in reversed(load_order):
        if node in with_namesakes:
            needed_names.add(names[node])
        elif names[node] in needed_names:
            namesakes.append(node)
    return namesakes


def name_rivals(graph: Graph, nodes: list[int]) -> list[int]:
    """The nodes that must stay, with their meshes, for the primitives of these to load under the names that they had.

    A primitive is named after its mesh, and numbered after all nodes and earlier meshes of that name: Cube001_1.
    """
    meshes = graph.document.items("meshes")
    shown = {
        mesh
        for node in nodes
        if (mesh := int(graph.mesh[node])) >= 0
        if len(meshes[mesh].get("primitives", ())) > 1 or not graph.nodes[node].get("name")
    }
    mesh_names = sanitized([mesh.get("name", "") for mesh in meshes]) if shown else []
    contested = {mesh_names[mesh] for mesh in shown} - {""}
    if not contested:
        return []
    node_names = sanitized([node.get("name", "") for node in graph.nodes])
    rivals = [node for node, name in enumerate(node_names) if name in contested]
    return rivals + [nodes[0] for mesh, nodes in graph.mesh_users.items() if mesh_names[mesh] in contested]


def _reserved_names(graph: Graph) -> Iterator[tuple[int, str]]:
    """(node, name) for each name as three.js reserves it, with node -1 where no node or part of one gets the name."""
    json = graph.document.json
    seen_nodes = set[int]()
    seen_cameras = set[int]()
    seen_lights = set[int]()
    first_user_of_mesh: dict[int, int] = {}
    for scene in json.get("scenes", ()):
        yield -1, scene.get("name", "")
        for index in _depth_first(graph, scene.get("nodes", []), seen_nodes):
            node = graph.nodes[index]
            yield index, node.get("name", "")
            if "mesh" in node:
                first_user_of_mesh.setdefault(node["mesh"], index)
            if (camera := node.get("camera")) is not None and camera not in seen_cameras:
                seen_cameras.add(camera)
                yield -1, json["cameras"][camera].get("name", "")
            if (light := extension(node, LIGHTS).get("light")) is not None and light not in seen_lights:
                seen_lights.add(light)
                yield -1, extension(json, LIGHTS)["lights"][light].get("name", "")
    # Meshes load after all nodes, and each primitive takes the mesh's name once.
    for number, user in first_user_of_mesh.items():
        mesh = json["meshes"][number]
        primitives = len(mesh.get("primitives", ()))
        name_shows = primitives > 1 or not graph.nodes[user].get("name")
        for _ in range(primitives):
            yield (user if name_shows else -1), mesh.get("name", "")


def _depth_first(graph: Graph, roots: list[int], seen: set[int]) -> Iterator[int]:
    """The nodes at and below these that are not yet in `seen`, which they are added to."""
    pending = roots[::-1]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            yield node
            pending += graph.nodes[node].get("children", [])[::-1]
