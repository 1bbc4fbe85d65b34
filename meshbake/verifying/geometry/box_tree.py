"""A bounding volume hierarchy, which answers many queries at once."""

import math
from collections.abc import Iterator

import numpy as np

from ...support.arrays import Array, bounds, morton_codes

FAN = 4  # children of a node
MOST_IN_HAND = 1 << 16  # pairs, so that a crowd costs time and no memory


class BoxTree:
    """Over boxes (N, 3). A query finds only those that have its key, which acts as a fourth axis."""

    def __init__(self, low: Array, high: Array, key: Array | int = 0) -> None:
        keys = np.broadcast_to(key, len(low))
        self._order = np.lexsort((morton_codes(low + high), keys))
        low = np.column_stack([low, keys])[self._order]
        high = np.column_stack([high, keys])[self._order]
        self._levels: list[Array] = []  # from the root down, each (8, groups, FAN): the lows, then the highs negated
        while len(low) > 1 or (len(low) and not self._levels):
            ends = np.full((8, math.ceil(len(low) / FAN) * FAN), np.inf)
            ends[:, : len(low)] = np.hstack([low, -high]).T
            self._levels.insert(0, ends.reshape(8, -1, FAN))
            starts = np.arange(0, len(low), FAN)
            low, _ = bounds(low, starts)
            _, high = bounds(high, starts)
        self._has_keys = bool(np.any(keys))
        self._rows = range(8) if self._has_keys else (0, 1, 2, 4, 5, 6)

    def enclosing(self, points: Array) -> Iterator[tuple[Array, Array]]:
        """Batches of (query, box) pairs in which the box holds all of the query's points (N, K, 3)."""
        return self.overlapping(low=points.max(1), high=points.min(1))  # with its ends swapped

    def overlapping(self, low: Array, high: Array, key: Array | int = 0) -> Iterator[tuple[Array, Array]]:
        """Batches of (query, box) pairs."""
        keys = np.broadcast_to(key, len(low))
        limits = np.vstack([high.T, keys, -low.T, -keys])
        queries = np.flatnonzero((keys == 0) | self._has_keys)
        pending = [(0, queries, np.zeros_like(queries))] if self._levels else []
        while pending:
            depth, query, box = pending.pop()
            if depth == len(self._levels):
                yield query, self._order[box]
            elif len(query) > MOST_IN_HAND:
                half = len(query) // 2
                pending += [(depth, query[half:], box[half:]), (depth, query[:half], box[:half])]
            else:
                overlaps = np.ones((len(query), FAN), bool)
                for row in self._rows:
                    overlaps &= self._levels[depth][row].take(box, axis=0) <= limits[row].take(query)[:, None]
                pair, child = np.nonzero(overlaps)
                pending.append((depth + 1, query[pair], box[pair] * FAN + child))
