"""How far paired elements differ in each slot of their materials.

Where both sample the same texture, their UVs and factors are compared. Elsewhere their texels are.
"""

from collections.abc import Iterator

import numpy as np

from ...support.arrays import Array
from ..numbers import finite, largest, max_difference
from ..reading.corners import Corners
from ..rules import Rules
from .deviation import Deviation, unequal
from .image_comparison import ImageComparison
from .shader_inputs import TITLES, multiplier, slot_strengths, slot_textures, slot_uvs
from .texels import Texels


def material_deviations(source: Corners, baked: Corners, rules: Rules, texels: Texels) -> Iterator[Deviation]:
    if len(pointed_at := source.file.surfaces.pointed_at):
        before = source.file.surfaces.material[source.surface]
        after = baked.file.surfaces.material[baked.surface]
        is_pointed_at = np.isin(before, pointed_at) | np.isin(after, pointed_at)
        yield unequal("index of a material that an extension points at", is_pointed_at & (before != after))
    for slot in dict.fromkeys([*TITLES, *source.file.surfaces.slots, *baked.file.surfaces.slots]):
        yield from SlotComparison(source, baked, slot, rules, texels).deviations()


class SlotComparison:
    def __init__(self, source: Corners, baked: Corners, slot: str, rules: Rules, texels: Texels) -> None:
        self._source = source
        self._baked = baked
        self._slot = slot
        self._rules = rules
        self._texels = texels
        self._before = slot_textures(source, slot)
        self._after = slot_textures(baked, slot)

    def deviations(self) -> Iterator[Deviation]:
        yield from self._colour_space()
        by_texel = self._before != self._after
        if len(rows := np.flatnonzero(~by_texel & (self._before >= 0))):
            uv_change = np.zeros(len(by_texel))
            uv_change[rows], by_texel[rows] = self._uv_change(rows)
            yield Deviation(f"UV of {self._slot}", np.where(by_texel, 0, uv_change), self._rules.tolerances.uv)
            yield self._strength()
        if self._slot in TITLES:
            yield self._factors(by_texel)
        if by_texel.any():
            yield from self._images(by_texel)

    def _colour_space(self) -> Iterator[Deviation]:
        was_colour = self._source.file.surfaces.slot(self._slot).as_colour
        is_colour = self._baked.file.surfaces.slot(self._slot).as_colour
        if was_colour.any() or is_colour.any():
            changed = was_colour[self._source.surface] != is_colour[self._baked.surface]
            yield unequal(f"colour space of {self._slot} in three.js", changed & (self._before >= 0))

    def _uv_change(self, rows: Array) -> tuple[Array, Array]:
        """For rows that keep their texture: how far their UVs moved, and whether their texels must decide instead."""
        texture = self._before[rows]
        before = slot_uvs(self._source.pick(rows), self._slot)
        after = slot_uvs(self._baked.pick(rows), self._slot)
        change = _uv_distance(before, after, self._texels.period[texture])
        # A palette may hold one value in several places.
        samples_one_point = max_difference(before, before[:, :1]) + max_difference(after, after[:, :1]) == 0
        return change, samples_one_point & (change > self._rules.tolerances.uv) & self._texels.decodable[texture]

    def _strength(self) -> Deviation:
        change = np.abs(slot_strengths(self._source, self._slot) - slot_strengths(self._baked, self._slot))
        change = np.where(self._before == self._after, change, 0)
        return Deviation(f"strength of {self._slot}", change, self._rules.tolerances.factor)

    def _factors(self, by_texel: Array) -> Deviation:
        title = TITLES[self._slot]
        before = multiplier(self._source, self._slot)
        change = np.where(by_texel, 0, max_difference(before, multiplier(self._baked, self._slot)))
        tolerance = self._rules.tolerances.factor + self._rules.allowed.extra_tolerance.get(title, 0)
        return Deviation(title, change, tolerance * np.fmax(largest(before[:, 0]), 1))

    def _images(self, by_texel: Array) -> Iterator[Deviation]:
        texels = self._texels
        slot = self._slot
        before = self._before
        after = self._after
        is_same_image = (before >= 0) & (texels.image[before] == texels.image[after])
        yield unequal(f"sampler of {slot}", is_same_image & (before != after))
        decodable = texels.decodable[before] & texels.decodable[after]
        yield unequal(f"image of {slot}", by_texel & ~decodable)
        both_sample = by_texel & (before >= 0) & (after >= 0)
        yield unequal(f"filters of {slot}", both_sample & (texels.filters[before] != texels.filters[after]))

        if not len(rows := np.flatnonzero(by_texel & decodable)):
            return
        images = ImageComparison(self._source.pick(rows), self._baked.pick(rows), slot, self._rules, texels)
        for deviation in images.deviations():
            amount = np.zeros(len(before))
            amount[rows] = deviation.amount
            allowed = np.zeros(len(before))
            allowed[rows] = deviation.allowed
            yield Deviation(deviation.what, amount, allowed)


def _uv_distance(before: Array, after: Array, period: Array) -> Array:
    """A whole element may move to another tile of a texture that repeats. Far tiles round more coarsely."""
    whole_tiles = finite(np.rint((before[:, 0] - after[:, 0]) / period)) * period
    rounding = finite(largest(np.abs(before))) * 2.0**-23
    return np.asarray(np.maximum(max_difference(before, after + whole_tiles[:, None]) - rounding, 0))
