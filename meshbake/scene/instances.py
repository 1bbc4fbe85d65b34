"""Turns the instances that a file already has into rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..gltf.primitives import TRIANGLES
from ..support.arrays import Array, ints, members, owners
from . import transforms
from .cost import CostModel
from .geometry import Geometries
from .graph import Graph
from .reasons import Reason
from .table import Draws

SHEAR_TOLERANCE = 2e-5  # of the size of the mesh
# The instance attributes that a row can carry, with their values where a node lacks them.
DEFAULTS = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1), "_COLOR_0": (1, 1, 1)}


class Instances(NamedTuple):
    """Those of one node."""

    matrices: Array  # (N, 3, 4), relative to the node's anchor
    colors: Array  # (N, 3)


def expand_instances(graph: Graph, geometries: Geometries, draws: Draws, cost: CostModel) -> Draws:
    """A row for each instance. A node whose instances cannot all be batched again keeps them, and its rows."""
    instanced = np.flatnonzero(graph.instanced[draws.node])
    if not len(instanced):
        return draws
    reason = draws.reason.copy()
    copies = np.ones(graph.size, np.int64)
    instances_of: dict[int, Instances] = {}
    for node, places in members(draws.node[instanced]):
        rows = instanced[places]
        instances = _read_instances(graph, draws, rows)
        if instances and _can_batch_again(geometries, draws, rows, instances, cost):
            instances_of[node] = instances
            copies[node] = graph.copies[node]
        else:
            reason[rows[reason[rows] == Reason.NONE]] = Reason.INSTANCE_DATA

    expanded = replace(draws, reason=reason).take(owners(copies[draws.node]))
    for node, instances in instances_of.items():
        start, end = np.searchsorted(expanded.node, [node, node + 1])
        instance = np.arange(end - start) % copies[node]
        expanded.matrix[start:end] = instances.matrices[instance]
        expanded.tint[start:end, :3] = instances.colors[instance]
        expanded.instance[start:end] = instance
        expanded.needs_rebake[start:end] = True
    return expanded


def fit_as_instances(geometries: Geometries, geometry: Array, matrices: Array) -> Array:
    """An instance cannot shear. Whether leaving the shear out, such as that of a rounded rotation, moves nothing."""
    low, high = geometries.bounds
    relative_reach = geometries.reach / np.linalg.norm(high - low, axis=1)
    return np.asarray(transforms.shear(matrices) * relative_reach[geometry] <= SHEAR_TOLERANCE)


def instance_matrices(graph: Graph, node: int) -> Array:
    """Those of a node's instances, in its own space."""
    translation = _attribute(graph, node, "TRANSLATION")
    rotation = _attribute(graph, node, "ROTATION")
    scale = _attribute(graph, node, "SCALE")
    return transforms.compose(translation, rotation, scale)


def _attribute(graph: Graph, node: int, name: str) -> Array:
    attributes = graph.instance_attributes(node)
    if name in attributes:
        return graph.document.accessors.floats(attributes[name])
    return np.tile(DEFAULTS[name], (graph.copies[node], 1))


def _read_instances(graph: Graph, draws: Draws, rows: Array) -> Instances | None:
    """The instances of the node that has these rows, or None where rows could not stand in for them."""
    node = int(draws.node[rows[0]])
    # three.js draws instanced lines and points once, and other engines for each instance.
    are_triangles = np.all(graph.document.primitives.mode[draws.primitive[rows]] >= TRIANGLES)
    has_custom_data = not graph.instance_attributes(node).keys() <= DEFAULTS.keys()
    if draws.reason[rows].any() or not are_triangles or has_custom_data:
        return None
    colors = _attribute(graph, node, "_COLOR_0")
    if colors.shape[1] != 3 or not np.all((colors >= 0) & (colors <= 1)):
        return None
    matrices = instance_matrices(graph, node)
    is_mirrored = transforms.determinants(matrices) < 0  # engines disagree on which way such an instance faces
    if np.any(transforms.is_collapsed(matrices) | is_mirrored):
        return None
    return Instances(transforms.multiply(draws.matrix[rows[0]], matrices), colors)


def _can_batch_again(geometries: Geometries, draws: Draws, rows: Array, instances: Instances, cost: CostModel) -> bool:
    """Whether a node's instances may be merged, or else can be instanced in the space of its anchor."""
    geometry = draws.geometry[rows]
    largest = geometry[geometries.vertex_bytes[geometry].argmax()]
    merged_bytes = geometries.vertex_bytes[largest] * len(instances.matrices)
    if draws.merge_only[rows[0]] or cost.affords_for_a_draw(merged_bytes):
        return True
    return bool(fit_as_instances(geometries, ints([largest]), instances.matrices).all())
