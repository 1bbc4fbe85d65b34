"""Pairs the elements of two files one to one, whatever their order.

Sorting proposes nearly all pairs, and a search among neighbours the rest. The comparer alone accepts a pair.
"""

import numpy as np

from ...support.arrays import Array
from .comparer import BAKED, SOURCE, Comparer
from .grid import Neighbours, cell_keys, pair_in_order

# Each round of sorting has a cell size, in typical tolerances, and a step of the fingerprint that cuts its cells
# further, so that one stray in a stack of coincident elements does not put all after it out of step.
ROUNDS = ((16, np.inf), (16, 0.1), (128, 0.01), (4, 1e-3), (1, np.inf), (32, 1e-5), (8, 1e-4), (1024, np.inf))
SLANT = np.array([0.5377, 0.3188, 0.1435])  # a direction along which no regular layout lines up
PLACE_BITS = np.uint64(20)
MOST_SEARCHES = 64
HOPELESS = 200_000  # when a round leaves this many and pairs next to none, the files differ and more rounds only cost


class Matching:
    """`ids` holds the elements to pair on each side; `partner` each one's place in the other side's ids, or -1.

    Source elements that are marked `optional` get a partner only where no other needs it.
    """

    def __init__(self, comparer: Comparer, source: Array, baked: Array, optional: Array) -> None:
        self.comparer = comparer
        self.ids = (source, baked)
        self.partner = np.full(len(source), -1), np.full(len(baked), -1)
        if not len(source) or not len(baked):
            return
        self.centres = comparer.centres(SOURCE, source), comparer.centres(BAKED, baked)
        self._labels = comparer.label(SOURCE, source), comparer.label(BAKED, baked)
        for number in range(len(ROUNDS)):
            if self._done():
                break
            free = len(self.free(SOURCE))
            self._pair_by_sorting(number)
            if number and len(self.free(SOURCE)) > max(0.99 * free, HOPELESS):
                break
        self._search(np.ones(len(source), bool))
        if optional.any() and not optional[self.free(SOURCE)].all():
            self.partner[BAKED][self.partner[SOURCE][optional & (self.partner[SOURCE] >= 0)]] = -1
            self.partner[SOURCE][optional] = -1
            self._search(~optional)
            self._search(optional)

    def free(self, side: int) -> Array:
        return np.flatnonzero(self.partner[side] < 0)

    def _done(self) -> bool:
        return any(partner.min() >= 0 for partner in self.partner)

    def _search(self, seeking: Array) -> None:
        neighbours = Neighbours(self.centres[BAKED], self._labels[BAKED])
        for _ in range(MOST_SEARCHES):
            if self._done() or not self._pair_by_searching(neighbours, seeking):
                break

    def _same(self, ours: Array, theirs: Array) -> Array:
        return self.comparer.same(self.ids[SOURCE][ours], self.ids[BAKED][theirs])

    def _join(self, ours: Array, theirs: Array) -> None:
        self.partner[SOURCE][ours] = theirs
        self.partner[BAKED][theirs] = ours

    def _pair_by_sorting(self, number: int) -> None:
        """Each round has another grid, so a pair that rounding put across one border is not split by the next."""
        free = self.free(SOURCE)
        size = ROUNDS[number][0] * float(
            np.median(self.comparer.allowed(self.ids[SOURCE][free[:: len(free) // 4096 + 1]]))
        )
        (ours, our_keys), (theirs, their_keys) = (self._sorted(side, number, size) for side in (SOURCE, BAKED))
        here, there = pair_in_order(our_keys, their_keys)
        proposed = np.full(len(self.ids[SOURCE]), -1)  # judged in the source's order, which reads memory in order
        proposed[ours[here]] = theirs[there]
        ours = np.flatnonzero(proposed >= 0)
        ours = ours[self._same(ours, proposed[ours])]
        self._join(ours, proposed[ours])

    def _sorted(self, side: int, number: int, size: float) -> tuple[Array, Array]:
        """The free elements by cell and by a value within it, and their cells."""
        free = self.free(side)
        shift = np.random.default_rng(number).random(3)
        centres = self.centres[side] if number == 0 else self.centres[side][free]
        cells = cell_keys(centres, self._labels[side][free], size, shift) >> PLACE_BITS
        if number == 0:
            place = sum((centres[:, axis] / size + shift[axis]) % 1 * SLANT[axis] for axis in range(3))
            order = np.argsort(cells << PLACE_BITS | (place * 2.0**PLACE_BITS).astype(np.uint64))
        else:
            prints = self.comparer.fingerprints(side, self.ids[side][free], with_attributes=number % 2 == 1)
            cells += np.floor(prints / ROUNDS[number][1] + shift[0]).astype(np.int64).view(np.uint64)
            order = np.lexsort((prints + centres @ SLANT, cells))
        return free[order], cells[order]

    def _pair_by_searching(self, neighbours: Neighbours, seeking: Array) -> bool:
        """Pairs free elements, by shifting a chain of earlier pairs along where their partner is taken.

        One breadth-first tree grows from each free source element. No two share an element, so all can shift at once.
        """
        frontier = np.flatnonzero(seeking & (self.partner[SOURCE] < 0))
        root = np.arange(len(self.ids[SOURCE]))
        came_from = np.full(len(self.ids[BAKED]), -1)
        served = np.zeros(len(root), bool)
        while len(frontier):
            taken = []
            reach = self.comparer.allowed(self.ids[SOURCE][frontier])
            for query, theirs in neighbours.near(self.centres[SOURCE][frontier], self._labels[SOURCE][frontier], reach):
                ours = frontier[query]
                worth = np.flatnonzero((came_from[theirs] < 0) & ~served[root[ours]])
                worth = worth[self._same(ours[worth], theirs[worth])]
                # In a crowd of equals, each seeker should reach a different one first.
                worth = np.random.default_rng(0).permutation(worth)
                reached, first = np.unique(theirs[worth], return_index=True)
                came_from[reached] = ours[worth[first]]
                is_free = self.partner[BAKED][reached] < 0
                trees, first = np.unique(root[came_from[reached[is_free]]], return_index=True)
                served[trees] = True
                came_from[np.delete(reached[is_free], first)] = -1
                self._shift_along(reached[is_free][first], came_from)
                taken.append(reached[~is_free])
            onward = np.concatenate(taken)
            onward = onward[~served[root[came_from[onward]]]]
            frontier = self.partner[BAKED][onward]
            root[frontier] = root[came_from[onward]]
        return bool(served.any())

    def _shift_along(self, theirs: Array, came_from: Array) -> None:
        while len(theirs):
            ours = came_from[theirs]
            released = self.partner[SOURCE][ours]
            self._join(ours, theirs)
            theirs = released[released >= 0]
