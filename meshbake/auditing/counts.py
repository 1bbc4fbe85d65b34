"""Counts a document's draws by the rules of three.js's WebGLRenderer."""

from functools import cached_property

import numpy as np

from ..arrays import Array, distinct, ints, mask
from ..batch.cost import INSTANCE_BYTES
from ..gltf.images import image_kind, image_of, image_pixels, image_size
from ..gltf.primitives import TRIANGLES
from ..gltf.slots import sampled_textures
from ..scene.flags import CAST, file_flags, resolved
from ..scene.graph import Graph
from ..scene.materials import Traits, material_traits
from .figures import Counts

MIPMAPS = 4 / 3


class Drawn:
    """The parts that the default scene draws, as columns."""

    def __init__(self, graph: Graph) -> None:
        self.graph, primitives = graph, graph.document.primitives
        drawn = graph.shown[graph.part_node] & (graph.copies[graph.part_node] > 0)
        drawn &= primitives.corners[graph.part_primitive] > 0
        self.node, self.primitive = graph.part_node[drawn], graph.part_primitive[drawn]
        self.material, self.copies = primitives.material[self.primitive], graph.copies[self.node]
        self.is_surface = primitives.mode[self.primitive] >= TRIANGLES
        self.casts = resolved(file_flags(graph))[drawn, CAST]
        self.vertices = primitives.vertices[self.primitive]  # of one copy
        self.triangles = primitives.elements[self.primitive] * self.is_surface * self.copies
        self._traits = material_traits(graph.document.items("materials"))

    def calls(self, seen: Array | slice = slice(None)) -> Array:
        own, again = calls(self._traits, self.material[seen], self.is_surface[seen])
        return np.asarray(own + again)

    @cached_property
    def images(self) -> dict[int, memoryview]:
        document = self.graph.document
        materials = distinct(self.material[self.material >= 0]).tolist()
        textures = {use["index"] for material in materials for _, use in sampled_textures(document.json, material)}
        images = {image_of(document.json["textures"][texture]) for texture in textures}
        return {i: document.view_bytes(document.json["images"][i]["bufferView"]) for i in images if i is not None}

    @cached_property
    def accessor_bytes(self) -> Array:
        """What each accessor takes on the GPU; nothing if no drawn primitive has it."""
        accessors, primitives = self.graph.document.accessors, self.graph.document.primitives
        drawn, size = mask(len(primitives.items), self.primitive), np.zeros(len(accessors.items), np.int64)
        indices = primitives.indices[drawn & (primitives.indices >= 0)]
        size[indices] = accessors.size[indices]
        strides = ints(form.stride for form in accessors.formats)[accessors.format_id]
        for family in primitives.families:
            attributes = family.accessors[drawn[family.primitives]]
            size[attributes] = strides[attributes]
        return np.asarray(size * accessors.count)

    @property
    def instance_bytes(self) -> Array:
        return np.asarray(INSTANCE_BYTES * self.copies * self.graph.instanced[self.node])


def count(drawn: Drawn, file_bytes: int) -> Counts:
    images = drawn.images.values()
    return Counts(
        draws=int(drawn.calls().sum()),
        shadow_draws=int(drawn.casts.sum()),
        triangles=int(drawn.triangles.sum()),
        vertices=int(drawn.vertices @ drawn.copies),
        materials=len(distinct(drawn.material + 1)),
        gpu_bytes=int(drawn.accessor_bytes.sum() + drawn.instance_bytes.sum()) + round(sum(map(texture_bytes, images))),
        file_bytes=file_bytes,
        largest_primitive=int(drawn.vertices.max(initial=0)),
        largest_texture=max((max(image_size(data)) for data in images), default=0),
    )


def calls(traits: Traits, material: Array, is_surface: Array) -> tuple[Array, Array]:
    """Each draw's calls in a frame: its own, and its repeat in the picture that transmissive materials look through."""
    transmissive = traits.transmissive[material] & is_surface
    blended = traits.blended[material]
    backs = traits.double_sided[material] * (blended.astype(np.int64) + transmissive)  # each pass draws them apart
    return 1 + backs, ~blended & ~transmissive & transmissive.any()


def texture_bytes(image: memoryview) -> float:
    """Decoded, with mipmaps: four bytes a texel, and one for the GPU formats."""
    return MIPMAPS * image_pixels(image) * (4 if image_kind(image).plugin else 1)
