"""Fits one mesh onto others whose vertices are in the same order, and proves each fit."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...plan.vertex_layouts import TRANSFORMED
from ...scene import transforms
from ...scene.geometry import Pool
from ...scene.loading import POOL_VERTICES
from ...support.arrays import Array, row_max
from ...support.threads import in_threads

FLOAT32_STEP = 2.0**-23  # relative
POSITION_TOLERANCE = 1e-5  # of the mesh's size, on top of the rounding of its coordinates
MOST_ROUNDING = 1e-3  # of the mesh's size: far from the origin, rounding must not excuse another shape
DIRECTION_TOLERANCE = 5e-4  # in a component of a unit normal or tangent
FLAT = 1e-3  # an extent this much below the longest counts as none
EVEN_SCALE = 1e-4  # a stretch below this is rounding, and has no axes
AXIS_WITNESSES = 8  # the most stretched copies, which together settle the axes
WITNESS_WEIGHT = 0.61  # of each against the one before: unequal, so that their stretches do not cancel


class Shapes(NamedTuple):
    """K meshes of V vertices: each (K, V, width), or None."""

    positions: Array
    normals: Array | None
    tangents: Array | None

    @staticmethod
    def of(pool: Pool) -> "Shapes":
        def stacked(name: str) -> Array:
            return pool.floats(name).reshape(len(pool.vertex_counts), pool.vertex_counts[0], -1)

        normals = stacked("NORMAL") if "NORMAL" in pool.attributes else None
        tangents = stacked("TANGENT") if "TANGENT" in pool.attributes else None
        return Shapes(stacked("POSITION"), normals, tangents)

    def take(self, which: list[int] | slice) -> "Shapes":
        return Shapes._make(None if values is None else values[which] for values in self)

    def as_pool(self, like: Pool) -> Pool:
        """The first mesh, with the indices and the other attributes of `like`."""
        named = {"POSITION": self.positions, "NORMAL": self.normals, "TANGENT": self.tangents}
        attributes = {name: values[0] for name, values in named.items() if values is not None}
        layout = like.layout.with_formats({name: TRANSFORMED[name] for name in attributes})
        return replace(like, layout=layout, attributes=like.attributes | attributes)


class Fit(NamedTuple):
    original: int  # which of the K meshes the shared one was made from
    mesh: Shapes  # the shared one: the original, moved to a frame of its own
    matrices: Array  # (K, 3, 4), without shear or mirror
    is_copy: Array  # (K,): the matrix maps the shared mesh onto that mesh


def fit_copies(shapes: Shapes, hints: Array) -> Fit:
    """`hints` are matrices that fitted other primitives of the same nodes, or NaN. With them a prop stays whole."""
    reach = _in_chunks(shapes, lambda chunk: np.abs(shapes.positions[chunk]).max(axis=(1, 2)))
    if not np.isnan(hints[:, 0, 0]).any():
        fit = _fit_by_hints(shapes, reach, hints)
        if fit.is_copy.all():
            return fit
    return _fit_by_least_squares(shapes, reach)


def _fit_by_hints(shapes: Shapes, reach: Array, hints: Array) -> Fit:
    """`reach` is each mesh's largest coordinate. The one with the least for its size is the most exact."""
    original = int(np.argmin(reach / transforms.axis_lengths(hints).max(axis=1)))
    mesh = _transformed(shapes.take([original]), transforms.invert(hints[[original]]))
    return _proven(shapes, reach, original, mesh, hints)


def _fit_by_least_squares(shapes: Shapes, reach: Array) -> Fit:
    positions = shapes.positions
    vertices = positions.shape[1]
    centres = _in_chunks(shapes, lambda chunk: np.full(vertices, 1 / vertices) @ positions[chunk])
    sizes = row_max(np.abs(positions[:, 0] - centres))
    original = int(np.argmin(np.nan_to_num(reach / sizes, nan=np.inf)))
    linear_maps = _linear_fitter(positions[original] - centres[original])
    linear = _in_chunks(shapes, lambda chunk: linear_maps(positions[chunk] - centres[chunk, None]))

    axes = _common_axes(linear)
    into_frame = np.column_stack([axes.T, -axes.T @ centres[original]])
    mesh = _transformed(shapes.take([original]), into_frame[None])
    fitted = np.concatenate([linear @ axes, centres[:, :, None]], axis=2)
    without_shear = transforms.compose(*transforms.decompose(fitted))
    return _proven(shapes, reach, original, mesh, without_shear)


def _in_chunks(shapes: Shapes, work: Callable[[slice], Array]) -> Array:
    """Does the work on a few meshes at a time, in threads, and joins the results."""
    count, vertices, _ = shapes.positions.shape
    chunk_count = min(math.ceil(count * vertices / POOL_VERTICES), count)
    chunks = [slice(chunk[0], chunk[-1] + 1) for chunk in np.array_split(np.arange(count), chunk_count)]
    return np.concatenate(in_threads(work, chunks))


def _linear_fitter(original: Array) -> Callable[[Array], Array]:
    """A function from centred copies, (K, V, 3), to the least-squares maps of the original onto them, (K, 3, 3)."""
    left, extents, right = np.linalg.svd(original, full_matrices=len(original) < 3)
    rank = int(np.sum(extents > FLAT * extents[0]))
    weights = (left[:, :rank] / extents[:rank]).T

    def linear_maps(copies: Array) -> Array:
        linear: Array = (weights @ copies).transpose(0, 2, 1) @ right[:rank]
        if rank == 2:  # across a flat mesh, the map follows the scale within its plane
            normal = right[2]
            across = transforms.cofactors(linear) @ normal
            across /= np.linalg.norm(across, axis=1, keepdims=True) ** 0.5
            linear += across[:, :, None] * normal
        return linear

    return linear_maps


def _common_axes(linear: Array) -> Array:
    """The axes along which the copies were scaled, as the columns of a rotation. In them no copy shears."""
    squared = linear.transpose(0, 2, 1) @ linear
    trace = np.einsum("kii->k", squared)
    stretch = np.nan_to_num(squared / trace[:, None, None] - np.eye(3) / 3, posinf=0, neginf=0)
    strongest_first = np.argsort(-np.abs(stretch).max(axis=(1, 2)), kind="stable")
    witnesses = stretch[strongest_first[:AXIS_WITNESSES]]
    if np.abs(witnesses).max() < EVEN_SCALE:
        return np.eye(3)
    weights = WITNESS_WEIGHT ** np.arange(len(witnesses))
    _, axes = np.linalg.eigh(np.einsum("k,kij->ij", weights, witnesses))
    axes *= np.sign(np.linalg.det(axes))
    return np.asarray(axes)


def _transformed(mesh: Shapes, matrices: Array) -> Shapes:
    """One mesh under each of K matrices that do not mirror."""

    def turned(directions: Array, linear: Array) -> Array:
        return _unit(directions[..., :3] @ linear.transpose(0, 2, 1).astype(np.float32))

    linear = matrices[:, :, :3]
    positions = mesh.positions @ linear.transpose(0, 2, 1) + matrices[:, None, :, 3]
    normals = None if mesh.normals is None else turned(mesh.normals, transforms.cofactors(matrices))
    tangents = None
    if mesh.tangents is not None:
        handedness = np.broadcast_to(mesh.tangents[..., 3:], (*positions.shape[:2], 1))
        tangents = np.concatenate([turned(mesh.tangents, linear), handedness], axis=2)
    return Shapes(positions.astype(np.float32), normals, tangents)


def _unit(directions: Array) -> Array:
    lengths = np.sqrt(np.einsum("kvi,kvi->kv", directions, directions))
    return np.asarray(directions / lengths[..., None])


def _proven(shapes: Shapes, reach: Array, original: int, mesh: Shapes, matrices: Array) -> Fit:
    # Both the copy and the original were rounded to float32, and the original's error grows with the copy's scale.
    scale = transforms.axis_lengths(matrices)
    original_reach = reach[original] * row_max(scale / scale[original])
    rounding = 2 * FLOAT32_STEP * (reach + original_reach)
    is_copy = _in_chunks(shapes, lambda chunk: _matches(mesh, matrices[chunk], shapes.take(chunk), rounding[chunk]))
    return Fit(original, mesh, matrices, is_copy)


def _matches(mesh: Shapes, matrices: Array, copies: Shapes, rounding: Array) -> Array:
    """For each copy, whether every vertex lies where its matrix puts that of the mesh."""
    placed = _transformed(mesh, matrices)
    size = (transforms.axis_lengths(matrices) * np.ptp(mesh.positions[0], axis=0)).max(axis=1)
    tolerance = np.minimum(rounding, MOST_ROUNDING * size) + POSITION_TOLERANCE * size
    matches: Array = _largest_difference(placed.positions, copies.positions) <= tolerance
    matches &= ~transforms.is_collapsed(matrices) & (transforms.determinants(matrices) > 0)
    for ours, theirs in ((placed.normals, copies.normals), (placed.tangents, copies.tangents)):
        if ours is not None and theirs is not None:
            matches &= _largest_difference(ours[..., :3], _unit(theirs[..., :3])) <= DIRECTION_TOLERANCE
            matches &= np.all(ours[..., 3:] == theirs[..., 3:], axis=(1, 2))  # a tangent's handedness
    return matches


def _largest_difference(one: Array, other: Array) -> Array:
    return np.asarray(np.abs(one - other).reshape(len(one), -1).max(axis=1))
