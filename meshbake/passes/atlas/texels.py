"""The texels of the images that atlases are made from."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from ...gltf.document import Document
from ...scene.images import decode_image
from ...support.arrays import Array
from .members import GUTTER
from .sources import CLAMP, MIRROR

CACHED_TEXELS = 2**27  # 512 MB


class Texels:
    """Decodes on demand, and holds on to as many images as surely fit in the cache."""

    def __init__(self, assets: Document, largest_image: int) -> None:
        def decoded(image: int) -> Array:
            return decode_image(assets.image_bytes(image), f"images[{image}]")

        self.full: Callable[[int], Array] = lru_cache(CACHED_TEXELS // largest_image)(decoded)
        self.thumbnail: Callable[[int], Array] = cache(lambda image: thumbnail(self.full(image)))


def thumbnail(pixels: Array) -> Array:
    """The mip level that has one texel for each cell of the atlas's grid."""
    from PIL import Image

    height, width, channels = pixels.shape
    size = max(width // GUTTER, 1), max(height // GUTTER, 1)
    mode = "RGB" if channels == 3 else "CMYK"  # as RGBA, Pillow would weigh colour by alpha, which GPUs do not
    image = Image.frombuffer(mode, (width, height), np.ascontiguousarray(pixels), "raw", mode, 0, 1)
    return np.asarray(image.resize(size, Image.Resampling.BOX, reducing_gap=1))


def wrapped(places: Array, size: int, wrap: int) -> Array:
    """The texels that a sampler reads at these places along one side."""
    if wrap == MIRROR:
        return np.asarray(np.minimum(places % (2 * size), (-1 - places) % (2 * size)))
    return places.clip(0, size - 1) if wrap == CLAMP else places % size
