"""MTL materials as glTF materials."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from ...errors import MeshbakeError
from ...gltf.container import impostor
from ...gltf.document import Document
from ...gltf.schema import Json
from ...gltf.side_files import SideFiles
from .mtl_textures import Map, Textures, parse_map

NUMERIC_KEYS = ("kd", "ke", "ns", "d", "tr", "pr", "pm")
BUMP_KEYS = ("norm", "map_bump", "bump")


class Description(NamedTuple):
    """What stands under one `newmtl`."""

    statements: dict[str, list[str]]  # by keyword, in lower case
    folder: str  # of the MTL file, where its maps are looked for

    def factors(self, key: str, default: float, size: int = 1, scale: float = 1) -> list[float]:
        """From 0 to 1. One number stands for all `size`."""
        values = np.array(self.statements.get(key) or default, float) / scale
        return [float(value) for value in np.resize(np.nan_to_num(values).clip(0, 1), size)]

    def factor(self, key: str, default: float, scale: float = 1) -> float:
        return self.factors(key, default, scale=scale)[0]

    def map(self, *keys: str) -> Map | None:
        """The first of these that is there."""
        words = next((self.statements[key] for key in keys if key in self.statements), None)
        return parse_map(words, self.folder) if words else None


class MaterialLibrary:
    """Reads MTL files, and adds each material to the document when it is first used."""

    def __init__(self, document: Document, side_files: SideFiles) -> None:
        self._document = document
        self._side_files = side_files
        self._textures = Textures(document, side_files)
        self._descriptions: dict[str, Description] = {}
        self._indices: dict[str, int] = {}

    def load_files(self, names: str, place: str) -> None:
        """One name, which may hold spaces, or several that end in .mtl."""
        for name in re.split(r"(?i)(?<=\.mtl)\s+", names.strip('"')):
            data = self._side_files.load(name, f"{place}, mtllib")
            if data and (cause := impostor(data)):
                raise MeshbakeError(f"{place}, mtllib: {name!r:.200} {cause}")
            folder = PurePosixPath(name.replace("\\", "/")).parent
            self.load(data.decode("utf-8-sig", errors="replace"), str(folder))

    def load(self, text: str, folder: str) -> None:
        statements: dict[str, list[str]] = {}
        for line in text.splitlines():
            keyword, *words = line.split() or [""]
            key = keyword.lower()
            if key == "newmtl":
                statements = {}
                self._descriptions[" ".join(words)] = Description(statements, folder)
            elif key in NUMERIC_KEYS:
                numbers = line.partition("#")[0]
                if "," in numbers:
                    raise MeshbakeError(
                        f"the MTL line {numbers.strip()!r:.60} has a decimal comma. Write a decimal point."
                    )
                statements[key] = numbers.split()[1:]
            elif words:
                statements[key] = words

    def index(self, name: str) -> int:
        if name not in self._indices:
            material = self._material(self._descriptions.get(name, Description({}, "")))
            self._indices[name] = self._document.add("materials", ({"name": name} if name else {}) | material)
        return self._indices[name]

    def _material(self, mtl: Description) -> Json:
        base_map = mtl.map("map_kd")
        emissive_map = mtl.map("map_ke")
        bump_map = mtl.map(*BUMP_KEYS)
        alpha = mtl.factor("d", 1 - mtl.factor("tr", 0))
        color = [1.0, 1.0, 1.0] if base_map else mtl.factors("kd", 1, size=3)
        roughness = 1 - mtl.factor("ns", 0, scale=1000) ** 0.5  # the inverse of Blender's export
        pbr: Json = {
            "baseColorFactor": [*color, alpha],
            "metallicFactor": mtl.factor("pm", 0),
            "roughnessFactor": mtl.factor("pr", roughness),
        }
        material: Json = {"pbrMetallicRoughness": pbr, "emissiveFactor": mtl.factors("ke", bool(emissive_map), size=3)}
        if alpha < 1:
            material["alphaMode"] = "BLEND"
        elif base_map and mtl.map("map_d") and self._textures.has_alpha(base_map):
            material["alphaMode"] = "MASK"
        if base_map:
            pbr["baseColorTexture"] = self._textures.texture_info(base_map)
        if emissive_map:
            material["emissiveTexture"] = self._textures.texture_info(emissive_map)
        if bump_map and self._textures.is_normal_map(bump_map):  # glTF has no slot for a height map
            material["normalTexture"] = self._textures.texture_info(bump_map)
            if "bm" in bump_map.options:
                (material["normalTexture"]["scale"],) = bump_map.numbers("bm", 1)
        return material
