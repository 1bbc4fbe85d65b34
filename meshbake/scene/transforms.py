"""Affine transforms as (N, 3, 4) float64 arrays: the linear part, then the translation column."""

from itertools import chain

import numpy as np

from ..gltf.schema import Json
from ..support.arrays import Array, holding, lookup, picked, row_max

IDENTITY = np.eye(3, 4)
MIRROR = np.array([-1.0, 1.0, 1.0])  # the scale of the node that mirrored batches hang on
NEGLIGIBLE = 1e-4  # shear or uneven scale below this is the rounding of an exporter
FLATTEST = 1e-9  # axes that span a smaller share of the volume of their box lie in one plane
LARGEST = 1e18  # products of two such numbers still fit in float32


def compose(translation: Array, rotation: Array, scale: Array) -> Array:
    """Like the engines, this does not normalize the quaternion."""
    x, y, z, w = np.ascontiguousarray(rotation.T, np.float64)
    turn = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrices = np.empty((len(x), 3, 4))
    matrices[:, :, :3] = (np.array(turn) * np.ascontiguousarray(scale.T)).transpose(2, 0, 1)
    matrices[:, :, 3] = translation
    return matrices


def decompose(matrices: Array) -> tuple[Array, Array, Array]:
    """Translation, rotation and scale of matrices that neither shear nor mirror."""
    scale = axis_lengths(matrices)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = (matrices[:, :, :3] / scale[:, None, :]).transpose(1, 2, 0)
    # Each row is the quaternion times four of one of its components. The longest is the most exact.
    rows = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    longest = np.einsum("iin->ni", rows).argmax(axis=1)
    rotation = rows[longest, :, np.arange(len(matrices))]
    return matrices[:, :, 3], rotation / np.linalg.norm(rotation, axis=1, keepdims=True), scale


def from_gltf(values: Array) -> Array:
    """Matrices from glTF's sixteen numbers each, which go column by column."""
    return values.reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]


def local_matrices(nodes: list[Json]) -> Array:
    """Each node's matrix in the space of its parent."""
    translation = _vectors(nodes, "translation", (0, 0, 0))
    rotation = _vectors(nodes, "rotation", (0, 0, 0, 1))
    scale = _vectors(nodes, "scale", (1, 1, 1))
    matrices = compose(translation, rotation, scale)
    with_matrix = np.flatnonzero(holding(nodes, "matrix")).tolist()
    matrices[with_matrix] = from_gltf(_vectors([nodes[index] for index in with_matrix], "matrix", (0,) * 16))
    return matrices


def _vectors(nodes: list[Json], key: str, default: tuple[float, ...]) -> Array:
    """One property of each node: (N, len(default))."""
    values = chain.from_iterable(picked(nodes, key, default))
    return np.fromiter(values, np.float64, len(nodes) * len(default)).reshape(-1, len(default))


def multiply(outer: Array, inner: Array) -> Array:
    """The transform that applies `inner`, and then `outer`."""
    product: Array = outer[..., :3] @ inner
    product[..., 3] += outer[..., 3]
    return product


def relative_matrices(local: Array, parent: Array, is_anchor: Array) -> Array:
    """Each node's matrix in the space of its nearest anchor, or of the world. Each round doubles the reach."""
    matrices = np.where(is_anchor[:, None, None], IDENTITY, local)
    space = np.where(is_anchor | lookup(is_anchor, parent, True), -1, parent)  # of each matrix, or -1 once it is done
    while len(pending := np.flatnonzero(space >= 0)):
        matrices[pending] = multiply(matrices[space[pending]], matrices[pending])
        space[pending] = space[space[pending]]
    return matrices


def chained(local: Array, parent: Array) -> Array:
    return relative_matrices(local, parent, is_anchor=np.zeros(len(parent), bool))


def axis_lengths(matrices: Array) -> Array:
    """The scale along each axis: (N, 3)."""
    lengths: Array = np.sqrt(np.einsum("nij,nij->nj", matrices[:, :, :3], matrices[:, :, :3]))
    return lengths


def determinants(matrices: Array) -> Array:
    (a, b, c), (d, e, f), (g, h, i) = matrices[:, :, :3].transpose(1, 2, 0)
    result: Array = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return result


def cofactors(matrices: Array) -> Array:
    """The inverse transpose of the linear part, times its determinant: (N, 3, 3)."""
    x, y, z = matrices[:, :, :3].transpose(2, 0, 1)
    return np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=2)


def shear(matrices: Array) -> Array:
    """The largest cosine between two axes: 0 where translation, rotation and scale can hold the matrix."""
    x, y, z = np.ascontiguousarray(matrices[:, :, :3].transpose(2, 1, 0))
    xx = column_dots(x, x)
    yy = column_dots(y, y)
    zz = column_dots(z, z)
    cosines = [
        column_dots(x, y) / np.sqrt(xx * yy),
        column_dots(y, z) / np.sqrt(yy * zz),
        column_dots(z, x) / np.sqrt(zz * xx),
    ]
    return np.asarray(np.abs(cosines).max(axis=0))


def column_dots(one: Array, other: Array) -> Array:
    """The dot product of each pair of columns of two (3, N)."""
    return np.asarray(np.einsum("in,in->n", one, other))


def is_collapsed(matrices: Array) -> Array:
    """Whether a matrix flattens space, or is too extreme to bake into float32."""
    x, y, z = axis_lengths(matrices).T
    has_volume = np.abs(determinants(matrices)) > FLATTEST * x * y * z
    smallest = np.minimum(np.minimum(x, y), z)
    largest = row_max(np.abs([x, y, z, *matrices[:, :, 3].T]).T)
    return np.asarray(~(has_volume & (smallest > 1 / LARGEST) & (largest < LARGEST)))  # NaN compares false


def is_stretched(matrices: Array) -> Array:
    """Whether a matrix scales some directions more than others."""
    lengths = axis_lengths(matrices)
    stretched: Array = (np.ptp(lengths, axis=1) > NEGLIGIBLE * lengths.max(axis=1)) | (shear(matrices) > NEGLIGIBLE)
    return stretched


def transformed_bounds(matrices: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """The box around each transformed box."""
    centre = np.einsum("nij,nj->ni", matrices[:, :, :3], (low + high) / 2) + matrices[:, :, 3]
    reach = np.einsum("nij,nj->ni", np.abs(matrices[:, :, :3]), (high - low) / 2)
    return centre - reach, centre + reach


def invert(matrices: Array) -> Array:
    linear = cofactors(matrices).transpose(0, 2, 1) / determinants(matrices)[:, None, None]
    return np.concatenate([linear, -linear @ matrices[:, :, 3:]], axis=2)
