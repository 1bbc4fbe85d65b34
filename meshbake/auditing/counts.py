"""Counts a document's draws as an engine issues them."""

from functools import cached_property

import numpy as np

from ..gltf.document import Document
from ..gltf.images import image_kind, image_of, image_pixels, image_size
from ..gltf.primitives import TRIANGLES
from ..gltf.texture_slots import sampled_textures
from ..scene.cost import INSTANCE_BYTES
from ..scene.flags import CAST, file_flags, resolved
from ..scene.graph import Graph
from ..scene.materials import Traits, material_traits
from ..settings.engines import DEFAULT_ENGINE, ENGINES, Engine
from ..support.arrays import Array, distinct, group, ints, mask, variety
from .results import Counts
from .shared_meshes import draw_ids

MIPMAPS = 4 / 3


class DrawnParts:
    """The parts that the default scene draws, as columns."""

    def __init__(self, graph: Graph, engine: Engine = ENGINES[DEFAULT_ENGINE]) -> None:
        self.graph = graph
        primitives = graph.document.primitives
        self.engine = engine
        drawn = shown_nodes(graph, engine)[graph.draw_node] & (graph.copies[graph.draw_node] > 0)
        drawn &= primitives.corners[graph.draw_primitive] > 0
        self.node = graph.draw_node[drawn]
        self.primitive = graph.draw_primitive[drawn]
        self.material = primitives.material[self.primitive]
        self.copies = graph.copies[self.node]
        self.is_surface = primitives.mode[self.primitive] >= TRIANGLES
        self.casts = resolved(file_flags(graph))[drawn, CAST]
        self.stored_vertices = primitives.vertices[self.primitive]  # which its indices must be wide enough for
        self.vertices = _used_vertices(graph.document)[self.primitive]  # of one copy
        self.draw = draw_ids(graph, engine)[drawn]
        self.triangles = primitives.elements[self.primitive] * self.is_surface * self.copies
        self._traits = material_traits(graph.document.items("materials"))

    def calls(self, seen: Array | slice = slice(None)) -> Array:
        """Of parts that share a draw, the first has it."""
        own, again = calls(self._traits, self.material[seen], self.is_surface[seen], self.engine)
        return np.asarray((own + again) * mask(len(own), group(self.draw[seen]).first))

    def material_name(self, row: int) -> str:
        """Empty for the default material, and for one without a name."""
        index = self.material[row]
        if index < 0:
            return ""
        return self.graph.document.json["materials"][index].get("name") or ""

    @cached_property
    def images(self) -> dict[int, memoryview]:
        document = self.graph.document
        materials = distinct(self.material[self.material >= 0]).tolist()
        textures = {use["index"] for material in materials for _, use in sampled_textures(document.json, material)}
        images = {image_of(document.json["textures"][texture]) for texture in textures}
        return {i: document.image_bytes(i) for i in images if i is not None}

    @cached_property
    def accessor_bytes(self) -> Array:
        """What each accessor takes on the GPU; nothing if no drawn primitive has it."""
        accessors = self.graph.document.accessors
        primitives = self.graph.document.primitives
        drawn = mask(len(primitives.items), self.primitive)
        size = np.zeros(len(accessors.items), np.int64)
        indices = primitives.indices[drawn & (primitives.indices >= 0)]
        size[indices] = accessors.size[indices]
        strides = ints(form.stride for form in accessors.formats)[accessors.format_id]
        for attribute_set in primitives.attribute_sets:
            attributes = attribute_set.accessors[drawn[attribute_set.primitives]]
            size[attributes] = strides[attributes]
        return np.asarray(size * accessors.count)

    @property
    def instance_bytes(self) -> Array:
        return np.asarray(INSTANCE_BYTES * self.copies * self.graph.instanced[self.node])


def count(drawn: DrawnParts, file_bytes: int) -> Counts:
    images = drawn.images.values()
    return Counts(
        draws=int(drawn.calls().sum()),
        shadow_draws=len(distinct(drawn.draw[drawn.casts > 0])),
        triangles=int(drawn.triangles.sum()),
        vertices=int(drawn.vertices @ drawn.copies),
        materials=len(distinct(drawn.material + 1)),
        gpu_bytes=int(drawn.accessor_bytes.sum() + drawn.instance_bytes.sum()) + round(sum(map(texture_bytes, images))),
        file_bytes=file_bytes,
        largest_primitive=int(drawn.stored_vertices.max(initial=0)),
        largest_texture=max((max(image_size(data)) for data in images), default=0),
    )


def _used_vertices(document: Document) -> Array:
    """For each primitive. One that draws from a pool of vertices has only those that it indexes."""
    primitives = document.primitives
    is_shared = variety(primitives.position + 1, primitives.indices) > 1
    is_indexed = (primitives.indices >= 0) & (primitives.corners > 0)
    pooled = np.flatnonzero(is_indexed & (is_shared | (primitives.corners < primitives.vertices)))
    lists, which = np.unique(primitives.indices[pooled], return_inverse=True)
    used = primitives.vertices.copy()
    used[pooled] = ints(len(np.unique(document.accessors.read(index))) for index in lists.tolist())[which]
    return np.asarray(used)


def shown_nodes(graph: Graph, engine: Engine) -> Array:
    """Whether the engine draws each node in the default scene."""
    default = graph.document.json.get("scene", 0)
    in_scene = np.array([default in scenes for scenes in graph.scene_sets], bool)[graph.scene_set]
    return graph.shown if engine.hides_nodes else in_scene


def calls(traits: Traits, material: Array, is_surface: Array, engine: Engine) -> tuple[Array, Array]:
    """Each draw's calls in a frame: its own, and its repeat in the picture that transmissive materials look through."""
    transmissive = traits.transmissive[material] & is_surface
    blended = traits.blended[material]
    backs = traits.double_sided[material] * (blended.astype(np.int64) + transmissive)  # each pass draws them apart
    is_repeated = (~blended | engine.redraws_blended) & ~transmissive & transmissive.any()
    return 1 + backs * engine.draws_backs_apart, is_repeated & engine.redraws_for_transmission


def texture_bytes(image: memoryview) -> float:
    """Decoded, with mipmaps: four bytes a texel, and one for the GPU formats."""
    return MIPMAPS * image_pixels(image) * (4 if image_kind(image).plugin else 1)
