"""Whether the surfaces in an atlas keep their look in its small mip levels, where tiles mix with their neighbours.

Every atlas bleeds in the end. That shows only while a surface still covers many pixels, as a floor of many tiles does.
"""

from itertools import count

import numpy as np

from ...support.arrays import Array, members
from ..numbers import edges, finite, largest, max_difference
from ..reading.corners import Corners
from ..reading.elements import Elements, chunks
from ..rules import Rules
from ..verdict import Difference
from .filters import FIRST_SMALL_LEVEL
from .image_comparison import ImageComparison, spread_spots
from .shader_inputs import TITLES, slot_uvs
from .texels import Texels

# A bake allows itself 64 pixels and 12/255. Both sides only sample, so these leave room.
VISIBLE = 24 / 255
MOST_CHANGED = 256  # pixels of one material, seen face-on
LEAST_SHARE = 0.02  # of the samples
SAMPLES = 512
THINNEST = 1 / 16  # of its length: a thinner triangle is a sliver, which no camera sees whole


class AtlasBleeding:
    def __init__(self, source: Elements, baked: Elements, rules: Rules, texels: Texels) -> None:
        self._source = source
        self._baked = baked
        self._rules = rules
        self._texels = texels

    def differences(self, source_ids: Array, baked_ids: Array) -> list[Difference]:
        """Of paired elements: one for each surface and slot that bleeds."""
        if not self._rules.recorded or self._source.corners != 3:
            return []
        found = []
        old_surface = self._source.file.surface[self._source.draw[source_ids]]
        new_surface = self._baked.file.surface[self._baked.draw[baked_ids]]
        for name, slot in self._source.file.surfaces.slots.items():
            old_size = self._texels.size(slot.texture, self._rules.allowed.texture_size)
            new_texture = self._baked.file.surfaces.slot(name).texture
            new_size = self._texels.size(new_texture)
            is_new = self._texels.mipmapped[new_texture] & ~np.isin(new_texture, slot.texture)
            replaced = np.flatnonzero((slot.texture >= 0)[old_surface] & is_new[new_surface])
            packed = replaced[(old_size[old_surface[replaced]] != new_size[new_surface[replaced]]).any(1)]
            for surface, places in members(old_surface[packed]):
                rows = packed[places]
                found += self._of_surface(name, source_ids[rows], baked_ids[rows], int(old_size[surface].prod()))
        return found

    def _of_surface(self, slot: str, source_ids: Array, baked_ids: Array, image_texels: int) -> list[Difference]:
        areas = [_uv_areas(_at_rest(self._source, source_ids[chunk]), slot) for chunk in chunks(len(source_ids))]
        running_texels = np.cumsum(np.concatenate(areas) * image_texels)
        all_texels = running_texels[-1]
        if all_texels / 4**FIRST_SMALL_LEVEL <= MOST_CHANGED:
            return []
        by_area = np.searchsorted(running_texels, (np.arange(SAMPLES) + 0.5) / SAMPLES * all_texels)
        source = _at_rest(self._source, source_ids[by_area])
        comparisons = self._lined_up(source, _at_rest(self._baked, baked_ids[by_area]), slot)
        for level in count(FIRST_SMALL_LEVEL):
            if (pixels := all_texels / 4**level) <= MOST_CHANGED:
                break
            errors = np.concatenate([largest(np.abs(images.errors_at(level, spots))) for images, spots in comparisons])
            share = float(np.mean(errors > VISIBLE))
            if share > LEAST_SHARE and share * pixels > MOST_CHANGED:
                node = int(source.node[0])
                what = f"{TITLES.get(slot, slot)} at a distance"
                text = f"{what} differs in {share * pixels:,.0f} pixels, since mip level {level} of its atlas bleeds"
                return [Difference(f"{source.file.describe(node)}: {text}", what, node, float(errors.max()))]
        return []

    def _lined_up(self, source: Corners, baked: Corners, slot: str) -> list[tuple[ImageComparison, Array]]:
        """For the samples of each rotation of the baked corners: their comparison, and a spot on each."""
        all_rows = np.arange(SAMPLES)
        distances = [max_difference(source.position, baked.pick(all_rows, turn).position) for turn in range(3)]
        spots = spread_spots(SAMPLES)[:, None]
        return [
            (ImageComparison(source.pick(rows), baked.pick(rows, turn), slot, self._rules, self._texels), spots[rows])
            for turn, rows in members(np.argmin(distances, axis=0))
        ]


def _at_rest(elements: Elements, ids: Array) -> Corners:
    return Corners(elements, elements.file.rest, ids)


def _uv_areas(corners: Corners, slot: str) -> Array:
    """Seen face-on, a triangle covers at least as many pixels as texels of the level that it samples."""
    uv = slot_uvs(corners, slot)
    uv_area = finite(np.abs(np.linalg.det(uv[:, 1:] - uv[:, :1])) / 2)
    sides = edges(corners.position)
    double_area = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    is_wide = double_area > THINNEST * np.square(sides).sum(2).max(1)
    return np.asarray(uv_area * is_wide)
