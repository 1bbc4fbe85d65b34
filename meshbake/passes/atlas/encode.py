"""Encodes the images of an atlas. By default that loses nothing that shows, also where the sources were lossy."""

from typing import NamedTuple

import numpy as np

from ...gltf.samplers import NEAREST
from ...scene.images import LOSSLESS_WEBP, ImageEncoding, decode_image, encode_image
from ...scene.materials import COLOR_SLOTS
from ...support.arrays import Array
from ..textures.pixels import ImageUse, converted
from .grouping import LOSSY_FORMATS
from .members import GRID
from .packing import Packing
from .sources import NORMAL

INVISIBLE = 4  # of 255, in any texel
MARGIN = GRID - 2  # of a tile, which the largest mip level never shows
LOSSLESS = {"JPEG": "PNG", "WEBP": LOSSLESS_WEBP}  # what stands in for each lossy encoding


class EncodedImage(NamedTuple):
    data: bytes
    error: int  # the most that a sampled texel is off, of 255


def encode(packing: Packing, slot: str, canvas: Array, texture_format: str) -> EncodedImage:
    encoding = packing.atlas.encodings[slot]
    if not encoding.is_lossy:
        return EncodedImage(encode_image(canvas, encoding.name), 0)
    if texture_format in LOSSY_FORMATS:
        # Converting here, and not with the other images, spares a generation and lets the budget see the true size.
        if data := converted(canvas, texture_format.upper(), _image_use(packing, slot), canvas.nbytes):
            return _measured(packing, canvas, data)
    elif encoding.name == "JPEG":
        jpeg = _measured(packing, canvas, _jpeg_like_the_sources(canvas, encoding))
        if jpeg.error <= INVISIBLE:
            return jpeg
    lossless = encode_image(canvas, LOSSLESS[encoding.name], method=0, quality=0)  # effort gains little on these
    return EncodedImage(lossless, 0)


def _jpeg_like_the_sources(canvas: Array, encoding: ImageEncoding) -> bytes:
    """The grid keeps JPEG's blocks whole, so under the same tables most of them round to what they were."""
    tables = [list(table) for table in encoding.tables]
    return encode_image(canvas, "JPEG", quality=-1, qtables=tables, subsampling=encoding.subsampling, optimize=True)


def _image_use(packing: Packing, image_slot: str) -> ImageUse:
    slots = {slot for slot, sampled in packing.tiles.image_slot.items() if sampled == image_slot}
    return ImageUse(
        color=bool(slots & COLOR_SLOTS),
        data=bool(slots - COLOR_SLOTS),
        normals=NORMAL in slots,
        opacity=True,  # a canvas has alpha only if it is read
        alpha_data=False,
        blocky=packing.atlas.filters.magnify == NEAREST,
    )


def _measured(packing: Packing, canvas: Array, data: bytes) -> EncodedImage:
    """A lossy encoding of the canvas, with its error."""
    decoded = decode_image(memoryview(data), "the atlas")[..., : canvas.shape[2]]
    worst = 0
    for tile, (x, y) in packing.corners.items():
        shown = np.s_[y + MARGIN : y + tile.crop.height - MARGIN, x + MARGIN : x + tile.crop.width - MARGIN]
        error = np.abs(decoded[shown].astype(np.int16) - canvas[shown])
        worst = max(worst, int(error.max()))
    return EncodedImage(data, worst)
