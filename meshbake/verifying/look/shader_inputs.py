"""The value that a texture slot gives the shader: factor x vertex colour x texel."""

import numpy as np

from ...support.arrays import Array
from ..reading.corners import Corners
from ..reading.materials import (
    BASE,
    EMISSIVE,
    METAL,
    OCCLUSION,
    SPECULAR,
    SPECULAR_COLOR,
    SRGB_SLOTS,
    is_normal_map,
    slot_key,
)
from .texels import Offset, Texels, View

# The slots that have a factor, with their names in messages and in allowances.
TITLES = {
    BASE: "base colour",
    METAL: "metallic or roughness",
    EMISSIVE: "emission",
    SPECULAR: "specular strength",
    SPECULAR_COLOR: "reflectance",
}


def multiplier(corners: Corners, slot: str) -> Array:
    """All that multiplies the texel of a slot: (N, 1 or corners, 4)."""
    surfaces = corners.file.surfaces
    if slot not in surfaces.factors:
        return np.ones((len(corners), 1, 4))
    values: Array = surfaces.factors[slot].take(corners.surface, axis=0)[:, None]
    if slot == BASE:
        if corners.has("COLOR_0").any():
            values = values * corners.attribute("COLOR_0")[..., :4]
        if (tint := corners.of_instance("_COLOR_0")) is not None:
            values = values * tint[..., :4]
        values[surfaces.opaque[corners.surface], :, 3] = 1
    return values


def slot_textures(corners: Corners, slot: str) -> Array:
    """The number of each element's texture, or -1."""
    return np.asarray(corners.file.surfaces.slot(slot).texture[corners.surface])


def slot_strengths(corners: Corners, slot: str) -> Array:
    """The scale of each element's normal map, or the strength of its occlusion map."""
    return np.asarray(corners.file.surfaces.slot(slot).strength[corners.surface])


def slot_uvs(corners: Corners, name: str) -> Array:
    """Where the slot's texture is sampled, after its transform: (N, corners, 2)."""
    slot = corners.file.surfaces.slot(name)
    surface = corners.surface
    uv = np.zeros((*corners.vertex.shape, 2))
    uv_set = slot.uv_set[surface]
    for number in np.unique(uv_set).tolist():
        np.copyto(uv, corners.attribute(f"TEXCOORD_{number}", 2), where=(uv_set == number)[:, None, None])
    transform = slot.transform.mT.take(surface, axis=0)
    return np.asarray(uv @ transform[:, :2] + transform[:, 2:])


def shader_input(corners: Corners, slot: str, texels: Texels, spots: Array, offset: Offset, view: View) -> Array:
    """The linear value at each spot, which is given as weights of the corners: (N, spots, channels)."""
    texture = slot_textures(corners, slot)
    strength = slot_strengths(corners, slot)[:, None, None]
    values = texels.sample(texture, spots @ slot_uvs(corners, slot), slot_key(slot) in SRGB_SLOTS, offset, view)
    reads_alpha = corners.file.surfaces.slot(slot).reads_alpha[corners.surface]
    values[~reads_alpha, :, 3] = 1
    if slot_key(slot) == OCCLUSION:
        return np.asarray(1 + strength * (values[..., :1] - 1))
    if is_normal_map(slot):
        values[texture < 0, :, :2] = 0.5
        return np.concatenate([(values[..., :2] - 0.5) * strength, values[..., 2:3]], -1)
    factor = multiplier(corners, slot)
    return np.asarray(values * (spots @ factor if factor.shape[1] > 1 else factor))
