"""Cuts batches by space: for the vertex limit, for the cell size and for float precision."""

from typing import NamedTuple

import numpy as np

from ..gltf.quantization import power_below
from ..scene.reasons import Reason
from ..support.arrays import Array, bounds, first_that_holds, offsets, row_max

ROUNDING = 2.0**-24  # of float32, relative
# Rounding may move a vertex by the larger of these: in scene units, and as a share of its part's size.
TOLERANCE = 1e-4
RELATIVE_TOLERANCE = 1e-3
FULL = 1 + 1e-9  # the load of a batch


class Parts(NamedTuple):
    """Rows in the space of their anchors."""

    low: Array
    high: Array
    load: Array  # the share of a batch that the row fills
    unit: Array  # the length here of one scene unit
    tolerance: Array  # how far rounding may move its vertices

    def take(self, rows: Array) -> "Parts":
        return Parts(*(column.take(rows, axis=0) for column in self))


def cut(parts: Parts, counts: Array, cell_size: float) -> tuple[Array, Array, Array]:
    """For batches that lie end to end: the new order of the rows, the new counts, and why each batch was cut."""
    starts = offsets(counts)
    causes = _causes(parts, counts, cell_size)
    order = np.arange(starts[-1])
    is_first = np.zeros(starts[-1], bool)
    cause = np.repeat(causes, counts)
    is_first[starts[:-1]] = True
    for batch in np.flatnonzero(causes):
        run = slice(starts[batch], starts[batch + 1])
        pieces = _pieces(parts, order[run], cell_size)
        order[run] = np.concatenate(pieces)
        is_first[run.start + offsets(np.array([len(piece) for piece in pieces]))[:-1]] = True
    firsts = np.flatnonzero(is_first)
    return order, np.diff(firsts, append=starts[-1]), cause[firsts]


def origins(parts: Parts, counts: Array, error_bound: float) -> Array:
    """The point that each batch is baked around: its anchor's origin, unless that wastes precision."""
    starts = offsets(counts)[:-1]
    is_far = _rounding(parts, np.zeros(3)) > parts.tolerance / 100
    low, high = _extents(parts, starts)
    # On a coarse grid, so that the finer grids of rounded neighbours line up.
    grid = power_below(np.maximum((high - low).max(axis=1, keepdims=True, initial=0), 1e-30) / 32)
    grid = np.maximum(grid, power_below(4 * error_bound * parts.unit[starts, None]))
    centre = (np.rint((low + high) / 2 / grid) * grid).astype(np.float32)  # as some engines hold a translation
    return np.where(np.logical_or.reduceat(is_far, starts)[:, None], centre, 0).astype(np.float64)


def _extents(parts: Parts, starts: Array) -> tuple[Array, Array]:
    return bounds(parts.low, starts)[0], bounds(parts.high, starts)[1]


def _rounding(parts: Parts, origin: Array) -> Array:
    return row_max(np.maximum(parts.high - origin, origin - parts.low)) * ROUNDING


def tolerances(low: Array, high: Array, unit: Array) -> Array:
    return np.asarray(np.maximum(TOLERANCE * unit, RELATIVE_TOLERANCE * row_max(high - low)))


def _causes(parts: Parts, counts: Array, cell_size: float) -> Array:
    starts = offsets(counts)[:-1]
    low, high = _extents(parts, starts)
    is_rough = _rounding(parts, np.repeat((low + high) / 2, counts, axis=0)) > parts.tolerance
    return first_that_holds(
        (Reason.NONE, counts == 1),
        (Reason.CELL, (high - low).max(axis=1) > (cell_size or np.inf) * parts.unit[starts]),
        (Reason.PRECISION, np.logical_or.reduceat(is_rough, starts)),
        (Reason.VERTEX_LIMIT, np.add.reduceat(parts.load, starts) > FULL),
    )


def _pieces(parts: Parts, rows: Array, cell_size: float) -> list[Array]:
    def cause_of(some: Parts) -> int:
        return int(_causes(some, np.array([len(some.load)]), cell_size)[0])

    def may_join(joined: Array) -> bool:
        return parts.load[joined].sum() <= FULL and not cause_of(parts.take(joined))

    pieces: list[Array] = []
    pending = [rows]
    while pending:
        rows = pending.pop()
        if cause := cause_of(some := parts.take(rows)):
            pending += reversed(_halves(some, rows, cause, cell_size))
        elif pieces and may_join(joined := np.concatenate([pieces[-1], rows])):
            pieces[-1] = joined
        else:
            pieces.append(rows)
    return [np.sort(piece) for piece in pieces]


def _halves(parts: Parts, rows: Array, cause: int, cell_size: float) -> tuple[Array, Array]:
    centres = np.ascontiguousarray((parts.low + parts.high).T) / 2
    axis = np.ptp(centres, axis=1).argmax()
    order = np.argsort(centres[axis], kind="stable")
    along = centres[axis, order]
    if cause == Reason.VERTEX_LIMIT:
        filled = np.cumsum(parts.load[order])
        needed = _batches_needed(filled)
        middle = int(np.abs(filled - filled[-1] * (needed // 2) / needed).argmin()) + 1
    elif cause == Reason.CELL:
        cell = cell_size * parts.unit[0]
        oversize = (parts.high - parts.low).max(axis=1) > cell
        if oversize.any() and not oversize.all():  # each goes alone, and must not shred its neighbours
            return rows[oversize], rows[~oversize]
        low = parts.low[:, axis].min()
        high = parts.high[:, axis].max()
        needed = max(np.ceil((high - low) / cell), 2)
        middle = int(np.searchsorted(along, low + (high - low) * (needed // 2) / needed))
    else:
        middle = int(np.searchsorted(along, (along[0] + along[-1]) / 2))
    middle = middle if 0 < middle < len(rows) else len(rows) // 2
    return rows[order[:middle]], rows[order[middle:]]


def _batches_needed(filled: Array) -> int:
    """When rows are packed in this order. Large rows leave gaps, so it can be more than the total load."""
    needed, done = 0, 0
    while done < len(filled):
        full = (filled[done - 1] if done else 0) + FULL
        needed = needed + 1
        done = max(int(np.searchsorted(filled, full, side="right")), done + 1)
    return needed
