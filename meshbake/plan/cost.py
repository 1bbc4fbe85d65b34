"""The one cost model: a draw call against bytes of GPU memory."""

import numpy as np

from ..scene.table import Draws, Scene
from ..settings.engines import ENGINES
from ..settings.options import Options
from ..support.arrays import Array, mask

INDEX_BYTES = 2
INSTANCE_BYTES = 64  # a matrix
# A bucket of nothing but copies takes one draw either way. It is instanced when that saves this share of a draw's
# worth: not for less, since instances need an extension, and some physics helpers ignore them.
WORTH_THE_EXTENSION = 1 / 8
TRIANGLE_BYTES = 36  # what drawing a triangle out of view costs, in the same coin
LEAST_SAVING = 6_000  # that a spare draw is spent on
FEWEST_CELLS = 12  # with fewer, a camera sees nearly all anyway


def worth_a_spare_draw(saved: Array, spare_draws: int) -> Array:
    """For a small download: which of these savings, in bytes, get one of the few draws that are set aside for it."""
    best = np.argsort(-saved, kind="stable")[:spare_draws]
    return mask(len(saved), best[saved[best] > LEAST_SAVING])


def least_shared(options: Options) -> float:
    """The fewest bytes that instancing must save."""
    return min(WORTH_THE_EXTENSION * options.draw_cost, LEAST_SAVING if options.is_compressing else np.inf)


def sharing(
    scene: Scene, draws: Draws, groups: Array, copies: Array, merged_stride: Array, bucket: Array
) -> tuple[Array, Array]:
    """Whether each group of copies should share its geometry instead of merging, and whether that is worth a draw.

    `groups` and `merged_stride` have an entry for each row, `copies` and `bucket` for each group.
    """
    options = scene.options
    geometries = scene.geometries
    geometry = draws.geometry
    vertices = geometries.vertices[geometry]
    index_bytes = INDEX_BYTES * geometries.corners[geometry]
    used = scene.draws.geometry
    size = geometries.vertex_bytes[geometry] + index_bytes
    stored = size / np.bincount(used[used >= 0])[geometry]  # its share of the one copy
    saved = (
        np.bincount(groups, vertices * merged_stride + index_bytes - stored) - (copies > 1) * copies * INSTANCE_BYTES
    )
    # Merged copies fill primitives, each of them a draw, unless the whole bucket fits in one.
    chunks = np.bincount(groups, vertices) / options.vertex_limit
    chunks *= np.bincount(bucket, chunks)[bucket] > 1
    heavy = (saved > 0.5) & (saved + chunks * options.draw_cost > options.draw_cost)
    heavy |= (saved > 0.5) & (np.bincount(groups, draws.stays_instanced) > 0)
    if options.is_compressing:
        heavy |= worth_a_spare_draw(saved * (~heavy & (copies > 1)), options.spare_draws)
    alone = (np.bincount(bucket, ~heavy)[bucket] == 1) & ENGINES[options.engine].instancing
    return heavy | (alone & (copies > 1) & (saved > least_shared(options))), heavy


def culling_cells(triangles: Array, options: Options) -> Array:
    """Into how many batches to cut instanced batches of this many triangles, so that some can be culled."""
    if not ENGINES[options.engine].culls_instances:
        return np.ones(len(triangles))
    cells = triangles / max(options.draw_cost / TRIANGLE_BYTES, 1000)
    return np.where(cells < FEWEST_CELLS, 1, np.ceil(np.minimum(cells, 6 * np.sqrt(cells))))
