"""What `lite_materials` is due to make of the source's materials. The result is compared as strictly as any."""

from collections import Counter

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import LOD, SHADING, VARIANTS, extension
from ...gltf.references import pointed_at, texture_uses
from ...gltf.schema import Json, copied
from ..json_values import canonical
from ..reading.extension_targets import pointer_targets
from ..reading.materials import METAL, OCCLUSION, STRENGTH, UNLIT, is_kept_by_name
from ..rules import Rules

TRANSMISSION = "KHR_materials_transmission"
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"
CLEAREST = 0.7  # what full transmission takes from alpha


def with_lite_materials(source: Document, baked: Document, rules: Rules) -> tuple[Document, Document]:
    """A material stays whole if it has to, or if the baked file still holds it."""
    if not rules.allowed.lite_materials:
        return source, baked
    ours, theirs = ([signature(item, rules) for item in each.items("materials")] for each in (source, baked))
    left = Counter(theirs)
    # Of equal namesakes, nothing says which stayed whole. They are compared as lite on both sides.
    mixed = {key for key, count in Counter(ours).items() if 0 < left[key] < count}
    whole = _must_stay_whole(source, rules)
    is_lite = [key in mixed or not (left[key] or index in whole) for index, key in enumerate(ours)]
    return _changed(source, is_lite), _changed(baked, [key in mixed for key in theirs])


def signature(material: Json, rules: Rules) -> str:
    """The name, data and values of a material, without the indices that a bake renumbers."""
    found = copied({key: value for key, value in material.items() if key != "extras"})
    found["extensions"] = {name: value for name, value in found.get("extensions", {}).items() if name in SHADING}
    for _, use in texture_uses(found):
        del use["index"]
    return canonical([found, rules.game_data(material)])


def _must_stay_whole(document: Document, rules: Rules) -> set[int]:
    found = {*pointed_at(document.find, "materials"), *document.find(f"materials.*.extensions.{LOD}.ids.*")}
    found |= pointer_targets(document, rules).materials
    for primitive in document.primitives.items:
        if mappings := extension(primitive, VARIANTS).get("mappings"):
            found |= {holder.get("material", -1) for holder in (primitive, *mappings)}
    for index, material in enumerate(document.items("materials")):
        is_kept = is_kept_by_name(material, rules) or rules.game_data(material)
        if is_kept or {LOD, SPECULAR_GLOSSINESS} & material.get("extensions", {}).keys():
            found.add(index)
    return found


def _changed(document: Document, is_lite: list[bool]) -> Document:
    pairs = zip(document.items("materials"), is_lite, strict=True)
    return document.draft(materials=[_lite(item) if wanted else item for item, wanted in pairs])


def _lite(material: Json) -> Json:
    """Base colour, alpha and an emission of at most 1, on a rough surface that is no metal."""
    extensions = material.get("extensions", {})
    pbr = {key: value for key, value in material.get("pbrMetallicRoughness", {}).items() if key != METAL}
    pbr |= {"metallicFactor": 0, "roughnessFactor": 1}
    glow = extension(material, STRENGTH).get("emissiveStrength", 1) * np.array(material.get("emissiveFactor", [0] * 3))
    found = {key: value for key, value in material.items() if key not in ("normalTexture", OCCLUSION)}
    found["pbrMetallicRoughness"] = pbr
    found["emissiveFactor"] = np.minimum(glow, 1).tolist()
    found["extensions"] = {name: value for name, value in extensions.items() if name == UNLIT or name not in SHADING}

    glass = extension(material, TRANSMISSION)
    mode = material.get("alphaMode", "OPAQUE")
    is_clear = glass.get("transmissionFactor", 0) > 0 and "transmissionTexture" not in glass
    if is_clear and mode != "MASK" and UNLIT not in extensions:
        *colour, alpha = pbr.get("baseColorFactor", [1] * 4)
        alpha = (alpha if mode == "BLEND" else 1) * (1 - CLEAREST * min(glass["transmissionFactor"], 1))
        pbr["baseColorFactor"] = [*colour, alpha]
        found["alphaMode"] = "BLEND"
    return found
