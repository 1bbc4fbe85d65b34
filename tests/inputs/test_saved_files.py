"""Files as exporters and people save them: odd containers, odd layouts and faulty meshes."""

import codecs
import json
import struct

import numpy as np
import pytest
from builder import Builder
from fuzz_reader import draco_primitive
from shapes import box, quad, terrain
from support.bake import Baked, bake
from support.compare import assert_same
from support.oracle import drawing
from support.reader import Gltf
from support.scenes import RED, crates, skinned

import meshbake

KEEP = {"meshbake": "keep"}


def glb(text, blob, between=b""):
    body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(blob), b"BIN\0") + blob + between
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


@pytest.mark.parametrize(
    "save",
    [
        lambda text, blob: glb(codecs.BOM_UTF8 + text, blob),
        lambda text, blob: glb(text.replace(b"\n", b"\r\n"), blob),
        lambda text, blob: glb(text + b"\0\0\0", blob),
        lambda text, blob: glb(text, blob) + b"\r\nleft over",
        lambda text, blob: glb(text, blob, struct.pack("<I4sI", 4, b"ACME", 7)),
        lambda text, blob: glb(text.replace(b'"mesh": 1', b'"mesh": 1.0, "camera": null'), blob),
    ],
    ids=["byte-order mark", "CRLF", "NUL padding", "trailing bytes", "unknown chunk", "1.0 and null"],
)
def test_an_odd_container_bakes_to_the_bytes_of_the_clean_one(b, tmp_path, save):
    crates(b)
    text = json.dumps(Gltf(b.glb()).json, indent=1).encode()
    (tmp_path / "LEVEL.GLB").write_bytes(save(text, bytes(b.blob)))
    assert meshbake.optimize(tmp_path / "LEVEL.GLB").to_bytes() == meshbake.optimize(b.glb()).to_bytes()


def test_a_gltf_as_notepad_saves_it(b, tmp_path):
    crates(b)
    (tmp_path / "a.bin").write_bytes(b.blob)
    text = json.dumps(b.doc | {"buffers": [{"byteLength": len(b.blob), "uri": "a.bin"}]}, indent=1)
    (tmp_path / "A.GLTF").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert meshbake.optimize(tmp_path / "A.GLTF").to_bytes() == meshbake.optimize(b.glb()).to_bytes()


def painted(dtype, unknown):
    """Two copies that merge and a kept one. An unknown extension makes the bake keep the source's views."""
    b = Builder()
    shape = terrain(3, 3, 0.5)
    primitive = b.primitive(shape | {"COLOR_0": np.arange(100, 127).reshape(9, 3).astype(dtype)})
    for i, extras in enumerate([{}, {}, KEEP]):
        b.node(f"Land{i}", at=[2 * i, 0, 0], mesh=b.mesh(primitive), extras=extras)
    if unknown:
        b.node("Sensor", extensions={"ACME_sensor": {}})
    return b, primitive


def assert_aligned_with_true_bounds(out):
    for primitive in out.primitives():
        for index in primitive["attributes"].values():
            accessor = out["accessors"][index]
            view = out["bufferViews"][accessor["bufferView"]]
            assert view["byteOffset"] % 4 == accessor.get("byteOffset", 0) % 4 == 0
            assert view.get("byteStride", out.stored(index)[0].nbytes) in range(4, 256, 4)
        accessor = out["accessors"][primitive["attributes"]["POSITION"]]
        positions = out.positions(primitive)
        assert np.allclose([accessor["min"], accessor["max"]], [positions.min(0), positions.max(0)])


@pytest.mark.parametrize("unknown", [False, True])
@pytest.mark.parametrize(
    ("name", "dtype", "stride", "in_view", "in_buffer"),
    [
        ("POSITION", "u1", 0, 0, 0),
        ("POSITION", "u1", 12, 1, 0),
        ("POSITION", "u1", 12, 0, 3),
        ("COLOR_0", "u1", 3, 0, 0),
        ("COLOR_0", "u1", 0, 0, 0),
        ("COLOR_0", "u2", 6, 2, 1),
    ],
)
def test_unaligned_data_is_written_aligned(name, dtype, stride, in_view, in_buffer, unknown):
    (clean, _) = painted(dtype, unknown)
    (b, primitive) = painted(dtype, unknown)
    index = primitive["attributes"][name]
    view = b.view(bytes(in_buffer + in_view) + Gltf(b.glb()).stored(index).tobytes(), byteStride=stride)
    b.doc["bufferViews"][view]["byteOffset"] += in_buffer
    b.doc["bufferViews"][view]["byteLength"] -= in_buffer
    b.doc["accessors"][index].update(bufferView=view, byteOffset=in_view)
    assert_aligned_with_true_bounds(bake(b, like=clean))


@pytest.mark.parametrize("unknown", [False, True])
@pytest.mark.parametrize("bounds", [{}, {"min": [7, 7, 7], "max": [9, 9, 9]}, {"min": [0], "max": []}])
def test_bounds_come_from_the_data(bounds, unknown):
    (clean, _) = painted("u1", unknown)
    (b, primitive) = painted("u1", unknown)
    accessor = b.doc["accessors"][primitive["attributes"]["POSITION"]]
    del accessor["min"], accessor["max"]
    accessor |= bounds
    assert_aligned_with_true_bounds(bake(b, like=clean))


def count_zero(b, material):
    primitive = b.primitive(box(), material)
    for index in [*primitive["attributes"].values(), primitive["indices"]]:
        b.doc["accessors"][index]["count"] = 0
    return b.mesh(primitive)


def nan_position(b, material):
    primitive = b.primitive(box(), material)
    view = b.doc["bufferViews"][b.doc["accessors"][primitive["attributes"]["POSITION"]]["bufferView"]]
    struct.pack_into("<f", b.blob, view["byteOffset"], np.nan)
    return b.mesh(primitive)


FAULTS = {
    "no primitives": (lambda b, m: b.mesh(), "nothing to draw"),
    "no attributes": (lambda b, m: b.mesh({"attributes": {}}), "nothing to draw"),
    "count 0": (count_zero, "nothing to draw"),
    "NaN": (nan_position, "NaN"),
    "unequal": (lambda b, m: b.mesh(b.primitive(box() | {"NORMAL": box()["NORMAL"][:5]}, m)), "unequal length"),
    "zero normals": (lambda b, m: b.mesh(b.primitive(box() | {"NORMAL": box()["NORMAL"] * 0}, m)), "zero-length"),
    "Draco normals": (
        lambda b, m: b.mesh(draco_primitive(b, box() | {"NORMAL": box()["NORMAL"] * 1e-5}) | {"material": m}),
        "zero-length",
    ),
}


def faces_near_the_origin(gltf):
    for node in gltf["nodes"]:
        if node.get("name", "").startswith("Bad"):
            node.pop("mesh", None)
    faces = np.concatenate([np.dstack([f["POSITION"], f["NORMAL"]]) for f in drawing(gltf).values()])
    return faces[faces[:, 0, 1] < 50]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_mesh_gives_one_warning_and_harms_no_other(b, fault):
    make, told = FAULTS[fault]
    material = b.material("Red", RED)
    crates(b, material)
    sound = faces_near_the_origin(Gltf(b.glb()))
    for i in range(2):
        b.node(f"Bad{i}", at=[0, 100, i], mesh=make(b, material))
    out = Baked(meshbake.optimize(b.glb()))
    (warning,) = out.report.warnings
    assert all(word in warning for word in (told, "Bad0", "Bad1"))
    faces = faces_near_the_origin(out)
    assert np.allclose(np.sort(faces.reshape(-1, 6), 0), np.sort(sound.reshape(-1, 6), 0), atol=1e-4)
    assert all(mesh["primitives"] for mesh in out["meshes"])


def test_draco_weights_that_do_not_sum_to_1_give_a_warning(b):
    skinned(b, box())
    (plain,) = b.doc["meshes"][0]["primitives"]
    rig = {"JOINTS_0": np.zeros((24, 4), "u1"), "WEIGHTS_0": np.tile([0.5, 0, 0, 0], (24, 1))}
    plain |= draco_primitive(b, box() | rig)
    out = Baked(meshbake.optimize(b.glb(), compress="none"))
    assert np.array_equal(out.values(out.primitives()[0]["attributes"]["WEIGHTS_0"]), rig["WEIGHTS_0"])
    (warning,) = out.report.warnings
    assert "weights" in warning and "Body" in warning


def test_zero_scale_harms_no_other_part(b):
    crates(b)
    clean = b.glb()
    b.part("Gone", quad(), scale=[0, 0, 0])
    out = Baked(meshbake.optimize(b.glb()))
    assert out.named("Gone")["scale"] == [0, 0, 0]
    (warning,) = out.report.warnings
    assert "zero scale in Gone" in warning
    del out.named("Gone")["mesh"]
    assert_same(Gltf(clean), out)


def test_a_file_without_a_scene_keeps_its_meshes(b):
    crates(b)
    del b.doc["scene"], b.doc["scenes"]
    out = Baked(meshbake.optimize(b.glb()))
    assert (out.names(), out.vertex_counts(), out.draws) == (["Crate0", "Crate1", "Crate2"], [24] * 3, 0)
    (warning,) = out.report.warnings
    assert "no scene" in warning


def test_a_file_with_nothing_but_its_version():
    out = Baked(meshbake.optimize(b'{"asset": {"version": "2.0"}}'))
    assert (list(out.json), out.draws) == (["asset"], 0)


def test_a_hierarchy_100_000_deep(b):
    mesh = b.mesh(b.primitive(quad()))
    parent = None
    for level in range(100_000):
        parent = b.add("nodes", {"translation": [0, 0, 2**-10], "children": [level + 1]})
    b.doc["nodes"][parent] = {"name": "Leaf", "mesh": mesh, "extras": KEEP}
    b.doc["nodes"][1023]["mesh"] = b.doc["nodes"][2047]["mesh"] = mesh
    b.doc["scenes"][0]["nodes"] = [0]
    out = Baked(meshbake.optimize(b.glb()))
    assert (out.report.before.draws, out.draws, out.vertex_counts().count(8)) == (3, 2, 1)
    assert "mesh" in out.named("Leaf")
