"""Compresses the buffer views of a finished document with meshopt. Nothing is rounded here."""

from itertools import accumulate

import numpy as np

from ..gltf.append import INDICES
from ..gltf.document import Document
from ..gltf.extensions import KHR_MESHOPT, required
from ..gltf.meshoptimizer import encode_view
from ..gltf.prune import Pruner
from ..gltf.schema import Json
from ..support.arrays import Array, members
from ..support.threads import in_threads

DESCRIPTION_BYTES = 130  # what the extension adds to the JSON of a view
SMALL_VIEW = 2**17


def join_small_views(document: Document) -> Document:
    """Makes those of one kind one, since each would cost more JSON than data. Each view must hold only accessors."""
    draft = document.draft()
    accessors = document.accessors
    kinds = dict[object, list[tuple[int, Array]]]()
    for index, ids in members(accessors.view):
        if index >= 0 and (view := document.json["bufferViews"][index])["byteLength"] < SMALL_VIEW:
            name, _ = document.filters.get(view["buffer"], ("", None))
            key = view.get("target"), view.get("byteStride"), name, accessors.format_id[ids[0]]
            kinds.setdefault(key, []).append((index, ids))
    for alike in (alike for alike in kinds.values() if len(alike) > 1):
        views = [document.json["bufferViews"][i] for i, _ in alike]
        pieces = [document.view_bytes(i) for i, _ in alike]
        joined = draft.add_view(b"".join(pieces), **{k: views[0][k] for k in ("target", "byteStride") if k in views[0]})
        if filters := [document.filters[view["buffer"]] for view in views if view["buffer"] in document.filters]:
            draft.filters[len(draft.buffers) - 1] = filters[0][0], np.concatenate([rows for _, rows in filters])
        for (_, ids), start in zip(alike, accumulate(map(len, pieces), initial=0), strict=False):
            for index, offset in zip(ids.tolist(), (accessors.offset[ids] + start).tolist(), strict=True):
                draft.json["accessors"][index] = (
                    accessors.items[index] | {"bufferView": joined} | ({"byteOffset": offset} if offset else {})
                )
    pruner = Pruner(draft)
    pruner.remove("bufferViews")
    return pruner.finish()


def encode_meshopt(document: Document, name: str) -> Document:
    """The views that it packs hold their compressed bytes; the writer gives them their place in a fallback buffer."""
    draft = document.draft()
    accessors = document.accessors
    jobs = [(view, int(accessors.size[ids].max())) for view, ids in members(accessors.view) if view >= 0]
    for (index, _), found in zip(
        jobs, in_threads(lambda job: _packed(document, *job, name == KHR_MESHOPT), jobs), strict=True
    ):
        view = document.json["bufferViews"][index]
        if found and len(found[0]) + DESCRIPTION_BYTES < view["byteLength"]:
            draft.buffers.append(memoryview(found[0]))
            place = {"buffer": len(draft.buffers) - 1, "byteOffset": 0, "byteLength": len(found[0])}
            draft.json["bufferViews"][index] = (
                view | place | {"extensions": view.get("extensions", {}) | {name: found[1]}}
            )
    if len(draft.buffers) > len(document.buffers):
        draft.json |= required(draft.json, name)
    return draft


def _packed(document: Document, index: int, element_bytes: int, is_newer: bool) -> tuple[bytes, Json] | None:
    view = document.json["bufferViews"][index]
    data = document.view_bytes(index)
    stride = view.get("byteStride") or element_bytes
    is_indices = view.get("target") == INDICES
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
    return encode_view(rows, layout["mode"], is_newer), layout
