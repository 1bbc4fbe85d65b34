"""Holds the rebuilt triangles of each simplified draw to its source, both ways.

All is measured in the space of the mesh, so copies that were simplified alike are measured once, for the largest.
"""

import numpy as np

from ...support.arrays import Array, group, mask
from ..reading.materials import BASE
from ..reading.parts import Parts
from .distance import Faces, Points, Surface
from .reassembly import Rebuilt
from .source_meshes import Meshes, mixed

OF_THE_MESH = 0.2  # of its diagonal: no error is larger, whatever was asked for
CENTRE = np.full((1, 3), 1 / 3)
EDGES_AND_INSIDE = np.array([[2, 2, 0], [0, 2, 2], [2, 0, 2], [2, 1, 1], [1, 2, 1], [1, 1, 2]]) / 4
MOST_AREA = 1.5  # times the source's
SHADED = 0.5  # how well the normals of a mesh must agree with its faces to tell which way it faces


class Outlines:
    """`slack` is how far the vertices of each draw may have moved in any case."""

    def __init__(self, meshes: Meshes, parts: Parts, error: float, slack: Array, colour_slack: float) -> None:
        self._meshes = meshes
        self._colour_slack = colour_slack
        self._primitive = parts.file.draws.primitive
        linear = np.nan_to_num(parts.matrices[..., :3], posinf=0, neginf=0)
        scale = np.linalg.norm(linear, axis=1).max(1).clip(1e-30)
        least_scale = np.linalg.svd(linear, compute_uv=False)[:, -1].clip(1e-30)
        low, high = parts.mesh_boxes[:, self._primitive]
        self._diagonal = np.linalg.norm(high - low, axis=1)
        self._slack = np.minimum(2 * slack / least_scale, self._diagonal)
        self._reach = np.minimum(error / scale, OF_THE_MESH * self._diagonal) + self._slack
        self.errors: Array = np.minimum(error, OF_THE_MESH * self._diagonal * scale)  # in the world

    def off_the_source(self, rebuilt: Rebuilt) -> Array:
        """Marks the triangles that leave the surface of their draw, or turn a wide part of it over."""
        primitive = self._primitive[rebuilt.draw]
        same, first = group(_digests(primitive, rebuilt.vertices))
        reach = np.full(len(first), np.inf)
        np.minimum.at(reach, same, self._reach[rebuilt.draw])
        used = np.unique(primitive)
        owner, rows = self._meshes.triangle_rows(used)
        source = used[owner], self._meshes.triangles[rows]
        new = np.flatnonzero(~np.isin(_digests(primitive[first], rebuilt.vertices[first]), _digests(*source)))
        faces = self._faces(primitive[first[new]], rebuilt.vertices[first[new]])

        normals = faces.normals()
        edges = faces.values[..., :3] - np.roll(faces.values[..., :3], 1, 1)
        is_wide = np.linalg.norm(normals, axis=1) > 2 * reach[new] * np.linalg.norm(edges, axis=2).sum(1)
        points = _samples(faces, EDGES_AND_INSIDE, reach[new], normals * is_wide[:, None])
        is_off = Surface(self._faces(*source), self._colour_slack).misses(points).reshape(-1, len(EDGES_AND_INSIDE))
        return np.asarray(mask(len(first), new[is_off.any(1)])[same])

    def uncovered(self, rebuilt: Rebuilt, draws: Array) -> Array:
        """Those of the draws that have a vertex, or the middle of a triangle, with nothing rebuilt nearby."""
        digests = _digests(self._primitive[rebuilt.draw], rebuilt.vertices)
        total = np.zeros(len(self._primitive), np.int64)
        np.add.at(total, rebuilt.draw, digests)
        is_empty = ~mask(len(total), rebuilt.draw)[draws]
        drawn = draws[~is_empty]
        drawn = drawn[np.argsort(self._reach[drawn], kind="stable")]
        copy, first = group(self._primitive[drawn], total[drawn])
        leaders = drawn[first]

        rebuilt = rebuilt.take(np.flatnonzero(mask(len(total), leaders)[rebuilt.draw]))
        owner, rows = self._meshes.triangle_rows(self._primitive[leaders])
        triangles = self._meshes.triangles[rows]
        is_gone = ~np.isin(_digests(leaders[owner], triangles), _digests(rebuilt.draw, rebuilt.vertices))
        draw = leaders[owner[is_gone]]
        triangles = triangles[is_gone]
        gone = self._faces(self._primitive[draw], triangles)._replace(key=draw)
        centres = _samples(gone, CENTRE, self._reach[draw], np.zeros((len(draw), 3)))
        corners = _samples(gone, np.eye(3), self._reach[draw], np.zeros((len(draw), 3)))
        once = group(corners.key, triangles.ravel()).first
        points = Points(*(np.concatenate([a, b[once]]) for a, b in zip(centres, corners, strict=True)))

        faces = self._faces(self._primitive[rebuilt.draw], rebuilt.vertices)._replace(key=rebuilt.draw)
        is_missed = mask(len(total), points.key[Surface(faces, self._colour_slack).misses(points)])
        return np.concatenate([draws[is_empty], drawn[is_missed[leaders][copy]]])

    def doubled(self, rebuilt: Rebuilt) -> Array:
        """The draws that have far more area than they had. Those that coincide share their triangles."""
        share = 1 / np.bincount(rebuilt.baked)[rebuilt.baked]
        areas = np.linalg.norm(self._crosses(self._primitive[rebuilt.draw], rebuilt.vertices), axis=1)
        after = np.bincount(rebuilt.draw, share * areas, len(self._primitive))
        used, primitive, triangles = self._source_of(rebuilt)
        before = np.bincount(primitive, np.linalg.norm(self._crosses(primitive, triangles), axis=1), used.max() + 1)
        most = MOST_AREA * before.take(self._primitive, mode="clip") + self._slack * self._diagonal
        return np.flatnonzero(after > most)

    def turned_over(self, rebuilt: Rebuilt) -> Array:
        """The draws whose faces look against their normals, and did not in the source."""
        if "NORMAL" not in self._meshes.file.columns:
            return np.zeros(0, int)
        _, primitive, triangles = self._source_of(rebuilt)
        before = self._agreement(primitive, primitive, triangles, len(self._meshes.is_flat))
        primitive = self._primitive[rebuilt.draw]
        after = self._agreement(rebuilt.draw, primitive, rebuilt.vertices, len(self._primitive))
        return np.flatnonzero((before > SHADED)[self._primitive] & (after < -SHADED / 2))

    def _source_of(self, rebuilt: Rebuilt) -> tuple[Array, Array, Array]:
        used = np.unique(self._primitive[rebuilt.draw])
        owner, rows = self._meshes.triangle_rows(used)
        return used, used[owner], self._meshes.triangles[rows]

    def _agreement(self, key: Array, primitive: Array, triangles: Array, size: int) -> Array:
        """For each key, the mean cosine between faces and their normals, by area."""
        crosses = self._crosses(primitive, triangles)
        along = np.einsum("ni,nki->n", crosses, self._meshes.read("NORMAL", primitive, triangles)) / 3
        area = np.bincount(key, np.linalg.norm(crosses, axis=1), size)
        return np.asarray(np.bincount(key, along, size) / area.clip(1e-300))

    def _crosses(self, primitive: Array, triangles: Array) -> Array:
        return Faces(primitive, self._meshes.read("POSITION", primitive, triangles)).normals()

    def _faces(self, primitive: Array, triangles: Array) -> Faces:
        side = self._meshes.file
        values = np.ones((len(primitive), 3, 7))
        values[..., :3] = self._meshes.read("POSITION", primitive, triangles)
        if "COLOR_0" in side.columns:
            surface = side.surfaces.of_primitive[primitive]
            factor = np.nan_to_num(side.surfaces.factors[BASE][surface, None]).clip(0, 1)
            values[..., 3:] = self._meshes.read("COLOR_0", primitive, triangles)[..., :4] * factor
            values[side.surfaces.opaque[surface], :, 6] = 1
        return Faces(primitive, values)


def _samples(faces: Faces, weights: Array, reach: Array, facing: Array) -> Points:
    key, reach, facing = (np.repeat(column, len(weights), axis=0) for column in (faces.key, reach, facing))
    return Points(key, (weights @ faces.values).reshape(-1, 7), reach, facing)


def _digests(owner: Array, triangles: Array) -> Array:
    """Equal for a triangle of one owner, from whichever corner it starts."""
    edges = (mixed(owner + 1, triangles[:, corner], triangles[:, corner - 1]) for corner in range(3))
    return np.asarray((sum(edges, np.uint64(0)) >> np.uint64(2)).astype(np.int64))
