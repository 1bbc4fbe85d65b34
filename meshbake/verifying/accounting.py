"""Accounts for every element of both files: as paired, as simplified, as left out by a rule, or as a shadow's disc."""

from collections.abc import Sequence

import numpy as np

from ..support.arrays import Array, mask
from .geometry.comparer import Comparer
from .geometry.pairing import Pairing, plainly_absent
from .lossy.allowed_losses import AllowedLosses
from .lossy.simplified import SimplifiedDraws
from .nodes.poses import PosePair
from .reading.compared_file import SOURCE
from .reading.parts import SourceParts
from .verdict import Difference


class Accounting:
    """`comparers` has one each for the triangles, lines and points that there are, in that order.

    `absent` marks the draws of the source that were left out, and `shrunk` those that are too small to check.
    """

    def __init__(self, comparers: Sequence[Comparer], parts: SourceParts, losses: AllowedLosses) -> None:
        self._comparers = comparers
        self._parts = parts
        self._losses = losses
        self._simplified: SimplifiedDraws | None = None
        self.absent = np.zeros(len(losses.optional), bool)
        if losses.optional.any():
            whole_or_absent = losses.optional & ~losses.simplified
            self._leave_out([plainly_absent(comparer, whole_or_absent) for comparer in comparers])
        while not self._try_to_settle():
            pass
        self.shrunk = mask(len(self.absent), self._simplified.shrunk if self._simplified else [])
        self.simplify_error = self._simplified.error if self._simplified else 0

    def differences(self, is_disc: Array) -> list[Difference]:
        """At rest. `is_disc` marks the baked triangles that need no source."""
        found = self._losses.thinned_too_far(self.absent)
        for pairing, comparer in zip(self._pairings, self._comparers, strict=True):
            if comparer.elements[SOURCE].corners == 3:
                found += self._triangle_differences(pairing, is_disc)
            else:
                found += pairing.differences(pairing.unpaired_baked, pairing.unpaired_baked, self.absent)
        return found

    def in_pose(self, pose: PosePair) -> list[Difference]:
        found = [difference for pairing in self._pairings for difference in pairing.in_pose(pose)]
        return found + (self._simplified.in_pose(pose) if self._simplified else [])

    def _triangle_differences(self, pairing: Pairing, is_disc: Array) -> list[Difference]:
        simplified = self._simplified
        left_over = simplified.unaccounted if simplified else pairing.unpaired_baked
        unaccounted = left_over[~is_disc[left_over]]
        if not simplified:
            return pairing.differences(unaccounted, unaccounted, self.absent)
        unexplained = simplified.unexplained(unaccounted)
        return simplified.differences(unaccounted) + pairing.differences(unaccounted, unexplained, self.absent)

    def _try_to_settle(self) -> bool:
        """A part that turns out to be absent must give back what it was paired with, which takes another try."""
        losses = self._losses
        exact = ~losses.simplified & ~self.absent
        self._pairings = [Pairing(comparer, exact, losses.optional) for comparer in self._comparers]
        if losses.optional.any():
            self._leave_out([pairing.absent_draws() for pairing in self._pairings])
        if self._absent_are_paired():
            return False
        self._simplified = None
        if len(draws := np.flatnonzero(losses.simplified & ~self.absent)):
            unpaired_triangles = self._pairings[0].unpaired_baked
            self._simplified = SimplifiedDraws(self._comparers[0], self._parts, losses, draws, unpaired_triangles)
            self.absent |= self._simplified.absent
        return not self._absent_are_paired()

    def _leave_out(self, draws: list[Array]) -> None:
        self.absent |= self._losses.gone_with(np.concatenate(draws))

    def _absent_are_paired(self) -> bool:
        return bool(self.absent.any()) and any(pairing.has_paired(self.absent) for pairing in self._pairings)
