"""What a material samples, if all of it can go into one place in an atlas."""

import math
from typing import NamedTuple

from ...gltf.document import Document
from ...gltf.extensions import IMAGE_FORMATS, TRANSFORM, extension
from ...gltf.images import image_of, image_size
from ...gltf.references import texture_uses
from ...gltf.samplers import LINEAR, LINEAR_MIPMAP_LINEAR, MIRRORED_REPEAT, REPEAT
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
LARGEST_SOURCE = 8192**2  # texels. An image is decoded whole, however little of it is used


class Filters(NamedTuple):
    magnify: int
    minify: int


class Sampling(NamedTuple):
    size: tuple[int, int]
    uv_set: int
    transform: tuple[float, ...]  # a 2 x 3 matrix, row by row
    wrap: tuple[int, int]
    filters: Filters


class SourceTextures(NamedTuple):
    """The textures of one material, which are all sampled alike."""

    sampling: Sampling
    images: dict[str, int]  # by slot
    encodings: dict[str, ImageEncoding]

    @property
    def image_texels(self) -> int:
        return math.prod(self.sampling.size)


def source_textures(assets: Document, material: Json, dual: DualUse) -> SourceTextures | None:
    """None unless every texture is in a core slot, can be decoded, and is sampled like the others."""
    if not _keeps_its_color_spaces(assets, material, dual):
        return None
    images = {}
    encodings = {}
    samplings = set()
    for slot, use in texture_uses(material):
        texture = assets.json["textures"][use["index"]]
        image = image_of(texture)
        if slot not in SLOTS or image is None or not _is_plain(use, texture, assets.json["images"][image]):
            return None
        data = assets.image_bytes(image)
        if format_of(data) == "AVIF" or not can_rewrite(data, LARGEST_SOURCE):
            return None
        samplings.add(_sampling(assets, use, texture, image_size(data)))
        images[slot] = image
        encodings[slot] = encoding_of(data)
    if len(samplings) != 1:
        return None
    (sampling,) = samplings
    width, height = sampling.size
    # Without tangents, three.js derives them from the UVs, and stretching or flipping those would bend the normals.
    if NORMAL in images and (width != height or MIRRORED_REPEAT in sampling.wrap):
        return None
    return SourceTextures(sampling, images, encodings)


def is_dual_use(material: Json, dual: DualUse) -> bool:
    """Whether it samples an image that is read both as colour and as data."""
    return any(use["index"] in dual.all for _, use in texture_uses(material))


def _keeps_its_color_spaces(assets: Document, material: Json, dual: DualUse) -> bool:
    """Whether slots that read one image as colour and as data are one texture in three.js, as they are in an atlas.

    It makes a texture of its own for another sampler, a transform, or a UV set other than the first.
    """
    uses = [use for _, use in texture_uses(material) if use["index"] in dual.all]
    if any(use["index"] in dual.across_materials or uv_set(use) or "extensions" in use for use in uses):
        return False
    textures = [assets.json["textures"][use["index"]] for use in uses]
    loaded = {(image_of(texture), texture.get("sampler")) for texture in textures}
    files = {assets.json["images"][image]["bufferView"] for image, _ in loaded}
    return len(loaded) == len(files)


def _is_plain(use: Json, texture: Json, image: Json) -> bool:
    """One image with no fallback, and no data of anyone else's."""
    items = (use, texture, image)
    extensions = [name for item in items for name in item.get("extensions", ())]
    image_count = ("source" in texture) + sum(name in IMAGE_FORMATS for name in extensions)
    has_extras = any(item.get("extras") for item in items)
    return image_count == 1 and not has_extras and set(extensions) <= {TRANSFORM, *IMAGE_FORMATS}


def _sampling(assets: Document, use: Json, texture: Json, size: tuple[int, int]) -> Sampling:
    sampler = assets.json["samplers"][texture["sampler"]] if "sampler" in texture else {}
    wrap = (sampler.get("wrapS", REPEAT), sampler.get("wrapT", REPEAT))
    filters = Filters(sampler.get("magFilter", LINEAR), sampler.get("minFilter", LINEAR_MIPMAP_LINEAR))
    return Sampling(size, uv_set(use), _uv_matrix(extension(use, TRANSFORM)), wrap, filters)


def _uv_matrix(transform: Json) -> tuple[float, ...]:
    """Of a KHR_texture_transform. All NaN where engines disagree on it, so that no UV fits a tile."""
    x, y = transform.get("offset", (0, 0))
    width, height = transform.get("scale", (1, 1))
    cos = math.cos(transform.get("rotation", 0))
    sin = math.sin(transform.get("rotation", 0))
    if sin and width != height:  # three.js scales after it turns, and the specification before
        return (math.nan,) * 6
    return cos * width, sin * height, x, -sin * width, cos * height, y
