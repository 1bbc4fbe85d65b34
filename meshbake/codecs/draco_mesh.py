"""Encodes one primitive with the Draco library."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..gltf.accessors import Accessors
from ..gltf.document import DracoStream
from ..gltf.formats import MOST_SHORT_VERTICES
from ..gltf.quantization import grid_of
from ..gltf.schema import Json
from ..support.arrays import Array, inverse

MOST_BITS = 22  # past this, Draco's own float32 arithmetic rounds
FLOAT32_BITS = 24
# Draco keeps its grid as text with six decimals.
EXACT_RANGE = 32  # from half of this on, six decimals tell every float32 apart
FINEST_ORIGIN_STEP = 2**-6  # whose multiples have six decimals at most
NORMAL_BITS = 10  # octahedral, well within what verify allows a rounded normal
STRETCHED_NORMAL_BITS = 14  # an uneven scale magnifies the error
LEAST_UV_BITS = 12
LEAST_BYTES = 600  # of vertices that are worth a stream
COMPRESSION_LEVEL = 7
ATTRIBUTE_TYPES = {0: "POSITION", 1: "NORMAL", 3: "TEXCOORD_0"}  # those that it quantizes; the others are generic


class MeshNeeds(NamedTuple):
    keeps_order: bool  # of its triangles, and it keeps its unused vertices
    is_stretched: bool
    uv_step: float

    def together_with(self, other: "MeshNeeds") -> "MeshNeeds":
        return MeshNeeds(
            keeps_order=self.keeps_order or other.keeps_order,
            is_stretched=self.is_stretched or other.is_stretched,
            uv_step=min(self.uv_step, other.uv_step),
        )


class DracoMesh(NamedTuple):
    """A stream, and what decoding it gives."""

    stream: DracoStream
    vertices: int
    indices: int
    face_origins: Callable[[], Array] | None = None  # for each triangle that the stream gives, its number before
    bounds: Json | None = None  # of its positions: a vertex goes if all its triangles have collapsed


def encode_mesh(accessors: Accessors, primitive: Json, needs: MeshNeeds) -> DracoMesh | None:
    """None where Draco would not pay, or could not hold the primitive as it is."""
    import DracoPy

    attributes = {name: accessors.read(accessor) for name, accessor in primitive["attributes"].items()}
    if not _is_worth_a_stream(attributes):
        return None
    points = attributes.pop("POSITION")
    faces = accessors.read(primitive["indices"]).reshape(-1, 3).astype(np.uint32)
    settings = _position_settings(points)
    if _has_floats(attributes, "NORMAL"):
        settings |= _normal_settings(attributes.pop("NORMAL"), needs)
    if _has_floats(attributes, "TEXCOORD_0"):
        settings |= _uv_settings(attributes.pop("TEXCOORD_0"), needs)
    generic = {number: np.ascontiguousarray(values) for number, values in enumerate(attributes.values())}
    try:
        data = DracoPy.encode(
            points,
            faces if needs.keeps_order else faces[::-1].copy(),  # it gives the pieces of a mesh back last first
            compression_level=COMPRESSION_LEVEL,
            preserve_order=needs.keeps_order,
            generic_attributes=generic or None,
            **settings,
        )
    except DracoPy.EncodingFailedException:  # every triangle is degenerate
        return None

    decoded = DracoPy.decode(data)
    new_points = np.asarray(decoded.points, np.float32)
    new_faces = np.asarray(decoded.faces)
    if len(new_points) > max(len(points), MOST_SHORT_VERTICES):  # it splits vertices where a surface is not manifold
        return encode_mesh(accessors, primitive, needs._replace(keeps_order=True))
    ids = _attribute_ids(decoded, generic_names=list(attributes))
    for name, unique_id in ids.items():
        is_normalized = accessors.format(primitive["attributes"][name]).normalized
        data = _with_normalized_flag(data, decoded.get_attribute_by_unique_id(unique_id), is_normalized)
    return DracoMesh(
        stream=DracoStream(memoryview(data), ids),
        vertices=len(new_points),
        indices=new_faces.size,
        face_origins=None if needs.keeps_order else partial(_face_origins, points, faces, new_points, new_faces),
        bounds={"min": new_points.min(axis=0).tolist(), "max": new_points.max(axis=0).tolist()},
    )


def _has_floats(attributes: dict[str, Array], name: str) -> bool:
    return name in attributes and attributes[name].dtype.kind == "f"


def _is_worth_a_stream(attributes: dict[str, Array]) -> bool:
    size = sum(values.nbytes for values in attributes.values())
    return size >= LEAST_BYTES and _has_floats(attributes, "POSITION") and all(map(_is_storable, attributes.values()))


def _is_storable(values: Array) -> bool:
    if values.dtype.kind == "f":
        return bool(np.isfinite(values).all())
    return values.dtype.kind == "u"


def _position_settings(points: Array) -> dict[str, Any]:
    """The grid that the points are on, in numbers that survive six decimals. With 0 bits it stores floats."""
    step = grid_of(points)
    origin_step = max(step, FINEST_ORIGIN_STEP)
    origin = np.floor(points.min(axis=0).astype(np.float64) / origin_step) * origin_step
    used_bits = int((points.max(axis=0) - origin).max() / step).bit_length()
    bits = max(used_bits, int(EXACT_RANGE / step).bit_length() - 1)
    if used_bits > MOST_BITS or bits > FLOAT32_BITS:
        return {"quantization_bits": 0}
    return {
        "quantization_bits": bits,
        "quantization_range": step * (2**bits - 1),
        "quantization_origin": origin.tolist(),
    }


def _normal_settings(normals: Array, needs: MeshNeeds) -> dict[str, Any]:
    bits = STRETCHED_NORMAL_BITS if needs.is_stretched else NORMAL_BITS
    return {"normals": normals.astype(np.float64), "normal_quantization_bits": bits}


def _uv_settings(uvs: Array, needs: MeshNeeds) -> dict[str, Any]:
    uvs = uvs.astype(np.float64)
    steps = np.ptp(uvs, axis=0).max() / needs.uv_step
    bits = max(math.ceil(math.log2(steps + 1)), LEAST_UV_BITS)
    return {"tex_coord": uvs, "tex_coord_quantization_bits": bits if bits <= FLOAT32_BITS else None}


def _attribute_ids(decoded: Any, generic_names: list[str]) -> dict[str, int]:
    ids = {name: number for number, name in enumerate(generic_names)}
    for attribute in decoded.attributes:
        if name := ATTRIBUTE_TYPES.get(attribute["attribute_type"]):
            ids[name] = attribute["unique_id"]
    return ids


def _with_normalized_flag(data: bytes, attribute: dict[str, Any], is_normalized: bool) -> bytes:
    """Babylon.js warns where the stream's flag differs from the accessor's, and the encoder has no setting for it.

    The description of an attribute lies behind the coded triangles, so it is found by its bytes. The flag changes no
    value, so in the rare stream that has those bytes twice it stays as it is.
    """
    unique_id = attribute["unique_id"]
    if unique_id >= 0x80:  # it takes several bytes
        return data
    description = [attribute[key] for key in ("attribute_type", "data_type", "num_components")]
    wrong = bytes([*description, not is_normalized, unique_id])
    right = bytes([*description, is_normalized, unique_id])
    is_unambiguous = data.count(wrong) == 1 and right not in data
    return data.replace(wrong, right) if is_unambiguous else data


def _face_origins(points: Array, faces: Array, new_points: Array, new_faces: Array) -> Array:
    """Pairs triangles by a hash of their corners. Of those that coincide, any is as good as another."""
    old = _face_hashes(points, faces)
    new = _face_hashes(new_points, new_faces)
    old_order = np.argsort(old, kind="stable")
    new_order = np.argsort(new, kind="stable")
    new = new[new_order]
    equal_before = np.arange(len(new)) - np.searchsorted(new, new)
    origins = old_order[np.searchsorted(old[old_order], new) + equal_before]
    return np.asarray(origins[inverse(new_order)])


def _face_hashes(points: Array, faces: Array) -> Array:
    """Equal for triangles with the same corners, in any order."""
    hashes = np.zeros(len(points), np.uint64)
    for word in (points + np.float32(0)).view(np.uint32).T:  # adding zero turns -0.0 into 0.0
        hashes = (hashes ^ word) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return np.asarray(hashes[faces].sum(axis=1))
