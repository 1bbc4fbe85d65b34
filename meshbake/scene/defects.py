"""Finds faults in the source's data, for the warnings to name."""

import numpy as np

from ..gltf.checks import unbalanced_weights
from ..support.arrays import Array, lookup
from . import transforms
from .geometry import Geometries, Pool
from .graph import Graph
from .reasons import Reason
from .table import Defects, Draws

SHORTEST_NORMAL = 0.01  # a shorter one has no direction worth the name


def draws_nothing(graph: Graph, draws: Draws) -> Array:
    """The rows without a whole element, or without an instance."""
    elements = graph.document.primitives.elements
    return np.asarray((elements[draws.primitive] == 0) | (graph.copies[draws.node] == 0))


def source_defects(graph: Graph, draws: Draws) -> Defects:
    """Those that show before the geometry is loaded."""
    primitives = graph.document.primitives
    with_empty_mesh = np.flatnonzero(lookup(primitives.count_in_mesh == 0, graph.mesh, False))
    return _listed(
        {
            "nothing to draw": np.append(draws.node[draws_nothing(graph, draws)], with_empty_mesh),
            "zero scale": draws.node[draws.reason == Reason.ZERO_SCALE],
            "skin weights that do not sum to 1": draws.node[unbalanced_weights(graph.document)[draws.primitive]],
            "attributes of unequal length": draws.node[primitives.uneven[draws.primitive]],
        }
    )


def geometry_defects(geometries: Geometries, draws: Draws, is_damaged: Array) -> Defects:
    """`is_damaged` marks the rows with unusable positions."""
    has_zero_normals = lookup(geometries.of_pools(_has_zero_normals, bool), draws.geometry, False)
    return _listed(
        {
            "NaN or infinite positions": draws.node[is_damaged],
            "zero-length normals": draws.node[has_zero_normals],
        }
    )


def has_unusable_positions(geometries: Geometries, draws: Draws) -> Array:
    """The rows whose positions are NaN, infinite or too large to be baked."""
    return lookup(geometries.of_pools(_is_unbounded, bool), draws.geometry, False)


def _is_unbounded(pool: Pool) -> Array:
    if np.abs(pool.floats("POSITION")).max() < transforms.LARGEST:
        return np.zeros(pool.size, bool)
    return np.asarray(~(np.abs(pool.bounds).max(axis=(0, 2)) < transforms.LARGEST))  # NaN compares false


def _has_zero_normals(pool: Pool) -> Array:
    if "NORMAL" not in pool.attributes:
        return np.zeros(pool.size, bool)
    normals = pool.floats("NORMAL")
    has_direction = np.einsum("vi,vi->v", normals, normals) > SHORTEST_NORMAL**2
    return np.asarray(np.logical_or.reduceat(~has_direction, pool.vertex_starts))


def _listed(nodes_by_defect: dict[str, Array]) -> Defects:
    return {defect: sorted(set(nodes.tolist())) for defect, nodes in nodes_by_defect.items() if len(nodes)}
