"""The one door to the meshoptimizer library. It trusts its input, so every call is checked first."""

import sys
from functools import cache
from typing import Any, NamedTuple

import meshopt
import numpy as np

from ..errors import MeshbakeError
from ..support.arrays import Array
from .schema import Json

# Options of the simplifier.
LOCK_BORDER = 1
ABSOLUTE_ERROR = 4
MOST_ATTRIBUTES = 16  # floats for each vertex that it weighs

KHR_LEVEL = 2  # three.js r183 decodes level 3 wrongly


class Octahedral(NamedTuple):
    """Both are (V, 4) integers."""

    encoded: Array  # as the filter stores them
    decoded: Array  # as it gives them back


def decode_view(data: memoryview, description: Json) -> memoryview:
    """`description` is the extension's object. Raises ValueError or RuntimeError when the data is damaged."""
    count = description["count"]
    if count == 0:
        return memoryview(b"")
    decoded: Array = meshopt.decode_gltf_buffer(
        bytes(data), count, description["byteStride"], description["mode"], description.get("filter")
    )
    return decoded.reshape(-1).view(np.uint8).data.toreadonly()


def reorder(indices: Array, vertices: int, for_cache: bool, for_size: bool) -> tuple[Array, Array]:
    """Numbers the vertices in order of first use, after sorting triangles for the vertex cache if asked.

    `for_size` picks the order that compresses best.

    Returns the new indices, and the old number of each vertex that is still used.
    """
    if indices.max() >= vertices:
        raise IndexError("an index is past the vertices")
    renumbered, new_number, used = meshopt.reorder_mesh(indices.astype(np.uint32, copy=False), for_cache, for_size)
    old = np.flatnonzero(new_number < used)
    order = np.empty(used, np.int64)
    order[new_number[old]] = old
    return renumbered, order


def encode_view(rows: Array, mode: str, version: int = 0) -> bytes:
    """Indices, or (count, stride) bytes. Only the KHR extension takes version 1 of the codec for the latter."""
    if version and mode == "ATTRIBUTES":
        return bytes(meshopt.encode_vertex_buffer_level(rows, KHR_LEVEL, version))
    return bytes(meshopt.encode_gltf_buffer(rows, mode))


def octahedral(directions: Array, bits: int) -> Octahedral:
    """Rounds unit vectors with a sign, (V, 4), as the octahedral filter does."""
    dtype = np.dtype("i1" if bits <= 8 else "<i2")
    encoded = meshopt.encode_filter_oct(directions, 4 * dtype.itemsize, bits)
    count, stride = encoded.shape
    decoded = meshopt.decode_gltf_buffer(encode_view(encoded, "ATTRIBUTES"), count, stride, "ATTRIBUTES", "OCTAHEDRAL")
    return Octahedral(encoded.view(dtype), decoded.view(dtype))


@cache
def simplifier() -> Any:
    """The raw symbol of the second binding, whose wrapper for it does not work."""
    from ctypes import c_float, c_size_t, c_uint, c_void_p

    try:
        from meshoptimizer._loader import lib
    except ImportError:
        command = f'{sys.executable} -m pip install "meshoptimizer>=0.2.30a0,<0.3"'
        raise MeshbakeError(f"simplifying needs the extra meshbake[simplify]. Install it with: {command}") from None
    function = lib.meshopt_simplifyWithAttributes
    function.restype = c_size_t
    function.argtypes = [
        *(c_void_p, c_void_p, c_size_t),  # destination; indices and their count
        *(c_void_p, c_size_t, c_size_t),  # positions, their count and stride
        *(c_void_p, c_size_t, c_void_p, c_size_t),  # attributes and their stride; weights and their count
        *(c_void_p, c_size_t, c_float, c_uint, c_void_p),  # locks, target count, target error, options, result error
    ]
    return function


def simplify(indices: Array, positions: Array, attributes: Array, locked: Array, error: float) -> Array:
    """As few triangles as the error allows, on the same vertices. Open borders stay, so that no crack opens.

    `attributes` is (V, up to 16), scaled so that a difference of 1 weighs as much as the size of the mesh.
    """
    width = attributes.shape[1]
    is_triangle_list = len(indices) % 3 == 0 and indices.max() < len(positions)
    is_per_vertex = len(positions) == len(attributes) == len(locked)
    if not is_triangle_list or not is_per_vertex or width > MOST_ATTRIBUTES:
        raise IndexError("not a list of triangles on these vertices")
    indices = np.ascontiguousarray(indices, np.uint32)
    positions = np.ascontiguousarray(positions, np.float32)
    attributes = np.ascontiguousarray(attributes, np.float32)
    weights = np.ones(width, np.float32)
    locked = np.ascontiguousarray(locked, np.uint8)
    kept = np.empty_like(indices)
    count = simplifier()(
        kept.ctypes.data,
        indices.ctypes.data,
        len(indices),
        positions.ctypes.data,
        len(positions),
        3 * positions.itemsize,
        attributes.ctypes.data,
        width * attributes.itemsize,
        weights.ctypes.data,
        width,
        locked.ctypes.data,
        0,  # the indices to aim for
        error,
        LOCK_BORDER | ABSOLUTE_ERROR,
        None,  # the error that it reached is not wanted
    )
    return kept[:count]
