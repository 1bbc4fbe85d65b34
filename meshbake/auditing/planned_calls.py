"""The calls that the engine will issue for the batches of a plan."""

from typing import NamedTuple

import numpy as np

from ..emit.document import emit
from ..emit.engine_fallbacks import copy_count
from ..gltf.primitives import TRIANGLES
from ..plan.planner import BatchKind, Plan
from ..scene.graph import Graph
from ..scene.table import Scene
from ..support.arrays import Array, group, mask
from .counts import Calls, calls_per_frame, shown_nodes
from .shared_meshes import draw_ids


class PlannedCalls(NamedTuple):
    """One entry for each batch that the default scene shows."""

    batches: Array
    calls: Calls  # of one node that holds it
    nodes: Array  # how many times those are issued: 0 if it joins another's draw, many if its instances are nodes


def planned_calls(scene: Scene, plan: Plan) -> PlannedCalls:
    draws = scene.draws
    is_shown = shown_nodes(scene.graph, scene.engine)[draws.node[plan.first_rows]]
    batches = np.flatnonzero(is_shown)
    rows = plan.first_rows[batches]
    is_surface = scene.graph.document.primitives.mode[draws.primitive[rows]] >= TRIANGLES
    calls = calls_per_frame(scene.traits, draws.material[rows], is_surface, scene.engine)
    nodes = _holding_nodes(scene, plan)[batches]
    if scene.engine.instances_shared_meshes:
        first_of_each_draw = group(_output_draw_ids(scene, plan)[batches]).first
        nodes *= mask(len(batches), first_of_each_draw)
    return PlannedCalls(batches, calls, nodes)


def _holding_nodes(scene: Scene, plan: Plan) -> Array:
    """How many output nodes hold each batch: more than one where the engine needs a node for each instance."""
    graph = scene.graph
    of_source_node = np.ones(graph.size, np.int64)
    for node in np.flatnonzero(graph.instanced).tolist():
        copies = copy_count(graph.document, graph.nodes[node], scene.engine)
        if copies is not None:
            of_source_node[node] = copies
    if_left = of_source_node[scene.draws.node[plan.first_rows]]
    is_expanded = (plan.kind == BatchKind.INSTANCED) & (not scene.engine.instancing)
    if_batched = np.where(is_expanded, plan.counts // plan.rows_per_instance, 1)
    return np.where(plan.kind == BatchKind.LEFT, if_left, if_batched)


def _output_draw_ids(scene: Scene, plan: Plan) -> Array:
    """Equal for batches that the engine draws together. Which share a mesh is settled only as the output is built."""
    baked = emit(scene, plan)
    graph = Graph(baked.document)
    node, primitive = baked.holders.T
    parts = np.searchsorted(graph.draw_node, node) + primitive
    return np.asarray(draw_ids(graph, scene.engine)[parts])
