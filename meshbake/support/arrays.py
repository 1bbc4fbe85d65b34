"""Whole-array helpers: grouping, ragged runs and forests."""

from collections.abc import Hashable, Iterable, Iterator
from functools import reduce
from itertools import count, pairwise, repeat
from operator import contains
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Key = TypeVar("Key", bound=Hashable)
# Shifts and masks that put two zero bits between the bits of a 21-bit number.
SPREAD = (
    (32, 0x001F00000000FFFF),
    (16, 0x001F0000FF0000FF),
    (8, 0x100F00F00F00F00F),
    (4, 0x10C30C30C30C30C3),
    (2, 0x1249249249249249),
)


class Groups(NamedTuple):
    ids: Array  # (N,): each row's group, numbered in order of first appearance
    first: Array  # (G,): each group's first row


class Interned(NamedTuple, Generic[Key]):
    ids: Array  # (N,): each value's place in `values`
    values: list[Key]  # the distinct ones, in order of first appearance


def ints(values: Iterable[int]) -> Array:
    return np.fromiter(values, np.int64)


def picked(items: Iterable[dict[str, Any]], key: str, default: Any) -> Iterator[Any]:
    """One value of each object. Mapping a built-in spares Python a step for each."""
    return map(dict.get, items, repeat(key), repeat(default))


def holding(items: Iterable[dict[str, Any]], key: str) -> Array:
    """Whether each object has the key."""
    return np.fromiter(map(contains, items, repeat(key)), bool)


def intern(values: Iterable[Key]) -> Interned[Key]:
    """Numbers the distinct values."""
    firsts: dict[Key, int] = {}
    first = ints(map(firsts.setdefault, values, count()))
    is_first = first == np.arange(len(first))
    return Interned((np.cumsum(is_first) - 1)[first], list(firsts))


def row_max(values: Array) -> Array:
    """Of (N, few). Column by column is many times faster than along such short rows."""
    return np.asarray(reduce(np.maximum, values.T))


def group(*columns: Array) -> Groups:
    """Numbers the distinct rows of (N,) integer columns."""
    key = np.zeros(len(columns[0]), np.int64)
    if not len(key):
        return Groups(key, key)
    # The columns become the digits of one key, which is renumbered whenever it would overflow.
    for column in columns:
        low = int(column.min())
        high = int(column.max())
        if (int(key.max()) + 1) * (high - low + 1) >= 2**62:
            key = _ranks(key)
            column = _ranks(column)
            low, high = 0, len(key)
        if high > low:
            key = key * (high - low + 1) + (column.astype(np.int64) - low)
    if key.max() > 4 * len(key):  # too sparse to index a table
        key = _ranks(key)
    rows = np.arange(len(key))
    earliest = np.full(key.max() + 1, len(key))
    np.minimum.at(earliest, key, rows)
    is_first = earliest[key] == rows
    return Groups((np.cumsum(is_first) - 1)[earliest[key]], rows[is_first])


def _ranks(values: Array) -> Array:
    _, ranks = np.unique(values, return_inverse=True)
    return ranks


def members(ids: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct id in rising order, with the places where it stands."""
    order = np.argsort(ids, kind="stable")
    cuts = np.flatnonzero(np.diff(ids[order])) + 1
    for start, end in pairwise([0, *cuts.tolist(), len(ids)] if len(ids) else []):
        yield int(ids[order[start]]), order[start:end]


def distinct(ids: Array) -> Array:
    """The distinct values of small non-negative integers, in rising order."""
    return np.flatnonzero(np.bincount(ids))


def inverse(order: Array) -> Array:
    """The place of each item in a permutation."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


def mask(size: int, places: Array | list[int]) -> Array:
    """(size,) booleans that are true at these places."""
    marked = np.zeros(size, bool)
    marked[places] = True
    return marked


def totals(ids: Array, values: Array, size: int = 0) -> Array:
    """The sum of integer values for each id."""
    return np.bincount(ids, values, size).astype(np.int64)


def offsets(counts: Array) -> Array:
    """Where each of N runs starts when they are laid end to end, and where the last ends: (N + 1,)."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def owners(counts: Array) -> Array:
    """The run of each element when runs are laid end to end."""
    return np.repeat(np.arange(len(counts)), counts)


def runs(starts: Array, counts: Array) -> Array:
    """The ranges [start, start + count), end to end."""
    ends = offsets(counts)
    places: Array = np.repeat(starts - ends[:-1], counts) + np.arange(ends[-1])
    return places


def bounds(values: Array, starts: Array) -> tuple[Array, Array]:
    """Least and greatest of each non-empty run of a (V, W) array: two (N, W)."""
    return np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)


def nearest(parent: Array, marked: Array) -> Array:
    """Each node's nearest marked ancestor-or-self in a forest, or -1. Each round doubles the reach."""
    up = np.append(np.where(marked, np.arange(len(parent)), parent), -1)
    for _ in range(len(parent).bit_length()):
        up, before = up[up], up
        if np.array_equal(up, before):
            break
    return up[:-1]


def depths(parent: Array) -> Array:
    """How many ancestors each node of a forest has."""
    up = np.append(parent, -1)
    depth = np.append(parent >= 0, False).astype(np.int64)
    while (up >= 0).any():
        up, depth = up[up], depth + depth[up]
    return depth[:-1]


def with_ancestors(parent: Array, marked: Array) -> Array:
    """The marked nodes of a forest, and all above them."""
    up = np.append(parent, -1)
    marked = np.append(marked, False)
    while (up >= 0).any():
        marked[up[marked]] = True
        up = up[up]
    return marked[:-1]


def connected(faces: Array, vertices: int) -> Array:
    """For each vertex of these (N, corners) faces, the lowest vertex that it is connected with."""
    root = np.arange(vertices)
    one = faces[:, :-1].ravel()
    other = faces[:, 1:].ravel()
    while len(one):
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        root = nearest(root, root == np.arange(len(root)))
        is_open = root[one] != root[other]
        one = root[one[is_open]]
        other = root[other[is_open]]
    return root


def morton_codes(points: Array) -> Array:
    """Sorting (N, 3) points by these keeps neighbours together."""
    points = np.nan_to_num(points, posinf=0, neginf=0)
    points = points - points.min(axis=0, initial=np.inf)
    cells = (points / (points.max(initial=0) or 1) * (2**20 - 1)).astype(np.int64)
    for shift, kept in SPREAD:
        cells = (cells | cells << shift) & kept
    return np.asarray(cells @ [1, 4, 2])


def lookup(values: Array, ids: Array, missing: Any) -> Array:
    """values[ids], with `missing` where an id is -1."""
    last = np.broadcast_to(np.asarray(missing, values.dtype), (1, *values.shape[1:]))
    found: Array = np.concatenate([values, last]).take(ids, axis=0)
    return found


def first_that_holds(*ladder: tuple[Array | int, Array], otherwise: int = 0) -> Array:
    """For each row, the value of the first (value, condition) pair whose condition holds."""
    return np.select([holds for _, holds in ladder], [value for value, _ in ladder], otherwise)


def float_ids(values: Array) -> list[Array]:
    """The columns of an (N, W) float array as integers that `group` takes."""
    return list((values + 0.0).view(f"i{values.itemsize}").T)  # adding zero turns -0.0 into 0.0


def group_runs(table: Array, counts: Array) -> Groups:
    """As `group`, for runs of the rows of a table: equal runs hold the same bytes."""
    ends = (offsets(counts) * table[:1].nbytes).tolist()
    data = table.tobytes()
    return group(intern(data[start:end] for start, end in pairwise(ends)).ids)


def variety(ids: Array, *values: Array) -> Array:
    """For each row, how many distinct values the rows with its id hold."""
    found: Array = np.bincount(ids[group(ids, *values).first])[ids]
    return found
