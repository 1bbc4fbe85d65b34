"""A document's nodes as columns, and which primitives they draw."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, VARIANTS, VISIBILITY, extension
from ..support import limits
from ..support.arrays import Array, holding, intern, ints, lookup, mask, nearest, owners, picked, runs
from . import transforms


class Graph:
    """Columns have one entry for each node, unless they say otherwise.

    A draw is one primitive on one node. `draw_node` and `draw_primitive` list them all, node by node.
    """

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
        self.copies = self._count_copies()

        primitives = document.primitives
        draws_of_node = lookup(primitives.count_in_mesh, self.mesh, 0)
        drawn_copies = float(draws_of_node @ self.copies.clip(1).astype(float))
        limits.COPIES.check(drawn_copies, "nodes")
        limits.check_together(document.file_bytes, document.accessors.decoded_bytes, self.size, drawn_copies)
        self.draw_node = owners(draws_of_node)
        self.draw_primitive = runs(lookup(primitives.first_in_mesh, self.mesh, 0), draws_of_node)
        vertices = primitives.corners[self.draw_primitive].astype(float)
        limits.DRAWN_VERTICES.check(float(vertices @ self.copies[self.draw_node]), "nodes")
        self.scene_set, self.scene_sets = self._find_scene_sets()

    def with_annotations_of(self, document: Document) -> "Graph":
        """The graph of a document that differs from this one's only by lacking some extras and unknown extensions."""
        graph = copy(self)
        graph.document = document
        graph.nodes = document.items("nodes")
        return graph

    def having(self, key: str) -> Array:
        return holding(self.nodes, key)

    def referenced_by(self, path: str) -> Array:
        """The nodes whose indices stand at this path of the document, such as "skins.*.joints.*"."""
        return mask(self.size, self.document.find(path))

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
        return [
            node.get("name") or (meshes[node["mesh"]].get("name", "") if "mesh" in node else "") for node in self.nodes
        ]

    def label(self, node: int) -> str:
        """What to call a node in a message."""
        return self.names[node] or f"nodes[{node}]"

    def fits_limit(self, vertex_limit: float) -> Array:
        """Whether each primitive is within the vertex limit as it is."""
        fits: Array = self.document.primitives.vertices <= vertex_limit
        return fits

    @cached_property
    def has_variants(self) -> Array:
        """For each primitive."""
        primitives = self.document.primitives.items
        return np.array(["extensions" in item and VARIANTS in item["extensions"] for item in primitives], bool)

    @cached_property
    def mesh_users(self) -> dict[int, list[int]]:
        """For each mesh in use, the nodes that hold it, in rising order."""
        users: dict[int, list[int]] = {}
        for node, mesh in enumerate(self.mesh.tolist()):
            if mesh >= 0:
                users.setdefault(mesh, []).append(node)
        return users

    @cached_property
    def is_animated(self) -> Array:
        return self.referenced_by("animations.*.channels.*.target.node")

    @cached_property
    def local(self) -> Array:
        return transforms.local_matrices(self.nodes)

    @cached_property
    def world(self) -> Array:
        return transforms.chained(self.local, self.parent)

    @cached_property
    def shown(self) -> Array:
        """Whether each node is visible in the default scene."""
        default = self.document.json.get("scene", 0)
        in_scene = np.array([default in scenes for scenes in self.scene_sets], bool)[self.scene_set]
        hidden = [node for node in self.extended if not extension(self.nodes[node], VISIBILITY).get("visible", True)]
        shown: Array = in_scene & ~self.below(mask(self.size, hidden))
        return shown

    def _count_copies(self) -> Array:
        """The number of each node's instances, or 1."""
        copies = np.ones(self.size, np.int64)
        for node in np.flatnonzero(self.instanced).tolist():
            any_accessor = next(iter(self.instance_attributes(node).values()))
            copies[node] = self.document.accessors.count[any_accessor]
        return copies

    def _find_scene_sets(self) -> tuple[Array, list[tuple[int, ...]]]:
        """For each node an id for the set of scenes that hold it, and the set of each id. Id 0 is the empty set."""
        scenes_of_root: dict[int, tuple[int, ...]] = {}
        for number, scene in enumerate(self.document.items("scenes")):
            scenes_of_root |= {root: (*scenes_of_root.get(root, ()), number) for root in scene.get("nodes", ())}
        sets = intern([(), *scenes_of_root.values()])
        set_of_root = np.zeros(self.size, np.int64)
        set_of_root[list(scenes_of_root)] = sets.ids[1:]
        root = nearest(self.parent, self.parent < 0)
        return set_of_root[root], sets.values
