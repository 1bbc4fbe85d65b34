"""Shadow flags and render order of every draw."""

import numpy as np
from numpy.typing import ArrayLike

from ...gltf.document import Document
from ...gltf.extensions import extension
from ...gltf.schema import Json
from ...settings.options import Options
from ...support.arrays import Array, lookup, nearest
from ..rules import FLAG_KEYS, HUBS
from .names import NameFinder, NodeFinder

CAST, RECEIVE, ORDER = range(3)  # the columns of flags
HUBS_KEYS = ("cast", "receive", None)
DEFAULTS = (1.0, 1.0, 0.0)


def stated_flags(document: Document, node: Array, primitive: Array, unset: ArrayLike = DEFAULTS) -> Array:
    """What the file's extras say for each draw: (D, 3). The nearest object that sets a flag decides."""
    nodes = document.items("nodes")
    primitives = document.primitives
    mesh = np.array([item.get("mesh", -1) for item in nodes], int)
    on_primitive = _own_flags(primitives.items)
    on_node = _own_flags(nodes)
    on_mesh = _own_flags(document.items("meshes"))
    # three.js makes one object of a node and a mesh of one primitive, so the children see both.
    fused_mesh = np.where(lookup(primitives.count_in_mesh, mesh, 0) == 1, mesh, -1)
    handed_down = _first_set(on_node, lookup(on_mesh, fused_mesh, np.nan))
    inherited = np.column_stack([_inherit(document.parents, column) for column in handed_down.T])
    own = _first_set(on_primitive[primitive], on_node[node], on_mesh[mesh[node]])
    return _first_set(own, inherited[node], _scene_flags(document)[node], np.array(unset))


def _scene_flags(document: Document) -> Array:
    """For each node, those of the first scene that holds it."""
    scenes = document.items("scenes")
    on_root = np.full((len(document.parents), 3), np.nan)
    for scene, flags in zip(scenes[::-1], _own_flags(scenes)[::-1], strict=True):
        on_root[scene.get("nodes", [])] = flags
    return np.asarray(on_root[nearest(document.parents, document.parents < 0)])


def ruled_flags(document: Document, node: Array, primitive: Array, options: Options) -> Array:
    """The stated flags, with the rules of a bake laid over them."""
    flags = stated_flags(document, node, primitive)
    rules = {
        CAST: [(pattern, 0.0) for pattern in options.no_cast],
        RECEIVE: [(pattern, 0.0) for pattern in options.no_receive],
        ORDER: options.render_order_rules(),
    }
    if not any(rules.values()):
        return flags
    finder = NodeFinder(document)
    names = [item.get("name", "") for item in document.items("materials")]
    materials = NameFinder(names)
    material = document.primitives.material[primitive]
    for flag, listed in rules.items():
        by_node = np.full(len(document.parents), np.nan)
        by_material = np.full(len(names) + 1, np.nan)
        for pattern, value in listed:
            by_node[finder.find(pattern)] = value
            by_material[[i for i in materials.find(pattern) if names[i]]] = value
        flags[:, flag] = _first_set(by_material[material], _inherit(document.parents, by_node)[node], flags[:, flag])
    return flags


def _own_flags(items: list[Json]) -> Array:
    """Each object's own flags, NaN where it has none: (N, 3)."""
    flags = np.full((len(items), 3), np.nan)
    for index in [i for i, item in enumerate(items) if "extras" in item or "extensions" in item]:
        extras = items[index].get("extras")
        hubs = extension(items[index], HUBS).get("shadow")
        for flag, keys in enumerate(FLAG_KEYS):
            offered = [extras.get(key) for key in keys] if isinstance(extras, dict) else []
            offered += [hubs.get(HUBS_KEYS[flag])] if isinstance(hubs, dict) else []
            if values := [value for value in offered if isinstance(value, int | float) and abs(value) < 1e308]:
                flags[index, flag] = values[0] if flag == ORDER else bool(values[0])
    return flags


def _inherit(parent: Array, values: Array) -> Array:
    return lookup(values, nearest(parent, ~np.isnan(values)), np.nan)


def _first_set(found: Array, *others: Array) -> Array:
    """In each place, the first value that is not NaN."""
    for other in others:
        found = np.where(np.isnan(found), other, found)
    return found
