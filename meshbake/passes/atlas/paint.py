"""Paints the images of an atlas."""

import numpy as np

from ...gltf.document import Document
from ...gltf.formats import linear_to_srgb, srgb_to_linear
from ...scene.materials import COLOR_SLOTS
from ...support.arrays import Array
from .grouping import Atlas
from .members import GRID, material_json
from .packing import Packing
from .sources import BASE
from .texels import Texels, wrapped
from .tiles import WHITE, Tile


def paint(assets: Document, packing: Packing, slot: str, texels: Texels) -> Array:
    """The canvas of one slot: (height, width, 3 or 4). Gutters hold what the sampler read beyond each tile."""
    width, height = packing.size
    channels = 4 if _needs_alpha(assets, packing.atlas, slot) else 3
    canvas = np.full((height, width, channels), 128, np.uint8)
    covered = np.zeros((height, width), bool)
    for tile, (x, y) in packing.corners.items():
        fill = packing.tiles.fill(tile, slot)
        pixels = _cropped(texels.full(fill.image), tile)[..., :channels]
        area = np.s_[y : y + tile.crop.height, x : x + tile.crop.width]
        canvas[area] = times_factor(pixels, fill.factor, slot in COLOR_SLOTS)
        covered[area] = True
    _fill_gaps(canvas, covered)
    return canvas


def times_factor(pixels: Array, factor: tuple[float, ...], is_color: bool) -> Array:
    """Colours are multiplied in linear light."""
    if factor == WHITE:
        return pixels
    levels = np.arange(256)[:, None] / 255
    scaled = linear_to_srgb(srgb_to_linear(levels) * factor) if is_color else levels * factor
    table = np.rint(255 * scaled.clip(0, 1)).astype(np.uint8)  # (256, 3)
    return np.asarray(table[pixels, np.arange(3)])


def _needs_alpha(assets: Document, atlas: Atlas, slot: str) -> bool:
    _, use = next(atlas.uses())  # all have the same alpha mode
    is_opaque = material_json(assets, use.material).get("alphaMode", "OPAQUE") == "OPAQUE"
    return slot == BASE and not is_opaque and atlas.encodings[slot].name != "JPEG"


def _cropped(image: Array, tile: Tile) -> Array:
    height, width, _ = image.shape
    wrap_across, wrap_down = tile.wrap
    rows = wrapped(tile.crop.top + np.arange(tile.crop.height), height, wrap_down)
    columns = wrapped(tile.crop.left + np.arange(tile.crop.width), width, wrap_across)
    return image.take(rows, axis=0).take(columns, axis=1)


def _fill_gaps(canvas: Array, covered: Array) -> None:
    """Unused room repeats what lies above it, which is what the smallest mip levels should see there."""
    for y in range(GRID, len(canvas), GRID):
        gaps = np.flatnonzero(~covered[y])
        canvas[y : y + GRID, gaps] = canvas[y - 1, gaps]
