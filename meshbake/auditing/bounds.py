"""Where the draws of a document lie in the world."""

from typing import NamedTuple

import numpy as np

from ..scene import transforms
from ..scene.extents import joint_binds, skins_of
from ..scene.instances import instance_matrices
from ..support.arrays import Array, members, offsets, owners
from .counts import DrawnParts

OUTSKIRTS = 0.04  # the share of the detail that may lie beyond each side of the heart
MARGIN = 0.25  # of the heart's size, on each side


class Copies(NamedTuple):
    """Every drawn copy of a primitive, at rest."""

    row: Array  # of `DrawnParts`
    matrix: Array


def world_instances(drawn: DrawnParts) -> Copies:
    graph = drawn.graph
    row = owners(drawn.copies)
    starts = offsets(drawn.copies)
    matrix = graph.world[drawn.node[row]]
    for skin, places in members(skins_of(graph, drawn.node)[row]):
        if skin >= 0 and (joints := joint_binds(graph, skin))[0]:  # a skin ignores its node
            matrix[places] = transforms.multiply(graph.world[joints[0][0]], joints[1][0])
    instanced = np.flatnonzero(graph.instanced[drawn.node])
    for node, places in members(drawn.node[instanced]):
        placed = transforms.multiply(graph.world[node], instance_matrices(graph, node))
        for start in starts[instanced[places]].tolist():
            matrix[start : start + len(placed)] = placed
    return Copies(row, matrix)


def focus_bounds(drawn: DrawnParts) -> Array:
    """The box to look at, (2, 3): the scene without a far horizon, a sky dome or a stray part."""
    document = drawn.graph.document
    (row, matrix) = world_instances(drawn)
    unit = np.array([[-1.0] * 3, [1.0] * 3])
    if not len(row):
        return unit
    ends = document.accessors.bounds(document.primitives.position[drawn.primitive])
    boxes = np.array(transforms.transformed_bounds(matrix, *ends[:, row]))
    sound = np.all(np.abs(boxes) < transforms.LARGEST, axis=(0, 2))
    if not sound.any():
        return unit
    (lows, highs) = boxes[:, sound]
    detail = np.sqrt(drawn.vertices[row[sound]])
    low, high = (
        np.quantile(end, share, axis=0, weights=detail, method="inverted_cdf")
        for end, share in ((lows, OUTSKIRTS), (highs, 1 - OUTSKIRTS))
    )
    margin = MARGIN * (high - low).max()
    box = np.array([np.maximum(low - margin, lows.min(axis=0)), np.minimum(high + margin, highs.max(axis=0))])
    return box if margin > 0 else low + unit
