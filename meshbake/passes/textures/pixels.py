"""Scales and encodes one image, as is right for what it holds."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...gltf.formats import linear_to_srgb, srgb_to_linear
from ...scene.images import LOSSLESS_WEBP, bands, decode_image, encode_image
from ...support.arrays import Array

# For colour. Data keeps the finer settings of `encode_image`, since the eye forgives what a shader does not.
FOR_COLOR: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 85},
    "WEBP": {"quality": 85, "method": 4},
    "AVIF": {"quality": 70},
}
# Data stays lossless unless this share of its texels comes within so much, of 255: a shader shows larger errors.
MOST_DATA_LOSS = 16
IN_SHARE = 0.99
LONGEST_WEBP = 16383  # the format's limit on a side
LEAST_WEIGHT = np.float32(1e-3)  # of a clear texel, so that a wholly clear area keeps its colour
MOST_SWATCHES = 256  # an image with no more colours is a palette or a drawing, which lossy formats smear


class ImageUse(NamedTuple):
    """What materials read from an image. Several may hold at once."""

    color: bool
    data: bool
    normals: bool
    opacity: bool  # its alpha says where its colour shows
    alpha_data: bool
    blocky: bool  # sampled without blending its texels

    def joined(self, other: "ImageUse") -> "ImageUse":
        return ImageUse._make(mine or theirs for mine, theirs in zip(self, other, strict=True))


def scaled(pixels: Array, longest: int, use: ImageUse) -> Array:
    """The image with this many texels on its longer side. Band by band, so that the largest images fit in memory."""
    old_height, old_width = pixels.shape[:2]
    old_longest = max(old_height, old_width)
    width = max(round(old_width * longest / old_longest), 1)
    height = max(round(old_height * longest / old_longest), 1)
    step = old_height / height  # in rows of the source
    if use.blocky:
        rows = ((np.arange(height) + 0.5) * step).astype(int)
        columns = ((np.arange(width) + 0.5) * old_width / width).astype(int)
        return _without_idle_alpha(pixels[np.ix_(rows, columns)], use)
    small = np.empty((height, width, 4), np.uint8)
    for top, bottom in bands(height, step * old_width):
        first_row = math.floor(top * step)
        band = pixels[first_row : math.ceil(bottom * step)]
        exact_top = top * step - first_row
        exact_bottom = min(bottom * step - first_row, len(band))
        small[top:bottom] = _averaged(band, exact_top, exact_bottom, width, bottom - top, use)
    return _without_idle_alpha(small, use)


def _averaged(pixels: Array, top: float, bottom: float, width: int, height: int, use: ImageUse) -> Array:
    """The rows from `top` to `bottom`, scaled as mip levels are: colour in linear light, and only where it shows."""
    levels = np.arange(256, dtype=np.float32) / 255
    is_color = use.color and not use.data
    linear_levels = srgb_to_linear(levels) if is_color else levels

    def narrowed(band: Array) -> list[Array]:
        """Red, green and blue times the weight, then the weight and alpha, at the new width."""
        alpha = levels[band[..., 3]]
        weight = alpha + LEAST_WEIGHT if use.opacity else np.ones_like(alpha)
        weighted = [linear_levels[band[..., channel]] * weight for channel in range(3)]
        return [_resized(plane, (width, len(band))) for plane in (*weighted, weight, alpha)]

    narrow_bands = [narrowed(pixels[start:end]) for start, end in bands(len(pixels), pixels.shape[1])]
    box = (0, top, width, bottom)
    planes = [_resized(plane, (width, height), box) for plane in np.concatenate(narrow_bands, axis=1)]
    *weighted, weight, alpha = planes
    rgb = np.dstack(weighted) / weight[..., None]
    if use.normals and not use.color:
        length = np.linalg.norm(2 * rgb - 1, axis=2, keepdims=True).clip(1e-6)
        rgb = 0.5 + (rgb - 0.5) / length
    rgba = np.dstack([linear_to_srgb(rgb) if is_color else rgb, alpha])
    return np.asarray(np.rint(255 * rgba.clip(0, 1)), np.uint8)


def _resized(plane: Array, size: tuple[int, int], box: tuple[float, float, float, float] | None = None) -> Array:
    from PIL import Image

    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size, Image.Resampling.BOX, box))


def converted(pixels: Array, wanted: str, use: ImageUse, bytes_before: int) -> bytes | None:
    """The image in the wanted format. None where that cannot hold it well, or only in more bytes than it has."""
    pixels = _without_idle_alpha(pixels, use)
    if wanted == "PNG":
        return encode_image(pixels, wanted)
    if wanted == "WEBP" and max(pixels.shape) > LONGEST_WEBP:
        return None
    if lossy := _lossy(pixels, wanted, use):
        return lossy
    if wanted != "WEBP":
        return None
    lossless = encode_image(pixels, LOSSLESS_WEBP)
    return lossless if len(lossless) <= bytes_before else None


def _lossy(pixels: Array, wanted: str, use: ImageUse) -> bytes | None:
    """The image in a lossy format, or None where the loss would show."""
    from PIL import Image

    must_be_exact = use.blocky or Image.fromarray(pixels).getcolors(MOST_SWATCHES) is not None
    loses_alpha = wanted == "JPEG" and pixels.shape[2] != 3
    if must_be_exact or loses_alpha:
        return None
    if not (use.data or use.alpha_data):
        return encode_image(pixels, wanted, **FOR_COLOR[wanted])
    data = encode_image(pixels, wanted)
    return data if _loss(pixels, data) <= MOST_DATA_LOSS else None


def _without_idle_alpha(pixels: Array, use: ImageUse) -> Array:
    """The pixels as RGB, unless their alpha is read and not all 255."""
    is_read = use.opacity or use.alpha_data
    return pixels if is_read and pixels[..., 3:].min(initial=255) < 255 else pixels[..., :3]


def _loss(pixels: Array, data: bytes) -> int:
    """The error, of 255, that `IN_SHARE` of the texels stay within."""
    decoded = decode_image(memoryview(data), "the new image")[..., : pixels.shape[2]]
    errors = (np.maximum(decoded, pixels) - np.minimum(decoded, pixels)).max(axis=2)  # bytes have no sign
    texels_within = np.cumsum(np.bincount(errors.ravel()))
    return int(np.searchsorted(texels_within, IN_SHARE * errors.size))
