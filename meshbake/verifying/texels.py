"""Decodes images and samples them."""

from threading import Lock

import numpy as np

from ..arrays import Array, members
from ..errors import MeshbakeError
from ..gltf.images import image_kind, image_pixels, open_image
from .materials import Textures

CLAMP, MIRROR = 33071, 33648
NEAREST_EDGE = 1 / 16  # of a texel: a steep ramp stands in for the step, so that rounding cannot cross it


def to_linear(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def to_srgb(values: Array) -> Array:
    return np.where(values <= 0.0031308, values * 12.92, 1.055 * np.abs(values) ** (1 / 2.4) - 0.055)


class Texels:
    """Its arrays have one entry more than there are textures, which -1 reads."""

    def __init__(self, textures: Textures) -> None:
        self._textures, self._lock = textures, Lock()
        self._decoded: dict[bytes, Array] = {}
        listed = textures.listed
        contents = [textures.images[texture.image] for texture in listed]
        numbers = {digest: number for number, digest in enumerate(textures.images)}
        self.image = np.array([*(numbers[texture.image] for texture in listed), -1])
        self.decodable = np.array([*(bool(image_kind(data).plugin) for data in contents), True])
        self.lossy = np.array([*map(_is_lossy, contents), False])
        self.count = np.array([*map(image_pixels, contents), 0])
        self.filters = np.array([*(2 * texture.nearest + texture.mipmapped for texture in listed), -1])
        periods = [[{CLAMP: 0, MIRROR: 2}.get(wrap, 1) for wrap in texture.wrap] for texture in listed]
        self.period = np.array([*periods, [0, 0]])  # in UV units; 0 if it does not repeat

    def sample(self, texture: Array, uv: Array, srgb: bool, offset: tuple[float, ...]) -> Array:
        """Linear RGBA (N, P, 4) at UVs (N, P, 2) plus an offset in texels, in the top mip level. None is white."""
        found, levels = np.ones((*uv.shape[:2], 4)), np.arange(256) / 255
        colour = to_linear(levels) if srgb else levels
        for number, rows in members(texture):
            if number < 0:
                continue
            sampler = self._textures.listed[number]
            pixels = self._pixels(sampler.image)
            height, width = pixels.shape[:2]
            place = np.nan_to_num(uv[rows], posinf=0, neginf=0).clip(-1e9, 1e9) * (width, height) - 0.5 + offset
            low = np.floor(place).astype(int)
            share = ((place - low - 0.5) / NEAREST_EDGE + 0.5).clip(0, 1) if sampler.nearest else place - low
            found[rows] = 0
            for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
                x = _wrapped(low[..., 0] + step[0], width, sampler.wrap[0])
                texel = pixels[_wrapped(low[..., 1] + step[1], height, sampler.wrap[1]), x]
                weight = np.where(step, share, 1 - share).prod(-1, keepdims=True)
                found[rows] += weight * np.concatenate([colour[texel[..., :3]], levels[texel[..., 3:]]], -1)
        return found

    def _pixels(self, digest: bytes) -> Array:
        with self._lock:
            if digest not in self._decoded:
                self._decoded[digest] = _decode(self._textures.images[digest])
            return self._decoded[digest]


def _decode(data: memoryview) -> Array:
    try:
        image = open_image(data)
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
            image = image.convert("I").point(lambda value: value / 257)
        return np.asarray(image.convert("RGBA"))
    except (OSError, SyntaxError, ValueError, RuntimeError, EOFError) as error:
        raise MeshbakeError(f"images: one of {len(data):,} bytes is damaged ({error}). Save it again.") from None


def _is_lossy(data: memoryview) -> bool:
    mime = image_kind(data).mime
    return mime != "image/png" and not (mime == "image/webp" and b"VP8L" in bytes(data[:64]))


def _wrapped(index: Array, size: int, wrap: int) -> Array:
    if wrap == CLAMP:
        return np.asarray(index.clip(0, size - 1))
    if wrap == MIRROR:
        return np.asarray(np.minimum(index % (2 * size), ~index % (2 * size)))
    return index % size
