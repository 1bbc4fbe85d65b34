"""Paints and encodes the images of an atlas, and adds the materials that sample them."""

from functools import cache

import numpy as np

from ...arrays import Array
from ...gltf.document import Document
from ...gltf.formats import linear_to_srgb, srgb_to_linear
from ...scene.factors import with_emission
from ...scene.materials import COLOR_SLOTS, canonical
from ...scene.pictures import LOSSLESS_WEBP, add_texture, decode_image, encode_image
from ...scene.table import Scene
from ...threads import in_threads
from .layout import WHITE, Layout
from .members import GUTTER, without_textures
from .sheets import Sheet
from .sources import BASE, CLAMP, EMISSIVE, METAL_ROUGH, MIRROR, NORMAL, OCCLUSION

LOSSLESS = {"JPEG": "PNG", "WEBP": LOSSLESS_WEBP}
MOST_LOSS = 31  # of 255, in any texel: within what verify allows a lossy image
MARGIN = GUTTER - 2  # of a tile, which the largest mip level never shows


def paint(scene: Scene, sheet: Sheet, layout: Layout) -> dict[int, bytes]:
    """The encoded image of each distinct slot."""
    material = [*scene.assets.items("materials"), {}][sheet.members[0].looks[0].material]
    needs_alpha = material.get("alphaMode", "OPAQUE") != "OPAQUE"

    @cache
    def pixels(image: int) -> Array:
        data = scene.assets.view_bytes(scene.assets.json["images"][image]["bufferView"])
        return decode_image(data, f"images[{image}]")

    def encoded(at: int) -> bytes:
        assert layout.size is not None
        slot, codec = layout.slots[at], sheet.codecs[layout.slots[at]]
        channels = 4 if slot == BASE and needs_alpha and codec != "JPEG" else 3
        canvas = np.full((*layout.size[::-1], channels), 128, np.uint8)
        covered, sampled = np.zeros((2, *canvas.shape[:2]), bool)
        for tile, (x, y) in layout.places.items():
            (left, top, width, height), (image, factor) = tile.crop, tile.fills[at]
            part = np.full((1, 1, 4), 255, np.uint8) if image is None else pixels(image)
            part = part.take(_wrapped(top, height, len(part), tile.wrap[1]), axis=0)
            part = part.take(_wrapped(left, width, part.shape[1], tile.wrap[0]), axis=1)[..., :channels]
            canvas[y : y + height, x : x + width] = (
                part if factor == WHITE else _scaled(part, factor, slot in COLOR_SLOTS)
            )
            covered[y : y + height, x : x + width] = True
            sampled[y + MARGIN : y + height - MARGIN, x + MARGIN : x + width - MARGIN] = True
        return _encoded(_without_gaps(canvas, covered), sampled, codec)

    slots = sorted(set(layout.distinct_slots()))
    return dict(zip(slots, in_threads(encoded, slots), strict=True))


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


def _encoded(canvas: Array, sampled: Array, codec: str) -> bytes:
    """An atlas has the format of its textures."""
    data = encode_image(canvas, codec)
    if codec in LOSSLESS:
        decoded = decode_image(memoryview(data), "the atlas")[..., : canvas.shape[2]]
        if np.any((np.maximum(decoded, canvas) - np.minimum(decoded, canvas) > MOST_LOSS) & sampled[..., None]):
            return encode_image(canvas, LOSSLESS[codec], method=0, quality=0)  # effort gains nothing on lossy texels
    return data


def _wrapped(start: int, length: int, size: int, wrap: int) -> Array:
    """The texels that a sampler reads along a run, so that the gutter holds what lay beyond the edge."""
    places = np.arange(start, start + length)
    if wrap == MIRROR:
        return np.minimum(places % (2 * size), (-1 - places) % (2 * size))
    return places.clip(0, size - 1) if wrap == CLAMP else places % size


def _scaled(part: Array, factor: tuple[float, ...], is_color: bool) -> Array:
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
