"""Where each tile of an atlas lies. All its images share that."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...gltf.samplers import NEAREST
from ...support.arrays import Array
from .grouping import Atlas
from .members import GRID, MaterialUse, Member
from .sources import NORMAL
from .tiles import Tile, Tiles
from .uvs import UvTransform

NUDGE = 2.0**-10  # of a pixel: without filtering, a UV on the border of a texel must still round into it


class Packing(NamedTuple):
    atlas: Atlas
    tiles: Tiles
    size: Array  # width and height, in pixels
    corners: dict[Tile, Array]  # left and top

    @property
    def image_texels(self) -> int:
        return int(self.size.prod())

    def uv_transform(self, member: Member, use: MaterialUse) -> UvTransform:
        corner = self.corners[self.tiles.of(member, use)]
        image_origin = corner - (member.crop.left, member.crop.top)
        if member.textures is None:
            return UvTransform(scale=np.zeros(2), offset=(image_origin + GRID) / self.size)
        nudge = NUDGE if self.atlas.filters.magnify == NEAREST else 0
        return UvTransform(scale=member.textures.sampling.size / self.size, offset=(image_origin + nudge) / self.size)


class _Arrangement(NamedTuple):
    """In cells of the grid."""

    size: Array
    corners: Array  # (N, 2)


def pack_tiles(atlas: Atlas, longest_side: int) -> Packing | None:
    """None if they do not fit."""
    tiles = Tiles(atlas)
    sides = np.array([(tile.crop.width, tile.crop.height) for tile in tiles.distinct]) // GRID
    # Stretched UVs would bend the tangents that an engine derives from them.
    best = _smallest_arrangement(sides, longest_side // GRID, square=NORMAL in tiles.slots)
    if best is None:
        return None
    return Packing(atlas, tiles, GRID * best.size, dict(zip(tiles.distinct, GRID * best.corners, strict=True)))


def _smallest_arrangement(sides: Array, longest: int, square: bool) -> _Arrangement | None:
    """Of rectangles with these widths and heights, (N, 2)."""
    arrangements = []
    for width in _widths_to_try(sides, longest):
        corners = _skyline(sides, width)
        size = (corners + sides).max(axis=0)
        if square:
            size = np.full(2, size.max())
        if size.max() <= longest:
            arrangements.append(_Arrangement(size, corners))
    return min(arrangements, key=lambda arrangement: int(arrangement.size.prod()), default=None)


def _widths_to_try(sides: Array, longest: int) -> list[int]:
    widest = int(sides[:, 0].max())
    square_side = math.isqrt(int(sides.prod(axis=1).sum()))
    near_square = [square_side * eighths // 8 for eighths in range(7, 13)]
    columns = square_side // widest
    whole_columns = [widest * columns, widest * (columns + 1)]
    return sorted({min(max(width, widest), longest) for width in (*near_square, *whole_columns, longest)})


def _skyline(sides: Array, width: int) -> Array:
    """The corner of each rectangle. They are placed tallest first, each as high up as it fits."""
    filled = np.zeros(width, np.int64)  # how far down each column is taken
    corners = np.zeros_like(sides)
    for index in np.lexsort((-sides[:, 0], -sides[:, 1])).tolist():
        across, down = sides[index]
        tops = sliding_window_view(filled, across).max(axis=1)
        left = int(tops.argmin())
        corners[index] = (left, tops[left])
        filled[left : left + across] = tops[left] + down
    return corners
