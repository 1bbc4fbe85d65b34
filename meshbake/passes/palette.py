"""One material for several that differ only in factors, with a palette for what vertex colours cannot carry."""

from io import BytesIO

import numpy as np

from ..arrays import Array, float_ids, group
from ..gltf.document import Document
from ..gltf.formats import linear_to_srgb, srgb_to_linear
from ..gltf.schema import Json, copied
from ..scene.factors import COLOR, EMISSION, METAL_ROUGH, SURFACE, with_emission
from .pictures import add_texture

SWATCH_PIXELS = 4  # one block of the GPU formats, should an engine compress the palette on import
NEAREST = {"magFilter": 9728, "minFilter": 9728, "wrapS": 33071, "wrapT": 33071}


def fold_into_one(assets: Document, rest: Json, values: Array, uv_set: int) -> tuple[int, Array, Array | None]:
    """Adds the material. Returns it, and for each row of `values` the tint and the swatch, if there is a palette."""
    material = copied(rest)
    pbr, tints = material["pbrMetallicRoughness"], values[:, COLOR]
    varies = np.ptp(values, axis=0) > 0
    if not varies[COLOR].any():
        pbr["baseColorFactor"] = (tints[0] * pbr.get("baseColorFactor", 1)).tolist()
        tints = np.ones_like(tints)
    entry, first = group(*float_ids(values[:, SURFACE]))
    side = 1 << ((len(first) - 1).bit_length() + 1) // 2

    def palette(colors: Array) -> Json:
        pixels = np.resize(np.rint(255 * colors).astype(np.uint8), (side, side, 3))
        return {"index": _add_texture(assets, pixels), "texCoord": uv_set}

    metal, rough = values[first, METAL_ROUGH].T
    if varies[METAL_ROUGH].any():
        pbr["metallicRoughnessTexture"] = palette(np.column_stack([np.ones(len(first)), rough, metal]))
    elif "metallicRoughnessTexture" not in pbr:
        pbr.setdefault("metallicFactor", float(metal[0]))
        pbr.setdefault("roughnessFactor", float(rough[0]))
    glow = values[first, EMISSION]
    if varies[EMISSION].any():
        material = with_emission(material, np.full(3, glow.max()))
        material["emissiveTexture"] = palette(linear_to_srgb(glow / glow.max()))
    elif glow.any():
        material = with_emission(material, glow[0])
    swatches = (np.column_stack([entry % side, entry // side]) + 0.5) / side if len(first) > 1 else None
    return assets.add("materials", material), tints, swatches


def glow_ranges(glow: Array) -> Array:
    """Numbers the emissions, (M, 3), so that 8 bits of sRGB under one strength hold those of a number well."""
    ranges, pending = np.zeros(len(glow), np.int64), np.ones(len(glow), bool)
    while (strength := glow[pending].max(initial=0)) > 0:
        stored = strength * srgb_to_linear(np.rint(255 * linear_to_srgb(glow / strength)) / 255)
        error = np.abs(linear_to_srgb(stored) - linear_to_srgb(glow))
        pending &= np.any(error > np.maximum(linear_to_srgb(glow.max(axis=1, keepdims=True)), 1) / 255, axis=1)
        ranges += pending
    return ranges


def _add_texture(assets: Document, pixels: Array) -> int:
    from PIL import Image, PngImagePlugin  # noqa: F401  # loading the one plugin spares Pillow its search

    blocks = pixels.repeat(SWATCH_PIXELS, axis=0).repeat(SWATCH_PIXELS, axis=1)
    Image.fromarray(blocks).save(png := BytesIO(), "PNG")
    samplers = assets.items("samplers")
    sampler = samplers.index(NEAREST) if NEAREST in samplers else assets.add("samplers", NEAREST)
    return add_texture(assets, "palette", png.getvalue(), sampler)
