"""The map from the output's triangles and instances back to the source's nodes."""

from typing import Any

import msgspec
import numpy as np

from ..plan.planner import BatchKind, Plan
from ..scene.graph import Graph
from ..scene.table import Scene
from ..settings.engines import ENGINES
from ..support.arrays import Array, lookup, offsets
from ..support.files import Pieces
from .document import Baked
from .engine_fallbacks import copy_count
from .pack import Packed

FORMAT_VERSION = 1
LONGEST_PATH = 64  # names; those nearer the root are left out


class Part(msgspec.Struct, omit_defaults=True):
    node: int  # in the source
    name: str
    path: str
    extras: Any = None
    instance: int | None = None  # where the source node was instanced


class Holder(msgspec.Struct, omit_defaults=True):
    """One primitive of an output node. It has either `ranges` or `instances`."""

    node: int
    name: str
    primitive: int
    ranges: list[tuple[int, int, int]] | None = None  # first triangle, line or point; how many; part
    instances: list[int] | None = None  # the part of each


class PartMap(msgspec.Struct):
    version: int
    parts: list[Part]  # `_PART_ID` counts into this list
    holders: list[Holder]

    def pieces(self) -> Pieces:
        return [msgspec.json.encode(self), b"\n"]


def map_parts(scene: Scene, plan: Plan, baked: Baked, packed: Packed) -> PartMap:
    draws = scene.draws
    graph = scene.graph
    geometries = scene.geometries
    first = np.unique(draws.part, return_index=True)[1]
    parent = graph.parent.tolist()
    parts = [
        Part(
            node,
            graph.names[node],
            _path(graph, parent, node),
            graph.source_extras.get(node),
            None if copy < 0 else copy,
        )
        for node, copy in zip(draws.node[first].tolist(), draws.instance[first].tolist(), strict=True)
    ]
    pooled = lookup(geometries.corners // geometries.of_layout(lambda layout: layout.corners), draws.geometry, 0)
    elements = np.where(draws.geometry < 0, graph.document.primitives.elements[draws.primitive], pooled)[plan.rows]
    starts = offsets(elements)[:-1]
    starts -= np.repeat(starts[plan.starts], plan.counts)
    ranges = list(zip(starts.tolist(), elements.tolist(), draws.part[plan.rows].tolist(), strict=True))

    holders = list[Holder]()
    nodes = baked.document.items("nodes")
    columns = (
        column.tolist() for column in (baked.holders, plan.starts, plan.counts, plan.rows_per_instance, plan.kind)
    )
    for batch, ((node, primitive), start, count, step, kind) in enumerate(zip(*columns, strict=True)):
        own = ranges[start : start + count]
        name = nodes[node].get("name", "")
        if "mesh" not in nodes[node]:  # where the engine cannot read its instances, its last children are the copies
            if kind == BatchKind.INSTANCED:
                copies = [[(0, sum(size for _, size, _ in own[:step]), part)] for _, _, part in own[::step]]
            else:
                source = graph.nodes[draws.node[plan.rows[start]]]
                copies = [own] * (copy_count(graph.document, source, ENGINES[scene.options.engine]) or 0)
            children = nodes[node]["children"][-len(copies) :] if copies else []
            holders += [Holder(child, "", primitive, held) for child, held in zip(children, copies, strict=True)]
        elif kind == BatchKind.INSTANCED:
            holders.append(Holder(node, name, primitive, instances=[part for _, _, part in own[::step]]))
        else:
            origins = packed.origins.get(batch)
            holders.append(Holder(node, name, primitive, _reordered(own, origins()) if origins else own))
    return PartMap(FORMAT_VERSION, parts, holders)


def _reordered(ranges: list[tuple[int, int, int]], origins: Array) -> list[tuple[int, int, int]]:
    _, counts, parts = np.array(ranges).T
    part = np.repeat(parts, counts)[origins]
    starts = np.flatnonzero(np.diff(part, prepend=-1))
    return list(zip(starts.tolist(), np.diff(starts, append=len(part)).tolist(), part[starts].tolist(), strict=True))


def _path(graph: Graph, parent: list[int], node: int) -> str:
    names: list[str] = []
    while node >= 0 and len(names) < LONGEST_PATH:
        names.append(graph.names[node])
        node = parent[node]
    return "/".join(reversed(names))
