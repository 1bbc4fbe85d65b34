"""Lays out and paints the sheets, and thins those that would make texture memory or the file much larger."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...batch.cost import LEAST_SAVING
from ...gltf.images import image_of, image_pixels
from ...gltf.slots import sampled_textures
from ...scene.table import Scene
from .layout import Layout
from .members import Member
from .paint import paint
from .sheets import Sheet, deal

# All atlases together may add this share of the scene's texels and of its file, or the small fixed amounts.
MORE_TEXELS, FREE_TEXELS = 0.4, 200_000
MORE_BYTES, FREE_BYTES = 0.5, 2**17


def affordable(scene: Scene, sheets: list[Sheet]) -> Iterator[tuple[Sheet, Layout, dict[int, bytes]]]:
    """Each sheet that is within the budget, with its layout and its encoded images. The best gain goes first."""
    if not sheets:
        return
    materials, rows = np.unique(scene.draws.material, return_counts=True)
    users: Counter[int] = Counter()
    for material, count in zip(materials.tolist(), rows.tolist(), strict=True):
        users.update(dict.fromkeys(_images(scene, material), count))
    files = {image: scene.assets.view_bytes(scene.assets.json["images"][image]["bufferView"]) for image in users}
    texels = {image: image_pixels(data) for image, data in files.items()}
    texels_left = MORE_TEXELS * sum(texels.values()) + FREE_TEXELS
    bytes_left = MORE_BYTES * scene.graph.document.file_bytes + FREE_BYTES
    draw_price = LEAST_SAVING if scene.options.is_compressing and scene.options.spare_draws else np.inf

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
        images = paint(scene, sheet, layout)
        more_bytes = sum(map(len, images.values())) - sum(len(files[image]) for image in freed)
        if more_bytes <= min(bytes_left, draw_price * max(sheet.saved, 1)):
            users.subtract(leaving)
            texels_left, bytes_left = texels_left - more_texels, bytes_left - more_bytes
            yield sheet, layout, images


def _images(scene: Scene, material: int) -> list[int]:
    uses = sampled_textures(scene.assets.json, material) if material >= 0 else ()
    images = (image_of(scene.assets.json["textures"][use["index"]]) for _, use in uses)
    return [image for image in images if image is not None]


def _added_texels(member: Member) -> int:
    area = member.crop[2] * member.crop[3]
    if member.source is None:
        return area
    return area * len(member.source.images) - math.prod(member.source.sampling.size)
