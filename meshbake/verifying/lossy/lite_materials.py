"""What lite materials should make of the source's. The result is compared as strictly as any."""

from collections import Counter

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import LOD, SHADING, VARIANTS, extension
from ...gltf.references import pointed_at
from ...gltf.schema import Json
from ..reading.extension_targets import extension_targets
from ..reading.materials import (
    METAL,
    NORMAL,
    OCCLUSION,
    STRENGTH,
    UNLIT,
    alpha_mode,
    is_kept_by_name,
    is_unlit,
    signature,
)
from ..rules import Rules

TRANSMISSION = "KHR_materials_transmission"
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
CLEAREST = 0.7  # what full transmission takes from alpha


def with_lite_materials(source: Document, baked: Document, rules: Rules) -> tuple[Document, Document]:
    """Both files as they are to be compared. A material stays whole if it has to, or if the baked file holds it."""
    before = [signature(material, rules) for material in source.items("materials")]
    after = [signature(material, rules) for material in baked.items("materials")]
    remaining = Counter(after)
    # Of equal namesakes, nothing says which stayed whole. They are compared as lite on both sides.
    ambiguous = {key for key, count in Counter(before).items() if 0 < remaining[key] < count}
    whole = _must_stay_whole(source, rules) | {index for index, key in enumerate(before) if remaining[key]}
    lite_in_source = [key in ambiguous or index not in whole for index, key in enumerate(before)]
    lite_in_baked = [key in ambiguous for key in after]
    return _made_lite(source, lite_in_source), _made_lite(baked, lite_in_baked)


def _must_stay_whole(document: Document, rules: Rules) -> set[int]:
    whole = {*pointed_at(document.find, "materials"), *document.find(f"materials.*.extensions.{LOD}.ids.*")}
    whole |= extension_targets(document, rules).materials
    for primitive in document.primitives.items:
        if mappings := extension(primitive, VARIANTS).get("mappings"):
            whole |= {holder.get("material", -1) for holder in (primitive, *mappings)}
    for index, material in enumerate(document.items("materials")):
        is_kept = is_kept_by_name(material, rules) or rules.game_data(material)
        if is_kept or {LOD, SPECULAR_GLOSSINESS} & material.get("extensions", {}).keys():
            whole.add(index)
    return whole


def _made_lite(document: Document, chosen: list[bool]) -> Document:
    pairs = zip(document.items("materials"), chosen, strict=True)
    return document.draft(materials=[_lite(material) if is_chosen else material for material, is_chosen in pairs])


def _lite(material: Json) -> Json:
    """Base colour, alpha and an emission of at most 1, on a rough surface that is no metal."""
    pbr = {key: value for key, value in material.get("pbrMetallicRoughness", {}).items() if key != METAL}
    pbr |= {"metallicFactor": 0, "roughnessFactor": 1}
    strength = extension(material, STRENGTH).get("emissiveStrength", 1)
    emission = strength * np.array(material.get("emissiveFactor", [0, 0, 0]))
    extensions = material.get("extensions", {}).items()
    lite = {key: value for key, value in material.items() if key not in (NORMAL, OCCLUSION)}
    lite["pbrMetallicRoughness"] = pbr
    lite["emissiveFactor"] = np.minimum(emission, 1).tolist()
    lite["extensions"] = {name: value for name, value in extensions if name == UNLIT or name not in SHADING}

    glass = extension(material, TRANSMISSION)
    is_clear = glass.get("transmissionFactor", 0) > 0 and "transmissionTexture" not in glass
    if is_clear and alpha_mode(material) != "MASK" and not is_unlit(material):
        *colour, alpha = pbr.get("baseColorFactor", [1, 1, 1, 1])
        opacity = alpha if alpha_mode(material) == "BLEND" else 1
        transmission = min(glass["transmissionFactor"], 1)
        pbr["baseColorFactor"] = [*colour, opacity * (1 - CLEAREST * transmission)]
        lite["alphaMode"] = "BLEND"
    return lite
