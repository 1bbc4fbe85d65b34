"""The batch pass that rounds vertices for the codec.

Positions go onto a grid whose step is a power of two, in the space that they are stored in. Vertices that were equal
in two batches of one anchor therefore stay equal, and no transform has to change. The codec picks the formats. Each
segment is then welded again by itself, so that its faces stay together. Batches with an exact segment stay as they are.
"""

from dataclasses import replace

import numpy as np

from ..codecs.codec import Codec, StoredAttribute
from ..gltf.formats import FLOAT
from ..scene.geometry import Pool
from ..scene.welding import weld_pool
from ..support.arrays import Array, mask, offsets, owners
from .batches import BakeContext, Batches, Segments, with_attributes
from .precision import Precision


def round_vertices(batches: Batches, context: BakeContext) -> Batches:
    segments = batches.to_round
    if not context.precision or not segments or not segments.precision.step.all():
        return replace(batches, to_round=None)
    codec = context.scene.codec
    pool = _in_segments(batches.pool, segments)

    step = _for_each_vertex(segments.precision.step, pool)
    if context.precision.seams and segments.batch is not None:
        step = context.precision.seams.steps(pool, segments.batch, step)
    exact = pool.floats("POSITION")
    positions = codec.store_positions(exact, step)
    moved = (positions.values - exact) / _for_each_vertex(segments.precision.unit, pool)
    error = float(np.einsum("vi,vi->v", moved, moved).max()) ** 0.5

    others = _other_attributes(pool, codec, segments.precision, context.precision.is_asked_for)
    pool = with_attributes(pool, {"POSITION": positions} | others)
    # Vertices that no face uses hold the bounds of a skin or of a blended mesh, and a weld would drop them.
    if mask(len(exact), pool.pool_indices()).all():
        pool = weld_pool(pool, for_size=True)
    if len(pool.vertex_counts) > len(segments.per_mesh):
        pool = pool.in_runs(segments.per_mesh)
    return replace(batches, pool=pool, to_round=None, error=max(batches.error, error))


def _in_segments(pool: Pool, segments: Segments) -> Pool:
    """The same vertices, with a geometry for each segment."""
    if len(segments.vertex_counts) == len(pool.vertex_counts):
        return pool
    base_vertex = offsets(segments.vertex_counts)[:-1] - pool.vertex_starts[owners(segments.per_mesh)]
    indices = pool.indices - np.repeat(base_vertex.astype(pool.indices.dtype), segments.index_counts)
    return replace(pool, vertex_counts=segments.vertex_counts, indices=indices, index_counts=segments.index_counts)


def _for_each_vertex(of_segment: Array, pool: Pool) -> Array:
    """(V, 1)"""
    return np.repeat(of_segment, pool.vertex_counts)[:, None]


def _other_attributes(pool: Pool, codec: Codec, precision: Precision, is_asked_for: bool) -> dict[str, StoredAttribute]:
    stored = {}
    for name, form in pool.layout.attributes:
        values = pool.attributes[name]
        semantic = name.partition("_")[0]
        if name in ("NORMAL", "TANGENT"):
            stored[name] = codec.store_directions(np.nan_to_num(form.to_float(values)), precision.direction_bits())
        elif semantic == "COLOR":
            stored[name] = codec.store_colors(StoredAttribute(values, form), is_asked_for)
        elif semantic == "TEXCOORD" and form.component == FLOAT and np.isfinite(values).all():
            stored[name] = codec.store_uvs(name, values, _for_each_vertex(precision.uv_step, pool), is_asked_for)
    return stored
