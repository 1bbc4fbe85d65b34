"""Matches what the scripts look up with the names of one asset."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from ...scene.graph import Graph
from ...scene.keeps import CodeUses, Use
from ...scene.patterns import Matcher, NameIndex
from ...settings.options import Options
from .lookups import Lookup
from .patterns import Pattern, containing, ending, starting
from .positions import places_in
from .scripts import Scripts, game_scripts

COPY_NUMBER = re.compile(r"[-_. ]?\d[-_. \d]*")
BY_VARIABLE_TEST = {"start": starting, "end": ending, "within": containing}
MOST_PLACES = 2000  # in one script. Each costs a pass over it
GODOT_RESERVED = re.compile(r'[.:@/"%]')
GODOT_SUFFIX = re.compile(r"[-_$](?:(?:conv)?col(?:only)?|rigid|navmesh|vehicle|wheel|occ(?:only)?)$")


def find_code_uses(graph: Graph, matcher: Matcher, options: Options, file_name: str) -> CodeUses:
    scripts = game_scripts(options)
    if scripts is None:
        return CodeUses()
    uses = CodeUses(scripts=len(scripts.all), mentions=scripts.mention)
    if scripts.all:
        _add_named(uses, scripts, graph, matcher)
        _add_places(uses, scripts, graph, file_name)
    uses.warnings += scripts.warnings
    return uses


class _Names:
    """Nodes or materials by name, also in any case."""

    def __init__(self, index: NameIndex) -> None:
        self._index = index

    @cached_property
    def _caseless(self) -> NameIndex:
        return NameIndex((item, name.casefold()) for name, items in self._index.items.items() for item in items)

    def find(self, pattern: Pattern, ignores_case: bool) -> list[int]:
        index = self._caseless if ignores_case else self._index
        if ignores_case:
            pattern = pattern._replace(texts=tuple(text.casefold() for text in pattern.texts))
        if pattern.is_exact:
            return index.exactly(pattern.texts)
        if not all(map(index.has_text, pattern.texts)):  # most do not, and a glob is slow to compile
            return []
        if not pattern.numbered:
            return index.find(pattern.glob)
        stem = pattern.texts[0]
        names = [name for name in index.containing(stem) if name.startswith(stem)]
        return index.exactly(name for name in names if COPY_NUMBER.fullmatch(name, len(stem)))


def _add_named(uses: CodeUses, scripts: Scripts, graph: Graph, matcher: Matcher) -> None:
    node_index = _with_godot_names(matcher.nodes) if scripts.are_for_godot else matcher.nodes
    nodes = _Names(node_index)
    materials = _Names(matcher.materials)
    mesh_users = _first_user_by_mesh_name(graph)
    seen = set()
    for script, lookup in scripts.lookups_about([*node_index.items, *matcher.materials.items, *mesh_users]):
        if (key := lookup._replace(line=0)) in seen:
            continue
        seen.add(key)
        for pattern, ignores_case in _readings(lookup, scripts.variable_tests):
            found_materials = materials.find(pattern, ignores_case)
            found_nodes = [] if lookup.only_materials else nodes.find(pattern, ignores_case)
            if pattern.is_exact and lookup.is_string and pattern.texts[0] in mesh_users:
                found_nodes.append(mesh_users[pattern.texts[0]])
            if not found_nodes and not found_materials:
                continue
            file = scripts.name_of(script.path)
            text = pattern.texts[0] if pattern.is_exact else pattern.glob
            use = Use(
                file, lookup.line, text, pattern.is_exact, ignores_case, script.is_from_gltfjsx, lookup.builds_name
            )
            uses.by_number.update(found_nodes if pattern.needs_digit else ())
            _note(uses.materials, found_materials, use)
            _note(uses.nodes, found_nodes, use)
            _note(uses.trees, found_nodes if lookup.reaches_children else [], use)


def _with_godot_names(index: NameIndex) -> NameIndex:
    """Godot's importer makes Coin_001 of Coin.001, and Door of Door-col."""
    return NameIndex(
        (node, alias)
        for name, nodes in index.items.items()
        for alias in dict.fromkeys((name, GODOT_RESERVED.sub("_", GODOT_SUFFIX.sub("", name))))
        for node in nodes
    )


def _readings(lookup: Lookup, variable_tests: set[str]) -> Iterator[tuple[Pattern, bool]]:
    """The patterns that a lookup may stand for, each with whether it ignores case."""
    yield lookup.pattern, lookup.ignores_case
    if not (lookup.is_string and lookup.pattern.has_word):
        return
    # Games strip the numbers of copies in more ways than could be listed.
    yield lookup.pattern._replace(numbered=True), lookup.ignores_case
    if lookup.pattern.texts[0].endswith(("_", "-", ".")):  # a constant that holds a prefix
        yield starting(*lookup.pattern.texts), lookup.ignores_case
    for test in sorted(variable_tests & BY_VARIABLE_TEST.keys()):
        yield BY_VARIABLE_TEST[test](*lookup.pattern.texts), lookup.ignores_case or "case" in variable_tests


def _add_places(uses: CodeUses, scripts: Scripts, graph: Graph, file_name: str) -> None:
    for script in scripts.going_by_place:
        for place in islice(places_in(script.code, graph, file_name), MOST_PLACES):
            line = script.code.count(b"\n", 0, place.offset) + 1
            use = Use(scripts.name_of(script.path), line, place.text, is_exact=True, is_loop=place.is_loop)
            _note(uses.nodes, place.nodes, use)
            _note(uses.trees, place.trees, use)


def _first_user_by_mesh_name(graph: Graph) -> dict[str, int]:
    """Bevy and PlayCanvas hand out meshes by their own names, and one node is enough to keep a mesh."""
    meshes = graph.document.items("meshes")
    users = reversed(graph.mesh_users.items())  # of meshes with one name, the first in use wins
    return {meshes[mesh]["name"]: nodes[0] for mesh, nodes in users if meshes[mesh].get("name")}


def _note(uses: dict[int, Use], items: list[int], use: Use) -> None:
    """The first use stands, but one that names the item outright goes before a pattern, and that before a loop."""
    for item in items:
        if item not in uses or _rank(use) > _rank(uses[item]):
            uses[item] = use


def _rank(use: Use) -> tuple[bool, bool]:
    return not use.is_loop, use.is_exact
