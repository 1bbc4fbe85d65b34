"""Takes batches from merging, through the batch passes, into the accessors of the output."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..codecs.codec import Codec, Filtered
from ..gltf.append import INDICES, VERTICES, add_accessors, add_sparse_accessor, is_mostly_zero
from ..gltf.document import Document, MeshoptFilter
from ..gltf.formats import MOST_SHORT_VERTICES, index_format
from ..gltf.primitives import LINES, POINTS
from ..gltf.schema import Json
from ..scene.geometry import Pool
from ..support.arrays import Array, group_runs, members, offsets, runs
from .batch_passes import BATCH_PASSES
from .batches import HINT, BakeContext, Batches
from .merge import merge_batches

FEW_INDICES = 1000  # small meshes often have the same ones, and then share them
MORPH_TARGET = re.compile(r"[0-9]+:")
MODE_BY_CORNERS = {1: {"mode": POINTS}, 2: {"mode": LINES}, 3: {}}


class BatchGeometry(NamedTuple):
    # For each batch a primitive without a material, or an empty one where the source's passes through. Batches that
    # share a mesh have the same object.
    primitives: list[Json]
    face_origins: dict[int, Array]  # by batch, where its faces were reordered: their numbers before
    error: float  # the furthest that a batch pass moved a vertex


def add_geometry(draft: Document, context: BakeContext) -> BatchGeometry:
    primitives: list[Json] = [{}] * len(context.plan.counts)
    face_origins: dict[int, Array] = {}
    error = 0.0
    for batches in merge_batches(context):
        for batch_pass in BATCH_PASSES:
            batches = batch_pass(batches, context)
        meshes = _add_pool(draft, batches.pool, context.scene.codec)
        for number, mesh in zip(batches.numbers.tolist(), batches.mesh.tolist(), strict=True):
            primitives[number] = meshes[mesh]
        face_origins |= _face_origins(batches)
        error = max(error, batches.error)
    return BatchGeometry(primitives, face_origins, error)


def _face_origins(batches: Batches) -> dict[int, Array]:
    if batches.face_origins is None:
        return {}
    pool = batches.pool
    first_faces = pool.index_starts // pool.layout.corners
    of_mesh = np.split(batches.face_origins, first_faces[1:])
    pairs = zip(batches.numbers.tolist(), batches.mesh.tolist(), strict=True)
    return {number: of_mesh[mesh] - first_faces[mesh] for number, mesh in pairs}


def _add_pool(draft: Document, pool: Pool, codec: Codec) -> list[Json]:
    """A primitive for each geometry."""
    names = list(pool.layout.formats)
    columns = [_add_attribute(draft, pool, name, codec) for name in names]
    attributes = [dict(zip(names, accessors, strict=True)) for accessors in zip(*columns, strict=True)]
    indices = _add_indices(draft, pool).tolist()
    mode = MODE_BY_CORNERS[pool.layout.corners]
    return [{"attributes": own, "indices": index, **mode} for own, index in zip(attributes, indices, strict=True)]


def _add_attribute(draft: Document, pool: Pool, name: str, codec: Codec) -> Sequence[int]:
    """An accessor for each geometry."""
    form = pool.layout.formats[name]
    hint = pool.attributes.get(HINT + name)
    column = Filtered(pool.attributes[name]) if hint is None else codec.filtered(pool.attributes[name], hint)
    bounded = name.endswith("POSITION")
    if MORPH_TARGET.match(name) and is_mostly_zero(column.values):
        of_geometry = np.split(column.values, pool.vertex_starts[1:])
        return [add_sparse_accessor(draft, values, form, bounded) for values in of_geometry]
    accessors = add_accessors(draft, column.values, form, pool.vertex_counts, VERTICES, bounded)
    if column.filter:
        draft.filter_last_view(column.filter)
    return accessors


def _add_indices(draft: Document, pool: Pool) -> Array:
    """An accessor for each geometry."""
    accessors = np.empty(len(pool.vertex_counts), np.int64)
    is_wide = pool.vertex_counts > MOST_SHORT_VERTICES
    for _, slots in members(is_wide.astype(np.int64)):
        values = pool.take(slots).indices
        counts = pool.index_counts[slots]
        list_ids = np.arange(len(slots))
        if len(values) < FEW_INDICES * len(slots):
            list_ids, first = group_runs(values, counts)
            values = values[runs(offsets(counts)[first], counts[first])]
            counts = counts[first]
        form = index_format(pool.vertex_counts[slots[0]])
        accessors[slots] = add_accessors(draft, values, form, counts, INDICES).start + list_ids
        if pool.layout.corners == 3:  # their corners may be rotated, unlike those of a kept mesh
            draft.filter_last_view(MeshoptFilter("TRIANGLES", values))
    return accessors
