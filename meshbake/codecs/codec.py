"""What a codec says and does. The defaults round attributes to what KHR_mesh_quantization reads, and pack nothing."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ..gltf.document import Document, MeshoptFilter
from ..gltf.formats import BYTE, INDEX_BYTES, SHORT, UBYTE, USHORT, VEC2, VEC3, Format, linear_to_srgb
from ..gltf.meshoptimizer import octahedral
from ..support.arrays import Array

BYTE_COLOR_ERROR = 2 / 255  # in sRGB: the most that storing a colour in 8 bits may change it
FINEST_SHORT_UV_STEP = 2.0**-15  # that 16 bits between 0 and 1 can honour
# What rounding leaves of an attribute as a rule. Positions stay floats on a grid.
ROUNDED_BYTES = {"NORMAL": 4, "TANGENT": 4, "TEXCOORD": 4, "COLOR": 8}
TYPICAL_FORMATS = {"POSITION": VEC3, "NORMAL": VEC3, "TEXCOORD_0": VEC2}
TYPICAL_INDICES = 3  # for each vertex


class StoredAttribute(NamedTuple):
    """A vertex attribute as the GPU gets it."""

    values: Array  # (V, width), of the format's type
    format: Format
    hint: Array | None = None  # (V, any): stays with its vertex, and comes back to `Codec.filtered`


class Filtered(NamedTuple):
    values: Array
    filter: MeshoptFilter | None = None  # that gives these values


class BatchFacts(NamedTuple):
    """What a codec must respect, and may use. Each has an entry for each batch."""

    node: Array  # in the document
    primitive: Array  # in the document. Batches with equal geometry may share one
    source_primitive: Array  # that it is an unchanged copy of, or -1
    is_exact: Array  # its vertices must not move
    keeps_order: Array  # of its triangles, and it keeps the vertices that they do not use
    is_stretched: Array  # by its node, which magnifies the error of a normal
    may_transform_node: Array  # it has a node to itself, whose translation and scale nothing else depends on


class Encoding(NamedTuple):
    """What a codec is given to encode."""

    document: Document  # baked and rounded. Build on its `draft()`
    source: Document
    keep_slots: bool  # an unknown extension may hold indices, so nothing may be removed or renumbered
    batches: Callable[[], BatchFacts]


class Encoded(NamedTuple):
    document: Document  # as it is written
    counted: Document  # whose accessors describe what an engine gets from that
    # For each primitive whose triangles were reordered: their numbers before. Only a part map asks for them.
    face_origins: Mapping[int, Callable[[], Array]] = {}


class Codec:
    name: str  # in reports
    extension = ""  # that a loader needs the decoder for
    decoder = ""
    rounds_vertices = True
    rounds_instances = False  # with `store_instances`
    # For `estimate_bytes`: typical of real scenes, most of which lie within a factor of two.
    vertex_share = 1.0  # of a rounded vertex's bytes, what remains in the file
    index_bytes: float = INDEX_BYTES

    def estimate_bytes(self, formats: Mapping[str, Format], vertices: float, indices: float) -> float:
        """About what a mesh with these attributes takes in the file."""
        return vertices * self.vertex_bytes(formats) * self.vertex_share + indices * self.index_bytes

    def vertex_bytes(self, formats: Mapping[str, Format]) -> int:
        """About what a vertex with these attributes takes on the GPU."""
        limits = ROUNDED_BYTES if self.rounds_vertices else {}
        return sum(min(form.stride, limits.get(name.partition("_")[0], form.stride)) for name, form in formats.items())

    @property
    def stored_share(self) -> float:
        """Of the bytes that a typical mesh takes on the GPU, the share that it takes in the file."""
        on_gpu = self.vertex_bytes(TYPICAL_FORMATS) + TYPICAL_INDICES * INDEX_BYTES
        return self.estimate_bytes(TYPICAL_FORMATS, vertices=1, indices=TYPICAL_INDICES) / on_gpu

    def store_positions(self, points: Array, step: Array) -> StoredAttribute:
        """`step` is (V, 1), a power of two. No coordinate may move by more than half of it."""
        return StoredAttribute(on_grid(points, step), VEC3)

    def store_directions(self, directions: Array, bits: int) -> StoredAttribute:
        """Normals, (V, 3), or tangents, (V, 4). They need this many bits in octahedral form."""
        return as_octahedral(directions, bits)._replace(hint=None)

    def store_colors(self, colors: StoredAttribute, is_asked_for: bool) -> StoredAttribute:
        """Colours are linear, where 8 bits are too few for the dark ones."""
        values = colors.format.to_float(colors.values)
        byte = Format(UBYTE, colors.format.type, normalized=True)
        if colors.format == byte or not _is_within_0_and_1(values):
            return colors
        as_bytes = byte.to_float(byte.from_float(values))
        error = np.abs(linear_to_srgb(as_bytes) - linear_to_srgb(values)).max()
        form = byte if is_asked_for and error <= BYTE_COLOR_ERROR else byte._replace(component=USHORT)
        return StoredAttribute(form.from_float(values), form)

    def store_uvs(self, name: str, uvs: Array, step: Array, is_asked_for: bool) -> StoredAttribute:
        """`uvs` are finite floats, and `step` is as for positions. A codec that the input brought is not asked for."""
        if is_asked_for and step.min() >= FINEST_SHORT_UV_STEP and np.abs(uvs - 0.5).max() <= 0.5:
            short = Format(USHORT, "VEC2", normalized=True)
            return StoredAttribute(short.from_float(uvs), short)
        return StoredAttribute(uvs, VEC2)

    def store_instances(self, values: Array, step: Array) -> Filtered:
        """Translations or scales, (N, 3), with `step` as for positions."""
        return Filtered(values)

    def filtered(self, values: Array, hint: Array) -> Filtered:
        """The values to write, of an attribute that was stored with a hint."""
        return Filtered(values)

    def encode(self, encoding: Encoding) -> Encoded:
        return Encoded(encoding.document, encoding.document)


def on_grid(values: Array, step: Array) -> Array:
    rounded: Array = np.rint(values / step) * step + 0  # adding zero turns -0.0 into 0.0
    return rounded.astype(np.float32)


def as_octahedral(directions: Array, bits: int) -> StoredAttribute:
    """The normalized integers that meshopt's octahedral filter gives back. The hint is what the filter stores."""
    width = directions.shape[1]
    padded = np.ones((len(directions), 4), np.float32)
    padded[:, :width] = directions
    rounded = octahedral(padded, bits)
    form = Format(BYTE if bits <= 8 else SHORT, f"VEC{width}", normalized=True)
    return StoredAttribute(np.ascontiguousarray(rounded.decoded[:, :width]), form, hint=rounded.encoded)


def _is_within_0_and_1(values: Array) -> bool:
    return bool(np.all((values >= 0) & (values <= 1)))
