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
COPY_NUMBER = "0123456789._ "


def converted_nodes(graph: Graph, options: Options) -> Array:
    """Those that become bodies, occluders and the like. A list of the user's own replaces these rules too."""
    if tuple(options.colliders) != COLLIDERS:
        return np.zeros(graph.size, bool)
    found = lookup(with_suffix(graph.document.items("meshes"), MESH_SUFFIXES), graph.mesh, False)
    # For other engines, a `cart_wheel` is scenery.
    return found | with_suffix(graph.nodes, NODE_SUFFIXES) if ENGINES[options.engine].reads_suffixes else found


def with_suffix(items: list[Json], suffixes: Iterable[str]) -> Array:
    choice = "|".join(suffixes)
    search = re.compile(rf"[-_](?:{choice})\Z|\$(?:{choice})", re.IGNORECASE).search
    stems = [item.get("name", "").rstrip(COPY_NUMBER) for item in items]
    found = set(filter(search, set(stems)))
    return np.fromiter(map(found.__contains__, stems), bool, len(stems))
