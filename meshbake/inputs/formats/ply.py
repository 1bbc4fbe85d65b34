"""PLY files. trimesh's meshes are not used, since they lose normals and colours at UV seams."""

import re

import numpy as np

from ...errors import MeshbakeError
from ...gltf.container import CUT_OFF
from ...support.arrays import Array, ints
from .imported import ImportedMesh
from .mtl import MaterialLibrary
from .ply_tables import STRUCT_CODES, Table, read_tables
from .polygons import triangulate

TYPE = f"({'|'.join(STRUCT_CODES)}|u?int64)"
HEADER_LINE = re.compile(
    rf"|ply|PLY|(comment|obj_info|Created by).*|format \w+ \S+|element \S+ \d+|property (list {TYPE} )?{TYPE} \S+"
)
SPELLINGS: dict[str, list[tuple[str, ...]]] = {
    "POSITION": [("x", "y", "z")],
    "NORMAL": [("nx", "ny", "nz")],
    "TEXCOORD_0": [("s", "t"), ("u", "v"), ("texture_u", "texture_v")],
    "COLOR_0": [("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue")],
}


def read_ply(data: bytes, library: MaterialLibrary) -> list[ImportedMesh]:
    header, body = _header_and_body(data)
    tables = read_tables(_checked_lines(header), body)
    material = _material(header, library)
    if "vertex" not in tables:
        return []
    attributes = _attributes(tables["vertex"])
    if "POSITION" not in attributes:
        raise MeshbakeError("its vertices have no x, y and z. Export it again.")
    points = ImportedMesh("", material, attributes, np.arange(len(attributes["POSITION"]))[:, None])
    return [_with_faces(points, tables["face"]) if "face" in tables else points]


def _header_and_body(data: bytes) -> tuple[str, bytes]:
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", data)
    header = data[: end.start() if end else 80].decode("utf-8-sig", errors="replace")
    if not header.lstrip().lower().startswith("ply"):
        raise MeshbakeError("is not a PLY file. Export it again.")
    if not end:
        raise MeshbakeError(f"has no end_header: it {CUT_OFF}")
    return header, data[end.end() :]


def _checked_lines(header: str) -> list[list[str]]:
    lines = [line.split() for line in re.split(r"\r\n?|\n", header)]
    for number, words in enumerate(lines, 1):
        if not HEADER_LINE.fullmatch(" ".join(words)):
            raise MeshbakeError(f"line {number}: {' '.join(words)!r:.60} is no PLY header line. Mend or remove it.")
    return [words for words in lines if words]


def _material(header: str, library: MaterialLibrary) -> str:
    textures = re.findall(r"(?im)^comment TextureFile[ \t]+(.*\S)", header)
    if not textures:
        return ""
    if len(textures) > 1:
        raise MeshbakeError("has several TextureFiles, and only one is read. Export it as OBJ or glTF.")
    library.load(f"newmtl texture\nmap_Kd {textures[0]}", "")
    return "texture"


def _attributes(table: Table) -> dict[str, Array]:
    return {
        name: np.column_stack([table[key] for key in keys])
        for name, spellings in SPELLINGS.items()
        for keys in spellings
        if table.keys() >= set(keys)
    }


def _with_faces(points: ImportedMesh, faces: Table) -> ImportedMesh:
    polygons = faces.get("vertex_indices", faces.get("vertex_index"))
    if polygons is None:
        raise MeshbakeError("its faces have no vertex_indices. Export it again.")
    corners = _end_to_end(polygons).astype(np.int64)
    counts = ints(map(len, polygons))
    positions = points.attributes["POSITION"]
    if len(missing := corners[(corners < 0) | (corners >= len(positions))]):
        raise MeshbakeError(f"a face uses vertex {missing[0]}, and there are {len(positions):,}. Export it again.")
    triangles = triangulate(positions[corners].astype(float), counts).corners

    of_corners = {name: np.repeat(values, counts, axis=0) for name, values in _attributes(faces).items()}
    if "texcoord" in faces:
        of_corners["TEXCOORD_0"] = _end_to_end(faces["texcoord"]).reshape(len(corners), 2)
    if not of_corners:
        return points._replace(elements=corners[triangles])
    of_corners |= {name: values[corners] for name, values in points.attributes.items()}
    return points._replace(attributes=of_corners, elements=triangles)


def _end_to_end(lists: Array) -> Array:
    return np.concatenate(list(lists)) if lists.dtype == object else lists.ravel()
