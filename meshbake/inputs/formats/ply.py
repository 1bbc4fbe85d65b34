"""PLY files. trimesh parses the tables; its meshes are not used, since they lose normals and colours at UV seams."""

import re
import struct
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from trimesh.exchange.ply import load_ply

from ...errors import MeshbakeError
from ...gltf.container import CUT_OFF
from ...support.arrays import Array, ints
from .mtl import MaterialLibrary
from .parts import Part
from .polygons import triangulate

TYPES = ("char uchar short ushort int uint float double", "int8 uint8 int16 uint16 int32 uint32 float32 float64")
CODES = {name: code for names in TYPES for name, code in zip(names.split(), "bBhHiIfd", strict=True)}
TYPE = f"({'|'.join(CODES)}|u?int64)"
HEADER_LINE = re.compile(
    rf"|ply|PLY|(comment|obj_info|Created by).*|format \w+ \S+|element \S+ \d+|property (list {TYPE} )?{TYPE} \S+"
)
RGB = ("red", "green", "blue")
COLUMNS: dict[str, list[tuple[str, ...]]] = {
    "POSITION": [("x", "y", "z")],
    "NORMAL": [("nx", "ny", "nz")],
    "TEXCOORD_0": [("s", "t"), ("u", "v"), ("texture_u", "texture_v")],
    "COLOR_0": [RGB, ("diffuse_red", "diffuse_green", "diffuse_blue")],
}


class Element(NamedTuple):
    name: str
    rows: int
    properties: list[list[str]]  # [type, name], or ["list", type of the length, type, name]


def ply_parts(data: bytes, library: MaterialLibrary) -> list[Part]:
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", data)
    header = data[: end.start() if end else 80].decode("utf-8-sig", errors="replace")
    if not header.lstrip().lower().startswith("ply"):
        raise MeshbakeError("is not a PLY file. Export it again.")
    if not end:
        raise MeshbakeError(f"has no end_header: it {CUT_OFF}")
    lines = [line.split() for line in re.split(r"\r\n?|\n", header)]
    for number, words in enumerate(lines, 1):
        if not HEADER_LINE.fullmatch(" ".join(words)):
            raise MeshbakeError(f"line {number}: {' '.join(words)!r:.60} is no PLY header line. Mend or remove it.")
    tables = _tables([words for words in lines if words], data[end.end() :])
    textures = re.findall(r"(?im)^comment TextureFile[ \t]+(.*\S)", header)
    if len(textures) > 1:
        raise MeshbakeError("has several TextureFiles, and only one is read. Export it as OBJ or glTF.")
    if textures:
        library.load(f"newmtl texture\nmap_Kd {textures[0]}", "")
    if "vertex" not in tables:
        return []
    return [Part("", "texture" if textures else "", *_geometry(tables["vertex"], tables.get("face", {})))]


def _tables(header: list[list[str]], body: bytes) -> dict[str, dict[str, Any]]:
    """The columns of each element that has rows."""
    elements: list[Element] = []
    for key, *words in header:
        if key == "element":
            elements.append(Element(words[0], int(words[1]), []))
        elif key == "property":
            elements[-1].properties.append(words)
    elements = [element for element in elements if element.rows > 0 and element.properties]
    encoding = "".join(words[1] for words in header if words[0] == "format")
    if encoding != "ascii":
        try:
            return _parsed(elements, encoding, body)
        except ValueError:  # trimesh reads binary lists only if all have one length
            body = _as_text(elements, ">" if "big" in encoding else "<", body)
    if b"," in body:
        raise MeshbakeError("a number has a decimal comma. Export with a decimal point.")
    lines = [line for line in body.splitlines() if line.strip()]
    rows = sum(element.rows for element in elements)
    if len(lines) < rows:
        raise MeshbakeError(f"has {len(lines):,} of its {rows:,} rows: it {CUT_OFF}")
    _check_rows(elements, lines)
    return _parsed(elements, "ascii", b"\n".join(lines[:rows]))


def _check_rows(elements: list[Element], lines: list[bytes]) -> None:
    remaining = iter(lines)
    for element in elements:
        for row, line in zip(range(element.rows), remaining, strict=False):
            words, at = line.split(), 0
            for kind, *_ in element.properties:
                at += 1 + (int(words[at]) if kind == "list" and at < len(words) else 0)
            if at != len(words):
                raise MeshbakeError(f"{element.name:.40} {row}: has {len(words)} of {at} values. Export it again.")


def _parsed(elements: list[Element], encoding: str, body: bytes) -> dict[str, dict[str, Any]]:
    header = ["ply", f"format {encoding} 1.0"]
    for index, element in enumerate(elements):  # under names that trimesh builds no mesh from
        header += [f"element {index} {element.rows}", *(" ".join(["property", *p]) for p in element.properties)]
    loaded: Any = load_ply(BytesIO("\n".join([*header, "end_header\n"]).encode() + body), skip_materials=True)
    raw = loaded["metadata"]["_ply_raw"]
    if [len(table["properties"]) for table in raw.values()] != [len(element.properties) for element in elements]:
        raise ValueError("a list is missing")
    tables: dict[str, dict[str, Any]] = {}
    for element, table in zip(elements, raw.values(), strict=True):
        tables[element.name] = columns = {name: table["data"][name] for *_, name in element.properties}
        for name, column in columns.items():
            if column.dtype.names and np.ptp(column["f0"]):
                raise ValueError("the lists differ in length")
            column = column["f1"] if column.dtype.names else column
            columns[name] = column if column.dtype == object else column.reshape(element.rows, -1)
    return tables


def _as_text(elements: list[Element], order: str, body: bytes) -> bytes:
    stream = BytesIO(body)

    def take(kind: str, count: int = 1) -> tuple[Any, ...]:
        layout = struct.Struct(f"{order}{count}{CODES[kind]}")
        if stream.tell() + layout.size > len(body):
            raise MeshbakeError(f"has fewer bytes than its header says: it {CUT_OFF}")
        return layout.unpack(stream.read(layout.size))

    lines = []
    for element in elements:
        for _ in range(element.rows):
            row: list[Any] = []
            for words in element.properties:
                row += take(words[words[0] == "list"])
                row += take(words[2], row[-1]) if words[0] == "list" else ()
            lines.append(" ".join(map(str, row)))
    return "\n".join(lines).encode()


def _columns(table: dict[str, Any]) -> dict[str, Array]:
    spellings = [(name, keys) for name, choices in COLUMNS.items() for keys in choices if table.keys() >= set(keys)]
    return {name: np.column_stack([table[key] for key in keys]) for name, keys in spellings}


def _end_to_end(lists: Array) -> Array:
    return np.concatenate(list(lists)) if lists.dtype == object else lists.ravel()


def _geometry(vertices: dict[str, Any], faces: dict[str, Any]) -> tuple[dict[str, Array], Array]:
    columns = _columns(vertices)
    if "POSITION" not in columns:
        raise MeshbakeError("its vertices have no x, y and z. Export it again.")
    size = len(columns["POSITION"])
    if not faces:
        return columns, np.arange(size)[:, None]
    if (lists := faces.get("vertex_indices", faces.get("vertex_index"))) is None:
        raise MeshbakeError("its faces have no vertex_indices. Export it again.")
    corners = _end_to_end(lists).astype(np.int64)
    counts = ints(map(len, lists))
    for index in corners[(corners < 0) | (corners >= size)][:1]:
        raise MeshbakeError(f"a face uses vertex {index}, and there are {size:,}. Export it again.")
    triangles, _ = triangulate(columns["POSITION"][corners].astype(float), counts)
    per_corner = {name: np.repeat(values, counts, axis=0) for name, values in _columns(faces).items()}
    if "texcoord" in faces:
        per_corner["TEXCOORD_0"] = _end_to_end(faces["texcoord"]).reshape(len(corners), 2)
    if not per_corner:
        return columns, corners[triangles]
    return per_corner | {name: values[corners] for name, values in columns.items()}, triangles
