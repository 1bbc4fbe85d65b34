"""Holds a bake to what the game's code looks up now. The bake may have been made without it, or before an edit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..gltf.document import Document
from ..support.arrays import mask, nearest
from .compare import MOST_DIFFERENCES
from .reading.names import NodeFinder, node_names
from .rules import Rules
from .verdict import Difference, Verdict

MOST_NAMES = 3  # in one message


class Lookups(NamedTuple):
    """By index in the source: the place in the code, such as src/main.js:12."""

    nodes: dict[int, str]
    trees: dict[int, str]  # nodes whose children it goes on to
    materials: dict[int, str]
    named_outright: set[int]  # the nodes that no group can stand in for


class Lost(NamedTuple):
    name: str
    place: str
    node: int | None = None


def with_lost_lookups(verdict: Verdict, source: Document, baked: Document, lookups: Lookups) -> Verdict:
    """What the bake's record lists as kept has been compared already."""
    rules = Rules(baked)
    lost = [
        *_one_for_each_place(_lost_nodes(source, baked, lookups, rules), "node"),
        *_one_for_each_place(_lost_materials(source, baked, lookups, rules), "material"),
    ]
    if len(lost) > MOST_DIFFERENCES:
        lost[MOST_DIFFERENCES:] = [Difference(f"and {len(lost) - MOST_DIFFERENCES:,} more lookups", "more")]
    return replace(verdict, same=False, differences=lost + verdict.differences) if lost else verdict


def _one_for_each_place(lost: Iterable[Lost], noun: str) -> Iterator[Difference]:
    by_place: dict[str, list[Lost]] = defaultdict(list)
    for each in lost:
        by_place[each.place].append(each)
    for place, alike in by_place.items():
        names = ", ".join(each.name for each in alike[:MOST_NAMES])
        if len(alike) > MOST_NAMES:
            names += f" and {len(alike) - MOST_NAMES:,} more"
        what = f"this {noun}" if len(alike) == 1 else f"these {noun}s"
        them = "it" if len(alike) == 1 else "them"
        yield Difference(f"{names}: {place} looks {what} up, but the bake has lost {them}", "lookup", alike[0].node)


def _lost_nodes(source: Document, baked: Document, lookups: Lookups, rules: Rules) -> Iterator[Lost]:
    names = node_names(source)
    nodes = source.items("nodes")
    recorded_trees = set(rules.kept.trees)
    in_recorded_tree = nearest(source.parents, np.array([name in recorded_trees for name in names], bool)) >= 0
    tops = nearest(source.parents, mask(len(nodes), list(lookups.trees))).tolist()
    places = {node: lookups.trees[top] for node, top in enumerate(tops) if top >= 0} | lookups.nodes
    grouped = _grouped(source, rules) - lookups.named_outright
    recorded = set(rules.kept.nodes)

    baked_names = node_names(baked)
    present = Counter(baked_names)
    is_drawn = ["mesh" in node or bool(node.get("children")) for node in baked.items("nodes")]
    drawing = Counter(name for name, draws in zip(baked_names, is_drawn, strict=True) if draws)
    for node, place in sorted(places.items()):
        name = names[node]
        if not name or name in recorded or in_recorded_tree[node] or node in grouped:
            continue
        left = drawing if "mesh" in nodes[node] else present
        left[name] -= 1
        if left[name] < 0:
            yield Lost(name, place, node)


def _grouped(source: Document, rules: Rules) -> set[int]:
    finder = NodeFinder(source)
    by_name = {node for pattern in rules.options.group for node in finder.find(pattern)}
    extras = enumerate(node.get("extras") for node in source.items("nodes"))
    return by_name | {node for node, held in extras if isinstance(held, dict) and held.keys() & rules.group_keys}


def _lost_materials(source: Document, baked: Document, lookups: Lookups, rules: Rules) -> Iterator[Lost]:
    remaining = {material.get("name") for material in baked.items("materials")}.union(rules.kept.materials)
    used = set(source.primitives.material.tolist())
    for material, place in sorted(lookups.materials.items()):
        name = source.items("materials")[material].get("name")
        if material in used and name not in remaining:
            yield Lost(str(name), place)
