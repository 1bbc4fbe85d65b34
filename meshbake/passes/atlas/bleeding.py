"""Finds the members whose surfaces would change colour at a distance.

From afar a GPU samples small mip levels, where a tile mixes with its neighbours, and glTF cannot forbid those levels.
One poster is a few pixels by then. A floor that repeats its tile a thousand times still fills the screen. So each level
of the painted atlas is compared with that of the source, at points of the surfaces, weighted by the pixels they cover.
"""

from typing import NamedTuple

import numpy as np

from ...gltf.formats import linear_to_srgb, srgb_to_linear
from ...gltf.samplers import CLAMP_TO_EDGE, LINEAR, NEAREST
from ...scene.materials import COLOR_SLOTS
from ...scene.table import Scene
from ...support.arrays import Array
from .members import GRID, Member
from .packing import Packing
from .paint import times_factor
from .sources import Sampling
from .texels import Texels, thumbnail, wrapped
from .uvs import triangles_in_tile

VISIBLE = 12 / 255  # a pixel that is further off has changed
MOST_CHANGED = 64  # pixels of one member, at the worst distance
SAMPLES = 1024  # points on the surfaces of one material
THINNEST = 1 / 16  # of its length: a sliver counts as this wide, since no camera comes as close as its mip levels need
SPREAD = (0.7548776662, 0.5698402910)  # the multiples of these fill the unit square evenly
CLAMPED = (CLAMP_TO_EDGE, CLAMP_TO_EDGE)


class Coverage(NamedTuple):
    uv: Array  # (SAMPLES, 2), in the tile. Each stands for an equal share of the pixels
    pixels: float  # that the surfaces cover face-on, at the distance where a pixel is a cell of the grid


def bleeding_members(scene: Scene, packing: Packing, slot: str, canvas: Array, texels: Texels) -> set[int]:
    """Their places in the atlas, for the canvas of one slot. A flat colour has one UV, and so reads level 0 alone."""
    if packing.atlas.filters.minify in (NEAREST, LINEAR):  # no mipmaps
        return set()
    is_color = slot in COLOR_SLOTS
    channels = canvas.shape[2]
    atlas_levels = _mip_levels(thumbnail(canvas), is_color)

    def changed_pixels(member: Member, sampling: Sampling) -> Array:
        """At each level."""
        changed = np.zeros(len(atlas_levels))
        for use in member.uses:
            coverage = _coverage(scene, use.rows, sampling)
            covered = coverage.pixels / 4.0 ** np.arange(len(atlas_levels))
            large_levels = np.flatnonzero(covered > MOST_CHANGED / len(member.uses))
            if not len(large_levels):
                continue
            atlas_uv = packing.uv_transform(member, use).applied_to(coverage.uv)
            fill = packing.tiles.fill(packing.tiles.of(member, use), slot)
            source = times_factor(texels.thumbnail(fill.image)[..., :channels], fill.factor, is_color)
            source_levels = _mip_levels(source, is_color)
            for level in large_levels.tolist():
                before = _bilinear(source_levels[min(level, len(source_levels) - 1)], coverage.uv, sampling.wrap)
                after = _bilinear(atlas_levels[level], atlas_uv, CLAMPED)
                error = np.abs(_as_shown(after, is_color) - _as_shown(before, is_color)).max(axis=1)
                changed[level] += covered[level] * np.mean(error > VISIBLE)
        return changed

    return {
        place
        for place, member in enumerate(packing.atlas.members)
        if member.textures and changed_pixels(member, member.textures.sampling).max() > MOST_CHANGED
    }


def _coverage(scene: Scene, rows: Array, sampling: Sampling) -> Coverage:
    uvs = []
    pixels = []
    for triangles in triangles_in_tile(scene, rows, sampling):
        uvs.append(triangles.uv)
        pixels.append(triangles.copies * _face_on_pixels(triangles.positions, triangles.uv * sampling.size / GRID))
    running = np.cumsum(np.concatenate(pixels))
    steps = np.arange(SAMPLES) + 0.5
    corners = np.concatenate(uvs)[np.searchsorted(running, steps / SAMPLES * running[-1])]
    in_square = steps[:, None] * SPREAD % 1
    in_triangle = np.where(in_square.sum(axis=1, keepdims=True) > 1, 1 - in_square, in_square)
    points = corners[:, 0] + np.einsum("ne,nec->nc", in_triangle, corners[:, 1:] - corners[:, :1])
    return Coverage(points, float(running[-1]))


def _face_on_pixels(positions: Array, texels: Array) -> Array:
    """The area of each triangle, (T, 3, 3), when a pixel is one of its texels, (T, 3, 2), along their denser side."""
    edges = positions[:, 1:] - positions[:, :1]
    texel_edges = texels[:, 1:] - texels[:, :1]
    double_area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    longest_squared = np.square(edges).sum(axis=2).max(axis=1)
    double_area = np.maximum(double_area, THINNEST * longest_squared)
    # The gradient of u and of v, turned in the plane and times the double area.
    slopes = texel_edges[:, 0, :, None] * edges[:, 1, None] - texel_edges[:, 1, :, None] * edges[:, 0, None]
    steepest = np.square(slopes).sum(axis=2).max(axis=1)
    return np.asarray(np.divide(steepest, 2 * double_area, out=np.zeros(len(edges)), where=double_area > 0))


def _mip_levels(top: Array, is_color: bool) -> list[Array]:
    """Down to one texel, as a GPU makes them. Colour is in linear light."""
    level = top / np.float32(255)
    if is_color:
        level[..., :3] = srgb_to_linear(level[..., :3])
    levels = [level]
    while max(level.shape[:2]) > 1:
        height, width, _ = level.shape
        uv = np.stack(np.meshgrid(_texel_centres(width // 2), _texel_centres(height // 2)), axis=-1)
        level = _bilinear(level, uv, CLAMPED)
        levels.append(level)
    return levels


def _texel_centres(count: int) -> Array:
    count = max(count, 1)
    return np.asarray((np.arange(count) + 0.5) / count)


def _bilinear(level: Array, uv: Array, wrap: tuple[int, int]) -> Array:
    height, width, _ = level.shape
    wrap_across, wrap_down = wrap
    place = uv * (width, height) - 0.5
    low = np.floor(place).astype(np.int64)
    share = place - low
    left = wrapped(low[..., 0], width, wrap_across)
    right = wrapped(low[..., 0] + 1, width, wrap_across)

    def along_row(y: Array) -> Array:
        row = wrapped(y, height, wrap_down)
        return np.asarray(level[row, left] + share[..., :1] * (level[row, right] - level[row, left]))

    above = along_row(low[..., 1])
    below = along_row(low[..., 1] + 1)
    return np.asarray(above + share[..., 1:] * (below - above))


def _as_shown(values: Array, is_color: bool) -> Array:
    return np.column_stack([linear_to_srgb(values[:, :3]), values[:, 3:]]) if is_color else values
