"""Accounts for every element of both files: as paired, as simplified, as left out by a rule, or as a shadow's disc."""

from collections.abc import Sequence

import numpy as np

from ..support.arrays import Array, mask
from .geometry.comparer import SOURCE, Comparer
from .geometry.pairing import Pairing, plainly_absent
from .lossy.allowed_losses import AllowedLosses
from .lossy.simplified import Simplified
from .nodes.poses import PosePair
from .reading.parts import Parts
from .verdict import Difference


class Geometry:
    """`comparers` has one for each kind of element, triangles first. `is_disc` marks baked triangles."""

    def __init__(self, comparers: Sequence[Comparer], parts: Parts, allowances: AllowedLosses, is_disc: Array) -> None:
        self._comparers = comparers
        self._parts = parts
        self._allowances = allowances
        self.absent = np.zeros(len(allowances.optional), bool)  # of the source's draws
        self.simplified: Simplified | None = None
        if allowances.optional.any():
            exact = allowances.optional & ~allowances.simplified
            self._leave_out(np.concatenate([plainly_absent(comparer, exact) for comparer in comparers]))
        while not self._account():
            pass

        self.unseen = mask(len(self.absent), self.simplified.unseen if self.simplified else [])
        self.differences = allowances.thinned_too_far(self.absent)
        for pairing, comparer in zip(self._pairings, comparers, strict=True):
            strays = strangers = pairing.unclaimed
            if comparer.elements[SOURCE].corners == 3:
                strays = self.simplified.strays if self.simplified else strays
                strays = strangers = strays[~is_disc[strays]]
                if self.simplified:
                    found, strangers = self.simplified.differences(strays)
                    self.differences += found
            self.differences += pairing.differences(strays, strangers, self.absent)

    def in_pose(self, trial: PosePair) -> list[Difference]:
        found = [difference for pairing in self._pairings for difference in pairing.in_pose(trial)]
        return found + (self.simplified.in_pose(trial) if self.simplified else [])

    def _account(self) -> bool:
        """Returns whether it is settled. A part that turns out to be absent must give back what it was paired with."""
        optional = self._allowances.optional
        simplified = self._allowances.simplified
        self._pairings = [Pairing(comparer, ~simplified & ~self.absent, optional) for comparer in self._comparers]
        if optional.any():
            self._leave_out(np.concatenate([pairing.absent_draws() for pairing in self._pairings]))
        if self._absent_are_paired():
            return False
        self.simplified = None
        if len(draws := np.flatnonzero(simplified & ~self.absent)):
            self.simplified = Simplified(
                self._comparers[0], self._parts, draws, self._allowances, self._pairings[0].unclaimed
            )
            self.absent |= self.simplified.absent
        return not self._absent_are_paired()

    def _leave_out(self, draws: Array) -> None:
        self.absent |= self._allowances.gone_with(draws)

    def _absent_are_paired(self) -> bool:
        return bool(self.absent.any()) and any(pairing.claims(self.absent) for pairing in self._pairings)
