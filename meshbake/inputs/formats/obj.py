"""OBJ files.

trimesh's reader is not used: it counts negative indices from the end of the file, drops lines and points, misreads
faces that mix forms of corners, and passes over indices that are out of range.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...errors import MeshbakeError
from ...support.arrays import Array, group, intern, ints, members, owners
from .imported import ImportedMesh
from .mtl import MaterialLibrary
from .polygons import triangulate

ATTRIBUTES = {"v": "POSITION", "vt": "TEXCOORD_0", "vn": "NORMAL"}  # in the order in which a corner names them
FEWEST_CORNERS = {"p": 1, "l": 2, "f": 3}
CONTEXT_FIELDS = {"o": "object", "g": "group", "usemtl": "material"}
WHITE = [1.0, 1.0, 1.0]
LONGEST_INDEX = 11  # digits. More would not fit an integer

VertexLists = dict[str, list[list[float]]]  # by the keys of ATTRIBUTES


class Context(NamedTuple):
    """The statements that hold for the elements after them."""

    object: str = ""
    group: str = ""
    material: str = ""


class Form(NamedTuple):
    """Elements of one form can share a primitive."""

    corners: int  # of a point, a line or a triangle
    lists: tuple[str, ...]  # those that each corner names: `1//2` is ("v", "vn")


class Element(NamedTuple):
    context: Context
    line: int
    corners: list[str]


def read_obj(data: bytes, library: MaterialLibrary) -> list[ImportedMesh]:
    lists, by_form = _parse(data.decode("utf-8-sig", errors="replace"), library)
    if not by_form and lists["v"]:  # a point cloud
        by_form[Form(1, ("v",))] = [Element(Context(), 0, [str(index + 1)]) for index in range(len(lists["v"]))]
    if any(len(vertex) == 6 for vertex in lists["v"]):
        lists["v"] = [vertex if len(vertex) == 6 else vertex + WHITE for vertex in lists["v"]]
    tables = {key: np.array(rows) for key, rows in lists.items() if rows}
    found = [pair for form, elements in by_form.items() for pair in _meshes(form, elements, tables)]

    # An object of several groups is named by its groups.
    groups_in = Counter(name for name, _ in {(context.object, context.group) for context, _ in found})

    def name_of(context: Context) -> str:
        return (context.group or context.object) if groups_in[context.object] > 1 else (context.object or context.group)

    return [mesh._replace(name=name_of(context)) for context, mesh in found]


def _parse(text: str, library: MaterialLibrary) -> tuple[VertexLists, dict[Form, list[Element]]]:
    lists: VertexLists = {key: [] for key in ATTRIBUTES}
    by_form: dict[Form, list[Element]] = defaultdict(list)
    context = Context()
    for number, line in _statements(text):
        key, *words = line.partition("#")[0].split() or [""]
        if key in lists:
            lists[key].append(_numbers(key, words, number))
        elif key in FEWEST_CORNERS:
            if len(words) < FEWEST_CORNERS[key]:
                raise MeshbakeError(f"line {number}: has too few corners. If the file is cut off, copy it again.")
            corners = [_counted_from_start(word, lists) for word in words] if "-" in line else words
            by_form[_form(key, corners[0])] += [Element(context, number, each) for each in _elements(key, corners)]
        elif key in CONTEXT_FIELDS:
            name = " ".join(line.split()[1:])  # it may hold a #
            context = context._replace(**{CONTEXT_FIELDS[key]: name})
        elif key == "mtllib" and words:
            library.load_files(line.strip().removeprefix(key).strip(), f"line {number}")
    return lists, by_form


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Lines with their numbers, joined where one ends in a backslash."""
    begun: list[str] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        if line.endswith("\\") and not line.startswith("#"):
            begun.append(line[:-1])
        else:
            yield number, " ".join([*begun, line]) if begun else line
            begun = []


def _numbers(key: str, words: list[str], line: int) -> list[float]:
    """A position with its colour if it has one, a UV or a normal."""
    if key == "vt":
        words = [*words, "0"]  # V is optional
        width = 2
    else:
        width = 6 if key == "v" and len(words) >= 6 else 3
    try:
        numbers = [float(word) for word in words[:width]]
    except ValueError:
        if "," in "".join(words[:width]):
            raise MeshbakeError(f"line {line}: a number has a decimal comma. Export with a decimal point.") from None
        raise MeshbakeError(f"line {line}: is not numbers. Mend it.") from None
    if len(numbers) < width:
        raise MeshbakeError(f"line {line}: has too few numbers. If the file is cut off, copy it again.")
    return numbers


def _counted_from_start(corner: str, lists: VertexLists) -> str:
    """A negative index counts back from the last vertex so far."""
    indices = corner.split("/")
    for place, (index, key) in enumerate(zip(indices, ATTRIBUTES, strict=False)):
        if index.startswith("-") and index[1:].isdecimal():
            indices[place] = str(len(lists[key]) + 1 + int(index))
    return "/".join(indices)


def _form(key: str, corner: str) -> Form:
    named = [name for name, index in zip(ATTRIBUTES, corner.split("/"), strict=False) if index or name == "v"]
    return Form(FEWEST_CORNERS[key], tuple(named))


def _elements(key: str, corners: list[str]) -> list[list[str]]:
    if key == "p":
        return [[corner] for corner in corners]
    if key == "l":
        return [list(ends) for ends in pairwise(corners)]
    return [corners]


def _meshes(form: Form, elements: list[Element], tables: dict[str, Array]) -> Iterator[tuple[Context, ImportedMesh]]:
    counts = ints(len(element.corners) for element in elements)
    indices = _checked_indices(form, elements, counts, tables)
    context_ids, contexts = intern(element.context for element in elements)
    if form.corners == 3:
        corners, polygon = triangulate(tables["v"][indices["v"], :3], counts)
        context_ids = context_ids[polygon]
    else:
        corners = np.arange(counts.sum()).reshape(-1, form.corners)

    for context_id, own in members(context_ids):
        own_corners = corners[own].ravel()
        vertices = group(*(column[own_corners] for column in indices.values()))
        first_corners = own_corners[vertices.first]
        attributes = {ATTRIBUTES[key]: tables[key][column[first_corners]] for key, column in indices.items()}
        if attributes["POSITION"].shape[1] == 6:
            attributes["POSITION"], attributes["COLOR_0"] = np.hsplit(attributes["POSITION"], 2)
        context = contexts[context_id]
        yield context, ImportedMesh("", context.material, attributes, vertices.ids.reshape(-1, form.corners))


def _checked_indices(form: Form, elements: list[Element], counts: Array, tables: dict[str, Array]) -> dict[str, Array]:
    """For each list, the row that each corner names, from 0."""
    table = np.array([_indices(corner, len(form.lists)) for element in elements for corner in element.corners]) - 1
    # Some exporters name UVs or normals and write none.
    indices = {key: column for key, column in zip(form.lists, table.T, strict=True) if key == "v" or key in tables}
    is_missing = np.zeros(len(table), bool)
    for key, column in indices.items():
        is_missing |= (column < 0) | (column >= len(tables.get(key, ())))
    if is_missing.any():
        line = elements[owners(counts)[is_missing.argmax()]].line
        raise MeshbakeError(f"line {line}: a corner names a vertex, UV or normal that is not there. Export it again.")
    return indices


def _indices(corner: str, expected: int) -> list[int]:
    """Zeros, which name nothing, for a corner that is not of its element's form."""
    words = [word for word in corner.split("/") if word]
    is_valid = len(words) == expected and all(word.isdecimal() and len(word) <= LONGEST_INDEX for word in words)
    return [int(word) for word in words] if is_valid else [0] * expected
