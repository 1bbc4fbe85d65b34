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
LONGEST_WEBP = 16383
MOST_SWATCHES = 256  # an image with no more colours is a palette or a drawing, which lossy formats smear


class Use(NamedTuple):
    color: bool
    data: bool
    normals: bool
    opacity: bool  # its alpha says where its colour shows
    alpha_data: bool
    blocky: bool  # sampled without blending its texels


def scaled(pixels: Array, longest: int, use: Use) -> Array:
    """Band by band, so that the largest images fit in memory."""
    width, height = (max(round(side * longest / max(pixels.shape[:2])), 1) for side in pixels.shape[1::-1])
    step = len(pixels) / height  # in rows of the source
    if use.blocky:
        rows = ((np.arange(height) + 0.5) * step).astype(int)
        columns = ((np.arange(width) + 0.5) * pixels.shape[1] / width).astype(int)
        return _without_idle_alpha(pixels[np.ix_(rows, columns)], use)
    small = np.empty((height, width, 4), np.uint8)
    for top, bottom in bands(height, step * pixels.shape[1]):
        first = math.floor(top * step)
        band = pixels[first : math.ceil(bottom * step)]
        exact_rows = top * step - first, min(bottom * step - first, len(band))
        small[top:bottom] = _averaged(band, exact_rows, (width, bottom - top), use)
    return _without_idle_alpha(small, use)


def _averaged(pixels: Array, rows: tuple[float, float], size: tuple[int, int], use: Use) -> Array:
    """As a GPU's mip levels are: colour in linear light, and only where it shows."""
    levels = np.arange(256, dtype=np.float32) / 255
    is_color = use.color and not use.data
    table = srgb_to_linear(levels) if is_color else levels

    def narrowed(band: Array) -> list[Array]:
        alpha = levels[band[..., 3]]
        weight = alpha + np.float32(1e-3) if use.opacity else np.ones_like(alpha)
        planes = (*(table[band[..., channel]] * weight for channel in range(3)), weight, alpha)
        return [_resized(plane, (size[0], len(band))) for plane in planes]

    narrow = np.concatenate([narrowed(pixels[top:bottom]) for top, bottom in bands(*pixels.shape[:2])], axis=1)
    *channels, weight, alpha = (_resized(plane, size, (0, rows[0], size[0], rows[1])) for plane in narrow)
    rgb = np.dstack(channels) / weight[..., None]
    if use.normals and not use.color:
        rgb = 0.5 + (rgb - 0.5) / np.linalg.norm(2 * rgb - 1, axis=2, keepdims=True).clip(1e-6)
    rgba = np.dstack([linear_to_srgb(rgb) if is_color else rgb, alpha])
    return np.asarray(np.rint(255 * rgba.clip(0, 1)), np.uint8)


def _resized(plane: Array, size: tuple[int, int], box: tuple[float, float, float, float] | None = None) -> Array:
    from PIL import Image

    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(size, Image.Resampling.BOX, box))


def converted(pixels: Array, wanted: str, use: Use, bytes_before: int) -> bytes | None:
    """None where the format cannot hold the image well, or only in more bytes than it has."""
    from PIL import Image

    pixels = _without_idle_alpha(pixels, use)
    if wanted == "PNG":
        return encode_image(pixels, wanted)
    if wanted == "WEBP" and max(pixels.shape) > LONGEST_WEBP:
        return None
    is_exact = use.blocky or Image.fromarray(pixels).getcolors(MOST_SWATCHES) is not None
    if not is_exact and (wanted != "JPEG" or pixels.shape[2] == 3):
        is_data = use.data or use.alpha_data
        data = encode_image(pixels, wanted, **({} if is_data else FOR_COLOR[wanted]))
        if not is_data or _loss(pixels, data) <= MOST_DATA_LOSS:
            return data
    data = encode_image(pixels, LOSSLESS_WEBP) if wanted == "WEBP" else b""
    return data if 0 < len(data) <= bytes_before else None


def _without_idle_alpha(pixels: Array, use: Use) -> Array:
    is_read = use.opacity or use.alpha_data
    return pixels if is_read and pixels[..., 3:].min(initial=255) < 255 else pixels[..., :3]


def _loss(pixels: Array, data: bytes) -> int:
    decoded = decode_image(memoryview(data), "the new image")[..., : pixels.shape[2]]
    errors = (np.maximum(decoded, pixels) - np.minimum(decoded, pixels)).max(axis=2)
    return int(np.searchsorted(np.cumsum(np.bincount(errors.ravel())), IN_SHARE * errors.size))
