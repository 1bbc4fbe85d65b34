"""Fits one mesh onto others whose vertices are in the same order, and proves each fit."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...gltf.formats import VEC3, VEC4
from ...scene import transforms
from ...scene.geometry import Pool
from ...scene.loading import POOL_VERTICES
from ...support.arrays import Array, group, members, row_max
from ...support.threads import in_threads

ROUNDING = 2.0**-23  # of float32, relative
POSITION_TOLERANCE = 1e-5  # of the mesh's size, on top of the rounding of its coordinates
MOST_ROUNDING = 1e-3  # of the mesh's size
DIRECTION_TOLERANCE = 5e-4
APART = 2e-3  # in leverage
FLAT = 1e-3  # an extent this much below the longest counts as none


class Shapes(NamedTuple):
    """K meshes of V vertices: each (K, V, width), or None."""

    positions: Array
    normals: Array | None
    tangents: Array | None

    @staticmethod
    def of(pool: Pool) -> "Shapes":
        def stacked(name: str) -> Array:
            return pool.floats(name).reshape(len(pool.vertex_counts), pool.vertex_counts[0], -1)

        normals, tangents = (stacked(name) if name in pool.attributes else None for name in ("NORMAL", "TANGENT"))
        return Shapes(stacked("POSITION"), normals, tangents)

    def take(self, which: Array | slice) -> "Shapes":
        return Shapes._make(None if values is None else values[which] for values in self)


class Model(NamedTuple):
    """The mesh that the copies share: one of them, moved to a frame of its own."""

    source: int
    shape: Shapes  # with K = 1

    def as_pool(self, template: Pool) -> Pool:
        named = zip(("POSITION", "NORMAL", "TANGENT"), self.shape, strict=True)
        moved = {name: values[0] for name, values in named if values is not None}
        layout = template.layout.with_formats({name: VEC4 if name == "TANGENT" else VEC3 for name in moved})
        return replace(template, layout=layout, attributes=template.attributes | moved)


def shape_clusters(sample: Array) -> Iterator[Array]:
    """Groups meshes by the leverage of a few vertices, (K, few, 3), which no linear map changes. Copies land in one."""
    sample = sample - sample.mean(axis=1, keepdims=True)
    # Gram-Schmidt with pivoting, for all meshes at once: leverage is the squared length in the orthonormal basis.
    leverage = np.zeros(sample.shape[:2])
    floor = FLAT**2 * np.einsum("kvi,kvi->k", sample, sample)
    for _ in range(3):
        lengths = np.einsum("kvi,kvi->ki", sample, sample)
        longest = lengths.max(axis=1)
        basis = sample[np.arange(len(sample)), :, lengths.argmax(axis=1)]
        basis *= np.where(longest > floor, longest**-0.5, 0)[:, None]
        leverage += basis**2
        sample -= basis[:, :, None] * np.einsum("kv,kvi->ki", basis, sample)[:, None]
    cluster = np.zeros(len(sample), np.int64)
    for values in leverage.T[np.ptp(leverage, axis=0) > APART]:
        order = np.argsort(line := values + 2 * cluster)
        cluster[order] = np.cumsum(_cuts(line[order]))
    return (some for _, some in members(cluster) if len(some) > 1)


def _cuts(line: Array) -> Array:
    """At each clear gap between rising values. Many shapes leave none, so also at the widest of each stretch."""
    gaps = np.diff(line, prepend=line[0])
    run = np.cumsum(gaps > APART)
    stretch, first = group(run, ((line - line[np.searchsorted(run, run)]) / (4 * APART)).astype(np.int64))
    is_first_of_run = (np.diff(run[first], prepend=-1) > 0)[stretch]
    return np.asarray((gaps > APART) | ((gaps == np.maximum.reduceat(gaps, first)[stretch]) & ~is_first_of_run))


def match(shapes: Shapes, hints: Array) -> tuple[Model, Array, Array]:
    """A model, a matrix without shear or mirror for each mesh, and whether it maps the model onto that mesh.

    `hints` are matrices that fitted other primitives of the same nodes, or NaN. Sharing them lets a prop stay whole.
    """
    count, vertices, _ = shapes.positions.shape
    chunks = np.array_split(np.arange(count), min(-(-count * vertices // POOL_VERTICES), count))

    def in_chunks(work: Callable[[slice], Array]) -> Array:
        return np.concatenate(in_threads(work, [slice(chunk[0], chunk[-1] + 1) for chunk in chunks]))

    def proven(model: Shapes, matrices: Array) -> Array:
        relative = transforms.axis_lengths(matrices)
        rounding = 2 * ROUNDING * (reach + reach[index] * row_max(relative / relative[index]))
        return in_chunks(lambda some: _proves(model, matrices[some], shapes.take(some), rounding[some]))

    reach = in_chunks(lambda some: np.abs(shapes.positions[some]).max(axis=(1, 2)))
    if (hinted := ~np.isnan(hints[:, 0, 0])).all():
        index = int(np.argmin(reach / transforms.axis_lengths(hints).max(axis=1)))
        model = _moved(shapes.take(np.array([index])), transforms.invert(hints[[index]]))
        if proven(model, hints).all():
            return Model(index, model), hints, hinted
    centres = in_chunks(lambda some: np.full(vertices, 1 / vertices) @ shapes.positions[some])
    index = int(np.argmin(np.nan_to_num(reach / row_max(np.abs(shapes.positions[:, 0] - centres)), nan=np.inf)))
    fit = _fitter(shapes.positions[index] - centres[index])
    linear = in_chunks(lambda some: fit(shapes.positions[some] - centres[some, None]))
    axes = _common_axes(linear)
    frame = np.column_stack([axes.T, -axes.T @ centres[index]])[None]
    model = _moved(shapes.take(np.array([index])), frame)
    fitted = np.concatenate([linear @ axes, centres[:, :, None]], axis=2)
    matrices = transforms.compose(*transforms.decompose(fitted))
    return Model(index, model), matrices, proven(model, matrices)


def _fitter(model: Array) -> Callable[[Array], Array]:
    """Gives the least-squares linear maps, (K, 3, 3). Across a flat model, they follow the scale within its plane."""
    left, extents, right = np.linalg.svd(model, full_matrices=len(model) < 3)
    rank = int(np.sum(extents > FLAT * extents[0]))

    def fit(copies: Array) -> Array:
        linear: Array = ((left[:, :rank] / extents[:rank]).T @ copies).transpose(0, 2, 1) @ right[:rank]
        if rank == 2:
            across = transforms.cofactors(linear) @ right[2]
            linear += (across / np.linalg.norm(across, axis=1, keepdims=True) ** 0.5)[:, :, None] * right[2]
        return linear

    return fit


def _common_axes(linear: Array) -> Array:
    """The axes along which the copies were scaled, as the columns of a rotation. In them no copy shears."""
    stretch = linear.transpose(0, 2, 1) @ linear
    stretch = np.nan_to_num(stretch / np.einsum("kii->k", stretch)[:, None, None] - np.eye(3) / 3, posinf=0, neginf=0)
    strongest = stretch[np.argsort(-np.abs(stretch).max(axis=(1, 2)), kind="stable")[:8]]
    if np.abs(strongest).max() < 1e-4:
        return np.eye(3)
    axes: Array = np.linalg.eigh(np.einsum("k,kij->ij", 0.61 ** np.arange(len(strongest)), strongest))[1]
    axes *= np.sign(np.linalg.det(axes))
    return axes


def _moved(shape: Shapes, matrices: Array) -> Shapes:
    """One mesh under each of K matrices that do not mirror."""

    def turned(directions: Array, linear: Array) -> Array:
        return _unit(directions[..., :3] @ linear.transpose(0, 2, 1).astype(np.float32))

    positions, normals, tangents = shape
    if tangents is not None:
        handedness = np.broadcast_to(tangents[..., 3:], (len(matrices), tangents.shape[1], 1))
        tangents = np.concatenate([turned(tangents, matrices[:, :, :3]), handedness], axis=2)
    return Shapes(
        (positions @ matrices[:, :, :3].transpose(0, 2, 1) + matrices[:, None, :, 3]).astype(np.float32),
        None if normals is None else turned(normals, transforms.cofactors(matrices)),
        tangents,
    )


def _unit(directions: Array) -> Array:
    unit: Array = directions / np.sqrt(np.einsum("kvi,kvi->kv", directions, directions))[..., None]
    return unit


def _proves(model: Shapes, matrices: Array, shapes: Shapes, rounding: Array) -> Array:
    """Compares every vertex. Both the copy and the model's own source were rounded to float32."""

    def error(one: Array, other: Array) -> Array:
        worst: Array = np.abs(one - other).reshape(len(one), -1).max(axis=1)
        return worst

    placed = _moved(model, matrices)
    scale = transforms.axis_lengths(matrices)
    size = (scale * np.ptp(model.positions[0], axis=0)).max(axis=1)
    proven: Array = (
        error(placed.positions, shapes.positions)
        <= np.minimum(rounding, MOST_ROUNDING * size) + POSITION_TOLERANCE * size
    )
    proven &= ~transforms.is_collapsed(matrices) & (transforms.determinants(matrices) > 0)
    for ours, theirs in zip(placed[1:], shapes[1:], strict=True):
        if ours is not None and theirs is not None:
            proven &= error(ours[..., :3], _unit(theirs[..., :3])) <= DIRECTION_TOLERANCE
            proven &= np.all(ours[..., 3:] == theirs[..., 3:], axis=(1, 2))
    return proven
