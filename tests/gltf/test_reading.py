"""Each way to store a scene bakes to what the plain file draws."""

import base64
import json

import DracoPy
import meshopt
import numpy as np
import pytest
from builder import VERTICES, Builder
from shapes import terrain
from support.bake import bake
from support.scenes import pixels

import meshbake

LAND = terrain(5, 4, 0.5) | {"TEXCOORD_0": np.random.default_rng(0).random((20, 2))}
KINDS = {"POSITION": "VEC3", "NORMAL": "VEC3", "TEXCOORD_0": "VEC2"}


def land(shape=LAND):
    """Two copies that merge and a kept one, so that both ways through the bake are read. Also returns the primitive."""
    b = Builder()
    primitive = b.primitive(shape, b.material("Grass", texture=b.texture(pixels(0))))
    mesh = b.mesh(primitive)
    b.node("West", mesh=mesh)
    b.node("East", at=[3, 0, 0], mesh=mesh)
    b.node("Island", at=[6, 0, 0], mesh=mesh, extras={"meshbake": "keep"})
    return b, primitive


def assert_reads_as_plain(source, plain=None, **options):
    out = bake(source, like=plain or land()[0], compress="none", **options)
    assert out.draws == 2
    assert not any("compression" in name for name in out["extensionsUsed"])


def accessor_of(b, primitive, name):
    return b.doc["accessors"][primitive["attributes"].get(name, primitive["indices"])]


@pytest.mark.parametrize("over", ["values", "zeros"])
def test_sparse_accessors(over):
    rows = np.array([1, 7, 19] if over == "values" else range(20), "u1")
    wrong = LAND["POSITION"].copy()
    wrong[rows] = wrong[0]
    b, primitive = land()
    accessor = accessor_of(b, primitive, "POSITION")
    del accessor["bufferView"]
    accessor |= {"bufferView": b.view(wrong.astype("f4").tobytes(), target=VERTICES)} if over == "values" else {}
    accessor["sparse"] = {
        "count": len(rows),
        "indices": {"bufferView": b.view(rows.tobytes()), "componentType": 5121},
        "values": {"bufferView": b.view(bytes(4) + LAND["POSITION"][rows].astype("f4").tobytes()), "byteOffset": 4},
    }
    assert_reads_as_plain(b)


def test_interleaved_attributes():
    b, primitive = land()
    view = b.view(np.hstack([LAND[name] for name in KINDS]).astype("f4").tobytes(), byteStride=32, target=VERTICES)
    for name, offset in zip(KINDS, (0, 12, 24), strict=True):
        accessor_of(b, primitive, name).update(bufferView=view, byteOffset=offset)
    assert_reads_as_plain(b)


@pytest.mark.parametrize("dtype", ["u1", "u4"])
def test_index_types(dtype):
    b, primitive = land()
    primitive["indices"] = b.accessor(LAND["indices"].astype(dtype))
    assert_reads_as_plain(b)


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
def test_quantized_attributes(dtype, normalized):
    limits = np.iinfo(dtype)
    stored = {
        "POSITION": np.random.default_rng(0).integers(max(limits.min, -200), 127, (20, 3)).astype(dtype),
        "NORMAL": np.round(LAND["NORMAL"] * 32767).astype("i2"),
        "TEXCOORD_0": np.linspace(limits.min, limits.max, 40).astype(dtype).reshape(20, 2),
    }
    b, primitive = land(LAND | stored)
    b.use("KHR_mesh_quantization", required=True)
    accessor_of(b, primitive, "POSITION").update({"normalized": True} if normalized else {})
    assert_reads_as_plain(b, b)


def test_a_draco_input_is_decoded():
    b, primitive = land()
    extra = {7: LAND["NORMAL"].astype("f4"), 3: LAND["TEXCOORD_0"].astype("f4")}
    faces = LAND["indices"].reshape(-1, 3)
    data = DracoPy.encode(LAND["POSITION"], faces, quantization_bits=20, generic_attributes=extra)
    position = next(a["unique_id"] for a in DracoPy.decode(data).attributes if a["unique_id"] not in extra)
    for name in [*KINDS, "indices"]:
        del accessor_of(b, primitive, name)["bufferView"]
    draco = {"bufferView": b.view(data), "attributes": {"POSITION": position, "NORMAL": 7, "TEXCOORD_0": 3}}
    primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    b.use("KHR_draco_mesh_compression", required=True)
    assert_reads_as_plain(b)


@pytest.mark.parametrize("index_mode", ["TRIANGLES", "INDICES"])
@pytest.mark.parametrize(("extension", "version"), [("EXT_meshopt_compression", 0), ("KHR_meshopt_compression", 1)])
def test_a_meshopt_input_is_decoded(extension, version, index_mode):
    b, primitive = land()
    normals = np.column_stack([LAND["NORMAL"], np.zeros(20)])
    streams = {
        "POSITION": (meshopt.encode_filter_exp(LAND["POSITION"], 23), "ATTRIBUTES", "EXPONENTIAL"),
        "NORMAL": (meshopt.encode_filter_oct(normals, 8, 16), "ATTRIBUTES", "OCTAHEDRAL"),
        "TEXCOORD_0": (LAND["TEXCOORD_0"].astype("f4"), "ATTRIBUTES", "NONE"),
        "indices": (LAND["indices"].astype("u2"), index_mode, "NONE"),
    }
    offset = 0
    for name, (rows, mode, filter_name) in streams.items():
        packed = b.append(meshopt.encode_gltf_buffer(rows, mode, version))
        packed |= {"byteStride": rows[0].nbytes, "count": len(rows), "mode": mode, "filter": filter_name}
        view = {"buffer": 1, "byteOffset": offset, "byteLength": rows.nbytes, "extensions": {extension: packed}}
        view |= {"byteStride": rows[0].nbytes} if mode == "ATTRIBUTES" else {}
        accessor_of(b, primitive, name)["bufferView"] = b.add("bufferViews", view)
        offset += rows.nbytes
    accessor_of(b, primitive, "NORMAL").update(componentType=5122, normalized=True)
    b.doc["buffers"] = [{}, {"byteLength": offset, "extensions": {extension: {"fallback": True}}}]
    b.use(extension, required=True)
    b.use("KHR_mesh_quantization", required=True)
    assert_reads_as_plain(b)


def write_gltf(path, place):
    """The plain scene as a .gltf; `place(name, mime type, bytes)` stores a resource and returns its URI."""
    b, _ = land()
    view = b.doc["bufferViews"][b.doc["images"][0]["bufferView"]]
    png = bytes(b.blob[view["byteOffset"] :][: view["byteLength"]])
    b.doc["images"] = [{"uri": place("maps/grass.png", "image/png", png)}]
    b.doc["buffers"] = [{"byteLength": len(b.blob), "uri": place("land.bin", "application/octet-stream", b.blob)}]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(b.doc))
    return path


def beside(folder, prefix=""):
    def place(name, _, data):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        return prefix + name

    return place


def test_data_uris(tmp_path):
    path = write_gltf(
        tmp_path / "land.gltf", lambda _, mime, data: f"data:{mime};base64,{base64.b64encode(data).decode()}"
    )
    assert_reads_as_plain(path)
    assert_reads_as_plain(path.read_bytes())


def test_side_files(tmp_path):
    assert_reads_as_plain(write_gltf(tmp_path / "land.gltf", beside(tmp_path)))


def test_side_files_are_followed_only_within_the_root(tmp_path):
    path = write_gltf(tmp_path / "levels" / "land.gltf", beside(tmp_path, "../"))
    assert_reads_as_plain(path, root=tmp_path)
    with pytest.raises(meshbake.MeshbakeError, match="--root"):
        meshbake.optimize(path, root=path.parent)
