"""Hashed grids over the centres of elements."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ...support.arrays import Array, inverse, members, owners, runs
from ..reading.elements import batches

MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xD6E8FEB86659FD93], np.uint64)
# A crowded cell is sampled: all queries share a number of candidates, and each gets a few at least.
FEWEST_CANDIDATES = 32
CANDIDATES_IN_ALL = 1 << 21
CANDIDATES_IN_HAND = 1 << 20  # at a time


def cell_keys(points: Array, labels: Array, size: float, shift: Array) -> Array:
    """A hash of each point's label and grid cell. A collision costs time, never a wrong result."""
    keys: Array = labels.astype(np.uint64) * MIXERS[3]
    for axis in range(3):
        keys ^= keys >> np.uint64(29)
        keys += np.floor(points[:, axis] / size + shift[axis]).astype(np.int64).view(np.uint64)
        keys *= MIXERS[axis]
    return keys


def pair_in_order(source: Array, baked: Array) -> tuple[Array, Array]:
    """Pairs the n-th of each key in one sorted array with the n-th of that key in another. Returns places in both."""
    place = np.searchsorted(baked, source) + np.arange(len(source)) - np.searchsorted(source, source)
    found = np.flatnonzero((place < len(baked)) & (baked.take(place, mode="clip") == source))
    return found, place[found]


class Neighbours:
    """Finds the points near others, each of which has its own reach."""

    def __init__(self, points: Array, labels: Array) -> None:
        self._points = points
        self._labels = labels
        self._grids: dict[int, tuple[Array, Array]] = {}
        self._random = np.random.default_rng(0)

    def near(self, points: Array, labels: Array, reach: Array) -> Iterator[tuple[Array, Array]]:
        """Batches of (query, point) pairs. Of a crowded cell it takes a part, another one each time."""
        most = max(FEWEST_CANDIDATES, CANDIDATES_IN_ALL // len(points))
        levels = np.ceil(np.log2(2 * reach) / 2).clip(-200, 200).astype(int)
        for level, queries in members(levels):
            cell_size = 4.0**level  # twice the reach or more, so that eight cells cover it
            for shift in product((-0.5, 0.5), repeat=3):
                cells = cell_keys(points[queries], labels[queries], cell_size, np.array(shift))
                for row, found in self._in_cells(level, cells, most):
                    query = queries[row]
                    is_close = (np.abs(points[query] - self._points[found]) <= reach[query, None]).all(1)
                    yield query[is_close], found[is_close]

    def _in_cells(self, level: int, cells: Array, most: int) -> Iterator[tuple[Array, Array]]:
        """Batches of (row of `cells`, point) pairs, with no more than `most` for a row."""
        keys, order = self._grid(level)
        start, population = _find_runs(keys, cells)
        count = np.minimum(population, most)
        skip = self._random.integers(0, population + 1)
        for batch in batches(count, CANDIDATES_IN_HAND):
            row = batch[owners(count[batch])]
            place_in_cell = runs(skip[batch], count[batch]) % population[row]
            yield row, order[start[row] + place_in_cell]

    def _grid(self, level: int) -> tuple[Array, Array]:
        """The sorted keys of the points' cells, and the points in that order."""
        if level not in self._grids:
            keys = cell_keys(self._points, self._labels, 4.0**level, np.zeros(3))
            order = np.argsort(keys)
            self._grids[level] = keys[order], order
        return self._grids[level]


def _find_runs(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted key starts among sorted ones, and how often it stands there. Asking in order is faster."""
    order = np.argsort(wanted)
    rising = wanted[order]
    back = inverse(order)
    start = np.searchsorted(keys, rising)
    return start[back], (np.searchsorted(keys, rising, "right") - start)[back]
