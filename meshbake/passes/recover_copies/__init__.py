"""Finds geometries that are one mesh with different transforms applied, so that the planner can instance them.

Their rows get one shared geometry, and each its own matrix. Copies have the same triangles in the same order, which
pairs up their vertices. A mirror reverses the triangles, so mirrored copies match each other: they need an instanced
draw of their own in any case. Copies that would be merged anyway keep their own exact vertices.
"""

import numpy as np

from ...plan.buckets import preview
from ...scene import transforms
from ...scene.geometry import Pool
from ...scene.reasons import Reason
from ...scene.table import Scene
from ...support.arrays import Array
from .candidates import find_candidates, worth_recovering
from .fitting import Shapes, fit_copies

ATTEMPTS = 4  # within a set of candidates, each against another original


class Recovery:
    """The copies that have been found so far."""

    def __init__(self, scene: Scene, rows: Array) -> None:
        self._scene = scene
        geometries = scene.geometries.size
        self._pools: list[Pool] = []  # each holds one shared mesh
        self.shared = np.full(geometries, -1)  # for each geometry, the id of the mesh that it is a copy of
        self._matrix = np.tile(transforms.IDENTITY, (geometries, 1, 1))  # and what places that mesh on it
        self._node = np.zeros(geometries, np.int64)  # and a node that draws it
        self._node[scene.draws.geometry[rows]] = scene.draws.node[rows]
        # The other primitives of a node were moved alike, so a matrix that fitted one is tried first.
        self._node_matrix = np.full((scene.graph.size, 3, 4), np.nan)

    def search(self, ids: Array, pool: Pool) -> None:
        """Among these geometries, which `pool` holds."""
        for _ in range(ATTEMPTS):
            fit = fit_copies(Shapes.of(pool), hints=self._node_matrix[self._node[ids]])
            copies = np.flatnonzero(fit.is_copy)
            if len(copies) > 1:
                self._add(ids[copies], fit.matrices[copies], fit.mesh.as_pool(like=pool.take(copies[:1])))
            is_left = ~fit.is_copy
            is_left[fit.original] = False
            ids = ids[is_left]
            if not worth_recovering(self._scene, ids):
                return
            pool = pool.take(np.flatnonzero(is_left))

    def applied_to(self, rows: Array) -> Scene:
        draws = self._scene.draws
        geometry = draws.geometry[rows]
        matrix = transforms.multiply(draws.matrix[rows], self._matrix[geometry])
        return self._scene.with_rows(rows, self._pools, geometry=self.shared[geometry], matrix=matrix)

    def _add(self, ids: Array, matrices: Array, mesh: Pool) -> None:
        self.shared[ids] = self._scene.geometries.size + len(self._pools)
        self._pools.append(mesh)
        self._matrix[ids] = matrices
        self._node_matrix[self._node[ids]] = matrices


def recover_copies(scene: Scene) -> Scene:
    draws = scene.draws
    may_instance = (draws.reason == Reason.NONE) & ~draws.merge_only & (draws.rig < 0)
    needs_its_scale = scene.traits.volume[draws.material]  # thickness is in mesh space
    rows = np.flatnonzero(may_instance & ~needs_its_scale)
    if not scene.options.recover_copies or not len(rows):
        return scene
    recovery = Recovery(scene, rows)
    for ids, pool in find_candidates(scene, rows):
        recovery.search(ids, pool)
    rows = rows[recovery.shared[draws.geometry[rows]] >= 0]
    if not len(rows):
        return scene
    instanced = preview(recovery.applied_to(rows), rows).instanced
    return recovery.applied_to(rows[instanced])
