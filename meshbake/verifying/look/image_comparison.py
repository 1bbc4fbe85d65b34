"""Compares paired elements that sample different images in one slot, as after folding, packing or scaling.

They are sampled at *spots*, which are weights of an element's corners. Single texels are compared everywhere, the
means of patches where a codec has lost detail, and the view from afar where an atlas may bleed.
"""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, members
from ..numbers import largest, max_difference
from ..reading.corners import Corners
from ..reading.materials import EMISSIVE, NORMAL, SPECULAR_COLOR, SRGB_SLOTS, is_normal_map, slot_key
from ..rules import Rules
from .deviation import Deviation, unequal
from .filters import to_linear, to_srgb
from .shader_inputs import TITLES, multiplier, shader_input, slot_strengths, slot_textures, slot_uvs
from .texels import AS_STORED, Offset, Texels, View

# By the number of corners: one spot near each corner and edge, and last one in the middle.
SPOTS = {
    1: np.array([[1.0]]),
    2: np.array([[0.91, 0.09], [0.47, 0.53], [0.13, 0.87]]),
    3: np.array([[83, 7, 10], [11, 81, 8], [9, 12, 79], [47, 43, 10], [8, 49, 43], [44, 9, 47], [31, 35, 34]]) / 100,
}
# A triangle's corners, then points along its edges: an atlas bleeds there first.
RIM = np.vstack([share * np.eye(3) + (1 - share) * np.eye(3)[[1, 2, 0]] for share in (1, 0.25, 0.5, 0.75)])

# An element's size class says how many spots it gets.
UNIFORM = -1  # it has one value all over, as a folded colour does
SMALL = 0
LARGE_TEXELS = (2**8, 2**14)  # a triangle over more texels than these is in the next classes
LARGE_SPOTS = (32, 256)
FIRST_SPOTS = 4

MOST_SAMPLES = 2**17  # in hand at a time
PATCH_RADIUS = 3  # in texels. Codecs keep the mean of such a square far better than one texel
GUTTER_RADIUS = 13  # in texels. An atlas promises five mip levels, which take a gutter of 16
TEXEL_CONTRAST = 0.85  # the share of the contrast around a texel that a codec may add to its error
PATCH_CONTRAST = 0.15  # the same for the mean of a patch


class Probe(NamedTuple):
    """One way to compare two images."""

    spots: Array
    view: View
    contrast_share: float


class Spots(NamedTuple):
    """Where the elements of one size class are sampled."""

    texels: Array
    patches: Array
    rim: Array


class ImageComparison:
    def __init__(self, source: Corners, baked: Corners, slot: str, rules: Rules, texels: Texels) -> None:
        self._source = source
        self._baked = baked
        self._slot = slot
        self._title = TITLES.get(slot, slot)
        self._rules = rules
        self._texels = texels
        self._longest = rules.allowed.texture_size
        self._before = before = slot_textures(source, slot)
        self._after = after = slot_textures(baked, slot)

        self._size = texels.size(before, self._longest)
        self._is_scaled = (self._size != texels.size(before)).any(1)
        self._is_packed = (self._size != texels.size(after)).any(1)
        is_converted = rules.allowed.converts_textures
        may_lose = is_converted | (not rules.recorded) | texels.lossy[before] | (before < 0)
        is_encoded_again = self._is_scaled & texels.lossy[before]  # in its own format, whatever comes after
        self._is_lossy = (texels.lossy[after] & may_lose) | is_encoded_again
        self._is_coarse = self._is_lossy & (is_converted | self._is_scaled)

    def deviations(self) -> Iterator[Deviation]:
        source = self._source
        tolerances = self._rules.tolerances
        uv_before = slot_uvs(source, self._slot)
        uv_after = slot_uvs(self._baked, self._slot)
        is_triangle = source.per_element == 3
        texels_covered = np.ptp(uv_before, axis=1).prod(1) * self._size.prod(1) * is_triangle
        varying = (uv_before, uv_after, multiplier(source, self._slot), multiplier(self._baked, self._slot))
        is_uniform = sum(max_difference(values, values[:, :1]) for values in varying) == 0
        size_classes = np.searchsorted(LARGE_TEXELS, np.nan_to_num(texels_covered)) - is_uniform

        allowed_lossy = np.where(self._before < 0, tolerances.lossy_patch, tolerances.lossy_texel)
        allowed_texel = np.where(self._is_lossy, allowed_lossy, tolerances.texel)
        allowed_patch = np.full(len(source), tolerances.lossy_patch)
        allowed_far = allowed_patch + tolerances.texel
        # Another tool's atlas may have any gutter, so only single texels can be compared there.
        is_own_image = self._rules.recorded & (self._before != self._after)
        by_patch = is_own_image & self._is_lossy & (self._before >= 0)
        from_afar = is_own_image & self._is_packed & self._texels.mipmapped[self._after] & is_triangle

        worst_texel, mean, worst_patch, worst_far = np.zeros((4, len(source)))
        for size_class, alike in members(size_classes):
            spots = _spots(size_class, source.per_element)
            if size_class > SMALL:  # most wrong pairs show at a few spots, which spares them the many
                patched = alike[by_patch[alike]]
                worst_patch[patched] = self._patch_errors(patched, spots.patches[:FIRST_SPOTS], allowed_patch)
                alike = alike[worst_patch[alike] <= allowed_patch[alike]]
            pieces = math.ceil(len(alike) * len(spots.texels) / MOST_SAMPLES)
            for rows in np.array_split(alike, pieces) if pieces else ():
                errors = self._errors(rows, Probe(spots.texels, AS_STORED, TEXEL_CONTRAST), allowed_texel)
                worst_texel[rows] = largest(np.abs(errors))
                mean[rows] = largest(np.abs(errors.mean(1))) * (size_class > SMALL)
                patched = rows[by_patch[rows]]
                worst_patch[patched] = self._patch_errors(patched, spots.patches, allowed_patch)
                if len(far := rows[from_afar[rows]]):
                    probe = Probe(spots.rim, View(radius=GUTTER_RADIUS), PATCH_CONTRAST)
                    worst_far[far] = largest(np.abs(self._errors(far, probe, allowed_far)))
        yield Deviation(self._title, worst_texel, allowed_texel)
        yield Deviation(f"mean {self._title}", np.maximum(mean, worst_patch), allowed_patch)
        yield Deviation(f"{self._title} at a distance", worst_far, allowed_far)
        if self._slot == NORMAL:  # without tangents, the way that the UVs run decides the way that bumps face
            is_flipped = _runs_the_other_way(uv_before, uv_after) & ~source.has("TANGENT") & (texels_covered > 1)
            yield unequal("direction of the normal map", is_flipped)

    def errors_at(self, level: int, spots: Array) -> Array:
        """In a small mip level, at spots (N, 1, corners) of each element's own."""
        never_shifted = np.full(len(spots), np.inf)
        return self._errors(np.arange(len(spots)), Probe(spots, View(level=level), PATCH_CONTRAST), never_shifted)

    def _patch_errors(self, rows: Array, spots: Array, allowed: Array) -> Array:
        worst = np.zeros(len(rows))
        for is_packed, places in members(self._is_packed[rows].astype(int)):
            # A clamp fills a patch with copies of a few texels, which a codec has seen only in an atlas.
            probe = Probe(spots, View(radius=PATCH_RADIUS, mirrors=not is_packed), PATCH_CONTRAST)
            worst[places] = largest(np.abs(self._errors(rows[places], probe, allowed)))
        return worst

    def _errors(self, rows: Array, probe: Probe, allowed: Array) -> Array:
        """At each spot, (N, spots, channels): how far the baked value lies outside the range that is expected."""
        least, greatest = self._expected_range(rows, probe)
        found = self._values(self._baked, rows, probe.spots, probe.view)
        nearest = found.clip(least, greatest)
        # Rounded UVs may shift a sample a little, which shows at a sharp edge.
        if len(off := np.flatnonzero(max_difference(nearest, found) > allowed[rows])):
            nearby = [found[off], *self._shifted_values(rows[off], probe)]
            margin = np.ptp(nearby, axis=0) / 2  # a peak may lie between the samples
            found[off] = nearest[off].clip(np.min(nearby, 0) - margin, np.max(nearby, 0) + margin)
        return np.where(np.isnan(least) & np.isnan(found), 0, np.nan_to_num(found - nearest, nan=np.inf))

    def _expected_range(self, rows: Array, probe: Probe) -> tuple[Array, Array]:
        """The least and the greatest value that the source lets each spot have."""
        view = probe.view._replace(longest=self._longest)
        one_end = other_end = self._values(self._source, rows, probe.spots, view)
        if self._is_scaled[rows].any():
            other_end = self._values(self._source, rows, probe.spots, view._replace(greatest=True))
        least = np.minimum(one_end, other_end)
        greatest = np.maximum(one_end, other_end)
        if extra := self._rules.allowed.extra_tolerance.get(self._title):
            least = self._changed_by(least, -extra)
            greatest = self._changed_by(greatest, extra)
        if (is_coarse := self._is_coarse[rows]).any():
            uv = probe.spots @ slot_uvs(self._source.pick(rows), self._slot)
            contrast = self._texels.contrast(np.where(is_coarse, self._before[rows], -1), uv, self._longest)
            least -= probe.contrast_share * contrast[..., None]
            greatest += probe.contrast_share * contrast[..., None]
        return least, greatest

    def _changed_by(self, values: Array, amount: float) -> Array:
        """Values on the scale of texels, after a change in linear light."""
        changed = values + amount
        if self._slot in SRGB_SLOTS:
            changed[..., :3] = to_srgb(to_linear(values[..., :3]) + amount)
        return changed

    def _shifted_values(self, rows: Array, probe: Probe) -> list[Array]:
        """The baked values, as far off in each diagonal direction as UVs may have been rounded."""
        tolerances = self._rules.tolerances
        # Outside an atlas, UVs are rounded as if the image had not changed.
        rounding = tolerances.uv * self._size[rows] * ~self._is_packed[rows, None]
        shift = np.maximum(tolerances.texel_shift, rounding)
        diagonals = product((-1, 1), repeat=2)
        return [self._values(self._baked, rows, probe.spots, probe.view, shift * step) for step in diagonals]

    def _values(self, corners: Corners, rows: Array, spots: Array, view: View, offset: Offset = (0, 0)) -> Array:
        """What the shader gets, on the scale of the baked image's texels."""
        slot = self._slot
        values = shader_input(corners.pick(rows), slot, self._texels, spots, offset, view)
        if slot in (EMISSIVE, SPECULAR_COLOR):  # a palette's steps are shares of its common scale
            values /= np.maximum(largest(multiplier(self._baked.pick(rows), slot)), 1)[:, None, None]
        if is_normal_map(slot):
            strength = slot_strengths(self._baked, slot)[rows]
            values[..., :2] /= np.maximum(np.abs(strength), 1)[:, None, None]
        if slot_key(slot) in SRGB_SLOTS:
            values[..., :3] = to_srgb(values[..., :3])
        return values


def spread_spots(count: int) -> Array:
    """Spread evenly over a triangle, by the plastic number."""
    square = (0.5 + np.arange(count)[:, None] * [0.7548776662, 0.5698402910]) % 1
    folded = np.where(square.sum(1, keepdims=True) > 1, 1 - square, square)
    return np.column_stack([folded, 1 - folded.sum(1)])


def _spots(size_class: int, corners: int) -> Spots:
    usual = SPOTS[corners]
    if size_class == UNIFORM:
        return Spots(texels=usual[:1], patches=usual[:1], rim=RIM[:1])
    if size_class == SMALL:
        return Spots(texels=usual, patches=usual[-1:], rim=RIM[:3])
    spread = spread_spots(LARGE_SPOTS[size_class - 1])
    return Spots(texels=spread, patches=spread, rim=RIM)


def _runs_the_other_way(uv_before: Array, uv_after: Array) -> Array:
    """Whether U or V now runs against the way that it ran across each element."""
    agreement = np.einsum("nki,nki->ni", uv_before - uv_before[:, :1], uv_after - uv_after[:, :1])
    return np.asarray(agreement.min(1) < 0)
