"""How far paired elements are apart in their resolved surface: factors x colours x texels."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from ..arrays import Array, mask, members
from .corners import Corners
from .gaps import Gap, apart, largest, unequal
from .intent import Check, Intent
from .materials import BASE, EMISSIVE, METAL, OCCLUSION, SPECULAR, SPECULAR_COLOR
from .texels import Texels, to_srgb

TITLES = {
    BASE: "base colour",
    METAL: "metallic or roughness",
    EMISSIVE: "emission",
    SPECULAR: "specular strength",
    SPECULAR_COLOR: "reflectance",
}
SRGB = (BASE, EMISSIVE, "diffuseTexture", "sheenColorTexture", "specularColorTexture", "specularGlossinessTexture")
# Where an element is sampled, as weights of its corners: one point near each corner and edge, and one in the middle.
SPOTS = {
    1: np.array([[1.0]]),
    2: np.array([[0.91, 0.09], [0.47, 0.53], [0.13, 0.87]]),
    3: np.array([[83, 7, 10], [11, 81, 8], [9, 12, 79], [47, 43, 10], [8, 49, 43], [44, 9, 47], [31, 35, 34]]) / 100,
}
LARGE, DENSE = (2**8, 2**14), (32, 256)  # a triangle over more texels than each of these gets that many spots
MOST_SAMPLES = 2**17  # in hand at a time


def multiplier(corners: Corners, slot: str) -> Array:
    """All that multiplies the texel of a slot: (N, 1 or corners, 4)."""
    surfaces = corners.side.surfaces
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


def surface_gaps(ours: Corners, theirs: Corners, intent: Intent, texels: Texels) -> Iterator[Gap]:
    for slot in dict.fromkeys([*TITLES, *ours.side.surfaces.slots, *theirs.side.surfaces.slots]):
        if slot in (BASE, EMISSIVE) or intent.applies(Check.SHADING):
            yield from _slot_gaps(ours, theirs, slot, intent, texels)


def _slot_gaps(ours: Corners, theirs: Corners, slot: str, intent: Intent, texels: Texels) -> Iterator[Gap]:
    title, tolerances = TITLES.get(slot, slot), intent.tolerances
    slots = [corners.side.surfaces.slot(slot) for corners in (ours, theirs)]
    before, after = slots[0].texture[ours.surface], slots[1].texture[theirs.surface]
    by_texel = before != after
    if len(rows := np.flatnonzero(~by_texel & (before >= 0))):
        uvs = _uvs(ours.pick(rows), slot), _uvs(theirs.pick(rows), slot)
        amount = np.zeros(len(before))
        amount[rows] = _uv_gap(*uvs, texels.period[before[rows]])
        flat = sum(apart(uv, uv[:, :1]) for uv in uvs) == 0  # a palette may hold one value in several places
        by_texel[rows] = flat & (amount[rows] > tolerances.uv) & texels.decodable[before[rows]]
        yield Gap(f"UV of {slot}", np.where(by_texel, 0, amount), tolerances.uv)
        strengths = np.abs(slots[0].strength[ours.surface] - slots[1].strength[theirs.surface])
        yield Gap(f"strength of {slot}", np.where(before == after, strengths, 0), tolerances.factor)
    if slot in TITLES:
        values = multiplier(ours, slot)
        amount = np.where(by_texel, 0, apart(values, multiplier(theirs, slot)))
        yield Gap(title, amount, tolerances.factor * np.fmax(largest(values[:, 0]), 1))
    if not by_texel.any():
        return
    resampled = (before >= 0) & (texels.image[before] == texels.image[after]) & (before != after)
    yield unequal(f"sampler of {slot}", resampled)
    if not intent.applies(Check.TEXELS):
        by_texel &= before < 0
    decodable = texels.decodable[before] & texels.decodable[after]
    yield unequal(f"image of {slot}", by_texel & ~decodable)
    yield unequal(
        f"filters of {slot}",
        by_texel & (before >= 0) & (after >= 0) & (texels.filters[before] != texels.filters[after]),
    )
    if not len(rows := np.flatnonzero(by_texel & decodable)):
        return
    ours, theirs = ours.pick(rows), theirs.pick(rows)
    uvs = _uvs(ours, slot), _uvs(theirs, slot)
    lossy = np.where(before < 0, tolerances.lossy_patch, tolerances.lossy_texel)
    allowed = np.where(texels.lossy[after], lossy, tolerances.texel)
    covered = np.ptp(uvs[0], axis=1).prod(1) * texels.count[before[rows]] * (ours.vertex.shape[1] == 3)
    worst, mean = np.zeros((2, len(before)))
    varying = (*uvs, multiplier(ours, slot), multiplier(theirs, slot))
    is_even = sum(apart(values, values[:, :1]) for values in varying) == 0  # as a folded colour is
    for grade, alike in members(np.searchsorted(LARGE, np.nan_to_num(covered)) - is_even):
        spots = _dense_spots(DENSE[grade - 1]) if grade > 0 else SPOTS[ours.vertex.shape[1]][: 1 if grade else None]
        for some in np.array_split(alike, -(-len(alike) * len(spots) // MOST_SAMPLES)):
            pair = ours.pick(some), theirs.pick(some)
            errors = _texel_errors(*pair, slot, texels, spots, tolerances.texel_shift, allowed[rows[some]])
            worst[rows[some]], mean[rows[some]] = largest(np.abs(errors)), largest(np.abs(errors.mean(1))) * (grade > 0)
    yield Gap(title, worst, allowed)
    yield Gap(f"mean {title}", mean, tolerances.lossy_patch)
    if slot == "normalTexture":  # without tangents, the way that the UVs run decides the way that bumps face
        with_u, with_v = np.einsum("nki,nki->in", *(uv - uv[:, :1] for uv in uvs))
        is_flipped = (np.minimum(with_u, with_v) < 0) & ~ours.has("TANGENT") & (covered > 1)
        yield unequal("direction of the normal map", mask(len(before), rows[is_flipped]))


def _uvs(corners: Corners, name: str) -> Array:
    slot, surface = corners.side.surfaces.slot(name), corners.surface
    uv, uv_set = np.zeros((*corners.vertex.shape, 2)), slot.uv_set[surface]
    for number in np.unique(uv_set).tolist():
        np.copyto(uv, corners.attribute(f"TEXCOORD_{number}", 2), where=(uv_set == number)[:, None, None])
    transform = slot.transform.mT.take(surface, axis=0)
    return np.asarray(uv @ transform[:, :2] + transform[:, 2:])


def _uv_gap(ours: Array, theirs: Array, period: Array) -> Array:
    """A whole element may move to another tile of a texture that repeats. Far tiles round more coarsely."""
    tiles = np.nan_to_num(np.rint((ours[:, 0] - theirs[:, 0]) / period), posinf=0, neginf=0) * period
    rounding = np.nan_to_num(largest(np.abs(ours)), posinf=0) * 2.0**-23
    return np.asarray(np.maximum(apart(ours, theirs + tiles[:, None]) - rounding, 0))


def _dense_spots(count: int) -> Array:
    """Spread evenly over a triangle, by the plastic number."""
    square = (0.5 + np.arange(count)[:, None] * [0.7548776662, 0.5698402910]) % 1
    folded = np.where(square.sum(1, keepdims=True) > 1, 1 - square, square)
    return np.column_stack([folded, 1 - folded.sum(1)])


def _texel_errors(
    ours: Corners, theirs: Corners, slot: str, texels: Texels, spots: Array, shift: float, allowed: Array
) -> Array:
    """At each spot, (N, spots, channels). Rounded UVs may shift a sample a little, which shows at a sharp edge."""
    scale = np.ones((len(allowed), 1, 1))
    if slot in (EMISSIVE, SPECULAR_COLOR):  # a palette's steps are shares of its common scale
        scale = np.maximum(largest(multiplier(theirs, slot)), 1)[:, None, None]

    def stored(corners: Corners, rows: Array, offset: tuple[float, ...] = (0, 0)) -> Array:
        values = _resolved(corners.pick(rows), slot, texels, spots, offset) / scale[rows]
        if slot in SRGB:
            values[..., :3] = to_srgb(values[..., :3])
        return np.asarray(values)

    rows = np.arange(len(allowed))
    due, found = stored(ours, rows), stored(theirs, rows)
    if len(rows := np.flatnonzero(apart(due, found) > allowed)):
        near = [found[rows], *(stored(theirs, rows, offset) for offset in product((-shift, shift), repeat=2))]
        spare = np.ptp(near, axis=0) / 2  # a peak may lie between the samples
        found[rows] = due[rows].clip(np.min(near, 0) - spare, np.max(near, 0) + spare)
    return np.where(np.isnan(due) & np.isnan(found), 0, np.nan_to_num(found - due, nan=np.inf))


def _resolved(corners: Corners, name: str, texels: Texels, spots: Array, offset: tuple[float, ...]) -> Array:
    """The value that a slot gives the shader at each spot: (N, spots, 4)."""
    slot, surface = corners.side.surfaces.slot(name), corners.surface
    texture, strength = slot.texture[surface], slot.strength[surface, None, None]
    values = texels.sample(texture, spots @ _uvs(corners, name), name in SRGB, offset)
    if name == OCCLUSION:
        return np.asarray(1 + strength * (values[..., :1] - 1))
    if name.lower().endswith("normaltexture"):
        values[texture < 0, :, :2] = 0.5
        return np.concatenate([(values[..., :2] - 0.5) * strength, values[..., 2:3]], -1)
    if name == BASE:
        values[corners.side.surfaces.opaque[surface], :, 3] = 1
    factor = multiplier(corners, name)
    return np.asarray(values * (spots @ factor if factor.shape[1] > 1 else factor))
