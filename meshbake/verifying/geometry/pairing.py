"""Pairs the elements of one kind that must stay as they are, or else be left out with all of their part."""

from dataclasses import replace

import numpy as np

from ...gltf.extensions import DRACO
from ...support.arrays import Array, distinct, group, mask
from ..look.mipmaps import bleeding
from ..nodes.poses import PosePair
from ..verdict import Difference
from .box_tree import BoxTree
from .comparer import BAKED, SOURCE, Comparer
from .explain import added_differences, explain
from .matching import Matching

PROBES = 8  # elements of each draw that are looked for, to tell whether it is there at all


class Pairing:
    """At rest, which spares a pose from matching anew. `draws` and `optional` are masks over the source's draws."""

    def __init__(self, comparer: Comparer, draws: Array, optional: Array) -> None:
        self._comparer = comparer
        self._draw = comparer.elements[SOURCE].draw
        self._is_optional = optional[self._draw]
        ids = np.flatnonzero(draws[self._draw])
        matching = Matching(comparer, ids, np.arange(len(comparer.elements[BAKED])), self._is_optional[ids])
        self._partner = np.full(len(self._draw), -1), np.full(len(comparer.elements[BAKED]), -1)
        paired = np.flatnonzero(matching.partner[SOURCE] >= 0)
        self._partner[SOURCE][ids[paired]] = matching.partner[SOURCE][paired]
        self._partner[BAKED][matching.partner[SOURCE][paired]] = ids[paired]
        self._free = ids[matching.free(SOURCE)]
        self.unclaimed = matching.free(BAKED)

    def absent_draws(self) -> Array:
        """The optional draws with an element that the baked file lacks."""
        return _lacking(self._comparer, self._free[self._is_optional[self._free]])

    def claims(self, draws: Array) -> bool:
        """Whether a baked element is paired with one of the marked draws."""
        return bool(draws[self._draw[self._partner[SOURCE] >= 0]].any())

    def differences(self, strays: Array, strangers: Array, absent: Array) -> list[Difference]:
        """`strays` are the baked elements that nothing accounts for, and `strangers` those that nothing explains."""
        lost = _due(self._comparer, self._free[~self._is_optional[self._free]])
        paired = np.flatnonzero(self._partner[SOURCE] >= 0)
        found = explain(self._comparer, lost, strays, "") + bleeding(
            self._comparer, paired, self._partner[SOURCE][paired]
        )
        return found + (added_differences(self._comparer, strangers, absent) if len(strangers) > len(lost) else [])

    def in_pose(self, trial: PosePair) -> list[Difference]:
        comparer = replace(self._comparer, poses=trial.poses)
        partner = self._partner
        ours, theirs = (elements.moving(pose) for elements, pose in zip(comparer.elements, trial.poses, strict=True))
        ours = _distinct(np.concatenate([ours[partner[SOURCE][ours] >= 0], partner[BAKED][theirs]]))
        parted = ours[~comparer.same(ours, partner[SOURCE][ours], trial.surfaces)]
        if not len(parted):
            return []
        # Elements that coincide at rest may have been paired crosswise, or with one that was left out.
        ids = np.concatenate([parted, self._free[self._is_optional[self._free]]])
        matching = Matching(comparer, ids, partner[SOURCE][parted], self._is_optional[ids])
        lost = np.intersect1d(ids[matching.free(SOURCE)], parted)
        strays = partner[SOURCE][parted[matching.free(BAKED)]]
        return explain(comparer, lost if len(strays) else lost[~self._is_optional[lost]], strays, trial.when)


def plainly_absent(comparer: Comparer, draws: Array) -> Array:
    """Those of the marked draws that lack one of a few elements. Without them, matching is quick."""
    elements = comparer.elements[SOURCE]
    chosen = np.flatnonzero(draws & (elements.file.draws.corners == elements.corners))
    return _lacking(comparer, distinct(elements.spread_over(chosen, PROBES)))


def _lacking(comparer: Comparer, ids: Array) -> Array:
    """The draws of those source elements that equal no baked one, paired or not."""
    ids = _due(comparer, ids)
    if not len(ids):
        return ids
    places = comparer.centres(BAKED, np.arange(len(comparer.elements[BAKED])))
    centres = comparer.centres(SOURCE, ids)
    reach = comparer.allowed(ids)[:, None]
    is_found = np.zeros(len(ids), bool)
    for query, baked in BoxTree(places, places).meeting(centres - reach, centres + reach):
        first = group(query).first  # in a stack of equals, one is enough
        for rows in (first, np.flatnonzero(~mask(len(query), first))):
            rows = rows[~is_found[query[rows]]]
            is_found[query[rows[comparer.same(ids[query[rows]], baked[rows])]]] = True
    return distinct(comparer.elements[SOURCE].draw[ids[~is_found]])


def _due(comparer: Comparer, ids: Array) -> Array:
    """Draco leaves out the triangles that rounding has collapsed."""
    baked = comparer.elements[BAKED]
    if DRACO in baked.file.document.codec_extensions and comparer.rules.error_bound and baked.corners == 3:
        return np.asarray(ids[~comparer.may_collapse(ids)])
    return ids


def _distinct(ids: Array) -> Array:
    """In rising order, without -1."""
    ids = np.sort(ids)
    return np.asarray(ids[np.diff(ids, prepend=-1) > 0])
