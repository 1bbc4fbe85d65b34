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
from .nearby import TriangleTree

SAMPLED_SHARE = 0.9  # of the error. The rest is for what lies between the samples
COLOR_CHANGE = 3 / 255  # in sRGB
LEAST_AREA = 0.4  # of a connected piece. With less it has vanished, or withered to a sliver
POINTS_AT_ONCE = 2**14
CENTRE = np.full((1, 3), 1 / 3)
# A new triangle spans many old ones, so it is sampled all over. Its corners are the source's own.
LATTICE = np.array([steps for steps in product(range(4), repeat=3) if sum(steps) == 4]) / 4


class Samples(NamedTuple):
    values: Array  # (N, width): as the rows of `Gauge.values`
    vertices: Array  # (N, 3): those to lock if the sample strays


class Gauge:
    """For the geometries of one pool, each with its own error. Triangles are (T, 3) indices into the pool."""

    def __init__(self, pool: Pool, errors: Array, uv_lengths: dict[str, Array]) -> None:
        self.geometry = owners(pool.vertex_counts)
        self._reach = SAMPLED_SHARE * errors
        self.source = pool.pool_indices().reshape(-1, 3)
        self._positions = pool.floats("POSITION")
        self._place = group(self.geometry, *float_ids(self._positions)).ids  # equal across a seam
        self.piece = connected(self._place[self.source], len(self._place))[self._place]
        colors = [pool.floats("COLOR_0")] if "COLOR_0" in pool.attributes else []
        # A texture may slide as far as a vertex may move, which is 1 in these units.
        uvs = [pool.floats(name) * (length / errors)[self.geometry, None] for name, length in uv_lengths.items()]
        self._colors = slice(3, 3 + sum(each.shape[1] for each in colors))
        self.values = np.nan_to_num(np.hstack([self._positions, *colors, *uvs]), posinf=0, neginf=0)
        self._source_tree = self._tree(self.source)

    def strays(self, source: Array, triangles: Array) -> Array:
        """Marks the vertices around which triangles leave their source, which is some whole pieces of the pool."""
        is_gone, is_new = _differing(source, triangles)
        removed = np.flatnonzero(mask(len(self.geometry), source) & ~mask(len(self.geometry), triangles))
        tree = self._tree(triangles)
        found = [
            self._unmatched(Samples(self.values[removed], np.repeat(removed[:, None], 3, axis=1)), tree, triangles),
            self._unmatched(self._samples(source[is_gone], CENTRE), tree, triangles),
            self._neighbours(
                self._unmatched(self._samples(self._wide(triangles[is_new]), LATTICE), self._source_tree, self.source)
            ),
            self._withered(source, triangles),
        ]
        return mask(len(self.geometry), self._place[np.concatenate(found)])[self._place]

    def _tree(self, triangles: Array) -> TriangleTree:
        return TriangleTree(self._positions[triangles], self.geometry[triangles[:, 0]])

    def _wide(self, triangles: Array) -> Array:
        """All of a smaller triangle is within reach of its corners."""
        corners = self._positions[triangles]
        longest = np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).max(axis=1)
        return np.asarray(triangles[longest > 3**0.5 * self._reach[self.geometry[triangles[:, 0]]]])

    def _samples(self, triangles: Array, weights: Array) -> Samples:
        values = (weights @ self.values[triangles]).reshape(-1, self.values.shape[1])
        return Samples(values, np.repeat(triangles, len(weights), axis=0))

    def _unmatched(self, samples: Samples, tree: TriangleTree, triangles: Array) -> Array:
        """The vertices of the samples that have no point of like look within reach."""
        geometry = self.geometry[samples.vertices[:, 0]]
        # Where triangles are far smaller than the error, a search that wide would find thousands for each sample.
        first_reach = np.sqrt(self._mean_by_geometry(triangles, self._areas(triangles))) / 8

        def unmatched(pending: Array) -> Array:
            reach = first_reach[geometry[pending]]
            failed = [pending[:0]]
            while len(pending):
                limit = self._reach[geometry[pending]]
                reach = np.fmin(np.maximum(reach, limit / 256), limit)
                values = samples.values[pending]
                hits = tree.within(values[:, :3], geometry[pending], reach)
                found = np.einsum("nc,ncw->nw", hits.weights, self.values[triangles[hits.triangle]])
                is_open = ~mask(len(pending), hits.point[self._look_alike(values[hits.point], found)])
                failed.append(pending[is_open & (reach == limit)])
                is_open &= reach < limit
                pending = pending[is_open]
                reach = 3 * reach[is_open]
            return np.concatenate(failed)

        chunks = np.array_split(np.arange(len(geometry)), 1 + len(geometry) // POINTS_AT_ONCE)
        return np.ravel(samples.vertices[np.concatenate(in_threads(unmatched, chunks))])

    def _look_alike(self, one: Array, other: Array) -> Array:
        color_change = linear_to_srgb(one[:, self._colors]) - linear_to_srgb(other[:, self._colors])
        slide = one[:, self._colors.stop :] - other[:, self._colors.stop :]
        return np.asarray(np.all(np.abs(color_change) <= COLOR_CHANGE, axis=1) & np.all(np.abs(slide) <= 1, axis=1))

    def _neighbours(self, vertices: Array) -> Array:
        """Locking a new triangle's own corners would change nothing."""
        is_corner = mask(len(self.geometry), self._place[vertices])[self._place]
        return self.source[is_corner[self.source].any(axis=1)].ravel()

    def _withered(self, source: Array, triangles: Array) -> Array:
        """The vertices of pieces that are larger than the error and have lost most of their surface."""
        before, after = (
            np.bincount(self.piece[each[:, 0]], self._areas(each), len(self.piece)) for each in (source, triangles)
        )
        vertices = np.flatnonzero((after < LEAST_AREA * before)[self.piece])
        low, high = joined_bounds(self.piece[vertices], self._positions[vertices], self._positions[vertices])
        return np.asarray(vertices[np.linalg.norm(high - low, axis=1) > self._reach[self.geometry[vertices]]])

    def _areas(self, triangles: Array) -> Array:
        a, b, c = self._positions[triangles.T]
        return np.asarray(np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)

    def _mean_by_geometry(self, triangles: Array, values: Array) -> Array:
        geometry = self.geometry[triangles[:, 0]]
        return np.asarray(
            np.bincount(geometry, values, len(self._reach)) / np.bincount(geometry, None, len(self._reach))
        )


def _differing(source: Array, triangles: Array) -> tuple[Array, Array]:
    """Which source triangles are gone, and which of the others are new."""
    ids = group(*np.concatenate([source, triangles]).T).ids
    old = ids[: len(source)]
    new = ids[len(source) :]
    return ~mask(len(ids), new)[old], ~mask(len(ids), old)[new]
