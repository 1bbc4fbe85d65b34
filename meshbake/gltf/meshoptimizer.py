"""The one door to the meshoptimizer library. It trusts its input, so every call is checked first."""

import meshopt
import numpy as np

from ..arrays import Array
from .schema import Json


def decode_view(data: memoryview, layout: Json) -> memoryview:
    """Raises ValueError or RuntimeError when the data is damaged."""
    count, stride = layout["count"], layout["byteStride"]
    if count == 0:
        return memoryview(b"")
    decoded: Array = meshopt.decode_gltf_buffer(bytes(data), count, stride, layout["mode"], layout.get("filter"))
    return decoded.reshape(-1).view(np.uint8).data.toreadonly()


def reorder(indices: Array, vertices: int, for_cache: bool) -> tuple[Array, Array]:
    """Numbers the vertices in order of first use, after sorting triangles for the vertex cache if asked.

    Returns the new indices, and the old number of each vertex that is still used.
    """
    if indices.max() >= vertices:
        raise IndexError("an index is past the vertices")
    renumbered, new_number, used = meshopt.reorder_mesh(indices.astype(np.uint32, copy=False), for_cache, False)
    old = np.flatnonzero(new_number < used)
    order = np.empty(used, np.int64)
    order[new_number[old]] = old
    return renumbered, order
