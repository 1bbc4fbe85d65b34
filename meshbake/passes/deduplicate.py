"""Makes equal images, textures and materials one. Content decides, never the name."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import IMAGE_FORMATS, extension
from ..gltf.references import texture_uses
from ..gltf.schema import Json, copied
from ..scene.color_spaces import dual_use_textures
from ..scene.materials import COLOR_SLOTS, canonical
from ..scene.table import Scene
from ..support.arrays import ints, lookup


def intern_materials(scene: Scene) -> Scene:
    assets = scene.assets.draft()
    kept = scene.keeps.materials
    materials = assets.json["materials"] = copied(assets.items("materials"))
    kept = np.append(kept, np.zeros(len(materials) - len(kept), bool))
    _intern_textures(assets, [m for m, is_kept in zip(materials, kept, strict=True) if not is_kept])
    first: dict[bytes, int] = {}
    same = ints(
        index if kept[index] else first.setdefault(canonical(material, scene.options.addon_keys), index)
        for index, material in enumerate(materials)
    )
    draws = replace(scene.draws, material=lookup(same, scene.draws.material, -1))
    return replace(scene, assets=assets, draws=draws)


def _intern_textures(assets: Document, materials: list[Json]) -> None:
    """Points the materials at the first of equal textures, and new textures at the first of equal images.

    Colour and data never share, since three.js gives an image one colour space. An image that is both already
    keeps exactly the slots that it has.
    """
    images: dict[tuple[Hashable, ...], int] = {}
    textures: dict[tuple[bytes, bool], int] = {}
    known: dict[tuple[int, bool], int] = {}
    dual_use = dual_use_textures(assets).all

    def same_image(index: int, is_color: bool) -> int:
        image = assets.json["images"][index]
        content = bytes(assets.image_bytes(index)), _content(image, ("bufferView",))
        return images.setdefault((*content, is_color), index)

    def same_texture(index: int, is_color: bool) -> int:
        texture = copied(assets.json["textures"][index])
        if index in dual_use:
            return textures.setdefault((_content(texture), False), index)
        for holder in (texture, *(extension(texture, name) for name in IMAGE_FORMATS)):
            if "source" in holder:
                holder["source"] = same_image(holder["source"], is_color)
        sampler = assets.json["samplers"][texture["sampler"]] if "sampler" in texture else {}
        key = _content(texture, ("sampler",)) + _content({"wrapS": 10497, "wrapT": 10497} | sampler), is_color
        if key not in textures:
            textures[key] = index if texture == assets.json["textures"][index] else assets.add("textures", texture)
        return textures[key]

    for material in materials:
        for slot, use in texture_uses(material):
            key = use["index"], slot in COLOR_SLOTS
            if key not in known:
                known[key] = same_texture(*key)
            use["index"] = known[key]


def _content(item: dict[str, Any], ignored: Collection[str] = ()) -> bytes:
    return msgspec.json.encode({k: v for k, v in item.items() if k != "name" and k not in ignored}, order="sorted")
