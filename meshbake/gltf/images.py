"""What an image is, from its bytes."""

import re
import struct
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from ..errors import MeshbakeError
from . import limits
from .container import CUT_OFF, impostor
from .extensions import IMAGE_FORMATS, extension
from .schema import Json

if TYPE_CHECKING:
    from PIL.Image import Image


class ImageKind(NamedTuple):
    signature: bytes
    mime: str
    suffix: str
    plugin: str = ""  # Pillow's; the GPU formats have none, and give their size at `size_at`
    size_at: int = 0


KINDS = [
    ImageKind(rb"\x89PNG\r\n\x1a\n", "image/png", ".png", "Png"),
    ImageKind(rb"\xff\xd8\xff", "image/jpeg", ".jpg", "Jpeg"),
    ImageKind(rb"RIFF....WEBP", "image/webp", ".webp", "WebP"),
    ImageKind(rb"....ftyp.*avi[fs]", "image/avif", ".avif", "Avif"),
    ImageKind(rb"\xabKTX 20\xbb.{20}", "image/ktx2", ".ktx2", size_at=20),
    ImageKind(rb"DDS \x7c.{15}", "image/vnd-ms.dds", ".dds", size_at=12),
]


def known_kind(data: bytes | memoryview) -> ImageKind | None:
    return next((kind for kind in KINDS if re.match(kind.signature, bytes(data[:64]), re.DOTALL)), None)


def image_kind(data: bytes | memoryview, place: str = "image") -> ImageKind:
    if kind := known_kind(data):
        return kind
    cause = impostor(data) or "is no PNG, JPEG, WebP, AVIF or KTX2 image. Convert it to one, or mend its URI."
    raise MeshbakeError(f"{place} {cause}")


def open_image(data: bytes | memoryview) -> "Image":
    """Reads the header only. The plugin is called directly, since `Image.open` refuses sizes that GPUs take."""
    plugin = image_kind(data).plugin
    image: Image = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(BytesIO(data))
    return image


def image_pixels(data: bytes | memoryview, place: str = "image") -> int:
    width, height = image_size(data, place)
    return width * height


def image_size(data: bytes | memoryview, place: str = "image") -> tuple[int, int]:
    kind = image_kind(data, place)
    try:
        width, height = open_image(data).size if kind.plugin else struct.unpack_from("<II", data, kind.size_at)
    except (OSError, SyntaxError, ValueError, RuntimeError) as error:
        raise MeshbakeError(f"{place} is a damaged image ({error}). Save it again.") from None
    return int(width), int(height)


def check_image(data: bytes | memoryview, place: str) -> None:
    limits.IMAGE_PIXELS.check(image_pixels(data, place), place)
    if image_kind(data).plugin == "Png" and b"IEND" not in bytes(data[-12:]) and b"IEND" not in bytes(data):
        raise MeshbakeError(f"{place} {CUT_OFF}")


def image_of(texture: Json) -> int | None:
    """The image that a loader with every extension takes."""
    holders = (*(extension(texture, name) for name in IMAGE_FORMATS), texture)
    return next((holder["source"] for holder in holders if "source" in holder), None)
