"""Cuts batches by space: for the vertex limit, for the cell size and for float precision.

A batch that breaks a limit is halved along its longest axis until every piece keeps it, and then neighbouring pieces
join again where they can. Throughout, batches lie end to end, and `counts` says how many boxes each has.
"""

from typing import NamedTuple

import numpy as np

from ..gltf.quantization import power_below
from ..scene.reasons import Reason
from ..support.arrays import Array, first_that_holds, ints, offsets, row_max

FLOAT32_ROUNDING = 2.0**-24  # relative
# Rounding may move a vertex by the larger of these: in scene units, and as a share of its part's size.
TOLERANCE = 1e-4
RELATIVE_TOLERANCE = 1e-3
FULL = 1 + 1e-9  # the load of a batch, with room for the rounding of a sum
NEGLIGIBLE = 1 / 100  # of the tolerance: rounding that is no reason to move a batch's origin
ORIGIN_STEPS = 32  # across a batch, of the grid that its origin lies on


class Boxes(NamedTuple):
    """The things that a cut never parts, each a row or an instance, in the space of their anchors."""

    low: Array  # (N, 3)
    high: Array
    load: Array  # the share of a batch that it fills
    unit: Array  # the length here of one scene unit
    tolerance: Array  # how far rounding may move its vertices

    def take(self, which: Array) -> "Boxes":
        return Boxes._make(column.take(which, axis=0) for column in self)


class Split(NamedTuple):
    order: Array  # the boxes, batch after batch
    counts: Array  # for each new batch
    reason: Array  # why the batch that it comes from was cut, or NONE


def split_batches(boxes: Boxes, counts: Array, cell_size: float) -> Split:
    starts = offsets(counts)
    total = starts[-1]
    reasons = _reasons_to_cut(boxes, counts, cell_size)
    order = np.arange(total)
    starts_a_batch = np.zeros(total, bool)
    starts_a_batch[starts[:-1]] = True
    for batch in np.flatnonzero(reasons):
        run = slice(starts[batch], starts[batch + 1])
        pieces = _pieces(boxes, order[run], cell_size)
        order[run] = np.concatenate(pieces)
        piece_starts = offsets(ints(len(piece) for piece in pieces))[:-1]
        starts_a_batch[run.start + piece_starts] = True
    new_starts = np.flatnonzero(starts_a_batch)
    return Split(order, np.diff(new_starts, append=total), np.repeat(reasons, counts)[new_starts])


def batch_origins(boxes: Boxes, counts: Array, error_bound: float) -> Array:
    """The point that each batch is baked around, (B, 3): its anchor's origin, unless that wastes precision."""
    starts = offsets(counts)[:-1]
    is_far = _rounding(boxes, np.zeros(3)) > NEGLIGIBLE * boxes.tolerance
    has_far_box = np.logical_or.reduceat(is_far, starts)
    low, high = enclosing(boxes.low, boxes.high, starts)
    size = (high - low).max(axis=1, keepdims=True, initial=0)
    # On a coarse grid, so that the finer grids of rounded neighbours line up.
    grid = power_below(np.maximum(size, 1e-30) / ORIGIN_STEPS)
    grid = np.maximum(grid, power_below(4 * error_bound * boxes.unit[starts, None]))
    centre = np.rint((low + high) / 2 / grid) * grid
    centre = centre.astype(np.float32)  # as some engines hold a translation
    return np.where(has_far_box[:, None], centre, 0).astype(np.float64)


def enclosing(low: Array, high: Array, starts: Array) -> tuple[Array, Array]:
    """The low and high corner of the box around each run of boxes."""
    return np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)


def tolerances(low: Array, high: Array, unit: Array) -> Array:
    """How far rounding may move the vertices in each box."""
    return np.asarray(np.maximum(TOLERANCE * unit, RELATIVE_TOLERANCE * row_max(high - low)))


def _rounding(boxes: Boxes, origin: Array) -> Array:
    """How far float32 may move the vertices in each box, when they count from this origin."""
    reach = np.maximum(boxes.high - origin, origin - boxes.low)
    return row_max(reach) * FLOAT32_ROUNDING


def _reasons_to_cut(boxes: Boxes, counts: Array, cell_size: float) -> Array:
    starts = offsets(counts)[:-1]
    low, high = enclosing(boxes.low, boxes.high, starts)
    widest = (cell_size or np.inf) * boxes.unit[starts]
    batch_centre = np.repeat((low + high) / 2, counts, axis=0)
    is_imprecise = _rounding(boxes, batch_centre) > boxes.tolerance
    return first_that_holds(
        (Reason.NONE, counts == 1),
        (Reason.CELL, (high - low).max(axis=1) > widest),
        (Reason.PRECISION, np.logical_or.reduceat(is_imprecise, starts)),
        (Reason.VERTEX_LIMIT, np.add.reduceat(boxes.load, starts) > FULL),
    )


def _pieces(boxes: Boxes, batch: Array, cell_size: float) -> list[Array]:
    """Cuts one batch, given as the numbers of its boxes, into pieces that need no further cut."""

    def reason_to_cut(piece: Boxes) -> int:
        (reason,) = _reasons_to_cut(piece, np.array([len(piece.load)]), cell_size)
        return int(reason)

    def fits_one_batch(piece: Array) -> bool:
        return boxes.load[piece].sum() <= FULL and not reason_to_cut(boxes.take(piece))

    pieces: list[Array] = []
    pending = [batch]
    while pending:
        piece = pending.pop()
        piece_boxes = boxes.take(piece)
        if reason := reason_to_cut(piece_boxes):
            first, second = _halves(piece_boxes, reason, cell_size)
            pending += [piece[second], piece[first]]
        elif pieces and fits_one_batch(joined := np.concatenate([pieces[-1], piece])):
            pieces[-1] = joined
        else:
            pieces.append(piece)
    return [np.sort(piece) for piece in pieces]


def _halves(boxes: Boxes, reason: int, cell_size: float) -> tuple[Array, Array]:
    """The numbers of the boxes on each side of one cut. Neither side is empty."""
    cell = cell_size * boxes.unit[0]
    if reason == Reason.CELL:
        oversize = (boxes.high - boxes.low).max(axis=1) > cell
        if oversize.any() and not oversize.all():  # each goes alone, and must not shred its neighbours
            return np.flatnonzero(oversize), np.flatnonzero(~oversize)

    centres = np.ascontiguousarray((boxes.low + boxes.high).T) / 2
    axis = np.ptp(centres, axis=1).argmax()
    order = np.argsort(centres[axis], kind="stable")
    along = centres[axis, order]
    if reason == Reason.VERTEX_LIMIT:
        middle = _middle_by_load(boxes.load[order])
    elif reason == Reason.CELL:
        border = _middle_cell_border(boxes.low[:, axis].min(), boxes.high[:, axis].max(), cell)
        middle = int(np.searchsorted(along, border))
    else:
        middle = int(np.searchsorted(along, (along[0] + along[-1]) / 2))
    if not 0 < middle < len(order):
        middle = len(order) // 2
    return order[:middle], order[middle:]


def _middle_cell_border(low: float, high: float, cell: float) -> float:
    cells = max(np.ceil((high - low) / cell), 2)
    return float(low + (high - low) * (cells // 2) / cells)


def _middle_by_load(loads: Array) -> int:
    """How many of these boxes fill half of the batches that all of them need."""
    filled = np.cumsum(loads)
    needed = _batches_needed(filled)
    target = filled[-1] * (needed // 2) / needed
    return int(np.abs(filled - target).argmin()) + 1


def _batches_needed(filled: Array) -> int:
    """For boxes with these running loads, packed in order. Large ones leave gaps, so it can be more than the total."""
    needed = 0
    packed = 0
    while packed < len(filled):
        load_so_far = filled[packed - 1] if packed else 0
        fitting = int(np.searchsorted(filled, load_so_far + FULL, side="right"))
        packed = max(fitting, packed + 1)
        needed += 1
    return needed
