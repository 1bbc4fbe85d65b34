"""What one material says: its factors, and what its texture slots hold."""

from typing import Any

import numpy as np

from ...gltf.extensions import SHADING, extension
from ...gltf.references import texture_uses
from ...gltf.schema import Json, copied
from ...support.arrays import Array
from ..json_values import canonical, rounded
from ..rules import Rules
from .names import has_import_suffix

# Slots
BASE = "baseColorTexture"
METAL = "metallicRoughnessTexture"
EMISSIVE = "emissiveTexture"
NORMAL = "normalTexture"
OCCLUSION = "occlusionTexture"
SPECULAR = "specularTexture"
SPECULAR_COLOR = "specularColorTexture"
OPACITY_SLOTS = (BASE, "diffuseTexture")
ALPHA_DATA_SLOTS = (SPECULAR, "sheenRoughnessTexture", "specularGlossinessTexture", "diffuseTransmissionTexture")
SRGB_SLOTS = (
    BASE,
    EMISSIVE,
    SPECULAR_COLOR,
    "sheenColorTexture",
    "diffuseTexture",
    "specularGlossinessTexture",
    "diffuseTransmissionColorTexture",
)

# Extensions
STRENGTH = "KHR_materials_emissive_strength"
UNLIT = "KHR_materials_unlit"
REFLECTANCE = "KHR_materials_specular"
IOR = "KHR_materials_ior"
VOLUME = "KHR_materials_volume"
EXTENSION_DEFAULTS: Json = {
    "anisotropyRotation": 0,
    "anisotropyStrength": 0,
    "attenuationColor": [1, 1, 1],
    "clearcoatFactor": 0,
    "clearcoatRoughnessFactor": 0,
    "diffuseTransmissionColorFactor": [1, 1, 1],
    "diffuseTransmissionFactor": 0,
    "dispersion": 0,
    "ior": 1.5,
    "iridescenceFactor": 0,
    "iridescenceIor": 1.3,
    "iridescenceThicknessMaximum": 400,
    "iridescenceThicknessMinimum": 100,
    "sheenColorFactor": [0, 0, 0],
    "sheenRoughnessFactor": 0,
    "thicknessFactor": 0,
    "transmissionFactor": 0,
}
DEFAULT_REFLECTANCE = 0.04  # at the default index of refraction
IMPORT_SUFFIXES = ("alpha", "vcol")


def is_kept_by_name(material: Json, rules: Rules) -> bool:
    name = material.get("name", "")
    return name in rules.kept.materials or (rules.recorded and has_import_suffix(name, IMPORT_SUFFIXES))


def alpha_mode(material: Json) -> str:
    return str(material.get("alphaMode", "OPAQUE"))


def is_unlit(material: Json) -> bool:
    return UNLIT in material.get("extensions", ())


def slot_key(name: str) -> str:
    """The key in the material, of a slot that may be named "baseColorTexture of variant 2"."""
    return name.partition(" of ")[0]


def is_normal_map(slot: str) -> bool:
    return slot_key(slot).lower().endswith("normaltexture")


def holds_opacity(slot: str, material: Json) -> bool:
    return slot in OPACITY_SLOTS and alpha_mode(material) != "OPAQUE"


def reads_tangents(material: Json) -> bool:
    has_normal_map = any(is_normal_map(slot) for slot, _ in texture_uses(material))
    return has_normal_map or "KHR_materials_anisotropy" in material.get("extensions", ())


def factors(material: Json) -> dict[str, list[float]]:
    """By slot, what multiplies each channel of its texture. A channel that nothing reads gets 0."""
    pbr = material.get("pbrMetallicRoughness", {})
    lit = not is_unlit(material)
    strength = extension(material, STRENGTH).get("emissiveStrength", 1) * lit
    specular = extension(material, REFLECTANCE)
    specular_strength = _numbers(specular.get("specularFactor", 1), 1) * lit
    ior = _numbers(extension(material, IOR).get("ior", 1.5), 1)
    fresnel = ((ior - 1) / (ior + 1)) ** 2
    reflectance = _numbers(specular.get("specularColorFactor", 1), 3) * fresnel / DEFAULT_REFLECTANCE * lit
    return {
        SPECULAR: [0, 0, 0, *specular_strength.tolist()],
        SPECULAR_COLOR: [*reflectance.tolist(), 0],
        BASE: pbr.get("baseColorFactor", [1, 1, 1, 1]),
        METAL: [0, pbr.get("roughnessFactor", 1) * lit, pbr.get("metallicFactor", 1) * lit, 0],
        EMISSIVE: [*(value * strength for value in material.get("emissiveFactor", (0, 0, 0))), 0],
    }


def fixed_settings(material: Json) -> Json:
    """What neither `factors` nor a texture holds, without the defaults of extensions."""
    settings = {"alphaMode": alpha_mode(material), "doubleSided": material.get("doubleSided", False)}
    if settings["alphaMode"] == "MASK":
        settings["alphaCutoff"] = rounded(material.get("alphaCutoff", 0.5))
    for name in material.get("extensions", ()):
        is_in_factors = name in (STRENGTH, REFLECTANCE) or (name == IOR and not _refracts(material))
        if name in SHADING and not is_in_factors:
            settings[name] = {
                key: value
                for key, value in rounded(extension(material, name)).items()
                if not key.endswith("Texture") and value != EXTENSION_DEFAULTS.get(key)
            }
    return settings


def signature(material: Json, rules: Rules) -> str:
    """The name, data and values of a material, without the indices that a bake renumbers."""
    values = copied({key: value for key, value in material.items() if key != "extras"})
    values["extensions"] = {name: value for name, value in values.get("extensions", {}).items() if name in SHADING}
    for _, use in texture_uses(values):
        del use["index"]
    return canonical([values, rules.game_data(material)])


def _refracts(material: Json) -> bool:
    """Otherwise the index of refraction only scales the reflectance, and is compared as part of it."""
    return not material["extensions"].keys() <= {STRENGTH, REFLECTANCE, IOR}


def _numbers(value: Any, count: int) -> Array:
    """So many, with NaN for what is no number."""
    listed = value if isinstance(value, list) and value else [value]
    numbers = [float(item) if isinstance(item, int | float) and abs(item) < 1e300 else np.nan for item in listed]
    return np.resize(numbers, count)
