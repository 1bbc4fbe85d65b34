"""Finds nodes and materials by glob, on a name or on a path of names."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cached_property
from itertools import accumulate, chain, islice

import numpy as np

from ..arrays import Array, lookup, mask
from ..errors import MeshbakeError, suggestion
from ..fields import flag_name
from .graph import Graph
from .threenames import loaded_names, sanitized

Misses = dict[str, str]  # for each option and pattern that matched nothing, what to tell the user
MOST_NEAR_NAMES = 20_000  # that are searched for a suggestion


class NameIndex:
    """Items by name. A pattern is tried only on the names that hold its longest plain stretch."""

    def __init__(self, names: Iterable[tuple[int, str]]) -> None:
        self.items: dict[str, list[int]] = {}
        for item, name in names:
            self.items.setdefault(name, []).append(item)
        self._names, self._joined = list(self.items), "\0".join(self.items)
        self._starts = list(accumulate((len(name) + 1 for name in self.items), initial=0))

    def exactly(self, names: Iterable[str]) -> list[int]:
        return [item for name in names if name for item in self.items.get(name, ())]

    def find(self, pattern: str) -> list[int]:
        plain = re.split(r"[*?]|\[.*", pattern, flags=re.DOTALL)
        if plain == [pattern]:
            return self.exactly([pattern])
        longest = max(plain, key=len)
        places = (found.start() for found in re.finditer(re.escape(longest) + "[^\0]*", self._joined))
        near = [self._names[bisect_right(self._starts, at) - 1] for at in places] if longest else self._names
        matches = filter(re.compile(translate(pattern)).match, near)
        return self.exactly([pattern]) + [item for name in matches for item in self.items[name]]


class Matcher:
    def __init__(self, graph: Graph, excused: dict[str, object], misses: Misses | None = None) -> None:
        """`excused` holds the options of an earlier bake, whose patterns may have lost their matches to it.

        With `misses`, a pattern that matches nothing is noted there instead of raised: another file may match it.
        """
        self._graph, self._excused, self._misses = graph, excused, misses

    @cached_property
    def nodes(self) -> NameIndex:
        names = self._graph.names
        others = chain(enumerate(sanitized(names)), loaded_names(self._graph))
        return NameIndex(chain(enumerate(names), ((node, name) for node, name in others if name != names[node])))

    @cached_property
    def materials(self) -> NameIndex:
        return NameIndex(enumerate(material.get("name", "") for material in self._graph.document.items("materials")))

    def find_nodes(self, option: str, patterns: Iterable[str]) -> Array:
        found = [node for pattern in patterns for node in self.match(option, pattern, materials=False)[0]]
        return mask(self._graph.size, found)

    def find_materials(self, option: str, patterns: Iterable[str]) -> Array:
        found = [material for pattern in patterns for material in self.match(option, pattern, nodes=False)[1]]
        return mask(len(self._graph.document.items("materials")), found)

    def match(self, option: str, pattern: str, nodes: bool = True, materials: bool = True) -> tuple[list[int], ...]:
        """The nodes and the materials that a pattern matches."""
        found_nodes = self.nodes.find(pattern) + self._along_path(pattern) if nodes else []
        found_materials = self.materials.find(pattern) if materials else []
        if not found_nodes and not found_materials:
            what = " or ".join(word for word, wanted in (("node", nodes), ("material", materials)) if wanted)
            self.unmatched(option, pattern, what, self._names(nodes, materials))
        return found_nodes, found_materials

    def unmatched(self, option: str, pattern: str, what: str, names: Iterable[str]) -> None:
        earlier = self._excused.get(option)
        given = earlier if isinstance(earlier, list) else []
        if pattern == "*" or any(pattern in (rule, str(rule).rpartition("=")[0]) for rule in given):
            return
        word = pattern.rpartition("/")[2].strip("*")
        mend = suggestion(word, islice(names, MOST_NEAR_NAMES)) or " Check the spelling, or leave it out."
        message = f"{flag_name(option)} {pattern!r} matches no {what}.{mend}"
        if self._misses is None:
            raise MeshbakeError(message)
        self._misses[f"{option} {pattern}"] = message

    def _names(self, nodes: bool, materials: bool) -> Iterator[str]:
        yield from self._graph.names if nodes else ()
        yield from self.materials.items if materials else ()

    def _along_path(self, pattern: str) -> list[int]:
        if "/" not in pattern:
            return []
        graph, steps = self._graph, pattern.strip("/").split("/")
        candidates = graph.parent < 0 if pattern.startswith("/") else np.ones(graph.size, bool)
        for step in steps:
            if step == "**":
                reached = candidates = graph.below(candidates)
            else:
                reached = candidates & mask(graph.size, self.nodes.find(step))
                candidates = lookup(reached, graph.parent, False)
        return np.flatnonzero(reached).tolist()
