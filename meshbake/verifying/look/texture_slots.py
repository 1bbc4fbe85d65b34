"""How far paired elements are apart in their resolved surface: factors x colours x texels."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, members
from ..reading.color_spaces import SRGB
from ..reading.corners import Corners
from ..reading.materials import BASE, EMISSIVE, METAL, OCCLUSION, SPECULAR, SPECULAR_COLOR, is_normal_map, slot_key
from ..rules import Rules
from .attributes import Deviation, largest, max_difference, unequal
from .filters import to_linear, to_srgb
from .texels import AS_STORED, Texels, View

TITLES = {
    BASE: "base colour",
    METAL: "metallic or roughness",
    EMISSIVE: "emission",
    SPECULAR: "specular strength",
    SPECULAR_COLOR: "reflectance",
}
# Where an element is sampled, as weights of its corners: one point near each corner and edge, and one in the middle.
SPOTS = {
    1: np.array([[1.0]]),
    2: np.array([[0.91, 0.09], [0.47, 0.53], [0.13, 0.87]]),
    3: np.array([[83, 7, 10], [11, 81, 8], [9, 12, 79], [47, 43, 10], [8, 49, 43], [44, 9, 47], [31, 35, 34]]) / 100,
}
# A triangle over more texels than each of these gets that many spots.
LARGE = (2**8, 2**14)
DENSE = (32, 256)
MOST_SAMPLES = 2**17  # in hand at a time
# A triangle's corners, then points along its edges: an atlas bleeds there first.
RIM = np.vstack([share * np.eye(3) + (1 - share) * np.eye(3)[[1, 2, 0]] for share in (1, 0.25, 0.5, 0.75)])
PATCH_RADIUS = 3  # in texels. Codecs keep the mean of such a square far better than one texel
GUTTER_RADIUS = 13  # in texels. An atlas promises five mip levels, which take a gutter of 16
TEXEL_CONTRAST = 0.85  # the share of the contrast around a texel that a codec may add to its error
PATCH_CONTRAST = 0.15  # the same for the mean of a patch


class Probe(NamedTuple):
    """One way to compare two images."""

    spots: Array
    view: View
    contrast_share: float


def multiplier(corners: Corners, slot: str) -> Array:
    """All that multiplies the texel of a slot: (N, 1 or corners, 4)."""
    surfaces = corners.file.surfaces
    if slot not in surfaces.factors:
        return np.ones((len(corners.draw), 1, 4))
    values: Array = surfaces.factors[slot].take(corners.surface, axis=0)[:, None]
    if slot == BASE:
        if corners.has("COLOR_0").any():
            values = values * corners.attribute("COLOR_0")[..., :4]
        if (tint := corners.of_instance("_COLOR_0")) is not None:
            values = values * tint[..., :4]
        values[surfaces.opaque[corners.surface], :, 3] = 1
    return values


def surface_gaps(ours: Corners, theirs: Corners, rules: Rules, texels: Texels) -> Iterator[Deviation]:
    if len(pointed_at := ours.file.surfaces.pointed_at):
        before, after = (each.file.surfaces.material[each.surface] for each in (ours, theirs))
        is_due = np.isin(before, pointed_at) | np.isin(after, pointed_at)
        yield unequal("index of a material that an extension points at", is_due & (before != after))
    for slot in dict.fromkeys([*TITLES, *ours.file.surfaces.slots, *theirs.file.surfaces.slots]):
        yield from _slot_gaps(ours, theirs, slot, rules, texels)


def _slot_gaps(ours: Corners, theirs: Corners, slot: str, rules: Rules, texels: Texels) -> Iterator[Deviation]:
    title = TITLES.get(slot, slot)
    tolerances = rules.tolerances
    slots = [corners.file.surfaces.slot(slot) for corners in (ours, theirs)]
    before = slots[0].texture[ours.surface]
    after = slots[1].texture[theirs.surface]
    by_texel = before != after
    if slots[0].as_colour.any() or slots[1].as_colour.any():
        changed = slots[0].as_colour[ours.surface] != slots[1].as_colour[theirs.surface]
        yield unequal(f"colour space of {slot} in three.js", changed & (before >= 0))
    if len(rows := np.flatnonzero(~by_texel & (before >= 0))):
        uvs = slot_uvs(ours.pick(rows), slot), slot_uvs(theirs.pick(rows), slot)
        amount = np.zeros(len(before))
        amount[rows] = _uv_gap(*uvs, texels.period[before[rows]])
        flat = sum(max_difference(uv, uv[:, :1]) for uv in uvs) == 0  # a palette may hold one value in several places
        by_texel[rows] = flat & (amount[rows] > tolerances.uv) & texels.decodable[before[rows]]
        yield Deviation(f"UV of {slot}", np.where(by_texel, 0, amount), tolerances.uv)
        strengths = np.abs(slots[0].strength[ours.surface] - slots[1].strength[theirs.surface])
        yield Deviation(f"strength of {slot}", np.where(before == after, strengths, 0), tolerances.factor)
    if slot in TITLES:
        values = multiplier(ours, slot)
        amount = np.where(by_texel, 0, max_difference(values, multiplier(theirs, slot)))
        yield Deviation(
            title,
            amount,
            (tolerances.factor + rules.allowed.extra_tolerance.get(title, 0)) * np.fmax(largest(values[:, 0]), 1),
        )
    if not by_texel.any():
        return
    resampled = (before >= 0) & (texels.image[before] == texels.image[after]) & (before != after)
    yield unequal(f"sampler of {slot}", resampled)
    decodable = texels.decodable[before] & texels.decodable[after]
    yield unequal(f"image of {slot}", by_texel & ~decodable)
    yield unequal(
        f"filters of {slot}",
        by_texel & (before >= 0) & (after >= 0) & (texels.filters[before] != texels.filters[after]),
    )
    if len(rows := np.flatnonzero(by_texel & decodable)):
        for gap in Images(ours.pick(rows), theirs.pick(rows), slot, rules, texels).gaps(title):
            amount, allowed = np.zeros((2, len(before)))
            amount[rows] = gap.amount
            allowed[rows] = gap.allowed
            yield Deviation(gap.what, amount, allowed)


class Images:
    """Paired elements that sample different images in one slot."""

    def __init__(self, ours: Corners, theirs: Corners, slot: str, rules: Rules, texels: Texels) -> None:
        self._ours = ours
        self._theirs = theirs
        self._slot = slot
        self._rules = rules
        self._texels = texels
        self._longest = rules.allowed.texture_size
        self._before, self._after = (each.file.surfaces.slot(slot).texture[each.surface] for each in (ours, theirs))
        self._size = texels.size(self._before, self._longest)
        self._is_scaled = (self._size != texels.size(self._before)).any(1)
        self._is_packed = (self._size != texels.size(self._after)).any(1)
        is_converted = rules.allowed.converts_textures
        may_lose = is_converted | (not rules.recorded) | texels.lossy[self._before] | (self._before < 0)
        is_encoded_again = self._is_scaled & texels.lossy[self._before]  # in its own format, whatever comes after
        self._is_lossy = (texels.lossy[self._after] & may_lose) | is_encoded_again
        self._is_coarse = self._is_lossy & (is_converted | self._is_scaled)

    def gaps(self, title: str) -> Iterator[Deviation]:
        ours = self._ours
        slot = self._slot
        tolerances = self._rules.tolerances
        uvs = slot_uvs(ours, slot), slot_uvs(self._theirs, slot)
        corners = ours.vertex.shape[1]
        covered = np.ptp(uvs[0], axis=1).prod(1) * self._size.prod(1) * (corners == 3)
        varying = (*uvs, multiplier(ours, slot), multiplier(self._theirs, slot))
        is_even = sum(max_difference(values, values[:, :1]) for values in varying) == 0  # as a folded colour is
        lossy = np.where(self._before < 0, tolerances.lossy_patch, tolerances.lossy_texel)
        allowed = np.where(self._is_lossy, lossy, tolerances.texel)
        allowed_patch = np.full(len(allowed), tolerances.lossy_patch)
        allowed_far = allowed_patch + tolerances.texel
        # Another tool's atlas may have any gutter, so only single texels can be compared there.
        is_own = self._rules.recorded & (self._before != self._after)
        by_patch = is_own & self._is_lossy & (self._before >= 0)
        from_afar = is_own & self._is_packed & self._texels.mipmapped[self._after] & (corners == 3)

        worst, mean, patch, far = np.zeros((4, len(allowed)))
        for grade, alike in members(np.searchsorted(LARGE, np.nan_to_num(covered)) - is_even):
            spots = spread_spots(DENSE[grade - 1]) if grade > 0 else SPOTS[corners][: 1 if grade else None]
            rim = RIM if grade > 0 else RIM[: 1 if grade else 3]
            for rows in np.array_split(alike, -(-len(alike) * len(spots) // MOST_SAMPLES)):
                errors = self._errors(rows, Probe(spots, AS_STORED, TEXEL_CONTRAST), allowed)
                worst[rows] = largest(np.abs(errors))
                mean[rows] = largest(np.abs(errors.mean(1))) * (grade > 0)
                patched = rows[by_patch[rows]]
                for is_packed, places in members(self._is_packed[patched].astype(int)):
                    some = patched[places]
                    # A clamp fills a patch with copies of a few texels, which a codec has seen only in an atlas.
                    view = View(radius=PATCH_RADIUS, mirrors=not is_packed)
                    probe = Probe(spots if grade > 0 else spots[-1:], view, PATCH_CONTRAST)
                    patch[some] = largest(np.abs(self._errors(some, probe, allowed_patch)))
                if len(some := rows[from_afar[rows]]):
                    probe = Probe(rim, View(radius=GUTTER_RADIUS), PATCH_CONTRAST)
                    far[some] = largest(np.abs(self._errors(some, probe, allowed_far)))
        yield Deviation(title, worst, allowed)
        yield Deviation(f"mean {title}", np.maximum(mean, patch), allowed_patch)
        yield Deviation(f"{title} at a distance", far, allowed_far)
        if slot == "normalTexture":  # without tangents, the way that the UVs run decides the way that bumps face
            with_u, with_v = np.einsum("nki,nki->in", *(uv - uv[:, :1] for uv in uvs))
            is_flipped = (np.minimum(with_u, with_v) < 0) & ~ours.has("TANGENT") & (covered > 1)
            yield unequal("direction of the normal map", is_flipped)

    def errors_at(self, level: int, spots: Array) -> Array:
        """In a small mip level, at spots (N, 1, corners) of each element's own."""
        never_shifted = np.full(len(spots), np.inf)
        return self._errors(np.arange(len(spots)), Probe(spots, View(level=level), PATCH_CONTRAST), never_shifted)

    def _errors(self, rows: Array, probe: Probe, allowed: Array) -> Array:
        """At each spot, (N, spots, channels): how far the baked value lies outside the range that is due."""
        view = probe.view._replace(longest=self._longest)
        ends = (False, True) if self._is_scaled[rows].any() else (False,)
        due = [self._stored(self._ours, rows, probe, view._replace(greatest=end)) for end in ends]
        least = np.minimum(due[0], due[-1])
        greatest = np.maximum(due[0], due[-1])
        if extra := self._rules.allowed.extra_tolerance.get(TITLES.get(self._slot, "")):
            least = _changed_by(least, -extra, self._slot)
            greatest = _changed_by(greatest, extra, self._slot)
        if (coarse := self._is_coarse[rows]).any():
            uv = probe.spots @ slot_uvs(self._ours.pick(rows), self._slot)
            contrast = self._texels.contrast(np.where(coarse, self._before[rows], -1), uv, self._longest)
            least -= probe.contrast_share * contrast[..., None]
            greatest += probe.contrast_share * contrast[..., None]
        view = probe.view
        found = self._stored(self._theirs, rows, probe, view)
        nearest = found.clip(least, greatest)
        # Rounded UVs may shift a sample a little, which shows at a sharp edge.
        if len(off := np.flatnonzero(max_difference(nearest, found) > allowed[rows])):
            shift = self._shift(rows[off])
            steps = product((-1, 1), repeat=2)
            near = [found[off], *(self._stored(self._theirs, rows[off], probe, view, shift * step) for step in steps)]
            spare = np.ptp(near, axis=0) / 2  # a peak may lie between the samples
            found[off] = nearest[off].clip(np.min(near, 0) - spare, np.max(near, 0) + spare)
        return np.where(np.isnan(least) & np.isnan(found), 0, np.nan_to_num(found - nearest, nan=np.inf))

    def _shift(self, rows: Array) -> Array:
        """In texels, (N, 2). Outside an atlas, UVs are rounded as if the image had not changed."""
        tolerances = self._rules.tolerances
        return np.asarray(
            np.maximum(tolerances.texel_shift, tolerances.uv * self._size[rows] * ~self._is_packed[rows, None])
        )

    def _stored(
        self, corners: Corners, rows: Array, probe: Probe, view: View, offset: Array | tuple[float, ...] = (0, 0)
    ) -> Array:
        """The resolved values, on the scale of the baked image's texels."""
        slot = self._slot
        theirs = self._theirs
        values = _resolved(corners.pick(rows), slot, self._texels, probe.spots, offset, view)
        if slot in (EMISSIVE, SPECULAR_COLOR):  # a palette's steps are shares of its common scale
            values /= np.maximum(largest(multiplier(theirs.pick(rows), slot)), 1)[:, None, None]
        if is_normal_map(slot):
            strength = theirs.file.surfaces.slot(slot).strength[theirs.surface[rows]]
            values[..., :2] /= np.maximum(np.abs(strength), 1)[:, None, None]
        if slot_key(slot) in SRGB:
            values[..., :3] = to_srgb(values[..., :3])
        return values


def _changed_by(texels: Array, amount: float, slot: str) -> Array:
    """As stored, after a change in linear light."""
    changed = texels + amount
    if slot in SRGB:
        changed[..., :3] = to_srgb(to_linear(texels[..., :3]) + amount)
    return changed


def slot_uvs(corners: Corners, name: str) -> Array:
    slot = corners.file.surfaces.slot(name)
    surface = corners.surface
    uv = np.zeros((*corners.vertex.shape, 2))
    uv_set = slot.uv_set[surface]
    for number in np.unique(uv_set).tolist():
        np.copyto(uv, corners.attribute(f"TEXCOORD_{number}", 2), where=(uv_set == number)[:, None, None])
    transform = slot.transform.mT.take(surface, axis=0)
    return np.asarray(uv @ transform[:, :2] + transform[:, 2:])


def _uv_gap(ours: Array, theirs: Array, period: Array) -> Array:
    """A whole element may move to another tile of a texture that repeats. Far tiles round more coarsely."""
    tiles = np.nan_to_num(np.rint((ours[:, 0] - theirs[:, 0]) / period), posinf=0, neginf=0) * period
    rounding = np.nan_to_num(largest(np.abs(ours)), posinf=0) * 2.0**-23
    return np.asarray(np.maximum(max_difference(ours, theirs + tiles[:, None]) - rounding, 0))


def spread_spots(count: int) -> Array:
    """Spread evenly over a triangle, by the plastic number."""
    square = (0.5 + np.arange(count)[:, None] * [0.7548776662, 0.5698402910]) % 1
    folded = np.where(square.sum(1, keepdims=True) > 1, 1 - square, square)
    return np.column_stack([folded, 1 - folded.sum(1)])


def _resolved(
    corners: Corners,
    name: str,
    texels: Texels,
    spots: Array,
    offset: Array | tuple[float, ...],
    view: View = AS_STORED,
) -> Array:
    """The value that a slot gives the shader at each spot: (N, spots, 4)."""
    slot = corners.file.surfaces.slot(name)
    surface = corners.surface
    texture = slot.texture[surface]
    strength = slot.strength[surface, None, None]
    values = texels.sample(texture, spots @ slot_uvs(corners, name), slot_key(name) in SRGB, offset, view)
    values[~slot.reads_alpha[surface], :, 3] = 1
    if slot_key(name) == OCCLUSION:
        return np.asarray(1 + strength * (values[..., :1] - 1))
    if is_normal_map(name):
        values[texture < 0, :, :2] = 0.5
        return np.concatenate([(values[..., :2] - 0.5) * strength, values[..., 2:3]], -1)
    factor = multiplier(corners, name)
    return np.asarray(values * (spots @ factor if factor.shape[1] > 1 else factor))
