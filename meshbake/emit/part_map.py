"""The map from the output's triangles and instances back to the source's nodes."""

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from ..codecs.codec import Encoded
from ..gltf.schema import Json
from ..plan.planner import BatchKind, Plan
from ..scene.table import Scene
from ..support.arrays import Array, lookup, offsets
from ..support.files import Pieces
from .document import Baked
from .engine_fallbacks import copy_count
from .pack import output_primitives

FORMAT_VERSION = 1
LONGEST_PATH = 64  # names; those nearer the root are left out
Range = tuple[int, int, int]  # first triangle, line or point; how many; part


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
    ranges: list[Range] | None = None
    instances: list[int] | None = None  # the part of each


class PartMap(msgspec.Struct):
    version: int
    parts: list[Part]  # `_PART_ID` counts into this list
    holders: list[Holder]

    def pieces(self) -> Pieces:
        return [msgspec.json.encode(self), b"\n"]


def map_parts(scene: Scene, plan: Plan, baked: Baked, encoded: Encoded) -> PartMap:
    nodes = baked.document.items("nodes")
    codec_origins = _codec_origins(baked, encoded)
    holders: list[Holder] = []
    for batch, ranges in enumerate(_ranges(scene, plan)):
        node, primitive = baked.holders[batch].tolist()
        name = nodes[node].get("name", "")
        if batch in baked.face_origins:
            ranges = _reordered(ranges, baked.face_origins[batch])
        if "mesh" not in nodes[node]:
            holders += _fallback_holders(nodes[node], primitive, _ranges_of_copies(scene, plan, batch, ranges))
        elif plan.kind[batch] == BatchKind.INSTANCED:
            holders.append(Holder(node, name, primitive, instances=_instance_parts(scene, plan, batch)))
        elif batch in codec_origins:
            holders.append(Holder(node, name, primitive, _reordered(ranges, codec_origins[batch]())))
        else:
            holders.append(Holder(node, name, primitive, ranges))
    return PartMap(FORMAT_VERSION, _parts(scene), holders)


def _parts(scene: Scene) -> list[Part]:
    draws = scene.draws
    graph = scene.graph
    _, first_rows = np.unique(draws.part, return_index=True)
    parents = graph.parent.tolist()
    parts = []
    for node, instance in zip(draws.node[first_rows].tolist(), draws.instance[first_rows].tolist(), strict=True):
        path = _path(graph.names, parents, node)
        extras = graph.source_extras.get(node)
        parts.append(Part(node, graph.names[node], path, extras, instance if instance >= 0 else None))
    return parts


def _path(names: list[str], parents: list[int], node: int) -> str:
    upwards: list[str] = []
    while node >= 0 and len(upwards) < LONGEST_PATH:
        upwards.append(names[node])
        node = parents[node]
    return "/".join(reversed(upwards))


def _ranges(scene: Scene, plan: Plan) -> list[list[Range]]:
    """For each batch: a range for each of its rows, as they were merged."""
    draws = scene.draws
    geometries = scene.geometries
    of_geometry = geometries.corners // geometries.of_layout(lambda layout: layout.corners)
    of_source = scene.graph.document.primitives.elements[draws.primitive]
    elements = np.where(draws.geometry < 0, of_source, lookup(of_geometry, draws.geometry, 0))[plan.rows]
    starts = offsets(elements)[:-1]
    starts -= np.repeat(starts[plan.starts], plan.counts)
    ranges = _as_ranges(starts, elements, draws.part[plan.rows])
    return [ranges[start : start + count] for start, count in zip(plan.starts, plan.counts, strict=True)]


def _as_ranges(starts: Array, counts: Array, parts: Array) -> list[Range]:
    return list(zip(starts.tolist(), counts.tolist(), parts.tolist(), strict=True))


def _reordered(ranges: list[Range], face_origins: Array) -> list[Range]:
    _, counts, parts = np.array(ranges).T
    part_of_face = np.repeat(parts, counts)[face_origins]
    starts = np.flatnonzero(np.diff(part_of_face, prepend=-1))
    return _as_ranges(starts, np.diff(starts, append=len(part_of_face)), part_of_face[starts])


def _codec_origins(baked: Baked, encoded: Encoded) -> dict[int, Callable[[], Array]]:
    """`encoded.face_origins`, by batch."""
    if not encoded.face_origins:
        return {}
    primitives = enumerate(output_primitives(baked).tolist())
    return {batch: encoded.face_origins[index] for batch, index in primitives if index in encoded.face_origins}


def _batch_rows(plan: Plan, batch: int) -> Array:
    start = plan.starts[batch]
    return plan.rows[start : start + plan.counts[batch]]


def _instance_parts(scene: Scene, plan: Plan, batch: int) -> list[int]:
    first_rows = _batch_rows(plan, batch)[:: plan.rows_per_instance[batch]]
    parts: list[int] = scene.draws.part[first_rows].tolist()
    return parts


def _ranges_of_copies(scene: Scene, plan: Plan, batch: int, ranges: list[Range]) -> list[list[Range]]:
    """For each node that stands in for instances which the engine cannot read."""
    graph = scene.graph
    if plan.kind[batch] == BatchKind.INSTANCED:
        elements = sum(count for _, count, _ in ranges[: plan.rows_per_instance[batch]])
        return [[(0, elements, part)] for part in _instance_parts(scene, plan, batch)]
    source_node = graph.nodes[scene.draws.node[plan.first_rows[batch]]]
    return [ranges] * (copy_count(graph.document, source_node, scene.engine) or 0)


def _fallback_holders(node: Json, primitive: int, copies: list[list[Range]]) -> list[Holder]:
    """The copies are the node's last children."""
    children = node["children"][-len(copies) :] if copies else []
    return [Holder(child, "", primitive, ranges) for child, ranges in zip(children, copies, strict=True)]
