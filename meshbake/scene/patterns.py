"""Finds nodes and materials by glob, on a name or on a path of names."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cached_property, lru_cache
from itertools import accumulate, chain, islice
from typing import NamedTuple

import numpy as np

from ..errors import MeshbakeError, suggestion
from ..settings.fields import flag_name
from ..support.arrays import Array, mask
from .graph import Graph
from .three_names import loaded_names, sanitized

Misses = dict[str, str]  # for each option and pattern that matched nothing, what to tell the user
MOST_NEAR_NAMES = 20_000  # that are searched for a suggestion
MOST_SEARCHED = 2 * MOST_NEAR_NAMES  # for all of a file's misses: a config may hold thousands for other files


class Matches(NamedTuple):
    nodes: list[int]
    materials: list[int]


class PathEnd(NamedTuple):
    """Where the steps of a path lead."""

    reached: set[int]  # the nodes that the last step matched
    next_candidates: set[int]  # those that a further step may match


class NameIndex:
    """Items by name. A pattern is tried only on the names that hold its longest plain stretch."""

    def __init__(self, names: Iterable[tuple[int, str]]) -> None:
        self.items: dict[str, list[int]] = {}
        for item, name in names:
            self.items.setdefault(name, []).append(item)
        self._names = list(self.items)
        self._joined = "\0".join(self.items)  # one text is searched far faster than many
        self._starts = list(accumulate((len(name) + 1 for name in self.items), initial=0))

    def exactly(self, names: Iterable[str]) -> list[int]:
        return [item for name in names if name for item in self.items.get(name, ())]

    def find(self, pattern: str) -> list[int]:
        """The items whose name matches a glob, or is that very text."""
        plain_stretches = re.split(r"[*?]|\[.*", pattern, flags=re.DOTALL)
        if plain_stretches == [pattern]:
            return self.exactly([pattern])
        glob = re.compile(translate(pattern))
        matching = filter(glob.match, self.containing(max(plain_stretches, key=len)))
        return self.exactly([pattern]) + [item for name in matching for item in self.items[name]]

    def has_text(self, text: str) -> bool:
        return text in self._joined

    def containing(self, text: str) -> list[str]:
        if not text:
            return self._names
        to_end_of_name = re.escape(text) + "[^\0]*"  # so that each name is found once
        places = (found.start() for found in re.finditer(to_end_of_name, self._joined))
        return [self._names[bisect_right(self._starts, place) - 1] for place in places]


class PathIndex:
    """Nodes by path. Patterns share their steps and their beginnings, so each costs about what it alone matches."""

    def __init__(self, graph: Graph, names: NameIndex) -> None:
        self._nodes = graph.nodes
        self._roots = set(np.flatnonzero(graph.parent < 0).tolist())
        self._all = set(range(graph.size))
        self._named = lru_cache(64)(lambda step: set(names.find(step)))
        self._cached_walk = lru_cache(64)(self._walk)

    def find(self, pattern: str) -> list[int]:
        is_rooted = pattern.startswith("/")
        steps = tuple(pattern.strip("/").split("/"))
        for length in range(1, len(steps)):  # fills the cache in order, so that a long path does not recurse
            self._cached_walk(is_rooted, steps[:length])
        return sorted(self._cached_walk(is_rooted, steps).reached)

    def _walk(self, is_rooted: bool, steps: tuple[str, ...]) -> PathEnd:
        if len(steps) > 1:
            candidates = self._cached_walk(is_rooted, steps[:-1]).next_candidates
        else:
            candidates = self._roots if is_rooted else self._all
        if steps[-1] != "**":
            reached = candidates & self._named(steps[-1])
            return PathEnd(reached, self._children(reached))
        below = set(candidates)
        while candidates := self._children(candidates) - below:
            below |= candidates
        return PathEnd(below, below)

    def _children(self, parents: set[int]) -> set[int]:
        return {child for parent in parents for child in self._nodes[parent].get("children", ())}


class Matcher:
    """Matches the patterns of the options against one file."""

    def __init__(self, graph: Graph, excused: dict[str, object], misses: Misses | None = None) -> None:
        """`excused` holds the options of an earlier bake, whose patterns may have lost their matches to it.

        With `misses`, a pattern that matches nothing is noted there instead of raised: another file may match it.
        """
        self._graph = graph
        self._misses = misses
        self._searched = 0
        self._excused = set(_patterns_in(excused))

    @cached_property
    def nodes(self) -> NameIndex:
        """By their names in the file, and by those that three.js gives them."""
        names = self._graph.names
        in_three = chain(enumerate(sanitized(names)), loaded_names(self._graph))
        aliases = ((node, name) for node, name in in_three if name != names[node])
        return NameIndex(chain(enumerate(names), aliases))

    @cached_property
    def paths(self) -> PathIndex:
        return PathIndex(self._graph, self.nodes)

    @cached_property
    def materials(self) -> NameIndex:
        return NameIndex(enumerate(material.get("name", "") for material in self._graph.document.items("materials")))

    def find_nodes(self, option: str, patterns: Iterable[str]) -> Array:
        found = [node for pattern in patterns for node in self.match(option, pattern, materials=False).nodes]
        return mask(self._graph.size, found)

    def find_materials(self, option: str, patterns: Iterable[str]) -> Array:
        found = [material for pattern in patterns for material in self.match(option, pattern, nodes=False).materials]
        return mask(len(self._graph.document.items("materials")), found)

    def match(self, option: str, pattern: str, nodes: bool = True, materials: bool = True) -> Matches:
        """The nodes and the materials that a pattern matches."""
        found_nodes = self.nodes.find(pattern) if nodes else []
        if nodes and "/" in pattern:
            found_nodes += self.paths.find(pattern)
        found_materials = self.materials.find(pattern) if materials else []
        if not found_nodes and not found_materials:
            what = " or ".join(word for word, wanted in (("node", nodes), ("material", materials)) if wanted)
            self.unmatched(option, pattern, what, self._names(nodes, materials))
        return Matches(found_nodes, found_materials)

    def unmatched(self, option: str, pattern: str, what: str, names: Iterable[str]) -> None:
        """Raises or notes that a pattern matches no `what`, and suggests the nearest of `names`."""
        if pattern == "*" or (option, pattern) in self._excused:
            return
        word = pattern.rpartition("/")[2].strip("*")
        near = list(islice(names, MOST_NEAR_NAMES)) if self._searched < MOST_SEARCHED else []
        self._searched += len(near)
        advice = suggestion(word, near) or " Check the spelling, or leave it out."
        message = f"{flag_name(option)} {pattern!r} matches no {what}.{advice}"
        if self._misses is None:
            raise MeshbakeError(message)
        self._misses[f"{option} {pattern}"] = message

    def _names(self, nodes: bool, materials: bool) -> Iterator[str]:
        if nodes:
            yield from self._graph.names
        if materials:
            yield from self.materials.items


def _patterns_in(options: dict[str, object]) -> Iterator[tuple[str, str]]:
    """Each option with each of its patterns. A rule such as `Glass=2` also counts without its value."""
    for option, rules in options.items():
        if isinstance(rules, list):
            for rule in map(str, rules):
                yield option, rule
                yield option, rule.rpartition("=")[0]
