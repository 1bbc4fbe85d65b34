"""How large things are in the world."""

import numpy as np

from ..support.arrays import Array, ints, lookup, members, picked
from . import transforms
from .graph import Graph
from .instances import instance_matrices
from .motion import key_values
from .table import Scene


def largest_scales(graph: Graph) -> Array:
    """The most that each node scales a length, at rest or under any clip. A node scaled to zero counts as unscaled."""
    own = transforms.axis_lengths(graph.local).max(axis=1, initial=0)
    for node, scales in key_values(graph, "scale").items():
        own[node] = np.fmax(own[node], np.abs(scales).max())
    local = np.where((own > 0) & np.isfinite(own), own, 1)[:, None, None] * transforms.IDENTITY
    return transforms.relative_matrices(local, graph.parent, np.zeros(graph.size, bool))[:, 0, 0]


def joint_binds(graph: Graph, skin: int) -> tuple[list[int], Array]:
    """The joints of a skin, and the matrix from the mesh into each."""
    item = graph.document.json["skins"][skin]
    if "inverseBindMatrices" not in item:
        return item["joints"], np.tile(transforms.IDENTITY, (len(item["joints"]), 1, 1))
    binds = graph.document.accessors.floats(item["inverseBindMatrices"])[: len(item["joints"])]
    return item["joints"], binds.reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3].astype(np.float64)


def skins_of(graph: Graph, nodes: Array) -> Array:
    """The skin of each of these nodes, or -1."""
    if not graph.document.items("skins"):
        return np.full(len(nodes), -1)
    return ints(picked(graph.nodes, "skin", -1))[nodes]


def row_skins(scene: Scene) -> Array:
    return np.where(scene.draws.needs_rebake, -1, skins_of(scene.graph, scene.draws.node))


def world_matrices(scene: Scene) -> Array:
    """At rest. A skin ignores its node, so it gets the place that its first joint gives."""
    graph = scene.graph
    draws = scene.draws
    world = transforms.multiply(lookup(graph.world, draws.anchor, transforms.IDENTITY), draws.matrix)
    for skin, rows in members(row_skins(scene)):
        if skin >= 0 and (joints := joint_binds(graph, skin))[0]:
            world[rows] = transforms.multiply(graph.world[joints[0][0]], joints[1][0])
    return world


def mesh_scales(scene: Scene) -> tuple[Array, Array]:
    """For each row, the most that a length in its anchor's space, and one in its geometry, grows in the world."""
    graph = scene.graph
    draws = scene.draws
    largest = largest_scales(scene.graph)
    of_anchor = lookup(largest, draws.anchor, 1)
    for rig, rows in members(draws.rig):
        if rig >= 0:
            rest = transforms.axis_lengths(scene.rigs[rig].rest).max(axis=1)
            of_anchor[rows] = np.maximum(of_anchor[rows], (largest[scene.rigs[rig].joints] / rest).max())
    own = transforms.axis_lengths(draws.matrix).max(axis=1, initial=0)
    of_mesh = of_anchor * np.where(own > 0, own, 1)
    for skin, rows in members(row_skins(scene)):
        if skin >= 0:
            joints, binds = joint_binds(graph, skin)
            of_mesh[rows] = (largest[joints] * transforms.axis_lengths(binds).max(axis=1)).max(initial=1e-30)
    return of_anchor, of_mesh * instance_scales(scene)


def instance_scales(scene: Scene) -> Array:
    """For a row whose node keeps its instances, the most that one of them scales a length. For any other, 1."""
    draws = scene.draws
    scales = np.ones(len(draws))
    still_instanced = np.flatnonzero(scene.graph.instanced[draws.node] & (draws.instance < 0))
    for node, rows in members(draws.node[still_instanced]):
        lengths = transforms.axis_lengths(instance_matrices(scene.graph, node))
        scales[still_instanced[rows]] = lengths.max(initial=1e-30)
    return scales


def world_bounds(scene: Scene) -> tuple[Array, Array]:
    """The box of each row at rest. A node that keeps its instances counts as one copy."""
    document = scene.graph.document
    draws = scene.draws
    low, high = (lookup(end, draws.geometry, 0) for end in scene.geometries.bounds)
    if len(whole := np.flatnonzero(draws.geometry < 0)):
        low[whole], high[whole] = document.accessors.bounds(document.primitives.position[draws.primitive[whole]])
    return transforms.transformed_bounds(world_matrices(scene), low, high)


def joined_bounds(ids: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """For each row, the box around all rows with its id."""
    lows = np.full((ids.max(initial=0) + 1, 3), np.inf)
    highs = np.full((ids.max(initial=0) + 1, 3), -np.inf)
    np.fmin.at(lows, ids, low)
    np.fmax.at(highs, ids, high)
    return lows[ids], highs[ids]


def part_sizes(scene: Scene, low: Array, high: Array) -> Array:
    """For each row, the longest side of the box around all primitives of its part."""
    low, high = joined_bounds(scene.draws.part, low, high)
    return np.asarray((high - low).max(axis=1, initial=0))
