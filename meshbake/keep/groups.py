"""Finds the nodes that `--group` and `--group-data` let merge, and which of them may share a batch."""

from fnmatch import fnmatchcase
from typing import NamedTuple

import msgspec
import numpy as np

from ..gltf.schema import Json
from ..scene.graph import Graph
from ..scene.keeps import CodeUses, Group, Groups, Use
from ..scene.name_stems import NameStems
from ..scene.patterns import Matcher
from ..scene.three_names import loaded_names, name_stem, sanitized
from ..settings.options import Options
from ..support.arrays import Array, intern, lookup, mask, members
from .game_data import NEVER_DROPPED, keyed_extras


class Members(NamedTuple):
    """The nodes with a mesh that the options pick."""

    patterns: dict[int, str]  # by node: the pattern that it matches
    data: dict[int, Json]  # by node: its values of the keys
    all: Array  # a mask of both
    uses: dict[int, Use]  # by node: where the code looks up its name
    by_number: set[int]  # as in CodeUses


def find_members(graph: Graph, matcher: Matcher, options: Options, in_code: CodeUses) -> Members:
    patterns = {node: pattern for pattern in options.group for node in _matching(graph, matcher, pattern)}
    data: dict[int, Json] = {}
    for key in options.group_data:
        for node, value in _values_of(graph, matcher, key).items():
            data.setdefault(node, {})[key] = value
    nodes = [*patterns, *data]
    uses = {node: use for node in nodes if (use := in_code.nodes.get(node)) and not use.is_loop}
    return Members(patterns, data, mask(graph.size, nodes), uses, in_code.by_number)


def plain_members(graph: Graph, chosen: Members) -> Array:
    """Those that a batch can stand in for. Of the others, a game may reach for the children or the instances."""
    if not chosen.all.any():
        return chosen.all
    has_children = mask(graph.size, graph.parent[graph.parent >= 0])
    is_plain: Array = chosen.all & ~has_children & ~graph.instanced
    is_plain[_named_outright(graph, chosen.uses)] = False
    # In three.js several primitives are children too, named after their mesh, which a batch's name says nothing of.
    primitives = lookup(graph.document.primitives.count_in_mesh, graph.mesh, 0)
    for node in np.flatnonzero(is_plain & (primitives > 1)).tolist():
        is_plain[node] = _passes_tests(graph.names[node], [node], chosen)
    return is_plain


def form_groups(graph: Graph, chosen: Members, merging: Array, earlier_batches: list[int]) -> Groups:
    """A member that the game finds by its name goes by that too, even if only its data made it a member."""
    nodes = np.flatnonzero(merging)
    stem_of = NameStems(graph.names if len(nodes) else []).of
    stems = {node: stem_of(graph.names[node]) for node in nodes.tolist()}
    matched_stems = {stem_of(graph.names[node]) for node in chosen.patterns}
    named = {*chosen.uses, *earlier_batches, *(node for node, stem in stems.items() if stem in matched_stems)}

    def identity(node: int) -> tuple[str | None, bytes]:
        stem = stems[node] if node in named else None
        return stem, msgspec.json.encode(chosen.data.get(node), order="sorted")

    identities = intern(map(identity, nodes.tolist()))
    of_node = np.full(graph.size, -1)
    of_node[nodes] = identities.ids
    groups = []
    for _, places in members(identities.ids):
        alike = nodes[places].tolist()
        names = _batch_names(graph, stems[alike[0]], alike, chosen) if alike[0] in named else []
        groups.append(Group(names, chosen.data.get(alike[0], {})))
    return Groups(of_node, groups, mask(graph.size, [*named, *chosen.patterns]) & chosen.all)


def _named_outright(graph: Graph, uses: dict[int, Use]) -> list[int]:
    """A lookup of one of these would fail, or find a whole batch. Of namesakes, it finds only the first."""
    exact = {node: use.text for node, use in uses.items() if use.is_exact}
    if not exact:
        return []
    own_names = sanitized(graph.names)
    first_with_name = {name: node for node, name in reversed(list(loaded_names(graph)))}

    def finds_a_namesake(node: int) -> bool:
        is_by_own_name = exact[node] in (graph.names[node], own_names[node])
        first = first_with_name.get(own_names[node], node)
        return is_by_own_name and graph.names[first] == graph.names[node] and first != node

    return [node for node in exact if not finds_a_namesake(node)]


def _matching(graph: Graph, matcher: Matcher, pattern: str) -> list[int]:
    found = matcher.match("group", pattern, materials=False).nodes
    with_mesh = [node for node in found if graph.mesh[node] >= 0]
    if found and not with_mesh:
        matcher.unmatched("group", pattern, "node with a mesh", [])
    return with_mesh


def _values_of(graph: Graph, matcher: Matcher, key: str) -> dict[int, object]:
    extras = {node: graph.nodes[node].get("extras") for node in graph.source_extras if graph.mesh[node] >= 0}
    values = {node: held[key] for node, held in extras.items() if isinstance(held, dict) and key in held}
    if values and key not in NEVER_DROPPED:
        return values
    keys = {other for held in extras.values() for other in keyed_extras(held)} - NEVER_DROPPED
    matcher.unmatched("group_data", key, "key of game data on a node with a mesh", sorted(keys))
    return {}


def _batch_names(graph: Graph, stem: str, nodes: list[int], chosen: Members) -> list[str]:
    """The stem, if it passes the tests that the members pass. Then their own names, which pass any."""
    names = list(dict.fromkeys(graph.names[node] for node in nodes))
    if stem != name_stem(stem):  # without Rock_1.001 beside it, a second bake would take Rock_1 for a Rock
        copies = [name for name in names if name != stem]
        return copies if copies and _passes_tests(copies[0], nodes, chosen) else names
    if not chosen.by_number.isdisjoint(nodes):
        return names
    # Blender's `.001` is an accident that games allow for. Any other number may be part of what they look for.
    is_in_code = any(node in chosen.uses for node in nodes)
    number_may_matter = is_in_code and not all(name.startswith(f"{stem}.") for name in names)
    is_safe = stem in names or (_passes_tests(stem, nodes, chosen) and not number_may_matter)
    return [stem, *names] if is_safe else names


def _passes_tests(name: str, nodes: list[int], chosen: Members) -> bool:
    """Whether a name matches what these nodes were found by: the last step of a pattern, and a lookup in code."""
    tests = {(chosen.patterns[node].rpartition("/")[2], False) for node in nodes if node in chosen.patterns}
    uses = {chosen.uses[node] for node in nodes if node in chosen.uses}
    tests |= {(use.text, use.ignores_case) for use in uses}
    spellings = [name, *sanitized([name])]
    return all(any(_matches(spelling, *test) for spelling in spellings) for test in tests)


def _matches(name: str, glob: str, ignores_case: bool) -> bool:
    return fnmatchcase(name.casefold(), glob.casefold()) if ignores_case else fnmatchcase(name, glob)
