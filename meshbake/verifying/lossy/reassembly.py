"""Reassembles the triangles of a simplified bake from the vertices of the source.

Simplifying makes new triangles, but no new vertex. So each baked triangle must equal, by the comparer of all other
triangles, one that joins three vertices of one source draw. It may fit several draws, where they coincide.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, group, mask, offsets, owners, row_max, runs
from ...support.threads import in_threads
from ..geometry.box_tree import BoxTree
from ..geometry.comparer import Comparer
from ..numbers import dot, unit
from ..reading.compared_file import BAKED, SOURCE
from ..reading.corners import Corners
from ..reading.elements import AssembledElements, chunks
from .source_meshes import SourceMeshes, inward_directions

# At a seam, each corner has a choice of vertices. Those choices are tried first whose ranks have the least product.
BUDGETS = (1, 4, 16, 64, 256, 1024)
FOR_A_SECOND_DRAW = 16  # the budget for a triangle that fits one already
MOST_UNFITTED = 500  # in a chunk. With more that the likely choices leave over, the files differ
MOST_TRIED = 1 << 22  # at a time
CHUNK = 1 << 12  # triangles, each of which may have many choices


class Reassembled(NamedTuple):
    baked: Array  # (N,) the baked triangle
    draw: Array  # (N,) of the source
    vertices: Array  # (N, 3) of that draw's primitive

    def take(self, rows: Array) -> "Reassembled":
        return Reassembled(self.baked[rows], self.draw[rows], self.vertices[rows])

    def comparer(self, comparer: Comparer, meshes: SourceMeshes) -> Comparer:
        """One whose source elements are these triangles."""
        assembled = AssembledElements(meshes.file, self.draw, self.vertices, meshes.is_flat)
        return replace(comparer, elements=(assembled, comparer.elements[BAKED]))

    def fits(self, comparer: Comparer, meshes: SourceMeshes, with_look: bool = True) -> Array:
        """Whether each is the same as its baked triangle."""
        return self.comparer(comparer, meshes).same(np.arange(len(self.baked)), self.baked, with_look)


class Fits(NamedTuple):
    fitting: Reassembled
    closest: Reassembled  # for triangles that none fits, the likeliest one with corners in the right places


class Choices(NamedTuple):
    """A row for each triangle and each draw that has a vertex at all its corners."""

    triangle: Array  # (G,)
    starts: Array  # (G, 3): where each corner's run begins in `vertices`
    counts: Array  # (G, 3): how long that run is
    vertices: Array  # rows of the reassembler's vertices; in each run the likeliest first


NONE = Reassembled(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 3), np.uint32))


def joined(pieces: Sequence[Reassembled]) -> Reassembled:
    return Reassembled._make(np.concatenate(columns) for columns in zip(NONE, *pieces, strict=True))


class Reassembler:
    """From the vertices of some draws, each of which may have moved by its `reach`, in the comparer's pose."""

    def __init__(self, comparer: Comparer, meshes: SourceMeshes, draws: Array, reach: Array) -> None:
        self._comparer = comparer
        self._meshes = meshes
        owner, rows = meshes.vertex_rows(meshes.file.draws.primitive[draws])
        self._draw = draws[owner]
        self._vertex = meshes.vertex[rows]
        self._reach = reach[owner]
        self._points = np.empty((len(rows), 3))
        self._inward = np.empty((len(rows), 3), np.float32)
        self._normals = np.empty((len(rows), 3), np.float32)
        self._uvs = np.empty((len(rows), 2), np.float32)
        as_points = AssembledElements(meshes.file, self._draw, self._vertex[:, None], meshes.is_flat)
        for chunk in chunks(len(rows)):
            corners = Corners(as_points, comparer.poses[SOURCE], np.arange(chunk.start, chunk.stop))
            self._points[chunk] = corners.position[:, 0]
            self._normals[chunk] = corners.normals()[:, 0] * ~meshes.is_flat[corners.primitive, None]
            self._uvs[chunk] = corners.attribute("TEXCOORD_0", 2)[:, 0, :2]
            self._inward[chunk] = unit(corners.directions(meshes.inward[rows[chunk], None])[:, 0])
        self._tree = BoxTree(self._points - self._reach[:, None], self._points + self._reach[:, None])

    def reassemble(self, baked: Array) -> Fits:
        results = in_threads(self._reassemble, np.array_split(baked, len(baked) // CHUNK + 1))
        return Fits(joined([each.fitting for each in results]), joined([each.closest for each in results]))

    def _reassemble(self, baked: Array) -> Fits:
        if not len(baked):
            return Fits(NONE, NONE)
        comparer = self._comparer
        choices = self._choices(comparer.corners(BAKED, baked))
        triangle = choices.triangle
        likeliest = self._chosen(baked, choices, np.arange(len(triangle)), np.zeros(3, int))
        is_open = comparer.labels.of_draw[SOURCE][likeliest.draw] == comparer.label(BAKED, likeliest.baked)
        is_fitted = np.zeros(len(baked), bool)
        fitting = []
        for budget, ranks in zip(BUDGETS, RANKS, strict=True):
            if budget > FOR_A_SECOND_DRAW:
                is_open &= ~is_fitted[triangle]
                if np.count_nonzero(mask(len(baked), triangle[is_open])) > MOST_UNFITTED:
                    break
            waiting = np.flatnonzero(is_open)
            for batch in np.array_split(waiting, len(waiting) * len(ranks) // MOST_TRIED + 1):
                place, rank = np.nonzero((ranks < choices.counts[batch, None]).all(2))
                rows = batch[place]
                tried = self._chosen(baked, choices, rows, ranks[rank])
                fits = np.flatnonzero(tried.fits(comparer, self._meshes))
                first_fits = fits[group(rows[fits]).first]
                fitting.append(tried.take(first_fits))
                is_open[rows[first_fits]] = False
                is_fitted[triangle[rows[first_fits]]] = True
        first = group(triangle).first
        return Fits(joined(fitting), likeliest.take(first[~is_fitted[triangle[first]]]))

    def _chosen(self, baked: Array, choices: Choices, rows: Array, ranks: Array) -> Reassembled:
        """For rows of the choices, the triangles whose corners take the vertices of these ranks."""
        chosen = choices.vertices[choices.starts[rows] + ranks]
        draw = self._draw[chosen[:, 0]]
        is_reversed = self._meshes.file.reverses_winding(self._comparer.poses[SOURCE], draw)
        vertices = self._vertex[np.where(is_reversed[:, None], chosen[:, ::-1], chosen)]
        return Reassembled(baked[choices.triangle[rows]], draw, vertices)

    def _choices(self, corners: Corners) -> Choices:
        corner, vertex = self._vertices_at(corners)
        triangle = corner // 3
        candidates = group(triangle, self._draw[vertex])
        run = 3 * candidates.ids + corner % 3
        counts = np.bincount(run, minlength=3 * len(candidates.first))
        starts = offsets(counts)[:-1].reshape(-1, 3)
        counts = counts.reshape(-1, 3)
        is_whole = counts.all(1)
        by_likelihood = vertex[np.argsort(run + self._unlikeliness(corners, corner, vertex))]
        return Choices(triangle[candidates.first][is_whole], starts[is_whole], counts[is_whole], by_likelihood)

    def _vertices_at(self, corners: Corners) -> tuple[Array, Array]:
        """All pairs of a baked corner and a source vertex within reach of it."""
        shared = group(np.repeat(corners.draw, 3), corners.vertex.ravel())  # each baked vertex is looked up once
        points = corners.position.reshape(-1, 3)[shared.first]
        pairs = [np.array(batch) for batch in self._tree.overlapping(points, points)]
        point, vertex = np.concatenate([np.zeros((2, 0), int), *pairs], axis=1)
        by_point = vertex[np.argsort(point)]
        counts = np.bincount(point, minlength=len(points))
        return owners(counts[shared.ids]), by_point[runs(offsets(counts)[shared.ids], counts[shared.ids])]

    def _unlikeliness(self, corners: Corners, corner: Array, vertex: Array) -> Array:
        """From 0 to below 1. It only orders the choices: in an atlas, for one, all UVs are unlike the source's."""
        allowed = self._comparer.rules.tolerances

        def change(of_vertices: Array, of_corners: Array) -> Array:
            return row_max(np.abs(of_vertices[vertex] - of_corners.reshape(-1, of_vertices.shape[1])[corner]))

        other_normal = (change(self._normals, corners.normals()) > allowed.direction) & self._normals[vertex].any(1)
        other_uv = change(self._uvs, corners.attribute("TEXCOORD_0", 2)[..., :2]) > allowed.uv
        distance = np.floor(32 * change(self._points, corners.position) / self._reach[vertex])
        turned_away = 1 - dot(inward_directions(corners.position)[corner], self._inward[vertex])
        # Each term outweighs all that follow it.
        return np.asarray(np.nan_to_num(128 * other_normal + 64 * other_uv + distance + turned_away / 3) / 256)


def _ranks(above: int, most: int) -> Array:
    """The triples whose product, counting from 1, lies in a range."""
    triples = [
        (a - 1, b - 1, c - 1)
        for a in range(1, most + 1)
        for b in range(1, most // a + 1)
        for c in range(above // (a * b) + 1, most // (a * b) + 1)
    ]
    return np.array(triples)


RANKS = [_ranks(above, most) for above, most in pairwise((0, *BUDGETS))]
