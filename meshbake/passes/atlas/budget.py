"""Lays out and paints the sheets, and thins those that would bleed, or make texture memory or the file much larger."""

import math
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from ...gltf.images import image_of, image_pixels
from ...gltf.texture_slots import sampled_textures
from ...scene.images import map_images
from ...scene.table import Scene
from ...support.threads import Outcome
from .bleeding import bleeding_members
from .encode import Encoded, encode
from .layout import Layout
from .members import MOST_WIDENINGS, Member
from .paint import paint
from .sheets import LOSSY_FORMATS, Sheet, deal
from .sources import LARGEST_SOURCE
from .texels import Texels

# All atlases together may add this share of the scene's texels and of its file, or the small fixed amounts.
MORE_TEXELS = 0.4
FREE_TEXELS = 200_000
MORE_BYTES = 0.5
FREE_BYTES = 2**17
# Lossy images can grow many times over when they are stored again, so by default their own size limits an atlas.
MORE_THAN_LOSSY = 0.25
FREE_OVER_LOSSY = 2**12


def affordable(scene: Scene, sheets: list[Sheet]) -> Iterator[tuple[Sheet, Layout, dict[int, Encoded]]]:
    """Each sheet that is within the budget, with its layout and its encoded images. The best gain goes first."""
    if not sheets:
        return
    materials, rows = np.unique(scene.draws.material, return_counts=True)
    users: Counter[int] = Counter()
    for material, count in zip(materials.tolist(), rows.tolist(), strict=True):
        users.update(dict.fromkeys(_images(scene, material), count))
    files = {image: scene.assets.image_bytes(image) for image in users}
    texels = {image: image_pixels(data) for image, data in files.items()}
    texels_left = MORE_TEXELS * sum(texels.values()) + FREE_TEXELS
    bytes_left = MORE_BYTES * scene.graph.document.file_bytes + FREE_BYTES
    draw_price = scene.cost.download_per_draw if scene.cost.spare_draws else np.inf
    decoded = Texels(scene.assets, min(max(texels.values()), LARGEST_SOURCE))

    pending = sorted(sheets, key=lambda sheet: sheet.gain)
    while pending:
        sheet = pending.pop()
        leaving: Counter[int] = Counter()
        for look in (look for member in sheet.members for look in member.looks):
            leaving.update(dict.fromkeys(_images(scene, look.material), len(look.rows)))
        freed = [image for image, count in leaving.items() if count == users[image]]
        layout = Layout(sheet, scene.options.longest_atlas)
        more_texels = np.inf if layout.size is None else layout.size.prod() * len(set(layout.distinct_slots()))
        more_texels -= sum(texels[image] for image in freed)
        if more_texels > texels_left:
            cheapest = np.argsort(list(map(_added_texels, sheet.members)), kind="stable")[: len(sheet.members) * 7 // 8]
            pending += deal([sheet.members[at] for at in sorted(cheapest)], sheet.uv_set, scene.options)
            continue
        if bleeding := _bleeding(scene, sheet, layout, decoded):
            pending += deal(_widened(sheet.members, bleeding), sheet.uv_set, scene.options)
            continue
        images = _encoded(scene, sheet, layout, decoded)
        freed_bytes = sum(len(files[image]) for image in freed)
        more_bytes = sum(len(image.data) for image in images.values()) - freed_bytes
        is_unasked = sheet.has_lossy_sources and scene.options.texture_format not in LOSSY_FORMATS
        lossy_limit = MORE_THAN_LOSSY * freed_bytes + FREE_OVER_LOSSY if is_unasked else np.inf
        if more_bytes <= min(bytes_left, lossy_limit, draw_price * max(sheet.saved, 1)):
            users.subtract(leaving)
            texels_left = texels_left - more_texels
            bytes_left = bytes_left - more_bytes
            yield sheet, layout, images


def _bleeding(scene: Scene, sheet: Sheet, layout: Layout, texels: Texels) -> set[int]:
    def in_slot(at: int) -> set[int]:
        return bleeding_members(scene, sheet, layout, at, paint(scene, sheet, layout, at, texels), texels)

    return set().union(*_for_each_slot(sheet, layout, in_slot).values())


def _encoded(scene: Scene, sheet: Sheet, layout: Layout, texels: Texels) -> dict[int, Encoded]:
    def in_slot(at: int) -> Encoded:
        return encode(sheet, layout, at, paint(scene, sheet, layout, at, texels), scene.options.texture_format)

    return _for_each_slot(sheet, layout, in_slot)


def _for_each_slot(sheet: Sheet, layout: Layout, work: Callable[[int], Outcome]) -> dict[int, Outcome]:
    """Each canvas is painted when it is needed, since all of them at once may not fit in memory."""
    assert layout.size is not None
    sources = [math.prod(member.source.sampling.size) for member in sheet.members if member.source]
    slots = sorted(set(layout.distinct_slots()))
    return dict(zip(slots, map_images(work, slots, max(int(layout.size.prod()), *sources)), strict=True))


def _widened(members: list[Member], bleeding: set[int]) -> list[Member]:
    """Those that bleed get another try with wider gutters, until it is plain that this does not help."""
    changed = (member.widened() if place in bleeding else member for place, member in enumerate(members))
    return [member for member in changed if member.widenings <= MOST_WIDENINGS]


def _images(scene: Scene, material: int) -> list[int]:
    uses = sampled_textures(scene.assets.json, material) if material >= 0 else ()
    images = (image_of(scene.assets.json["textures"][use["index"]]) for _, use in uses)
    return [image for image in images if image is not None]


def _added_texels(member: Member) -> int:
    area = member.crop[2] * member.crop[3]
    if member.source is None:
        return area
    return area * len(member.source.images) - math.prod(member.source.sampling.size)
