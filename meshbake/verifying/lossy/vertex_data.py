"""The UVs and the game's own attributes of simplified meshes, on scales that say how much they have changed."""

import numpy as np

from ...support.arrays import Array, bounds, offsets
from ..look.attributes import custom_attributes
from ..numbers import edges, finite
from ..rules import Rules
from .source_meshes import SourceMeshes


class VertexData:
    """UVs are scaled to lengths on their mesh, and the others to shares of their range. `is_uv` marks the former."""

    def __init__(self, meshes: SourceMeshes, primitives: Array, rules: Rules) -> None:
        self._meshes = meshes
        file = meshes.file
        owner, rows = meshes.triangle_rows(primitives)
        primitive = primitives[owner]
        triangles = meshes.triangles[rows]
        starts = offsets(np.bincount(owner))[:-1]

        def total_edge_length(values: Array) -> Array:
            return np.bincount(owner, np.linalg.norm(edges(values), axis=2).sum(1))

        self._scales: dict[str, Array] = {}  # by name, (primitives, width)
        is_uv: list[bool] = []
        for name in custom_attributes(file, rules):
            if name not in file.columns or not len(primitive):
                continue
            values = meshes.read(name, primitive, triangles)
            scale = np.zeros((len(meshes.is_flat), values.shape[2]))
            if name.startswith("TEXCOORD_"):
                on_surface = total_edge_length(meshes.read("POSITION", primitive, triangles))
                scale[primitives] = (on_surface / total_edge_length(values))[:, None]
            else:
                low, high = bounds(values.reshape(-1, values.shape[2]), 3 * starts)
                least_range = 1 if name.startswith("COLOR_") else 0
                scale[primitives] = 1 / np.maximum(high - low, least_range)
            if rules.allowed.prunes_attributes:  # what no material reads may be gone
                scale[~file.surfaces.sampling(name)[file.surfaces.of_primitive]] = 0
            self._scales[name] = finite(scale)
            is_uv += [name.startswith("TEXCOORD_")] * values.shape[2]
        self.is_uv = np.array(is_uv, bool)

    def read(self, primitive: Array, vertices: Array) -> list[Array]:
        """For each attribute, (N, 3, width)."""
        scales = self._scales.items()
        return [self._meshes.read(name, primitive, vertices) * scale[primitive, None] for name, scale in scales]
