"""How far the vertices of each draw of the source may move."""

import numpy as np

from ...support.arrays import Array
from ..numbers import finite
from ..reading.compared_file import ComparedFile

ROUNDING = 4 * 2.0**-23  # of the largest coordinate: a few steps of float32
# Rounding never excuses more than the greater of these, however far from the origin the scene lies.
MOST_ROUNDING = 1e-4  # in scene units
MOST_ROUNDING_SHARE = 1e-3  # of the part's size
COPY_SHARE = 2e-5  # of the part's size: how well an instance has to fit the copy that it replaces


class PositionTolerance:
    """`mesh_boxes` is (2, primitives, 3). `error_bound` is what the record asks for on top of rounding."""

    def __init__(self, source: ComparedFile, mesh_boxes: Array, error_bound: float) -> None:
        self._primitive = source.draws.primitive
        self._extent = mesh_boxes[1] - mesh_boxes[0]
        self.error_bound = error_bound
        draws = np.arange(len(source.draws))
        matrices = np.abs(source.matrices(source.rest, draws)[:, :3])

        furthest_in_mesh = np.abs(mesh_boxes).max(0)[self._primitive, :, None]
        furthest = (matrices[..., :3] @ furthest_in_mesh)[..., 0] + matrices[..., 3]
        origins = np.abs(source.rest.world[source.draws.in_use, :3, 3])
        self.largest_coordinate = float(max(finite(furthest).max(initial=1e-30), finite(origins).max(initial=0)))
        self.of_nodes = ROUNDING * self.largest_coordinate
        self._rest_size = self._size(draws, matrices)
        self.at_rest = self.of_draws(draws, matrices)

    def of_draws(self, draws: Array, matrices: Array) -> Array:
        """In the pose that gives them these matrices."""
        size = self._size(draws, matrices)
        growth = np.fmax(size / self._rest_size[draws], 1)  # a clip that enlarges a part enlarges its errors
        most_rounding = np.maximum(MOST_ROUNDING, MOST_ROUNDING_SHARE * size)
        rounding = np.minimum(ROUNDING * self.largest_coordinate * growth, most_rounding)
        claimed = self.error_bound * np.where(growth < np.inf, growth, 1)
        return np.asarray(rounding + COPY_SHARE * size + claimed)

    def _size(self, draws: Array, matrices: Array) -> Array:
        extent = np.abs(matrices[:, :3, :3]) @ self._extent[self._primitive[draws], :, None]
        return finite(np.linalg.norm(extent[..., 0], axis=1))
