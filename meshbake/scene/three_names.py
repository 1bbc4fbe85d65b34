"""The names that nodes load under in three.js, which strips some characters and numbers namesakes."""

import re
from collections import Counter
from collections.abc import Iterator

from ..gltf.extensions import LIGHTS, extension
from .graph import Graph

SEPARATOR = "\0"


def sanitized(names: list[str]) -> list[str]:
    joined = re.sub(r"\s", "_", SEPARATOR.join(names))
    for reserved in "[].:/":
        joined = joined.replace(reserved, "")
    clean = joined.split(SEPARATOR)
    return clean if len(clean) == len(names) else [sanitized([name.replace(SEPARATOR, "\1")])[0] for name in names]


def load_order(graph: Graph) -> Iterator[tuple[int, str]]:
    """(node, name) for each name as three.js reserves it, with node -1 where no node or part of one gets the name."""
    json = graph.document.json
    seen: set[object] = set()
    mesh_users: dict[int, int] = {}
    for scene in json.get("scenes", ()):
        yield -1, scene.get("name", "")
        pending = scene.get("nodes", [])[::-1]
        while pending:
            index = pending.pop()
            if index in seen:
                continue
            seen.add(index)
            node = graph.nodes[index]
            yield index, node.get("name", "")
            if "mesh" in node:
                mesh_users.setdefault(node["mesh"], index)
            if "camera" in node and ("camera", node["camera"]) not in seen:
                seen.add(("camera", node["camera"]))
                yield -1, json["cameras"][node["camera"]].get("name", "")
            if (light := extension(node, LIGHTS).get("light")) is not None and ("light", light) not in seen:
                seen.add(("light", light))
                yield -1, extension(json, LIGHTS)["lights"][light].get("name", "")
            pending += node.get("children", [])[::-1]
    # Meshes load after all nodes, and each primitive takes the mesh's name once.
    for mesh, index in mesh_users.items():
        primitives = len(json["meshes"][mesh].get("primitives", ()))
        shows = primitives > 1 or not graph.nodes[index].get("name")
        yield from [(index if shows else -1, json["meshes"][mesh].get("name", ""))] * primitives


def loaded_names(graph: Graph) -> Iterator[tuple[int, str]]:
    """Each node with the names that it and its primitives load under, such as Door_1."""
    order = [(node, name) for node, name in load_order(graph) if name]
    uses: dict[str, int] = {}
    for (node, _), name in zip(order, sanitized([name for _, name in order]), strict=True):
        number = uses[name] = uses.get(name, -1) + 1
        if node >= 0:
            yield node, f"{name}_{number}" if number else name


def earlier_namesakes(graph: Graph, nodes: list[int]) -> list[int]:
    """The nodes that must stay for these to load under the names that they had."""
    if not nodes:
        return []
    names = sanitized(graph.names)
    uses = Counter(names)
    contested = {node for node in nodes if names[node] and uses[names[node]] > 1}
    if not contested:
        return []
    needed, namesakes = set(), []
    for node in reversed(dict.fromkeys(node for node, name in load_order(graph) if name and node >= 0)):
        if node in contested:
            needed.add(names[node])
        elif names[node] in needed:
            namesakes.append(node)
    return namesakes
