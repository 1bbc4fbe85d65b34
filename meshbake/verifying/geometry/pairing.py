"""Pairs the elements that must stay as they are, or else be left out with all of their part."""

from dataclasses import replace

import numpy as np

from ...gltf.extensions import DROPS_DEGENERATE_TRIANGLES
from ...support.arrays import Array, distinct, group, mask
from ..look.mipmaps import AtlasBleeding
from ..nodes.poses import PosePair
from ..reading.compared_file import BAKED, SOURCE
from ..verdict import Difference
from .box_tree import BoxTree
from .comparer import Comparer
from .explain import explain_added, explain_missing
from .matching import Matching
from .pictures import changed_pictures

PROBES = 8  # elements of each draw that are looked for, to tell whether it is there at all


class Pairing:
    """It pairs at rest, which spares each pose from matching anew. `draws` and `optional` mark the source's draws."""

    def __init__(self, comparer: Comparer, draws: Array, optional: Array) -> None:
        source, baked = comparer.elements
        self._comparer = comparer
        self._draw = source.draw
        self._is_optional = optional[source.draw]
        ids = np.flatnonzero(draws[source.draw])
        matching = Matching(comparer, ids, np.arange(len(baked)), self._is_optional[ids])

        self._baked_partner = np.full(len(source), -1)  # of each source element
        self._baked_partner[ids] = matching.partner[SOURCE]
        self._paired = np.flatnonzero(self._baked_partner >= 0)
        self._source_partner = np.full(len(baked), -1)
        self._source_partner[self._baked_partner[self._paired]] = self._paired
        unpaired = ids[matching.unpaired(SOURCE)]
        self._unpaired_optional = unpaired[self._is_optional[unpaired]]
        self._unpaired_required = unpaired[~self._is_optional[unpaired]]
        self.unpaired_baked = matching.unpaired(BAKED)

    def absent_draws(self) -> Array:
        """The optional draws with an element that the baked file lacks."""
        return _draws_not_found(self._comparer, self._unpaired_optional)

    def has_paired(self, draws: Array) -> bool:
        """Whether a baked element is paired with one of the marked draws."""
        return bool(draws[self._draw[self._paired]].any())

    def differences(self, unaccounted: Array, unexplained: Array, absent: Array) -> list[Difference]:
        """Given the baked elements that nothing accounts for, and those of them that no message explains yet."""
        comparer = self._comparer
        missing = _without_collapsed(comparer, self._unpaired_required)
        found = explain_missing(comparer, missing, unaccounted, "")
        bleeding = AtlasBleeding(*comparer.elements, comparer.rules, comparer.texels)
        found += bleeding.differences(self._paired, self._baked_partner[self._paired])
        found += changed_pictures(comparer, self._paired, self._baked_partner[self._paired])
        if len(unexplained) > len(missing):
            found += explain_added(comparer, unexplained, absent)
        return found

    def in_pose(self, pose: PosePair) -> list[Difference]:
        comparer = replace(self._comparer, poses=pose.poses)
        moving = self._moving_pairs(comparer)
        parted = moving[~comparer.same(moving, self._baked_partner[moving], pose.changes_look)]
        if not len(parted):
            return []
        # Elements that coincide at rest may have been paired crosswise, or with one that was left out.
        source_ids = np.concatenate([parted, self._unpaired_optional])
        baked_ids = self._baked_partner[parted]
        matching = Matching(comparer, source_ids, baked_ids, self._is_optional[source_ids])
        missing = np.intersect1d(source_ids[matching.unpaired(SOURCE)], parted)
        unpaired = baked_ids[matching.unpaired(BAKED)]
        if not len(unpaired):
            missing = missing[~self._is_optional[missing]]
        return explain_missing(comparer, missing, unpaired, pose.when)

    def _moving_pairs(self, comparer: Comparer) -> Array:
        """The source elements, in rising order, of the pairs that the pose may change on either side."""
        in_source = comparer.elements[SOURCE].moving(comparer.poses[SOURCE])
        in_baked = comparer.elements[BAKED].moving(comparer.poses[BAKED])
        ids = np.sort(np.concatenate([in_source[self._baked_partner[in_source] >= 0], self._source_partner[in_baked]]))
        return np.asarray(ids[np.diff(ids, prepend=-1) > 0])  # each once, and not the -1 of unpaired ones


def plainly_absent(comparer: Comparer, draws: Array) -> Array:
    """Those of the marked draws that lack one of a few elements. Without them, matching is quick."""
    source = comparer.elements[SOURCE]
    with_elements = np.flatnonzero(draws & (source.file.draws.corners == source.corners))
    return _draws_not_found(comparer, distinct(source.spread_over(with_elements, PROBES)))


def _draws_not_found(comparer: Comparer, ids: Array) -> Array:
    """The draws of those source elements that equal no baked one, paired or not."""
    ids = _without_collapsed(comparer, ids)
    if not len(ids):
        return ids
    places = comparer.centres(BAKED, np.arange(len(comparer.elements[BAKED])))
    centres = comparer.centres(SOURCE, ids)
    reach = comparer.allowed(ids)[:, None]
    is_found = np.zeros(len(ids), bool)
    for query, baked in BoxTree(places, places).overlapping(centres - reach, centres + reach):
        first = group(query).first  # in a stack of equals, one is enough
        others = np.flatnonzero(~mask(len(query), first))
        for rows in (first, others):
            rows = rows[~is_found[query[rows]]]
            is_same = comparer.same(ids[query[rows]], baked[rows])
            is_found[query[rows[is_same]]] = True
    return distinct(comparer.elements[SOURCE].draw[ids[~is_found]])


def _without_collapsed(comparer: Comparer, ids: Array) -> Array:
    """Source elements, less the triangles that rounding may have collapsed, if the codec leaves those out."""
    baked = comparer.elements[BAKED]
    codec_drops_them = bool(baked.file.document.codec_extensions & DROPS_DEGENERATE_TRIANGLES)
    if codec_drops_them and comparer.rules.error_bound and baked.corners == 3:
        return np.asarray(ids[~comparer.may_collapse(ids)])
    return ids
