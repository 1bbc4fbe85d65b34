"""Decodes the scene's images, and adds new ones."""

import numpy as np

from ..arrays import Array
from ..errors import MeshbakeError
from ..gltf.document import Document
from ..gltf.images import image_kind, open_image
from ..gltf.schema import Json

EXTENSIONS = {"image/webp": "EXT_texture_webp", "image/avif": "EXT_texture_avif"}


def decode_image(data: memoryview, place: str) -> Array:
    """(height, width, 4) bytes."""
    try:
        return np.asarray(open_image(data).convert("RGBA"))
    except (OSError, SyntaxError, ValueError, RuntimeError, EOFError) as error:
        raise MeshbakeError(f"{place} is a damaged image ({error}). Save it again.") from None


def may_be_transparent(data: memoryview) -> bool:
    """Also true of an image that cannot be decoded here."""
    try:
        if not image_kind(data).plugin:
            return True
        return open_image(data).has_transparency_data and bool(decode_image(data, "")[..., 3].min() < 255)
    except MeshbakeError:
        return True


def add_texture(assets: Document, name: str, data: bytes, sampler: int) -> int:
    mime = image_kind(data).mime
    source: Json = {
        "source": assets.add("images", {"name": name, "mimeType": mime, "bufferView": assets.add_view(data)})
    }
    if mime in EXTENSIONS:
        source = {"extensions": {EXTENSIONS[mime]: source}}
        assets.json["extensionsRequired"] = [*assets.json.get("extensionsRequired", ()), EXTENSIONS[mime]]
    return assets.add("textures", source | {"sampler": sampler})
