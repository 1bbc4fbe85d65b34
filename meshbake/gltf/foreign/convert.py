"""Builds a Document from what trimesh's parsers return.

trimesh's own export is not used: it writes file paths into extras, and turns every material into metal.
"""

import re
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from trimesh.exchange.ply import load_ply
from trimesh.exchange.stl import load_stl
from trimesh.geometry import triangulate_quads

from ...arrays import Array
from ...errors import MeshbakeError
from ..append import INDICES, VERTICES, add_accessor
from ..container import impostor
from ..document import Document
from ..formats import UINT, USHORT, VEC2, VEC3, Format, srgb_to_linear
from ..primitives import LINES, POINTS, TRIANGLES
from ..schema import Json
from ..sidefiles import SideFiles
from .materials import MaterialLibrary
from .wavefront import Part, obj_parts


def convert(path: Path, data: bytes, side_files: SideFiles) -> Document:
    kind = path.suffix[1:].upper()
    if cause := impostor(data):
        raise MeshbakeError(cause)
    document = Document({"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}, [])
    library, meshes = MaterialLibrary(document, side_files), dict[str, list[Json]]()
    try:
        for part in PARSERS[kind](data, library):
            if len(part.mesh.get("vertices", ())):
                primitive = _primitive(document, part) | {"material": library.index(part.material)}
                meshes.setdefault(part.name or path.stem, []).append(primitive)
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


def _stl_parts(data: bytes, _: MaterialLibrary) -> Iterable[Part]:
    loaded: Any = load_stl(BytesIO(data))
    return [Part(name, "", mesh) for name, mesh in loaded.get("geometry", {"": loaded}).items()]


def _ply_parts(data: bytes, library: MaterialLibrary) -> Iterable[Part]:
    mesh = load_ply(BytesIO(data), skip_materials=True, fix_texture=True)
    header = data.partition(b"end_header")[0].decode(errors="replace")
    declared = re.search(r"^element face\s+(\d+)", header, re.MULTILINE)
    if declared and len(mesh.get("faces", ())) < int(declared[1]):
        raise MeshbakeError("has fewer faces than its header says: it is cut off. Copy or export it again.")
    texture = re.search(r"^comment TextureFile\s+(.*\S)", header, re.MULTILINE | re.IGNORECASE)
    if texture:
        library.load(f"newmtl texture\nmap_Kd {texture[1]}", "")
    return [Part("", "texture" if texture else "", mesh)]


PARSERS: dict[str, Callable[[bytes, MaterialLibrary], Iterable[Part]]] = {
    "OBJ": obj_parts,
    "PLY": _ply_parts,
    "STL": _stl_parts,
}


def _primitive(document: Document, part: Part) -> Json:
    mesh = part.mesh
    columns: dict[str, Array] = {"POSITION": np.asarray(mesh["vertices"], np.float32)}
    if len(normals := _given(mesh, "vertex_normals")) == len(columns["POSITION"]):
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        if lengths.any():
            columns["NORMAL"] = normals / np.where(lengths > 0, lengths, 1)
    if (uv := getattr(mesh.get("visual"), "uv", None)) is not None:
        columns["TEXCOORD_0"] = uv[:, :2] * [1, -1] + [0, 1]
    if len(colors := _given(mesh, "vertex_colors")) == len(columns["POSITION"]):
        columns["COLOR_0"] = _linear(colors)
    faces = _given(mesh, "faces")
    elements = triangulate_quads(faces) if len(faces) else np.arange(len(columns["POSITION"]))[:, None]
    if len(faces) and len(colors := _given(mesh, "face_colors")) == len(elements):
        columns = {name: values[elements.ravel()] for name, values in columns.items()}
        columns["COLOR_0"], elements = np.repeat(_linear(colors), 3, axis=0), np.arange(elements.size).reshape(-1, 3)
    mode = POINTS if not len(faces) else LINES if part.is_lines else TRIANGLES
    formats = {"TEXCOORD_0": VEC2, "COLOR_0": Format(USHORT, "VEC3", True)}
    attributes = {}
    for name, values in columns.items():
        form = formats.get(name, VEC3)
        attributes[name] = add_accessor(document, form.from_float(values), form, VERTICES, name == "POSITION")
    indices = elements[:, :2] if mode == LINES else elements
    return {
        "attributes": attributes,
        "indices": add_accessor(document, indices, Format(UINT, "SCALAR"), INDICES),
        "mode": mode,
    }


def _given(mesh: dict[str, Any], key: str) -> Array:
    return np.asarray(() if mesh.get(key) is None else mesh[key])


def _linear(colors: Array) -> Array:
    """These formats hold sRGB, as bytes or as fractions."""
    scale = 255 if colors.dtype.kind in "iu" or colors.max() > 1 else 1
    return srgb_to_linear(np.nan_to_num(colors[:, :3] / scale).clip(0, 1))
