"""Adds the textures of an atlas, and the materials that sample them."""

from ...gltf.document import Document
from ...gltf.samplers import CLAMP_TO_EDGE
from ...gltf.schema import Json
from ...scene.images import add_texture
from ...scene.material_factors import with_emission
from ...scene.materials import canonical
from .encode import EncodedImage
from .members import material_json, without_textures
from .packing import Packing
from .sources import BASE, EMISSIVE, METAL_ROUGH, NORMAL, OCCLUSION
from .tiles import Tiles

SLOT_FACTORS = {NORMAL: "scale", OCCLUSION: "strength"}  # which are equal throughout an atlas


def add_materials(assets: Document, packing: Packing, images: dict[str, EncodedImage]) -> dict[int, int]:
    """The new material for each old one. They differ only in factors that folding can take."""
    originals = {use.material: material_json(assets, use.material) for _, use in packing.atlas.uses()}
    texture_infos = _add_textures(assets, packing, images)
    for slot, factor in SLOT_FACTORS.items():
        if slot in texture_infos:
            stated = next(material[slot] for material in originals.values() if slot in material)
            texture_infos[slot][factor] = stated.get(factor, 1)

    by_content: dict[bytes, int] = {}
    replacements = {}
    for index, original in originals.items():
        material = _sampling_the_atlas(original, packing.tiles, texture_infos)
        content = canonical(material, ())
        if content not in by_content:
            by_content[content] = assets.add("materials", material)
        replacements[index] = by_content[content]
    return replacements


def _add_textures(assets: Document, packing: Packing, images: dict[str, EncodedImage]) -> dict[str, Json]:
    """What a material holds in each slot to sample them."""
    atlas = packing.atlas
    filters = {"magFilter": atlas.filters.magnify, "minFilter": atlas.filters.minify}
    sampler = assets.add("samplers", filters | {"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE})
    textures = {slot: add_texture(assets, "atlas", image.data, sampler) for slot, image in images.items()}
    return {
        slot: {"index": textures[image_slot], "texCoord": atlas.uv_set}
        for slot, image_slot in packing.tiles.image_slot.items()
    }


def _sampling_the_atlas(original: Json, tiles: Tiles, texture_infos: dict[str, Json]) -> Json:
    material = without_textures(original)
    if tiles.paints_metal_rough:
        material["pbrMetallicRoughness"] |= {"metallicFactor": 1, "roughnessFactor": 1}
    if EMISSIVE in texture_infos:
        material = with_emission(material, tiles.emission)
    for slot, texture_info in texture_infos.items():
        holder = material["pbrMetallicRoughness"] if slot in (BASE, METAL_ROUGH) else material
        holder[slot] = texture_info
    return material
