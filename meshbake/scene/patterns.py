"""Finds nodes and materials by glob, on a name or on a path of names."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cached_property, lru_cache
from itertools import accumulate, chain, islice

from ..errors import MeshbakeError, suggestion
from ..settings.fields import flag_name
from ..support.arrays import Array, mask
from .graph import Graph
from .three_names import loaded_names, sanitized

Misses = dict[str, str]  # for each option and pattern that matched nothing, what to tell the user
MOST_NEAR_NAMES = 20_000  # that are searched for a suggestion
MOST_SEARCHED = 2 * MOST_NEAR_NAMES  # for all of a file's misses: a config may hold thousands for other files


class NameIndex:
    """Items by name. A pattern is tried only on the names that hold its longest plain stretch."""

    def __init__(self, names: Iterable[tuple[int, str]]) -> None:
        self.items: dict[str, list[int]] = {}
        for item, name in names:
            self.items.setdefault(name, []).append(item)
        self._names = list(self.items)
        self._joined = "\0".join(self.items)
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


class PathIndex:
    """Nodes by path. Patterns share their steps and their beginnings, so each costs about what it alone matches."""

    def __init__(self, graph: Graph, names: NameIndex) -> None:
        self._nodes = graph.nodes
        self._tops = {True: set((graph.parent < 0).nonzero()[0].tolist()), False: set(range(graph.size))}
        self._named = lru_cache(64)(lambda step: set(names.find(step)))
        self._walked = lru_cache(64)(self._walk)

    def find(self, pattern: str) -> list[int]:
        steps = tuple(pattern.strip("/").split("/"))
        reached: set[int] = set()
        for length in range(1, len(steps) + 1):  # in order, so that a long path does not recurse
            reached = self._walked(pattern.startswith("/"), steps[:length])[0]
        return sorted(reached)

    def _walk(self, is_rooted: bool, steps: tuple[str, ...]) -> tuple[set[int], set[int]]:
        """The nodes that these steps reach, and those that a further step may match."""
        candidates = self._walked(is_rooted, steps[:-1])[1] if steps[1:] else self._tops[is_rooted]
        if steps[-1] != "**":
            reached = candidates & self._named(steps[-1])
            return reached, self._children(reached)
        below = set(candidates)
        while candidates := self._children(candidates) - below:
            below |= candidates
        return below, below

    def _children(self, parents: set[int]) -> set[int]:
        return {child for parent in parents for child in self._nodes[parent].get("children", ())}


class Matcher:
    def __init__(self, graph: Graph, excused: dict[str, object], misses: Misses | None = None) -> None:
        """`excused` holds the options of an earlier bake, whose patterns may have lost their matches to it.

        With `misses`, a pattern that matches nothing is noted there instead of raised: another file may match it.
        """
        self._graph = graph
        self._misses = misses
        self._searched = 0
        self._excused = {
            (option, pattern)
            for option, rules in excused.items()
            for rule in (map(str, rules) if isinstance(rules, list) else ())
            for pattern in (rule, rule.rpartition("=")[0])
        }

    @cached_property
    def nodes(self) -> NameIndex:
        names = self._graph.names
        others = chain(enumerate(sanitized(names)), loaded_names(self._graph))
        return NameIndex(chain(enumerate(names), ((node, name) for node, name in others if name != names[node])))

    @cached_property
    def paths(self) -> PathIndex:
        return PathIndex(self._graph, self.nodes)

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
        found_nodes = self.nodes.find(pattern) if nodes else []
        found_nodes += self.paths.find(pattern) if nodes and "/" in pattern else []
        found_materials = self.materials.find(pattern) if materials else []
        if not found_nodes and not found_materials:
            what = " or ".join(word for word, wanted in (("node", nodes), ("material", materials)) if wanted)
            self.unmatched(option, pattern, what, self._names(nodes, materials))
        return found_nodes, found_materials

    def unmatched(self, option: str, pattern: str, what: str, names: Iterable[str]) -> None:
        if pattern == "*" or (option, pattern) in self._excused:
            return
        word = pattern.rpartition("/")[2].strip("*")
        near = list(islice(names, MOST_NEAR_NAMES)) if self._searched < MOST_SEARCHED else []
        self._searched += len(near)
        mend = suggestion(word, near) or " Check the spelling, or leave it out."
        message = f"{flag_name(option)} {pattern!r} matches no {what}.{mend}"
        if self._misses is None:
            raise MeshbakeError(message)
        self._misses[f"{option} {pattern}"] = message

    def _names(self, nodes: bool, materials: bool) -> Iterator[str]:
        yield from self._graph.names if nodes else ()
        yield from self.materials.items if materials else ()
