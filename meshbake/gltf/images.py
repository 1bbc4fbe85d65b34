"""What an image is, from its bytes."""

import math
import re
import struct
from importlib import import_module
from io import BytesIO
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import MeshbakeError
from ..support import limits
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
PNG_END = b"IEND"
KTX2_LEVEL_INDEX = 80  # its offset
DDS_HEADER_BYTES = 128
JPEG_END = b"\xff\xd9"


def known_kind(data: bytes | memoryview) -> ImageKind | None:
    start = bytes(data[:64])
    return next((kind for kind in KINDS if re.match(kind.signature, start, re.DOTALL)), None)


def image_kind(data: bytes | memoryview, place: str = "image") -> ImageKind:
    if kind := known_kind(data):
        return kind
    cause = impostor(data) or "is no PNG, JPEG, WebP, AVIF or KTX2 image. Convert it to one, or mend its URI."
    raise MeshbakeError(f"{place} {cause}")


def open_image(data: bytes | memoryview) -> "Image":
    """Reads the header only. The plugin is called directly, since `Image.open` refuses sizes that GPUs take."""
    plugin = image_kind(data).plugin
    module = import_module(f"PIL.{plugin}ImagePlugin")
    image: Image = getattr(module, f"{plugin}ImageFile")(BytesIO(data))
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
    if image_kind(data).plugin == "Png" and not _has_png_end(data):
        raise MeshbakeError(f"{place} {CUT_OFF}")


def _has_png_end(data: bytes | memoryview) -> bool:
    """It is the last chunk as a rule, which spares a copy and a search."""
    return PNG_END in bytes(data[-12:]) or PNG_END in bytes(data)


def is_cut_off(data: bytes | memoryview) -> bool:
    """Whether an image with a sound header ends early. Nothing is decoded. `check_image` refuses such a PNG."""
    finders = {".jpg": _jpeg_end, ".webp": _webp_end, ".avif": _avif_end, ".ktx2": _ktx2_end, ".dds": _dds_end}
    kind = known_kind(data)
    if kind is None or kind.suffix not in finders:
        return False
    try:
        return finders[kind.suffix](data) > len(data)
    except struct.error:
        return True


def _jpeg_end(data: bytes | memoryview) -> float:
    if data[-2:] == JPEG_END:
        return len(data)
    # Anything may follow the end, and a thumbnail before the scan has an end of its own.
    header: Any = open_image(data)
    found = re.compile(JPEG_END).search(data, header.fp.tell())
    return found.end() if found else math.inf


def _webp_end(data: bytes | memoryview) -> float:
    """The RIFF header states the size of what follows it."""
    return 8 + int.from_bytes(data[4:8], "little")


def _avif_end(data: bytes | memoryview) -> float:
    """That of the first box with picture data."""
    end = 0
    while True:
        size, name = struct.unpack_from(">I4s", data, end)
        if size == 1:  # it follows in 64 bits
            (size,) = struct.unpack_from(">Q", data, end + 8)
        end += size
        if name == b"mdat" or size < 8 or end >= len(data):  # a size of 0 is the rest of the file
            return int(end)


def _ktx2_end(data: bytes | memoryview) -> float:
    """The largest level is stored last, and comes first in the index."""
    offset, length = struct.unpack_from("<QQ", data, KTX2_LEVEL_INDEX)
    return int(offset + length)


def _dds_end(data: bytes | memoryview) -> float:
    """At the least: the header, and the largest level in the densest block format."""
    return DDS_HEADER_BYTES + image_pixels(data) // 2


def image_of(texture: Json) -> int | None:
    """The image that a loader with every extension takes."""
    holders = [extension(texture, name) for name in IMAGE_FORMATS] + [texture]
    return next((holder["source"] for holder in holders if "source" in holder), None)
