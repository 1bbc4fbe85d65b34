"""STL files, checked for what trimesh would pass over: it reads a cut-off file as far as it goes."""

import re
from io import BytesIO
from typing import Any

from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from ...errors import MeshbakeError
from ...gltf.container import CUT_OFF
from .imported import ImportedMesh
from .mtl import MaterialLibrary

HEADER_BYTES = 84
TRIANGLE_BYTES = 50


def read_stl(data: bytes, _: MaterialLibrary) -> list[ImportedMesh]:
    count = int.from_bytes(data[HEADER_BYTES - 4 : HEADER_BYTES], "little")
    size = HEADER_BYTES + count * TRIANGLE_BYTES
    loaded: Any
    if size <= len(data) < size + TRIANGLE_BYTES:
        loaded = load_stl_binary(BytesIO(data[:size]))
    elif b"\0" not in data[:HEADER_BYTES]:  # a binary header may begin with "solid" too, but its count holds a NUL
        loaded = load_stl_ascii(BytesIO(_plain_text(data).encode()))
    elif len(data) < size:
        raise MeshbakeError(f"has {len(data):,} of its {size:,} bytes: it {CUT_OFF}")
    else:
        raise MeshbakeError(f"holds more than the {count:,} triangles that its header counts. Export it again.")
    only_name = loaded.get("metadata", {}).get("name", "")
    meshes = loaded.get("geometry", {only_name: loaded})  # trimesh nests them only where there are several solids
    return [ImportedMesh(name, "", {"POSITION": mesh["vertices"]}, mesh["faces"]) for name, mesh in meshes.items()]


def _plain_text(data: bytes) -> str:
    text = "\n".join(data.decode("utf-8-sig", errors="replace").splitlines())
    if not re.match(r"(?i)\s*solid", text):
        raise MeshbakeError("is not an STL file. Export it again.")
    last_keyword = re.findall(r"(?im)^[ \t]*((?:end)?solid)", text)[-1]
    if last_keyword.lower() != "endsolid":
        raise MeshbakeError(f"has no endsolid: it {CUT_OFF}")
    if comma := re.search(r"(?im)^[ \t]*vertex\s.*,", text):
        line = text.count("\n", 0, comma.end()) + 1
        raise MeshbakeError(f"line {line}: a number has a decimal comma. Export with a decimal point.")
    return re.sub(r"(?im)^[ \t]*facet\b.*", "", text)  # normals go unused, and trimesh logs a traceback for odd ones
