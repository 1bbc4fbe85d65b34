"""Finds the nodes that a script reaches by their place in the file, without a name."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from ...scene.graph import Graph
from .children import ChildAccess
from .patterns import FEWEST_LETTERS

CHILDREN = rb"\.children(?:(?:\[|\.at\()(\d{1,3})[\])])?"
ROOTS = re.compile(rb"scene(?:s\[0\]|\.clone\(\w*\)|\))?" + CHILDREN)
DESTRUCTURED = re.compile(rb"\[([\w\s,]+)\] ?= ?[\w.]*$")  # const [floor, walls] = gltf.scene.children
OWNER = re.compile(rb"""(\w+)["'\])!?]*\.$""")  # of the scene: gltf, or fencesModel
SCENE_ALIAS = re.compile(rb"(\w{1,40}) ?= ?(?!this\.scene)[\w.(]{1,80}[.(]scene\b(?!\.(?!clone)|\w)")
RENAMED_SCENE = re.compile(rb"scene: ?(\w{1,40})[\w\s,:]{0,80}\}")
LOOP = re.compile(rb"\]?\.(?:forEach|map|length|slice)|\[[a-z]")
FOR_OF = re.compile(rb" of [^;\n]*$")
HANDED_ON = re.compile(rb"\]?[ \t]*[,;)\r\n]")
HANDED_ON_BY_INDEX = re.compile(rb"\[[a-z]\w*\] ?[,)]")  # wheels.push(scene.children[i])
PLACEMENT = re.compile(rb"\.(?:position|quaternion|rotation|scale|matrix|geometry|getWorld)")
# Babylon.js lists a file's meshes after a root of its own, and Bevy labels what is in a file by its index.
BY_INDEX = re.compile(
    rb"[mM]eshes\[[1-9]\d*\]|#(?:Mesh|Node|Material)[\d{]|GltfAssetLabel::(?:Mesh|Node|Material|Primitive)\b"
)
UNNAMED_MESH = re.compile(rb"mesh_(\d{1,6})")  # three.js names such a mesh after its index
MARKS = (b"eshes[", b"GltfAssetLabel", b".glb#", b".gltf#", b"mesh_")
MODEL_FILE = re.compile(rb"\.gl(?:b|tf)[\"'`#?]")
BYTES_BEFORE = 60
BYTES_OF_A_LOOP = 400


class Place(NamedTuple):
    offset: int
    text: str
    nodes: list[int]
    trees: list[int]
    is_loop: bool = False


def goes_by_place(code: bytes) -> bool:
    """A quick test, which holds of every script that `places_in` finds anything in."""
    return (b".children" in code and b"scene" in code) or any(mark in code for mark in MARKS)


def places_in(code: bytes, graph: Graph, file_name: str) -> Iterator[Place]:
    stem = PurePath(file_name).name.partition(".")[0].encode(errors="replace")
    names_file = bool(stem and re.search(re.escape(stem) + rb"[-.\w]{0,30}\.gl(?:b|tf)", code))
    if names_file and (found := BY_INDEX.search(code)):
        yield Place(found.start(), found[0].decode(), list(range(graph.size)), [])
    yield from _unnamed_meshes(code, graph)
    yield from _roots(code, graph, stem, names_file)


def _unnamed_meshes(code: bytes, graph: Graph) -> Iterator[Place]:
    """`nodes.mesh_3` needs that mesh, and those before it, to stay."""
    meshes = graph.document.items("meshes")
    uses = {int(found[1]): found for found in UNNAMED_MESH.finditer(code)}
    if unnamed := [mesh for mesh in uses if mesh < len(meshes) and not meshes[mesh].get("name")]:
        last = max(unnamed)
        users = np.flatnonzero((graph.mesh >= 0) & (graph.mesh <= last))
        yield Place(uses[last].start(), uses[last][0].decode(), users.tolist(), [])


def _roots(code: bytes, graph: Graph, stem: bytes, names_file: bool) -> Iterator[Place]:
    scenes = graph.document.items("scenes")
    roots = scenes[graph.document.json.get("scene", 0)].get("nodes", []) if scenes else []
    may_load_file = names_file or not MODEL_FILE.search(code) or b"}.gl" in code
    children = ChildAccess(code)
    for found in _uses_of_roots(code):
        before = code[max(found.start() - BYTES_BEFORE, 0) : found.start()]
        text = found[0].decode()
        destructured = DESTRUCTURED.search(before)
        if found[1] or destructured:  # that root, and those before it, must stay in their places
            number = destructured[1].count(b",") if destructured else int(found[1])
            goes_deeper = may_load_file and children.follows(*found.span())
            yield Place(found.start(), text, roots[: number + 1], roots[number : number + goes_deeper])
        elif _is_about_file(before, found[0], stem, names_file) and _takes_each_root(code, before, found.end()):
            yield Place(found.start(), text, roots, [], is_loop=True)


def _uses_of_roots(code: bytes) -> Iterator[re.Match[bytes]]:
    """`gltf.scene.children`, also after `model = gltf.scene`."""
    yield from ROOTS.finditer(code)
    ends = (found.end() + len(b".clone") for found in re.finditer(rb"[.(]scene\b", code))
    lines = (code[max(end - 2 * BYTES_BEFORE, 0) : end] for end in ends)
    aliases = {
        alias for line in lines for alias in SCENE_ALIAS.findall(line) if b"clone" in line or b"(scene" not in line
    }
    aliases = aliases.union(RENAMED_SCENE.findall(code)) - {b"scene"}
    if aliases:
        yield from re.finditer(rb"\b(?:%s)" % b"|".join(sorted(aliases)) + CHILDREN, code)


def _is_about_file(before: bytes, text: bytes, stem: bytes, names_file: bool) -> bool:
    """A script that names the file, or `fencesModel.scene` for fences.glb. The game's own scene has no such owner."""
    if not text.startswith(b"scene."):
        return names_file
    owner = OWNER.search(before)
    if not owner or owner[1] == b"this":
        return False
    letters = re.sub(rb"[\W_]", b"", stem.lower())
    return names_file or (len(letters) >= FEWEST_LETTERS and letters in owner[1].lower().replace(b"_", b""))


def _takes_each_root(code: bytes, before: bytes, end: int) -> bool:
    """A loop that only sets shadows or materials works on batches too, and a search by name is found as such."""
    if HANDED_ON_BY_INDEX.match(code, end):
        return True
    if LOOP.match(code, end) or FOR_OF.search(before):
        return bool(PLACEMENT.search(code, end, end + BYTES_OF_A_LOOP))
    return bool(HANDED_ON.match(code, end)) and b"add(..." not in before
