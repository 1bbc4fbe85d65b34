"""The traits of materials that bear on batching, and when two materials are equal."""

import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..gltf.extensions import LOD, TRANSFORM, extension
from ..gltf.references import texture_uses
from ..gltf.schema import Json
from ..gltf.texture_slots import foreign_uses
from ..support.arrays import Array, ints

UNLIT = "KHR_materials_unlit"
COLOR_SLOTS = frozenset(  # those whose textures are sRGB
    {
        "baseColorTexture",
        "diffuseTexture",
        "diffuseTransmissionColorTexture",
        "emissiveTexture",
        "sheenColorTexture",
        "specularColorTexture",
        "specularGlossinessTexture",
    }
)
NEEDS_TANGENTS = re.compile("normal|bump|anisotrop", re.IGNORECASE)  # in the name of an unknown extension's slot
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
    with_default = [*materials, {}]

    def where(holds: Callable[[Json], object]) -> Array:
        return np.fromiter(map(holds, with_default), bool)

    return Traits(
        blended=where(lambda material: material.get("alphaMode") == "BLEND"),
        double_sided=where(lambda material: material.get("doubleSided", False)),
        transmissive=where(_is_transmissive),
        volume=where(lambda material: "KHR_materials_volume" in material.get("extensions", ())),
        uses_tangents=where(_uses_tangents),
        has_lod=where(lambda material: LOD in material.get("extensions", ())),
        uv_sets=ints(map(_count_uv_sets, with_default)),
    )


def uv_set(use: Json) -> int:
    """The UV set that a material's reference to a texture samples."""
    return int((use | extension(use, TRANSFORM)).get("texCoord", 0))


def canonical(material: Json, addon_keys: Collection[str]) -> bytes:
    """Equal for materials that draw the same and carry the same data, however they are spelled."""
    extras = material.get("extras")
    if isinstance(extras, dict):
        extras = {key: value for key, value in extras.items() if key not in addon_keys}
    content = {key: value for key, value in material.items() if key not in ("name", "extras")}
    if content.get("alphaMode") != "MASK":
        content.pop("alphaCutoff", None)
    return msgspec.json.encode([_normalized(content), extras or None], order="sorted")


def _count_uv_sets(material: Json) -> int:
    uses = (*texture_uses(material), *foreign_uses(material))
    return max((uv_set(use) + 1 for _, use in uses), default=0)


def _is_transmissive(material: Json) -> bool:
    transmission = extension(material, "KHR_materials_transmission").get("transmissionFactor", 0)
    return UNLIT not in material.get("extensions", ()) and transmission > 0


def _uses_tangents(material: Json) -> bool:
    return (
        "normalTexture" in material
        or "KHR_materials_anisotropy" in material.get("extensions", ())
        or "clearcoatNormalTexture" in extension(material, "KHR_materials_clearcoat")
        or any(NEEDS_TANGENTS.search(slot) for slot, _ in foreign_uses(material))
    )


def _normalized(value: Any) -> Any:
    """JSON without the values that restate a default, and with 1.0 as 1."""
    if type(value) is list:
        return [_normalized(item) for item in value]
    if type(value) is not dict:
        return int(value) if type(value) is float and value.is_integer() else value
    stated = {}
    for key, inner in value.items():
        if key in DEFAULTS and inner == DEFAULTS[key]:
            continue
        # In a texture transform, texCoord 0 overrides the set instead of restating a default.
        normalized = inner if key == TRANSFORM else _normalized(inner)
        # Any other empty object still says something, as KHR_materials_unlit does.
        if normalized != {} or key not in ("pbrMetallicRoughness", "extensions"):
            stated[key] = normalized
    return stated
