"""The batch pass that rounds vertices for the codec.

Positions go onto a grid whose step is a power of two, in the space that they are stored in. Vertices that were equal
in two batches of one anchor therefore stay equal, and no transform has to change. The codec picks the formats. Each
piece is then welded again by itself, so that its faces stay together. Batches with an exact piece stay as they are.
"""

from dataclasses import replace

import numpy as np

from ..codecs.codec import Codec, Stored
from ..gltf.formats import FLOAT
from ..scene.geometry import Pool
from ..scene.welding import weld_pool
from ..support.arrays import Array, mask, offsets, owners
from .batches import HINT, Batches, Context, Pieces
from .precision import Precision


def round_vertices(batches: Batches, context: Context) -> Batches:
    pieces = batches.to_round
    if not context.precision or not pieces or not pieces.precision.step.all():
        return replace(batches, to_round=None)
    codec = context.scene.codec
    pool = _in_pieces(batches.pool, pieces)

    step = _for_each_vertex(pieces.precision.step, pool)
    if context.precision.seams and pieces.batch is not None:
        step = context.precision.seams.steps(pool, pieces.batch, step)
    exact = pool.floats("POSITION")
    positions = codec.store_positions(exact, step)
    moved = (positions.values - exact) / _for_each_vertex(pieces.precision.unit, pool)
    error = float(np.einsum("vi,vi->v", moved, moved).max()) ** 0.5

    others = _other_attributes(pool, codec, pieces.precision, context.precision.is_asked_for)
    pool = _with_attributes(pool, {"POSITION": positions} | others)
    # Vertices that no face uses hold the bounds of a skin or of a blended mesh, and a weld would drop them.
    if mask(len(exact), pool.pool_indices()).all():
        pool = weld_pool(pool, for_size=True)
    if len(pool.vertex_counts) > len(pieces.per_mesh):
        pool = pool.in_runs(pieces.per_mesh)
    return replace(batches, pool=pool, to_round=None, error=max(batches.error, error))


def _in_pieces(pool: Pool, pieces: Pieces) -> Pool:
    """The same vertices, with a geometry for each piece."""
    if len(pieces.vertex_counts) == len(pool.vertex_counts):
        return pool
    base_vertex = offsets(pieces.vertex_counts)[:-1] - pool.vertex_starts[owners(pieces.per_mesh)]
    indices = pool.indices - np.repeat(base_vertex.astype(pool.indices.dtype), pieces.index_counts)
    return replace(pool, vertex_counts=pieces.vertex_counts, indices=indices, index_counts=pieces.index_counts)


def _for_each_vertex(of_piece: Array, pool: Pool) -> Array:
    """(V, 1)"""
    return np.repeat(of_piece, pool.vertex_counts)[:, None]


def _other_attributes(pool: Pool, codec: Codec, precision: Precision, is_asked_for: bool) -> dict[str, Stored]:
    stored = {}
    for name, form in pool.layout.attributes:
        values = pool.attributes[name]
        semantic = name.partition("_")[0]
        if name in ("NORMAL", "TANGENT"):
            stored[name] = codec.store_directions(np.nan_to_num(form.to_float(values)), precision.direction_bits())
        elif semantic == "COLOR":
            stored[name] = codec.store_colors(Stored(values, form), is_asked_for)
        elif semantic == "TEXCOORD" and form.component == FLOAT and np.isfinite(values).all():
            stored[name] = codec.store_uvs(name, values, _for_each_vertex(precision.uv_step, pool), is_asked_for)
    return stored


def _with_attributes(pool: Pool, stored: dict[str, Stored]) -> Pool:
    layout = pool.layout.with_formats({name: each.format for name, each in stored.items()})
    values = {name: each.values for name, each in stored.items()}
    hints = {HINT + name: each.hint for name, each in stored.items() if each.hint is not None}
    return replace(pool, layout=layout, attributes=pool.attributes | values | hints)
