"""Whether points of one surface lie within a distance of another, at a place of the same look."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, mask, row_max
from ...support.threads import in_threads
from ..geometry.box_tree import BoxTree
from ..look.filters import to_srgb
from ..numbers import dot
from ..reading.elements import CHUNK
from .vertex_data import VertexData

COLOUR_CHANGE = 4 / 255  # in sRGB
STEPS = (1 / 64, 1 / 16, 1 / 4, 1 / 2, 1)  # of the reach. Most points are found early, among few triangles

# The values of a point or a corner: its position, its linear colour, then its `VertexData`.
POSITION = slice(0, 3)
COLOUR = slice(3, 7)
DATA = slice(7, None)


class Faces(NamedTuple):
    key: Array  # (T,) a point is looked for only on faces with its key
    values: Array  # (T, 3, width)
    primitive: Array  # (T,)


class Points(NamedTuple):
    key: Array  # (N,)
    values: Array  # (N, width)
    reach: Array  # (N,)
    facing: Array  # (N, 3): a face that looks against this does not count

    def take(self, rows: Array) -> "Points":
        return Points(self.key[rows], self.values[rows], self.reach[rows], self.facing[rows])

    def plus(self, other: "Points") -> "Points":
        return Points._make(np.concatenate(columns) for columns in zip(self, other, strict=True))


class FaceIndex:
    """`colour_tolerance` is how far linear colours may be off in any case."""

    def __init__(self, faces: Faces, colour_tolerance: float, data: VertexData) -> None:
        self._data = data
        self._faces = faces
        self._colour_tolerance = colour_tolerance
        corners = faces.values[..., POSITION]
        self._normals = area_normals(corners)
        self._tree = BoxTree(corners.min(1), corners.max(1), faces.key)

    def misses(self, points: Points) -> Array:
        """Marks the points that are on none of the faces."""
        count = len(points.key)
        pieces = np.array_split(np.arange(count), count // CHUNK + 1)
        return mask(count, np.concatenate(in_threads(lambda rows: self._missing(points, rows), pieces)))

    def _missing(self, points: Points, rows: Array) -> Array:
        for step in STEPS:
            rows = rows[~self._finds(points.take(rows), step)]
        return rows

    def _finds(self, points: Points, share_of_reach: float) -> Array:
        reach = share_of_reach * points.reach
        position = points.values[:, POSITION]
        is_found = np.zeros(len(reach), bool)
        for point, face in self._tree.overlapping(position - reach[:, None], position + reach[:, None], points.key):
            is_candidate = ~is_found[point] & (dot(points.facing[point], self._normals[face]) >= 0)
            point = point[is_candidate]
            face = face[is_candidate]
            change = _closest_to_origin(self._faces.values[face] - points.values[point, None])
            near = np.flatnonzero(dot(change[:, POSITION], change[:, POSITION]) <= reach[point] ** 2)
            is_alike = self._is_alike(points.take(point[near]), face[near], change[near])
            is_found[point[near[is_alike]]] = True
        return is_found

    def _is_alike(self, points: Points, face: Array, change: Array) -> Array:
        colour = points.values[:, COLOUR]
        shown = np.abs(to_srgb(colour + change[:, COLOUR]) - to_srgb(colour))
        same_colour = row_max(shown * (np.abs(change[:, COLOUR]) > self._colour_tolerance)) <= COLOUR_CHANGE
        primitive = self._faces.primitive[face]
        same_data = self._data.is_alike(primitive, points.values[:, DATA], change[:, DATA], points.reach)
        return np.asarray(same_colour & same_data)


def area_normals(triangles: Array) -> Array:
    """Of triangles (N, 3, 3). Each is as long as twice the area."""
    a, b, c = triangles.transpose(1, 0, 2)
    return np.asarray(np.cross(b - a, c - a))


def _closest_to_origin(corners: Array) -> Array:
    """The values (N, width) at the point of each triangle (N, 3, width) that is closest to the origin."""
    # A point of the triangle is a + s u + t v.
    a, b, c = np.ascontiguousarray(corners[..., POSITION].transpose(1, 0, 2))
    u = b - a
    v = c - a
    uu = dot(u, u)
    uv = dot(u, v)
    vv = dot(v, v)
    au = dot(a, u)
    av = dot(a, v)
    zero = np.zeros(len(a))
    with np.errstate(all="ignore"):
        on_far_edge = np.nan_to_num((uu - uv + au - av) / (uu - 2 * uv + vv)).clip(0, 1)
        determinant = uu * vv - uv * uv
        # Four candidates: the best place in the plane, and that on each edge.
        s = np.nan_to_num([(uv * av - vv * au) / determinant, -au / uu, zero, 1 - on_far_edge]).clip(0, 1)
        t = np.nan_to_num([(uv * au - uu * av) / determinant, zero, -av / vv, on_far_edge]).clip(0, 1 - s)
    squared_distance = dot(a, a) + s * (2 * au + s * uu + 2 * t * uv) + t * (2 * av + t * vv)
    best = (squared_distance.argmin(0), np.arange(len(a)))
    weights = np.column_stack([1 - s[best] - t[best], s[best], t[best]])
    return np.asarray(np.einsum("nk,nkw->nw", weights, corners))
