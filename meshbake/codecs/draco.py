"""Compresses the triangle primitives of a finished document with KHR_draco_mesh_compression.

Positions are on a grid already, and Draco is given that very grid, so it moves none of them.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..gltf.document import Document
from ..gltf.extensions import DRACO, required
from ..gltf.formats import UINT, USHORT
from ..gltf.prune import Pruner, referenced
from ..gltf.quantization import grid_of, uv_steps
from ..gltf.repack import repack
from ..gltf.schema import Json, copied
from ..support.arrays import Array, inverse
from ..support.threads import in_threads

MOST_BITS = 22  # past this, Draco's own float32 arithmetic rounds
EXACT_RANGE = 32  # from half of this on, six decimals tell every float32 apart
NORMAL_BITS = 10
FINE_NORMAL_BITS = 14
LEAST_UV_BITS = 12
MOST_UV_BITS = 24
SMALLEST = 600  # bytes of geometry that are worth a stream
# Draco's attribute types.
POSITION = 0
NORMAL = 1
TEX_COORD = 3
Stream = tuple[memoryview, Json]  # and the id of each attribute in it


class Job(NamedTuple):
    keeps_order: bool  # of its triangles, and its unused vertices too
    is_stretched: bool


class Encoded(NamedTuple):
    stream: Stream
    vertices: int
    corners: int
    origins: Callable[[], Array] | None = None  # for each triangle that the stream gives, its number before
    bounds: Json | None = None  # of its positions: a vertex goes if all its triangles have collapsed


def encode_draco(
    document: Document, jobs: dict[int, Job], streams: dict[int, Stream], keep_slots: bool
) -> tuple[Document, dict[int, Callable[[], Array]]]:
    """Encodes the primitives in `jobs`, and gives those in `streams` the bytes that they came in.

    Also returns the `origins` of each primitive whose triangles were reordered.
    """
    primitives = document.primitives
    draft = document.draft(meshes=copied(document.items("meshes")))
    shape = {i: (p.get("indices"), *sorted(p["attributes"].items())) for i, p in enumerate(primitives.items)}
    uv_step = uv_steps(document, primitives.material)
    work = dict[object, tuple[int, Job, float]]()
    for index, job in jobs.items():
        _, other, step = work.get(shape[index], (index, job, uv_step[index]))
        work[shape[index]] = index, Job(*map(max, job, other)), min(step, uv_step[index])
    done = dict(zip(work, in_threads(lambda task: _encode(document, *task), list(work.values())), strict=True))
    done |= {shape[i]: Encoded(stream, primitives.vertices[i], primitives.corners[i]) for i, stream in streams.items()}

    items = [primitive for mesh in draft.items("meshes") for primitive in mesh.get("primitives", ())]
    described: dict[object, Json] = {}
    origins: dict[int, Callable[[], Array]] = {}
    for index in (*jobs, *streams):
        if encoded := done[shape[index]]:
            if shape[index] not in described:
                described[shape[index]] = _described(draft, items[index], encoded)
            new = described[shape[index]]
            items[index] |= new | {"extensions": items[index].get("extensions", {}) | new["extensions"]}
            origins |= {index: encoded.origins} if encoded.origins else {}
    if not described:
        return document, {}
    draft.json |= required(draft.json, DRACO)
    if keep_slots:
        return Pruner(draft).finish(), origins
    pruner = Pruner(draft)
    repack(draft, document, np.flatnonzero(referenced(draft.json, "accessors")[: len(document.accessors.items)]))
    pruner.remove("accessors")
    pruner.remove("bufferViews")
    return pruner.finish(), origins


def _described(draft: Document, primitive: Json, encoded: Encoded) -> Json:
    """The primitive's accessors without their data, and the extension."""

    def without_data(index: int, **changes: int) -> int:
        accessor = {k: v for k, v in draft.json["accessors"][index].items() if k not in ("bufferView", "byteOffset")}
        return draft.add("accessors", accessor | changes)

    data, ids = encoded.stream
    ids = {name: number for name, number in ids.items() if name in primitive["attributes"]}
    attributes = {name: without_data(primitive["attributes"][name], count=int(encoded.vertices)) for name in ids}
    if encoded.bounds:
        draft.json["accessors"][attributes["POSITION"]] |= encoded.bounds
    component = USHORT if encoded.vertices <= 0xFFFF else UINT
    return {
        "attributes": primitive["attributes"] | attributes,
        "indices": without_data(primitive["indices"], count=int(encoded.corners), componentType=component),
        "extensions": {DRACO: {"bufferView": draft.add_view(data), "attributes": ids}},
    }


def _encode(document: Document, index: int, job: Job, uv_step: float) -> Encoded | None:
    """None where Draco would not pay, or could not hold the primitive as it is."""
    import DracoPy

    accessors = document.accessors
    primitive = document.primitives.items[index]
    values = {name: accessors.read(accessor) for name, accessor in primitive["attributes"].items()}
    faces = accessors.read(primitive["indices"]).reshape(-1, 3).astype(np.uint32)
    is_storable = all(
        each.dtype.kind == "u" or (each.dtype.kind == "f" and np.isfinite(each).all()) for each in values.values()
    )
    if (
        not is_storable
        or sum(each.nbytes for each in values.values()) < SMALLEST
        or values["POSITION"].dtype.kind != "f"
    ):
        return None
    points = values.pop("POSITION")
    settings = _grid(points)
    types = {POSITION: "POSITION"}
    if "NORMAL" in values and values["NORMAL"].dtype.kind == "f":
        bits = FINE_NORMAL_BITS if job.is_stretched else NORMAL_BITS
        types[NORMAL] = "NORMAL"
        settings |= {"normals": values.pop("NORMAL").astype(np.float64), "normal_quantization_bits": bits}
    if "TEXCOORD_0" in values and values["TEXCOORD_0"].dtype.kind == "f":
        uv = values.pop("TEXCOORD_0").astype(np.float64)
        types[TEX_COORD] = "TEXCOORD_0"
        bits = max(math.ceil(math.log2(np.ptp(uv, axis=0).max() / uv_step + 1)), LEAST_UV_BITS)
        settings |= {"tex_coord": uv, "tex_coord_quantization_bits": bits if bits <= MOST_UV_BITS else None}
    generic = {number: np.ascontiguousarray(each) for number, each in enumerate(values.values())}
    try:
        data = DracoPy.encode(
            points,
            faces if job.keeps_order else faces[::-1].copy(),  # it gives the pieces of a mesh back last first
            compression_level=7,
            preserve_order=job.keeps_order,
            generic_attributes=generic or None,
            **settings,
        )
    except DracoPy.EncodingFailedException:  # every triangle is degenerate
        return None
    mesh = DracoPy.decode(data)
    ids = {name: number for number, name in enumerate(values)}
    ids |= {
        types[each["attribute_type"]]: each["unique_id"] for each in mesh.attributes if each["attribute_type"] in types
    }
    for name, unique_id in ids.items():
        is_normalized = accessors.format(primitive["attributes"][name]).normalized
        data = _with_normalized_flag(data, mesh.get_attribute_by_unique_id(unique_id), is_normalized)
    new_points = np.asarray(mesh.points, np.float32)
    new_faces = np.asarray(mesh.faces)
    if len(new_points) > max(len(points), 0xFFFF):  # it splits vertices where a surface is not manifold
        return _encode(document, index, job._replace(keeps_order=True), uv_step)
    origins = None if job.keeps_order else partial(_origins, points, faces, new_points, new_faces)
    bounds = {"min": new_points.min(axis=0).tolist(), "max": new_points.max(axis=0).tolist()}
    return Encoded((memoryview(data), ids), len(new_points), new_faces.size, origins, bounds)


def _with_normalized_flag(data: bytes, attribute: dict[str, Any], is_normalized: bool) -> bytes:
    """Babylon.js warns where the stream's flag differs from the accessor's, and the encoder has no setting for it.

    The description of an attribute lies behind the coded triangles, so it is found by its bytes. The flag changes no
    value, so in the rare stream that has those bytes twice it stays as it is.
    """
    if attribute["unique_id"] >= 0x80:  # it takes several bytes
        return data
    form = [attribute[key] for key in ("attribute_type", "data_type", "num_components")]
    wrong, right = (bytes([*form, flag, attribute["unique_id"]]) for flag in (not is_normalized, is_normalized))
    return data.replace(wrong, right) if data.count(wrong) == 1 and right not in data else data


def _grid(points: Array) -> dict[str, Any]:
    """Draco keeps these settings as text with six decimals, so they must be numbers that survive that."""
    step = grid_of(points)
    low = np.floor(points.min(axis=0).astype(np.float64) / max(step, 2**-6)) * max(step, 2**-6)
    used = int((points.max(axis=0) - low).max() / step).bit_length()
    bits = max(used, int(EXACT_RANGE / step).bit_length() - 1)
    if used > MOST_BITS or bits > MOST_BITS + 2:
        return {"quantization_bits": 0}
    return {"quantization_bits": bits, "quantization_range": step * (2**bits - 1), "quantization_origin": low.tolist()}


def _origins(points: Array, faces: Array, new_points: Array, new_faces: Array) -> Array:
    """Pairs triangles by a hash of their corners. Of those that coincide, any is as good as another."""

    def hashes(points: Array, faces: Array) -> Array:
        mixed = np.zeros(len(points), np.uint64)
        for word in (points + np.float32(0)).view(np.uint32).T:
            mixed = (mixed ^ word) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        return np.asarray(mixed[faces].sum(axis=1))

    old = hashes(points, faces)
    new = hashes(new_points, new_faces)
    order = np.argsort(old, kind="stable")
    new_order = np.argsort(new, kind="stable")
    repeat = np.arange(len(new)) - np.searchsorted(new[new_order], new[new_order])
    return np.asarray(order[np.searchsorted(old[order], new[new_order]) + repeat][inverse(new_order)])
