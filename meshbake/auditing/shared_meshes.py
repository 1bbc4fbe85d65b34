"""Finds the parts that an engine unites in one draw because their nodes share a mesh."""

import numpy as np

from ..scene import transforms
from ..scene.graph import Graph
from ..settings.engines import Engine
from ..support.arrays import Array, group, lookup


def draw_ids(graph: Graph, engine: Engine) -> Array:
    """For each part of the graph. The first node to load a rigid mesh owns it, and those of its handedness follow."""
    own = np.arange(len(graph.draw_node))
    if not engine.instances_shared_meshes or not len(own):
        return own
    primitives = graph.document.primitives
    is_morphed = lookup(primitives.morphed, primitives.first_in_mesh[graph.mesh[graph.draw_node]], False)
    is_rigid = ~(graph.having("skin") | graph.instanced)[graph.draw_node] & ~is_morphed
    parts = np.flatnonzero(is_rigid)
    parts = parts[np.argsort(_loading_order(graph)[graph.draw_node[parts]], kind="stable")]
    primitive, first = group(graph.draw_primitive[parts])
    owner = parts[first][primitive]
    is_mirrored = (transforms.determinants(graph.world) < 0)[graph.draw_node]
    own[parts] = np.where(is_mirrored[parts] == is_mirrored[owner], owner, parts)
    return own


def _loading_order(graph: Graph) -> Array:
    """Each node's place in a depth-first walk of the default scene. The others come last."""
    scenes = graph.document.items("scenes")
    pending = list(scenes[graph.document.json.get("scene", 0)].get("nodes", ()))[::-1] if scenes else []
    walked = []
    while pending:
        walked.append(pending.pop())
        pending += reversed(graph.nodes[walked[-1]].get("children", ()))
    order = np.full(graph.size, graph.size)
    order[walked] = np.arange(len(walked))
    return order
