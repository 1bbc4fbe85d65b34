"""Small parts get finer grids than large ones. A vertex that two share must round alike, or a crack opens."""

import numpy as np

from ..gltf.formats import VEC3
from ..plan.planner import BatchKind, Plan
from ..scene import transforms
from ..scene.geometry import Layout, Pool
from ..scene.table import Scene
from ..support.arrays import Array, owners
from .merge_geometry import Placements, merge_geometry

CELLS_IN_A_STEP = 16  # vertices in one cell count as one, since two transforms never give the very same floats
OFF_CENTRE = 0.318  # so that round coordinates do not lie on the border of a cell
HASH_FACTORS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
ONLY_POSITIONS = Layout(1, (("POSITION", VEC3),))


class Seams:
    """The finest step at each vertex of the merged parts whose grid is not their anchor's coarsest."""

    def __init__(self, scene: Scene, plan: Plan, steps: Array) -> None:
        """`steps` has the grid of each row."""
        self._plan = plan
        self._cells = np.empty(0, np.uint64)  # sorted
        anchor = scene.draws.anchor
        batch = owners(plan.counts)
        is_rounded = (plan.kind[batch] == BatchKind.MERGED) & (steps[plan.rows] > 0)
        rounded_rows = plan.rows[is_rounded]
        coarsest = np.zeros(scene.graph.size + 1)
        np.maximum.at(coarsest, anchor[rounded_rows], steps[rounded_rows])
        is_finer = is_rounded & (steps[plan.rows] < coarsest[anchor[plan.rows]])
        rows = plan.rows[is_finer]
        if not len(rows):
            return

        self._cell_size = coarsest[anchor[rows]].min() / CELLS_IN_A_STEP
        origins = plan.origin[batch[is_finer]]
        pool = _merged_positions(scene, rows, origins)
        cells = self._cells_of(pool.floats("POSITION") + np.repeat(origins, pool.vertex_counts, axis=0))
        order = np.argsort(cells)
        starts = np.flatnonzero(np.append(True, np.diff(cells[order]) != 0))
        self._cells = cells[order[starts]]
        self._steps = np.minimum.reduceat(np.repeat(steps[rows], pool.vertex_counts)[order], starts)

    def steps(self, pool: Pool, batches: Array, own_steps: Array) -> Array:
        """For each vertex of a pool whose geometries are segments of these batches: (V, 1), as `own_steps` is."""
        if not len(self._cells):
            return own_steps
        batch = np.repeat(batches, pool.vertex_counts)
        mirror = np.where(self._plan.mirrored[batch, None], transforms.MIRROR, 1)
        cells = self._cells_of(pool.floats("POSITION") * mirror + self._plan.origin[batch])
        nearest = np.searchsorted(self._cells, cells).clip(max=len(self._cells) - 1)
        is_on_seam = self._cells[nearest] == cells
        return np.where(is_on_seam[:, None], np.minimum(self._steps[nearest, None], own_steps), own_steps)

    def _cells_of(self, points: Array) -> Array:
        """A hash of the cell that each point lies in."""
        coordinates = np.floor(points / self._cell_size + OFF_CENTRE).astype(np.int64)
        return np.asarray(coordinates.view(np.uint64) @ HASH_FACTORS)


def _merged_positions(scene: Scene, rows: Array, origins: Array) -> Pool:
    """A geometry for each row, with the float32 positions that merging around these origins gives it."""
    draws = scene.draws
    matrices = draws.matrix[rows]
    matrices[:, :, 3] -= origins
    placements = Placements(draws.geometry[rows], matrices, draws.tint[rows], constants={})
    return merge_geometry(scene.geometries, placements, np.ones(len(rows), np.int64), ONLY_POSITIONS)
