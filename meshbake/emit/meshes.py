"""Adds the meshes that draw batches. Equal ones are added once."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from ..gltf.document import Document
from ..gltf.primitives import all_attributes, target_attribute
from ..gltf.references import pointed_at
from ..gltf.schema import Json, without_keys
from ..scene.table import Scene
from .batch_flags import BatchFlags, missing_flags


class BatchPrimitive(NamedTuple):
    """What a batch puts into a mesh."""

    batch: int
    source_node: int  # of its first row
    source_primitive: int
    material: int
    reason: int
    group: int
    geometry: Json  # its attributes, indices and mode. Empty where the source's pass through
    flags: Json


class MeshBuilder:
    def __init__(self, draft: Document, scene: Scene, batch_flags: BatchFlags) -> None:
        self._draft = draft
        self._graph = scene.graph
        self._flags = batch_flags
        self._added: dict[Hashable, int] = {}
        # An animation or an extension points at these very slots.
        self._fixed_slots = set(pointed_at(scene.graph.document.find, "meshes"))
        self._fixed_slots.update(np.flatnonzero(scene.keeps.pointed.meshes).tolist())

    def new_mesh(self, primitive: BatchPrimitive) -> int:
        """For a merged or instanced batch."""
        key = id(primitive.geometry), primitive.material
        if key not in self._added:
            item = _with_material(primitive.geometry, primitive.material)
            self._added[key] = self._draft.add("meshes", {"primitives": [item]})
        return self._added[key]

    def source_mesh(self, primitives: list[BatchPrimitive], common_flags: Json, node_states_them: bool) -> int:
        """The mesh of their source node with only these primitives. Unless the node does, it states their flags."""
        sources = self._graph.document.primitives.items
        on_primitives = [missing_flags(sources[each.source_primitive], each.flags, common_flags) for each in primitives]
        on_mesh = {} if node_states_them else common_flags
        key = *on_mesh.items(), *map(_primitive_key, primitives, on_primitives)
        if key not in self._added:
            self._added[key] = self._add_source_mesh(primitives, on_primitives, on_mesh)
        return self._added[key]

    def _add_source_mesh(self, primitives: list[BatchPrimitive], on_primitives: list[Json], on_mesh: Json) -> int:
        node = primitives[0].source_node
        index = int(self._graph.mesh[node])
        meshes = self._draft.json["meshes"]
        items = list(map(self._source_primitive, primitives, on_primitives))
        mesh = self._flags.stating(meshes[index] | {"primitives": items}, on_mesh, node)
        if index in self._fixed_slots:
            meshes[index] = mesh
        return index if mesh == meshes[index] else self._draft.add("meshes", mesh)

    def _source_primitive(self, primitive: BatchPrimitive, stated: Json) -> Json:
        item = self._graph.document.primitives.items[primitive.source_primitive]
        if primitive.geometry:
            item = _with_geometry(item, primitive.geometry)
        return self._flags.stating(_with_material(item, primitive.material), stated, primitive.source_node)


def _primitive_key(primitive: BatchPrimitive, stated: Json) -> Hashable:
    return primitive.source_primitive, id(primitive.geometry), primitive.material, *stated.items()


def _with_material(item: Json, material: int) -> Json:
    return item | {"material": material} if material >= 0 else without_keys(item, "material")


def _with_geometry(source: Json, geometry: Json) -> Json:
    """The source primitive on new accessors. Its attributes keep their order, and its morph targets their place."""
    accessors = geometry["attributes"]
    kept = [name for name in source["attributes"] if name in accessors]
    in_source = all_attributes(source)
    added = [name for name in accessors if name not in in_source]
    item = without_keys(source, "mode") | geometry
    item["attributes"] = {name: accessors[name] for name in kept + added}
    if "targets" in source:
        item["targets"] = [
            {name: accessors[target_attribute(number, name)] for name in target}
            for number, target in enumerate(source["targets"])
        ]
    return item
