"""Every drawn copy of a primitive, in every scene."""

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import INSTANCING, LOD, VISIBILITY, extension
from ...support import limits
from ...support.arrays import Array, ints, lookup, mask, nearest, offsets, owners, runs
from .hierarchy import compose, mirrors
from .vertices import CORNERS_BY_MODE, Column, pooled

ELEMENTS = limits.Limit(12_000_000, "drawn triangles, lines and points to verify")
PLACEMENT = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}


class Draws:
    def __init__(self, document: Document) -> None:
        nodes = document.items("nodes")
        primitives = document.primitives
        extended = {index: node for index, node in enumerate(nodes) if "extensions" in node}
        instanced = {i: found["attributes"] for i, node in extended.items() if (found := extension(node, INSTANCING))}
        copies = np.ones(len(nodes), int)
        copies[list(instanced)] = [document.accessors.count[next(iter(a.values()))] for a in instanced.values()]
        mesh = ints(node.get("mesh", -1) for node in nodes)
        parts = lookup(primitives.count_in_mesh, mesh, 0)

        node, scene, level = _appearances(document)
        self.in_use = mask(len(nodes), node)
        limits.COPIES.check(float(copies[node].astype(float) @ parts[node]), "nodes")
        appearance = owners(parts[node])
        primitive = runs(lookup(primitives.first_in_mesh, mesh[node], 0), parts[node])
        repeats = copies[node[appearance]] * (primitives.elements[primitive] > 0)
        ELEMENTS.check(float(repeats.astype(float) @ primitives.elements[primitive]), "meshes")

        appearance = np.repeat(appearance, repeats)
        self.node = node[appearance]
        self.scene = scene[appearance]
        self.level = level[appearance]
        self.primitive = np.repeat(primitive, repeats)
        self.copy = runs(np.zeros_like(repeats), repeats)
        self.corners = CORNERS_BY_MODE[primitives.mode[self.primitive]]
        hiding = [i for i, item in extended.items() if not extension(item, VISIBILITY).get("visible", True)]
        self.hidden = nearest(document.parents, mask(len(nodes), hiding))[self.node] >= 0

        self.columns: dict[str, Column] = {}  # of instances, owned by nodes
        for name in sorted({name for attributes in instanced.values() for name in attributes}):
            accessor = np.full(len(nodes), -1)
            accessor[list(instanced)] = [attributes.get(name, -1) for attributes in instanced.values()]
            self.columns[name] = pooled(document, name, accessor)
        rows = np.flatnonzero(mask(len(nodes), list(instanced))[self.node])
        self.instance = np.zeros(len(self.node), int)  # into `placements`, whose first is the identity
        self.instance[rows] = np.arange(len(rows)) + 1
        self.placements = np.concatenate([np.eye(4)[None], compose(*(self._placing(n, rows) for n in PLACEMENT))])
        self.placement_mirrors = mirrors(self.placements)

    def _placing(self, name: str, rows: Array) -> Array:
        values = np.tile(np.array(PLACEMENT[name], float), (len(rows), 1))
        if (column := self.columns.pop(name, None)) and (given := column.has(self.node[rows])).any():
            values[given] = column.read(self.node[rows[given]], self.copy[rows[given], None])[:, 0]
        return values


def _appearances(document: Document) -> tuple[Array, Array, Array]:
    """Node, scene and level of detail of each time that a node is shown. Lower levels are in no scene: -1."""
    parent = document.parents
    tops = [(root, scene, 0) for scene, item in enumerate(document.items("scenes")) for root in item.get("nodes", ())]
    root_of = nearest(parent, parent < 0)
    in_scene = mask(len(parent), [root for root, _, _ in tops])[root_of]
    for index, node in enumerate(document.items("nodes")):
        if "extensions" in node and in_scene[index]:
            lower = enumerate(extension(node, LOD).get("ids", ()), 1)
            tops += [(other, -1, level) for level, other in lower if parent[other] < 0 and not in_scene[other]]
    root, scene, level = np.array(tops, int).reshape(-1, 3).T
    sizes = np.bincount(root_of, minlength=len(parent))
    limits.COPIES.check(float(sizes[root].sum()), "scenes")
    top = owners(sizes[root])
    return np.argsort(root_of, kind="stable")[runs(offsets(sizes)[root], sizes[root])], scene[top], level[top]
