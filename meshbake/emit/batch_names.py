"""Names the nodes of new batches, so that every other node loads under the name that it would have without them."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, count

import numpy as np

from ..gltf.extensions import LIGHTS, extension
from ..scene.name_stems import NameStems
from ..scene.table import Scene
from ..scene.three_names import loaded_names, sanitized
from ..support.arrays import Array


class BatchNames:
    def __init__(self, scene: Scene, survives: Array) -> None:
        self._graph = scene.graph
        self._groups = scene.keeps.groups
        self._survives = survives
        self._plain = _plain_names(scene.graph.names)
        self._candidates = [chain(group.names, self._numbered_like(group.names)) for group in self._groups.all]
        self.of_groups: list[str] = []  # those that were given out

    def take(self, group: int) -> str:
        """A name for one more batch of this group, or of none for -1."""
        if group < 0 or not any(self._groups.all[group].names):
            return next(self._plain)
        name = next(name for name in self._candidates[group] if sanitized([name])[0] not in self._taken)
        self._taken.update(sanitized([name]))
        self.of_groups.append(name)
        return name

    def _numbered_like(self, names: list[str]) -> Iterator[str]:
        """Endless names in the style of the last of these, or as three.js numbers one that has no number."""
        last = names[-1]
        start = last if last in self._stems else last.rstrip("0123456789")
        digits = len(last) - len(start)
        separator = "" if digits else "_"
        for number in count(1):
            name = f"{start}{separator}{str(number).zfill(digits)}"
            if name not in self._stems:  # it would name another group
                yield name

    @cached_property
    def _stems(self) -> set[str]:
        return NameStems(self._graph.names).with_copies

    @cached_property
    def _taken(self) -> set[str]:
        """As three.js has them. It numbers the nodes, meshes, scenes, cameras and lights of one name together."""
        graph = self._graph
        document = graph.document
        is_other = self._survives | (self._groups.of_node < 0)
        meshes = graph.mesh[self._survives & (graph.mesh >= 0)].tolist()
        items = [document.json["meshes"][mesh] for mesh in meshes]
        items += [*document.items("scenes"), *document.items("cameras")]
        items += extension(document.json, LIGHTS).get("lights", [])
        names = [item.get("name", "") for item in items]
        names += [graph.names[node] for node in np.flatnonzero(is_other).tolist()]
        own_names = sanitized(graph.names)
        numbered = [name for node, name in loaded_names(graph) if name != own_names[node]]
        return {"", *sanitized(names), *numbered}


def _plain_names(source_names: list[str]) -> Iterator[str]:
    """So that no rule that goes by a name takes a batch for one of its parts."""
    taken = set(sanitized([name for name in source_names if "batch" in name]))
    for number in count():
        if (name := f"batch_{number}") not in taken:
            yield name
