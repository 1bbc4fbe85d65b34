"""Counts a document's draws as an engine issues them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..gltf.document import Document
from ..gltf.images import image_kind, image_of, image_pixels, image_size
from ..gltf.primitives import TRIANGLES
from ..gltf.texture_slots import sampled_textures
from ..scene.cost import INSTANCE_BYTES
from ..scene.flags import CAST, file_flags, resolved
from ..scene.graph import Graph
from ..scene.materials import Traits, material_traits
from ..scene.table import Scene
from ..settings.engines import DEFAULT_ENGINE, ENGINES, Engine
from ..support.arrays import Array, distinct, group, ints, lookup, mask, variety
from .results import Counts
from .shared_meshes import draw_ids

MIPMAPS = 4 / 3  # of a texture's texels, with all its levels


class Calls(NamedTuple):
    """The draw calls of some draws in one frame."""

    own: Array  # two where the engine draws back faces in a pass of their own
    repeated: Array  # whether it is drawn again, into the picture that transmissive materials look through


class DrawnParts:
    """What the default scene of a document draws, as columns: one row for each primitive of each node."""

    def __init__(self, graph: Graph, engine: Engine = ENGINES[DEFAULT_ENGINE]) -> None:
        self.graph = graph
        self.engine = engine
        primitives = graph.document.primitives
        is_drawn = shown_nodes(graph, engine)[graph.draw_node] & (graph.copies[graph.draw_node] > 0)
        is_drawn &= primitives.corners[graph.draw_primitive] > 0
        self.node = graph.draw_node[is_drawn]
        self.primitive = graph.draw_primitive[is_drawn]
        self.material = primitives.material[self.primitive]
        self.copies = graph.copies[self.node]
        self.is_surface = primitives.mode[self.primitive] >= TRIANGLES
        self.casts = resolved(file_flags(graph))[is_drawn, CAST]
        self.stored_vertices = primitives.vertices[self.primitive]  # which its indices must be wide enough for
        self.vertices = _used_vertices(graph.document)[self.primitive]  # of one copy
        self.triangles = primitives.elements[self.primitive] * self.is_surface * self.copies  # of all copies
        self.draw_id = draw_ids(graph, engine)[is_drawn]  # equal for parts that the engine draws together
        self._traits = material_traits(graph.document.items("materials"))

    def calls(self, seen: Array | slice = slice(None)) -> Array:
        """The draw calls of each part, if only these are in view. Of parts that share a draw, the first has it."""
        calls = calls_per_frame(self._traits, self.material[seen], self.is_surface[seen], self.engine)
        is_first = mask(len(calls.own), group(self.draw_id[seen]).first)
        return np.asarray((calls.own + calls.repeated) * is_first)

    def material_name(self, row: int) -> str:
        """Empty for the default material, and for one without a name."""
        index = self.material[row]
        if index < 0:
            return ""
        return self.graph.document.json["materials"][index].get("name") or ""

    @cached_property
    def images(self) -> dict[int, memoryview]:
        """Those that the drawn materials sample, by index."""
        document = self.graph.document
        materials = distinct(self.material[self.material >= 0]).tolist()
        textures = {use["index"] for material in materials for _, use in sampled_textures(document.json, material)}
        images = {image_of(document.json["textures"][texture]) for texture in textures}
        return {index: document.image_bytes(index) for index in images if index is not None}

    @cached_property
    def accessor_bytes(self) -> Array:
        """What each accessor takes on the GPU; nothing if no drawn primitive has it."""
        accessors = self.graph.document.accessors
        primitives = self.graph.document.primitives
        is_drawn = mask(len(primitives.items), self.primitive)
        element_bytes = np.zeros(len(accessors.items), np.int64)
        indices = primitives.indices[is_drawn & (primitives.indices >= 0)]
        element_bytes[indices] = accessors.size[indices]
        strides = ints(form.stride for form in accessors.formats)[accessors.format_id]
        for attribute_set in primitives.attribute_sets:
            attributes = attribute_set.accessors[is_drawn[attribute_set.primitives]]
            element_bytes[attributes] = strides[attributes]
        return np.asarray(element_bytes * accessors.count)

    @property
    def instance_bytes(self) -> Array:
        return np.asarray(INSTANCE_BYTES * self.copies * self.graph.instanced[self.node])


def count(drawn: DrawnParts, file_bytes: int) -> Counts:
    images = drawn.images.values()
    geometry_bytes = int(drawn.accessor_bytes.sum() + drawn.instance_bytes.sum())
    image_bytes = round(sum(map(texture_bytes, images)))
    return Counts(
        draws=int(drawn.calls().sum()),
        shadow_draws=len(distinct(drawn.draw_id[drawn.casts > 0])),
        triangles=int(drawn.triangles.sum()),
        vertices=int(drawn.vertices @ drawn.copies),
        materials=len(distinct(drawn.material + 1)),  # the default material, -1, counts too
        gpu_bytes=geometry_bytes + image_bytes,
        file_bytes=file_bytes,
        largest_primitive=int(drawn.stored_vertices.max(initial=0)),
        largest_texture=max((max(image_size(data)) for data in images), default=0),
    )


def shown_nodes(graph: Graph, engine: Engine) -> Array:
    """Whether the engine draws each node in the default scene."""
    if engine.hides_nodes:
        return graph.shown
    default = graph.document.json.get("scene", 0)
    has_default = np.array([default in scenes for scenes in graph.scene_sets], bool)
    return np.asarray(has_default[graph.scene_set])


def calls_per_frame(traits: Traits, material: Array, is_surface: Array, engine: Engine) -> Calls:
    """Of draws with these materials, which are all that is in view."""
    transmissive = traits.transmissive[material] & is_surface
    blended = traits.blended[material]
    passes_with_backs = traits.double_sided[material] * (blended.astype(np.int64) + transmissive)
    shows_through_glass = (~blended | engine.redraws_blended) & ~transmissive & transmissive.any()
    return Calls(
        own=1 + passes_with_backs * engine.draws_backs_apart,
        repeated=shows_through_glass & engine.redraws_for_transmission,
    )


def texture_bytes(image: memoryview) -> float:
    """Decoded, with mipmaps."""
    is_gpu_format = not image_kind(image).plugin
    bytes_per_texel = 1 if is_gpu_format else 4
    return MIPMAPS * image_pixels(image) * bytes_per_texel


def row_vertices(scene: Scene) -> Array:
    """The vertices of one copy of each row of a scene."""
    draws = scene.draws
    untouched = scene.graph.document.primitives.vertices[draws.primitive]
    return np.where(draws.geometry < 0, untouched, lookup(scene.geometries.vertices, draws.geometry, 0))


def _used_vertices(document: Document) -> Array:
    """For each primitive. One that draws from a pool of vertices has only those that it indexes."""
    primitives = document.primitives
    shares_positions = variety(primitives.position + 1, primitives.indices) > 1
    is_indexed = (primitives.indices >= 0) & (primitives.corners > 0)
    pooled = np.flatnonzero(is_indexed & (shares_positions | (primitives.corners < primitives.vertices)))
    index_accessors, accessor_of = np.unique(primitives.indices[pooled], return_inverse=True)
    indexed = ints(len(np.unique(document.accessors.read(accessor))) for accessor in index_accessors.tolist())
    used = primitives.vertices.copy()
    used[pooled] = indexed[accessor_of]
    return np.asarray(used)
