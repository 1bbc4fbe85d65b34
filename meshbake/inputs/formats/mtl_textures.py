"""The maps of MTL materials as glTF textures."""

import re
import warnings
from io import BytesIO
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from PIL import Image

from ...errors import MeshbakeError
from ...gltf.container import impostor
from ...gltf.document import Document
from ...gltf.extensions import TRANSFORM
from ...gltf.images import check_image, known_kind, open_image
from ...gltf.samplers import CLAMP_TO_EDGE
from ...gltf.schema import Json
from ...gltf.side_files import SideFiles

OPTION = re.compile(r"-(\w+)((?:\s+(?:on|off|[-+.\d]+(?:e[-+]?\d+)?|[rgbmlz])(?=\s))+)\s+", re.IGNORECASE)
CONVERTED_FORMATS = ("BMP", "TGA", "TIFF", "GIF", "WEBP", "DDS")
BLUE_LEAD = 32  # of 255: a normal map is bluer than this on average, and a height map is grey


class Map(NamedTuple):
    file: str
    options: dict[str, list[str]]

    def numbers(self, option: str, *defaults: float) -> list[float]:
        """As many as there are defaults."""
        given = self.options.get(option, [])[: len(defaults)]
        values = np.array([*given, *defaults[len(given) :]], float)
        return [float(value) for value in np.nan_to_num(values, posinf=0, neginf=0)]


def parse_map(words: list[str], folder: str) -> Map:
    """From a statement such as `map_Kd -clamp on old wood.png`, less its keyword."""
    rest = " ".join(words)
    options = {}
    while option := OPTION.match(rest):
        options[option[1].lower()] = option[2].lower().split()
        rest = rest[option.end() :]
    is_absolute = ":" in rest  # a drive or a URL, which SideFiles judges as it stands
    return Map(rest if is_absolute else str(PurePosixPath(folder, rest.strip('"').replace("\\", "/"))), options)


class Textures:
    """Adds each image and texture to the document once."""

    def __init__(self, document: Document, side_files: SideFiles) -> None:
        self._document = document
        self._side_files = side_files
        self._bytes: dict[str, bytes] = {}
        self._images: dict[str, int] = {}
        self._textures: dict[tuple[str, bool], int] = {}  # by file, and whether it is clamped

    def texture_info(self, texture: Map) -> Json:
        info: Json = {"index": self._texture(texture.file, is_clamped=texture.options.get("clamp") == ["on"])}
        if texture.options.keys() & {"o", "s"}:
            u, v = texture.numbers("o", 0, 0)
            width, height = texture.numbers("s", 1, 1)
            info["extensions"] = {TRANSFORM: {"offset": [u, 1 - height - v], "scale": [width, height]}}  # V runs down
        return info

    def has_alpha(self, texture: Map) -> bool:
        return open_image(self._load(texture.file)).has_transparency_data

    def is_normal_map(self, texture: Map) -> bool:
        mean = open_image(self._load(texture.file)).convert("RGB").resize((1, 1), Image.Resampling.BOX)
        red, green, blue = np.asarray(mean, int)[0, 0]
        return bool(blue > max(red, green) + BLUE_LEAD)

    def _texture(self, file: str, is_clamped: bool) -> int:
        if (file, is_clamped) not in self._textures:
            texture = {"source": self._image(file)}
            if is_clamped:
                texture["sampler"] = self._document.add("samplers", {"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE})
            self._textures[file, is_clamped] = self._document.add("textures", texture)
        return self._textures[file, is_clamped]

    def _image(self, file: str) -> int:
        if file not in self._images:
            view = self._document.add_view(self._load(file))
            self._images[file] = self._document.add("images", {"name": PurePosixPath(file).name, "bufferView": view})
        return self._images[file]

    def _load(self, file: str) -> bytes:
        if file not in self._bytes:
            self._bytes[file] = _png_or_jpeg(self._side_files.load(file, "a texture"), f"a texture: {file!r:.200}")
        return self._bytes[file]


def _png_or_jpeg(data: bytes, place: str) -> bytes:
    if (kind := known_kind(data)) and kind.plugin in ("Png", "Jpeg"):
        check_image(data, place)
        return data
    png = BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of sizes that GPUs take
            image = Image.open(BytesIO(data), formats=CONVERTED_FORMATS)
            image.convert("RGBA" if image.has_transparency_data else "RGB").save(png, "PNG")
    except Image.DecompressionBombError:
        raise MeshbakeError(f"{place} is too large to convert. Scale it down, or save it as PNG.") from None
    except OSError:
        raise MeshbakeError(f"{place} {impostor(data) or 'is no image, or a damaged one. Save it as PNG.'}") from None
    return png.getvalue()
