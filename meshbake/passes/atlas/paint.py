"""Paints the images of an atlas, and adds the materials that sample them."""

import numpy as np

from ...gltf.document import Document
from ...gltf.formats import linear_to_srgb, srgb_to_linear
from ...scene.images import add_texture
from ...scene.material_factors import with_emission
from ...scene.materials import COLOR_SLOTS, canonical
from ...scene.table import Scene
from ...support.arrays import Array
from .layout import WHITE, Layout
from .members import GUTTER, without_textures
from .sheets import Sheet
from .sources import BASE, CLAMP, EMISSIVE, METAL_ROUGH, NORMAL, OCCLUSION
from .texels import Texels, wrapped


def paint(scene: Scene, sheet: Sheet, layout: Layout, at: int, texels: Texels) -> Array:
    """The canvas of one of the layout's slots. Gutters hold what the sampler read beyond each tile."""
    assert layout.size is not None
    material = [*scene.assets.items("materials"), {}][sheet.members[0].looks[0].material]
    slot = layout.slots[at]
    needs_alpha = slot == BASE and material.get("alphaMode", "OPAQUE") != "OPAQUE" and sheet.codecs[slot].name != "JPEG"
    channels = 4 if needs_alpha else 3
    canvas = np.full((*layout.size[::-1], channels), 128, np.uint8)
    covered = np.zeros(canvas.shape[:2], bool)
    for tile, (x, y) in layout.places.items():
        left, top, width, height = tile.crop
        image, factor = tile.fills[at]
        part = np.full((1, 1, 4), 255, np.uint8) if image is None else texels.full(image)
        part = part.take(wrapped(top + np.arange(height), len(part), tile.wrap[1]), axis=0)
        part = part.take(wrapped(left + np.arange(width), part.shape[1], tile.wrap[0]), axis=1)
        canvas[y : y + height, x : x + width] = times_factor(part[..., :channels], factor, slot in COLOR_SLOTS)
        covered[y : y + height, x : x + width] = True
    return _without_gaps(canvas, covered)


def add_materials(
    assets: Document, scene: Scene, sheet: Sheet, layout: Layout, images: dict[int, bytes]
) -> dict[int, int]:
    """The new material for each old one. They differ only in factors that folding can take."""
    assert sheet.filters is not None
    mag, least = sheet.filters
    sampler = assets.add("samplers", {"magFilter": mag, "minFilter": least, "wrapS": CLAMP, "wrapT": CLAMP})
    textures = {at: add_texture(assets, "atlas", data, sampler) for at, data in images.items()}
    uses = {
        slot: {"index": textures[at], "texCoord": sheet.uv_set}
        for slot, at in zip(layout.slots, layout.distinct_slots(), strict=True)
    }
    materials = [*scene.assets.items("materials"), {}]
    olds = [look.material for member in sheet.members for look in member.looks]
    for slot, key in ((NORMAL, "scale"), (OCCLUSION, "strength")):
        if slot in uses:
            uses[slot][key] = next(materials[old][slot] for old in olds if slot in materials[old]).get(key, 1)

    added: dict[bytes, int] = {}
    new = {}
    for old in olds:
        material = without_textures(materials[old])
        if layout.paints_metal_rough:
            material["pbrMetallicRoughness"] |= {"metallicFactor": 1, "roughnessFactor": 1}
        material = with_emission(material, layout.glow) if EMISSIVE in uses else material
        for slot, use in uses.items():
            (material["pbrMetallicRoughness"] if slot in (BASE, METAL_ROUGH) else material)[slot] = use
        key_of_content = canonical(material, ())
        if key_of_content not in added:
            added[key_of_content] = assets.add("materials", material)
        new[old] = added[key_of_content]
    return new


def times_factor(part: Array, factor: tuple[float, ...], is_color: bool) -> Array:
    if factor == WHITE:
        return part
    levels = np.arange(256)[:, None] / 255
    table = linear_to_srgb(srgb_to_linear(levels) * factor) if is_color else levels * factor
    scaled: Array = np.rint(255 * table.clip(0, 1)).astype(np.uint8)[part, np.arange(3)]
    return scaled


def _without_gaps(canvas: Array, covered: Array) -> Array:
    """Unused room repeats what lies above it, which is what the smallest mip levels should see there."""
    for y in range(GUTTER, len(canvas), GUTTER):
        gaps = np.flatnonzero(~covered[y])
        canvas[y : y + GUTTER, gaps] = canvas[y - 1, gaps]
    return canvas
