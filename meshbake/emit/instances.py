"""Writes the attributes of EXT_mesh_gpu_instancing."""

from typing import NamedTuple

import numpy as np

from ..codecs.codec import Filtered
from ..gltf.append import add_accessors
from ..gltf.document import Document
from ..gltf.formats import VEC3, VEC4, Format
from ..gltf.quantization import ERROR_PER_STEP, power_below
from ..gltf.schema import Json
from ..plan.planner import BatchKind, Plan
from ..plan.vertex_layouts import PART_ID, PART_ID_FORMAT
from ..scene import transforms
from ..scene.table import Scene
from ..support.arrays import Array, lookup, owners, runs
from .batches import BakeContext
from .precision import least_by

SCALE_NOISE = 5e-7  # what a float32 rotation leaves behind in a scale, which is not worth an attribute
COARSEST_SCALE_STEP = 2.0**-11  # relative: an uneven error in a scale turns normals
ATTRIBUTE_SHARE = 1 / 4  # of the tolerance, for the translation and for the scale. The mesh has the other half


class InstanceAttributes(NamedTuple):
    attributes: dict[int, Json]  # by batch
    error: float  # the furthest that rounding moved a vertex of theirs


class Rounded(NamedTuple):
    translation: Filtered
    scale: Filtered
    error: float = 0


def add_instances(draft: Document, context: BakeContext) -> InstanceAttributes:
    scene = context.scene
    plan = context.plan
    batches = np.flatnonzero(plan.kind == BatchKind.INSTANCED)
    attributes: dict[int, Json] = {batch: {} for batch in batches.tolist()}
    if not len(batches):
        return InstanceAttributes(attributes, error=0)
    counts = (plan.counts // plan.rows_per_instance)[batches]
    owner = owners(counts)
    batch = batches[owner]
    number_in_batch = runs(np.zeros_like(counts), counts)
    rows = plan.rows[plan.starts[batch] + number_in_batch * plan.rows_per_instance[batch]]
    translation, rotation, scale = transforms.decompose(batch_matrices(scene, plan, rows, batch))
    scale[np.abs(scale - 1) < SCALE_NOISE] = 1
    rounded = _rounded(context, rows, batch, translation, scale)

    def differs_from(default: tuple[int, ...], values: Array) -> Array:
        """For each batch, whether any of its instances does."""
        return np.bincount(owner, (values.astype(np.float32) != default).any(axis=1)) > 0

    def add(name: str, column: Filtered, form: Format, is_needed: Array) -> None:
        if not is_needed.any():
            return
        wanted = is_needed[owner]
        accessors = add_accessors(draft, column.values[wanted], form, counts[is_needed])
        if column.filter:
            draft.filter_last_view(column.filter._replace(rows=column.filter.rows[wanted]))
        for number, accessor in zip(batches[is_needed].tolist(), accessors, strict=True):
            attributes[number][name] = accessor

    always = np.ones(len(batches), bool)
    add("TRANSLATION", rounded.translation, VEC3, always)
    add("ROTATION", Filtered(rotation), VEC4, differs_from((0, 0, 0, 1), rotation))
    add("SCALE", rounded.scale, VEC3, differs_from((1, 1, 1), rounded.scale.values))
    add("_COLOR_0", Filtered(scene.draws.tint[rows, :3]), VEC3, has_instance_colors(scene, plan)[batches])
    if scene.options.part_ids:
        add(PART_ID, Filtered(scene.draws.part[rows]), PART_ID_FORMAT, always)
    return InstanceAttributes(attributes, rounded.error)


def has_instance_colors(scene: Scene, plan: Plan) -> Array:
    """Whether the tints of each batch travel as instance colours."""
    draws = scene.draws
    is_tinted = np.logical_or.reduceat(draws.tinted[plan.rows], plan.starts)
    is_one_rgb = (draws.tint[plan.first_rows, 3] == 1) & (plan.rows_per_instance == 1)
    return np.asarray((plan.kind == BatchKind.INSTANCED) & is_tinted & is_one_rgb & scene.engine.instance_colors)


def batch_matrices(scene: Scene, plan: Plan, rows: Array, batch: Array) -> Array:
    """The rows' matrices relative to the nodes of their batches: (N, 3, 4)."""
    matrices: Array = scene.draws.matrix[rows]
    matrices[:, :, 3] -= plan.origin[batch]
    matrices[plan.mirrored[batch]] *= transforms.MIRROR[:, None]
    return matrices


def _rounded(context: BakeContext, rows: Array, batch: Array, translation: Array, scale: Array) -> Rounded:
    """All arrays have an entry for each instance. Those of one batch share their grids."""
    precision = context.precision
    if not (precision and precision.rounds_instances and precision.in_anchor.step[rows].all()):
        return Rounded(Filtered(translation), Filtered(scale))
    scene = context.scene
    plan = context.plan
    in_anchor = precision.in_anchor.take(rows)
    in_mesh = precision.in_mesh.take(rows)
    row_reach = lookup(scene.geometries.reach, scene.draws.geometry[plan.rows], 0)
    reach = np.maximum.reduceat(row_reach, plan.starts)[batch]  # of the mesh, from its origin

    step = in_anchor.step * ATTRIBUTE_SHARE
    scale_step = power_below(np.minimum(step / reach, scale.min(axis=1) * COARSEST_SCALE_STEP))
    new_translation = scene.codec.store_instances(translation, least_by(batch, step)[batch, None])
    new_scale = scene.codec.store_instances(scale, least_by(batch, scale_step)[batch, None])

    by_translation = np.linalg.norm(new_translation.values - translation, axis=1)
    by_scale = np.abs(new_scale.values - scale).max(axis=1) * reach
    by_mesh = ERROR_PER_STEP * in_mesh.step / in_mesh.unit
    errors = (by_translation + by_scale) / in_anchor.unit + by_mesh
    return Rounded(new_translation, new_scale, float(errors.max()))
