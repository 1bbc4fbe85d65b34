"""Finds the parts that an engine unites in one draw because their nodes share a mesh."""

import numpy as np

from ..scene import transforms
from ..scene.graph import Graph
from ..settings.engines import Engine
from ..support.arrays import Array, group, lookup


def draw_ids(graph: Graph, engine: Engine) -> Array:
    """For each primitive of each node: equal for those that the engine draws together.

    The first node to load a rigid mesh owns it, and later ones of the same handedness become its instances.
    """
    node = graph.draw_node
    ids = np.arange(len(node))
    if not engine.instances_shared_meshes or not len(ids):
        return ids
    primitives = graph.document.primitives
    is_morphed = lookup(primitives.morphed, primitives.first_in_mesh[graph.mesh[node]], False)
    is_rigid = ~(graph.having("skin") | graph.instanced)[node] & ~is_morphed
    rigid = np.flatnonzero(is_rigid)
    rigid = rigid[np.argsort(_loading_order(graph)[node[rigid]], kind="stable")]
    by_primitive = group(graph.draw_primitive[rigid])
    owner = rigid[by_primitive.first][by_primitive.ids]
    is_mirrored = (transforms.determinants(graph.world) < 0)[node]
    ids[rigid] = np.where(is_mirrored[rigid] == is_mirrored[owner], owner, rigid)
    return ids


def _loading_order(graph: Graph) -> Array:
    """Each node's place in a depth-first walk of the default scene. The others come last."""
    scenes = graph.document.items("scenes")
    default = graph.document.json.get("scene", 0)
    roots = scenes[default].get("nodes", []) if scenes else []
    pending = list(reversed(roots))
    walked = []
    while pending:
        node = pending.pop()
        walked.append(node)
        pending += reversed(graph.nodes[node].get("children", ()))
    order = np.full(graph.size, graph.size)
    order[walked] = np.arange(len(walked))
    return order
