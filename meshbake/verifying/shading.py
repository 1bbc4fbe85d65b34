"""How far paired elements are apart in their resolved surface: factors x colours x texels."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array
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
    if len(rows := np.flatnonzero(by_texel & decodable)):
        amount = np.zeros(len(before))
        amount[rows] = _texel_gap(ours.pick(rows), theirs.pick(rows), slot, texels)
        lossy = np.where(before < 0, tolerances.lossy_patch, tolerances.lossy_texel)
        yield Gap(title, amount, np.where(texels.lossy[after], lossy, tolerances.texel))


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


def _texel_gap(ours: Corners, theirs: Corners, slot: str, texels: Texels) -> Array:
    values = [_resolved(corners, slot, texels) for corners in (ours, theirs)]
    if slot in (EMISSIVE, SPECULAR_COLOR):  # a palette's steps are shares of its common scale
        scale = np.maximum(largest(multiplier(theirs, slot)), 1)[:, None, None]
        values = [value / scale for value in values]
    if slot in SRGB:
        for value in values:
            value[..., :3] = to_srgb(value[..., :3])
    return apart(*values)


def _resolved(corners: Corners, name: str, texels: Texels) -> Array:
    """The value that a slot gives the shader at each spot: (N, spots, 4)."""
    slot, surface, spots = corners.side.surfaces.slot(name), corners.surface, SPOTS[corners.vertex.shape[1]]
    texture, strength = slot.texture[surface], slot.strength[surface, None, None]
    values = texels.sample(texture, spots @ _uvs(corners, name), name in SRGB)
    if name == OCCLUSION:
        return np.asarray(1 + strength * (values[..., :1] - 1))
    if name.lower().endswith("normaltexture"):
        values[texture < 0, :, :2] = 0.5
        return np.concatenate([(values[..., :2] - 0.5) * strength, values[..., 2:3]], -1)
    if name == BASE:
        values[corners.side.surfaces.opaque[surface], :, 3] = 1
    factor = multiplier(corners, name)
    return np.asarray(values * (spots @ factor if factor.shape[1] > 1 else factor))
