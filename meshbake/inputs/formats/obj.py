"""OBJ files, rewritten into the plain form that trimesh reads correctly.

trimesh counts negative indices from the end of the file, drops lines and points, misreads faces that mix forms, and
passes over indices that are out of range. So it is handed checked corners, one object for each form.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from io import StringIO
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from trimesh.exchange.obj import load_obj

from ...errors import MeshbakeError
from ...support.arrays import Array, intern, ints, members, offsets
from .mtl import MaterialLibrary
from .parts import Part
from .polygons import triangulate

LISTS = ("v", "vt", "vn")
CORNERS = {"p": 1, "l": 2, "f": 3}
Form = tuple[int, int, bool]  # the corners of an element, the slashes in a corner, and whether UVs are skipped


class Owner(NamedTuple):
    name: str = ""
    group: str = ""
    material: str = ""


class Element(NamedTuple):
    owner: Owner
    line: int
    corners: list[str]


def obj_parts(data: bytes, library: MaterialLibrary) -> list[Part]:
    lists: dict[str, list[str]] = {key: [] for key in LISTS}
    forms: dict[Form, list[Element]] = defaultdict(list)
    owner = Owner()
    for number, line in _statements(data.decode("utf-8-sig", errors="replace")):
        key, *words = line.partition("#")[0].split() or [""]
        if key in lists:
            lists[key].append(_numbers(key, words, number))
        elif key in CORNERS:
            if len(words) < CORNERS[key]:
                raise MeshbakeError(f"line {number}: has too few corners. If the file is cut off, copy it again.")
            words = [_absolute(word, lists) for word in words] if "-" in line else words
            pieces = [words] if key == "f" else pairwise(words) if key == "l" else zip(words)
            first = words[0].rstrip("/")
            form = CORNERS[key], first.count("/"), "//" in first
            forms[form] += [Element(owner, number, list(piece)) for piece in pieces]
        elif key in ("o", "g", "usemtl"):
            field = {"o": "name", "g": "group", "usemtl": "material"}[key]
            owner = owner._replace(**{field: " ".join(line.split()[1:])})
        elif key == "mtllib" and words:
            library.load_files(line.strip()[len(key) :].strip(), f"line {number}")

    if not forms and lists["v"]:  # a point cloud
        forms[1, 0, False] = [Element(owner, 0, [str(index + 1)]) for index in range(len(lists["v"]))]
    if any(row.count(" ") == 5 for row in lists["v"]):
        lists["v"] = [row if row.count(" ") == 5 else f"{row} 1 1 1" for row in lists["v"]]
    plain = [f"{key} {row}" for key in LISTS for row in lists[key]]
    for index, (form, elements) in enumerate(forms.items()):
        plain += [f"o {index}", *_faces(elements, form, lists)]
    loaded = load_obj(StringIO("\n".join(plain)), skip_materials=True, split_objects=True, group_material=False)
    found = [pair for i, form in enumerate(forms) for pair in _split(loaded["geometry"][str(i)], forms[form], form[0])]
    groups = Counter(name for name, _ in {owner[:2] for owner, _ in found})
    return [
        part._replace(name=(group or name) if groups[name] > 1 else (name or group)) for (name, group, _), part in found
    ]


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Lines with their numbers, joined where one ends in a backslash."""
    begun: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        if line.endswith("\\") and not line.startswith("#"):
            begun.append(line[:-1])
        else:
            yield number, " ".join([*begun, line]) if begun else line
            begun = []


def _numbers(key: str, words: list[str], line: int) -> str:
    """A position with its colour if it has one, a UV or a normal."""
    row = [*words, "0"][:2] if key == "vt" else words[: 6 if key == "v" and len(words) >= 6 else 3]
    try:
        if len([float(word) for word in row]) >= (2 if key == "vt" else 3):
            return " ".join(row)
        cause = "has too few numbers. If the file is cut off, copy it again."
    except ValueError:
        comma = "," in "".join(row)
        cause = "a number has a decimal comma. Export with a decimal point." if comma else "is not numbers. Mend it."
    raise MeshbakeError(f"line {line}: {cause}")


def _absolute(corner: str, lists: dict[str, list[str]]) -> str:
    indices = zip(corner.split("/"), LISTS, strict=False)
    return "/".join(
        str(len(lists[key]) + 1 + int(i)) if i[:1] == "-" and i[1:].isdecimal() else i for i, key in indices
    )


def _faces(elements: list[Element], form: Form, lists: dict[str, list[str]]) -> list[str]:
    """All corners end to end, three to a face. Some exporters name UVs or normals and write none."""
    _, slashes, skips_uv = form
    given = [key for key in LISTS[: slashes + 1] if not (skips_uv and key == "vt")]
    used = [key for key in given if key == "v" or lists[key]]
    rows = [[word for word in corner.split("/") if word] for element in elements for corner in element.corners]
    fits = [len(row) == len(given) and "".join(row).isdecimal() and max(map(len, row)) < 12 for row in rows]
    indices = np.array([row if fit else ["0"] * len(given) for row, fit in zip(rows, fits, strict=True)], np.int64)
    indices = indices[:, [given.index(key) for key in used]]
    for corner in np.flatnonzero(np.any((indices < 1) | (indices > [len(lists[key]) for key in used]), axis=1))[:1]:
        starts = offsets(ints(len(element.corners) for element in elements))
        line = elements[np.searchsorted(starts, corner, "right") - 1].line
        raise MeshbakeError(f"line {line}: a corner names a vertex, UV or normal that is not there. Export it again.")
    pattern = "/".join("%d" if key in used else "" for key in LISTS).rstrip("/")
    padded = np.resize(indices, (-(-len(indices) // 3), 3 * len(used)))
    return [f"f {pattern} {pattern} {pattern}" % tuple(face) for face in padded.tolist()]


def _split(mesh: dict[str, Any], elements: list[Element], width: int) -> Iterator[tuple[Owner, Part]]:
    given = {
        "POSITION": mesh["vertices"],
        "NORMAL": mesh.get("vertex_normals"),
        "TEXCOORD_0": getattr(mesh.get("visual"), "uv", None),
        "COLOR_0": mesh.get("vertex_colors"),
    }
    counts = ints(len(element.corners) for element in elements)
    corners: Array = mesh["faces"].ravel()[: counts.sum()]
    owner, owners = intern(element.owner for element in elements)
    if width == 3:
        triangles, polygon = triangulate(mesh["vertices"][corners], counts)
        corners = corners[triangles]
        owner = owner[polygon]
    for which, rows in members(owner):
        used, indices = np.unique(corners.reshape(-1, width)[rows], return_inverse=True)
        columns = {name: values[used] for name, values in given.items() if values is not None}
        yield owners[which], Part("", owners[which].material, columns, indices.reshape(-1, width))
