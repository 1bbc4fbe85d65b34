"""Compresses the buffer views of a finished document with EXT_meshopt_compression. Nothing is rounded here."""

import numpy as np

from ..arrays import Array, members
from ..threads import in_threads
from .append import INDICES
from .document import Document
from .extensions import MESHOPT, required
from .meshoptimizer import encode_view
from .schema import Json

DESCRIPTION_BYTES = 130  # what the extension adds to the JSON of a view


def encode_meshopt(document: Document) -> Document:
    """The views that it packs hold their compressed bytes; the writer gives them their place in a fallback buffer."""
    draft, accessors = document.draft(), document.accessors
    jobs = [(view, int(accessors.size[ids].max())) for view, ids in members(accessors.view) if view >= 0]
    for (index, _), found in zip(jobs, in_threads(lambda job: _packed(document, *job), jobs), strict=True):
        view = document.json["bufferViews"][index]
        if found and len(found[0]) + DESCRIPTION_BYTES < view["byteLength"]:
            draft.buffers.append(memoryview(found[0]))
            place = {"buffer": len(draft.buffers) - 1, "byteOffset": 0, "byteLength": len(found[0])}
            draft.json["bufferViews"][index] = (
                view | place | {"extensions": view.get("extensions", {}) | {MESHOPT[0]: found[1]}}
            )
    if len(draft.buffers) > len(document.buffers):
        draft.json |= required(draft.json, MESHOPT[0])
    return draft


def _packed(document: Document, index: int, element_bytes: int) -> tuple[bytes, Json] | None:
    view, data = document.json["bufferViews"][index], document.view_bytes(index)
    stride, is_indices = view.get("byteStride") or element_bytes, view.get("target") == INDICES
    if not len(data) or len(data) % stride or (stride not in (2, 4) if is_indices else stride % 4 or stride > 256):
        return None
    layout: Json = {
        "byteStride": stride,
        "count": len(data) // stride,
        "mode": "INDICES" if is_indices else "ATTRIBUTES",
    }
    rows: Array = (
        np.frombuffer(data, f"<u{stride}") if is_indices else np.frombuffer(data, np.uint8).reshape(-1, stride)
    )
    if view["buffer"] in document.filters:
        name, rows = document.filters[view["buffer"]]
        layout["mode" if is_indices else "filter"] = name
    return encode_view(rows, layout["mode"]), layout
