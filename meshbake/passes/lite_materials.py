"""Reduces materials to base colour, emission and alpha, for `--lite-materials`.

Without the rest they shade cheaply, and more of them are equal. Glass becomes blended, which changes what may merge, so
this comes before flattening. Kept materials stay whole, as do specular-glossiness ones and those with levels of detail.
"""

from dataclasses import replace

from ..gltf.allowances import LiteMaterials
from ..gltf.extensions import LOD, SHADING, extension
from ..gltf.references import texture_uses
from ..gltf.schema import Json
from ..scene.draft import SceneDraft
from ..scene.losses import Loss
from ..scene.material_factors import SPECULAR_GLOSSINESS, emission
from ..scene.materials import UNLIT, material_traits
from ..settings.units import number

DROPPED = ("normalTexture", "occlusionTexture", "metallicRoughnessTexture", "roughnessFactor")
CLEAREST = 0.7  # what full transmission takes from alpha, so that glass can still be seen


def lite_materials(draft: SceneDraft) -> SceneDraft:
    if not draft.options.lite_materials:
        return draft
    before = draft.assets.items("materials")
    kept = draft.keeps.materials
    after = [material if is_kept else _lite(material) for material, is_kept in zip(before, kept, strict=True)]
    traits = material_traits(after)
    sorts_glass = draft.options.blend != "glass"
    return replace(
        draft,
        assets=draft.assets.draft(materials=after),
        traits=traits,
        depth_sorted=draft.depth_sorted | (traits.blended & sorts_glass),
        losses=(*draft.losses, _loss(before, after, int(kept.sum()))),
        allowances=(*draft.allowances, LiteMaterials(option="lite_materials")),
    )


def _loss(before: list[Json], after: list[Json], kept: int) -> Loss:
    changed = sum(old != new for old, new in zip(before, after, strict=True))
    lost_maps = _count_maps(before) - _count_maps(after)
    text = f"{number(changed, 'material')} made lite, without {number(lost_maps, 'map')}"
    if kept:
        text += f"; {kept:,} kept whole"
    return Loss("lite_materials", changed, text)


def _count_maps(materials: list[Json]) -> int:
    return sum(len(list(texture_uses(material))) for material in materials)


def _lite(material: Json) -> Json:
    extensions = material.get("extensions", {})
    if SPECULAR_GLOSSINESS in extensions or LOD in extensions:  # its colours live there; or it has stand-ins
        return material
    pbr = {key: value for key, value in material.get("pbrMetallicRoughness", {}).items() if key not in DROPPED}
    pbr["metallicFactor"] = 0
    lite = {key: value for key, value in material.items() if key not in (*DROPPED, "extensions")}
    lite["pbrMetallicRoughness"] = pbr
    if remaining := {name: value for name, value in extensions.items() if name == UNLIT or name not in SHADING}:
        lite["extensions"] = remaining
    if "emissiveFactor" in material:
        lite["emissiveFactor"] = [min(channel, 1) for channel in emission(material)]
    if (transmission := _even_transmission(material)) > 0:
        *color, alpha = pbr.get("baseColorFactor", (1, 1, 1, 1))
        if material.get("alphaMode") != "BLEND":
            alpha = 1
        pbr["baseColorFactor"] = [*color, alpha * (1 - CLEAREST * min(transmission, 1))]
        lite["alphaMode"] = "BLEND"
    return lite


def _even_transmission(material: Json) -> float:
    """How much light passes through, or 0 where one alpha for the whole material cannot stand in for that."""
    glass = extension(material, "KHR_materials_transmission")
    if "transmissionTexture" in glass or UNLIT in material.get("extensions", ()) or material.get("alphaMode") == "MASK":
        return 0
    factor: float = glass.get("transmissionFactor", 0)
    return factor
