"""The textures of both files, numbered by their content, so that equal ones need no decoding."""

from collections import defaultdict
from hashlib import blake2b
from typing import NamedTuple

from ...gltf.document import Document
from ...gltf.images import image_of
from ...gltf.references import texture_uses
from ...gltf.schema import Json
from .materials import SRGB_SLOTS, holds_opacity, is_normal_map

REPEAT = 10497
NEAREST = 9728
LINEAR = 9729


class Texture(NamedTuple):
    """An image, and how it is sampled."""

    image: bytes  # a digest
    wrap: tuple[int, int]
    nearest: bool
    mipmapped: bool


class Textures:
    def __init__(self) -> None:
        self.images: dict[bytes, memoryview] = {}  # by digest
        self.roles: dict[bytes, set[str]] = defaultdict(set)  # of each image, as `scaled_range` takes them
        self.counts: list[int] = []  # of each file's textures, the source first
        self.listed: list[Texture] = []
        self._numbers: dict[Texture, int] = {}

    def add(self, document: Document) -> list[int]:
        """Returns the number of each of a document's textures, or -1 for one without an image."""
        contents = [document.image_bytes(index) for index in range(len(document.items("images")))]
        digests = [blake2b(data).digest() for data in contents]
        self.images |= zip(digests, contents, strict=True)
        numbers = [self._number(document, texture, digests) for texture in document.items("textures")]
        self.counts.append(len(numbers))
        for material in document.items("materials"):
            for slot, use in texture_uses(material):
                if (number := numbers[use["index"]]) >= 0:
                    self.roles[self.listed[number].image] |= _roles(slot, material)
        return numbers

    def _number(self, document: Document, item: Json, digests: list[bytes]) -> int:
        if (image := image_of(item)) is None:
            return -1
        sampler = document.items("samplers")[item["sampler"]] if "sampler" in item else {}
        texture = Texture(
            image=digests[image],
            wrap=(sampler.get("wrapS", REPEAT), sampler.get("wrapT", REPEAT)),
            nearest=sampler.get("magFilter") == NEAREST,
            mipmapped=sampler.get("minFilter") not in (NEAREST, LINEAR),
        )
        if texture not in self._numbers:
            self._numbers[texture] = len(self.listed)
            self.listed.append(texture)
        if texture.nearest:
            self.roles[texture.image].add("blocks")
        return self._numbers[texture]


def _roles(slot: str, material: Json) -> set[str]:
    holds = {"colour": slot in SRGB_SLOTS, "opacity": holds_opacity(slot, material), "normals": is_normal_map(slot)}
    return {role for role, is_held in holds.items() if is_held}
