"""Every drawn copy of a primitive, in every scene."""

from typing import NamedTuple

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import INSTANCING, LOD, VISIBILITY, extension
from ...gltf.schema import Json
from ...support import limits
from ...support.arrays import Array, ints, lookup, mask, nearest, offsets, owners, runs
from .hierarchy import compose, mirrors
from .vertices import CORNERS_BY_MODE, Column, pooled

ELEMENTS = limits.Limit(12_000_000, "drawn triangles, lines and points to verify")
DEFAULT_PLACEMENT = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}


class Appearances(NamedTuple):
    """Each time that a node is shown."""

    node: Array
    scene: Array  # -1 for a lower level of detail, which is in no scene
    level: Array  # of detail


class DrawList:
    """Its arrays have a row for each draw, but for `in_use`, which marks nodes."""

    def __init__(self, document: Document) -> None:
        nodes = document.items("nodes")
        primitives = document.primitives
        extended = {index: node for index, node in enumerate(nodes) if "extensions" in node}
        instanced = {index: node for index, node in extended.items() if extension(node, INSTANCING)}
        instance_attributes = {index: extension(node, INSTANCING)["attributes"] for index, node in instanced.items()}
        copies = np.ones(len(nodes), int)
        for index, attributes in instance_attributes.items():
            copies[index] = document.accessors.count[next(iter(attributes.values()))]

        shown = _appearances(document)
        self.in_use = mask(len(nodes), shown.node)
        mesh = ints(node.get("mesh", -1) for node in nodes)[shown.node]
        primitive_counts = lookup(primitives.count_in_mesh, mesh, 0)
        limits.COPIES.check(float(copies[shown.node].astype(float) @ primitive_counts), "nodes")
        appearance = owners(primitive_counts)
        primitive = runs(lookup(primitives.first_in_mesh, mesh, 0), primitive_counts)
        repeats = copies[shown.node[appearance]] * (primitives.elements[primitive] > 0)
        ELEMENTS.check(float(repeats.astype(float) @ primitives.elements[primitive]), "meshes")

        appearance = np.repeat(appearance, repeats)
        self.node = shown.node[appearance]
        self.scene = shown.scene[appearance]
        self.level = shown.level[appearance]
        self.primitive = np.repeat(primitive, repeats)
        self.copy = runs(np.zeros_like(repeats), repeats)  # among the instances of its node
        self.corners = CORNERS_BY_MODE[primitives.mode[self.primitive]]
        hiding = [index for index, node in extended.items() if not extension(node, VISIBILITY).get("visible", True)]
        self.hidden = nearest(document.parents, mask(len(nodes), hiding))[self.node] >= 0

        self.columns = _instance_columns(document, instance_attributes)
        instances = np.flatnonzero(mask(len(nodes), list(instanced))[self.node])
        self.instance = np.zeros(len(self.node), int)  # into `placements`, whose first is the identity
        self.instance[instances] = np.arange(len(instances)) + 1
        placements = compose(*(self._take_placement(name, instances) for name in DEFAULT_PLACEMENT))
        self.placements = np.concatenate([np.eye(4)[None], placements])
        self.placement_mirrors = mirrors(self.placements)

    def __len__(self) -> int:
        return len(self.node)

    def _take_placement(self, name: str, draws: Array) -> Array:
        """The translation, rotation or scale of instances, which then no longer counts among their columns."""
        values = np.tile(np.array(DEFAULT_PLACEMENT[name], float), (len(draws), 1))
        column = self.columns.pop(name, None)
        if column and (is_given := column.has(self.node[draws])).any():
            given = draws[is_given]
            values[is_given] = column.read(self.node[given], self.copy[given, None])[:, 0]
        return values


def _instance_columns(document: Document, attributes_by_node: dict[int, Json]) -> dict[str, Column]:
    """The attributes of instances, whose owners are nodes."""
    columns = {}
    for name in sorted({name for attributes in attributes_by_node.values() for name in attributes}):
        accessor = np.full(len(document.parents), -1)
        accessor[list(attributes_by_node)] = [attributes.get(name, -1) for attributes in attributes_by_node.values()]
        columns[name] = pooled(document, name, accessor)
    return columns


def _appearances(document: Document) -> Appearances:
    parent = document.parents
    root_of = nearest(parent, parent < 0)
    roots = _shown_roots(document, root_of)
    tree_sizes = np.bincount(root_of, minlength=len(parent))
    counts = tree_sizes[roots.node]
    limits.COPIES.check(float(counts.sum()), "scenes")
    by_root = np.argsort(root_of, kind="stable")
    node = by_root[runs(offsets(tree_sizes)[roots.node], counts)]
    root = owners(counts)
    return Appearances(node, roots.scene[root], roots.level[root])


def _shown_roots(document: Document, root_of: Array) -> Appearances:
    """Those of each scene, and the lower levels of detail of the nodes in them."""
    parent = document.parents
    scenes = enumerate(document.items("scenes"))
    roots = [(root, scene, 0) for scene, item in scenes for root in item.get("nodes", ())]
    in_scene = mask(len(parent), [root for root, _, _ in roots])[root_of]
    for index, node in enumerate(document.items("nodes")):
        if "extensions" in node and in_scene[index]:
            lower = enumerate(extension(node, LOD).get("ids", ()), 1)
            roots += [(other, -1, level) for level, other in lower if parent[other] < 0 and not in_scene[other]]
    return Appearances(*np.array(roots, int).reshape(-1, 3).T)
