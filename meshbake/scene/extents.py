"""How large things are in the world."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..support.arrays import Array, ints, lookup, members, picked
from . import transforms
from .graph import Graph
from .instances import instance_matrices
from .motion import key_values
from .table import Scene

SMALLEST_SCALE = 1e-30  # stands in for zero, since lengths are divided by scales


class SkinJoints(NamedTuple):
    nodes: list[int]
    inverse_binds: Array  # (J, 3, 4): from the mesh into each joint


class MeshScales(NamedTuple):
    """For each row, the most that a length grows on its way into the world."""

    of_anchor: Array  # one in its anchor's space
    of_geometry: Array  # one in its geometry


def largest_scales(graph: Graph) -> Array:
    """The most that each node scales a length, at rest or under any clip. A node scaled to zero counts as unscaled."""
    own = transforms.axis_lengths(graph.local).max(axis=1, initial=0)
    for node, scales in key_values(graph, "scale").items():
        own[node] = np.fmax(own[node], np.abs(scales).max())
    own = np.where((own > 0) & np.isfinite(own), own, 1)
    world = transforms.chained(own[:, None, None] * transforms.IDENTITY, graph.parent)
    return world[:, 0, 0]


def joint_binds(graph: Graph, skin: int) -> SkinJoints:
    item = graph.document.json["skins"][skin]
    joints = item["joints"]
    if "inverseBindMatrices" not in item:
        return SkinJoints(joints, np.tile(transforms.IDENTITY, (len(joints), 1, 1)))
    stored = graph.document.accessors.floats(item["inverseBindMatrices"])[: len(joints)]
    return SkinJoints(joints, transforms.from_gltf(stored).astype(np.float64))


def skins_of(graph: Graph, nodes: Array) -> Array:
    """The skin of each of these nodes, or -1."""
    if not graph.document.items("skins"):
        return np.full(len(nodes), -1)
    return ints(picked(graph.nodes, "skin", -1))[nodes]


def world_matrices(scene: Scene) -> Array:
    """Each row's matrix in the world, at rest. A skin ignores its node, so it gets the place of its first joint."""
    graph = scene.graph
    draws = scene.draws
    world = transforms.multiply(lookup(graph.world, draws.anchor, transforms.IDENTITY), draws.matrix)
    for joints, rows in _skinned_rows(scene):
        if joints.nodes:
            world[rows] = transforms.multiply(graph.world[joints.nodes[0]], joints.inverse_binds[0])
    return world


def mesh_scales(scene: Scene) -> MeshScales:
    draws = scene.draws
    largest = largest_scales(scene.graph)
    of_anchor = lookup(largest, draws.anchor, 1)
    for index, rows in members(draws.rig):
        if index >= 0:
            rig = scene.rigs[index]
            at_rest = transforms.axis_lengths(rig.rest).max(axis=1)
            of_anchor[rows] = np.maximum(of_anchor[rows], (largest[rig.joints] / at_rest).max())
    own = transforms.axis_lengths(draws.matrix).max(axis=1, initial=0)
    of_geometry = of_anchor * np.where(own > 0, own, 1)
    for joints, rows in _skinned_rows(scene):
        of_binds = transforms.axis_lengths(joints.inverse_binds).max(axis=1)
        of_geometry[rows] = (largest[joints.nodes] * of_binds).max(initial=SMALLEST_SCALE)
    return MeshScales(of_anchor, of_geometry * instance_scales(scene))


def instance_scales(scene: Scene) -> Array:
    """For a row whose node keeps its instances, the most that one of them scales a length. For any other, 1."""
    draws = scene.draws
    scales = np.ones(len(draws))
    still_instanced = np.flatnonzero(scene.graph.instanced[draws.node] & (draws.instance < 0))
    for node, rows in members(draws.node[still_instanced]):
        lengths = transforms.axis_lengths(instance_matrices(scene.graph, node))
        scales[still_instanced[rows]] = lengths.max(initial=SMALLEST_SCALE)
    return scales


def world_bounds(scene: Scene) -> tuple[Array, Array]:
    """The box of each row at rest. A node that keeps its instances counts as one copy."""
    document = scene.graph.document
    draws = scene.draws
    geometry_low, geometry_high = scene.geometries.bounds
    low = lookup(geometry_low, draws.geometry, 0)
    high = lookup(geometry_high, draws.geometry, 0)
    not_loaded = np.flatnonzero(draws.geometry < 0)
    if len(not_loaded):
        positions = document.primitives.position[draws.primitive[not_loaded]]
        low[not_loaded], high[not_loaded] = document.accessors.bounds(positions)
    return transforms.transformed_bounds(world_matrices(scene), low, high)


def joined_bounds(ids: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """For each row, the box around all rows with its id."""
    lows = np.full((ids.max(initial=0) + 1, 3), np.inf)
    highs = -lows
    np.fmin.at(lows, ids, low)
    np.fmax.at(highs, ids, high)
    return lows[ids], highs[ids]


def part_sizes(scene: Scene, low: Array, high: Array) -> Array:
    """For each row, the longest side of the box around all primitives of its part."""
    low, high = joined_bounds(scene.draws.part, low, high)
    return np.asarray((high - low).max(axis=1, initial=0))


def _skinned_rows(scene: Scene) -> Iterator[tuple[SkinJoints, Array]]:
    """The joints of each skin of the source, with the rows that it moves."""
    skin_of_row = np.where(scene.draws.needs_rebake, -1, skins_of(scene.graph, scene.draws.node))
    for skin, rows in members(skin_of_row):
        if skin >= 0:
            yield joint_binds(scene.graph, skin), rows
