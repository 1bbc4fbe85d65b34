"""The materials of a file, split into what a bake may store in another way and what must stay as it is.

A *surface* is a material together with the variants that may replace it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import KNOWN, LOD, TRANSFORM, VARIANTS, extension
from ...gltf.schema import Json
from ...gltf.texture_slots import FOREIGN, sampled_textures
from ...support.arrays import Array, intern, ints
from ..json_values import rounded
from ..rules import Rules
from .clips import Clips
from .color_spaces import data_slots_read_as_colour
from .extension_targets import extension_targets
from .materials import (
    ALPHA_DATA_SLOTS,
    BASE,
    VOLUME,
    alpha_mode,
    factors,
    fixed_settings,
    holds_opacity,
    is_kept_by_name,
    is_unlit,
    reads_tangents,
)
from .textures import Textures

Variants = tuple[tuple[int, int], ...]  # each variant, with the material that it brings


class Sampling(NamedTuple):
    """How one material uses one texture."""

    texture: int  # into `Textures.listed`, or -1
    uv_set: int
    transform: list[list[float]]  # (2, 3)
    strength: float


class Slot(NamedTuple):
    """One texture slot, with a row for each surface. Its first columns are those of `Sampling`."""

    texture: Array
    uv_set: Array
    transform: Array
    strength: Array
    reads_alpha: Array
    as_colour: Array  # it holds data, but shares its texture with a colour slot

    @classmethod
    def empty(cls, count: int) -> "Slot":
        return cls(
            texture=np.full(count, -1),
            uv_set=np.zeros(count, int),
            transform=np.zeros((count, 2, 3)),
            strength=np.ones(count),
            reads_alpha=np.zeros(count, bool),
            as_colour=np.zeros(count, bool),
        )


class Surfaces:
    """Its lists and arrays have a row for each surface, but for `of_primitive` and `pointed_at`."""

    def __init__(self, document: Document, clips: Clips, textures: Textures, rules: Rules) -> None:
        self._materials = [*document.items("materials"), {}]  # -1 reads the default material
        self._clips = clips
        self._rules = rules
        self._texture_numbers = textures.add(document)
        # A number that was no texture's in the source does not become one when the bake adds textures.
        self._json = _with_kept_extensions(document.json, rules) | {
            "materials": [_with_kept_extensions(material, rules) for material in self._materials],
            "textures": document.items("textures")[: textures.counts[0]],
        }
        self._as_colour = data_slots_read_as_colour(document, rules)

        primitives = document.primitives.items
        self.of_primitive, surfaces = intern((item.get("material", -1), _variants(item)) for item in primitives)
        self.material = ints(index for index, _ in surfaces)
        self.has_variants = np.array([bool(variants) for _, variants in surfaces], bool)
        self.settings = [self._settings(index, variants) for index, variants in surfaces]
        self.slots: dict[str, Slot] = {}
        self._no_slot = Slot.empty(len(surfaces))
        for surface, (index, variants) in enumerate(surfaces):
            self._fill_slots(surface, index, variants)

        materials = [self._materials[index] for index, _ in surfaces]
        of_materials = [factors(material) for material in materials]
        self.factors = {  # by slot, (S, 4)
            slot: np.array([each[slot] for each in of_materials], float).reshape(-1, 4) for slot in factors({})
        }
        self.opaque = np.array([alpha_mode(material) == "OPAQUE" for material in materials], bool)
        self.blended = np.array([alpha_mode(material) == "BLEND" for material in materials], bool)
        self.has_volume = np.array(["thicknessFactor" in each.get(VOLUME, ()) for each in self.settings], bool)
        self.reads_tangents = np.array([reads_tangents(material) for material in materials], bool)
        self.pointed_at = ints(extension_targets(document, rules).materials)

    def slot(self, name: str) -> Slot:
        return self.slots.get(name, self._no_slot)

    def sampling(self, attribute: str) -> Array:
        """Whether each surface samples the attribute of that name."""
        samples = np.zeros(len(self.settings), bool)
        named = re.fullmatch(r"TEXCOORD_([0-9]{1,9})", attribute)
        uv_set = int(named[1]) if named else -1
        for slot in self.slots.values():
            samples |= (slot.texture >= 0) & (slot.uv_set == uv_set)
        return samples

    def _fill_slots(self, surface: int, index: int, variants: Variants) -> None:
        self._fill_slots_of_material(surface, index, suffix="")
        if self._rules.allowed.rewrites_images:  # then the images of stand-ins are known by their texels alone
            for title, other in self._stand_ins(index, variants).items():
                self._fill_slots_of_material(surface, other, suffix=f" of {title}")

    def _fill_slots_of_material(self, surface: int, index: int, suffix: str) -> None:
        material = self._materials[index]
        for name, sampling in self._samplings(index):
            is_foreign = name.startswith(FOREIGN)
            if is_unlit(material) and name != BASE and not is_foreign:
                continue
            if name + suffix not in self.slots:
                self.slots[name + suffix] = Slot.empty(len(self.settings))
            reads_alpha = is_foreign or name in ALPHA_DATA_SLOTS or holds_opacity(name, material)
            row = (*sampling, reads_alpha, name in self._as_colour[index])
            for column, value in zip(self.slots[name + suffix], row, strict=True):
                column[surface] = value

    def _samplings(self, index: int) -> Iterator[tuple[str, Sampling]]:
        """Each slot of a material under a name of its own, though unknown extensions may repeat a key."""
        if index < 0:
            return
        seen = Counter[str]()
        for key, use in sampled_textures(self._json, index):
            seen[key] += 1
            name = key if seen[key] == 1 else f"{key} ({seen[key]})"
            yield name, _sampling(self._texture_numbers[use["index"]], use)

    def _stand_ins(self, index: int, variants: Variants) -> dict[str, int]:
        """The materials that may replace one, by a title."""
        lower = enumerate(extension(self._materials[index], LOD).get("ids", ()), 1)
        of_variants = {f"variant {number}": other for number, other in variants}
        return of_variants | {f"level of detail {level}": other for level, other in lower}

    def _settings(self, index: int, variants: Variants) -> Json:
        """All that no fold or atlas may change."""
        material = self._materials[index]
        settings = fixed_settings(material)
        for name in self._rules.allowed.material_settings:
            settings.pop(name, None)
        for title, other in self._stand_ins(index, variants).items():
            settings[title] = self._all_values(other)
        data = self._rules.game_data(material)
        keyframes = self._clips.keyframes("materials", index)
        is_kept = bool(data) or is_kept_by_name(material, self._rules)
        if is_kept:
            settings |= {"name": material.get("name"), "game data": data}
        if is_kept or keyframes:
            settings |= {"keyframes": keyframes, "own values": self._all_values(index)}
        return settings

    def _all_values(self, index: int) -> Json:
        material = self._materials[index]
        values = fixed_settings(material) | {"factors": rounded(factors(material))}
        for name, sampling in self._samplings(index):
            mapping = [sampling.uv_set, sampling.transform, sampling.strength]
            values[name] = rounded(mapping if self._rules.allowed.rewrites_images else [sampling.texture, *mapping])
        return values


def _sampling(texture: int, use: Json) -> Sampling:
    transform = extension(use, TRANSFORM)
    u, v = transform.get("offset", (0, 0))
    width, height = transform.get("scale", (1, 1))
    rotation = float(transform.get("rotation", 0))
    cos = float(np.cos(rotation))
    sin = float(np.sin(rotation))
    uv_set: Any = transform.get("texCoord", use.get("texCoord", 0))
    strength: Any = use.get("scale", use.get("strength", 1))
    matrix = [[width * cos, height * sin, u], [-width * sin, height * cos, v]]
    return Sampling(texture, uv_set, matrix, strength)


def _with_kept_extensions(item: Json, rules: Rules) -> Json:
    """Without the unknown ones that the bake was told to drop."""
    unknown = rules.unknown_extensions(item)
    extensions = item.get("extensions", {}).items()
    kept = {name: value for name, value in extensions if name in KNOWN or f"extensions.{name}" in unknown}
    return item | {"extensions": kept}


def _variants(primitive: Json) -> Variants:
    if "extensions" not in primitive:
        return ()
    mappings = extension(primitive, VARIANTS).get("mappings", ())
    return tuple(sorted((variant, item["material"]) for item in mappings for variant in item["variants"]))
