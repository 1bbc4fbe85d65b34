"""Adds arrays to a draft document as accessors."""

import numpy as np

from ..support.arrays import Array, bounds, offsets
from .document import Document
from .formats import Format, index_format
from .schema import Json

# The targets of a buffer view.
VERTICES = 34962
INDICES = 34963

# What a sparse accessor takes beside its values.
SPARSE_JSON_BYTES = 250
SPARSE_INDEX_BYTES = 4


def add_accessors(
    draft: Document, values: Array, form: Format, counts: Array, target: int | None = None, bounded: bool = False
) -> range:
    """One accessor for each non-empty run of a (V, width) array. They share a view, which does not copy the array.

    `bounded` gives each its `min` and `max`.
    """
    rows = np.ascontiguousarray(values, form.dtype).reshape(-1, form.width)
    row_bytes = form.stride if target == VERTICES else form.size
    common = {"bufferView": _add_rows(draft, rows, row_bytes, target), **form.as_json()}
    starts = offsets(counts)[:-1]
    runs = zip((starts * row_bytes).tolist(), counts.tolist(), strict=True)
    added = [{**common, "byteOffset": offset, "count": count} for offset, count in runs]
    del added[0]["byteOffset"]  # 0 is the default
    if bounded:
        lows, highs = _finite_bounds(rows, starts)
        for accessor, low, high in zip(added, lows, highs, strict=True):
            accessor["min"] = low
            accessor["max"] = high
    accessors = draft.json.setdefault("accessors", [])
    first = len(accessors)
    accessors += added
    return range(first, len(accessors))


def add_accessor(draft: Document, values: Array, form: Format, target: int | None = None, bounded: bool = False) -> int:
    return add_accessors(draft, values, form, np.array([len(values)]), target, bounded).start


def replace_attribute(draft: Document, index: int, values: Array, form: Format, bounded: bool) -> None:
    """Puts a new vertex attribute in the slot of an accessor."""
    add_accessor(draft, values, form, VERTICES, bounded)
    draft.json["accessors"][index] = draft.json["accessors"].pop()


def is_mostly_zero(values: Array) -> bool:
    """Whether a (V, width) array takes less than half the bytes as a sparse accessor, its longer JSON included."""
    row_bytes = values[:1].nbytes
    sparse_bytes = values.any(axis=1).sum() * (row_bytes + SPARSE_INDEX_BYTES) + SPARSE_JSON_BYTES
    return bool(2 * sparse_bytes < values.nbytes)


def add_sparse_accessor(draft: Document, values: Array, form: Format, bounded: bool) -> int:
    """Stores only the rows that are not zero."""
    values = np.ascontiguousarray(values, form.dtype)
    accessor: Json = {"componentType": form.component, "type": form.type, "count": len(values)} | form.as_json()
    if bounded:
        accessor |= min_and_max(values)
    rows = np.flatnonzero(values.any(axis=1))
    if len(rows):
        index_form = index_format(len(values))
        indices = draft.add_view(rows.astype(index_form.dtype).tobytes())
        accessor["sparse"] = {
            "count": len(rows),
            "indices": {"bufferView": indices, "componentType": index_form.component},
            "values": {"bufferView": draft.add_view(values[rows].tobytes())},
        }
    return draft.add("accessors", accessor)


def min_and_max(values: Array) -> Json:
    """Those fields of an accessor with these (V, width) values."""
    lows, highs = _finite_bounds(values, starts=np.array([0]))
    return {"min": lows[0], "max": highs[0]}


def _add_rows(draft: Document, rows: Array, row_bytes: int, target: int | None) -> int:
    """A view in which each row is padded to that size."""
    data = rows.view(np.uint8)
    if padding := row_bytes - data.shape[1]:
        data = np.pad(data, [(0, 0), (0, padding)])
    fields = {} if target is None else {"target": target}
    if target == VERTICES:
        fields["byteStride"] = row_bytes
    return draft.add_view(data.reshape(-1).data.toreadonly(), **fields)


def _finite_bounds(rows: Array, starts: Array) -> tuple[list[list[float]], list[list[float]]]:
    """The bounds of each run as JSON can hold them: NaN and infinite values are left out."""
    low, high = bounds(rows, starts)
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        finite = np.where(np.isfinite(rows), rows, np.nan)
        low = np.nan_to_num(np.fmin.reduceat(finite, starts))
        high = np.nan_to_num(np.fmax.reduceat(finite, starts))
    return low.tolist(), high.tolist()
