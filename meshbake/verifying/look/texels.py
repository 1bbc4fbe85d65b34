"""Decodes images and samples them."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import NamedTuple

import numpy as np

from ...errors import MeshbakeError
from ...gltf.images import image_kind, image_size, open_image
from ...support.arrays import Array, members
from ..reading.materials import Texture, Textures
from .filters import CLAMP, FIRST_SMALL_LEVEL, MIRROR, blurred, contrast, halved, scaled_range, thumbnail, to_linear

NEAREST_EDGE = 1 / 16  # of a texel: a steep ramp stands in for the step, so that rounding cannot cross it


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
        self._made: dict[Hashable, Array] = {}
        listed = textures.listed
        contents = [textures.images[texture.image] for texture in listed]
        numbers = {digest: number for number, digest in enumerate(textures.images)}
        self.image = np.array([*(numbers[texture.image] for texture in listed), -1])
        self.decodable = np.array([*(bool(image_kind(data).plugin) for data in contents), True])
        self.lossy = np.array([*map(_is_lossy, contents), False])
        self._size = np.array([*map(image_size, contents), (0, 0)])
        self.mipmapped = np.array([*(texture.mipmapped for texture in listed), False])
        self.filters = np.array([*(2 * texture.nearest + texture.mipmapped for texture in listed), -1])
        periods = [[{CLAMP: 0, MIRROR: 2}.get(wrap, 1) for wrap in texture.wrap] for texture in listed]
        self.period = np.array([*periods, [0, 0]])  # in UV units; 0 if it does not repeat

    def size(self, texture: Array, longest: int = 0) -> Array:
        """Width and height, (N, 2), once scaled down to that longest side."""
        return _scaled_size(self._size[texture], longest)

    def sample(
        self, texture: Array, uv: Array, srgb: bool, offset: Array | tuple[float, ...], view: View = AS_STORED
    ) -> Array:
        """Linear RGBA (N, P, 4) at UVs (N, P, 2) plus an offset in texels, which may differ by row. None is white."""
        found = np.ones((*uv.shape[:2], 4))
        levels = np.arange(256) / 255
        colour = to_linear(levels) if srgb else levels
        offsets = np.broadcast_to(offset, (len(texture), 2))[:, None]
        for number, rows in members(texture):
            if number < 0:
                continue
            sampler = self._textures.listed[number]
            pixels = self._mip_level(sampler, view, srgb) if view.level else self._pixels(sampler, view)
            is_sharp = sampler.nearest and not view.level
            margin = view.radius
            height, width = (side - 2 * margin for side in pixels.shape[:2])
            place = _finite(uv[rows]) * (width, height) - 0.5 + offsets[rows]
            low = np.floor(place).astype(int)
            share = ((place - low - 0.5) / NEAREST_EDGE + 0.5).clip(0, 1) if is_sharp else place - low
            found[rows] = 0
            for step in ((0, 0), (0, 1), (1, 0), (1, 1)):
                x = _wrapped(low[..., 0] + step[0], width, sampler.wrap[0], margin)
                texel = pixels[_wrapped(low[..., 1] + step[1], height, sampler.wrap[1], margin), x]
                weight = np.where(step, share, 1 - share).prod(-1, keepdims=True)
                found[rows] += weight * np.concatenate([colour[texel[..., :3]], levels[texel[..., 3:]]], -1)
        return found

    def contrast(self, texture: Array, uv: Array, longest: int) -> Array:
        """From 0 to 1, (N, P): how much the texels around each UV differ. That is where codecs lose most."""
        found = np.zeros(uv.shape[:2])
        for number, rows in members(texture):
            if number >= 0:
                sampler = self._textures.listed[number]
                ranges = self._contrasts(sampler, longest)
                height, width = ranges.shape
                x, y = np.floor(_finite(uv[rows]) * (width, height)).astype(int).transpose(2, 0, 1)
                found[rows] = ranges[_wrapped(y, height, sampler.wrap[1]), _wrapped(x, width, sampler.wrap[0])] / 255
        return found

    def _contrasts(self, texture: Texture, longest: int) -> Array:
        least, greatest = (self._pixels(texture, View(longest, end)) for end in (False, True))
        return self._once(("contrast", texture, longest), lambda: contrast(least, greatest, texture.wrap))

    def _mip_level(self, texture: Texture, view: View, srgb: bool) -> Array:
        top = self._pixels(texture, view._replace(level=0))
        first = self._once((texture.image, view._replace(level=FIRST_SMALL_LEVEL)), lambda: thumbnail(top))
        return halved(first, view.level - FIRST_SMALL_LEVEL, srgb)

    def _pixels(self, texture: Texture, view: View) -> Array:
        data = self._textures.images[texture.image]
        size = self._once(("size", texture.image), lambda: np.array(image_size(data)))
        if not 0 < view.longest < size.max():
            view = view._replace(longest=0, greatest=False)
        if view.radius:
            sharp = self._pixels(texture, view._replace(radius=0))
            wrap = (MIRROR, MIRROR) if view.mirrors else texture.wrap
            return self._once((texture, view), lambda: blurred(sharp, view.radius, wrap))
        if not view.longest:
            return self._once(texture.image, lambda: _decode(data))
        width, height = _scaled_size(size, view.longest).tolist()
        roles = self._textures.roles[texture.image]
        ends = self._once(
            (texture.image, view.longest), lambda: np.stack(scaled_range(_decode(data), (width, height), roles))
        )
        return np.asarray(ends[int(view.greatest)])

    def _once(self, key: Hashable, make: Callable[[], Array]) -> Array:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            return self._made[key]


def _scaled_size(size: Array, longest: int) -> Array:
    if not longest:
        return size
    side = size.max(axis=-1, keepdims=True).clip(longest)
    return np.asarray(np.maximum(np.rint(size * longest / side).astype(int), size > 0))


def _finite(uv: Array) -> Array:
    return np.asarray(np.nan_to_num(uv, posinf=0, neginf=0).clip(-1e9, 1e9))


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
        return np.asarray(np.minimum(index % (2 * size), ~index % (2 * size)) + margin)
    return np.asarray(index % size + margin)
