"""Shadow flags and render order: read from extras, overridden by rules."""

from typing import Any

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
HUBS = "MOZ_hubs_components"


def is_flag(key: str, value: object) -> bool:
    if key == HUBS:
        return isinstance(value, dict) and value.keys() <= {"shadow"}
    return key in SPELLINGS and _is_number(value)


def own_flags(item: Json) -> dict[int, float]:
    """What one node, mesh or primitive sets. The plain spelling wins over the others."""
    extras = item["extras"] if isinstance(item.get("extras"), dict) else {}
    found: dict[int, Any] = {}
    for hubs in (item.get("extensions", {}).get(HUBS), extras.get(HUBS)):
        if isinstance(hubs, dict) and isinstance(shadow := hubs.get("shadow"), dict):
            found |= {flag: shadow.get(key) for flag, key in ((CAST, "cast"), (RECEIVE, "receive"))}
    found |= {flag: extras[key] for key, flag in SPELLINGS.items() if _is_number(extras.get(key))}
    return {flag: v if flag == ORDER else bool(v) for flag, v in found.items() if _is_number(v)}


def as_extras(values: list[float]) -> Json:
    """The extras that state one row of flags."""
    stated = [(flag, value) for flag, value in enumerate(values) if value == value]
    return {NAMES[flag]: bool(v) if flag != ORDER else int(v) if v.is_integer() else v for flag, v in stated}


def resolved(flags: Array) -> Array:
    return _first_set(flags, DEFAULTS)


def file_flags(graph: Graph) -> Array:
    """The flags of each part as the file has them, nearest first: primitive, node, mesh, ancestors, scene."""
    primitives = graph.document.primitives
    of_mesh = lookup(_table(graph.document.items("meshes")), graph.mesh, np.nan)
    of_node = _table(graph.nodes)
    # A mesh of one primitive and its node load as one object, so children inherit from both.
    alone = lookup(primitives.count_in_mesh == 1, graph.mesh, False)
    inherited = _inherit(graph, _first_set(of_node, np.where(alone[:, None], of_mesh, np.nan)))
    if not np.isnan(of_scene := _table(graph.document.items("scenes"))).all():
        of_set = lookup(of_scene, ints(scenes[0] if scenes else -1 for scenes in graph.scene_sets), np.nan)
        inherited = _first_set(inherited, of_set[graph.scene_set])
    of_part = _table(primitives.items)[graph.draw_primitive]
    return _first_set(of_part, _first_set(of_node, _first_set(of_mesh, inherited))[graph.draw_node])


def ruled_flags(graph: Graph, matcher: Matcher, options: Options) -> Array:
    """The flags of each part. Rules beat the file; a material's rule beats a node's, and a node's its ancestors'."""
    flags = file_flags(graph)
    rules = [("no_cast", CAST, pattern, 0.0) for pattern in options.no_cast]
    rules += [("no_receive", RECEIVE, pattern, 0.0) for pattern in options.no_receive]
    rules += [("render_order", ORDER, pattern, order) for pattern, order in options.render_order_rules()]
    if not rules:
        return flags
    of_node, of_material = (np.full((len(graph.document.items(kind)), 3), np.nan) for kind in ("nodes", "materials"))
    for option, flag, pattern, value in rules:
        nodes, materials = matcher.match(option, pattern)
        of_node[nodes, flag] = of_material[materials, flag] = value
    by_material = lookup(of_material, graph.document.primitives.material[graph.draw_primitive], np.nan)
    return _first_set(by_material, _first_set(_inherit(graph, of_node)[graph.draw_node], flags))


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e300


def _first_set(flags: Array, otherwise: Array) -> Array:
    return np.where(np.isnan(flags), otherwise, flags)


def by_annotations(items: list[Json]) -> tuple[Array, Array, list[Json]]:
    """The objects that have extras or extensions, the kind of each, and one of each kind. There are usually few."""
    marked = np.flatnonzero(holding(items, "extras") | holding(items, "extensions"))
    some = [items[index] for index in marked.tolist()]
    which, first = group(*(intern(map(encode, picked(some, key, None))).ids for key in ("extras", "extensions")))
    return marked, which, [some[at] for at in first.tolist()]


def _table(items: list[Json]) -> Array:
    table = np.full((len(items), 3), np.nan)
    (marked, which, kinds) = by_annotations(items)
    stated = [[own.get(flag, np.nan) for flag in range(3)] for own in map(own_flags, kinds)]
    table[marked] = np.array(stated, float).reshape(-1, 3)[which]
    return table


def _inherit(graph: Graph, own: Array) -> Array:
    columns = [lookup(column, nearest(graph.parent, ~np.isnan(column)), np.nan) for column in own.T]
    return np.stack(columns, axis=1)
