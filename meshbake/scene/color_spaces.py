"""Finds the images that materials read both as colour and as data.

three.js keeps one texture for an image, and decodes it as sRGB for every slot as soon as one slot is a colour. Other
engines decode slot by slot. So the picture stays the same in all of them only while the same slots share the image.
"""

from typing import NamedTuple

from ..gltf.document import Document
from ..gltf.images import image_of
from ..gltf.references import texture_uses
from ..gltf.schema import Json
from .materials import COLOR_SLOTS


class DualUse(NamedTuple):
    """Sets of textures."""

    all: set[int]  # their image is read as colour and as data
    across_materials: set[int]  # and some material reads it as data alone, so it depends on another material


def dual_use_textures(assets: Document) -> DualUse:
    views = [_view_of(assets, texture) for texture in assets.items("textures")]
    colors: set[int | None] = set()
    data: set[int | None] = set()
    data_alone: set[int | None] = set()
    for material in assets.items("materials"):
        uses = list(texture_uses(material))
        own_colors = {views[use["index"]] for slot, use in uses if slot in COLOR_SLOTS}
        own_data = {views[use["index"]] for slot, use in uses if slot not in COLOR_SLOTS}
        colors |= own_colors
        data |= own_data
        data_alone |= own_data - own_colors

    def textures_of(wanted: set[int | None]) -> set[int]:
        return {index for index, view in enumerate(views) if view is not None and view in wanted}

    return DualUse(textures_of(colors & data), textures_of(colors & data_alone))


def _view_of(assets: Document, texture: Json) -> int | None:
    """three.js tells images apart by their buffer view."""
    image = image_of(texture)
    return None if image is None else int(assets.json["images"][image]["bufferView"])
