"""Finds the members whose surfaces would change colour at a distance.

From afar a GPU samples small mip levels, where a tile mixes with its neighbours, and glTF cannot forbid those levels.
One poster is a few pixels by then. A floor that repeats its tile a thousand times still fills the screen. So each level
of the painted atlas is compared with that of the source, at points of the surfaces, weighted by the pixels they cover.
"""

from typing import NamedTuple

import numpy as np

from ...gltf.formats import linear_to_srgb, srgb_to_linear
from ...scene.materials import COLOR_SLOTS
from ...scene.table import Scene
from ...support.arrays import Array
from .layout import Layout
from .members import GUTTER, Member
from .paint import times_factor
from .sheets import Sheet
from .sources import CLAMP, LINEAR, NEAREST, Sampling
from .texels import Texels, thumbnail, wrapped
from .uvs import triangles_in_tile

VISIBLE = 12 / 255  # a pixel that is further off has changed
MOST_CHANGED = 64  # pixels of one member, at the worst distance
SAMPLES = 1024
THINNEST = 1 / 16  # of its length: a sliver counts as this wide, since no camera comes as close as its mip levels need
SPREAD = (0.7548776662, 0.5698402910)  # the multiples of these fill the unit square evenly


class Coverage(NamedTuple):
    uv: Array  # (SAMPLES, 2), in the tile. Each stands for an equal share of the pixels
    pixels: float  # that the surfaces cover face-on, at the distance where a pixel is a cell of the grid


def bleeding_members(scene: Scene, sheet: Sheet, layout: Layout, at: int, canvas: Array, texels: Texels) -> set[int]:
    """Their places in the sheet, for the canvas of one slot. A flat colour has one UV, and so reads level 0 alone."""
    assert sheet.filters is not None
    if sheet.filters[1] in (NEAREST, LINEAR):
        return set()
    is_color = layout.slots[at] in COLOR_SLOTS
    channels = canvas.shape[2]
    atlas = _mip_levels(thumbnail(canvas), is_color)

    def changed_pixels(member: Member, sampling: Sampling) -> Array:
        """At each level."""
        changed = np.zeros(len(atlas))
        for look in member.looks:
            coverage = _coverage(scene, look.rows, sampling)
            levels = np.flatnonzero(coverage.pixels / 4.0 ** np.arange(len(atlas)) > MOST_CHANGED / len(member.looks))
            if not len(levels):
                continue
            placement = layout.placement(member, look)
            image, factor = layout.tile(member, look).fills[at]
            small = np.full((1, 1, 4), 255, np.uint8) if image is None else texels.thumbnail(image)
            source = _mip_levels(times_factor(small[..., :channels], factor, is_color), is_color)
            for level in levels.tolist():
                before = _sampled(source[min(level, len(source) - 1)], coverage.uv, sampling.wrap)
                after = _sampled(atlas[level], coverage.uv * placement.scale + placement.offset, (CLAMP, CLAMP))
                error = np.abs(_as_shown(after, is_color) - _as_shown(before, is_color)).max(axis=1)
                changed[level] += coverage.pixels / 4**level * np.mean(error > VISIBLE)
        return changed

    return {
        place
        for place, member in enumerate(sheet.members)
        if member.source and changed_pixels(member, member.source.sampling).max() > MOST_CHANGED
    }


def _coverage(scene: Scene, rows: Array, sampling: Sampling) -> Coverage:
    found = [
        (uv, copies * _face_on_pixels(positions, uv * sampling.size / GUTTER))
        for positions, uv, copies in triangles_in_tile(scene, rows, sampling)
    ]
    uv, pixels = map(np.concatenate, zip(*found, strict=True))
    running = np.cumsum(pixels)
    steps = np.arange(SAMPLES) + 0.5
    triangle = np.searchsorted(running, steps / SAMPLES * running[-1])
    shares = steps[:, None] * SPREAD % 1
    shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
    corners = uv[triangle]
    points = corners[:, 0] + np.einsum("ne,nec->nc", shares, corners[:, 1:] - corners[:, :1])
    return Coverage(points, float(running[-1]))


def _face_on_pixels(positions: Array, texels: Array) -> Array:
    """The area of each triangle, (T, 3, 3), when a pixel is one of its texels, (T, 3, 2), along their denser side."""
    edges = positions[:, 1:] - positions[:, :1]
    runs = texels[:, 1:] - texels[:, :1]
    double_area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    double_area = np.maximum(double_area, THINNEST * np.square(edges).sum(axis=2).max(axis=1))
    # The gradient of u and of v, turned in the plane and times the double area.
    slopes = runs[:, 0, :, None] * edges[:, 1, None] - runs[:, 1, :, None] * edges[:, 0, None]
    steepest = np.square(slopes).sum(axis=2).max(axis=1)
    return np.asarray(np.divide(steepest, 2 * double_area, out=np.zeros(len(edges)), where=double_area > 0))


def _mip_levels(top: Array, is_color: bool) -> list[Array]:
    """Down to one texel, as a GPU makes them. Colour is in linear light."""
    level = top / np.float32(255)
    if is_color:
        level[..., :3] = srgb_to_linear(level[..., :3])
    levels = [level]
    while max(level.shape[:2]) > 1:
        across, down = ((np.arange(side) + 0.5) / side for side in np.maximum(np.array(level.shape[1::-1]) // 2, 1))
        level = _sampled(level, np.stack(np.meshgrid(across, down), axis=-1), (CLAMP, CLAMP))
        levels.append(level)
    return levels


def _sampled(level: Array, uv: Array, wrap: tuple[int, int]) -> Array:
    """With bilinear filtering."""
    height, width = level.shape[:2]
    place = uv * (width, height) - 0.5
    low = np.floor(place).astype(np.int64)
    share = place - low
    left, right = (wrapped(low[..., 0] + step, width, wrap[0]) for step in (0, 1))
    rows = (wrapped(low[..., 1] + step, height, wrap[1]) for step in (0, 1))
    above, below = (level[y, left] + share[..., :1] * (level[y, right] - level[y, left]) for y in rows)
    return np.asarray(above + share[..., 1:] * (below - above))


def _as_shown(values: Array, is_color: bool) -> Array:
    return np.column_stack([linear_to_srgb(values[:, :3]), values[:, 3:]]) if is_color else values
