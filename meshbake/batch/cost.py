"""The one cost model: a draw call against bytes of GPU memory."""

import numpy as np

from ..arrays import Array, ints
from ..engines import ENGINES
from ..scene.table import Scene

INDEX_BYTES = 2
INSTANCE_BYTES = 64  # a matrix
# A bucket of nothing but copies takes one draw either way. It is instanced when that saves this share of a draw's
# worth: not for less, since instances need an extension, and some physics helpers ignore them.
WORTH_THE_EXTENSION = 1 / 8


def worth_own_draw(scene: Scene, geometry: Array, copies: Array, merged_stride: Array, bucket: Array) -> Array:
    """For groups of copies of one geometry: whether to share that geometry instead of merging the copies."""
    options, geometries = scene.options, scene.geometries
    vertices, index_bytes = geometries.vertices[geometry], INDEX_BYTES * geometries.corners[geometry]
    stride = ints(layout.stride for layout in geometries.layouts)[geometries.layout[geometry]]
    used = scene.draws.geometry
    share = copies / np.bincount(used[used >= 0])[geometry]  # other groups pay for the rest of the one stored copy
    stored = share * (vertices * stride + index_bytes) + (copies > 1) * copies * INSTANCE_BYTES
    saved = copies * (vertices * merged_stride + index_bytes) - stored
    chunks = copies * vertices / (options.max_vertices or np.inf)  # merged copies fill primitives, each a draw
    apart: Array = (saved > 0) & (saved + chunks * options.draw_cost > options.draw_cost)
    if ENGINES[options.engine].instancing:
        alone = np.bincount(bucket, ~apart)[bucket] == 1
        apart |= alone & (copies > 1) & (saved > WORTH_THE_EXTENSION * options.draw_cost)
    return apart
