"""Materials, split into what a bake may store in another way and what must stay as it is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import KNOWN, LOD, SHADING, TRANSFORM, VARIANTS, extension
from ...gltf.images import image_of
from ...gltf.references import texture_uses
from ...gltf.schema import Json
from ...gltf.texture_slots import FOREIGN, sampled_textures
from ...support.arrays import Array, intern, ints
from ..json_values import rounded
from ..rules import Rules
from .clips import Clips
from .color_spaces import SRGB, data_slots_read_as_colour
from .extension_targets import pointer_targets
from .names import has_godot_suffix

BASE = "baseColorTexture"
METAL = "metallicRoughnessTexture"
EMISSIVE = "emissiveTexture"
OCCLUSION = "occlusionTexture"
STRENGTH = "KHR_materials_emissive_strength"
UNLIT = "KHR_materials_unlit"
SPECULAR = "specularTexture"
SPECULAR_COLOR = "specularColorTexture"
REFLECTANCE = "KHR_materials_specular"
IOR = "KHR_materials_ior"
VOLUME = "KHR_materials_volume"
OPACITY = (BASE, "diffuseTexture")
ALPHA_DATA = (SPECULAR, "sheenRoughnessTexture", "specularGlossinessTexture", "diffuseTransmissionTexture")
GODOT_SUFFIXES = ("alpha", "vcol")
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
    reads_alpha: Array
    as_colour: Array  # it holds data, but shares its texture with a colour slot


class Textures:
    """The textures of both files, numbered by content."""

    def __init__(self) -> None:
        self.listed: list[Texture] = []
        self.images: dict[bytes, memoryview] = {}
        self.roles: dict[bytes, set[str]] = defaultdict(set)  # of each image, as `scaled_range` takes them
        self.counts: list[int] = []  # of each file's textures, the source first
        self._ids: dict[Texture, int] = {}

    def add(self, document: Document) -> list[int]:
        """The number of each of a document's textures, or -1 for one without an image."""
        contents = [document.image_bytes(index) for index in range(len(document.items("images")))]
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
        self.counts.append(len(ids))
        for material in document.items("materials"):
            for name, use in texture_uses(material):
                if (number := ids[use["index"]]) >= 0:
                    self.roles[self.listed[number].image] |= _roles(name, material)
        for texture in self.listed:
            self.roles[texture.image] |= {"blocks"} if texture.nearest else set()
        return ids


def is_kept_by_name(material: Json, rules: Rules) -> bool:
    name = material.get("name", "")
    return name in rules.kept.materials or (rules.recorded and has_godot_suffix(name, GODOT_SUFFIXES))


def slot_key(name: str) -> str:
    """The key in the material, of a slot that may be named "baseColorTexture of variant 2"."""
    return name.partition(" of ")[0]


def is_normal_map(name: str) -> bool:
    return slot_key(name).lower().endswith("normaltexture")


def _roles(name: str, material: Json) -> set[str]:
    holds = {
        "colour": name in SRGB,
        "opacity": _is_opacity(name, material),
        "normals": is_normal_map(name),
    }
    return {role for role, is_held in holds.items() if is_held}


def _is_opacity(name: str, material: Json) -> bool:
    return name in OPACITY and material.get("alphaMode", "OPAQUE") != "OPAQUE"


class Surfaces:
    """A surface is a material together with the variants that may replace it."""

    def __init__(self, document: Document, clips: Clips, textures: Textures, rules: Rules) -> None:
        self._items = [*document.items("materials"), {}]
        self._clips = clips
        self._rules = rules
        self._rewrites_images = rules.allowed.rewrites_images
        self._texture_ids = textures.add(document)
        # A number that was no texture's in the source does not become one when the bake adds textures.
        self._json = _with_kept_extensions(document.json, rules) | {
            "materials": [_with_kept_extensions(material, rules) for material in self._items],
            "textures": document.items("textures")[: textures.counts[0]],
        }
        self._as_colour = data_slots_read_as_colour(document, rules)
        self.of_primitive, kinds = intern((p.get("material", -1), _variants(p)) for p in document.primitives.items)
        materials = [self._items[index] for index, _ in kinds]
        self.settings = [self._settings(index, variants) for index, variants in kinds]

        factors = [_factors(material) for material in materials]
        self.factors = {slot: np.array([f[slot] for f in factors], float).reshape(-1, 4) for slot in _factors({})}
        self.slots: dict[str, Slot] = {}
        for surface, (index, variants) in enumerate(kinds):
            for name, values in self._sampled(index, variants):
                if name not in self.slots:
                    self.slots[name] = self._empty_slot()
                for column, value in zip(self.slots[name], values, strict=True):
                    column[surface] = value
        self.material = ints(index for index, _ in kinds)
        self.pointed_at = ints(pointer_targets(document, rules).materials)
        self.has_variants = np.array([bool(variants) for _, variants in kinds], bool)
        self._no_slot = self._empty_slot()
        self.opaque = np.array([material.get("alphaMode", "OPAQUE") == "OPAQUE" for material in materials], bool)
        self.blended = np.array([material.get("alphaMode") == "BLEND" for material in materials], bool)
        self.has_volume = np.array(["thicknessFactor" in each.get(VOLUME, ()) for each in self.settings], bool)
        self.reads_tangents = np.array([_reads_tangents(material) for material in materials], bool)

    def slot(self, name: str) -> Slot:
        return self.slots.get(name, self._no_slot)

    def sampling(self, attribute: str) -> Array:
        """Whether each surface samples the attribute of that name."""
        found = np.zeros(len(self.settings), bool)
        named = re.fullmatch(r"TEXCOORD_([0-9]{1,9})", attribute)
        number = int(named[1]) if named else -1
        for slot in self.slots.values():
            found |= (slot.texture >= 0) & (slot.uv_set == number)
        return found

    def _empty_slot(self) -> Slot:
        count = len(self.settings)
        return Slot(
            texture=np.full(count, -1),
            uv_set=np.zeros(count, int),
            transform=np.zeros((count, 2, 3)),
            strength=np.ones(count),
            reads_alpha=np.zeros(count, bool),
            as_colour=np.zeros(count, bool),
        )

    def _sampled(self, index: int, variants: tuple[tuple[int, int], ...]) -> Iterator[tuple[str, tuple[Any, ...]]]:
        """Each slot's name and row. Rewritten images are known by their texels alone, so stand-ins get slots too."""
        stand_ins = self._stand_ins(index, variants) if self._rewrites_images else {}
        for suffix, number in ({"": index} | {f" of {title}": other for title, other in stand_ins.items()}).items():
            material = self._items[number]
            for name, use in self._uses(number):
                is_foreign = name.startswith(FOREIGN)
                if name == BASE or is_foreign or not _is_unlit(material):
                    reads_alpha = is_foreign or name in ALPHA_DATA or _is_opacity(name, material)
                    yield name + suffix, (*self._use(use), reads_alpha, name in self._as_colour[number])

    def _uses(self, index: int) -> Iterator[tuple[str, Json]]:
        """Each slot under a name of its own, though unknown extensions may repeat a key."""
        seen = Counter[str]()
        for name, use in sampled_textures(self._json, index) if index >= 0 else ():
            seen[name] += 1
            yield (name if seen[name] == 1 else f"{name} ({seen[name]})"), use

    def _stand_ins(self, index: int, variants: tuple[tuple[int, int], ...]) -> dict[str, int]:
        """The materials that may replace one."""
        lower = enumerate(extension(self._items[index], LOD).get("ids", ()), 1)
        found = {f"variant {number}": other for number, other in variants}
        return found | {f"level of detail {level}": other for level, other in lower}

    def _use(self, use: Json) -> tuple[int, int, list[list[float]], float]:
        moved = extension(use, TRANSFORM)
        (u, v) = moved.get("offset", (0, 0))
        (width, height) = moved.get("scale", (1, 1))
        cos = float(np.cos(float(moved.get("rotation", 0))))
        sin = float(np.sin(float(moved.get("rotation", 0))))
        transform = [[width * cos, height * sin, u], [-width * sin, height * cos, v]]
        uv_set: Any = moved.get("texCoord", use.get("texCoord", 0))
        strength: Any = use.get("scale", use.get("strength", 1))
        return self._texture_ids[use["index"]], uv_set, transform, strength

    def _settings(self, index: int, variants: tuple[tuple[int, int], ...]) -> Json:
        """All that no fold or atlas may change."""
        material = self._items[index]
        found = {
            key: value
            for key, value in self._shading(material).items()
            if key not in self._rules.allowed.material_settings
        }
        found |= {title: self._whole(other) for title, other in self._stand_ins(index, variants).items()}
        data = self._rules.game_data(material)
        keyframes = self._clips.keyframes("materials", index)
        if data or is_kept_by_name(material, self._rules):
            found |= {"name": material.get("name"), "game data": data}
        if data or keyframes or "name" in found:
            found |= {"keyframes": keyframes, "own values": self._whole(index)}
        return found

    def _shading(self, material: Json) -> Json:
        found = {"alphaMode": material.get("alphaMode", "OPAQUE"), "doubleSided": material.get("doubleSided", False)}
        if found["alphaMode"] == "MASK":
            found["alphaCutoff"] = rounded(material.get("alphaCutoff", 0.5))
        for name in material.get("extensions", ()):
            if name in SHADING and name not in (STRENGTH, REFLECTANCE) and (name != IOR or _refracts(material)):
                values = rounded(extension(material, name)).items()
                found[name] = {k: v for k, v in values if not k.endswith("Texture") and v != DEFAULTS.get(k)}
        return found

    def _whole(self, index: int) -> Json:
        material = self._items[index]
        found = self._shading(material) | {"factors": rounded(_factors(material))}
        for name, use in self._uses(index):
            texture, *sampling = self._use(use)
            found[name] = rounded(sampling if self._rewrites_images else [texture, *sampling])
        return found


def _with_kept_extensions(item: Json, rules: Rules) -> Json:
    """Without the unknown ones that the bake was told to drop."""
    kept = rules.unknown_extensions(item)
    listed = item.get("extensions", {}).items()
    return item | {
        "extensions": {name: value for name, value in listed if name in KNOWN or f"extensions.{name}" in kept}
    }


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
    mapped = any(is_normal_map(name) for name, _ in texture_uses(material))
    return mapped or "KHR_materials_anisotropy" in material.get("extensions", ())


def _factors(material: Json) -> dict[str, list[float]]:
    """What multiplies each channel of a texture. A channel that nothing reads gets 0."""
    pbr = material.get("pbrMetallicRoughness", {})
    lit = not _is_unlit(material)
    strength = extension(material, STRENGTH).get("emissiveStrength", 1) * lit
    specular = extension(material, REFLECTANCE)
    ior = _numbers(extension(material, IOR).get("ior", 1.5), 1)
    reflectance = _numbers(specular.get("specularColorFactor", 1), 3) * ((ior - 1) / (ior + 1)) ** 2 / 0.04 * lit
    return {
        SPECULAR: [0, 0, 0, *(_numbers(specular.get("specularFactor", 1), 1) * lit).tolist()],
        SPECULAR_COLOR: [*reflectance.tolist(), 0],
        BASE: pbr.get("baseColorFactor", [1, 1, 1, 1]),
        METAL: [0, pbr.get("roughnessFactor", 1) * lit, pbr.get("metallicFactor", 1) * lit, 0],
        EMISSIVE: [*(value * strength for value in material.get("emissiveFactor", (0, 0, 0))), 0],
    }
