"""Picks a UV set for a palette that is free in every row of a fold."""

import numpy as np

from ...scene.cost import UV_BYTES, CostModel
from ...support.arrays import Array, distinct, members, totals


def shared_uv_sets(fold_group: Array, first_free: Array, vertices: Array, cost: CostModel) -> Array:
    """A set for each row. Rows move up to a higher set of their group while the padding costs less than a draw."""
    chosen = first_free.copy()
    for _, rows in members(fold_group):
        set_vertices = totals(first_free[rows], vertices[rows])
        moves_to = np.arange(len(set_vertices))
        target = len(set_vertices) - 1
        for number in reversed(distinct(first_free[rows]).tolist()):
            padding_bytes = (target - number) * UV_BYTES * set_vertices[number]
            if not cost.affords_for_a_draw(padding_bytes):
                target = number
            moves_to[number] = target
        chosen[rows] = moves_to[first_free[rows]]
    return chosen
