"""Where the draws of a document lie in the world."""

from typing import NamedTuple

import numpy as np

from ..scene import transforms
from ..scene.extents import joint_binds, skins_of
from ..scene.instances import instance_matrices
from ..support.arrays import Array, members, offsets, owners
from .counts import DrawnParts

OUTLIERS = 0.04  # the share of a scene's detail that may lie beyond each side of the focus
MARGIN = 0.25  # of the focus's size, on each side, so that what was cut off is mostly back in view
UNIT_BOX = np.array([[-1.0] * 3, [1.0] * 3])


class WorldInstances(NamedTuple):
    """Every drawn copy of a primitive, at rest."""

    row: Array  # (N,), of `DrawnParts`
    matrix: Array  # (N, 3, 4)


def world_instances(drawn: DrawnParts) -> WorldInstances:
    graph = drawn.graph
    row = owners(drawn.copies)
    matrix = graph.world[drawn.node[row]]

    for skin, skinned in members(skins_of(graph, drawn.node)[row]):
        if skin < 0:
            continue
        joints, binds = joint_binds(graph, skin)
        if joints:  # a skinned mesh ignores its node, and at rest any joint places it
            matrix[skinned] = transforms.multiply(graph.world[joints[0]], binds[0])

    starts = offsets(drawn.copies)
    instanced = np.flatnonzero(graph.instanced[drawn.node])
    for node, of_node in members(drawn.node[instanced]):
        placed = transforms.multiply(graph.world[node], instance_matrices(graph, node))
        for start in starts[instanced[of_node]].tolist():
            matrix[start : start + len(placed)] = placed
    return WorldInstances(row, matrix)


def focus_bounds(drawn: DrawnParts) -> Array:
    """The box to look at, (2, 3): the scene without a far horizon, a sky dome or a stray part."""
    document = drawn.graph.document
    instances = world_instances(drawn)
    if not len(instances.row):
        return UNIT_BOX.copy()
    local_boxes = document.accessors.bounds(document.primitives.position[drawn.primitive])
    local_lows, local_highs = local_boxes[:, instances.row]
    boxes = np.array(transforms.transformed_bounds(instances.matrix, local_lows, local_highs))
    is_finite = np.all(np.abs(boxes) < transforms.LARGEST, axis=(0, 2))
    if not is_finite.any():
        return UNIT_BOX.copy()

    lows, highs = boxes[:, is_finite]
    detail = np.sqrt(drawn.vertices[instances.row[is_finite]])
    low = np.quantile(lows, OUTLIERS, axis=0, weights=detail, method="inverted_cdf")
    high = np.quantile(highs, 1 - OUTLIERS, axis=0, weights=detail, method="inverted_cdf")
    margin = MARGIN * (high - low).max()
    if margin <= 0:  # a single point
        return np.asarray(low + UNIT_BOX)
    return np.array([np.maximum(low - margin, lows.min(axis=0)), np.minimum(high + margin, highs.max(axis=0))])
