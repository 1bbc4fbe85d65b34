"""The texels of the images that atlases are made from."""

from functools import cache, lru_cache

import numpy as np

from ...gltf.document import Document
from ...gltf.samplers import CLAMP_TO_EDGE, MIRRORED_REPEAT
from ...scene.images import decode_image
from ...support.arrays import Array
from .members import GRID

CACHED_TEXELS = 2**27  # 512 MB


class Texels:
    """Decodes on demand, and holds on to as many images as surely fit in the cache. None stands for white."""

    def __init__(self, assets: Document, largest_image: int) -> None:
        def decode(image: int) -> Array:
            return decode_image(assets.image_bytes(image), f"images[{image}]")

        decoded = lru_cache(CACHED_TEXELS // largest_image)(decode)
        self._decoded = decoded
        self._thumbnail = cache(lambda image: thumbnail(decoded(image)))  # no cycle through self

    def full(self, image: int | None) -> Array:
        return _white() if image is None else self._decoded(image)

    def thumbnail(self, image: int | None) -> Array:
        return _white() if image is None else self._thumbnail(image)


def thumbnail(pixels: Array) -> Array:
    """The mip level that has one texel for each cell of the atlas's grid."""
    from PIL import Image

    height, width, channels = pixels.shape
    size = (max(width // GRID, 1), max(height // GRID, 1))
    mode = "RGB" if channels == 3 else "CMYK"  # as RGBA, Pillow would weigh colour by alpha, which GPUs do not
    image = Image.frombuffer(mode, (width, height), np.ascontiguousarray(pixels), "raw", mode, 0, 1)
    return np.asarray(image.resize(size, Image.Resampling.BOX, reducing_gap=1))


def wrapped(places: Array, size: int, wrap: int) -> Array:
    """The texels that a sampler reads at these places along one side."""
    if wrap == MIRRORED_REPEAT:
        forward = places % (2 * size)
        return np.asarray(np.minimum(forward, 2 * size - 1 - forward))
    return places.clip(0, size - 1) if wrap == CLAMP_TO_EDGE else places % size


def _white() -> Array:
    return np.full((1, 1, 4), 255, np.uint8)
