"""KHR_draco_mesh_compression: each triangle primitive becomes a stream of its own.

Positions are on a grid already, and Draco is given that very grid, so it moves none of them. A primitive that came
in Draco and did not change keeps the bytes that it came in. Morphed and exact primitives stay plain.
"""

from collections.abc import Hashable

import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import DRACO, require_extension, with_extension
from ..gltf.formats import FLOAT, VEC2, Format, index_format
from ..gltf.primitives import TRIANGLES, geometry_key
from ..gltf.prune import Pruner, referenced
from ..gltf.quantization import uv_steps
from ..gltf.repack import repack
from ..gltf.schema import Json, copied, without_keys
from ..support.arrays import Array
from ..support.threads import in_threads
from .codec import BatchFacts, Codec, Encoded, Encoding, StoredAttribute
from .draco_mesh import DracoMesh, MeshNeeds, encode_mesh


class Draco(Codec):
    name = "draco"
    extension = DRACO
    decoder = "Draco"
    vertex_share = 0.15
    index_bytes = 0.1

    def store_directions(self, directions: Array, bits: int) -> StoredAttribute:
        """It rounds normals itself, and takes no signed integers."""
        return StoredAttribute(directions, Format(FLOAT, f"VEC{directions.shape[1]}"))

    def store_uvs(self, name: str, uvs: Array, step: Array, is_asked_for: bool) -> StoredAttribute:
        """It rounds the first set itself, and would store the others as whole floats."""
        if name == "TEXCOORD_0":
            return StoredAttribute(uvs, VEC2)
        return super().store_uvs(name, uvs, step, is_asked_for=True)

    def encode(self, encoding: Encoding) -> Encoded:
        document = encoding.document
        batches = encoding.batches()
        primitives = document.primitives
        is_triangle_list = (primitives.mode == TRIANGLES) & (primitives.indices >= 0)
        is_storable = is_triangle_list[batches.primitive]
        is_rounded = (batches.source_primitive < 0) & ~batches.is_exact & ~primitives.morphed[batches.primitive]
        meshes = _encode_meshes(document, batches, is_storable & is_rounded)
        meshes |= _source_meshes(encoding, batches, is_storable)
        if not meshes:
            return Encoded(document, document)

        draft = _with_meshes(document, meshes)
        pruner = Pruner(draft)
        if not encoding.keep_slots:
            still_plain = referenced(draft.json, "accessors")[: len(document.accessors.items)]
            repack(draft, document, np.flatnonzero(still_plain))
            pruner.remove("accessors")
            pruner.remove("bufferViews")
        packed = pruner.finish()
        origins = {primitive: mesh.face_origins for primitive, mesh in meshes.items() if mesh.face_origins}
        return Encoded(packed, packed, origins)


def _encode_meshes(document: Document, batches: BatchFacts, wanted: Array) -> dict[int, DracoMesh]:
    """By primitive. Those with the same accessors are encoded once, for what all of them need."""
    items = document.primitives.items
    uv_step = uv_steps(document, document.primitives.material)
    keys: dict[int, Hashable] = {}
    needs: dict[Hashable, MeshNeeds] = {}
    for batch in np.flatnonzero(wanted).tolist():
        primitive = int(batches.primitive[batch])
        key = geometry_key(items[primitive])
        keys[primitive] = key
        own = MeshNeeds(bool(batches.keeps_order[batch]), bool(batches.is_stretched[batch]), uv_step[primitive])
        needs[key] = own.together_with(needs.get(key, own))

    examples = {key: items[primitive] for primitive, key in keys.items()}
    encoded = in_threads(lambda key: encode_mesh(document.accessors, examples[key], needs[key]), list(needs))
    mesh_of_key = dict(zip(needs, encoded, strict=True))
    return {primitive: mesh for primitive, key in keys.items() if (mesh := mesh_of_key[key])}


def _source_meshes(encoding: Encoding, batches: BatchFacts, wanted: Array) -> dict[int, DracoMesh]:
    """By primitive: the streams of the source that still hold."""
    source = encoding.source
    primitives = encoding.document.primitives
    meshes = {}
    for batch in np.flatnonzero(wanted & (batches.source_primitive >= 0)).tolist():
        primitive = int(batches.primitive[batch])
        position = int(source.primitives.position[batches.source_primitive[batch]])
        if stream := source.draco.get(position):
            vertices = int(primitives.vertices[primitive])
            meshes[primitive] = DracoMesh(stream, vertices, indices=int(primitives.corners[primitive]))
    return meshes


def _with_meshes(document: Document, meshes: dict[int, DracoMesh]) -> Document:
    """A draft whose primitives point at these streams."""
    draft = document.draft(meshes=copied(document.items("meshes")))
    items = [primitive for mesh in draft.items("meshes") for primitive in mesh.get("primitives", ())]
    accessors: dict[Hashable, Json] = {}
    streams: dict[Hashable, Json] = {}
    for index, mesh in meshes.items():
        primitive = items[index]
        key = geometry_key(primitive)
        if key not in accessors:
            accessors[key] = _add_accessors(draft, primitive, mesh)
            streams[key] = _add_stream(draft, primitive, mesh)
        primitive |= with_extension(primitive | accessors[key], DRACO, streams[key])
    require_extension(draft.json, DRACO)
    return draft


def _add_accessors(draft: Document, primitive: Json, mesh: DracoMesh) -> Json:
    """The primitive's attributes and indices, as accessors that describe the stream and hold no data."""

    def add_without_data(index: int, changes: Json) -> int:
        accessor = without_keys(draft.json["accessors"][index], "bufferView", "byteOffset")
        return draft.add("accessors", accessor | changes)

    attributes = dict(primitive["attributes"])
    for name in mesh.stream.attribute_ids:
        if name in attributes:
            bounds = mesh.bounds if name == "POSITION" and mesh.bounds else {}
            attributes[name] = add_without_data(attributes[name], {"count": mesh.vertices} | bounds)
    component = index_format(mesh.vertices).component
    indices = add_without_data(primitive["indices"], {"count": mesh.indices, "componentType": component})
    return {"attributes": attributes, "indices": indices}


def _add_stream(draft: Document, primitive: Json, mesh: DracoMesh) -> Json:
    """The extension's object."""
    ids = {name: number for name, number in mesh.stream.attribute_ids.items() if name in primitive["attributes"]}
    return {"bufferView": draft.add_view(mesh.stream.data), "attributes": ids}
