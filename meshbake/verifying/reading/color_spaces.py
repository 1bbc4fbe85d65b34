"""Which data maps three.js decodes as sRGB.

It keeps one texture for an image and its sampler, and gives that the colour space of a colour slot if there is one.
So a bake that splits or joins such textures changes the picture there, though every texel is as it was.
"""

from collections.abc import Iterator

from ...gltf.document import Document
from ...gltf.images import image_of
from ...gltf.references import texture_uses
from ...gltf.schema import Json
from ..rules import Rules
from .materials import SRGB_SLOTS


def data_slots_read_as_colour(document: Document, rules: Rules) -> list[set[str]]:
    """The names of such slots for each material, and last for the default one."""
    slots = [dict(_loaded_textures(document, material)) for material in (*document.items("materials"), {})]
    colours = [{texture for name, texture in each.items() if name in SRGB_SLOTS} for each in slots]
    if not rules.allowed.drops_parts:  # else the other material may be gone
        drawn = set(document.primitives.material.tolist())
        anywhere = set().union(*(colours[index] for index in drawn))
        colours = [anywhere] * len(slots)
    return [
        {name for name, texture in each.items() if name not in SRGB_SLOTS and texture in as_colour}
        for each, as_colour in zip(slots, colours, strict=True)
    ]


def _loaded_textures(document: Document, material: Json) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each slot, with what three.js tells textures apart by."""
    for name, use in texture_uses(material):
        texture = document.json["textures"][use["index"]]
        if (image := image_of(texture)) is not None:
            yield name, (document.json["images"][image]["bufferView"], texture.get("sampler", -1))
