"""One material for several that differ only in factors, with a palette for what vertex colours cannot carry."""

from typing import NamedTuple

import numpy as np

from ...gltf.document import Document
from ...gltf.formats import linear_to_srgb, srgb_to_linear
from ...gltf.samplers import CLAMP_TO_EDGE, NEAREST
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
SAMPLER = {"magFilter": NEAREST, "minFilter": NEAREST, "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE}
DEFAULT_IOR = 1.5


class Folded(NamedTuple):
    material: int
    tints: Array  # (M, 4): for each of the original materials, its vertex colour
    swatches: Array | None  # (M, 2): and its UV in the palette, if there is one


class Palette:
    """A square grid of swatches. Each factor that varies gets a texture with this layout."""

    def __init__(self, assets: Document, swatches: int, uv_set: int) -> None:
        self._assets = assets
        self._uv_set = uv_set
        self._side = 1  # a power of two
        while self._side**2 < swatches:
            self._side *= 2

    def uvs(self, swatch: Array) -> Array:
        """The centres of these swatches, (N, 2)."""
        row, column = np.divmod(swatch, self._side)
        return np.asarray((np.column_stack([column, row]) + 0.5) / self._side)

    def add_texture(self, colors: Array) -> Json:
        """Adds a texture of one colour for each swatch, from 0 to 1. Returns what a material's slot holds for it."""
        texels = np.rint(255 * colors).astype(np.uint8)
        grid = np.resize(texels, (self._side, self._side, colors.shape[1]))
        pixels = grid.repeat(SWATCH_PIXELS, axis=0).repeat(SWATCH_PIXELS, axis=1)
        samplers = self._assets.items("samplers")
        sampler = samplers.index(SAMPLER) if SAMPLER in samplers else self._assets.add("samplers", SAMPLER)
        texture = add_texture(self._assets, "palette", encode_image(pixels, "PNG"), sampler)
        return {"index": texture, "texCoord": self._uv_set}


def fold_into_one(assets: Document, shared: Json, factors: Array, uv_set: int, takes_tints: bool) -> Folded:
    """Adds one material for M that have the `shared` properties, and each a row of `factors`."""
    material = copied(shared)
    pbr = material["pbrMetallicRoughness"]
    colors = factors[:, COLOR]
    white = np.ones_like(colors)
    if not _varies(colors):
        pbr["baseColorFactor"] = (colors[0] * pbr.get("baseColorFactor", 1)).tolist()
        colors = white
    tints = colors if takes_tints else white
    palette_colors = white if takes_tints else colors

    swatches = group(*float_ids(factors[:, SURFACE]), *float_ids(palette_colors))
    swatch_factors = factors[swatches.first]
    palette = Palette(assets, len(swatch_factors), uv_set)
    if _varies(palette_colors):
        pbr["baseColorTexture"] = palette.add_texture(linear_to_srgb(palette_colors[swatches.first, :3]))
    _set_metal_rough(pbr, swatch_factors[:, METAL_ROUGH], palette)
    material = _with_emissions(material, swatch_factors[:, EMISSION], palette)
    if extensions := _specular_extensions(swatch_factors[:, SPECULAR], palette):
        material["extensions"] = material.get("extensions", {}) | extensions
    uvs = palette.uvs(swatches.ids) if len(swatch_factors) > 1 else None
    return Folded(assets.add("materials", material), tints, uvs)


def emission_ranges(emission: Array) -> Array:
    """Numbers the emissions, (M, 3), so that 8 bits of sRGB under one strength hold those of a number well."""
    shown = linear_to_srgb(emission)
    brightness = linear_to_srgb(emission.max(axis=1, keepdims=True))
    tolerance = np.maximum(brightness, 1) / 255
    ranges = np.zeros(len(emission), np.int64)
    pending = np.ones(len(emission), bool)
    while (strength := emission[pending].max(initial=0)) > 0:
        texels = np.rint(255 * linear_to_srgb(emission / strength))
        stored = strength * srgb_to_linear(texels / 255)
        error = np.abs(linear_to_srgb(stored) - shown)
        pending &= np.any(error > tolerance, axis=1)
        ranges += pending
    return ranges


def _varies(values: Array) -> bool:
    return bool(np.ptp(values, axis=0).any())


def _set_metal_rough(pbr: Json, values: Array, palette: Palette) -> None:
    metallic, roughness = values.T
    if _varies(values):
        unused = np.ones(len(values))
        pbr["metallicRoughnessTexture"] = palette.add_texture(np.column_stack([unused, roughness, metallic]))
    elif "metallicRoughnessTexture" not in pbr:
        pbr.setdefault("metallicFactor", float(metallic[0]))
        pbr.setdefault("roughnessFactor", float(roughness[0]))


def _with_emissions(material: Json, emission: Array, palette: Palette) -> Json:
    if not _varies(emission):
        return with_emission(material, emission[0]) if emission.any() else material
    strength = emission.max()
    material = with_emission(material, np.full(3, strength))
    material["emissiveTexture"] = palette.add_texture(linear_to_srgb(emission / strength))
    return material


def _specular_extensions(values: Array, palette: Palette) -> Json:
    """From the specular colour, strength and index of refraction of each swatch, (S, 5)."""
    color = values[:, :3]
    strength = values[:, 3:4]
    iors = values[:, 4:]
    ior = float(iors[0, 0])
    if _varies(iors):  # it only scales the reflectance, as the colour does
        color = color * (_reflected_amplitude(iors) / _reflected_amplitude(np.array(DEFAULT_IOR))) ** 2
        ior = DEFAULT_IOR

    specular: Json = {}
    if _varies(color):
        specular["specularColorFactor"] = [float(color.max())] * 3
        specular["specularColorTexture"] = palette.add_texture(linear_to_srgb(color / color.max()))
    elif np.any(color != 1):
        specular["specularColorFactor"] = color[0].tolist()
    if _varies(strength):
        specular["specularTexture"] = palette.add_texture(np.column_stack([np.ones_like(color), strength]))
    elif strength[0, 0] != 1:
        specular["specularFactor"] = float(strength[0, 0])

    extensions: Json = {}
    if specular:
        extensions[SPECULAR_EXTENSION] = specular
    if ior != DEFAULT_IOR:
        extensions[IOR_EXTENSION] = {"ior": ior}
    return extensions


def _reflected_amplitude(ior: Array) -> Array:
    """Of light that falls straight on the surface. The reflectance is its square."""
    return np.asarray((ior - 1) / (ior + 1))
