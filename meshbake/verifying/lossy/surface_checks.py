"""Holds the reassembled triangles of each simplified draw to its source, both ways.

All is measured in the space of the mesh, so copies that were simplified alike are measured once, for the largest.
"""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, group, mask
from ..numbers import edges, finite
from ..reading.materials import BASE
from ..reading.parts import SourceParts
from ..rules import Rules
from .distance import COLOUR, POSITION, FaceIndex, Faces, Points, area_normals
from .reassembly import Reassembled
from .source_meshes import SourceMeshes, as_ids, hashed
from .vertex_data import VertexData

MOST_ERROR = 0.2  # of a mesh's diagonal, whatever was asked for
MOST_AREA = 1.5  # times the source's
SHADED = 0.5  # how well the normals of a mesh must agree with its faces to tell which way it faces

# Where a triangle is sampled, as weights of its corners.
CORNERS = np.eye(3)
CENTRE = np.full((1, 3), 1 / 3)
EDGES_AND_INSIDE = np.array([[2, 2, 0], [0, 2, 2], [2, 0, 2], [2, 1, 1], [1, 2, 1], [1, 1, 2]]) / 4


class Triangles(NamedTuple):
    """Triangles over the vertices of source primitives."""

    primitive: Array  # (N,)
    vertices: Array  # (N, 3)

    def take(self, rows: Array) -> "Triangles":
        return Triangles(self.primitive[rows], self.vertices[rows])


class SurfaceChecks:
    """`tolerance` is how far the vertices of each draw may have moved in any case."""

    def __init__(
        self, meshes: SourceMeshes, data: VertexData, parts: SourceParts, rules: Rules, tolerance: Array
    ) -> None:
        self._meshes = meshes
        self._data = data
        self._colour_tolerance = 2 * rules.tolerances.factor
        error = rules.allowed.simplify_error
        self._primitive = parts.file.draws.primitive
        self._draw_count = len(self._primitive)
        linear = finite(parts.matrices[..., :3])
        scale = np.linalg.norm(linear, axis=1).max(1).clip(1e-30)
        least_scale = np.linalg.svd(linear, compute_uv=False)[:, -1].clip(1e-30)
        low, high = parts.mesh_boxes[:, self._primitive]

        # For each draw, in the space of its mesh.
        self._diagonal = np.linalg.norm(high - low, axis=1)
        self._rounding = np.minimum(2 * tolerance / least_scale, self._diagonal)
        self._reach = np.minimum(error / scale, MOST_ERROR * self._diagonal) + self._rounding
        self.world_errors: Array = np.minimum(error, MOST_ERROR * self._diagonal * scale)

    def off_the_source(self, reassembled: Reassembled) -> Array:
        """Marks the triangles that leave the surface of their draw, or turn a wide part of it over."""
        triangles = self._triangles(reassembled)
        digests = _digests(*triangles)
        equal = group(digests)
        reach = np.full(len(equal.first), np.inf)
        np.minimum.at(reach, equal.ids, self._reach[reassembled.draw])
        source = self._source_triangles(reassembled)
        new = np.flatnonzero(~np.isin(digests[equal.first], _digests(*source)))
        faces = self._faces(triangles.take(equal.first[new]))

        position = faces.values[..., POSITION]
        normals = area_normals(position)
        perimeter = np.linalg.norm(edges(position), axis=2).sum(1)
        is_wide = np.linalg.norm(normals, axis=1) > 2 * reach[new] * perimeter
        points = _samples(faces, EDGES_AND_INSIDE, reach[new], facing=normals * is_wide[:, None])
        misses = self._index(self._faces(source)).misses(points)
        is_off = misses.reshape(-1, len(EDGES_AND_INSIDE)).any(1)
        return np.asarray(mask(len(equal.first), new[is_off])[equal.ids])

    def uncovered(self, reassembled: Reassembled, draws: Array) -> Array:
        """Those of the draws that have a vertex, or the middle of a triangle, with nothing reassembled nearby."""
        is_empty = ~mask(self._draw_count, reassembled.draw)[draws]
        drawn = draws[~is_empty]
        drawn = drawn[np.argsort(self._reach[drawn], kind="stable")]
        digest_of_draw = np.zeros(self._draw_count, np.int64)
        np.add.at(digest_of_draw, reassembled.draw, _digests(*self._triangles(reassembled)))
        alike = group(self._primitive[drawn], digest_of_draw[drawn])
        measured = drawn[alike.first]

        reassembled = reassembled.take(mask(self._draw_count, measured)[reassembled.draw])
        points = self._points_of_removed(reassembled, measured)
        faces = self._faces(self._triangles(reassembled))._replace(key=reassembled.draw)
        misses = self._index(faces).misses(points)
        is_uncovered = mask(self._draw_count, points.key[misses])[measured]
        return np.concatenate([draws[is_empty], drawn[is_uncovered[alike.ids]]])

    def doubled(self, reassembled: Reassembled) -> Array:
        """The draws that have far more area than they had. Those that coincide share their triangles."""
        share = 1 / np.bincount(reassembled.baked)[reassembled.baked]
        areas = share * np.linalg.norm(self._area_normals(self._triangles(reassembled)), axis=1)
        after = np.bincount(reassembled.draw, areas, self._draw_count)
        source = self._source_triangles(reassembled)
        before = np.bincount(source.primitive, np.linalg.norm(self._area_normals(source), axis=1))
        most = MOST_AREA * before.take(self._primitive, mode="clip") + self._rounding * self._diagonal
        return np.flatnonzero(after > most)

    def turned_over(self, reassembled: Reassembled) -> Array:
        """The draws whose faces look against their normals, and did not in the source.

        A flat-shaded mesh gets new normals, and those of its source can mislead: a lid that sinks onto the rim below
        it takes vertices that faced down. So it is cleared if the source faces its way near each of its triangles.
        """
        if "NORMAL" not in self._meshes.file.columns:
            return np.zeros(0, int)
        source = self._source_triangles(reassembled)
        before = self._agreement(source, source.primitive, len(self._meshes.is_flat))
        after = self._agreement(self._triangles(reassembled), reassembled.draw, self._draw_count)
        is_against_normals = (before > SHADED)[self._primitive] & (after < -SHADED / 2)
        is_flat = self._meshes.is_flat[self._primitive]
        in_doubt = reassembled.take((is_against_normals & is_flat)[reassembled.draw])
        return np.union1d(np.flatnonzero(is_against_normals & ~is_flat), self._against_the_source(in_doubt))

    def _against_the_source(self, reassembled: Reassembled) -> Array:
        """The draws that have a triangle, however narrow, with no source nearby that faces its way."""
        if not len(reassembled.draw):
            return reassembled.draw
        triangles = self._triangles(reassembled)
        reach = self._reach[reassembled.draw]
        points = _samples(self._faces(triangles), EDGES_AND_INSIDE, reach, facing=self._area_normals(triangles))
        misses = self._index(self._faces(self._source_triangles(reassembled))).misses(points)
        return np.repeat(reassembled.draw, len(EDGES_AND_INSIDE))[misses]

    def _points_of_removed(self, reassembled: Reassembled, draws: Array) -> Points:
        """The centres and the vertices of the source triangles that these draws no longer have, keyed by draw."""
        owner, rows = self._meshes.triangle_rows(self._primitive[draws])
        draw = draws[owner]
        vertices = self._meshes.triangles[rows]
        is_removed = ~np.isin(_digests(draw, vertices), _digests(reassembled.draw, reassembled.vertices))
        draw = draw[is_removed]
        vertices = vertices[is_removed]
        faces = self._faces(Triangles(self._primitive[draw], vertices))._replace(key=draw)
        any_way = np.zeros((len(draw), 3))
        centres = _samples(faces, CENTRE, self._reach[draw], any_way)
        corners = _samples(faces, CORNERS, self._reach[draw], any_way)
        return centres.plus(corners.take(group(corners.key, vertices.ravel()).first))

    def _triangles(self, reassembled: Reassembled) -> Triangles:
        return Triangles(self._primitive[reassembled.draw], reassembled.vertices)

    def _source_triangles(self, reassembled: Reassembled) -> Triangles:
        """All that its primitives had."""
        used = np.unique(self._primitive[reassembled.draw])
        owner, rows = self._meshes.triangle_rows(used)
        return Triangles(used[owner], self._meshes.triangles[rows])

    def _agreement(self, triangles: Triangles, key: Array, key_count: int) -> Array:
        """For each key, the mean cosine between faces and their normals, by area."""
        of_faces = self._area_normals(triangles)
        along = np.einsum("ni,nki->n", of_faces, self._meshes.read("NORMAL", *triangles)) / 3
        area = np.bincount(key, np.linalg.norm(of_faces, axis=1), key_count)
        return np.asarray(np.bincount(key, along, key_count) / area.clip(1e-300))

    def _area_normals(self, triangles: Triangles) -> Array:
        return area_normals(self._meshes.read("POSITION", *triangles)[..., POSITION])

    def _index(self, faces: Faces) -> FaceIndex:
        return FaceIndex(faces, self._colour_tolerance, self._data)

    def _faces(self, triangles: Triangles) -> Faces:
        """Keyed by primitive."""
        file = self._meshes.file
        values = np.ones((len(triangles.primitive), 3, COLOUR.stop))
        values[..., POSITION] = self._meshes.read("POSITION", *triangles)
        if "COLOR_0" in file.columns:
            surface = file.surfaces.of_primitive[triangles.primitive]
            factor = np.nan_to_num(file.surfaces.factors[BASE][surface, None]).clip(0, 1)
            values[..., COLOUR] = self._meshes.read("COLOR_0", *triangles)[..., :4] * factor
            values[file.surfaces.opaque[surface], :, -1] = 1
        values = np.concatenate([values, *self._data.read(*triangles)], axis=2)
        return Faces(key=triangles.primitive, values=values, primitive=triangles.primitive)


def _samples(faces: Faces, weights: Array, reach: Array, facing: Array) -> Points:
    return Points(
        key=np.repeat(faces.key, len(weights)),
        values=(weights @ faces.values).reshape(-1, faces.values.shape[2]),
        reach=np.repeat(reach, len(weights)),
        facing=np.repeat(facing, len(weights), axis=0),
    )


def _digests(owner: Array, vertices: Array) -> Array:
    """Equal for a triangle of one owner, from whichever corner it starts."""
    digests = np.zeros(len(owner), np.uint64)
    for corner in range(3):
        digests += hashed(owner + 1, vertices[:, corner], vertices[:, corner - 1])
    return as_ids(digests)
