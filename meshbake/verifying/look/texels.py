"""Decodes images and samples them."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import NamedTuple

import numpy as np

from ...errors import MeshbakeError
from ...gltf.images import image_kind, image_size, open_image
from ...support.arrays import Array, members
from ..numbers import finite
from ..reading.textures import Texture, Textures
from .filters import CLAMP, FIRST_SMALL_LEVEL, MIRROR, blurred, contrast, halved, scaled_range, thumbnail, to_linear

NEAREST_EDGE = 1 / 16  # of a texel: a steep ramp stands in for the step, so that rounding cannot cross it
Offset = Array | tuple[float, ...]  # of samples, in texels: (N, 2), or one for all


class View(NamedTuple):
    """How an image is filtered before it is sampled."""

    longest: int = 0  # it is scaled down to this side, if it has a longer one
    greatest: bool = False  # scaling allows a range of values: which end
    radius: int = 0  # of a blur, in texels
    mirrors: bool = False  # the blur does so at the edges, whatever the sampler does
    level: int = 0  # a small mip level, or the image itself


AS_STORED = View()


class Texels:
    """Its arrays have one entry more than there are textures, which -1 reads."""

    def __init__(self, textures: Textures) -> None:
        self._textures = textures
        self._lock = Lock()
        self._cache: dict[Hashable, Array] = {}
        listed = textures.listed
        contents = [textures.images[texture.image] for texture in listed]
        numbers = {digest: number for number, digest in enumerate(textures.images)}
        self.image = np.array([numbers[texture.image] for texture in listed] + [-1])
        self.decodable = np.array([bool(image_kind(data).plugin) for data in contents] + [True])
        self.lossy = np.array([_is_lossy(data) for data in contents] + [False])
        self._size = np.array([image_size(data) for data in contents] + [(0, 0)])
        self.mipmapped = np.array([texture.mipmapped for texture in listed] + [False])
        self.filters = np.array([2 * texture.nearest + texture.mipmapped for texture in listed] + [-1])
        periods = [[{CLAMP: 0, MIRROR: 2}.get(wrap, 1) for wrap in texture.wrap] for texture in listed]
        self.period = np.array([*periods, [0, 0]])  # in UV units; 0 if it does not repeat

    def size(self, texture: Array, longest: int = 0) -> Array:
        """Width and height, (N, 2), once scaled down to that longest side."""
        return _scaled_size(self._size[texture], longest)

    def sample(self, texture: Array, uv: Array, srgb: bool, offset: Offset, view: View) -> Array:
        """Linear RGBA (N, P, 4) at UVs (N, P, 2). Without a texture it is white."""
        found = np.ones((*uv.shape[:2], 4))
        offsets = np.broadcast_to(offset, (len(texture), 2))[:, None]
        for number, rows in members(texture):
            if number >= 0:
                found[rows] = self._bilinear(self._textures.listed[number], uv[rows], srgb, offsets[rows], view)
        return found

    def _bilinear(self, texture: Texture, uv: Array, srgb: bool, offset: Array, view: View) -> Array:
        pixels = self._mip_level(texture, view, srgb) if view.level else self._pixels(texture, view)
        margin = view.radius
        height = pixels.shape[0] - 2 * margin
        width = pixels.shape[1] - 2 * margin
        place = _bounded(uv) * (width, height) - 0.5 + offset
        low = np.floor(place).astype(int)
        share = place - low
        if texture.nearest and not view.level:
            share = ((share - 0.5) / NEAREST_EDGE + 0.5).clip(0, 1)

        levels = np.arange(256) / 255
        colours = to_linear(levels) if srgb else levels
        total = np.zeros((*uv.shape[:2], 4))
        for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
            x = _wrapped(low[..., 0] + step[0], width, texture.wrap[0], margin)
            y = _wrapped(low[..., 1] + step[1], height, texture.wrap[1], margin)
            texel = pixels[y, x]
            weight = np.where(step, share, 1 - share).prod(-1, keepdims=True)
            total += weight * np.concatenate([colours[texel[..., :3]], levels[texel[..., 3:]]], -1)
        return total

    def contrast(self, texture: Array, uv: Array, longest: int) -> Array:
        """From 0 to 1, (N, P): how much the texels around each UV differ. That is where codecs lose most."""
        found = np.zeros(uv.shape[:2])
        for number, rows in members(texture):
            if number >= 0:
                sampler = self._textures.listed[number]
                ranges = self._contrasts(sampler, longest)
                height, width = ranges.shape
                x, y = np.floor(_bounded(uv[rows]) * (width, height)).astype(int).transpose(2, 0, 1)
                found[rows] = ranges[_wrapped(y, height, sampler.wrap[1]), _wrapped(x, width, sampler.wrap[0])] / 255
        return found

    def _contrasts(self, texture: Texture, longest: int) -> Array:
        least = self._pixels(texture, View(longest, greatest=False))
        greatest = self._pixels(texture, View(longest, greatest=True))
        return self._cached(("contrast", texture, longest), lambda: contrast(least, greatest, texture.wrap))

    def _mip_level(self, texture: Texture, view: View, srgb: bool) -> Array:
        top = self._pixels(texture, view._replace(level=0))
        first = self._cached((texture.image, view._replace(level=FIRST_SMALL_LEVEL)), lambda: thumbnail(top))
        return halved(first, view.level - FIRST_SMALL_LEVEL, srgb)

    def _pixels(self, texture: Texture, view: View) -> Array:
        data = self._textures.images[texture.image]
        size = self._cached(("size", texture.image), lambda: np.array(image_size(data)))
        if not 0 < view.longest < size.max():
            view = view._replace(longest=0, greatest=False)
        if view.radius:
            sharp = self._pixels(texture, view._replace(radius=0))
            wrap = (MIRROR, MIRROR) if view.mirrors else texture.wrap
            return self._cached((texture, view), lambda: blurred(sharp, view.radius, wrap))
        if not view.longest:
            return self._cached(texture.image, lambda: _decode(data))
        width, height = _scaled_size(size, view.longest).tolist()
        roles = self._textures.roles[texture.image]
        key = (texture.image, view.longest)
        ends = self._cached(key, lambda: scaled_range(_decode(data), width, height, roles))
        return np.asarray(ends[int(view.greatest)])

    def _cached(self, key: Hashable, make: Callable[[], Array]) -> Array:
        with self._lock:
            if key not in self._cache:
                self._cache[key] = make()
            return self._cache[key]


def _scaled_size(size: Array, longest: int) -> Array:
    if not longest:
        return size
    side = size.max(axis=-1, keepdims=True).clip(longest)
    return np.asarray(np.maximum(np.rint(size * longest / side).astype(int), size > 0))


def _bounded(uv: Array) -> Array:
    return finite(uv).clip(-1e9, 1e9)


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


def _wrapped(index: Array, size: int, wrap: int, margin: int = 0) -> Array:
    """The texel that a sampler reads, in an image that is stored with a margin around it."""
    if wrap == CLAMP:
        return np.asarray((index + margin).clip(0, size + 2 * margin - 1))
    if wrap == MIRROR:
        in_period = index % (2 * size)
        return np.asarray(np.minimum(in_period, 2 * size - 1 - in_period) + margin)
    return np.asarray(index % size + margin)
