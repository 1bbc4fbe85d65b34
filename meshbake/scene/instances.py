"""Turns the instances that a file already has into rows."""

from dataclasses import replace

import numpy as np

from ..gltf.primitives import TRIANGLES
from ..support.arrays import Array, lookup, members, owners
from . import transforms
from .cost import CostModel
from .geometry import Geometries
from .graph import Graph
from .reasons import Reason
from .table import Draws

SHEAR_TOLERANCE = 2e-5  # of the size of the mesh
DEFAULTS = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1), "_COLOR_0": (1, 1, 1)}


def expand_instances(graph: Graph, geometries: Geometries, draws: Draws, cost: CostModel) -> Draws:
    """A node whose instances cannot all be batched again keeps them, as one row for each primitive."""
    instanced = np.flatnonzero(graph.instanced[draws.node])
    if not len(instanced):
        return draws
    triangles = graph.document.primitives.mode[draws.primitive] >= TRIANGLES
    size = lookup(geometries.vertex_bytes, draws.geometry, 0)
    reason = draws.reason.copy()
    placements = {}
    for node, places in members(draws.node[instanced]):
        rows = instanced[places]
        # three.js draws instanced lines and points once, and other engines for each instance.
        placed = _placements(graph, node) if not reason[rows].any() and triangles[rows].all() else None
        if placed:
            matrices = transforms.multiply(draws.matrix[rows[0]], placed[0])
            is_heavy = not cost.affords_for_a_draw(size[rows].max() * len(matrices)) and not draws.merge_only[rows[0]]
            heaviest = draws.geometry[rows[[size[rows].argmax()]]]
            if not is_heavy or fit_as_instances(geometries, heaviest, matrices).all():  # or they could only merge
                placements[node] = matrices, placed[1]
                continue
        reason[rows] = np.where(reason[rows] == Reason.NONE, Reason.INSTANCE_DATA, reason[rows])
    copies = np.ones(graph.size, np.int64)
    copies[list(placements)] = graph.copies[list(placements)]
    expanded = replace(draws, reason=reason).take(owners(copies[draws.node]))
    for node, (matrices, colors) in placements.items():
        rows = np.arange(*np.searchsorted(expanded.node, [node, node + 1]))
        instance = np.arange(len(rows)) % len(matrices)
        expanded.matrix[rows] = matrices[instance]
        expanded.tint[rows, :3] = colors[instance]
        expanded.instance[rows] = instance
        expanded.needs_rebake[rows] = True
    return expanded


def fit_as_instances(geometries: Geometries, geometry: Array, matrices: Array) -> Array:
    """An instance cannot shear. Whether leaving the shear out, such as that of a rounded rotation, moves nothing."""
    low, high = geometries.bounds
    reach = geometries.reach / np.linalg.norm(high - low, axis=1)
    fit: Array = transforms.shear(matrices) * reach[geometry] <= SHEAR_TOLERANCE
    return fit


def instance_matrices(graph: Graph, node: int) -> Array:
    return transforms.compose(*(_column(graph, node, name) for name in ("TRANSLATION", "ROTATION", "SCALE")))


def _column(graph: Graph, node: int, name: str) -> Array:
    attributes = graph.instance_attributes(node)
    if name in attributes:
        return graph.document.accessors.floats(attributes[name])
    return np.tile(DEFAULTS[name], (graph.copies[node], 1))


def _placements(graph: Graph, node: int) -> tuple[Array, Array] | None:
    """Matrices and colours, or None where the instances hold more than a batch can carry."""
    if not graph.instance_attributes(node).keys() <= DEFAULTS.keys():
        return None
    colors = _column(graph, node, "_COLOR_0")
    if colors.shape[1] != 3 or not np.all((colors >= 0) & (colors <= 1)):
        return None
    matrices = instance_matrices(graph, node)
    # Engines disagree on which way a mirrored instance faces.
    if np.any(transforms.is_collapsed(matrices) | (transforms.determinants(matrices) < 0)):
        return None
    return matrices, colors
