"""Shadow flags and render order: read from extras, overridden by rules."""

import math
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from msgspec.json import encode

from ..gltf.schema import Json
from ..settings.options import Options
from ..support.arrays import Array, group, holding, intern, ints, lookup, nearest, picked
from .graph import Graph
from .patterns import Matcher

# Flags are (N, 3) float arrays in this order, with NaN where nothing set them.
NAMES = ("castShadow", "receiveShadow", "renderOrder")
CAST, RECEIVE, ORDER = range(3)
DEFAULTS = np.array([1.0, 1.0, 0.0])
SPELLINGS = {"castShadows": CAST, "receiveShadows": RECEIVE} | {name: flag for flag, name in enumerate(NAMES)}
HUBS = "MOZ_hubs_components"  # Mozilla Hubs states shadows in this extension, or in extras under its name


class AnnotationGroups(NamedTuple):
    """The objects that have extras or extensions, grouped by them. There are usually few groups."""

    indices: Array  # of those objects
    group: Array  # for each of them
    examples: list[Json]  # one object of each group


def is_flag(key: str, value: object) -> bool:
    """Whether an entry of extras or extensions states flags, and nothing else."""
    if key == HUBS:
        return isinstance(value, dict) and value.keys() <= {"shadow"}
    return key in SPELLINGS and _is_number(value)


def own_flags(item: Json) -> dict[int, float]:
    """What one node, mesh or primitive sets. The plain spelling wins over the others."""
    extras = item["extras"] if isinstance(item.get("extras"), dict) else {}
    stated: dict[int, Any] = {}
    for hubs in (item.get("extensions", {}).get(HUBS), extras.get(HUBS)):
        if isinstance(hubs, dict) and isinstance(shadow := hubs.get("shadow"), dict):
            stated[CAST] = shadow.get("cast")
            stated[RECEIVE] = shadow.get("receive")
    stated |= {flag: extras[key] for key, flag in SPELLINGS.items() if _is_number(extras.get(key))}
    return {flag: value if flag == ORDER else bool(value) for flag, value in stated.items() if _is_number(value)}


def as_extras(values: list[float]) -> Json:
    """The extras that state one row of flags."""
    return {NAMES[flag]: _as_json(flag, value) for flag, value in enumerate(values) if not math.isnan(value)}


def resolved(flags: Array) -> Array:
    """The flags with the default wherever nothing set them."""
    return _first_set(flags, DEFAULTS)


def file_flags(graph: Graph) -> Array:
    """The flags of each draw as the file has them, nearest first: primitive, node, mesh, ancestors, scene."""
    document = graph.document
    primitives = document.primitives
    of_node = _stated_flags(graph.nodes)
    of_mesh = lookup(_stated_flags(document.items("meshes")), graph.mesh, np.nan)
    # A mesh of one primitive and its node load as one object, so children inherit from both.
    is_one_object = lookup(primitives.count_in_mesh == 1, graph.mesh, False)
    passed_down = _first_set(of_node, np.where(is_one_object[:, None], of_mesh, np.nan))
    inherited = _inherited(graph, passed_down)
    of_scene = _stated_flags(document.items("scenes"))
    if not np.isnan(of_scene).all():
        first_scene = ints(scenes[0] if scenes else -1 for scenes in graph.scene_sets)
        inherited = _first_set(inherited, lookup(of_scene, first_scene[graph.scene_set], np.nan))
    of_primitive = _stated_flags(primitives.items)
    return _first_set(of_primitive[graph.draw_primitive], _first_set(of_node, of_mesh, inherited)[graph.draw_node])


def ruled_flags(graph: Graph, matcher: Matcher, options: Options) -> Array:
    """The flags of each draw. Rules beat the file; a material's rule beats a node's, and a node's its ancestors'."""
    in_file = file_flags(graph)
    rules = [("no_cast", CAST, pattern, 0.0) for pattern in options.no_cast]
    rules += [("no_receive", RECEIVE, pattern, 0.0) for pattern in options.no_receive]
    rules += [("render_order", ORDER, pattern, order) for pattern, order in options.render_order_rules()]
    if not rules:
        return in_file
    of_node = _unset(graph.size)
    of_material = _unset(len(graph.document.items("materials")))
    for option, flag, pattern, value in rules:
        found = matcher.match(option, pattern)
        of_node[found.nodes, flag] = value
        of_material[found.materials, flag] = value
    by_material = lookup(of_material, graph.document.primitives.material[graph.draw_primitive], np.nan)
    by_node = _inherited(graph, of_node)[graph.draw_node]
    return _first_set(by_material, by_node, in_file)


def is_annotated(items: list[Json]) -> Array:
    """Whether each object has extras or extensions."""
    return np.asarray(holding(items, "extras") | holding(items, "extensions"))


def group_by_annotations(items: list[Json]) -> AnnotationGroups:
    indices = np.flatnonzero(is_annotated(items))
    annotated = [items[index] for index in indices.tolist()]
    extras = intern(map(encode, picked(annotated, "extras", None)))
    extensions = intern(map(encode, picked(annotated, "extensions", None)))
    groups = group(extras.ids, extensions.ids)
    return AnnotationGroups(indices, groups.ids, [annotated[first] for first in groups.first.tolist()])


def _is_number(value: object) -> bool:
    """Also true of a boolean, and not of a number that is too large for a float."""
    return isinstance(value, int | float) and abs(value) < 1e300


def _as_json(flag: int, value: float) -> float:
    if flag != ORDER:
        return bool(value)
    return int(value) if value.is_integer() else value


def _unset(rows: int) -> Array:
    return np.full((rows, len(NAMES)), np.nan)


def _first_set(*candidates: Array) -> Array:
    """Each flag from the first of these tables that sets it."""
    return reduce(lambda flags, otherwise: np.where(np.isnan(flags), otherwise, flags), candidates)


def _stated_flags(items: list[Json]) -> Array:
    """The flags that each object sets itself."""
    annotated = group_by_annotations(items)
    of_group = _unset(len(annotated.examples))
    for number, example in enumerate(annotated.examples):
        for flag, value in own_flags(example).items():
            of_group[number, flag] = value
    flags = _unset(len(items))
    flags[annotated.indices] = of_group[annotated.group]
    return flags


def _inherited(graph: Graph, stated: Array) -> Array:
    """Each flag of each node from the nearest node, at or above it, that states it."""
    columns = [lookup(column, nearest(graph.parent, ~np.isnan(column)), np.nan) for column in stated.T]
    return np.stack(columns, axis=1)
