"""The result of one check on paired elements."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array


class Deviation(NamedTuple):
    """A pair passes if its amount is no more than is allowed."""

    what: str
    amount: Array  # (N,); infinite where the difference is no number
    allowed: Array | float


def unequal(what: str, differs: Array) -> Deviation:
    """For a check that has no amount."""
    return Deviation(what, np.where(differs, np.inf, 0), 0)
