"""Splits a material into the factors that can move elsewhere, and the rest."""

from typing import NamedTuple

import numpy as np

from ..gltf.extensions import extension, without_extension
from ..gltf.schema import Json
from ..settings.engines import ENGINES, Engine
from ..support.arrays import Array, distinct, float_ids, group, intern
from .materials import canonical
from .table import Scene

STRENGTH = "KHR_materials_emissive_strength"
SPECULAR_EXTENSION = "KHR_materials_specular"
IOR_EXTENSION = "KHR_materials_ior"
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"

# The columns of a material's values.
COLOR = slice(0, 4)
METAL_ROUGH = slice(4, 6)
EMISSION = slice(6, 9)
SPECULAR = slice(9, 14)
SURFACE = slice(4, 14)  # what only a palette can carry
NEUTRAL = (1, 1, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 1.5)  # the specular part is colour, strength and index of refraction


class Factors(NamedTuple):
    """One entry for each material, and a last one for the default material."""

    kind: Array  # equal for materials that differ only in their values; -1 for those that must be left alone
    values: Array  # (M, 14); neutral where the factor has to stay in the material
    rests: list[Json]  # for each kind, the material without those factors
    takes_tints: Array  # its colour can move into vertex colours; otherwise only a palette can carry that too

    def tint_ids(self) -> Array:
        """Equal for materials that need the same vertex colour."""
        return group(*float_ids(np.where(self.takes_tints[:, None], self.values[:, COLOR], 1))).ids

    def untinted_color_ids(self) -> Array:
        """Equal for materials whose colours are the same, or can be made so by vertex colours."""
        return group(*float_ids(np.where(self.takes_tints[:, None], 1, self.values[:, COLOR]))).ids

    def swatch_ids(self) -> Array:
        """Equal for materials that need the same place in a palette."""
        return group(self.untinted_color_ids(), *float_ids(self.values[:, SURFACE])).ids


def split_factors(scene: Scene, used: Array) -> Factors:
    materials = [*scene.assets.items("materials"), {}]
    kind = np.full(len(materials), -1)
    values = np.tile(np.array(NEUTRAL, float), (len(materials), 1))
    ids = [index - 1 for index in distinct(used + 1).tolist() if is_changeable(scene, index - 1)]
    engine = ENGINES[scene.options.engine]
    split = [_split(materials[index], engine) for index in ids]
    values[ids] = np.reshape([factors for _, factors in split], (-1, len(NEUTRAL)))
    kind[ids] = intern(canonical(rest, scene.options.addon_keys) for rest, _ in split).ids
    rests = {kind[index]: rest for index, (rest, _) in zip(ids, split, strict=True)}
    kind[np.any(values < 0, axis=1) | np.any(values[:, :6] > 1, axis=1) | np.any(values > 1e9, axis=1)] = -1
    tintable = np.array([takes_tints(material, engine) for material in materials])
    return Factors(kind, values, list(rests.values()), tintable)


def takes_tints(material: Json, engine: Engine) -> bool:
    """Whether the engine draws a vertex colour as it draws the same base colour factor."""
    tints_highlight = engine.tints_specular and SPECULAR_EXTENSION in material.get("extensions", ())
    return engine.vertex_colors and not tints_highlight


def with_tint(material: Json, tint: Array) -> Json:
    """With a colour, RGB or RGBA, multiplied into its base colour."""
    pbr = material.get("pbrMetallicRoughness", {})
    color = np.array(pbr.get("baseColorFactor", NEUTRAL[COLOR]), float)
    color[: len(tint)] *= tint
    return material | {"pbrMetallicRoughness": pbr | {"baseColorFactor": color.clip(0, 1).tolist()}}


def is_changeable(scene: Scene, material: int) -> bool:
    if material < 0:
        return True
    kept = scene.keeps.materials
    # Specular-glossiness has colour factors of its own, which vertex colours would multiply a second time.
    extensions = scene.assets.json["materials"][material].get("extensions", ())
    return not (material < len(kept) and kept[material]) and SPECULAR_GLOSSINESS not in extensions


def emission(material: Json) -> list[float]:
    strength = extension(material, STRENGTH).get("emissiveStrength", 1)
    return [channel * strength for channel in material.get("emissiveFactor", (0, 0, 0))]


def with_emission(material: Json, color: Array) -> Json:
    material = without_extension(material, STRENGTH)
    strength = max(float(color.max()), 1)
    material["emissiveFactor"] = (color / strength).tolist()
    if strength > 1:
        material["extensions"] = material.get("extensions", {}) | {STRENGTH: {"emissiveStrength": strength}}
    return material


def _split(material: Json, engine: Engine) -> tuple[Json, list[float]]:
    rest = {key: value for key, value in material.items() if key not in ("name", "extras")}
    pbr = rest["pbrMetallicRoughness"] = dict(material.get("pbrMetallicRoughness", {}))
    values = [*pbr.pop("baseColorFactor", NEUTRAL[COLOR]), *NEUTRAL[4:]]
    mode = material.get("alphaMode", "OPAQUE")
    tintable = takes_tints(material, engine)
    # Under a mask, 16 bits of alpha could tip a texel over the cutoff.
    moves_alpha = mode == "BLEND" and tintable and engine.vertex_alpha
    if not moves_alpha:
        if mode != "OPAQUE":
            pbr["baseColorFactor"] = [1, 1, 1, values[3]]
        values[3] = 1
    if not tintable and "baseColorTexture" in pbr:  # a palette would need that slot
        pbr["baseColorFactor"] = [*values[:3], pbr.get("baseColorFactor", NEUTRAL)[3]]
        values[:3] = 1, 1, 1
    if "KHR_materials_unlit" in material.get("extensions", ()):
        return rest, values
    if "metallicRoughnessTexture" not in pbr:
        values[METAL_ROUGH] = pbr.pop("metallicFactor", 1), pbr.pop("roughnessFactor", 1)
    if "emissiveTexture" not in material and engine.emissive_maps:
        values[EMISSION] = emission(material)
        rest = without_extension(rest, STRENGTH)
        rest.pop("emissiveFactor", None)
    # Where the specular extension spoils tints, a fold must not add it.
    if engine.specular_maps and not engine.tints_specular and (specular := _specular(material)):
        values[SPECULAR] = specular
        rest = without_extension(without_extension(rest, SPECULAR_EXTENSION), IOR_EXTENSION)
    return rest, values


def _specular(material: Json) -> list[float] | None:
    """None unless these are plain numbers of everyday size, and the index of refraction only sets the reflectance."""
    if not material.get("extensions", {}).keys() <= {STRENGTH, SPECULAR_EXTENSION, IOR_EXTENSION}:
        return None
    stated = extension(material, SPECULAR_EXTENSION) | extension(material, IOR_EXTENSION)
    color = stated.pop("specularColorFactor", [1, 1, 1])
    values = [*color, stated.pop("specularFactor", 1), stated.pop("ior", 1.5)] if isinstance(color, list) else []
    limits = [(0, 2), (0, 2), (0, 2), (0, 1), (1, 1.7)]
    if stated or len(values) != len(limits) or not all(type(value) in (int, float) for value in values):
        return None
    return values if all(low <= value <= high for value, (low, high) in zip(values, limits, strict=True)) else None
