"""What about a material bears on batching."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..gltf.extensions import LOD, TRANSFORM, extension
from ..gltf.references import texture_uses
from ..gltf.schema import Json
from ..gltf.texture_slots import foreign_uses
from ..support.arrays import Array, ints

COLOR_SLOTS = frozenset(
    f"{name}Texture"
    for name in (
        *("baseColor", "emissive", "sheenColor", "specularColor"),
        *("diffuse", "specularGlossiness", "diffuseTransmissionColor"),
    )
)
DEFAULTS: Json = {
    "alphaCutoff": 0.5,
    "alphaMode": "OPAQUE",
    "baseColorFactor": [1, 1, 1, 1],
    "doubleSided": False,
    "emissiveFactor": [0, 0, 0],
    "metallicFactor": 1,
    "roughnessFactor": 1,
    "scale": 1,
    "strength": 1,
    "texCoord": 0,
}


class Traits(NamedTuple):
    """One entry for each material, and a last one for the default material, so that -1 indexes it."""

    blended: Array
    double_sided: Array
    transmissive: Array
    volume: Array
    uses_tangents: Array
    has_lod: Array
    uv_sets: Array  # one more than the highest set that it samples


def material_traits(materials: list[Json]) -> Traits:
    every = [*materials, {}]
    uv_sets = ints(map(_uv_sets, every))
    return Traits._make([*np.array([_traits(material) for material in every], bool).T, uv_sets])


def uv_set(use: Json) -> int:
    return int((use | extension(use, TRANSFORM)).get("texCoord", 0))


def _uv_sets(material: Json) -> int:
    uses = (*texture_uses(material), *foreign_uses(material))
    return max((uv_set(use) + 1 for _, use in uses), default=0)


def _traits(material: Json) -> tuple[bool, ...]:
    named = material.get("extensions", ())
    lit = "KHR_materials_unlit" not in named
    return (
        material.get("alphaMode") == "BLEND",
        material.get("doubleSided", False),
        lit and extension(material, "KHR_materials_transmission").get("transmissionFactor", 0) > 0,
        "KHR_materials_volume" in named,
        "normalTexture" in material
        or "KHR_materials_anisotropy" in named
        or "clearcoatNormalTexture" in extension(material, "KHR_materials_clearcoat")
        or any(re.search("normal|bump|anisotrop", slot, re.IGNORECASE) for slot, _ in foreign_uses(material)),
        LOD in named,
    )


def canonical(material: Json, addon_keys: Collection[str]) -> bytes:
    """Equal for materials that draw the same and carry the same data, however they are spelled."""
    extras = material.get("extras")
    if isinstance(extras, dict):
        extras = {key: value for key, value in extras.items() if key not in addon_keys}
    content = {key: value for key, value in material.items() if key not in ("name", "extras")}
    if content.get("alphaMode") != "MASK":
        content.pop("alphaCutoff", None)
    return msgspec.json.encode([_plain(content), extras or None], order="sorted")


def _plain(value: Any) -> Any:
    if type(value) is dict:
        # In a texture transform, texCoord 0 overrides the set instead of restating a default.
        stated = {k: v for k, v in value.items() if k not in DEFAULTS or v != DEFAULTS[k]}
        plain = {k: v if k == TRANSFORM else _plain(v) for k, v in stated.items()}
        # An empty extension still says something, as KHR_materials_unlit does.
        return {k: v for k, v in plain.items() if v != {} or k not in ("pbrMetallicRoughness", "extensions")}
    if type(value) is list:
        return [_plain(item) for item in value]
    return int(value) if type(value) is float and value.is_integer() else value
