"""Rebuilds the triangles of a simplified bake from the vertices of the source.

Simplifying makes new triangles, but no new vertex. So each baked triangle must equal, by the comparer of all other
triangles, one that joins three vertices of one source draw. It may fit several draws, where they coincide.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, group, mask, offsets, owners, row_max, runs
from ...support.threads import in_threads
from ..geometry.box_tree import BoxTree
from ..geometry.comparer import BAKED, SOURCE, Comparer
from ..reading.compared_file import Assembled, chunks
from ..reading.corners import Corners
from .source_meshes import Meshes, unit

# At a seam, each corner has a choice of vertices. Those choices are tried first whose ranks have the least product.
BUDGETS = (1, 4, 16, 64, 256, 1024)
FOR_A_SECOND_DRAW = 16  # the budget for a triangle that fits one already
MOST_STRAYS = 500  # in a chunk. With more that the likely choices leave over, the files differ
MOST_TRIED = 1 << 22  # at a time
CHUNK = 1 << 12


class Rebuilt(NamedTuple):
    baked: Array  # (N,) the baked triangle
    draw: Array  # (N,) of the source
    vertices: Array  # (N, 3) of that draw's primitive

    def take(self, rows: Array) -> "Rebuilt":
        return Rebuilt(*(column[rows] for column in self))


NONE = Rebuilt(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 3), np.uint32))


def joined(pieces: Sequence[Rebuilt]) -> Rebuilt:
    return Rebuilt(*map(np.concatenate, zip(NONE, *pieces, strict=True)))


def comparer_of(rebuilt: Rebuilt, comparer: Comparer, meshes: Meshes) -> Comparer:
    """One whose source elements are the rebuilt triangles."""
    assembled = Assembled(meshes.file, rebuilt.draw, rebuilt.vertices, meshes.is_flat)
    return replace(comparer, elements=(assembled, comparer.elements[BAKED]))


class Rebuilder:
    """From the vertices of some draws, each of which may have moved by its `reach`, in the comparer's pose."""

    def __init__(self, comparer: Comparer, meshes: Meshes, draws: Array, reach: Array) -> None:
        self._comparer = comparer
        self._meshes = meshes
        owner, row = meshes.vertex_rows(meshes.file.draws.primitive[draws])
        self._draw = draws[owner]
        self._vertex = meshes.vertex[row]
        self._reach = reach[owner]
        self._points = np.empty((len(row), 3))
        self._lean = np.empty((len(row), 3), np.float32)
        self._normals = np.empty((len(row), 3), np.float32)
        self._uvs = np.empty((len(row), 2), np.float32)
        vertices = Assembled(meshes.file, self._draw, self._vertex[:, None], meshes.is_flat)
        for some in chunks(len(row)):
            corners = Corners(vertices, comparer.poses[SOURCE], np.arange(*some.indices(len(row))))
            self._points[some] = corners.position[:, 0]
            self._normals[some] = corners.normals()[:, 0] * ~meshes.is_flat[corners.primitive, None]
            self._uvs[some] = corners.attribute("TEXCOORD_0", 2)[:, 0, :2]
            self._lean[some] = unit(corners.directions(meshes.lean[row[some], None])[:, 0])
        self._tree = BoxTree(self._points - self._reach[:, None], self._points + self._reach[:, None])

    def rebuild(self, baked: Array) -> tuple[Rebuilt, Rebuilt]:
        """All that fit, and for triangles that none fits, the likeliest one with corners in the right places."""
        results = in_threads(self._rebuild, np.array_split(baked, len(baked) // CHUNK + 1))
        return joined([fitting for fitting, _ in results]), joined([failing for _, failing in results])

    def _rebuild(self, baked: Array) -> tuple[Rebuilt, Rebuilt]:
        if not len(baked):
            return NONE, NONE
        triangle, starts, counts, choices = self._choices(self._comparer.corners(BAKED, baked))
        side = self._meshes.file

        def rebuilt(rows: Array, ranks: Array) -> Rebuilt:
            chosen = choices[starts[rows] + ranks]
            draw = self._draw[chosen[:, 0]]
            is_reversed = side.reverses(self._comparer.poses[SOURCE], draw)[:, None]
            vertices = self._vertex[np.where(is_reversed, chosen[:, ::-1], chosen)]
            return Rebuilt(baked[triangle[rows]], draw, vertices)

        likeliest = rebuilt(np.arange(len(triangle)), np.zeros(3, int))
        is_open = self._comparer.labels.of_draw[SOURCE][likeliest.draw] == self._comparer.label(BAKED, likeliest.baked)
        is_fitted = np.zeros(len(baked), bool)
        found = []
        for budget, ranks in zip(BUDGETS, RANKS, strict=True):
            if budget > FOR_A_SECOND_DRAW:
                is_open &= ~is_fitted[triangle]
                is_open &= np.count_nonzero(mask(len(baked), triangle[is_open])) <= MOST_STRAYS
            waiting = np.flatnonzero(is_open)
            for some in np.array_split(waiting, len(waiting) * len(ranks) // MOST_TRIED + 1):
                row, rank = np.nonzero((ranks < counts[some, None]).all(2))
                tried = rebuilt(some[row], ranks[rank])
                same = comparer_of(tried, self._comparer, self._meshes).same(np.arange(len(row)), tried.baked)
                fitting = np.flatnonzero(same)[group(row[same]).first]
                found.append(tried.take(fitting))
                is_open[some[row[fitting]]] = False
                is_fitted[triangle[some[row[fitting]]]] = True
        first = group(triangle).first
        return joined(found), likeliest.take(first[~is_fitted[triangle[first]]])

    def _choices(self, corners: Corners) -> tuple[Array, Array, Array, Array]:
        """For each triangle and each draw that has a vertex at all its corners: the triangle, (G,), and for each
        corner, (G, 3), the start and the length of its run in a list of such vertices, likeliest first."""
        position = corners.position.reshape(-1, 3)
        point, first = group(np.repeat(corners.draw, 3), corners.vertex.ravel())
        pairs = [np.zeros((2, 0), int), *map(np.array, self._tree.meeting(position[first], position[first]))]
        query, vertex = np.concatenate(pairs, axis=1)
        vertex = vertex[np.argsort(query)]
        near = np.bincount(query, minlength=len(first))
        corner = owners(near[point])
        vertex = vertex[runs(offsets(near)[point], near[point])]

        fit, first = group(corner // 3, self._draw[vertex])
        slot = 3 * fit + corner % 3
        counts = np.bincount(slot, minlength=3 * len(first))
        choices = vertex[np.argsort(slot + self._unlikeliness(corners, corner, vertex))]
        starts = offsets(counts)[:-1].reshape(-1, 3)
        counts = counts.reshape(-1, 3)
        is_whole = counts.all(1)
        return (corner[first] // 3)[is_whole], starts[is_whole], counts[is_whole], choices

    def _unlikeliness(self, corners: Corners, corner: Array, vertex: Array) -> Array:
        """From 0 to below 1. It only orders the choices: in an atlas, for one, all UVs are unlike the source's."""
        allowed = self._comparer.rules.tolerances

        def gap(ours: Array, theirs: Array) -> Array:
            return row_max(np.abs(ours[vertex] - theirs.reshape(-1, ours.shape[1])[corner]))

        other_normal = (gap(self._normals, corners.normals()) > allowed.direction) & self._normals[vertex].any(1)
        other_uv = gap(self._uvs, corners.attribute("TEXCOORD_0", 2)[..., :2]) > allowed.uv
        distance = np.floor(32 * gap(self._points, corners.position) / self._reach[vertex])
        inward = unit(corners.position.mean(1, keepdims=True) - corners.position).reshape(-1, 3)
        turned_away = 1 - np.einsum("ni,ni->n", inward[corner], self._lean[vertex])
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


RANKS = list(map(_ranks, (0, *BUDGETS), BUDGETS))
