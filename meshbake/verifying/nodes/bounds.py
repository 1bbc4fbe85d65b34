"""The `min` and `max` of positions, by which engines cull, sort and pick. An error that the source has too passes."""

import numpy as np

from ...gltf.document import Document
from ...support.arrays import Array, distinct, ints
from ..verdict import Difference

BOUNDS_SHARE = 0.01  # of a box's longest side. Other tools state the box from before their codec rounded
BOUNDS_ROUNDING = 1e-6  # of its largest coordinate
MOST_LISTED = 5


def bounds_differences(source: Document, baked: Document) -> list[Difference]:
    if not (wrong := _wrong_bounds(baked)):
        return []
    inherited = set(_wrong_bounds(source).values())
    messages = [f"baked {place}: {error}" for place, error in wrong.items() if error not in inherited]
    return [Difference(message, "bounds") for message in messages[:MOST_LISTED]]


def _wrong_bounds(document: Document) -> dict[str, str]:
    """What is wrong, by accessor."""
    accessors = document.accessors
    if not len(ids := _position_accessors(document)):
        return {}
    declared = [document.declared.get(index, index) for index in ids.tolist()]
    items = [accessors.items[index] for index in declared]
    ends = [(item.get("min", []), item.get("max", [])) for item in items]
    stated = np.array([[end if len(end) == 3 else [np.nan] * 3 for end in pair] for pair in ends], float)
    is_normalized = np.array([form.normalized for form in accessors.formats])[accessors.format_id[ids]]
    for row in np.flatnonzero(is_normalized):
        stated[row] = accessors.format(ids[row]).to_float(stated[row])

    true = accessors.bounds(ids).transpose(1, 0, 2)
    allowed = BOUNDS_SHARE * np.ptp(true, axis=1).max(1) + BOUNDS_ROUNDING * np.abs(true).max((1, 2))
    is_right = np.abs(stated - true).max((1, 2)) <= allowed
    return {
        f"accessors[{declared[row]}]": f"min and max are {ends[row]}, but positions span {true[row].round(6).tolist()}"
        for row in np.flatnonzero(np.isfinite(allowed) & ~is_right).tolist()
    }


def _position_accessors(document: Document) -> Array:
    """Those of morph targets too. Empty ones have no bounds."""
    found: list[int] = []
    for attribute_set in document.primitives.attribute_sets:
        for name, accessors in zip(attribute_set.formats, attribute_set.accessors.T, strict=True):
            if name.rpartition(":")[2] == "POSITION":
                found += accessors.tolist()
    ids = distinct(ints(found))
    return np.asarray(ids[document.accessors.count[ids] > 0])
