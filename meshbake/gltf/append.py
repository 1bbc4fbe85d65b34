"""Adds arrays to a draft document as accessors."""

import numpy as np

from ..support.arrays import Array, bounds, offsets
from .document import Document
from .formats import UINT, USHORT, Format
from .schema import Json

VERTICES = 34962
INDICES = 34963
SPARSE_JSON_BYTES = 250


def add_accessors(
    draft: Document, values: Array, form: Format, counts: Array, target: int | None = None, bounded: bool = False
) -> range:
    """One accessor for each non-empty run of a (V, width) array. They share a view, which does not copy the array."""
    rows = np.ascontiguousarray(values, form.dtype).reshape(-1, form.width)
    starts = offsets(counts)[:-1]
    fields = {} if target is None else {"target": target}
    data = rows.view(np.uint8)
    if target == VERTICES:
        fields["byteStride"] = form.stride
        data = np.pad(data, [(0, 0), (0, form.stride - form.size)]) if form.stride > form.size else data
    shared: Json = {
        "bufferView": draft.add_view(data.reshape(-1).data.toreadonly(), **fields),
        "componentType": form.component,
        "type": form.type,
    }
    if form.normalized:
        shared["normalized"] = True
    places = zip((starts * data.shape[1]).tolist(), counts.tolist(), strict=True)
    added = [{**shared, "byteOffset": start, "count": count} for start, count in places]
    del added[0]["byteOffset"]
    if bounded:
        for accessor, low, high in zip(added, *finite_bounds(rows, starts), strict=True):
            accessor["min"] = low
            accessor["max"] = high
    accessors = draft.json.setdefault("accessors", [])
    accessors += added
    return range(len(accessors) - len(added), len(accessors))


def add_accessor(draft: Document, values: Array, form: Format, target: int | None = None, bounded: bool = False) -> int:
    return add_accessors(draft, values, form, np.array([len(values)]), target, bounded)[0]


def replace_attribute(draft: Document, index: int, values: Array, form: Format, bounded: bool) -> None:
    """Puts a new vertex attribute in the slot of an accessor."""
    add_accessor(draft, values, form, VERTICES, bounded)
    draft.json["accessors"][index] = draft.json["accessors"].pop()


def is_mostly_zero(values: Array) -> bool:
    """Whether a (V, width) array takes less than half the bytes as a sparse accessor, its longer JSON included."""
    row_bytes = values[:1].nbytes
    return bool(2 * (values.any(axis=1).sum() * (row_bytes + 4) + SPARSE_JSON_BYTES) < values.nbytes)


def add_sparse_accessor(draft: Document, values: Array, form: Format, bounded: bool) -> int:
    """Stores only the rows that are not zero."""
    values = np.ascontiguousarray(values, form.dtype)
    accessor: Json = {"componentType": form.component, "type": form.type, "count": len(values)}
    if form.normalized:
        accessor["normalized"] = True
    if bounded:
        (accessor["min"],), (accessor["max"],) = finite_bounds(values, np.array([0]))
    if len(places := np.flatnonzero(values.any(axis=1))):
        place = Format(UINT if len(values) > 0xFFFF else USHORT, "SCALAR")
        indices = draft.add_view(places.astype(place.dtype).tobytes())
        accessor["sparse"] = {
            "count": len(places),
            "indices": {"bufferView": indices, "componentType": place.component},
            "values": {"bufferView": draft.add_view(values[places].tobytes())},
        }
    return draft.add("accessors", accessor)


def finite_bounds(rows: Array, starts: Array) -> tuple[list[list[float]], list[list[float]]]:
    """Bounds as JSON can hold them: NaN and infinite values are left out."""
    low, high = bounds(rows, starts)
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        known = np.where(np.isfinite(rows), rows, np.nan)
        low, high = (np.nan_to_num(pick.reduceat(known, starts)) for pick in (np.fmin, np.fmax))
    return low.tolist(), high.tolist()
