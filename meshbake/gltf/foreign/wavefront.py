"""OBJ files, rewritten into the plain form that trimesh reads correctly."""

from io import StringIO
from itertools import pairwise
from typing import Any, NamedTuple

from trimesh.exchange.obj import load_obj

from ...errors import MeshbakeError
from .materials import MaterialLibrary

LISTS = ("v", "vt", "vn")


class Part(NamedTuple):
    name: str
    material: str
    mesh: dict[str, Any]  # as trimesh's parsers return it
    is_lines: bool = False  # each face is a line, with its second corner repeated


def obj_parts(data: bytes, library: MaterialLibrary) -> list[Part]:
    """trimesh counts negative indices from the end of the file, drops lines, and misreads faces that mix forms.

    So it is handed one object for each name, material and form of face, with absolute indices.
    """
    lists: dict[str, list[str]] = {key: [] for key in LISTS}
    faces: dict[tuple[str, str, bool, int, bool], list[str]] = {}
    name = group = material = ""
    text = data.decode("utf-8-sig", errors="replace").replace("\\\r\n", " ").replace("\\\n", " ")
    for number, line in enumerate(text.splitlines(), 1):
        key, *words = line.split() or [""]
        if key in lists:
            if "," in line:
                raise MeshbakeError(f"line {number}: a number has a decimal comma. Export with a decimal point.")
            lists[key].append(" ".join([key, *line.partition("#")[0].split()[1:]]))
        elif key in ("f", "l") and (words := line.partition("#")[0].split()[1:]):
            if "-" in line:
                words = [_absolute(word, lists) for word in words]
            form = words[0].count("/"), "//" in words[0]
            polygons = [[a, b, b] for a, b in pairwise(words)] if key == "l" else _fan(words)
            faces.setdefault((name or group, material, key == "l", *form), []).extend(map(" ".join, polygons))
        elif key == "o":
            name = " ".join(words)
        elif key == "g":
            group = " ".join(words)
        elif key == "usemtl":
            material = " ".join(words)
        elif key == "mtllib":
            library.load_files(line.strip()[len(key) :].strip(), f"line {number}")

    plain = [line for key in LISTS for line in lists[key]]
    plain += [f"o {index}\nf " + "\nf ".join(listed) for index, listed in enumerate(faces.values()) if listed]
    loaded = load_obj(StringIO("\n".join(plain)), skip_materials=True, split_objects=True, group_material=False)
    if "geometry" not in loaded:
        return [Part("", "", loaded)]
    found = [(key, loaded["geometry"][str(index)]) for index, key in enumerate(faces) if faces[key]]
    return [Part(name, material, mesh, is_lines) for (name, material, is_lines, _, _), mesh in found]


def _fan(corners: list[str]) -> list[list[str]]:
    return [[corners[0], b, c] for b, c in pairwise(corners[1:])]


def _absolute(corner: str, lists: dict[str, list[str]]) -> str:
    indices = zip(corner.split("/"), LISTS, strict=False)
    return "/".join(str(len(lists[key]) + 1 + int(i)) if i.startswith("-") else i for i, key in indices)
