"""How finely each row must be stored, so that it stays within its tolerance in the world."""

from typing import NamedTuple

import numpy as np

from ..gltf.formats import BYTE, VEC3
from ..gltf.quantization import ERROR_PER_STEP, power_below, uv_steps
from ..plan.planner import BatchKind, Plan
from ..scene import transforms
from ..scene.extents import mesh_scales, world_matrices
from ..scene.table import Scene
from ..support.arrays import Array, lookup, mask
from .seams import Seams

FINEST_STEP = 2.0**-100  # a finer one leaves the vertices as they are
# A stretch magnifies the error of a normal, so the less even a scale is, the more bits its directions get.
EVEN_ENOUGH = 0.8
VERY_UNEVEN = 0.1
MESH_SHARE = 1 / 2  # of an instance's tolerance, where its translation and its scale take a quarter each


class Precision(NamedTuple):
    """Each is (N,), and of each less is finer. So where rows share vertices, the least of each counts."""

    step: Array  # of the grid for positions, a power of two. 0 leaves the vertices exact
    unit: Array  # how long a unit of the world is where the vertices are stored
    uv_step: Array
    evenness: Array  # of the scale: its shortest axis over its longest. 0 asks for the finest directions

    def take(self, rows: Array) -> "Precision":
        return Precision._make(column[rows] for column in self)

    def where(self, condition: Array, otherwise: "Precision") -> "Precision":
        return Precision._make(np.where(condition, own, other) for own, other in zip(self, otherwise, strict=True))

    def finest_by(self, ids: Array) -> "Precision":
        """For each id, what all of its rows need together."""
        return Precision._make(least_by(ids, column) for column in self)

    def format_class(self) -> Array:
        """Rows of one class get the same formats: 0 is exact, 1 has 8-bit directions, and 2 has finer ones."""
        return np.select([self.step > 0], [1 + (self.evenness < EVEN_ENOUGH)], default=0)

    def direction_bits(self) -> int:
        """For the normals and tangents of all these rows."""
        evenness = self.evenness.min()
        if evenness >= EVEN_ENOUGH:
            return 8
        return 12 if evenness > VERY_UNEVEN else 14


class ScenePrecision(NamedTuple):
    in_anchor: Precision  # of each row, if it is merged in the space of its anchor
    in_mesh: Precision  # if it stays in the space of its mesh
    seams: Seams | None
    is_asked_for: bool  # else the codec came with the input, and should add as little error as it can
    rounds_instances: bool


def scene_precision(scene: Scene, plan: Plan) -> ScenePrecision | None:
    """None if every row stays exact."""
    draws = scene.draws
    if not draws.tolerance.any():
        return None
    is_asked_for = not scene.options.inherits_codec
    rounds_instances = is_asked_for and scene.codec.rounds_instances
    uv_step = uv_steps(scene.assets, draws.material)
    allows_byte_normals = is_asked_for | _has_byte_normals(scene)

    def precision(tolerance: Array, scale: Array, world: Array) -> Precision:
        step = np.nan_to_num(power_below(tolerance / ERROR_PER_STEP / scale), posinf=0)
        return Precision(
            step=step * (step > FINEST_STEP),
            unit=1 / scale,
            uv_step=uv_step,
            evenness=_evenness(world) * allows_byte_normals,
        )

    anchor_scale, mesh_scale = mesh_scales(scene)
    anchor_world = lookup(scene.graph.world, draws.anchor, transforms.IDENTITY)
    in_anchor = precision(draws.tolerance, anchor_scale, anchor_world)
    is_instance = mask(len(draws), plan.rows[np.repeat(plan.kind == BatchKind.INSTANCED, plan.counts)])
    share = np.where(is_instance & rounds_instances, MESH_SHARE, 1)
    in_mesh = precision(share * draws.tolerance, mesh_scale, world_matrices(scene))
    # Inherited steps differ from mesh to mesh, as they did in the source.
    seams = Seams(scene, plan, in_anchor.step) if is_asked_for else None
    return ScenePrecision(in_anchor, in_mesh, seams, is_asked_for, rounds_instances)


def least_by(ids: Array, values: Array) -> Array:
    """The least value of each id."""
    least = np.full(ids.max(initial=0) + 1, np.inf)
    np.minimum.at(least, ids, values)
    return least


def _has_byte_normals(scene: Scene) -> Array:
    """Whether the source of each row has."""
    primitives = scene.graph.document.primitives
    found = np.zeros(len(primitives.items), bool)
    for attribute_set in primitives.attribute_sets:
        found[attribute_set.primitives] = attribute_set.formats.get("NORMAL", VEC3).component == BYTE
    return np.asarray(found[scene.draws.primitive])


def _evenness(matrices: Array) -> Array:
    lengths = transforms.axis_lengths(matrices)
    ratio = np.nan_to_num(lengths.min(axis=1) / lengths.max(axis=1))
    return np.asarray(ratio * (1 - np.nan_to_num(transforms.shear(matrices))))
