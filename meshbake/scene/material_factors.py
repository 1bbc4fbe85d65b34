"""Splits a material into the factors that can move elsewhere, and the rest."""

from typing import NamedTuple

import numpy as np

from ..gltf.extensions import extension, without_extension
from ..gltf.schema import Json
from ..settings.engines import Engine
from ..support.arrays import Array, distinct, float_ids, group, intern
from .materials import UNLIT, canonical
from .table import Scene

STRENGTH = "KHR_materials_emissive_strength"
SPECULAR_EXTENSION = "KHR_materials_specular"
IOR_EXTENSION = "KHR_materials_ior"
SPECULAR_GLOSSINESS = "KHR_materials_pbrSpecularGlossiness"

# The columns of `Factors.values`.
COLOR = slice(0, 4)
RGB = slice(0, 3)
ALPHA = 3
METAL_ROUGH = slice(4, 6)
EMISSION = slice(6, 9)
SPECULAR = slice(9, 14)  # colour, strength and index of refraction
SURFACE = slice(4, 14)  # what only a palette can carry
NEUTRAL: tuple[float, ...] = (1, 1, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 1.5)
UP_TO_ONE = slice(0, 6)  # the factors that glTF allows no higher than 1
LARGEST_FACTOR = 1e9  # of the others. More is damage
SPECULAR_RANGES = ((0, 2), (0, 2), (0, 2), (0, 1), (1, 1.7))  # everyday values, which a palette holds well


class Factors(NamedTuple):
    """One entry for each material, and a last one for the default material."""

    fold_group: Array  # equal for materials that differ only in their values; -1 for those to leave alone
    values: Array  # (M, 14); neutral where the factor has to stay in the material
    fixed_properties: list[Json]  # for each fold group: the material without those factors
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
    """Splits the materials in `used` that may change. All others get the fold group -1."""
    materials = [*scene.assets.items("materials"), {}]
    used_once = distinct(used + 1) - 1  # shifted, since the default material is -1
    changeable = [index for index in used_once.tolist() if is_changeable(scene, index)]
    values = np.tile(np.array(NEUTRAL, float), (len(materials), 1))
    rests = []
    for index in changeable:
        rest, values[index] = _split(materials[index], scene.engine)
        rests.append(rest)
    fold_group = np.full(len(materials), -1)
    fold_group[changeable] = intern(canonical(rest, scene.options.addon_keys) for rest in rests).ids
    rest_of_group = dict(zip(fold_group[changeable].tolist(), rests, strict=True))

    is_invalid = np.any((values < 0) | (values > LARGEST_FACTOR), axis=1) | np.any(values[:, UP_TO_ONE] > 1, axis=1)
    fold_group[is_invalid] = -1
    tintable = np.array([takes_tints(material, scene.engine) for material in materials])
    return Factors(fold_group, values, list(rest_of_group.values()), tintable)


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
    """Whether a material's factors may move into vertex colours or a palette."""
    if material < 0:
        return True
    # Specular-glossiness has colour factors of its own, which vertex colours would multiply a second time.
    extensions = scene.assets.json["materials"][material].get("extensions", ())
    return not scene.keeps.keeps_material(material) and SPECULAR_GLOSSINESS not in extensions


def emission(material: Json) -> list[float]:
    """The emissive factor times its strength."""
    strength = extension(material, STRENGTH).get("emissiveStrength", 1)
    return [channel * strength for channel in material.get("emissiveFactor", (0, 0, 0))]


def with_emission(material: Json, color: Array) -> Json:
    """The material glowing in this colour, which may exceed 1."""
    material = without_extension(material, STRENGTH)
    strength = max(float(color.max()), 1)
    material["emissiveFactor"] = (color / strength).tolist()
    if strength > 1:
        material["extensions"] = material.get("extensions", {}) | {STRENGTH: {"emissiveStrength": strength}}
    return material


def _split(material: Json, engine: Engine) -> tuple[Json, list[float]]:
    """The material without the factors that this engine lets move, and their row of `Factors.values`."""
    rest = {key: value for key, value in material.items() if key not in ("name", "extras")}
    pbr = dict(material.get("pbrMetallicRoughness", {}))
    rest["pbrMetallicRoughness"] = pbr
    values = list(NEUTRAL)
    values[COLOR] = _take_color(material, pbr, engine)
    if UNLIT in material.get("extensions", ()):
        return rest, values
    if "metallicRoughnessTexture" not in pbr:
        values[METAL_ROUGH] = [pbr.pop("metallicFactor", 1), pbr.pop("roughnessFactor", 1)]
    if "emissiveTexture" not in material and engine.emissive_maps:
        values[EMISSION] = emission(material)
        rest = without_extension(rest, STRENGTH)
        rest.pop("emissiveFactor", None)
    # Where the specular extension spoils tints, a fold must not add it.
    if engine.specular_maps and not engine.tints_specular and (specular := _specular(material)):
        values[SPECULAR] = specular
        rest = without_extension(without_extension(rest, SPECULAR_EXTENSION), IOR_EXTENSION)
    return rest, values


def _take_color(material: Json, pbr: Json, engine: Engine) -> list[float]:
    """The part of the base colour that can move. What cannot is left in `pbr`."""
    moving = list(pbr.pop("baseColorFactor", NEUTRAL[COLOR]))
    staying: list[float] = [1, 1, 1, 1]
    mode = material.get("alphaMode", "OPAQUE")
    tintable = takes_tints(material, engine)
    # Under a mask, 16 bits of alpha could tip a texel over the cutoff.
    alpha_moves = mode == "BLEND" and tintable and engine.vertex_alpha
    alpha_stays = not alpha_moves and mode != "OPAQUE"
    rgb_stays = not tintable and "baseColorTexture" in pbr  # a palette would need that slot
    if alpha_stays:
        staying[ALPHA] = moving[ALPHA]
    if not alpha_moves:
        moving[ALPHA] = 1
    if rgb_stays:
        staying[RGB] = moving[RGB]
        moving[RGB] = [1, 1, 1]
    if alpha_stays or rgb_stays:
        pbr["baseColorFactor"] = staying
    return moving


def _specular(material: Json) -> list[float] | None:
    """None unless these are plain numbers of everyday size, and the index of refraction only sets the reflectance."""
    if not material.get("extensions", {}).keys() <= {STRENGTH, SPECULAR_EXTENSION, IOR_EXTENSION}:
        return None
    stated = extension(material, SPECULAR_EXTENSION) | extension(material, IOR_EXTENSION)
    if not stated.keys() <= {"specularColorFactor", "specularFactor", "ior"}:
        return None
    color = stated.get("specularColorFactor", [1, 1, 1])
    if not isinstance(color, list) or len(color) != 3:
        return None
    values = [*color, stated.get("specularFactor", 1), stated.get("ior", 1.5)]
    for value, (low, high) in zip(values, SPECULAR_RANGES, strict=True):
        if type(value) not in (int, float) or not low <= value <= high:
            return None
    return values
