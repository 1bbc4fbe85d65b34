"""Arithmetic on arrays that may hold NaN or infinity, as damaged files do."""

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Array, row_max


def finite(values: ArrayLike) -> Array:
    """With 0 for all that is not."""
    return np.asarray(np.nan_to_num(values, posinf=0, neginf=0))


def largest(values: Array) -> Array:
    """The greatest value in each row: from (N, ...) to (N,)."""
    return row_max(values.reshape(len(values), np.prod(values.shape[1:])))


def max_difference(one: Array, other: Array) -> Array:
    """The largest difference in each row. NaN equals NaN, and is infinitely far from all else."""
    difference = largest(np.abs(one - other))
    if not np.isnan(difference).any():
        return difference
    is_equal = (one == other) | (np.isnan(one) & np.isnan(other))
    differences = np.nan_to_num(np.abs(one - other), nan=np.inf, posinf=np.inf)
    return largest(np.where(is_equal, 0, differences))


def dot(one: Array, other: Array) -> Array:
    """Of each pair of rows."""
    return np.asarray(np.einsum("ni,ni->n", one, other))


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-30))


def edges(points: Array) -> Array:
    """The vector that leads to each corner (N, corners, 3) from the one before it."""
    return np.asarray(points - np.roll(points, 1, axis=1))
