"""Pairs the elements of two files one to one, whatever their order.

Sorting proposes nearly all pairs, and a search among neighbours the rest. The comparer alone accepts a pair.
"""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array
from ..reading.compared_file import BAKED, SOURCE
from .comparer import Comparer
from .grid import Neighbours, cell_keys, pair_in_order


class Round(NamedTuple):
    """One round of sorting."""

    cell_size: float  # in typical tolerances
    # Cuts the cells further, so that one odd element in a stack of coincident ones does not put the rest out of step.
    fingerprint_step: float = np.inf


class Sorted(NamedTuple):
    rows: Array
    cells: Array


ROUNDS = (
    Round(16),
    Round(16, 0.1),
    Round(128, 0.01),
    Round(4, 1e-3),
    Round(1),
    Round(32, 1e-5),
    Round(8, 1e-4),
    Round(1024),
)
SLANT = np.array([0.5377, 0.3188, 0.1435])  # a direction along which no regular layout lines up
PLACE_BITS = np.uint64(20)  # of a sort key, for the place within a cell
TOLERANCE_SAMPLES = 4096  # enough for a median
MOST_SEARCHES = 64
HOPELESS = 200_000  # when a round leaves this many and pairs next to none, the files differ and more rounds only cost


class Matching:
    """A *row* is a place in the ids of one side. `partner` has, by side, the other side's row for each, or -1.

    Source elements that are marked `optional` get a partner only where no other needs it.
    """

    def __init__(self, comparer: Comparer, source_ids: Array, baked_ids: Array, optional: Array) -> None:
        self._comparer = comparer
        self._ids = (source_ids, baked_ids)
        self.partner = (np.full(len(source_ids), -1), np.full(len(baked_ids), -1))
        if not len(source_ids) or not len(baked_ids):
            return
        self._centres = (comparer.centres(SOURCE, source_ids), comparer.centres(BAKED, baked_ids))
        self._labels = (comparer.label(SOURCE, source_ids), comparer.label(BAKED, baked_ids))
        self._sort()
        self._search(np.ones(len(source_ids), bool))
        if optional.any() and not optional[self.unpaired(SOURCE)].all():
            self._release(optional)
            self._search(~optional)
            self._search(optional)

    def unpaired(self, side: int) -> Array:
        return np.flatnonzero(self.partner[side] < 0)

    def _is_done(self) -> bool:
        return any(partner.min() >= 0 for partner in self.partner)

    def _same(self, source: Array, baked: Array) -> Array:
        return self._comparer.same(self._ids[SOURCE][source], self._ids[BAKED][baked])

    def _join(self, source: Array, baked: Array) -> None:
        self.partner[SOURCE][source] = baked
        self.partner[BAKED][baked] = source

    def _release(self, marked: Array) -> None:
        partners = self.partner[SOURCE][marked]
        self.partner[BAKED][partners[partners >= 0]] = -1
        self.partner[SOURCE][marked] = -1

    def _sort(self) -> None:
        for number in range(len(ROUNDS)):
            if self._is_done():
                break
            before = len(self.unpaired(SOURCE))
            self._pair_by_sorting(number)
            if number and len(self.unpaired(SOURCE)) > max(0.99 * before, HOPELESS):
                break

    def _pair_by_sorting(self, number: int) -> None:
        """Each round has another grid, so a pair that rounding put across one border is not split by the next."""
        unpaired = self.unpaired(SOURCE)
        samples = unpaired[:: len(unpaired) // TOLERANCE_SAMPLES + 1]
        typical_tolerance = float(np.median(self._comparer.allowed(self._ids[SOURCE][samples])))
        cell_size = ROUNDS[number].cell_size * typical_tolerance
        source = self._sorted(SOURCE, number, cell_size)
        baked = self._sorted(BAKED, number, cell_size)
        in_source, in_baked = pair_in_order(source.cells, baked.cells)
        proposed = np.full(len(self._ids[SOURCE]), -1)  # compared in the source's order, which reads memory in order
        proposed[source.rows[in_source]] = baked.rows[in_baked]
        rows = np.flatnonzero(proposed >= 0)
        accepted = rows[self._same(rows, proposed[rows])]
        self._join(accepted, proposed[accepted])

    def _sorted(self, side: int, number: int, cell_size: float) -> Sorted:
        """The unpaired rows by cell, and within it by their place in the first round and by fingerprint later."""
        rows = self.unpaired(side)
        shift = np.random.default_rng(number).random(3)
        centres = self._centres[side] if number == 0 else self._centres[side][rows]
        cells = cell_keys(centres, self._labels[side][rows], cell_size, shift) >> PLACE_BITS
        if number == 0:
            place = sum((centres[:, axis] / cell_size + shift[axis]) % 1 * SLANT[axis] for axis in range(3))
            order = np.argsort(cells << PLACE_BITS | (place * 2.0**PLACE_BITS).astype(np.uint64))
        else:
            prints = self._comparer.fingerprints(side, self._ids[side][rows], with_attributes=number % 2 == 1)
            cells += np.floor(prints / ROUNDS[number].fingerprint_step + shift[0]).astype(np.int64).view(np.uint64)
            order = np.lexsort((prints + centres @ SLANT, cells))
        return Sorted(rows[order], cells[order])

    def _search(self, seeking: Array) -> None:
        neighbours = Neighbours(self._centres[BAKED], self._labels[BAKED])
        for _ in range(MOST_SEARCHES):
            if self._is_done() or not self._augment(neighbours, seeking):
                break

    def _augment(self, neighbours: Neighbours, seeking: Array) -> bool:
        """Pairs more rows along augmenting paths: where a partner is taken, a chain of earlier pairs shifts along.

        One breadth-first tree grows from each unpaired source row. No two share a row, so all can shift at once.
        Returns whether any did.
        """
        frontier = np.flatnonzero(seeking & (self.partner[SOURCE] < 0))
        root = np.arange(len(self._ids[SOURCE]))  # of the tree that each source row is in
        came_from = np.full(len(self._ids[BAKED]), -1)  # the source row that reached each baked one
        is_served = np.zeros(len(root), bool)  # by root
        while len(frontier):
            taken = []
            centres = self._centres[SOURCE][frontier]
            reach = self._comparer.allowed(self._ids[SOURCE][frontier])
            for query, baked in neighbours.near(centres, self._labels[SOURCE][frontier], reach):
                source = frontier[query]
                is_new = (came_from[baked] < 0) & ~is_served[root[source]]
                reached = self._reach(source[is_new], baked[is_new], came_from)
                is_unpaired = self.partner[BAKED][reached] < 0
                taken.append(reached[~is_unpaired])

                # Each tree takes one unpaired row, and gives the others back.
                ends = reached[is_unpaired]
                trees, first = np.unique(root[came_from[ends]], return_index=True)
                is_served[trees] = True
                came_from[np.delete(ends, first)] = -1
                self._shift_along(ends[first], came_from)
            onward = np.concatenate(taken)
            onward = onward[~is_served[root[came_from[onward]]]]
            frontier = self.partner[BAKED][onward]
            root[frontier] = root[came_from[onward]]
        return bool(is_served.any())

    def _reach(self, source: Array, baked: Array, came_from: Array) -> Array:
        """Of these pairs, the baked rows that equal their source row. Notes in `came_from` one such row for each."""
        # In a crowd of equals, each seeker should reach a different one first.
        equal = np.random.default_rng(0).permutation(np.flatnonzero(self._same(source, baked)))
        reached, first = np.unique(baked[equal], return_index=True)
        came_from[reached] = source[equal[first]]
        return reached

    def _shift_along(self, baked: Array, came_from: Array) -> None:
        while len(baked):
            source = came_from[baked]
            released = self.partner[SOURCE][source]
            self._join(source, baked)
            baked = released[released >= 0]
