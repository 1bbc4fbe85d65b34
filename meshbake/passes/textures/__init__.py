"""Scales textures down for `--texture-size`, and stores them in another format for `--texture-format`.

Each image that a remaining material samples is rewritten once, as suits what it holds: colour, normals or other data.
The passes decline for an image that cannot be decoded here, and for one that the new format would harm.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...gltf.allowances import ConvertTextures, ScaleTextures
from ...gltf.document import Document
from ...gltf.extensions import IMAGE_FORMATS, extension
from ...gltf.images import image_of, image_pixels, image_size
from ...gltf.samplers import NEAREST
from ...gltf.schema import Json
from ...gltf.texture_slots import FOREIGN, sampled_textures
from ...scene.images import (
    LARGEST_WEBP_OR_AVIF,
    add_image,
    can_rewrite,
    decode_image,
    encode_image,
    format_of,
    map_images,
    with_image,
)
from ...scene.materials import COLOR_SLOTS
from ...scene.table import Scene
from ...settings.units import format_bytes, number
from ...support.arrays import distinct
from .pixels import ImageUse, converted, scaled

# The slots whose alpha holds data, and those whose alpha is opacity.
ALPHA_DATA = ("specularTexture", "sheenRoughnessTexture", "specularGlossinessTexture", "diffuseTransmissionTexture")
OPACITY = ("baseColorTexture", "diffuseTexture")
# From an image's bytes, its use and its name in errors to its new bytes, or to None where it should stay.
Rewrite = Callable[[memoryview, ImageUse, str], bytes | None]


class Sampled(NamedTuple):
    """What the materials that remain sample."""

    use_of_image: dict[int, ImageUse]
    image_of_texture: dict[int, int]


def scale_textures(scene: Scene) -> Scene:
    longest = scene.options.texture_size
    if not longest:
        return scene

    def is_too_large(data: memoryview) -> bool:
        return max(image_size(data)) > longest

    def scale(data: memoryview, use: ImageUse, place: str) -> bytes:
        pixels = decode_image(data, place)
        return encode_image(scaled(pixels, longest, use), format_of(data))

    scene = scene.allowing(ScaleTextures(longest, option="texture_size"))
    return _rewrite_images(scene, "texture_size", is_too_large, scale)


def convert_textures(scene: Scene) -> Scene:
    wanted = scene.options.texture_format.upper()
    if wanted == "KEEP":
        return scene

    def has_other_format(data: memoryview) -> bool:
        return wanted not in format_of(data).upper()

    def convert(data: memoryview, use: ImageUse, place: str) -> bytes | None:
        if wanted in ("WEBP", "AVIF") and image_pixels(data) > LARGEST_WEBP_OR_AVIF:
            return None
        return converted(decode_image(data, place), wanted, use, len(data))

    scene = scene.allowing(ConvertTextures(option="texture_format"))
    return _rewrite_images(scene, "texture_format", has_other_format, convert)


def _rewrite_images(scene: Scene, option: str, is_due: Callable[[memoryview], bool], rewrite: Rewrite) -> Scene:
    sampled = _sampled(scene)
    old = {image: scene.assets.image_bytes(image) for image in sampled.use_of_image}
    due = [image for image, data in old.items() if is_due(data)]
    decodable = [image for image in due if can_rewrite(old[image])]

    def rewrite_one(image: int) -> bytes | None:
        return rewrite(old[image], sampled.use_of_image[image], f"images[{image}]")

    most_texels = max((image_pixels(old[image]) for image in decodable), default=0)
    rewritten = map_images(rewrite_one, decodable, most_texels)
    new = {image: data for image, data in zip(decodable, rewritten, strict=True) if data}

    before = format_bytes(sum(len(old[image]) for image in new))
    after = format_bytes(sum(len(data) for data in new.values()))
    text = f"{number(len(new), 'image')} went from {before} to {after}" if new else "no image changed"
    if unchanged := len(due) - len(new):
        text += f"; {unchanged:,} could not without harm, or cannot be decoded here"
    assets = _with_new_images(scene, new, sampled.image_of_texture)
    return replace(scene, assets=assets).with_loss(option, len(new), text)


def _with_new_images(scene: Scene, new: dict[int, bytes], image_of_texture: dict[int, int]) -> Document:
    """The scene's assets, in which these textures show the new bytes of their images."""
    assets = scene.assets.draft()
    # Beside an unknown extension nothing is ever removed, so an old image would stay in the file with the new one.
    to_overwrite = _unshared_images(assets, image_of_texture) if scene.keeps.unknown_extensions else set()
    new_index = {}
    for image, data in new.items():
        new_index[image] = add_image(assets, assets.json["images"][image], data)
        if image in to_overwrite:
            _move_last_image(assets, to=image)
            new_index[image] = image
    textures = assets.items("textures")
    for texture, image in image_of_texture.items():
        if image in new:
            textures[texture] = with_image(assets, textures[texture], new_index[image])
    return assets


def _unshared_images(assets: Document, image_of_texture: dict[int, int]) -> set[int]:
    """The images that only these textures show, and whose bytes are no other image's."""
    shown_elsewhere = set()
    for index, texture in enumerate(assets.items("textures")):
        if index not in image_of_texture:
            shown_elsewhere.add(texture.get("source"))
            shown_elsewhere.update(extension(texture, name).get("source") for name in IMAGE_FORMATS)
    views = [image["bufferView"] for image in assets.items("images")]
    users = Counter(views)
    return {image for image in image_of_texture.values() if image not in shown_elsewhere and users[views[image]] == 1}


def _move_last_image(assets: Document, to: int) -> None:
    """Puts the image that was just added, and its buffer view, in the places of an older one's."""
    images = assets.json["images"]
    views = assets.json["bufferViews"]
    view = images[to]["bufferView"]
    images[to] = images.pop() | {"bufferView": view}
    views[view] = views.pop()


def _sampled(scene: Scene) -> Sampled:
    json = scene.assets.json
    drawn = scene.draws.material[scene.draws.material >= 0]
    remaining = distinct(np.append(drawn, np.flatnonzero(scene.keeps.materials)))
    sampled = Sampled({}, {})
    for material in remaining.tolist():
        for slot, reference in sampled_textures(json, material):
            texture = json["textures"][reference["index"]]
            if (image := image_of(texture)) is None:
                continue
            sampler = json["samplers"][texture["sampler"]] if "sampler" in texture else {}
            use = _use_in_slot(json["materials"][material], slot, sampler)
            sampled.use_of_image[image] = use.joined(sampled.use_of_image.get(image, use))
            sampled.image_of_texture[reference["index"]] = image
    return sampled


def _use_in_slot(material: Json, slot: str, sampler: Json) -> ImageUse:
    return ImageUse(
        color=slot in COLOR_SLOTS,
        data=slot not in COLOR_SLOTS,
        normals=slot.lower().endswith("normaltexture"),
        opacity=slot in OPACITY and material.get("alphaMode", "OPAQUE") != "OPAQUE",
        alpha_data=slot in ALPHA_DATA or slot.startswith(FOREIGN),
        blocky=sampler.get("magFilter") == NEAREST,
    )
