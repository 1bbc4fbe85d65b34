"""Decodes and encodes the scene's images, and adds new ones."""

from collections.abc import Callable, Sequence
from importlib import import_module
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np

from ..errors import MeshbakeError
from ..gltf.document import Document
from ..gltf.extensions import IMAGE_FORMATS, without_extension
from ..gltf.images import KINDS, image_kind, is_cut_off, open_image
from ..gltf.schema import Json
from ..support.arrays import Array
from ..support.threads import Item, Outcome, in_threads

EXTENSION_OF_MIME_TYPE = {"image/webp": "EXT_texture_webp", "image/avif": "EXT_texture_avif"}
LOSSLESS_WEBP = "lossless WebP"
# Lossy formats get a quality at which a second encoding does not show.
ENCODINGS: dict[str, dict[str, Any]] = {
    "PNG": {"format": "PNG", "compress_level": 6},
    "JPEG": {"format": "JPEG", "quality": 95, "subsampling": 0},
    "WEBP": {"format": "WEBP", "quality": 95, "method": 2, "exact": True},
    LOSSLESS_WEBP: {"format": "WEBP", "lossless": True, "method": 2, "exact": True},
    "AVIF": {"format": "AVIF", "quality": 90, "subsampling": "4:4:4", "speed": 8, "max_threads": 1},
}
EXIF_ORIENTATION = 274
EIGHT_BIT_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")  # those of Pillow's modes that RGBA holds without loss
LARGEST_WEBP_OR_AVIF = 8192**2  # texels. Their codecs hold several copies of an image, which must fit in 4 GB
LONGEST_SIDE = 2**16  # so that a row is small
LARGEST_IN_THREADS = 4096**2  # texels. Several larger images at once may not fit in memory
BAND = 2**22  # texels that are worked on at once


class ImageEncoding(NamedTuple):
    """How an image is stored."""

    name: str  # a key of `ENCODINGS`
    tables: tuple[tuple[int, ...], ...] = ()  # JPEG's, for quantization
    subsampling: int = 0

    @property
    def is_lossy(self) -> bool:
        return self.name not in ("PNG", LOSSLESS_WEBP)


def format_of(data: memoryview) -> str:
    """A key of `ENCODINGS`, or nothing for a GPU format."""
    name = image_kind(data).plugin.upper()
    return LOSSLESS_WEBP if name == "WEBP" and b"VP8L" in bytes(data[:2048]) else name


def encoding_of(data: memoryview) -> ImageEncoding:
    if (name := format_of(data)) != "JPEG":
        return ImageEncoding(name)
    from PIL.JpegImagePlugin import get_sampling

    header: Any = open_image(data)
    tables = tuple(tuple(table) for _, table in sorted(header.quantization.items()))
    return ImageEncoding(name, tables, get_sampling(header))


def can_rewrite(data: memoryview, most_texels: float = np.inf) -> bool:
    """Whether an image can be decoded here, within the memory, to the picture that every engine shows."""
    if not format_of(data) or is_cut_off(data):
        return False
    header = open_image(data)
    if format_of(data) not in ("PNG", "JPEG"):
        most_texels = min(most_texels, LARGEST_WEBP_OR_AVIF)
    if header.width * header.height > most_texels or max(header.size) > LONGEST_SIDE:
        return False
    # Engines differ on an image that its EXIF data turns, as they do on one that is cut off.
    is_turned = "exif" in header.info and header.getexif().get(EXIF_ORIENTATION, 1) != 1
    return header.mode in EIGHT_BIT_MODES and not is_turned


def decode_image(data: memoryview, place: str) -> Array:
    """The pixels, as (height, width, 4) bytes. `place` names the image in an error."""
    try:
        image = open_image(data)
        pixels = np.empty((image.height, image.width, 4), np.uint8)
        # Band by band, since converting the whole would take three more copies of it.
        for top, bottom in bands(image.height, image.width):
            pixels[top:bottom] = np.asarray(image.crop((0, top, image.width, bottom)).convert("RGBA"))
        return pixels
    except (OSError, SyntaxError, ValueError, RuntimeError, EOFError) as error:
        raise MeshbakeError(f"{place} is a damaged image ({error}). Save it again.") from None


def bands(rows: int, texels_in_a_row: float) -> list[tuple[int, int]]:
    """The top and bottom of runs of rows that take little memory."""
    step = max(int(BAND / texels_in_a_row), 1)
    return [(top, min(top + step, rows)) for top in range(0, rows, step)]


def map_images(work: Callable[[Item], Outcome], jobs: Sequence[Item], most_texels: int) -> list[Outcome]:
    """Side by side, unless the images are so large that several would not fit in memory."""
    return in_threads(work, jobs) if most_texels <= LARGEST_IN_THREADS else list(map(work, jobs))


def encode_image(pixels: Array, encoding: str, **settings: Any) -> bytes:
    from PIL import Image

    settings = ENCODINGS[encoding] | settings
    for kind in KINDS:
        if kind.plugin.upper() == settings["format"]:  # loading the one plugin spares Pillow its search
            import_module(f"PIL.{kind.plugin}ImagePlugin")
    file = BytesIO()
    Image.fromarray(pixels).save(file, **settings)
    return file.getvalue()


def may_be_transparent(data: memoryview) -> bool:
    """Also true of an image that cannot be decoded here, or only slowly."""
    try:
        if not image_kind(data).plugin:
            return True
        header = open_image(data)
        if not header.has_transparency_data:
            return False
        if header.width * header.height > LARGEST_IN_THREADS:
            return True
        alpha = decode_image(data, "")[..., 3]
        return bool(alpha.min() < 255)
    except MeshbakeError:
        return True


def add_image(assets: Document, like: Json, data: bytes) -> int:
    """Adds an image with these bytes, and the other properties of `like`."""
    return assets.add("images", like | {"mimeType": image_kind(data).mime, "bufferView": assets.add_view(data)})


def with_image(assets: Document, texture: Json, image: int) -> Json:
    """The texture with this image and no other. An extension that its format needs is listed as required."""
    texture = {key: value for key, value in texture.items() if key != "source"}
    for name in IMAGE_FORMATS:
        texture = without_extension(texture, name)
    needed = EXTENSION_OF_MIME_TYPE.get(assets.json["images"][image]["mimeType"])
    if not needed:
        return texture | {"source": image}
    assets.json["extensionsRequired"] = [*assets.json.get("extensionsRequired", ()), needed]
    return texture | {"extensions": texture.get("extensions", {}) | {needed: {"source": image}}}


def add_texture(assets: Document, name: str, data: bytes, sampler: int) -> int:
    image = add_image(assets, {"name": name}, data)
    return assets.add("textures", with_image(assets, {"sampler": sampler}, image))
