"""Finds the sets of rows that could join an atlas, each as a whole."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import without_extension
from ...gltf.images import image_of
from ...gltf.references import texture_uses
from ...gltf.schema import Json
from ...plan.buckets import preview
from ...plan.vertex_layouts import compatibility_ids
from ...scene.color_spaces import DualUse, dual_use_textures
from ...scene.cost import UV_BYTES
from ...scene.material_factors import STRENGTH, Factors, emission, split_factors
from ...scene.materials import canonical
from ...scene.reasons import Reason
from ...scene.table import Scene
from ...support.arrays import Array, float_ids, group, intern, members, totals, variety
from .sources import NORMAL, OCCLUSION, SLOTS, SourceTextures, is_dual_use, source_textures
from .uvs import used_range

GRID = 16  # in pixels: tiles lie on it, and no gutter is narrower, so five mip levels see nothing of their neighbours
GUTTER_SHARE = 1 / 16  # of a large tile, whose mip levels go further


class Crop(NamedTuple):
    """The part of a member's images that its tile shows, in pixels. Gutters are included, so it may overhang."""

    left: int
    top: int
    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height

    def grown(self, margin: int) -> "Crop":
        return Crop(self.left - margin, self.top - margin, self.width + 2 * margin, self.height + 2 * margin)


FLAT_COLOR_CROP = Crop(0, 0, 2 * GRID, 2 * GRID)  # a gutter on each side of the one spot that is sampled


class MaterialUse(NamedTuple):
    """A material and the rows that have it, with the factors that an atlas may have to paint in."""

    material: int
    rows: Array
    metal_rough: tuple[float, float]
    emission: tuple[float, ...]


class Member(NamedTuple):
    """Materials that would fold into one draw anyway: they sample the same textures, or none."""

    uses: list[MaterialUse]
    textures: SourceTextures | None  # None for flat colours
    crop: Crop
    gutter: int
    bucket_vertices: dict[int, int]  # its vertices in each set of rows that one material would make one draw
    uv_bytes: list[float]  # what it costs to have the atlas in each UV set; infinite where that set is taken
    widenings: int = 0

    @property
    def images(self) -> dict[str, int]:
        return self.textures.images if self.textures else {}

    def widened(self) -> "Member":
        """With twice the gutter."""
        return self._replace(crop=self.crop.grown(self.gutter), gutter=2 * self.gutter, widenings=self.widenings + 1)


def find_members(scene: Scene) -> Iterator[list[Member]]:
    """Lists of members whose materials are equal but for textures and factors."""
    rows = _rows_beside_textures(scene)
    if not len(rows):
        return
    factors = split_factors(scene, scene.draws.material[rows])
    rows = rows[_may_change(scene, factors)[scene.draws.material[rows]]]
    material = scene.draws.material[rows]
    dual = dual_use_textures(scene.assets)
    fold_group = factors.fold_group[material]
    fixed = (_fixed_properties(scene.assets, properties, dual) for properties in factors.fixed_properties)
    atlas_group = intern(canonical(properties, ()) for properties in fixed).ids[fold_group]
    bucket = _buckets(scene, rows, atlas_group, factors)

    is_textured = scene.traits.uv_sets[material] > 0
    saves_a_draw = (variety(bucket, fold_group) > 1) & np.isin(bucket, bucket[is_textured])
    # A texture goes in for all its rows, or it would be stored twice. Flat colours join bucket by bucket.
    joining = np.flatnonzero(np.where(is_textured, np.isin(fold_group, fold_group[saves_a_draw]), saves_a_draw))
    flat_bucket = np.where(is_textured, -1, bucket)
    for _, places in members(atlas_group[joining]):
        alike = joining[places]
        found = []
        for _, of_member in members(group(fold_group[alike], flat_bucket[alike]).ids):
            if member := _member(scene, rows[alike[of_member]], bucket[alike[of_member]], dual):
                found.append(member)
        yield found


def material_json(assets: Document, index: int) -> Json:
    return assets.json["materials"][index] if index >= 0 else {}


def without_textures(material: Json) -> Json:
    """And without its name and extras."""
    pbr = {key: value for key, value in material.get("pbrMetallicRoughness", {}).items() if key not in SLOTS}
    rest = {key: value for key, value in material.items() if key not in (*SLOTS, "name", "extras")}
    return rest | {"pbrMetallicRoughness": pbr}


def _rows_beside_textures(scene: Scene) -> Array:
    """The rows of triangles whose merge group has several materials, one of them textured."""
    draws = scene.draws
    rows = np.flatnonzero(draws.reason == Reason.NONE)
    rows = rows[scene.geometries.of_layout(lambda layout: layout.corners)[draws.geometry[rows]] == 3]
    merge_group = draws.merge_group[rows]
    is_textured = scene.traits.uv_sets[draws.material[rows]] > 0
    has_texture = np.isin(merge_group, merge_group[is_textured])
    return np.asarray(rows[has_texture & (variety(merge_group, draws.material[rows]) > 1)])


def _may_change(scene: Scene, factors: Factors) -> Array:
    """For each material, and last for the default one."""
    may_change: Array = factors.fold_group >= 0
    if not scene.engine.emissive_maps:  # an atlas would turn the emission into a texture
        for index, material in enumerate(scene.assets.items("materials")):
            may_change[index] &= "emissiveTexture" not in material and not any(emission(material))
    return may_change


def _fixed_properties(assets: Document, material: Json, dual: DualUse) -> Json:
    """What must be equal within an atlas. A normal map is never made up, since it changes how mirrors merge."""
    fixed = without_extension(without_textures(material), STRENGTH)
    fixed.pop("emissiveFactor", None)
    fixed["pbrMetallicRoughness"] |= {"metallicFactor": 1, "roughnessFactor": 1}
    fixed["normal scale"] = material[NORMAL].get("scale", 1) if NORMAL in material else None
    fixed["occlusion strength"] = material.get(OCCLUSION, {}).get("strength", 1)
    if is_dual_use(material, dual):  # its colour slot and its data slot must get the same picture
        fixed["shared images"] = _slots_with_same_image(assets, material)
        fixed["factors"] = without_textures(material)
    return fixed


def _slots_with_same_image(assets: Document, material: Json) -> dict[str, list[str]]:
    images = {slot: image_of(assets.json["textures"][use["index"]]) for slot, use in texture_uses(material)}
    return {slot: sorted(other for other in images if images[other] == image) for slot, image in images.items()}


def _buckets(scene: Scene, rows: Array, atlas_group: Array, factors: Factors) -> Array:
    """Equal for the rows that would be one draw, if they shared an atlas."""
    draws = scene.draws
    geometries = scene.geometries
    material = draws.material[rows]
    compatibility = compatibility_ids(geometries.layouts, scene.engine)[geometries.layout[draws.geometry[rows]]]
    # An instanced row can share a draw only with the other primitives of its mesh.
    instanced_mesh = np.where(preview(scene, rows).worth_a_draw, scene.graph.mesh[draws.node[rows]], -1)
    color = factors.untinted_color_ids()[material]
    unfolded_factors = [] if scene.options.fold else float_ids(factors.values[material])
    return group(draws.merge_group[rows], compatibility, instanced_mesh, atlas_group, color, *unfolded_factors).ids


def _member(scene: Scene, rows: Array, bucket: Array, dual: DualUse) -> Member | None:
    """None where the textures of these rows cannot go into an atlas."""
    uses = [_material_use(scene, index, rows[places]) for index, places in members(scene.draws.material[rows])]
    material = material_json(scene.assets, uses[0].material)
    textures = None
    crop = FLAT_COLOR_CROP
    gutter = GRID
    if scene.traits.uv_sets[uses[0].material]:
        textures = source_textures(scene.assets, material, dual)
        if textures is None:
            return None
        used = used_range(scene, rows, textures.sampling)
        if used is None:
            return None
        crop, gutter = _crop_and_gutter(used * textures.sampling.size)

    buckets, row_bucket = np.unique(bucket, return_inverse=True)
    vertices = totals(row_bucket, scene.geometries.vertices[scene.draws.geometry[rows]])
    bucket_vertices = dict(zip(buckets.tolist(), vertices.tolist(), strict=True))
    uv_bytes = _uv_bytes(scene, rows, textures, may_move=not is_dual_use(material, dual))
    return Member(uses, textures, crop, gutter, bucket_vertices, uv_bytes)


def _crop_and_gutter(used_pixels: Array) -> tuple[Crop, int]:
    """Around a low and a high corner. It is cut on the grid, so that its first mip levels are those of the texture."""
    pixel = 1 / GRID  # here lengths are in cells of the grid. A pixel of overhang takes no further cell
    low, high = used_pixels / GRID
    gutter = GRID * max(int(GUTTER_SHARE * (high - low).max() + pixel), 1)
    low = np.floor(low + pixel)
    high = np.maximum(np.ceil(high - pixel), low)
    left, top = (GRID * low).astype(int).tolist()
    width, height = (GRID * (high - low)).astype(int).tolist()
    return Crop(left, top, width, height).grown(gutter), gutter


def _uv_bytes(scene: Scene, rows: Array, textures: SourceTextures | None, may_move: bool) -> list[float]:
    """For each UV set that the engine reads, the bytes that these rows gain if the atlas is sampled there."""
    geometry = scene.draws.geometry[rows]
    vertices = scene.geometries.vertices[geometry]
    first_free = scene.geometries.of_layout(lambda layout: layout.uv_sets)[geometry]

    def added_bytes(uv_set: int) -> float:
        if textures and uv_set == textures.sampling.uv_set:
            return 0
        if first_free.max() > uv_set or not may_move:
            return math.inf
        added_sets = uv_set + 1 - first_free
        return float(UV_BYTES * added_sets @ vertices)

    return [added_bytes(uv_set) for uv_set in range(scene.engine.uv_sets)]


def _material_use(scene: Scene, index: int, rows: Array) -> MaterialUse:
    material = material_json(scene.assets, index)
    pbr = material.get("pbrMetallicRoughness", {})
    metal_rough = (pbr.get("metallicFactor", 1), pbr.get("roughnessFactor", 1))
    return MaterialUse(index, rows, metal_rough, tuple(emission(material)))
