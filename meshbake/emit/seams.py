"""Small parts get finer grids than large ones. A vertex that two share must round alike, or a crack opens."""

import numpy as np

from ..gltf.formats import VEC3
from ..plan.planner import BatchKind, Plan
from ..scene import transforms
from ..scene.geometry import Layout, Pool
from ..scene.table import Scene
from ..support.arrays import Array, owners
from .merge import Copies, merge

CELLS_IN_A_STEP = 16  # vertices in one cell count as one, since two transforms never give the very same floats
OFF_CENTRE = 0.318  # so that round coordinates do not lie on the border of a cell
MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


class Seams:
    """The finest step at each vertex of the merged parts whose grid is not their anchor's coarsest."""

    def __init__(self, scene: Scene, plan: Plan, steps: Array) -> None:
        draws = scene.draws
        batch = owners(plan.counts)
        self._plan = plan
        is_rounded = (plan.kind[batch] == BatchKind.MERGED) & (steps[plan.rows] > 0)
        rows = plan.rows[is_rounded]
        batch = batch[is_rounded]
        coarsest = np.zeros(scene.graph.size + 1)
        np.maximum.at(coarsest, draws.anchor[rows], steps[rows])
        is_finer = steps[rows] < coarsest[draws.anchor[rows]]
        rows = rows[is_finer]
        batch = batch[is_finer]
        self._keys = np.empty(0, np.uint64)
        if not len(rows):
            return
        self._cell = coarsest[draws.anchor[rows]].min() / CELLS_IN_A_STEP
        matrices = draws.matrix[rows]
        matrices[:, :, 3] -= plan.origin[batch]
        copies = Copies(draws.geometry[rows], matrices, draws.tint[rows], {})
        pool = merge(scene.geometries, copies, np.ones(len(rows), np.int64), Layout(1, (("POSITION", VEC3),)))
        keys = self._keys_of(pool.floats("POSITION") + np.repeat(plan.origin[batch], pool.vertex_counts, axis=0))
        order = np.argsort(keys)
        starts = np.flatnonzero(np.append(True, np.diff(keys[order]) != 0))
        self._keys = keys[order[starts]]
        self._steps = np.minimum.reduceat(np.repeat(steps[rows], pool.vertex_counts)[order], starts)

    def steps(self, pool: Pool, batches: Array, own: Array) -> Array:
        """For each vertex of a pool whose geometries are parts of these batches, and have these steps of their own."""
        if not len(self._keys):
            return own
        batch = np.repeat(batches, pool.vertex_counts)
        sides = np.where(self._plan.mirrored[batch, None], transforms.MIRROR, 1)
        keys = self._keys_of(pool.floats("POSITION") * sides + self._plan.origin[batch])
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where((self._keys[at] == keys)[:, None], np.minimum(self._steps[at, None], own), own)

    def _keys_of(self, points: Array) -> Array:
        return np.asarray(np.floor(points / self._cell + OFF_CENTRE).astype(np.int64).view(np.uint64) @ MIX)
