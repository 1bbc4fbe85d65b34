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
from .imported import ImportedMesh
from .mtl import MaterialLibrary
from .obj import read_obj
from .ply import read_ply
from .stl import read_stl

READERS = {"OBJ": read_obj, "PLY": read_ply, "STL": read_stl}
MODES = {1: POINTS, 2: LINES, 3: TRIANGLES}
FORMATS = {"POSITION": VEC3, "NORMAL": VEC3, "TEXCOORD_0": VEC2, "COLOR_0": Format(USHORT, "VEC3", True)}


def convert(path: Path, data: bytes, side_files: SideFiles) -> Document:
    """One node for each name in the file, with a primitive for each of its materials."""
    format_name = path.suffix[1:].upper()
    default_name = path.stem.encode(errors="replace").decode()
    if cause := impostor(data):
        raise MeshbakeError(cause)
    document = Document({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}, [])
    library = MaterialLibrary(document, side_files)
    primitives_by_name: dict[str, list[Json]] = {}
    try:
        for mesh in READERS[format_name](data, library):
            if len(mesh.elements):
                primitive = _primitive(document, mesh) | {"material": library.index(mesh.material)}
                primitives_by_name.setdefault(mesh.name or default_name, []).append(primitive)
    except (MeshbakeError, MemoryError):
        raise
    except Exception as error:  # trimesh lets through whatever its parsing ran into
        raise MeshbakeError(f"is not a readable {format_name} file ({error!s:.100}). Export it again.") from None
    if not primitives_by_name:
        raise MeshbakeError(f"holds no {format_name} geometry. Check the file, or export it again.")
    for name, primitives in primitives_by_name.items():
        node = {"name": name, "mesh": document.add("meshes", {"primitives": primitives})}
        document.json["scenes"][0]["nodes"].append(document.add("nodes", node))
    return document


def _primitive(document: Document, mesh: ImportedMesh) -> Json:
    attributes = {}
    for name, values in _gltf_attributes(mesh).items():
        form = FORMATS[name]
        attributes[name] = add_accessor(document, form.from_float(values), form, VERTICES, name == "POSITION")
    indices = add_accessor(document, mesh.elements.ravel(), Format(UINT, "SCALAR"), INDICES)
    return {"attributes": attributes, "indices": indices, "mode": MODES[mesh.elements.shape[1]]}


def _gltf_attributes(mesh: ImportedMesh) -> dict[str, Array]:
    """By glTF's conventions: unit normals, V running down, linear colours."""
    attributes = {name: mesh.attributes[name] for name in FORMATS if name in mesh.attributes}
    if "NORMAL" in attributes:
        lengths = np.linalg.norm(attributes["NORMAL"], axis=1, keepdims=True)
        attributes["NORMAL"] = attributes["NORMAL"] / np.where(lengths > 0, lengths, 1)
        if not lengths.any():
            del attributes["NORMAL"]
    if "TEXCOORD_0" in attributes:
        attributes["TEXCOORD_0"] = attributes["TEXCOORD_0"] * [1, -1] + [0, 1]
    if "COLOR_0" in attributes:
        srgb = np.nan_to_num(attributes["COLOR_0"] / _white_level(attributes["COLOR_0"]))
        attributes["COLOR_0"] = srgb_to_linear(srgb.clip(0, 1))
    return attributes


def _white_level(colors: Array) -> int:
    """These formats hold colours as 16 bits, as bytes, as bytes written like floats, or as fractions."""
    if colors.dtype.kind == "u" and colors.itemsize == 2:
        return 65535
    return 255 if colors.dtype.kind in "iu" or colors.max() > 2 else 1
