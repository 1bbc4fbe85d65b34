"""From a plan to its batches' meshes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..plan.planner import BatchKind, Plan
from ..plan.vertex_layouts import PART_ID, PART_ID_FORMAT, row_layouts
from ..scene import transforms
from ..scene.geometry import Layout
from ..scene.table import Draws, Scene
from ..support.arrays import Array, distinct, group, group_runs, lookup, members, offsets, owners, runs
from .batches import BakeContext, Batches, Segments
from .instances import batch_matrices, has_instance_colors
from .merge_geometry import Placements, merge_geometry
from .precision import Precision
from .skins import joint_attributes


def merge_batches(context: BakeContext) -> Iterator[Batches]:
    """Every batch that gets new accessors. They come a layout at a time, so that only those are unrounded at once."""
    scene = context.scene
    plan = context.plan
    draws = scene.draws
    first_rows = plan.first_rows
    has_colors = has_instance_colors(scene, plan)
    tints_vertices = draws.tinted[first_rows] & ~has_colors
    changes_vertices = tints_vertices | (draws.palette_uv_set[first_rows] >= 0) | (plan.rows_per_instance > 1)
    is_baked = (plan.kind == BatchKind.MERGED) | ((plan.kind == BatchKind.INSTANCED) & changes_vertices)
    yield from _unbaked_batches(context, np.flatnonzero(~is_baked & ~passes_through(scene, plan)))
    yield from _baked_batches(context, np.flatnonzero(is_baked), has_colors)


def passes_through(scene: Scene, plan: Plan) -> Array:
    """Whether each batch is written with the accessors of its source primitive."""
    draws = scene.draws
    rows = plan.first_rows
    is_untouched: Array = draws.geometry[rows] < 0
    if not scene.keeps.unknown_extensions:
        return is_untouched
    # All source data must stay, so a part that is left whole on its node need not be stored a second time.
    fits = scene.graph.fits_limit(scene.options.vertex_limit)[draws.primitive[rows]]
    is_left_whole = (plan.kind == BatchKind.LEFT) & fits & ~draws.has_new_geometry[rows]
    return np.asarray(is_untouched | is_left_whole)


def _unbaked_batches(context: BakeContext, numbers: Array) -> Iterator[Batches]:
    """Batches that draw a geometry of the scene as it is, on their own node or as instances."""
    plan = context.plan
    geometries = context.scene.geometries
    draws = context.scene.draws
    used, mesh = np.unique(draws.geometry[plan.first_rows[numbers]], return_inverse=True)
    keys = [geometries.layout[used]]
    precision = None
    if context.precision:
        rows = plan.rows[runs(plan.starts[numbers], plan.counts[numbers])]
        precision = context.precision.in_mesh.take(rows).finest_by(draws.geometry[rows]).take(used)
        is_ordered = np.array([pool.ordered for pool in geometries.pools])[geometries.pool[used]]
        keys += [precision.format_class(), is_ordered]

    for _, alike in members(group(*keys).ids[mesh]):
        meshes, own_mesh = np.unique(mesh[alike], return_inverse=True)
        pool = geometries.gather(used[meshes])
        batches = Batches(numbers[alike], own_mesh, pool)
        if precision is not None:
            one_each = np.ones(len(meshes), np.int64)
            segments = Segments(one_each, pool.vertex_counts, pool.index_counts, precision.take(meshes))
            batches = replace(batches, to_round=segments)
        yield batches


def _baked_batches(context: BakeContext, numbers: Array, has_colors: Array) -> Iterator[Batches]:
    """Batches that get new vertices: the merged ones, and instanced props that are tinted, folded or joined."""
    scene = context.scene
    plan = context.plan
    draws = scene.draws
    first_rows = plan.first_rows
    source_layout = lookup(scene.geometries.layout, draws.geometry[first_rows], -1)
    keys = [plan.layout, plan.kind, draws.rig[first_rows] >= 0, np.where(has_colors, source_layout, -1)]
    precision = None
    if context.precision:
        batch = owners(plan.counts)
        is_merged = plan.kind[batch] == BatchKind.MERGED
        own = context.precision.in_anchor.take(plan.rows).where(is_merged, context.precision.in_mesh.take(plan.rows))
        of_batch = own.finest_by(batch)
        precision = own.where(is_merged, of_batch.take(batch))  # all instances draw the one mesh
        keys += [of_batch.format_class(), scene.traits.blended[draws.material[first_rows]]]

    for _, alike in members(group(*(key[numbers] for key in keys)).ids):
        yield _merge(scene, plan, numbers[alike], has_colors[numbers[alike[0]]], precision)


def _merge(scene: Scene, plan: Plan, numbers: Array, has_colors: bool, precision: Precision | None) -> Batches:
    """For batches of one layout and kind. `precision` has an entry for each of `plan.rows`."""
    is_merged = plan.kind[numbers[0]] == BatchKind.MERGED
    counts = (plan.counts if is_merged else plan.rows_per_instance)[numbers]
    places = runs(plan.starts[numbers], counts)
    batch = numbers[owners(counts)]
    rows = plan.rows[places]
    draws = scene.draws.take(rows)

    layout = plan.layouts[plan.layout[numbers[0]]]
    if has_colors:  # the instances carry the tints
        draws.tint[:] = 1
        layout = _first_layout(scene, draws)
    constants = _constant_attributes(scene, draws)
    if is_merged and scene.options.part_ids:
        layout = layout.with_formats({PART_ID: PART_ID_FORMAT})
        constants[PART_ID] = scene.draws.part[rows, None]
    if is_merged:
        matrices = batch_matrices(scene, plan, rows, batch)
    else:
        matrices = np.tile(transforms.IDENTITY, (len(rows), 1, 1))

    # Batches whose rows are equal in all of these share a mesh.
    columns = [draws.geometry, draws.rig, matrices.reshape(-1, 12), draws.tint, *constants.values()]
    if precision is not None:
        columns += precision.take(places)
    meshes = group_runs(np.column_stack(columns), counts)
    starts = offsets(counts)[meshes.first]
    counts = counts[meshes.first]
    chosen = runs(starts, counts)

    placements = Placements(draws.geometry, matrices, draws.tint, constants).take(chosen)
    pool = merge_geometry(scene.geometries, placements, counts, layout)
    is_blended = scene.traits.blended[draws.material[starts]].any()
    rigs = tuple(scene.rigs[rig] for rig in draws.rig[starts].tolist() if rig >= 0)
    batches = Batches(numbers, meshes.ids, replace(pool, ordered=bool(is_blended)), rigs=rigs)
    if precision is None:
        return batches
    segments = Segments(
        per_mesh=counts,
        vertex_counts=scene.geometries.vertices[placements.geometry],
        index_counts=scene.geometries.corners[placements.geometry],
        precision=precision.take(places[chosen]),
        batch=batch[chosen] if is_merged else None,
    )
    return replace(batches, to_round=segments)


def _first_layout(scene: Scene, draws: Draws) -> Layout:
    ids, layouts = row_layouts(scene, draws.take(np.arange(1)))
    return layouts[int(ids[0])]


def _constant_attributes(scene: Scene, draws: Draws) -> dict[str, Array]:
    """The attributes that have one value for a whole row: its place in a palette, and its joint."""
    constants = {}
    for uv_set in distinct(draws.palette_uv_set[draws.palette_uv_set >= 0]).tolist():
        constants[f"TEXCOORD_{uv_set}"] = draws.palette_uv * (draws.palette_uv_set == uv_set)[:, None]
    if draws.rig[0] >= 0:
        constants |= joint_attributes(scene.rigs, draws)
    return constants
