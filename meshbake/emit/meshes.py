"""Gives each batch its geometry, as accessors of the output."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..gltf.append import INDICES, VERTICES, add_accessors, add_sparse_accessor, is_mostly_zero
from ..gltf.document import Document
from ..gltf.formats import UINT, USHORT, VEC3, VEC4, Format
from ..gltf.primitives import LINES, POINTS
from ..gltf.schema import Json
from ..plan.planner import BatchKind, Plan
from ..plan.vertex_layouts import PART_ID, PART_ID_FORMAT, row_layouts
from ..scene import transforms
from ..scene.geometry import Pool
from ..scene.table import Scene
from ..settings.engines import ENGINES
from ..support.arrays import Array, distinct, group, group_runs, lookup, members, offsets, owners, runs
from .merge import Copies, merge
from .rounding import Rounding, filtered, least, precision_classes
from .skins import joint_attributes, with_corners

SMALL_LIST = 1000  # indices. Small meshes often have the same ones, and then share them
MORPH_TARGET = re.compile(r"[0-9]+:")
MODES = {1: {"mode": POINTS}, 2: {"mode": LINES}, 3: {}}


def add_geometry(draft: Document, scene: Scene, plan: Plan, rounding: Rounding) -> list[Json]:
    """A primitive without a material for each batch; an empty one where the source's passes through.

    Batches with equal geometry get the same object.
    """
    draws = scene.draws
    geometries = scene.geometries
    lead = plan.first_rows
    primitives: list[Json] = [{}] * len(lead)
    colored = has_instance_colors(scene, plan)
    tinted = draws.tinted[lead] & ~colored
    restyled = (plan.kind == BatchKind.INSTANCED) & (
        tinted | (draws.palette_uv_set[lead] >= 0) | (plan.rows_per_instance > 1)
    )
    is_baked = (plan.kind == BatchKind.MERGED) | restyled

    shared = np.flatnonzero(~is_baked & (draws.geometry[lead] >= 0) & ~is_in_file_anyway(scene, plan))
    used = distinct(draws.geometry[lead[shared]])
    stored: dict[int, Json] = {}
    needs = np.empty(0)
    precision = np.zeros(len(used), np.int64)
    if rounding.is_on:
        rows = plan.rows[runs(plan.starts[shared], plan.counts[shared])]
        needs = least(rounding.shared[rows], draws.geometry[rows])[used]
        precision = (
            precision_classes(needs) + 4 * np.array([pool.ordered for pool in geometries.pools])[geometries.pool[used]]
        )
    for _, alike in members(group(geometries.layout[used], precision).ids):
        pool = geometries.gather(used[alike])
        pool = rounding.rounded(pool, needs[alike]) if rounding.is_on else pool
        stored |= dict(zip(used[alike].tolist(), add_pool(draft, pool), strict=True))
    for index, geometry in zip(shared.tolist(), draws.geometry[lead[shared]].tolist(), strict=True):
        primitives[index] = stored[geometry]

    baked = np.flatnonzero(is_baked)
    source_layout = np.where(colored, lookup(geometries.layout, draws.geometry[lead], -1), -1)
    keys = [plan.layout, plan.kind, draws.rig[lead] >= 0, source_layout]
    if rounding.is_on:
        is_merged = np.repeat(plan.kind == BatchKind.MERGED, plan.counts)[:, None]
        needs = np.where(is_merged, rounding.merged[plan.rows], rounding.shared[plan.rows])
        of_batch = least(needs, owners(plan.counts))
        needs = np.where(is_merged, needs, of_batch[owners(plan.counts)])
        keys += [precision_classes(of_batch), scene.traits.blended[draws.material[lead]]]
    for _, alike in members(group(*(key[baked] for key in keys)).ids):
        same, pool = _baked_pool(scene, plan, baked[alike], colored[baked[alike[0]]], rounding, needs)
        added = add_pool(draft, pool)
        for index, which in zip(baked[alike].tolist(), same.tolist(), strict=True):
            primitives[index] = added[which]
    return primitives


def is_in_file_anyway(scene: Scene, plan: Plan) -> Array:
    """Where all source data must stay, a part that is left whole on its node need not be stored a second time."""
    if not scene.keeps.unknown_extensions:
        return np.zeros(len(plan.kind), bool)
    fits = scene.graph.fits_limit(scene.options.vertex_limit)[scene.draws.primitive[plan.first_rows]]
    fits &= ~scene.draws.has_new_geometry[plan.first_rows]
    return np.asarray(fits & (plan.kind == BatchKind.LEFT))


def _baked_pool(
    scene: Scene, plan: Plan, batches: Array, colored: bool, rounding: Rounding, needs: Array
) -> tuple[Array, Pool]:
    """For batches of one layout and kind: the distinct meshes, and each batch's. The wheels of every truck are one."""
    layout = plan.layouts[plan.layout[batches[0]]]
    is_merged = plan.kind[batches[0]] == BatchKind.MERGED
    counts = (plan.counts if is_merged else plan.rows_per_instance)[batches]
    places = runs(plan.starts[batches], counts)
    batch = batches[owners(counts)]
    rows = plan.rows[places]
    draws = scene.draws.take(rows)
    if colored:  # the instances carry the tints
        draws.tint[:] = 1
        ids, layouts = row_layouts(scene, draws.take(np.arange(1)))
        layout = layouts[ids[0]]
    palette_sets = distinct(draws.palette_uv_set[draws.palette_uv_set >= 0]).tolist()
    constants = {f"TEXCOORD_{n}": draws.palette_uv * (draws.palette_uv_set == n)[:, None] for n in palette_sets}
    if is_rigged := draws.rig[0] >= 0:
        constants |= joint_attributes(scene.rigs, draws)
    if is_merged and scene.options.part_ids:
        layout = layout.with_formats({PART_ID: PART_ID_FORMAT})
        constants[PART_ID] = scene.draws.part[rows, None]
    matrices = (
        _batch_matrices(scene, plan, rows, batch) if is_merged else np.tile(transforms.IDENTITY, (len(rows), 1, 1))
    )
    columns = [draws.geometry, draws.rig, matrices.reshape(-1, 12), draws.tint, *constants.values()]
    same, first = group_runs(np.column_stack(columns + ([needs[places]] if rounding.is_on else [])), counts)
    starts = offsets(counts)[first]
    chosen = runs(starts, counts[first])
    copies = Copies(draws.geometry, matrices, draws.tint, constants).take(chosen)
    if rounding.is_on:  # part by part, so that the triangles of each stay together
        pool = merge(scene.geometries, copies, np.ones(len(chosen), np.int64), layout)
        pool = replace(pool, ordered=bool(scene.traits.blended[draws.material[0]]))
        pool = rounding.rounded(pool, needs[places[chosen]], batch[chosen] if is_merged else None).in_runs(
            counts[first]
        )
    else:
        pool = merge(scene.geometries, copies, counts[first], layout)
    return same, with_corners(pool, [scene.rigs[rig] for rig in draws.rig[starts]]) if is_rigged else pool


def has_instance_colors(scene: Scene, plan: Plan) -> Array:
    """Whether the tints of each batch travel as instance colours."""
    draws = scene.draws
    tinted = np.logical_or.reduceat(draws.tinted[plan.rows], plan.starts)
    can_vary = (draws.tint[plan.first_rows, 3] == 1) & (plan.rows_per_instance == 1)
    found: Array = (
        (plan.kind == BatchKind.INSTANCED) & tinted & can_vary & ENGINES[scene.options.engine].instance_colors
    )
    return found


def add_instances(draft: Document, scene: Scene, plan: Plan, rounding: Rounding) -> dict[int, Json]:
    """The instance attributes of each instanced batch."""
    batches = np.flatnonzero(plan.kind == BatchKind.INSTANCED)
    if not len(batches):
        return {}
    counts = (plan.counts // plan.rows_per_instance)[batches]
    owner = owners(counts)
    rows = plan.rows[plan.starts[batches][owner] + runs(0 * counts, counts) * plan.rows_per_instance[batches][owner]]
    translation, rotation, scale = transforms.decompose(_batch_matrices(scene, plan, rows, batches[owner]))
    scale[np.abs(scale - 1) < 5e-7] = 1  # what a float32 rotation leaves behind is not worth a column
    reach = lookup(scene.geometries.reach, scene.draws.geometry[plan.rows], 0)
    reach = np.maximum.reduceat(reach, plan.starts)[batches][owner]
    (translation, moving), (scale, scaling) = rounding.placed(rows, owner, reach, translation, scale)
    filters = {"TRANSLATION": moving, "SCALE": scaling}

    def varies(values: Array, default: tuple[int, ...]) -> Array:
        return np.bincount(owner, (values.astype(np.float32) != default).any(axis=1)) > 0

    attributes: dict[int, Json] = {batch: {} for batch in batches.tolist()}
    for name, values, form, needed in (
        ("TRANSLATION", translation, VEC3, counts > 0),
        ("ROTATION", rotation, VEC4, varies(rotation, (0, 0, 0, 1))),
        ("SCALE", scale, VEC3, varies(scale, (1, 1, 1))),
        ("_COLOR_0", scene.draws.tint[rows, :3], VEC3, has_instance_colors(scene, plan)[batches]),
        (PART_ID, scene.draws.part[rows], PART_ID_FORMAT, (counts > 0) & scene.options.part_ids),
    ):
        if needed.any():
            added = add_accessors(draft, values[needed[owner]], form, counts[needed])
            if found := filters.get(name):
                draft.filters[len(draft.buffers) - 1] = found[0], found[1][needed[owner]]
            for batch, accessor in zip(batches[needed].tolist(), added, strict=True):
                attributes[batch][name] = accessor
    return attributes


def add_pool(draft: Document, pool: Pool) -> list[Json]:
    attributes: dict[str, Sequence[int]] = {}
    for name, form in pool.layout.attributes:
        values, meshopt_filter = filtered(pool, name)
        bounded = name.endswith("POSITION")
        if MORPH_TARGET.match(name) and is_mostly_zero(values):
            chunks = np.split(values, pool.vertex_starts[1:])
            attributes[name] = [add_sparse_accessor(draft, chunk, form, bounded) for chunk in chunks]
            continue
        attributes[name] = add_accessors(draft, values, form, pool.vertex_counts, VERTICES, bounded)
        if meshopt_filter:
            draft.filters[len(draft.buffers) - 1] = meshopt_filter
    is_wide = pool.vertex_counts > 0xFFFF  # index 65535 restarts a strip, so 16 bits number one vertex fewer
    indices = np.empty(len(is_wide), np.int64)
    for wide, slots in members(is_wide.astype(np.int64)):
        values = pool.take(slots).indices
        counts = pool.index_counts[slots]
        same = np.arange(len(slots))
        if len(values) < SMALL_LIST * len(slots):
            same, first = group_runs(values, counts)
            values = values[runs(offsets(counts)[first], counts[first])]
            counts = counts[first]
        form = Format(UINT if wide else USHORT, "SCALAR")
        indices[slots] = add_accessors(draft, values, form, counts, INDICES).start + same
        if pool.layout.corners == 3:  # their corners may be rotated, unlike those of a kept mesh
            draft.filters[len(draft.buffers) - 1] = "TRIANGLES", values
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
