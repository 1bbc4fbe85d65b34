"""Lite materials: base colour, emission and alpha. Without the rest they shade cheaply, and more of them are equal."""

from ..gltf.extensions import LOD, SHADING, extension
from ..gltf.references import texture_uses
from ..gltf.schema import Json
from ..scene.losses import Loss
from ..settings.units import number
from ..support.arrays import Array

UNLIT = "KHR_materials_unlit"
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
CLEAREST = 0.7  # what full transmission takes from alpha, so that glass can still be seen


def lite_materials(materials: list[Json], kept: Array) -> tuple[list[Json], Loss]:
    found = [material if is_kept else _lite(material) for material, is_kept in zip(materials, kept, strict=True)]
    changed = sum(new != old for new, old in zip(found, materials, strict=True))
    maps = sum(
        len(list(texture_uses(old))) - len(list(texture_uses(new))) for new, old in zip(found, materials, strict=True)
    )
    text = f"{number(changed, 'material')} made lite, without {number(maps, 'map')}"
    return found, Loss("lite_materials", changed, text + (f"; {kept.sum():,} kept whole" if kept.any() else ""))


def _lite(material: Json) -> Json:
    extensions = material.get("extensions", {})
    if SPECULAR_GLOSSINESS in extensions or LOD in extensions:  # its colours live there; or it has stand-ins
        return material
    dropped = ("normalTexture", "occlusionTexture", "metallicRoughnessTexture", "roughnessFactor")
    pbr = {key: value for key, value in material.get("pbrMetallicRoughness", {}).items() if key not in dropped}
    found = {key: value for key, value in material.items() if key not in (*dropped, "extensions")}
    found["pbrMetallicRoughness"] = pbr = pbr | {"metallicFactor": 0}
    if kept := {name: value for name, value in extensions.items() if name == UNLIT or name not in SHADING}:
        found["extensions"] = kept
    if "emissiveFactor" in material:
        strength = extension(material, "KHR_materials_emissive_strength").get("emissiveStrength", 1)
        found["emissiveFactor"] = [min(channel * strength, 1) for channel in material["emissiveFactor"]]
    glass = extension(material, "KHR_materials_transmission")
    is_clear = glass.get("transmissionFactor", 0) > 0 and "transmissionTexture" not in glass and UNLIT not in extensions
    if is_clear and material.get("alphaMode", "OPAQUE") != "MASK":
        *color, alpha = pbr.get("baseColorFactor", (1, 1, 1, 1))
        alpha = alpha if material.get("alphaMode") == "BLEND" else 1
        pbr["baseColorFactor"] = [*color, alpha * (1 - CLEAREST * min(glass["transmissionFactor"], 1))]
        found["alphaMode"] = "BLEND"
    return found
