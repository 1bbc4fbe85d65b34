"""Materials, split into what a bake may store in another way and what must stay as it is."""

import re
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, intern
from ..gltf.document import Document
from ..gltf.extensions import LOD, SHADING, TRANSFORM, VARIANTS, extension, without_extension
from ..gltf.images import image_of
from ..gltf.references import texture_uses
from ..gltf.schema import Json
from .clips import Clips
from .intent import Check, Intent
from .values import rounded

BASE, METAL, EMISSIVE, OCCLUSION = "baseColorTexture", "metallicRoughnessTexture", "emissiveTexture", "occlusionTexture"
STRENGTH, UNLIT = "KHR_materials_emissive_strength", "KHR_materials_unlit"
SPECULAR, SPECULAR_COLOR = "specularTexture", "specularColorTexture"
REFLECTANCE, IOR = "KHR_materials_specular", "KHR_materials_ior"
TRANSMISSION, VOLUME = "KHR_materials_transmission", "KHR_materials_volume"
REPEAT, NEAREST = 10497, 9728
DEFAULTS: Json = {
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


class Texture(NamedTuple):
    """An image, and how it is sampled."""

    image: bytes  # a digest
    wrap: tuple[int, int]
    nearest: bool
    mipmapped: bool


class Slot(NamedTuple):
    """One texture slot, for each surface."""

    texture: Array  # into `Textures.listed`, or -1
    uv_set: Array
    transform: Array  # (S, 2, 3)
    strength: Array


class Textures:
    """The textures of both files, numbered by content."""

    def __init__(self) -> None:
        self.listed: list[Texture] = []
        self.images: dict[bytes, memoryview] = {}
        self._ids: dict[Texture, int] = {}

    def add(self, document: Document) -> list[int]:
        """The number of each of a document's textures, or -1 for one without an image."""
        contents = [document.view_bytes(image["bufferView"]) for image in document.items("images")]
        digests = [blake2b(data).digest() for data in contents]
        self.images |= zip(digests, contents, strict=True)
        ids = []
        for item in document.items("textures"):
            if (image := image_of(item)) is None:
                ids.append(-1)
                continue
            sampler = document.items("samplers")[item["sampler"]] if "sampler" in item else {}
            wrap = sampler.get("wrapS", REPEAT), sampler.get("wrapT", REPEAT)
            mipmapped = sampler.get("minFilter") not in (NEAREST, NEAREST + 1)
            texture = Texture(digests[image], wrap, sampler.get("magFilter") == NEAREST, mipmapped)
            ids.append(self._ids.setdefault(texture, len(self._ids)))
        self.listed = list(self._ids)
        return ids


class Surfaces:
    """A surface is a material together with the variants that may replace it."""

    def __init__(self, document: Document, clips: Clips, textures: Textures, intent: Intent) -> None:
        self._items, self._clips, self._intent = [*document.items("materials"), {}], clips, intent
        if not intent.applies(Check.SHADING):
            self._items = list(map(_as_lite, self._items))
        self._texture_ids, self._kept = textures.add(document), set(intent.kept.materials)
        self.of_primitive, kinds = intern((p.get("material", -1), _variants(p)) for p in document.primitives.items)
        materials = [self._items[index] for index, _ in kinds]
        self.settings = [self._settings(index, variants) for index, variants in kinds]

        factors = [_factors(material) for material in materials]
        self.factors = {slot: np.array([f[slot] for f in factors], float).reshape(-1, 4) for slot in _factors({})}
        self.slots: dict[str, Slot] = {}
        for surface, material in enumerate(materials):
            for name, use in texture_uses(material):
                if name == BASE or not _is_unlit(material):
                    if name not in self.slots:
                        self.slots[name] = self._empty_slot()
                    for column, value in zip(self.slots[name], self._use(use), strict=True):
                        column[surface] = value
        self.has_variants = np.array([bool(variants) for _, variants in kinds], bool)
        self._no_slot = self._empty_slot()
        self.opaque = np.array([material.get("alphaMode", "OPAQUE") == "OPAQUE" for material in materials], bool)
        self.has_volume = np.array(["thicknessFactor" in each.get(VOLUME, ()) for each in self.settings], bool)
        self.reads_tangents = np.array([_reads_tangents(material) for material in materials], bool)

    def slot(self, name: str) -> Slot:
        return self.slots.get(name, self._no_slot)

    def sampling(self, attribute: str) -> Array:
        """Whether each surface samples the attribute of that name."""
        found, named = np.zeros(len(self.settings), bool), re.fullmatch(r"TEXCOORD_([0-9]{1,9})", attribute)
        number = int(named[1]) if named else -1
        for slot in self.slots.values():
            found |= (slot.texture >= 0) & (slot.uv_set == number)
        return found

    def _empty_slot(self) -> Slot:
        count = len(self.settings)
        return Slot(np.full(count, -1), np.zeros(count, int), np.zeros((count, 2, 3)), np.ones(count))

    def _use(self, use: Json) -> tuple[int, int, list[list[float]], float]:
        moved = extension(use, TRANSFORM)
        (u, v), (width, height) = moved.get("offset", (0, 0)), moved.get("scale", (1, 1))
        cos, sin = float(np.cos(float(moved.get("rotation", 0)))), float(np.sin(float(moved.get("rotation", 0))))
        transform = [[width * cos, height * sin, u], [-width * sin, height * cos, v]]
        uv_set: Any = moved.get("texCoord", use.get("texCoord", 0))
        strength: Any = use.get("scale", use.get("strength", 1))
        return self._texture_ids[use["index"]], uv_set, transform, strength

    def _settings(self, index: int, variants: tuple[tuple[int, int], ...]) -> Json:
        """All that no fold or atlas may change."""
        material = self._items[index]
        found = self._shading(material) | {f"variant {number}": self._whole(other) for number, other in variants}
        lower = enumerate(extension(material, LOD).get("ids", ()), 1)
        found |= {f"level of detail {level}": self._whole(other) for level, other in lower}
        data, keyframes = self._intent.game_data(material), self._clips.keyframes("materials", index)
        if data or material.get("name") in self._kept:
            found |= {"name": material.get("name"), "game data": data}
        if data or keyframes or "name" in found:
            found |= {"keyframes": keyframes, "own values": self._whole(index)}
        return found

    def _shading(self, material: Json) -> Json:
        found = {"alphaMode": material.get("alphaMode", "OPAQUE"), "doubleSided": material.get("doubleSided", False)}
        if found["alphaMode"] == "MASK":
            found["alphaCutoff"] = rounded(material.get("alphaCutoff", 0.5))
        for name in material.get("extensions", ()) if self._intent.applies(Check.SHADING) else ():
            if name in SHADING and name not in (STRENGTH, REFLECTANCE) and (name != IOR or _refracts(material)):
                values = rounded(extension(material, name)).items()
                found[name] = {k: v for k, v in values if not k.endswith("Texture") and v != DEFAULTS.get(k)}
        return found

    def _whole(self, index: int) -> Json:
        material, whole = self._items[index], self._intent.applies(Check.SHADING)
        found = self._shading(material) | {"factors": rounded(_factors(material))}
        for name, use in texture_uses(material):
            if whole or name in (BASE, EMISSIVE):
                found[name] = rounded(list(self._use(use))[not self._intent.applies(Check.TEXELS) :])
        return found


def _as_lite(material: Json) -> Json:
    """The colour, alpha and emission that a lite material has. One that is lite already stays as it is."""
    glow = extension(material, STRENGTH).get("emissiveStrength", 1) * np.array(material.get("emissiveFactor", [0] * 3))
    found = without_extension(material, STRENGTH) | {"emissiveFactor": np.minimum(glow, 1).tolist()}
    glass, mode = extension(material, TRANSMISSION), material.get("alphaMode", "OPAQUE")
    if (
        glass.get("transmissionFactor", 0) <= 0
        or "transmissionTexture" in glass
        or mode == "MASK"
        or _is_unlit(material)
    ):
        return found
    pbr = material.get("pbrMetallicRoughness", {})
    *colour, alpha = pbr.get("baseColorFactor", [1] * 4)
    alpha = (alpha if mode == "BLEND" else 1) * (1 - 0.7 * min(glass["transmissionFactor"], 1))
    return found | {"alphaMode": "BLEND", "pbrMetallicRoughness": pbr | {"baseColorFactor": [*colour, alpha]}}


def _variants(primitive: Json) -> tuple[tuple[int, int], ...]:
    if "extensions" not in primitive:
        return ()
    mappings = extension(primitive, VARIANTS).get("mappings", ())
    return tuple(sorted((variant, item["material"]) for item in mappings for variant in item["variants"]))


def _is_unlit(material: Json) -> bool:
    return UNLIT in material.get("extensions", ())


def _refracts(material: Json) -> bool:
    """Otherwise the index of refraction only scales the reflectance, and is compared as part of it."""
    return not material["extensions"].keys() <= {STRENGTH, REFLECTANCE, IOR}


def _numbers(value: Any, count: int) -> Array:
    """NaN for what is no number."""
    listed = value if isinstance(value, list) and value else [value]
    return np.resize([float(v) if isinstance(v, int | float) and abs(v) < 1e300 else np.nan for v in listed], count)


def _reads_tangents(material: Json) -> bool:
    mapped = any(name.lower().endswith("normaltexture") for name, _ in texture_uses(material))
    return mapped or "KHR_materials_anisotropy" in material.get("extensions", ())


def _factors(material: Json) -> dict[str, list[float]]:
    """What multiplies each channel of a texture. A channel that nothing reads gets 0."""
    pbr, lit = material.get("pbrMetallicRoughness", {}), not _is_unlit(material)
    strength = extension(material, STRENGTH).get("emissiveStrength", 1) * lit
    specular, ior = extension(material, REFLECTANCE), _numbers(extension(material, IOR).get("ior", 1.5), 1)
    reflectance = _numbers(specular.get("specularColorFactor", 1), 3) * ((ior - 1) / (ior + 1)) ** 2 / 0.04 * lit
    return {
        SPECULAR: [0, 0, 0, *(_numbers(specular.get("specularFactor", 1), 1) * lit).tolist()],
        SPECULAR_COLOR: [*reflectance.tolist(), 0],
        BASE: pbr.get("baseColorFactor", [1, 1, 1, 1]),
        METAL: [0, pbr.get("roughnessFactor", 1) * lit, pbr.get("metallicFactor", 1) * lit, 0],
        EMISSIVE: [*(value * strength for value in material.get("emissiveFactor", (0, 0, 0))), 0],
    }
