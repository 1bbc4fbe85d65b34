"""Whether the UVs and the game's own attributes are alike at two places of a mesh that may be simplified."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, bounds, offsets
from ..geometry.comparer import Comparer
from ..look.attributes import custom_attributes
from ..look.shader_inputs import slot_textures, slot_uvs
from ..look.texels import AS_STORED
from ..numbers import edges, finite, max_difference
from ..reading.compared_file import BAKED, SOURCE
from ..reading.elements import chunks
from .reassembly import Reassembled
from .source_meshes import SourceMeshes

DATA_CHANGE = 4 / 255  # of an attribute's range in its primitive
MOST_SLIDE = 12  # of a texture, in errors. A bake measures it after an atlas or a transform has stretched the UVs


class Attribute(NamedTuple):
    name: str
    columns: slice  # of the values
    scale: Array  # for each primitive: to lengths on the mesh for UVs, and else to shares of the range


class VertexData:
    """Its *values* hold those attributes side by side. `fitting` is what the bake made of `primitives`."""

    def __init__(self, comparer: Comparer, meshes: SourceMeshes, primitives: Array, fitting: Reassembled) -> None:
        self._meshes = meshes
        self._texels = comparer.texels
        rules = comparer.rules
        self._texel_change = rules.tolerances.lossy_patch
        file = meshes.file
        self._attributes: list[Attribute] = []
        is_uncertain = _has_uncertain_uvs(comparer, meshes, fitting)
        start = 0
        for name in custom_attributes(file, rules):
            if name not in file.columns or not len(primitives):
                continue
            width = file.columns[name].values.shape[1]
            scale = np.zeros((len(meshes.is_flat), width))
            scale[primitives] = finite(self._scale(name, primitives))
            is_sampled = file.surfaces.sampling(name)[file.surfaces.of_primitive]
            scale[is_sampled & is_uncertain] = 0
            if rules.allowed.prunes_attributes:  # what no material reads may be gone
                scale[~is_sampled] = 0
            self._attributes.append(Attribute(name, slice(start, start + width), scale))
            start += width

    def read(self, primitive: Array, vertices: Array) -> list[Array]:
        """For each attribute, (N, 3, width)."""
        return [self._meshes.read(attribute.name, primitive, vertices) for attribute in self._attributes]

    def is_alike(self, primitive: Array, values: Array, change: Array, error: Array) -> Array:
        """Whether each row of values may change so. A texture may slide about as far as the surface may move."""
        is_alike = np.ones(len(primitive), bool)
        for name, columns, scale in self._attributes:
            amount = np.abs(change[:, columns] * scale[primitive]).max(1)
            if not name.startswith("TEXCOORD_"):
                is_alike &= amount <= DATA_CHANGE
            elif len(slid := np.flatnonzero(is_alike & (amount > MOST_SLIDE * error))):
                uvs = np.stack([values[slid, columns], values[slid, columns] + change[slid, columns]], axis=1)
                is_alike[slid] = self._show_the_same(name, primitive[slid], uvs[..., :2])
        return is_alike

    def _show_the_same(self, name: str, primitive: Array, uvs: Array) -> Array:
        """For pairs of UVs (N, 2, 2). In an atlas, two vertices that show the same cannot be told apart."""
        surfaces = self._meshes.file.surfaces
        surface = surfaces.of_primitive[primitive]
        is_same: Array = surfaces.sampling(name)[surface]
        for slot in surfaces.slots.values():
            reads_them = np.char.add("TEXCOORD_", slot.uv_set.astype(str)) == name
            texture = np.where(reads_them, slot.texture, -1)[surface]
            is_same &= self._texels.decodable[texture]
            transform = slot.transform.mT[surface]
            places = uvs @ transform[:, :2] + transform[:, 2:]
            texels = self._texels.sample(np.where(is_same, texture, -1), places, False, (0, 0), AS_STORED)
            is_same &= np.ptp(texels, axis=1).max(1) <= self._texel_change
        return is_same

    def _scale(self, name: str, primitives: Array) -> Array:
        owner, rows = self._meshes.triangle_rows(primitives)
        triangles = self._meshes.triangles[rows]
        values = self._meshes.read(name, primitives[owner], triangles)

        def total_edge_length(corners: Array) -> Array:
            return np.bincount(owner, np.linalg.norm(edges(corners), axis=2).sum(1))

        if name.startswith("TEXCOORD_"):
            on_surface = total_edge_length(self._meshes.read("POSITION", primitives[owner], triangles))
            return np.asarray(on_surface / total_edge_length(values))[:, None]
        low, high = bounds(values.reshape(-1, values.shape[2]), 3 * offsets(np.bincount(owner))[:-1])
        least_range = 1 if name.startswith("COLOR_") else 0
        return np.asarray(1 / np.maximum(high - low, least_range))


def _has_uncertain_uvs(comparer: Comparer, meshes: SourceMeshes, fitting: Reassembled) -> Array:
    """Marks the primitives whose vertices were known only by lossy texels, which may confuse the sides of a seam."""
    is_uncertain = np.zeros(len(meshes.is_flat), bool)
    if not comparer.rules.allowed.rewrites_images:
        return is_uncertain
    assembled = fitting.comparer(comparer, meshes)
    for chunk in chunks(len(fitting.baked)):
        source = assembled.corners(SOURCE, np.arange(chunk.start, chunk.stop))
        baked = assembled.corners(BAKED, fitting.baked[chunk])
        for slot in meshes.file.surfaces.slots:
            has_moved = max_difference(slot_uvs(source, slot), slot_uvs(baked, slot)) > comparer.rules.tolerances.uv
            is_uncertain[source.primitive[has_moved & (slot_textures(source, slot) >= 0)]] = True
    return is_uncertain
