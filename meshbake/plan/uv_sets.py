"""Picks a UV set that is free in every row of a group."""

import numpy as np

from ..support.arrays import Array, distinct, members, totals

UV_BYTES = 8


def shared_uv_sets(groups: Array, first_free: Array, vertices: Array, draw_cost: int) -> Array:
    """A set for each row. Rows move up to a higher set of their group while the padding costs less than a draw."""
    chosen = first_free.copy()
    for _, rows in members(groups):
        sizes = totals(first_free[rows], vertices[rows])
        new_set = np.arange(len(sizes))
        top = len(sizes) - 1
        for number in distinct(first_free[rows])[::-1].tolist():
            padding = (top - number) * UV_BYTES * sizes[number]
            top = top if padding <= draw_cost else number
            new_set[number] = top
        chosen[rows] = new_set[first_free[rows]]
    return chosen
