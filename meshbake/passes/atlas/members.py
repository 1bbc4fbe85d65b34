"""Finds the sets of rows that could join an atlas, each as a whole."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...gltf.extensions import without_extension
from ...gltf.images import image_of
from ...gltf.references import texture_uses
from ...gltf.schema import Json
from ...plan.buckets import preview
from ...plan.vertex_layouts import compatibility_ids
from ...scene.color_spaces import DualUse, dual_use_textures
from ...scene.cost import UV_BYTES
from ...scene.material_factors import STRENGTH, emission, split_factors
from ...scene.materials import canonical
from ...scene.reasons import Reason
from ...scene.table import Scene
from ...settings.engines import ENGINES
from ...support.arrays import Array, float_ids, group, intern, members, totals, variety
from .sources import NORMAL, OCCLUSION, SLOTS, Source, find_source, is_dual_use, stays_shared
from .uvs import used_range

GUTTER = 16  # in pixels, and the grid that tiles lie on: five mip levels see nothing of their neighbours
GUTTER_SHARE = 1 / 16  # of a large tile, whose mip levels go further
MOST_WIDENINGS = 4


class Look(NamedTuple):
    material: int
    rows: Array
    metal_rough: tuple[float, float]
    emission: tuple[float, ...]


class Member(NamedTuple):
    """Materials that would fold into one draw anyway: they sample the same textures, or none."""

    looks: list[Look]
    source: Source | None
    crop: tuple[int, int, int, int]  # left, top, width and height in its images, gutters included
    cells: dict[int, int]  # its vertices in each set of rows that one material would make one draw
    uv_bytes: list[float]  # what it costs to have the atlas in each UV set; infinite where that set is taken
    gutter: int
    widenings: int = 0

    def widened(self) -> "Member":
        """With twice the gutter."""
        left, top, width, height = self.crop
        crop = left - self.gutter, top - self.gutter, width + 2 * self.gutter, height + 2 * self.gutter
        return self._replace(crop=crop, gutter=2 * self.gutter, widenings=self.widenings + 1)


def find_members(scene: Scene) -> Iterator[list[Member]]:
    """Lists of members whose materials are equal but for textures and factors."""
    draws = scene.draws
    geometries = scene.geometries
    rows = np.flatnonzero(draws.reason == Reason.NONE)
    rows = rows[geometries.of_layout(lambda layout: layout.corners)[draws.geometry[rows]] == 3]
    placement = draws.merge_group[rows]
    is_textured = scene.traits.uv_sets[draws.material[rows]] > 0
    rows = rows[np.isin(placement, placement[is_textured]) & (variety(placement, draws.material[rows]) > 1)]
    if not len(rows):
        return
    factors = split_factors(scene, draws.material[rows])
    rows = rows[factors.kind[draws.material[rows]] >= 0]
    if not ENGINES[scene.options.engine].emissive_maps:  # an atlas would turn the glow into a texture
        glows = np.array([_glows(material) for material in [*scene.assets.items("materials"), {}]])
        rows = rows[~glows[draws.material[rows]]]
    kind = factors.kind[draws.material[rows]]
    dual = dual_use_textures(scene.assets)
    fixed = (_bare(rest) | (_sharing(scene, rest) if is_dual_use(rest, dual) else {}) for rest in factors.rests)
    breed = intern(canonical(properties, ()) for properties in fixed).ids[kind]
    unfoldable = [] if scene.options.fold else float_ids(factors.values[draws.material[rows]])
    cell = group(_cells(scene, rows), breed, factors.untinted_color_ids()[draws.material[rows]], *unfoldable).ids
    is_textured = scene.traits.uv_sets[draws.material[rows]] > 0
    has_company = (variety(cell, kind) > 1) & np.isin(cell, cell[is_textured])
    # A texture goes in for all its rows, or it would be stored twice. Flat colours join cell by cell.
    joins = np.where(is_textured, np.isin(kind, kind[has_company]), has_company)
    for _, alike in members(np.where(joins, breed, -1)):
        if joins[alike[0]]:
            sets = members(group(kind[alike], np.where(is_textured[alike], -1, cell[alike])).ids)
            found = (_member(scene, rows[alike[some]], cell[alike[some]], dual) for _, some in sets)
            yield [member for member in found if member]


def _glows(material: Json) -> bool:
    return "emissiveTexture" in material or any(emission(material))


def without_textures(material: Json) -> Json:
    pbr = {key: value for key, value in material.get("pbrMetallicRoughness", {}).items() if key not in SLOTS}
    rest = {key: value for key, value in material.items() if key not in (*SLOTS, "name", "extras")}
    return rest | {"pbrMetallicRoughness": pbr}


def _bare(material: Json) -> Json:
    """What must be equal within an atlas. A normal map is never made up, since it changes how mirrors merge."""
    bare = without_extension(without_textures(material), STRENGTH)
    bare.pop("emissiveFactor", None)
    bare["pbrMetallicRoughness"] |= {"metallicFactor": 1, "roughnessFactor": 1}
    bumps = material[NORMAL].get("scale", 1) if NORMAL in material else None
    return bare | {"bumps": bumps, "strength": material.get(OCCLUSION, {}).get("strength", 1)}


def _sharing(scene: Scene, material: Json) -> Json:
    """What else must be equal for a colour slot and a data slot to get the same picture in an atlas."""
    images = {slot: image_of(scene.assets.json["textures"][use["index"]]) for slot, use in texture_uses(material)}
    shared_with = {slot: sorted(other for other in images if images[other] == image) for slot, image in images.items()}
    return {"shared_with": shared_with, "factors": without_textures(material)}


def _cells(scene: Scene, rows: Array) -> Array:
    draws = scene.draws
    geometries = scene.geometries
    kin = compatibility_ids(geometries.layouts, scene.engine)
    # An instanced row can share a draw only with the other primitives of its mesh.
    prop = np.where(preview(scene, rows).worth_a_draw, scene.graph.mesh[draws.node[rows]], -1)
    return group(draws.merge_group[rows], kin[geometries.layout[draws.geometry[rows]]], prop).ids


def _member(scene: Scene, rows: Array, cell: Array, dual: DualUse) -> Member | None:
    draws = scene.draws
    geometries = scene.geometries
    materials = [*scene.assets.items("materials"), {}]
    looks = [_look(materials[index], index, rows[some]) for index, some in members(draws.material[rows])]
    source = None
    crop = (0, 0, 2 * GUTTER, 2 * GUTTER)
    gutter = 1  # in cells of the grid
    material = materials[looks[0].material]
    if scene.traits.uv_sets[looks[0].material]:
        source = find_source(scene.assets, material) if stays_shared(scene.assets, material, dual) else None
        used = used_range(scene, rows, source.sampling) if source else None
        if source is None or used is None:
            return None
        # Cut on the grid, so that the tile's first mip levels are those of the texture.
        low, high = used * source.sampling.size / GUTTER
        gutter = max(int(GUTTER_SHARE * (high - low).max() + 1 / GUTTER), 1)
        low = np.floor(low + 1 / GUTTER)
        low, high = low - gutter, np.maximum(np.ceil(high - 1 / GUTTER), low) + gutter
        left, top, width, height = (GUTTER * np.concatenate([low, high - low])).astype(int).tolist()
        crop = left, top, width, height

    vertices = geometries.vertices[draws.geometry[rows]]
    taken = geometries.of_layout(lambda layout: layout.uv_sets)[draws.geometry[rows]]

    def bytes_for(number: int) -> float:
        if source and number == source.sampling.uv_set:
            return 0
        if taken.max() > number or is_dual_use(material, dual):
            return np.inf
        return float(UV_BYTES * (number + 1 - taken) @ vertices)

    uv_bytes = list(map(bytes_for, range(ENGINES[scene.options.engine].uv_sets)))
    cells, which = np.unique(cell, return_inverse=True)
    cell_vertices = dict(zip(cells.tolist(), totals(which, vertices).tolist(), strict=True))
    return Member(looks, source, crop, cell_vertices, uv_bytes, GUTTER * gutter)


def _look(material: Json, index: int, rows: Array) -> Look:
    pbr = material.get("pbrMetallicRoughness", {})
    return Look(index, rows, (pbr.get("metallicFactor", 1), pbr.get("roughnessFactor", 1)), tuple(emission(material)))
