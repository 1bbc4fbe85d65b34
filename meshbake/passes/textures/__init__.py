"""Scales textures down, and stores them in another format."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...gltf.allowances import ConvertTextures, ScaleTextures
from ...gltf.document import Document
from ...gltf.extensions import IMAGE_FORMATS, extension
from ...gltf.images import image_of, image_pixels, image_size
from ...gltf.samplers import NEAREST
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
from .pixels import Use, converted, scaled

ALPHA_DATA = ("specularTexture", "sheenRoughnessTexture", "specularGlossinessTexture", "diffuseTransmissionTexture")
OPACITY = ("baseColorTexture", "diffuseTexture")
Rewrite = Callable[[memoryview, Use, str], bytes | None]


def scale_textures(scene: Scene) -> Scene:
    longest = scene.options.texture_size

    def rewrite(data: memoryview, use: Use, place: str) -> bytes | None:
        return encode_image(scaled(decode_image(data, place), longest, use), format_of(data))

    if not longest:
        return scene
    scene = scene.allowing(ScaleTextures(longest, option="texture_size"))
    return _rewritten(scene, "texture_size", lambda data: max(image_size(data)) > longest, rewrite)


def convert_textures(scene: Scene) -> Scene:
    wanted = scene.options.texture_format.upper()

    def rewrite(data: memoryview, use: Use, place: str) -> bytes | None:
        if wanted in ("WEBP", "AVIF") and image_pixels(data) > LARGEST_WEBP_OR_AVIF:
            return None
        return converted(decode_image(data, place), wanted, use, len(data))

    if wanted == "KEEP":
        return scene
    scene = scene.allowing(ConvertTextures(option="texture_format"))
    return _rewritten(scene, "texture_format", lambda data: wanted not in format_of(data).upper(), rewrite)


def _rewritten(scene: Scene, option: str, is_due: Callable[[memoryview], bool], rewrite: Rewrite) -> Scene:
    assets = scene.assets.draft()
    uses, textures = _uses(scene)
    files = {image: assets.image_bytes(image) for image in uses}
    due = [image for image, data in files.items() if is_due(data)]
    jobs = [image for image in due if can_rewrite(files[image])]
    largest = max((image_pixels(files[image]) for image in jobs), default=0)
    done = map_images(lambda image: rewrite(files[image], uses[image], f"images[{image}]"), jobs, largest)
    new = {image: data for image, data in zip(jobs, done, strict=True) if data}
    # Beside an unknown extension nothing is ever removed, so an old image would stay in the file with the new one.
    own = _unshared(assets, textures) if scene.keeps.unknown_extensions else set()
    added = {image: _stored(assets, image, data, image in own) for image, data in new.items()}
    for texture, image in textures.items():
        if image in added:
            assets.json["textures"][texture] = with_image(assets, assets.json["textures"][texture], added[image])
    before, after = (format_bytes(sum(len(each[image]) for image in new)) for each in (files, new))
    text = f"{number(len(new), 'image')} went from {before} to {after}" if new else "no image changed"
    if left := len(due) - len(new):
        text += f"; {left:,} could not without harm, or cannot be decoded here"
    return replace(scene, assets=assets).with_loss(option, len(new), text)


def _unshared(assets: Document, textures: dict[int, int]) -> set[int]:
    """The images that only these textures show, and whose bytes are no other image's."""
    others = [texture for index, texture in enumerate(assets.items("textures")) if index not in textures]
    shown = {holder.get("source") for each in others for holder in (each, *(extension(each, n) for n in IMAGE_FORMATS))}
    views = Counter(image["bufferView"] for image in assets.items("images"))
    return {image for image in set(textures.values()) - shown if views[assets.json["images"][image]["bufferView"]] == 1}


def _stored(assets: Document, image: int, data: bytes, in_place: bool) -> int:
    images = assets.json["images"]
    view = assets.json["images"][image]["bufferView"]
    added = add_image(assets, images[image], data)
    if not in_place:
        return added
    images[image] = images.pop() | {"bufferView": view}
    assets.json["bufferViews"][view] = assets.json["bufferViews"].pop()
    return image


def _uses(scene: Scene) -> tuple[dict[int, Use], dict[int, int]]:
    """What the materials that stay need of each image, and the image of each of their textures."""
    json = scene.assets.json
    used = scene.draws.material
    uses = dict[int, Use]()
    textures = dict[int, int]()
    for index in distinct(np.append(used[used >= 0], np.flatnonzero(scene.keeps.materials))).tolist():
        is_opaque = json["materials"][index].get("alphaMode", "OPAQUE") == "OPAQUE"
        for slot, reference in sampled_textures(json, index):
            texture = json["textures"][reference["index"]]
            if (image := image_of(texture)) is None:
                continue
            use = Use(
                color=slot in COLOR_SLOTS,
                data=slot not in COLOR_SLOTS,
                normals=slot.lower().endswith("normaltexture"),
                opacity=slot in OPACITY and not is_opaque,
                alpha_data=slot in ALPHA_DATA or slot.startswith(FOREIGN),
                blocky="sampler" in texture and json["samplers"][texture["sampler"]].get("magFilter") == NEAREST,
            )
            uses[image] = Use(*map(max, use, uses.get(image, use)))
            textures[reference["index"]] = image
    return uses, textures
