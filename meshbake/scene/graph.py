"""A document's nodes as columns, and which primitives they draw."""

from functools import cached_property
from typing import Any

import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, VARIANTS, VISIBILITY, extension
from ..support import limits
from ..support.arrays import Array, holding, intern, ints, lookup, mask, nearest, owners, picked, runs
from . import transforms


class Graph:
    """A *part* is one primitive on one node: `draw_node` and `draw_primitive` list them all, node by node."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.nodes = document.items("nodes")
        self.size = len(self.nodes)
        self.parent = document.parents
        self.mesh = ints(picked(self.nodes, "mesh", -1))
        self.extended = [index for index, node in enumerate(self.nodes) if "extensions" in node]
        # As they were before any were dropped: the part map is where dropped data can live on.
        self.source_extras = {index: node["extras"] for index, node in enumerate(self.nodes) if "extras" in node}

        self.instanced = self.with_extension(INSTANCING)
        self.copies = np.ones(self.size, np.int64)
        for index in np.flatnonzero(self.instanced).tolist():
            self.copies[index] = document.accessors.count[next(iter(self.instance_attributes(index).values()))]

        primitives = document.primitives
        counts = lookup(primitives.count_in_mesh, self.mesh, 0)
        drawn_copies = float(counts @ self.copies.clip(1).astype(float))
        limits.COPIES.check(drawn_copies, "nodes")
        limits.check_together(document.file_bytes, document.accessors.decoded_bytes, self.size, drawn_copies)
        self.draw_node = owners(counts)
        self.draw_primitive = runs(lookup(primitives.first_in_mesh, self.mesh, 0), counts)
        vertices = primitives.corners[self.draw_primitive].astype(float)
        limits.DRAWN_VERTICES.check(float(vertices @ self.copies[self.draw_node]), "nodes")
        self.scene_set, self.scene_sets = self._find_scene_sets()

    def having(self, key: str) -> Array:
        return holding(self.nodes, key)

    def with_extension(self, name: str) -> Array:
        return mask(self.size, [index for index in self.extended if name in self.nodes[index].get("extensions", ())])

    def instance_attributes(self, node: int) -> dict[str, int]:
        attributes: dict[str, int] = extension(self.nodes[node], INSTANCING)["attributes"]
        return attributes

    def marks(self, key: str) -> dict[int, Any]:
        """The nodes that have this key in their extras, with its value."""
        return {node: held[key] for node, held in self.source_extras.items() if isinstance(held, dict) and key in held}

    def below(self, marked: Array) -> Array:
        """The marked nodes and all their descendants."""
        return nearest(self.parent, marked) >= 0 if marked.any() else marked

    @cached_property
    def names(self) -> list[str]:
        """A node without a name goes by its mesh's, as in three.js."""
        meshes = self.document.items("meshes")
        return [n.get("name") or (meshes[n["mesh"]].get("name", "") if "mesh" in n else "") for n in self.nodes]

    def label(self, node: int) -> str:
        return self.names[node] or f"nodes[{node}]"

    def fits_limit(self, vertex_limit: float) -> Array:
        """Whether each primitive is within the vertex limit as it is."""
        fits: Array = self.document.primitives.vertices <= vertex_limit
        return fits

    @cached_property
    def has_variants(self) -> Array:
        """For each primitive."""
        return np.array(
            ["extensions" in p and VARIANTS in p["extensions"] for p in self.document.primitives.items], bool
        )

    @cached_property
    def local(self) -> Array:
        return transforms.local_matrices(self.nodes)

    @cached_property
    def world(self) -> Array:
        return transforms.relative_matrices(self.local, self.parent, np.zeros(self.size, bool))

    @cached_property
    def shown(self) -> Array:
        """Whether each node is visible in the default scene."""
        default = self.document.json.get("scene", 0)
        in_scene = np.array([default in scenes for scenes in self.scene_sets], bool)[self.scene_set]
        hidden = [i for i in self.extended if not extension(self.nodes[i], VISIBILITY).get("visible", True)]
        shown: Array = in_scene & ~self.below(mask(self.size, hidden))
        return shown

    def _find_scene_sets(self) -> tuple[Array, list[tuple[int, ...]]]:
        """For each node an id for the scenes that hold it. Id 0 is no scene."""
        holders: dict[int, tuple[int, ...]] = {-1: ()}
        for number, scene in enumerate(self.document.items("scenes")):
            holders |= {root: (*holders.get(root, ()), number) for root in scene.get("nodes", ())}
        ids, sets = intern(holders.values())
        of_root = np.zeros(self.size, np.int64)
        of_root[list(holders)[1:]] = ids[1:]
        return of_root[nearest(self.parent, self.parent < 0)], sets
