"""What a material shows at a point, wherever it is stored: in a factor, a palette, a texture or an atlas."""

import io
import json
import zlib
from functools import lru_cache

import numpy as np
from PIL import Image, UnidentifiedImageError

ANY = 1e30  # equal to every value
NEAREST = 9728
CLAMP = 33071
MIRROR = 33648
REPEAT = 10497
# The texel's channels that each slot reads.
CHANNELS = {
    "baseColorTexture": [0, 1, 2, 3],
    "metallicRoughnessTexture": [2, 1],
    "emissiveTexture": [0, 1, 2],
    "normalTexture": [0, 1, 2],
    "occlusionTexture": [0],
    "specularColorTexture": [0, 1, 2],
    "specularTexture": [3],
}
SRGB = ("baseColorTexture", "emissiveTexture", "specularColorTexture")
# A corner's weight in the points that stand for it: one at the very edge of the face, one well inside.
WEIGHTS = (0.971, 0.537)


def to_linear(values):
    return np.where(values <= 0.04045, values / 12.92, ((np.abs(values) + 0.055) / 1.055) ** 2.4)


def to_srgb(values):
    return np.where(values <= 0.0031308, values * 12.92, 1.055 * np.abs(values) ** (1 / 2.4) - 0.055)


def images(gltf):
    """The bytes of each image, by their checksum."""
    return {zlib.crc32(data): data for data in map(gltf.image, range(len(gltf["images"])))}


@lru_cache(64)
def decoded(data):
    """(height, width, 4) in 0..1. An image that Pillow cannot read is white, and can only equal itself."""
    try:
        return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA")) / 255
    except UnidentifiedImageError:
        return np.ones((1, 1, 4))


def split(material):
    """Takes out of a material of the oracle's, and returns, each slot's [factor, texture or None]."""
    extensions = material.pop("extensions", {})
    strength = extensions.pop("KHR_materials_emissive_strength", {}).get("emissiveStrength", 1)
    specular = extensions.pop("KHR_materials_specular", {})
    # Beside no other extension, the index of refraction only scales the reflectance.
    ior = extensions.pop("KHR_materials_ior", {}).get("ior", 1.5) if len(extensions) == 1 else 1.5
    reflectance = ((ior - 1) / (ior + 1)) ** 2 / 0.04
    factors = {
        "metallicRoughnessTexture": np.append(material.pop("metallicFactor"), material.pop("roughnessFactor")),
        "emissiveTexture": np.multiply(material.pop("emissiveFactor"), strength),
        "specularColorTexture": np.multiply(specular.pop("specularColorFactor", [1, 1, 1]), reflectance),
        "specularTexture": [specular.pop("specularFactor", 1)],
    }
    slots = {}
    for slot in CHANNELS:
        use = material.pop(slot, None) or specular.pop(slot, None)
        slots[slot] = [[round(float(value), 9) for value in np.ravel(factors.get(slot, 1))], use]
    if bumps := slots["normalTexture"][1]:
        material["bumps"] = bumps.get("scale", 1.0)
    material["extensions"] = extensions | specular
    return slots


def transform_of(use):
    return use.get("extensions", {}).get("KHR_texture_transform", {})


def uv_set(use):
    return f"TEXCOORD_{int(transform_of(use).get('texCoord', use.get('texCoord', 0)))}"


def wrapped(places, size, mode):
    if mode == MIRROR:
        return np.where(places // size % 2, size - 1 - places % size, places % size)
    return places.clip(0, size - 1) if mode == CLAMP else places % size


def sample(texels, sampler, uv):
    """From the largest mip level."""

    def fetch(x, y):
        rows = wrapped(y.astype(int), texels.shape[0], sampler.get("wrapT", REPEAT))
        return texels[rows, wrapped(x.astype(int), texels.shape[1], sampler.get("wrapS", REPEAT))]

    x = uv[..., 0] * texels.shape[1]
    y = uv[..., 1] * texels.shape[0]
    if sampler.get("magFilter") == NEAREST:
        return fetch(np.floor(x), np.floor(y))
    (left, across) = np.divmod(x - 0.5, 1)
    (top, down) = np.divmod(y - 0.5, 1)
    return sum(
        fetch(left + i, top + j) * ((across if i else 1 - across) * (down if j else 1 - down))[..., None]
        for i in (0, 1)
        for j in (0, 1)
    )


def texture_values(slot, use, files, uv):
    """Linear values at the points of each corner: (faces, corners, points, channels)."""
    stated = transform_of(use)
    cos = np.cos(stated.get("rotation", 0))
    sin = np.sin(stated.get("rotation", 0))
    uv = (uv * stated.get("scale", 1)) @ [[cos, -sin], [sin, cos]] + stated.get("offset", 0)
    others = (uv.sum(1, keepdims=True) - uv) / (uv.shape[1] - 1) if uv.shape[1] > 1 else uv
    points = np.stack([weight * uv + (1 - weight) * others for weight in WEIGHTS], 2)
    checksum, sampler = use["index"]
    texels = decoded(files[checksum]).copy()
    if slot in SRGB:
        texels[..., :3] = to_linear(texels[..., :3])
    return 1 + use.get("strength", 1) * (sample(texels, sampler, points)[..., CHANNELS[slot]] - 1)


def resolved(slots, is_opaque, uvs, shape, files, originals):
    """Columns of (faces, corners, width) that hold what the slots show. `uvs` has the sets that the faces have.

    Only a new image, one not among the `originals`, frees a slot from being the same to the last digit. It may rewrite
    the UV set that it samples, unless the source had data there that no texture sampled.
    """
    zeros = np.zeros((*shape, 2))
    columns = {}
    sampled = {uv_set(use) for _, use in slots.values() if use}
    rewritten = {uv_set(use) for _, use in slots.values() if use and use["index"][0] not in originals}
    for slot, (factor, use) in slots.items():
        values = np.ones((*shape, len(WEIGHTS), len(CHANNELS[slot])))
        values = (texture_values(slot, use, files, uvs.get(uv_set(use), zeros)) if use else values) * factor
        if slot in SRGB:
            values[..., :3] = to_srgb(values[..., :3])
            values[..., 3:] = 1 if is_opaque else values[..., 3:]
            peak = np.maximum(values.max(-1, keepdims=True), 1)  # what is brighter than white is held to a ratio
            values = np.concatenate([values / peak, np.log(peak)], -1)
        columns[slot] = values.reshape(*shape, -1)
        is_new = use and use["index"][0] not in originals
        stated = ANY if is_new else zlib.crc32(json.dumps([factor, use], sort_keys=True).encode())
        columns[f"{slot} as stated"] = np.full((*shape, 1), float(stated))
    is_source = files.keys() == originals
    for name in (f"TEXCOORD_{number}" for number in range(6)):
        columns[name] = zeros + ANY if name in rewritten else uvs.get(name, zeros)
        is_free = is_source and (name in sampled or name not in uvs)
        columns[f"{name} is rewritten"] = np.full((*shape, 1), ANY if is_free else float(name in rewritten))
    return columns
