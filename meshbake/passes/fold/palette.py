"""One material for several that differ only in factors, with a palette for what vertex colours cannot carry."""

from collections.abc import Callable

import numpy as np

from ...gltf.document import Document
from ...gltf.formats import linear_to_srgb, srgb_to_linear
from ...gltf.schema import Json, copied
from ...scene.images import add_texture, encode_image
from ...scene.material_factors import (
    COLOR,
    EMISSION,
    IOR_EXTENSION,
    METAL_ROUGH,
    SPECULAR,
    SPECULAR_EXTENSION,
    SURFACE,
    with_emission,
)
from ...support.arrays import Array, float_ids, group

SWATCH_PIXELS = 4  # one block of the GPU formats, should an engine compress the palette on import
NEAREST = {"magFilter": 9728, "minFilter": 9728, "wrapS": 33071, "wrapT": 33071}


def fold_into_one(
    assets: Document, rest: Json, values: Array, uv_set: int, takes_tints: bool
) -> tuple[int, Array, Array | None]:
    """Adds the material. Returns it, and for each row of `values` the tint and the swatch, if there is a palette."""
    material = copied(rest)
    pbr = material["pbrMetallicRoughness"]
    tints = values[:, COLOR]
    if not _varies(tints):
        pbr["baseColorFactor"] = (tints[0] * pbr.get("baseColorFactor", 1)).tolist()
        tints = np.ones_like(tints)
    base_colors = np.ones_like(tints)
    if not takes_tints:
        base_colors = tints
        tints = np.ones_like(tints)
    entry, first = group(*float_ids(values[:, SURFACE]), *float_ids(base_colors))
    side = 1 << ((len(first) - 1).bit_length() + 1) // 2

    def palette(colors: Array) -> Json:
        pixels = np.resize(np.rint(255 * colors).astype(np.uint8), (side, side, colors.shape[1]))
        return {"index": _add_texture(assets, pixels), "texCoord": uv_set}

    if _varies(base_colors):
        pbr["baseColorTexture"] = palette(linear_to_srgb(base_colors[first, :3]))
    metal_rough, glow, specular = (values[first, part] for part in (METAL_ROUGH, EMISSION, SPECULAR))
    if _varies(metal_rough):
        pbr["metallicRoughnessTexture"] = palette(np.column_stack([np.ones(len(first)), metal_rough[:, ::-1]]))
    elif "metallicRoughnessTexture" not in pbr:
        pbr.setdefault("metallicFactor", float(metal_rough[0, 0]))
        pbr.setdefault("roughnessFactor", float(metal_rough[0, 1]))
    if _varies(glow):
        material = with_emission(material, np.full(3, glow.max()))
        material["emissiveTexture"] = palette(linear_to_srgb(glow / glow.max()))
    elif glow.any():
        material = with_emission(material, glow[0])
    if extensions := _specular_extensions(specular, palette):
        material["extensions"] = material.get("extensions", {}) | extensions
    swatches = (np.column_stack([entry % side, entry // side]) + 0.5) / side if len(first) > 1 else None
    return assets.add("materials", material), tints, swatches


def _varies(values: Array) -> bool:
    return bool(np.ptp(values, axis=0).any())


def _specular_extensions(values: Array, palette: Callable[[Array], Json]) -> Json:
    color = values[:, :3]
    strength = values[:, 3:4]
    ior = values[:, 4:]
    if _varies(ior):  # it only scales the reflectance, as the colour does
        color = color * ((ior - 1) / (ior + 1) / 0.2) ** 2
        ior = np.array([[1.5]])
    specular: Json = {}
    if _varies(color):
        specular["specularColorFactor"] = [float(color.max())] * 3
        specular["specularColorTexture"] = palette(linear_to_srgb(color / color.max()))
    elif np.any(color != 1):
        specular["specularColorFactor"] = color[0].tolist()
    if _varies(strength):
        specular["specularTexture"] = palette(np.column_stack([np.ones_like(color), strength]))
    elif strength[0, 0] != 1:
        specular["specularFactor"] = float(strength[0, 0])
    refraction = {"ior": float(ior[0, 0])} if ior[0, 0] != 1.5 else {}
    return {name: held for name, held in ((SPECULAR_EXTENSION, specular), (IOR_EXTENSION, refraction)) if held}


def glow_ranges(glow: Array) -> Array:
    """Numbers the emissions, (M, 3), so that 8 bits of sRGB under one strength hold those of a number well."""
    ranges = np.zeros(len(glow), np.int64)
    pending = np.ones(len(glow), bool)
    while (strength := glow[pending].max(initial=0)) > 0:
        stored = strength * srgb_to_linear(np.rint(255 * linear_to_srgb(glow / strength)) / 255)
        error = np.abs(linear_to_srgb(stored) - linear_to_srgb(glow))
        pending &= np.any(error > np.maximum(linear_to_srgb(glow.max(axis=1, keepdims=True)), 1) / 255, axis=1)
        ranges += pending
    return ranges


def _add_texture(assets: Document, pixels: Array) -> int:
    blocks = pixels.repeat(SWATCH_PIXELS, axis=0).repeat(SWATCH_PIXELS, axis=1)
    samplers = assets.items("samplers")
    sampler = samplers.index(NEAREST) if NEAREST in samplers else assets.add("samplers", NEAREST)
    return add_texture(assets, "palette", encode_image(blocks, "PNG"), sampler)
