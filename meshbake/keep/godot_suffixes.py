"""The names that Godot's importer acts on, beyond the node names in `--colliders`.

It looks for a suffix in any case: after `-` or `_` at the end of a name, less the number of a copy, or after `$`
anywhere in it.
"""

import re
from collections.abc import Iterable

import numpy as np

from ..gltf.schema import Json
from ..scene.graph import Graph
from ..settings.engines import ENGINES
from ..settings.options import COLLIDERS, GODOT_SUFFIXES, Options
from ..support.arrays import Array, lookup

NODE_SUFFIXES = (*GODOT_SUFFIXES, "vehicle", "wheel")
MESH_SUFFIXES = ("col", "convcol", "occ")
MATERIAL_SUFFIXES = ("alpha", "vcol")
COPY_NUMBER = "0123456789._ "  # the characters that a modelling tool adds to the name of a copy


def converted_nodes(graph: Graph, options: Options) -> Array:
    """The nodes that become bodies, occluders and the like. The user's own `--colliders` replace these rules too."""
    if tuple(options.colliders) != COLLIDERS:
        return np.zeros(graph.size, bool)
    converted = lookup(_has_suffix(graph.document.items("meshes"), MESH_SUFFIXES), graph.mesh, False)
    if ENGINES[options.engine].reads_suffixes:  # for other engines, a `cart_wheel` is scenery
        converted |= _has_suffix(graph.nodes, NODE_SUFFIXES)
    return converted


def converted_materials(materials: list[Json]) -> Array:
    """The materials whose names change how they are drawn."""
    return _has_suffix(materials, MATERIAL_SUFFIXES)


def blended_on_import(materials: list[Json], options: Options) -> Array:
    if not ENGINES[options.engine].reads_suffixes:
        return np.zeros(len(materials), bool)
    return _has_suffix(materials, ["alpha"])


def _has_suffix(items: list[Json], suffixes: Iterable[str]) -> Array:
    any_suffix = "|".join(suffixes)
    suffixed = re.compile(rf"[-_](?:{any_suffix})\Z|\$(?:{any_suffix})", re.IGNORECASE)
    stems = [item.get("name", "").rstrip(COPY_NUMBER) for item in items]
    matching = {stem for stem in set(stems) if suffixed.search(stem)}  # many copies have one stem
    return np.array([stem in matching for stem in stems], bool)
