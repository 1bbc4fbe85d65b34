"""Packs and paints the atlases, and thins those that would bleed, or make texture memory or the file much larger."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ...gltf.images import image_of, image_pixels
from ...gltf.texture_slots import sampled_textures
from ...scene.images import map_images
from ...scene.table import Scene
from ...support.arrays import Array
from ...support.threads import Outcome
from .bleeding import bleeding_members
from .encode import EncodedImage, encode
from .grouping import LOSSY_FORMATS, Atlas, fill_atlases
from .members import Member
from .packing import Packing, pack_tiles
from .paint import paint
from .sources import LARGEST_SOURCE
from .texels import Texels

KEPT_SHARE = 7 / 8  # of the members of an atlas that is too large, for its next try
MOST_WIDENINGS = 4  # of a gutter: what still bleeds then is not helped by more


class PaintedAtlas(NamedTuple):
    packing: Packing
    images: dict[str, EncodedImage]  # by slot


class AtlasBudget:
    """What the atlases may still add. An image that loses its last row to an atlas is given back."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        materials, rows = np.unique(scene.draws.material, return_counts=True)
        self._image_rows = self._rows_by_image(zip(materials.tolist(), rows.tolist(), strict=True))
        self._texels = {image: image_pixels(scene.assets.image_bytes(image)) for image in self._image_rows}
        self.largest_image = max(self._texels.values())
        self._texels_left = scene.cost.atlas_texels.of(sum(self._texels.values()))
        self._bytes_left = scene.cost.atlas_file_bytes.of(scene.graph.document.file_bytes)

    def has_texels_for(self, packing: Packing) -> bool:
        return self._added_texels(packing) <= self._texels_left

    def try_to_pay_for(self, painted: PaintedAtlas) -> bool:
        """Takes the atlas out of the budget, unless its images are too large."""
        cost = self._scene.cost
        atlas = painted.packing.atlas
        freed_bytes = sum(len(self._scene.assets.image_bytes(image)) for image in self._freed_images(atlas))
        added_bytes = sum(len(image.data) for image in painted.images.values()) - freed_bytes
        if added_bytes > self._bytes_left or not cost.affords_download(added_bytes, atlas.draws_saved):
            return False
        if atlas.gain + cost.gain(stored_bytes=added_bytes) <= 0:
            return False
        may_lose_quality = self._scene.options.texture_format in LOSSY_FORMATS
        if atlas.has_lossy_sources and not may_lose_quality and added_bytes > cost.atlas_lossy_bytes.of(freed_bytes):
            return False
        self._bytes_left -= added_bytes
        self._texels_left -= self._added_texels(painted.packing)
        self._image_rows.subtract(self._leaving_rows(atlas))
        return True

    def _added_texels(self, packing: Packing) -> int:
        freed = sum(self._texels[image] for image in self._freed_images(packing.atlas))
        return packing.image_texels * len(packing.tiles.painted_slots) - freed

    def _freed_images(self, atlas: Atlas) -> list[int]:
        return [image for image, rows in self._leaving_rows(atlas).items() if rows == self._image_rows[image]]

    def _leaving_rows(self, atlas: Atlas) -> Counter[int]:
        return self._rows_by_image((use.material, len(use.rows)) for _, use in atlas.uses())

    def _rows_by_image(self, material_rows: Iterable[tuple[int, int]]) -> Counter[int]:
        """How many rows sample each image, from how many have each material."""
        counts: Counter[int] = Counter()
        for material, rows in material_rows:
            counts.update(dict.fromkeys(_sampled_images(self._scene, material), rows))
        return counts


def affordable_atlases(scene: Scene, atlases: list[Atlas]) -> list[PaintedAtlas]:
    """Those that are within the budget, whole or with fewer members. The best gain goes first."""
    if not atlases:
        return []
    budget = AtlasBudget(scene)
    texels = Texels(scene.assets, min(budget.largest_image, LARGEST_SOURCE))
    affordable = []
    pending = sorted(atlases, key=lambda atlas: atlas.gain)
    while pending:
        atlas = pending.pop()
        packing = pack_tiles(atlas, scene.options.longest_atlas)
        if packing is None or not budget.has_texels_for(packing):
            pending += fill_atlases(scene, _cheapest(atlas.members), atlas.uv_set)
        elif bleeding := _bleeding(scene, packing, texels):
            pending += fill_atlases(scene, _widened(atlas.members, bleeding), atlas.uv_set)
        elif budget.try_to_pay_for(painted := _painted(scene, packing, texels)):
            affordable.append(painted)
    return affordable


def _bleeding(scene: Scene, packing: Packing, texels: Texels) -> set[int]:
    """The places of the members that bleed in any slot."""
    by_slot = _for_each_canvas(
        scene, packing, texels, lambda slot, canvas: bleeding_members(scene, packing, slot, canvas, texels)
    )
    return set().union(*by_slot.values())


def _painted(scene: Scene, packing: Packing, texels: Texels) -> PaintedAtlas:
    texture_format = scene.options.texture_format
    images = _for_each_canvas(
        scene, packing, texels, lambda slot, canvas: encode(packing, slot, canvas, texture_format)
    )
    return PaintedAtlas(packing, images)


def _for_each_canvas(
    scene: Scene, packing: Packing, texels: Texels, work: Callable[[str, Array], Outcome]
) -> dict[str, Outcome]:
    """By slot. Each canvas is painted when it is needed, since all of them at once may not fit in memory."""
    slots = packing.tiles.painted_slots
    source_texels = [member.textures.image_texels for member in packing.atlas.members if member.textures]
    largest = max(packing.image_texels, *source_texels)
    outcomes = map_images(lambda slot: work(slot, paint(scene.assets, packing, slot, texels)), slots, largest)
    return dict(zip(slots, outcomes, strict=True))


def _cheapest(members: list[Member]) -> list[Member]:
    """Without those that add the most texels."""

    def added_texels(member: Member) -> int:
        if member.textures is None:
            return member.crop.area
        return member.crop.area * len(member.images) - member.textures.image_texels

    cheapest_first = np.argsort([added_texels(member) for member in members], kind="stable")
    kept = cheapest_first[: int(KEPT_SHARE * len(members))]
    return [members[place] for place in sorted(kept)]


def _widened(members: list[Member], bleeding: set[int]) -> list[Member]:
    """Those that bleed get another try with wider gutters, until it is plain that this does not help."""
    changed = [member.widened() if place in bleeding else member for place, member in enumerate(members)]
    return [member for member in changed if member.widenings <= MOST_WIDENINGS]


def _sampled_images(scene: Scene, material: int) -> list[int]:
    if material < 0:
        return []
    uses = sampled_textures(scene.assets.json, material)
    images = [image_of(scene.assets.json["textures"][use["index"]]) for _, use in uses]
    return [image for image in images if image is not None]
