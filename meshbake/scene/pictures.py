"""Decodes the scene's images, and adds new ones."""

from importlib import import_module
from io import BytesIO
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import MeshbakeError
from ..gltf.document import Document
from ..gltf.extensions import IMAGE_FORMATS, without_extension
from ..gltf.images import KINDS, image_kind, open_image
from ..gltf.schema import Json

EXTENSIONS = {"image/webp": "EXT_texture_webp", "image/avif": "EXT_texture_avif"}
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


def format_of(data: memoryview) -> str:
    """A key of `ENCODINGS`, or nothing for a GPU format."""
    name = image_kind(data).plugin.upper()
    return LOSSLESS_WEBP if name == "WEBP" and b"VP8L" in bytes(data[:2048]) else name


def can_rewrite(data: memoryview) -> bool:
    """Engines differ on an image that its EXIF data turns."""
    if not format_of(data):
        return False
    header = open_image(data)
    is_turned = "exif" in header.info and header.getexif().get(EXIF_ORIENTATION, 1) != 1
    return header.mode in ("1", "L", "LA", "P", "RGB", "RGBA") and not is_turned


def decode_image(data: memoryview, place: str) -> Array:
    """(height, width, 4) bytes."""
    try:
        return np.asarray(open_image(data).convert("RGBA"))
    except (OSError, SyntaxError, ValueError, RuntimeError, EOFError) as error:
        raise MeshbakeError(f"{place} is a damaged image ({error}). Save it again.") from None


def encode_image(pixels: Array, encoding: str, **settings: Any) -> bytes:
    from PIL import Image

    settings = ENCODINGS[encoding] | settings
    for kind in KINDS:
        if kind.plugin.upper() == settings["format"]:  # loading the one plugin spares Pillow its search
            import_module(f"PIL.{kind.plugin}ImagePlugin")
    Image.fromarray(pixels).save(file := BytesIO(), **settings)
    return file.getvalue()


def may_be_transparent(data: memoryview) -> bool:
    """Also true of an image that cannot be decoded here."""
    try:
        if not image_kind(data).plugin:
            return True
        return open_image(data).has_transparency_data and bool(decode_image(data, "")[..., 3].min() < 255)
    except MeshbakeError:
        return True


def add_image(assets: Document, like: Json, data: bytes) -> int:
    return assets.add("images", like | {"mimeType": image_kind(data).mime, "bufferView": assets.add_view(data)})


def showing(assets: Document, texture: Json, image: int) -> Json:
    """The texture with this image and no other."""
    texture = {key: value for key, value in texture.items() if key != "source"}
    for name in IMAGE_FORMATS:
        texture = without_extension(texture, name)
    if not (needed := EXTENSIONS.get(assets.json["images"][image]["mimeType"])):
        return texture | {"source": image}
    assets.json["extensionsRequired"] = [*assets.json.get("extensionsRequired", ()), needed]
    return texture | {"extensions": texture.get("extensions", {}) | {needed: {"source": image}}}


def add_texture(assets: Document, name: str, data: bytes, sampler: int) -> int:
    return assets.add("textures", showing(assets, {"sampler": sampler}, add_image(assets, {"name": name}, data)))
