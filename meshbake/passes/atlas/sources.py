"""What a material samples, if all of it can go into one place in an atlas."""

import math
from typing import NamedTuple

from ...gltf.document import Document
from ...gltf.extensions import IMAGE_FORMATS, TRANSFORM, extension
from ...gltf.images import image_of, image_size
from ...gltf.references import texture_uses
from ...gltf.schema import Json
from ...scene.color_spaces import DualUse
from ...scene.images import ImageEncoding, can_rewrite, encoding_of, format_of
from ...scene.materials import uv_set

BASE = "baseColorTexture"
METAL_ROUGH = "metallicRoughnessTexture"
EMISSIVE = "emissiveTexture"
NORMAL = "normalTexture"
OCCLUSION = "occlusionTexture"
SLOTS = (BASE, METAL_ROUGH, EMISSIVE, NORMAL, OCCLUSION)
NEAREST = 9728
LINEAR = 9729
TRILINEAR = 9987
CLAMP = 33071
MIRROR = 33648
REPEAT = 10497
LARGEST_SOURCE = 8192**2  # texels. An image is decoded whole, however little of it is used


class Sampling(NamedTuple):
    size: tuple[int, int]
    uv_set: int
    transform: tuple[float, ...]  # a 2 x 3 matrix, row by row
    wrap: tuple[int, int]
    filters: tuple[int, int]


class Source(NamedTuple):
    sampling: Sampling
    images: dict[str, int]  # by slot
    codecs: dict[str, ImageEncoding]


def find_source(assets: Document, material: Json) -> Source | None:
    """None unless every texture is in a core slot, can be decoded, and is sampled like the others."""
    images = {}
    codecs = {}
    samplings = set()
    for slot, use in texture_uses(material):
        texture = assets.json["textures"][use["index"]]
        image = image_of(texture)
        if slot not in SLOTS or image is None or not _is_plain(use, texture, assets.json["images"][image]):
            return None
        data = assets.image_bytes(image)
        if format_of(data) == "AVIF" or not can_rewrite(data, LARGEST_SOURCE):
            return None
        sampler = assets.json["samplers"][texture["sampler"]] if "sampler" in texture else {}
        wrap = sampler.get("wrapS", REPEAT), sampler.get("wrapT", REPEAT)
        filters = sampler.get("magFilter", LINEAR), sampler.get("minFilter", TRILINEAR)
        samplings.add(Sampling(image_size(data), uv_set(use), _transform(extension(use, TRANSFORM)), wrap, filters))
        images[slot] = image
        codecs[slot] = encoding_of(data)
    if len(samplings) != 1:
        return None
    sampling = samplings.pop()
    # Without tangents, three.js derives them from the UVs, and stretching or flipping those would bend the normals.
    bends = NORMAL in images and (len(set(sampling.size)) > 1 or MIRROR in sampling.wrap)
    return None if bends else Source(sampling, images, codecs)


def is_dual_use(material: Json, dual: DualUse) -> bool:
    return any(use["index"] in dual.all for _, use in texture_uses(material))


def stays_shared(assets: Document, material: Json, dual: DualUse) -> bool:
    """Whether slots that read one image as colour and as data are one texture in three.js, as they are in an atlas.

    It makes a texture of its own for another sampler, a transform, or a UV set other than the first.
    """
    uses = [use for _, use in texture_uses(material) if use["index"] in dual.all]
    if any(use["index"] in dual.across_materials or uv_set(use) or "extensions" in use for use in uses):
        return False
    textures = [assets.json["textures"][use["index"]] for use in uses]
    loaded = {(image_of(texture), texture.get("sampler")) for texture in textures}
    return len(loaded) == len({assets.json["images"][image]["bufferView"] for image, _ in loaded})


def _is_plain(use: Json, texture: Json, image: Json) -> bool:
    """One image with no fallback, and no data of anyone else's."""
    named = [*use.get("extensions", ()), *texture.get("extensions", ()), *image.get("extensions", ())]
    one_image = ("source" in texture) + sum(name in IMAGE_FORMATS for name in named) == 1
    has_extras = any(item.get("extras") for item in (use, texture, image))
    return one_image and not has_extras and set(named) <= {TRANSFORM, *IMAGE_FORMATS}


def _transform(stated: Json) -> tuple[float, ...]:
    (x, y) = stated.get("offset", (0, 0))
    (width, height) = stated.get("scale", (1, 1))
    cos = math.cos(stated.get("rotation", 0))
    sin = math.sin(stated.get("rotation", 0))
    if sin and width != height:  # three.js scales after it turns, and the specification before
        return (math.nan,) * 6
    return cos * width, sin * height, x, -sin * width, cos * height, y
