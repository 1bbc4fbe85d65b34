"""The names of nodes, as the file and as three.js have them, and which of them a pattern matches."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from functools import lru_cache

from ...gltf.document import Document
from ...gltf.extensions import LIGHTS, extension

COPY_NUMBER = "0123456789._ "  # what modelling tools add to the name of a copy


def has_import_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    """Whether Godot's importer finds one of these in a name."""
    stem = name.lower().rstrip(COPY_NUMBER)
    return any(stem.endswith((f"-{suffix}", f"_{suffix}")) or f"${suffix}" in stem for suffix in suffixes)


def is_glob(pattern: str) -> bool:
    return any(mark in pattern for mark in "*?[")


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
    nodes = document.items("nodes")
    seen = Counter[str]()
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


class NameFinder:
    """Finds items by a glob on any of their names. Each of `spellings` has one name for every item."""

    def __init__(self, *spellings: list[str]) -> None:
        self._bearers: dict[str, set[int]] = defaultdict(set)
        for names in spellings:
            for item, name in enumerate(names):
                self._bearers[name].add(item)
        self._sorted = sorted(self._bearers)

    def find(self, glob: str) -> set[int]:
        names = (name for name in self._candidates(glob) if matches(glob, name))
        return {item for name in names for item in self._bearers.get(name, ())}

    def _candidates(self, glob: str) -> list[str]:
        """The names that have the glob's plain text, which is far quicker to look for."""
        literals = re.split(r"[*?]|\[.*", glob, flags=re.DOTALL)
        prefix = literals[0]
        if prefix == glob:
            return [glob]
        start = bisect_left(self._sorted, prefix)
        stop = bisect_right(self._sorted, prefix, key=lambda name: name[: len(prefix)])
        longest = max(literals, key=len)
        return [name for name in self._sorted[start:stop] if longest in name]


class NodeFinder:
    def __init__(self, document: Document) -> None:
        raw = node_names(document)
        shown = [sanitized(name) for name in raw]
        numbered = [loaded or name for loaded, name in zip(loaded_names(document), shown, strict=True)]
        self._named = lru_cache(64)(NameFinder(raw, shown, numbered).find)
        self._after = lru_cache(64)(self._step)  # thousands of paths may begin alike
        self._under = lru_cache(64)(self._children_of)
        self._children: dict[int, list[int]] = defaultdict(list)  # -1 stands for the scene
        for node, parent in enumerate(document.parents.tolist()):
            self._children[parent].append(node)
        self._anywhere = frozenset(range(-1, len(raw)))
        self._scene = frozenset([-1])

    def find(self, pattern: str) -> list[int]:
        """The nodes that are named by a glob on their name, or on their path."""
        found = self._named(pattern)
        if "/" in pattern:
            reached = self._scene if pattern.startswith("/") else self._anywhere
            for step in filter(None, pattern.split("/")):
                reached = self._after(reached, step)
            if pattern.rstrip("/").endswith("/**"):  # what is below a node, without that node
                reached = self._under(reached)
            found = found | (reached - self._scene)
        return list(found)

    def _step(self, reached: frozenset[int], step: str) -> frozenset[int]:
        if step != "**":
            return self._under(reached) & self._named(step)
        below = set(reached)
        latest = reached
        while latest := self._children_of(latest) - below:
            below |= latest
        return frozenset(below)

    def _children_of(self, parents: frozenset[int]) -> frozenset[int]:
        return frozenset(child for parent in parents for child in self._children.get(parent, ()))
