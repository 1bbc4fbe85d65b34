"""Whether points of one surface lie within a distance of another, at a place of the same colour."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, mask, row_max
from ...support.threads import in_threads
from ..geometry.box_tree import BoxTree
from ..look.filters import to_srgb

COLOUR_CHANGE = 4 / 255  # in sRGB
STEPS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1)  # of the reach. Most points are found early, among few triangles
CHUNK = 1 << 14


class Faces(NamedTuple):
    key: Array  # (T,) a point is looked for only on faces with its key
    values: Array  # (T, 3, 7): the position and the linear colour at each corner

    def take(self, rows: Array) -> "Faces":
        return Faces(self.key[rows], self.values[rows])

    def normals(self) -> Array:
        """As long as twice the area."""
        a, b, c = self.values[..., :3].transpose(1, 0, 2)
        return np.asarray(np.cross(b - a, c - a))


class Points(NamedTuple):
    key: Array  # (N,)
    values: Array  # (N, 7)
    reach: Array  # (N,)
    facing: Array  # (N, 3): a face that looks against this does not count


class Surface:
    """`colour_slack` is how far linear colours may be off in any case."""

    def __init__(self, faces: Faces, colour_slack: float) -> None:
        self._faces = faces
        self._normals = faces.normals()
        self._colour_slack = colour_slack
        corners = faces.values[..., :3]
        self._tree = BoxTree(corners.min(1), corners.max(1), faces.key)

    def misses(self, points: Points) -> Array:
        """Marks the points that are not on the surface."""
        rows = np.array_split(np.arange(len(points.key)), len(points.key) // CHUNK + 1)
        return mask(len(points.key), np.concatenate(in_threads(lambda some: self._missing(points, some), rows)))

    def _missing(self, points: Points, rows: Array) -> Array:
        for step in STEPS:
            key, values, reach, facing = (column[rows] for column in points)
            reach = step * reach[:, None]
            is_found = np.zeros(len(rows), bool)
            for point, face in self._tree.meeting(values[:, :3] - reach, values[:, :3] + reach, key):
                worth = ~is_found[point] & (_dot(facing[point], self._normals[face]) >= 0)
                point = point[worth]
                gap = _closest(self._faces.values[face[worth]] - values[point, None])
                is_near = _dot(gap[:, :3], gap[:, :3]) <= reach[point, 0] ** 2
                point = point[is_near]
                is_found[point[self._is_alike(values[point, 3:], gap[is_near, 3:])]] = True
            rows = rows[~is_found]
        return rows

    def _is_alike(self, colour: Array, change: Array) -> Array:
        shown = np.abs(to_srgb(colour + change) - to_srgb(colour))
        return np.asarray(row_max(shown * (np.abs(change) > self._colour_slack)) <= COLOUR_CHANGE)


def _closest(corners: Array) -> Array:
    """The values (N, width) at the point of each triangle (N, 3, width) that is closest to the origin."""
    a, b, c = (np.ascontiguousarray(corners[:, corner, :3]) for corner in range(3))
    u = b - a
    v = c - a
    uu, uv, vv, au, av, aa = (_dot(*pair) for pair in ((u, u), (u, v), (v, v), (a, u), (a, v), (a, a)))
    zero = np.zeros(len(a))
    with np.errstate(all="ignore"):
        across = np.nan_to_num((uu - uv + au - av) / (uu - 2 * uv + vv)).clip(0, 1)
        determinant = uu * vv - uv * uv
        # The best place in the plane and on each edge, as shares of u and of v.
        s = np.nan_to_num([(uv * av - vv * au) / determinant, -au / uu, zero, 1 - across]).clip(0, 1)
        t = np.nan_to_num([(uv * au - uu * av) / determinant, zero, -av / vv, across]).clip(0, 1 - s)
    squared = aa + s * (2 * au + s * uu + 2 * t * uv) + t * (2 * av + t * vv)
    best = squared.argmin(0), np.arange(len(a))
    weights = np.column_stack([1 - s[best] - t[best], s[best], t[best]])
    return np.asarray(np.einsum("nk,nkw->nw", weights, corners))


def _dot(one: Array, other: Array) -> Array:
    return np.asarray(np.einsum("ni,ni->n", one, other))
