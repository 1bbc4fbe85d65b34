"""Counts a document's draws by the rules of three.js's WebGLRenderer."""

import numpy as np

from ..arrays import Array, distinct, ints, mask
from ..gltf.document import Document
from ..gltf.images import image_kind, image_of, image_pixels
from ..gltf.primitives import TRIANGLES
from ..gltf.references import texture_uses
from ..scene.flags import CAST, file_flags, resolved
from ..scene.graph import Graph
from ..scene.materials import Traits, material_traits
from .figures import Counts

MIPMAPS = 4 / 3


def count(graph: Graph, file_bytes: int) -> Counts:
    document, primitives = graph.document, graph.document.primitives
    drawn = graph.shown[graph.part_node] & (graph.copies[graph.part_node] > 0)
    drawn &= primitives.corners[graph.part_primitive] > 0
    node, primitive = graph.part_node[drawn], graph.part_primitive[drawn]
    material, is_surface, copies = (
        primitives.material[primitive],
        primitives.mode[primitive] >= TRIANGLES,
        graph.copies[node],
    )
    own, again = calls(material_traits(document.items("materials")), material, is_surface)
    materials = distinct(material + 1) - 1
    return Counts(
        draws=int(own.sum() + again.sum()),
        shadow_draws=int(resolved(file_flags(graph))[drawn, CAST].sum()),
        triangles=int((primitives.elements[primitive] * is_surface) @ copies),
        vertices=int(primitives.vertices[primitive] @ copies),
        materials=len(materials),
        gpu_bytes=_geometry_bytes(graph, node, primitive) + _texture_bytes(document, materials[materials >= 0]),
        file_bytes=file_bytes,
        largest_primitive=int(primitives.vertices[primitive].max(initial=0)),
    )


def calls(traits: Traits, material: Array, is_surface: Array) -> tuple[Array, Array]:
    """Each draw's calls in a frame: its own, and its repeat in the picture that transmissive materials look through."""
    transmissive = traits.transmissive[material] & is_surface
    blended = traits.blended[material]
    backs = traits.double_sided[material] * (blended.astype(np.int64) + transmissive)  # each pass draws them apart
    return 1 + backs, ~blended & ~transmissive & transmissive.any()


def _geometry_bytes(graph: Graph, node: Array, primitive: Array) -> int:
    accessors, primitives = graph.document.accessors, graph.document.primitives
    drawn = mask(len(primitives.items), primitive)
    attributes = mask(len(accessors.items), [])
    for family in primitives.families:
        attributes[family.accessors[drawn[family.primitives]]] = True
    strides = ints(form.stride for form in accessors.formats)[accessors.format_id]
    indices = distinct(primitives.indices[drawn & (primitives.indices >= 0)])
    instances = graph.copies[node[graph.instanced[node]]].sum()
    return int(
        (accessors.count * strides)[attributes].sum()
        + (accessors.count * accessors.size)[indices].sum()
        + 64 * instances
    )


def _texture_bytes(document: Document, materials: Array) -> int:
    """Decoded, with mipmaps: four bytes a texel, and one for the GPU formats."""
    uses = (use for index in materials.tolist() for _, use in texture_uses(document.json["materials"][index]))
    images = {image_of(document.json["textures"][use["index"]]) for use in uses}
    files = [document.view_bytes(document.json["images"][image]["bufferView"]) for image in images if image is not None]
    return round(MIPMAPS * sum(image_pixels(data) * (4 if image_kind(data).plugin else 1) for data in files))
