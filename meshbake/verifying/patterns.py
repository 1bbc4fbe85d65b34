"""Which nodes a pattern names."""

import re
from collections import Counter
from fnmatch import fnmatchcase

import numpy as np

from ..arrays import Array, intern, nearest
from ..gltf.document import Document
from ..gltf.extensions import LIGHTS, extension


def matches(pattern: str, name: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def sanitized(name: str) -> str:
    """The name as three.js shows it."""
    return re.sub(r"[\[\].:/]", "", re.sub(r"\s", "_", name))


def node_names(document: Document) -> list[str]:
    """A nameless node goes by the name of its mesh."""
    meshes = document.items("meshes")
    return [
        node.get("name") or (meshes[node["mesh"]].get("name", "") if "mesh" in node else "")
        for node in document.items("nodes")
    ]


def loaded_names(document: Document) -> list[str]:
    """The names once three.js has numbered namesakes, which it does depth first."""
    nodes, seen = document.items("nodes"), Counter[str]()
    lights = extension(document.json, LIGHTS).get("lights", [])

    def claim(name: str) -> str:
        name = sanitized(name)
        seen[name] += 1
        return f"{name}_{seen[name] - 1}" if name and seen[name] > 1 else name

    loaded: dict[int, str] = {}
    for scene in document.items("scenes"):
        claim(scene.get("name", ""))
        pending = scene.get("nodes", [])[::-1]
        while pending:
            if (index := pending.pop()) in loaded:
                continue
            node = nodes[index]
            loaded[index] = claim(node.get("name", ""))
            if "camera" in node:
                claim(document.items("cameras")[node["camera"]].get("name", ""))
            if light := extension(node, LIGHTS):
                claim(lights[light["light"]].get("name") or f"light_{light['light']}")
            pending += node.get("children", [])[::-1]
    return [loaded.get(index, "") for index in range(len(nodes))]


class NodeFinder:
    def __init__(self, document: Document) -> None:
        raw = node_names(document)
        shown = [sanitized(name) for name in raw]
        numbered = [loaded or name for loaded, name in zip(loaded_names(document), shown, strict=True)]
        ids, self._names = intern([*raw, *shown, *numbered])
        self._spellings = ids.reshape(3, -1)
        self._parent = document.parents

    def find(self, pattern: str) -> Array:
        """Whether each node is named by a glob on its name, or on its path."""
        found = self._named(pattern)
        return found | self._on_path(pattern) if "/" in pattern else found

    def _named(self, glob: str) -> Array:
        plain = max(re.split(r"[*?]|\[.*", glob, flags=re.DOTALL), key=len)  # far quicker to look for
        hits = np.array([plain in name and matches(glob, name) for name in self._names], bool)
        return np.asarray(hits[self._spellings].any(0))

    def _on_path(self, pattern: str) -> Array:
        # The last entry stands for the scene, which is where a parent of -1 points.
        reached = np.append(np.full(len(self._parent), not pattern.startswith("/")), True)
        for step in filter(None, pattern.split("/")):
            if step == "**":
                reached[:-1] = reached[-1] | (nearest(self._parent, reached[:-1]) >= 0)
            else:
                reached = np.append(reached[self._parent] & self._named(step), False)
        return reached[:-1]
