"""Measures simplified surfaces against their sources, both ways.

meshoptimizer only estimates its error, as a mean over the faces around a vertex. It takes a bench's legs for flat
details, and smears a painted spot. What it returns is therefore sampled, and held to the error that was asked for.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ...gltf.formats import linear_to_srgb
from ...scene.extents import joined_bounds
from ...scene.geometry import Pool
from ...support.arrays import Array, connected, float_ids, group, mask, owners
from ...support.threads import in_threads
from .triangle_tree import TriangleTree

SAMPLED_SHARE = 0.9  # of the error. The rest is for what lies between the samples
COLOR_CHANGE = 3 / 255  # in sRGB
LEAST_AREA = 0.4  # of a connected piece. With less it has vanished, or withered to a sliver
POINTS_AT_ONCE = 2**14  # so that their candidate triangles fit in memory
FIRST_REACH = 1 / 8  # of the side of an average triangle: where the search around a sample starts
LEAST_REACH = 1 / 256  # of the error, so that the search ends in a few rounds
# Where triangles are sampled, in barycentric coordinates.
CENTRE = np.full((1, 3), 1 / 3)
# A new triangle spans many old ones, so it is sampled all over. Its corners are the source's own.
LATTICE = np.array([steps for steps in product(range(4), repeat=3) if sum(steps) == 4]) / 4


class Samples(NamedTuple):
    values: Array  # (N, width): as the rows of `Deviation.values`
    vertices: Array  # (N, 3): those to lock if the sample strays


class Deviation:
    """For the geometries of one pool, each with its own error. Triangles are (T, 3) indices into the pool.

    `held` is from `held_attributes`.
    """

    def __init__(self, pool: Pool, errors: Array, held: Array) -> None:
        self.geometry = owners(pool.vertex_counts)  # of each vertex
        self._tolerance = SAMPLED_SHARE * errors
        self.source = pool.pool_indices().reshape(-1, 3)
        self._positions = pool.floats("POSITION")
        self._point = group(self.geometry, *float_ids(self._positions)).ids  # equal for vertices across a seam
        self.piece = connected(self._point[self.source], len(self._point))[self._point]  # of each vertex
        colors = [pool.floats("COLOR_0")] if "COLOR_0" in pool.attributes else []
        self._colors = slice(3, 3 + sum(each.shape[1] for each in colors))
        # Each vertex as its position, its colour and its other attributes.
        self.values = np.nan_to_num(np.hstack([self._positions, *colors, held]), posinf=0, neginf=0)
        self._source_tree = self._tree(self.source)

    def stray_vertices(self, source: Array, triangles: Array) -> Array:
        """Marks the vertices around which triangles leave their source, which is some whole pieces of the pool."""
        is_gone, is_new = _differing(source, triangles)
        removed = np.flatnonzero(mask(len(self.geometry), source) & ~mask(len(self.geometry), triangles))
        removed_vertices = Samples(self.values[removed], np.repeat(removed[:, None], 3, axis=1))
        removed_faces = self._samples(source[is_gone], CENTRE)
        new_faces = self._samples(self._wide(triangles[is_new]), LATTICE)
        tree = self._tree(triangles)
        strays = [
            self._unmatched(removed_vertices, tree, triangles),
            self._unmatched(removed_faces, tree, triangles),
            self._neighbours(self._unmatched(new_faces, self._source_tree, self.source)),
            self._withered(source, triangles),
        ]
        return self._across_seams(np.concatenate(strays))

    def _across_seams(self, vertices: Array) -> Array:
        """Marks these vertices, and all others at the same points."""
        return np.asarray(mask(len(self.geometry), self._point[vertices])[self._point])

    def _tree(self, triangles: Array) -> TriangleTree:
        return TriangleTree(self._positions[triangles], self.geometry[triangles[:, 0]])

    def _wide(self, triangles: Array) -> Array:
        """The triangles that need sampling. All of a smaller one is within the tolerance of its corners."""
        corners = self._positions[triangles]
        longest_edge = np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).max(axis=1)
        tolerance = self._tolerance[self.geometry[triangles[:, 0]]]
        return np.asarray(triangles[longest_edge > 3**0.5 * tolerance])

    def _samples(self, triangles: Array, weights: Array) -> Samples:
        values = (weights @ self.values[triangles]).reshape(-1, self.values.shape[1])
        return Samples(values, np.repeat(triangles, len(weights), axis=0))

    def _unmatched(self, samples: Samples, tree: TriangleTree, triangles: Array) -> Array:
        """The vertices of the samples for which these triangles have no point of like look within the tolerance."""
        geometry = self.geometry[samples.vertices[:, 0]]
        # Where triangles are far smaller than the error, a search that wide would find thousands for each sample.
        first_reach = FIRST_REACH * np.sqrt(self._mean_areas(triangles))

        def search(pending: Array) -> Array:
            reach = first_reach[geometry[pending]]
            failed = [pending[:0]]
            while len(pending):
                tolerance = self._tolerance[geometry[pending]]
                reach = np.fmin(np.maximum(reach, LEAST_REACH * tolerance), tolerance)
                values = samples.values[pending]
                hits = tree.within(values[:, :3], geometry[pending], reach)
                hit_values = np.einsum("nc,ncw->nw", hits.weights, self.values[triangles[hits.triangle]])
                is_matched = mask(len(pending), hits.point[self._look_alike(values[hits.point], hit_values)])
                failed.append(pending[~is_matched & (reach == tolerance)])
                goes_on = ~is_matched & (reach < tolerance)
                pending = pending[goes_on]
                reach = 3 * reach[goes_on]
            return np.concatenate(failed)

        chunks = np.array_split(np.arange(len(geometry)), 1 + len(geometry) // POINTS_AT_ONCE)
        unmatched = np.concatenate(in_threads(search, chunks))
        return np.ravel(samples.vertices[unmatched])

    def _look_alike(self, one: Array, other: Array) -> Array:
        """Whether each pair of samples has about the same colour and other attributes."""
        color_change = linear_to_srgb(one[:, self._colors]) - linear_to_srgb(other[:, self._colors])
        other_change = one[:, self._colors.stop :] - other[:, self._colors.stop :]
        same_color = np.all(np.abs(color_change) <= COLOR_CHANGE, axis=1)
        same_others = np.all(np.abs(other_change) <= 1, axis=1)
        return np.asarray(same_color & same_others)

    def _neighbours(self, vertices: Array) -> Array:
        """The vertices of the source's triangles around these. Locking a new triangle's own corners does nothing."""
        touches = self._across_seams(vertices)[self.source].any(axis=1)
        return self.source[touches].ravel()

    def _withered(self, source: Array, triangles: Array) -> Array:
        """The vertices of pieces that are larger than the error and have lost most of their surface."""
        has_withered = self._piece_areas(triangles) < LEAST_AREA * self._piece_areas(source)
        vertices = np.flatnonzero(has_withered[self.piece])
        low, high = joined_bounds(self.piece[vertices], self._positions[vertices], self._positions[vertices])
        is_visible = np.linalg.norm(high - low, axis=1) > self._tolerance[self.geometry[vertices]]
        return np.asarray(vertices[is_visible])

    def _areas(self, triangles: Array) -> Array:
        a, b, c = self._positions[triangles.T]
        return np.asarray(np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)

    def _piece_areas(self, triangles: Array) -> Array:
        return np.bincount(self.piece[triangles[:, 0]], self._areas(triangles), len(self.piece))

    def _mean_areas(self, triangles: Array) -> Array:
        """Of the triangles of each geometry."""
        geometry = self.geometry[triangles[:, 0]]
        areas = np.bincount(geometry, self._areas(triangles), len(self._tolerance))
        counts = np.bincount(geometry, minlength=len(self._tolerance))
        return np.asarray(areas / counts)


def _differing(source: Array, triangles: Array) -> tuple[Array, Array]:
    """Which source triangles are gone, and which of the others are new."""
    ids = group(*np.concatenate([source, triangles]).T).ids
    old = ids[: len(source)]
    new = ids[len(source) :]
    return ~mask(len(ids), new)[old], ~mask(len(ids), old)[new]
