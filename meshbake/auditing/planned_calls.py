"""The calls that the engine will issue for the batches of a plan."""

from typing import NamedTuple

import numpy as np

from ..emit.document import emit
from ..emit.engine_fallbacks import copy_count
from ..gltf.primitives import TRIANGLES
from ..plan.planner import BatchKind, Plan
from ..scene.graph import Graph
from ..scene.table import Scene
from ..settings.engines import ENGINES, Engine
from ..support.arrays import Array, group, mask
from .counts import calls, shown_nodes
from .shared_meshes import draw_ids


class PlannedCalls(NamedTuple):
    """One entry for each batch that the default scene shows."""

    batches: Array
    own: Array  # the calls of one node that holds it
    again: Array  # and its repeat behind transmission
    nodes: Array  # how many times those are issued: 0 if it joins another's draw, many if its instances are nodes


def planned_calls(scene: Scene, plan: Plan) -> PlannedCalls:
    draws = scene.draws
    engine = ENGINES[scene.options.engine]
    batches = np.flatnonzero(shown_nodes(scene.graph, engine)[draws.node[plan.first_rows]])
    lead = plan.first_rows[batches]
    is_surface = scene.graph.document.primitives.mode[draws.primitive[lead]] >= TRIANGLES
    own, again = calls(scene.traits, draws.material[lead], is_surface, engine)
    nodes = _holding_nodes(scene, plan, engine)[batches]
    if engine.instances_shared_meshes:
        nodes *= mask(len(batches), group(_output_draws(scene, plan, engine)[batches]).first)
    return PlannedCalls(batches, own, again, nodes)


def _holding_nodes(scene: Scene, plan: Plan, engine: Engine) -> Array:
    graph = scene.graph
    of_source = np.ones(graph.size, np.int64)
    for node in np.flatnonzero(graph.instanced).tolist():
        if (copies := copy_count(graph.document, graph.nodes[node], engine)) is not None:
            of_source[node] = copies
    is_expanded = (plan.kind == BatchKind.INSTANCED) & (not engine.instancing)
    of_batch = np.where(is_expanded, plan.counts // plan.rows_per_instance, 1)
    return np.where(plan.kind == BatchKind.LEFT, of_source[scene.draws.node[plan.first_rows]], of_batch)


def _output_draws(scene: Scene, plan: Plan, engine: Engine) -> Array:
    """Which batches share a mesh is settled only as the output is built."""
    baked = emit(scene, plan)
    graph = Graph(baked.document)
    parts = np.searchsorted(graph.draw_node, baked.holders[:, 0]) + baked.holders[:, 1]
    return np.asarray(draw_ids(graph, engine)[parts])
