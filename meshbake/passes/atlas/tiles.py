"""What each tile of an atlas shows."""

from typing import NamedTuple

import numpy as np

from ...gltf.samplers import REPEAT
from .grouping import Atlas
from .members import Crop, MaterialUse, Member
from .sources import EMISSIVE, METAL_ROUGH, SLOTS

WHITE = (1.0, 1.0, 1.0)


class Fill(NamedTuple):
    """One slot of a tile: an image, or white if there is none, times a colour."""

    image: int | None
    factor: tuple[float, ...]


class Tile(NamedTuple):
    fills: tuple[Fill, ...]  # for each of the atlas's slots
    crop: Crop
    wrap: tuple[int, int]


class Tiles:
    """Where a slot has an image, its factors cannot go to a palette. So any that differ are painted into the tiles."""

    def __init__(self, atlas: Atlas) -> None:
        self.slots = [slot for slot in SLOTS if slot in atlas.encodings]
        uses = [use for _, use in atlas.uses()]
        self.paints_metal_rough = METAL_ROUGH in self.slots and len({use.metal_rough for use in uses}) > 1
        emissions = [use.emission for use in uses if any(use.emission)] if EMISSIVE in self.slots else []
        self.emission = np.max([*emissions, (0, 0, 0)], axis=0)  # the material's factor, which the tiles dim
        self.distinct = list(dict.fromkeys(self.of(member, use) for member, use in atlas.uses()))

        # An image that slots shared stays shared: each slot samples the image of the first with the same picture.
        pictures = [[self.fill(tile, slot) for tile in self.distinct] for slot in self.slots]
        first_alike = [self.slots[pictures.index(picture)] for picture in pictures]
        self.image_slot = dict(zip(self.slots, first_alike, strict=True))
        self.painted_slots = list(dict.fromkeys(first_alike))

    def of(self, member: Member, use: MaterialUse) -> Tile:
        fills = tuple(Fill(member.images.get(slot), self._factor(use, slot)) for slot in self.slots)
        wrap = member.textures.sampling.wrap if member.textures else (REPEAT, REPEAT)
        return Tile(fills, member.crop, wrap)

    def fill(self, tile: Tile, slot: str) -> Fill:
        return tile.fills[self.slots.index(slot)]

    def _factor(self, use: MaterialUse, slot: str) -> tuple[float, ...]:
        if slot == METAL_ROUGH and self.paints_metal_rough:
            metallic, roughness = use.metal_rough
            return 1, roughness, metallic
        if slot == EMISSIVE:  # a channel that nothing emits stays white
            shares = np.divide(use.emission, self.emission, out=np.ones(3), where=self.emission > 0)
            return tuple(shares.tolist())
        return WHITE
