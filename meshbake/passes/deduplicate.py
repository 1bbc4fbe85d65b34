"""Makes equal images, textures and materials one, so that their rows can share a draw.

Content decides, never the name. Rows are pointed at the first of equal materials, and the others are pruned when the
file is written. A kept material stays as it is, and no other joins it.
"""

from collections.abc import Collection
from dataclasses import replace

import msgspec
import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import IMAGE_FORMATS, extension
from ..gltf.references import texture_uses
from ..gltf.samplers import REPEAT
from ..gltf.schema import Json, copied
from ..scene.color_spaces import dual_use_textures
from ..scene.materials import COLOR_SLOTS, canonical
from ..scene.table import Scene
from ..support.arrays import lookup

DEFAULT_SAMPLER = {"wrapS": REPEAT, "wrapT": REPEAT}


def deduplicate_materials(scene: Scene) -> Scene:
    materials = copied(scene.assets.items("materials"))
    assets = scene.assets.draft(materials=materials)
    textures = EqualTextures(assets)
    first_with_content: dict[bytes, int] = {}
    replacement = np.arange(len(materials))
    for index, material in enumerate(materials):
        if scene.keeps.keeps_material(index):
            continue
        for slot, use in texture_uses(material):
            use["index"] = textures.first_like(use["index"], is_color=slot in COLOR_SLOTS)
        replacement[index] = first_with_content.setdefault(canonical(material, scene.options.addon_keys), index)
    draws = scene.draws
    return replace(scene, assets=assets).with_rows(draws.every_row, material=lookup(replacement, draws.material, -1))


class EqualTextures:
    """Finds the first of equal textures, and adds one where a texture must show the first of equal images.

    Colour and data never share, since three.js gives an image one colour space. An image that is both already
    keeps exactly the slots that it has.
    """

    def __init__(self, assets: Document) -> None:
        self._assets = assets
        self._dual_use = dual_use_textures(assets).all
        self._image_by_content: dict[tuple[bytes, bytes, bool], int] = {}
        self._texture_by_content: dict[tuple[bytes, bool], int] = {}
        self._found: dict[tuple[int, bool], int] = {}

    def first_like(self, index: int, is_color: bool) -> int:
        if (index, is_color) not in self._found:
            self._found[index, is_color] = self._first_texture(index, is_color)
        return self._found[index, is_color]

    def _first_texture(self, index: int, is_color: bool) -> int:
        original = self._assets.json["textures"][index]
        if index in self._dual_use:
            return self._texture_by_content.setdefault((_content(original), False), index)
        texture = copied(original)
        for holder in (texture, *(extension(texture, name) for name in IMAGE_FORMATS)):
            if "source" in holder:
                holder["source"] = self._first_image(holder["source"], is_color)
        sampler = self._assets.json["samplers"][texture["sampler"]] if "sampler" in texture else {}
        content = _content(texture, ignored=["sampler"]) + _content(DEFAULT_SAMPLER | sampler)
        key = (content, is_color)
        if key not in self._texture_by_content:
            self._texture_by_content[key] = index if texture == original else self._assets.add("textures", texture)
        return self._texture_by_content[key]

    def _first_image(self, index: int, is_color: bool) -> int:
        data = bytes(self._assets.image_bytes(index))
        properties = _content(self._assets.json["images"][index], ignored=["bufferView"])
        return self._image_by_content.setdefault((data, properties, is_color), index)


def _content(item: Json, ignored: Collection[str] = ()) -> bytes:
    """Equal for objects that differ only in their names and in the `ignored` keys."""
    rest = {key: value for key, value in item.items() if key != "name" and key not in ignored}
    return msgspec.json.encode(rest, order="sorted")
