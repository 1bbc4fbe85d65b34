"""Encodes the images of an atlas. By default that loses nothing that shows, also where the sources were lossy."""

from typing import NamedTuple

import numpy as np

from ...scene.images import LOSSLESS_WEBP, ImageEncoding, decode_image, encode_image
from ...scene.materials import COLOR_SLOTS
from ...support.arrays import Array
from ..textures.pixels import Use, converted
from .layout import Layout
from .members import GUTTER
from .sheets import LOSSY_FORMATS, Sheet
from .sources import NEAREST, NORMAL

INVISIBLE = 4  # of 255, in any texel
MARGIN = GUTTER - 2  # of a tile, which the largest mip level never shows
LOSSLESS = {"JPEG": "PNG", "WEBP": LOSSLESS_WEBP}


class Encoded(NamedTuple):
    data: bytes
    error: int  # the most that a sampled texel is off, of 255


def encode(sheet: Sheet, layout: Layout, at: int, canvas: Array, texture_format: str) -> Encoded:
    codec = sheet.codecs[layout.slots[at]]
    if not codec.is_lossy:
        return Encoded(encode_image(canvas, codec.name), 0)
    if texture_format in LOSSY_FORMATS:
        # Converting here, and not with the other images, spares a generation and lets the budget see the true size.
        if data := converted(canvas, texture_format.upper(), _use(sheet, layout, at), canvas.nbytes):
            return Encoded(data, _error(layout, canvas, data))
    elif codec.name == "JPEG" and (again := _like_the_sources(layout, canvas, codec)).error <= INVISIBLE:
        return again
    return Encoded(encode_image(canvas, LOSSLESS[codec.name], method=0, quality=0), 0)  # effort gains little on these


def _like_the_sources(layout: Layout, canvas: Array, codec: ImageEncoding) -> Encoded:
    """The grid keeps JPEG's blocks whole, so under the same tables most of them round to what they were."""
    tables = list(map(list, codec.tables))
    data = encode_image(canvas, "JPEG", quality=-1, qtables=tables, subsampling=codec.subsampling, optimize=True)
    return Encoded(data, _error(layout, canvas, data))


def _use(sheet: Sheet, layout: Layout, at: int) -> Use:
    assert sheet.filters is not None
    slots = {slot for slot, first in zip(layout.slots, layout.distinct_slots(), strict=True) if first == at}
    return Use(
        color=bool(slots & COLOR_SLOTS),
        data=bool(slots - COLOR_SLOTS),
        normals=NORMAL in slots,
        opacity=True,  # a canvas has alpha only if it is read
        alpha_data=False,
        blocky=sheet.filters[0] == NEAREST,
    )


def _error(layout: Layout, canvas: Array, data: bytes) -> int:
    decoded = decode_image(memoryview(data), "the atlas")[..., : canvas.shape[2]]
    worst = 0
    for tile, (x, y) in layout.places.items():
        width, height = tile.crop[2:]
        inner = np.s_[y + MARGIN : y + height - MARGIN, x + MARGIN : x + width - MARGIN]
        worst = max(worst, int(np.abs(decoded[inner].astype(np.int16) - canvas[inner]).max()))
    return worst
