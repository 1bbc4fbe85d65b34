"""Builds a Document from what the formats' readers return.

trimesh's own export is not used: it writes file paths into extras, and turns every material into metal.
"""

from pathlib import Path

import numpy as np

from ...errors import MeshbakeError
from ...gltf.append import INDICES, VERTICES, add_accessor
from ...gltf.container import impostor
from ...gltf.document import Document
from ...gltf.formats import UINT, USHORT, VEC2, VEC3, Format, srgb_to_linear
from ...gltf.primitives import LINES, POINTS, TRIANGLES
from ...gltf.schema import Json
from ...gltf.side_files import SideFiles
from ...support.arrays import Array
from .mtl import MaterialLibrary
from .obj import obj_parts
from .parts import Part
from .ply import ply_parts
from .stl import stl_parts

READERS = {"OBJ": obj_parts, "PLY": ply_parts, "STL": stl_parts}
MODES = {1: POINTS, 2: LINES, 3: TRIANGLES}
FORMATS = {"POSITION": VEC3, "NORMAL": VEC3, "TEXCOORD_0": VEC2, "COLOR_0": Format(USHORT, "VEC3", True)}


def convert(path: Path, data: bytes, side_files: SideFiles) -> Document:
    kind = path.suffix[1:].upper()
    stem = path.stem.encode(errors="replace").decode()
    if cause := impostor(data):
        raise MeshbakeError(cause)
    document = Document({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}, [])
    library = MaterialLibrary(document, side_files)
    meshes = dict[str, list[Json]]()
    try:
        for part in READERS[kind](data, library):
            if len(part.elements):
                primitive = _primitive(document, part) | {"material": library.index(part.material)}
                meshes.setdefault(part.name or stem, []).append(primitive)
    except (MeshbakeError, MemoryError):
        raise
    except Exception as error:  # trimesh lets through whatever its parsing ran into
        raise MeshbakeError(f"is not a readable {kind} file ({error!s:.100}). Export it again.") from None
    if not meshes:
        raise MeshbakeError(f"holds no {kind} geometry. Check the file, or export it again.")
    for name, primitives in meshes.items():
        node = {"name": name, "mesh": document.add("meshes", {"primitives": primitives})}
        document.json["scenes"][0]["nodes"].append(document.add("nodes", node))
    return document


def _primitive(document: Document, part: Part) -> Json:
    columns = {name: part.columns[name] for name in FORMATS if name in part.columns}
    if "NORMAL" in columns:
        lengths = np.linalg.norm(columns["NORMAL"], axis=1, keepdims=True)
        columns["NORMAL"] = columns["NORMAL"] / np.where(lengths > 0, lengths, 1)
        if not lengths.any():
            del columns["NORMAL"]
    if "TEXCOORD_0" in columns:
        columns["TEXCOORD_0"] = columns["TEXCOORD_0"] * [1, -1] + [0, 1]
    if "COLOR_0" in columns:
        columns["COLOR_0"] = _linear(columns["COLOR_0"])
    attributes = {
        name: add_accessor(document, FORMATS[name].from_float(values), FORMATS[name], VERTICES, name == "POSITION")
        for name, values in columns.items()
    }
    indices = add_accessor(document, part.elements.ravel(), Format(UINT, "SCALAR"), INDICES)
    return {"attributes": attributes, "indices": indices, "mode": MODES[part.elements.shape[1]]}


def _linear(colors: Array) -> Array:
    """These formats hold sRGB, as integers or as fractions."""
    is_bytes = colors.dtype.kind in "iu" or colors.max() > 2
    scale = 65535 if colors.dtype.str[1:] == "u2" else 255 if is_bytes else 1
    return srgb_to_linear(np.nan_to_num(colors / scale).clip(0, 1))
