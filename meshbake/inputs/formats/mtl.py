"""MTL materials as glTF materials."""

import re
import warnings
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from trimesh.exchange.obj import parse_mtl

from ...errors import MeshbakeError
from ...gltf.container import impostor
from ...gltf.document import Document
from ...gltf.extensions import TRANSFORM
from ...gltf.images import check_image, known_kind, open_image
from ...gltf.schema import Json
from ...gltf.side_files import SideFiles

OPTION = re.compile(r"-(\w+)((?:\s+(?:on|off|[-+.\d]+(?:e[-+]?\d+)?|[rgbmlz])(?=\s))+)\s+", re.IGNORECASE)
CLAMP_TO_EDGE = 33071
CONVERTED = ("BMP", "TGA", "TIFF", "GIF", "WEBP", "DDS")


class Map(NamedTuple):
    file: str
    options: dict[str, list[str]]


class MaterialLibrary:
    def __init__(self, document: Document, side_files: SideFiles) -> None:
        self._document = document
        self._side_files = side_files
        self._described: dict[str, tuple[dict[str, Any], str]] = {}
        self._materials: dict[str, int] = {}
        self._textures: dict[tuple[str, bool], int] = {}  # by file, and whether it is clamped
        self._image_ids: dict[str, int] = {}
        self._images: dict[str, bytes] = {}

    def load_files(self, names: str, place: str) -> None:
        """One name, which may hold spaces, or several that end in .mtl."""
        for name in re.split(r"(?i)(?<=\.mtl)\s+", names.strip('"')):
            data = self._side_files.load(name, f"{place}, mtllib")
            if data and (cause := impostor(data)):
                raise MeshbakeError(f"{place}, mtllib: {name!r:.200} {cause}")
            self.load(data.decode("utf-8-sig", errors="replace"), str(PurePosixPath(name.replace("\\", "/")).parent))

    def load(self, text: str, folder: str) -> None:
        # trimesh hides a failure to read a colour or an image, so those are checked here and renamed.
        text = re.sub(r"(?im)^([ \t]*(?:kd|ke|ns|d|tr|pr|pm)[ \t].*?)#.*", r"\1", text)
        if comma := re.search(r"(?im)^[ \t]*(kd|ke|ns|d|tr|pr|pm)[ \t].*,.*", text):
            raise MeshbakeError(f"the MTL line {comma[0].strip()!r:.60} has a decimal comma. Write a decimal point.")
        parsed: Any = parse_mtl(re.sub(r"(?im)^[ \t]*map_kd\b", "map_base", text))  # type: ignore[no-untyped-call]
        self._described |= {name: (fields, folder) for name, fields in parsed.items()}

    def index(self, name: str) -> int:
        if name not in self._materials:
            material = self._material(*self._described.get(name, ({}, "")))
            self._materials[name] = self._document.add("materials", ({"name": name} if name else {}) | material)
        return self._materials[name]

    def _material(self, fields: dict[str, Any], folder: str) -> Json:
        def numbers(key: str, default: float, size: int = 1) -> list[float]:
            values: list[float] = np.resize(np.array(fields.get(key, default), float), size).tolist()
            return values

        def unit(values: list[float]) -> list[float]:
            return [min(max(value, 0.0), 1.0) if value == value else 0.0 for value in values]

        (alpha,) = unit(numbers("d", 1 - numbers("tr", 0)[0]))
        roughness = 1 - unit([numbers("ns", 0)[0] / 1000])[0] ** 0.5  # the inverse of Blender's export
        pbr: Json = {
            "baseColorFactor": [*([1.0] * 3 if "map_base" in fields else unit(numbers("kd", 1, 3))), alpha],
            "metallicFactor": unit(numbers("pm", 0))[0],
            "roughnessFactor": unit(numbers("pr", roughness))[0],
        }
        material: Json = {"pbrMetallicRoughness": pbr, "emissiveFactor": unit(numbers("ke", "map_ke" in fields, 3))}
        if alpha < 1:
            material["alphaMode"] = "BLEND"
        if "map_base" in fields:
            base = _map(fields["map_base"], folder)
            pbr["baseColorTexture"] = self._use(base)
            if alpha == 1 and "map_d" in fields and open_image(self._image(base.file)).has_transparency_data:
                material["alphaMode"] = "MASK"
        if "map_ke" in fields:
            material["emissiveTexture"] = self._use(_map(fields["map_ke"], folder))
        if words := next((fields[key] for key in ("norm", "map_bump", "bump") if key in fields), None):
            bump = _map(words, folder)
            mean = open_image(self._image(bump.file)).convert("RGB").resize((1, 1), Image.Resampling.BOX)
            red, green, blue = np.asarray(mean, int)[0, 0]
            if blue > max(red, green) + 32:  # a height map is grey, and glTF has no slot for it
                material["normalTexture"] = self._use(bump)
                if "bm" in bump.options:
                    material["normalTexture"]["scale"] = float(np.nan_to_num(float(bump.options["bm"][0])))
        return material

    def _use(self, texture: Map) -> Json:
        use: Json = {"index": self._texture(texture.file, texture.options.get("clamp") == ["on"])}
        if texture.options.keys() & {"o", "s"}:
            given = [*texture.options.get("o", ()), 0, 0][:2] + [*texture.options.get("s", ()), 1, 1][:2]
            u, v, width, height = np.nan_to_num(np.array(given, float), posinf=0, neginf=0).tolist()
            use["extensions"] = {TRANSFORM: {"offset": [u, 1 - height - v], "scale": [width, height]}}
        return use

    def _texture(self, file: str, is_clamped: bool) -> int:
        if file not in self._image_ids:
            view = self._document.add_view(self._image(file))
            self._image_ids[file] = self._document.add("images", {"name": PurePosixPath(file).name, "bufferView": view})
        if (file, is_clamped) not in self._textures:
            texture = {"source": self._image_ids[file]}
            if is_clamped:
                texture["sampler"] = self._document.add("samplers", {"wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE})
            self._textures[file, is_clamped] = self._document.add("textures", texture)
        return self._textures[file, is_clamped]

    def _image(self, file: str) -> bytes:
        if file not in self._images:
            self._images[file] = _png_or_jpeg(self._side_files.load(file, "a texture"), f"a texture: {file!r:.200}")
        return self._images[file]


def _map(words: list[str], folder: str) -> Map:
    name = " ".join(words)
    options = {}
    while option := OPTION.match(name):
        options[option[1].lower()] = option[2].lower().split()
        name = name[option.end() :]
    return Map(name if ":" in name else str(PurePosixPath(folder, name.strip('"').replace("\\", "/"))), options)


def _png_or_jpeg(data: bytes, place: str) -> bytes:
    if (kind := known_kind(data)) and kind.plugin in ("Png", "Jpeg"):
        check_image(data, place)
        return data
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of sizes that GPUs take
            image = Image.open(BytesIO(data), formats=CONVERTED)
            image.convert("RGBA" if image.has_transparency_data else "RGB").save(png := BytesIO(), "PNG")
    except Image.DecompressionBombError:
        raise MeshbakeError(f"{place} is too large to convert. Scale it down, or save it as PNG.") from None
    except OSError:
        raise MeshbakeError(f"{place} {impostor(data) or 'is no image, or a damaged one. Save it as PNG.'}") from None
    return png.getvalue()
