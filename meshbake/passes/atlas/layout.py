"""What each tile of an atlas shows, and where it lies."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...support.arrays import Array
from .members import GUTTER, Look, Member
from .sheets import Sheet
from .sources import EMISSIVE, METAL_ROUGH, NEAREST, NORMAL, REPEAT, SLOTS
from .uvs import Placement

WHITE = (1.0, 1.0, 1.0)


class Fill(NamedTuple):
    """One slot of a tile: an image, or white if there is none, times a colour."""

    image: int | None
    factor: tuple[float, ...]


class Tile(NamedTuple):
    fills: tuple[Fill, ...]  # for each of the atlas's slots
    crop: tuple[int, int, int, int]
    wrap: tuple[int, int]


class Layout:
    """All slots of a sheet share it. `size` is None if the tiles do not fit."""

    def __init__(self, sheet: Sheet, longest: int) -> None:
        self.slots = [slot for slot in SLOTS if slot in sheet.codecs]
        looks = [look for member in sheet.members for look in member.looks]
        # Where a slot has an image, its factors cannot go to a palette, so any that differ are painted in.
        self.paints_metal_rough = METAL_ROUGH in self.slots and len({look.metal_rough for look in looks}) > 1
        glows = {look.emission for look in looks if any(look.emission)} if EMISSIVE in self.slots else set()
        self.glow = np.max([*glows, (0, 0, 0)], axis=0)
        tiles = list(dict.fromkeys(self.tile(member, look) for member in sheet.members for look in member.looks))
        sides = np.array([tile.crop[2:] for tile in tiles]) // GUTTER
        packed = _pack(sides, longest // GUTTER, square=NORMAL in self.slots)
        self.size = None if packed is None else GUTTER * packed[0]
        self.places = {} if packed is None else dict(zip(tiles, GUTTER * packed[1], strict=True))

    def tile(self, member: Member, look: Look) -> Tile:
        images = member.source.images if member.source else {}
        factors: dict[str, tuple[float, ...]] = {
            METAL_ROUGH: (1, *look.metal_rough[::-1]) if self.paints_metal_rough else WHITE,
            EMISSIVE: tuple((look.emission / np.where(self.glow > 0, self.glow, 1) + (self.glow == 0)).tolist()),
        }
        fills = tuple(Fill(images.get(slot), factors.get(slot, WHITE)) for slot in self.slots)
        return Tile(fills, member.crop, member.source.sampling.wrap if member.source else (REPEAT, REPEAT))

    def placement(self, member: Member, look: Look) -> Placement:
        assert self.size is not None
        corner = self.places[self.tile(member, look)] - member.crop[:2]
        if member.source is None:
            return Placement(np.zeros(2), (corner + GUTTER) / self.size)
        sampling = member.source.sampling
        nudge = 2.0**-10 * (sampling.filters[0] == NEAREST)  # a UV on the border of a texel must still round into it
        return Placement(sampling.size / self.size, (corner + nudge) / self.size)

    def distinct_slots(self) -> list[int]:
        """For each slot, the first one with the same picture. An image that slots shared stays shared."""
        pictures = [[tile.fills[at] for tile in self.places] for at in range(len(self.slots))]
        return list(map(pictures.index, pictures))


def _pack(sides: Array, longest: int, square: bool) -> tuple[Array, Array] | None:
    """The size of the smallest of a few packings, and the corner of each (width, height) rectangle in it."""
    area = int(sides.prod(axis=1).sum())
    widest = int(sides[:, 0].max())
    side = math.isqrt(area)
    widths = {side * step // 8 for step in range(7, 13)} | {widest * (side // widest + more) for more in (0, 1)}
    packings = []
    for width in sorted({min(max(width, widest), longest) for width in widths} | {longest}):
        corners = _skyline(sides, width)
        size = (corners + sides).max(axis=0)
        size = np.full(2, size.max()) if square else size
        if size.max() <= longest:
            packings.append((size, corners))
    return min(packings, key=lambda packing: int(packing[0].prod()), default=None)


def _skyline(sides: Array, width: int) -> Array:
    """Tallest first, each as high up as it fits."""
    filled = np.zeros(width, np.int64)
    corners = np.zeros_like(sides)
    for index in np.lexsort((-sides[:, 0], -sides[:, 1])).tolist():
        across, down = sides[index]
        tops = sliding_window_view(filled, across).max(axis=1)
        left = int(tops.argmin())
        corners[index] = (left, tops[left])
        filled[left : left + across] = tops[left] + down
    return corners
