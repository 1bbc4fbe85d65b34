"""Gives each batch its geometry, as accessors of the output."""

from itertools import pairwise

import numpy as np

from ..arrays import Array, distinct, intern, members, offsets, owners, runs
from ..engines import ENGINES
from ..gltf.append import INDICES, VERTICES, add_accessors
from ..gltf.document import Document
from ..gltf.formats import UINT, USHORT, VEC3, VEC4, Format
from ..gltf.primitives import LINES, POINTS
from ..gltf.schema import Json
from ..scene import transforms
from ..scene.geometry import Pool, join_pools
from ..scene.table import Scene
from .bake import Copies, merge
from .plan import Kind, Plan

MODES = {1: {"mode": POINTS}, 2: {"mode": LINES}, 3: {}}


def add_geometry(draft: Document, scene: Scene, plan: Plan) -> list[Json]:
    """A primitive without a material for each batch; an empty one where the source's passes through.

    Batches with equal geometry get the same object.
    """
    draws, geometries, lead = scene.draws, scene.geometries, plan.first_rows
    primitives: list[Json] = [{}] * len(lead)
    recolored = (plan.kind == Kind.INSTANCED) & draws.tinted[lead] & ~has_instance_colors(scene, plan)
    is_baked = (plan.kind == Kind.MERGED) | recolored

    shared = np.flatnonzero(~is_baked & (draws.geometry[lead] >= 0))
    used = distinct(draws.geometry[lead[shared]])
    stored: dict[int, Json] = {}
    for _, alike in members(geometries.layout[used]):
        ids = used[alike]
        pools = [geometries.pools[pool].take(geometries.slot[ids[at]]) for pool, at in members(geometries.pool[ids])]
        stored |= dict(zip(ids.tolist(), add_pool(draft, join_pools(pools)), strict=True))
    for index, geometry in zip(shared.tolist(), draws.geometry[lead[shared]].tolist(), strict=True):
        primitives[index] = stored[geometry]

    baked = np.flatnonzero(is_baked)
    for layout, alike in members(plan.layout[baked]):
        batches = baked[alike]
        counts = np.where(recolored[batches], 1, plan.counts[batches])
        rows, batch = plan.rows[runs(plan.starts[batches], counts)], batches[owners(counts)]
        copies = Copies(draws.geometry[rows], _batch_matrices(scene, plan, rows, batch), draws.tint[rows])
        copies.matrix[recolored[batch]] = transforms.IDENTITY
        same, first = _equal_runs(copies, counts)
        copies = copies.take(runs(offsets(counts)[first], counts[first]))
        added = add_pool(draft, merge(geometries, copies, counts[first], plan.layouts[layout]))
        for index, which in zip(batches.tolist(), same.tolist(), strict=True):
            primitives[index] = added[which]
    return primitives


def has_instance_colors(scene: Scene, plan: Plan) -> Array:
    """Whether the tints of each batch travel as instance colours."""
    draws = scene.draws
    tinted = np.logical_or.reduceat(draws.tinted[plan.rows], plan.starts)
    opaque = draws.tint[plan.first_rows, 3] == 1
    found: Array = (plan.kind == Kind.INSTANCED) & tinted & opaque & ENGINES[scene.options.engine].instance_colors
    return found


def add_instances(draft: Document, scene: Scene, plan: Plan) -> dict[int, Json]:
    """The instance attributes of each instanced batch."""
    batches = np.flatnonzero(plan.kind == Kind.INSTANCED)
    if not len(batches):
        return {}
    counts = plan.counts[batches]
    rows, owner = plan.rows[runs(plan.starts[batches], counts)], owners(counts)
    translation, rotation, scale = transforms.decompose(_batch_matrices(scene, plan, rows, batches[owner]))

    def varies(values: Array, default: tuple[int, ...]) -> Array:
        return np.bincount(owner, (values.astype(np.float32) != default).any(axis=1)) > 0

    attributes: dict[int, Json] = {batch: {} for batch in batches.tolist()}
    for name, values, form, needed in (
        ("TRANSLATION", translation, VEC3, counts > 0),
        ("ROTATION", rotation, VEC4, varies(rotation, (0, 0, 0, 1))),
        ("SCALE", scale, VEC3, varies(scale, (1, 1, 1))),
        ("_COLOR_0", scene.draws.tint[rows, :3], VEC3, has_instance_colors(scene, plan)[batches]),
    ):
        if needed.any():
            added = add_accessors(draft, values[needed[owner]], form, counts[needed])
            for batch, accessor in zip(batches[needed].tolist(), added, strict=True):
                attributes[batch][name] = accessor
    return attributes


def add_pool(draft: Document, pool: Pool) -> list[Json]:
    attributes = {
        name: add_accessors(draft, pool.attributes[name], form, pool.vertex_counts, VERTICES, name.endswith("POSITION"))
        for name, form in pool.layout.attributes
    }
    is_wide = pool.vertex_counts > 0xFFFF  # index 65535 restarts a strip, so 16 bits number one vertex fewer
    indices = np.empty(len(is_wide), np.int64)
    for wide, slots in members(is_wide.astype(np.int64)):
        values = pool.indices if len(slots) == len(is_wide) else pool.take(slots).indices
        form = Format(UINT if wide else USHORT, "SCALAR")
        indices[slots] = add_accessors(draft, values, form, pool.index_counts[slots], INDICES)
    mode = MODES[pool.layout.corners]
    return [
        {"attributes": dict(zip(attributes, ids, strict=True)), "indices": index, **mode}
        for index, *ids in zip(indices.tolist(), *attributes.values(), strict=True)
    ]


def _batch_matrices(scene: Scene, plan: Plan, rows: Array, batch: Array) -> Array:
    """The rows' matrices relative to the nodes of their batches."""
    matrices: Array = scene.draws.matrix[rows]
    matrices[:, :, 3] -= plan.origin[batch]
    matrices[plan.mirrored[batch]] *= transforms.MIRROR[:, None]
    return matrices


def _equal_runs(copies: Copies, counts: Array) -> tuple[Array, Array]:
    """Groups the runs that would bake to the same mesh, such as the wheels of every truck."""
    table = np.column_stack([copies.geometry, copies.matrix.reshape(-1, 12), copies.tint])
    ends = (offsets(counts) * table.strides[0]).tolist()
    data = table.tobytes()
    same = intern(data[start:end] for start, end in pairwise(ends))[0]
    return same, np.unique(same, return_index=True)[1]
