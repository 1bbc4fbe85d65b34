"""Bad input, failed writes and the limits: one line that names the file, the place and the mend."""

import errno
import gzip
import json
import os
import re
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from fuzz_reader import image_bytes, scene
from meshbake.cli.main import main
from shapes import quad
from support.bake import Baked
from support.command import run_capped
from support.scenes import crates

import meshbake
from meshbake.gltf.document import Document
from meshbake.gltf.write import encode_glb

ASSET = b'{"asset": {"version": "2.0"},\n'
GLB = scene("rig").glb()
EARLIER = b"an earlier output"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out.glb").write_bytes(EARLIER)
    return tmp_path


def assert_refused(code, printed, error, told):
    assert (code, printed) == (2, "")
    assert re.fullmatch(f"meshbake: .*{told}.*\n", error)
    assert Path("out.glb").read_bytes() == EARLIER
    assert {path.stem for path in Path().iterdir()} <= {"in", "out"}


@pytest.fixture
def refuses(folder, capsys):
    def check(data, told, output="out.glb"):
        Path("in.glb").write_bytes(data)
        assert_refused(main(["optimize", "in.glb", "-o", output]), *capsys.readouterr(), told)

    return check


def refuses_with_little_memory(told, name="in.glb"):
    done = run_capped("optimize", name, "-o", "out.glb", cwd=".")
    assert_refused(done.returncode, done.stdout, done.stderr, told)


MISTAKES = {
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "saved web page": b"\n\n<!DOCTYPE html>\n<html>",
    "is empty": b"",
    "compressed archive": gzip.compress(GLB),
    "Blender or FBX": b"BLENDER-v402",
    "UTF-16": (ASSET + b"}").decode().encode("utf-16"),
    "not UTF-8": ASSET + b'"nodes": [{"name": "ch\xeane"}]}',
    "not glTF": b'{"name": "a package"}',
    "glTF 1.0. Export": b'{"asset": {"version": "1.0"}}',
    "glTF 1.0.*gltf-pipeline": struct.pack("<4sIIII", b"glTF", 1, 20, 0, 0),
    "line 2, column 27: NaN": ASSET + b'"nodes": [{"scale": [1, 1,NaN]}]}',
    "line 2.*Infinity": ASSET + b'"nodes": [{"scale": [-Infinity, 1, 1]}]}',
    "line 2.*NaN or": ASSET + b'"nodes": [{"scale": [-nan(ind), 1, 1]}]}',
    "line 2.*decimal comma": ASSET + b'"materials": [{"alphaCutoff": 0,5}]}',
    r"nodes\[0\].scale.*decimal comma": ASSET + b'"nodes": [{"scale": [1,5, 1,5, 1,5]}]}',
    r"nodes\[0\].matrix.*decimal comma": ASSET + b'"nodes": [{"matrix": [1,0' + b", 0,0" * 15 + b"]}]}",
    "cut off": ASSET + b'"nodes": [{"na',
}


@pytest.mark.parametrize("told", MISTAKES)
def test_the_cause_is_named(refuses, told):
    refuses(MISTAKES[told], f"in.glb: .*{told}")


@pytest.mark.parametrize("size", [6, 19, 200, 20 + int.from_bytes(GLB[12:16], "little"), -40, -1])
def test_a_glb_cut_off_anywhere(refuses, size):
    refuses(GLB[:size], "in.glb: .*cut off")


@pytest.mark.parametrize(
    ("name", "place", "value", "told"),
    [
        ("rig", "nodes[1].children", [0], "cycle"),
        ("rig", "nodes[2].children", [1], "already a child"),
        ("rig", "scenes[0].nodes", [1], "has a parent"),
        ("rig", "nodes[2].mesh", -1, ">= 0"),
        ("rig", "nodes[2].mesh", 99, "no index"),
        ("rig", "nodes[2].skin", "0", "no index"),
        ("rig", "nodes[0].translation", "0 1 0", "got `str`"),
        ("rig", "nodes[0].translation[1]", "1", "got `str`"),
        ("rig", "accessors[0].count", 2**31, "holds"),
        ("rig", "accessors[0].componentType", 5124, "5124"),
        ("rig", "skins[0].inverseBindMatrices", 0, "not MAT4"),
        ("rig", "animations[0].samplers[0].input", 1, "times"),
        ("rig", "animations[0].samplers[0].output", 0, "not VEC4"),
        ("rig", "animations[0].channels[0].sampler", 9, "no index"),
        ("rig", "meshes[0].primitives[0].indices", 0, "unsigned"),
        ("looks", "materials[2].normalTexture.index", 9, "no index"),
        ("instances", "nodes[0].extensions.EXT_mesh_gpu_instancing.attributes.ROTATION", 3, "not VEC4"),
    ],
)
def test_the_json_path_is_named(refuses, name, place, value, told):
    b = scene(name)
    holder = b.doc
    (*steps, last) = [int(key) if key.isdigit() else key for key in re.findall(r"\w+", place)]
    for step in steps:
        holder = holder[step]
    holder[last] = value
    where = r"nodes\[.\].children" if told == "cycle" else re.escape(place)
    refuses(b.glb(), f"in.glb: {where}: .*{told}")


def test_an_index_past_the_vertices(b, refuses):
    b.part("Sign", quad() | {"indices": np.array([0, 1, 4])})
    refuses(b.glb(), r"meshes\[0\].primitives\[0\].indices: index 4 is past its 4")


def test_a_joint_past_the_skin(refuses):
    b = scene("rig")
    b.doc["skins"][0]["joints"].pop()
    refuses(b.glb(), r"meshes\[0\].primitives\[0\].attributes.JOINTS_0: joint 1")


def test_too_few_keyframe_values(refuses):
    b = scene("rig")
    b.doc["animations"][0]["samplers"][0]["interpolation"] = "CUBICSPLINE"
    refuses(b.glb(), r"samplers\[0\].output: has 2 values, and its times need 6")


def test_a_device_as_the_input(folder):
    refuses_with_little_memory("folder, a device or a pipe", os.devnull)


@pytest.mark.parametrize("output", ["out.glb", "new/out.gltf"])
@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "out.*: cannot be written: No space"),
        (OSError(errno.EROFS, "Read-only file system"), "out.*: cannot be written: Read-only"),
        (KeyboardInterrupt(), "interrupted"),
    ],
)
def test_a_write_that_fails_half_way_leaves_no_trace(refuses, monkeypatch, fault, told, output):
    real_open = Path.open

    def failing(path, mode="r", *more, **named):
        if "x" not in mode:
            return real_open(path, mode, *more, **named)
        with real_open(path, mode) as file:
            file.write(b"half")
        raise fault

    monkeypatch.setattr(Path, "open", failing)
    refuses(GLB, told, output)


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_disk_that_really_fills(folder, capsys):
    import resource

    Path("in.glb").write_bytes(GLB)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        code = main(["optimize", "in.glb", "-o", "out.glb"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_refused(code, *capsys.readouterr(), "out.glb: cannot be written")


def zeros(b, count):
    return b.add("accessors", {"componentType": 5126, "type": "VEC3", "count": count})


def huge_accessor(b):
    b.node("Void", mesh=b.mesh({"attributes": {"POSITION": zeros(b, 2**32)}}))


def many_nodes(b):
    b.doc["nodes"] = [{}] * 2_000_001


def many_copies(b):
    b.part("Grass", quad(), extensions={"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": zeros(b, 4_000_001)}}})


def much_of_each(b):
    b.part("Grass", quad(), extensions={"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": zeros(b, 3_000_000)}}})
    b.node("Void", mesh=b.mesh({"attributes": {"POSITION": zeros(b, 21_000_000)}}))


def many_vertices(b):
    mesh = b.mesh({"attributes": {"POSITION": zeros(b, 30_000_000)}})
    for _ in range(340):
        b.node("Void", mesh=mesh)


def huge_meshopt(b):
    b.doc = scene("meshopt").doc
    b.blob = scene("meshopt").blob
    b.doc["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] = 2**31


def huge_draco(b, declared=2**30):
    data = b"DRACO\2\2\1\0\0\0" + b"\x80\x80\x80\x80\x04" * 2 + bytes(64)
    draco = {"KHR_draco_mesh_compression": {"bufferView": b.view(data), "attributes": {"POSITION": 0}}}
    b.node("Void", mesh=b.mesh({"attributes": {"POSITION": zeros(b, declared)}, "extensions": draco}))


def huge_image(b):
    png = image_bytes("PNG")
    header = b"IHDR" + struct.pack(">II5B", 16385, 16384, 8, 2, 0, 0, 0)
    b.add("images", {"bufferView": b.view(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])})


@pytest.mark.parametrize(
    ("make", "told"),
    [
        (huge_accessor, "accessors: .* once decoded, over the limit"),
        (huge_meshopt, "bufferViews: .* once decoded, over the limit"),
        (huge_draco, "meshes: .* once decoded, over the limit"),
        (lambda b: huge_draco(b, 3), r"meshes\[0\].primitives\[0\]: damaged Draco data .far more"),
        (many_nodes, "2,000,001 nodes, over the limit"),
        (many_copies, "4,000,001 drawn copies"),
        (much_of_each, "the scene: .* bytes of memory, by estimate"),
        (many_vertices, "10,200,000,000 drawn vertices"),
        (huge_image, r"images\[0\]: 268,451,840 pixels"),
    ],
)
def test_a_limit_is_met_before_memory_is(b, folder, make, told):
    make(b)
    b.save(Path("in.glb"))
    refuses_with_little_memory(told)


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
@pytest.mark.parametrize(("name", "size"), [("in.glb", 2**32), ("in.gltf", 2**31)])
def test_a_huge_file_is_not_read(folder, name, size):
    Path(name).touch()
    os.truncate(name, size)
    refuses_with_little_memory(f"{size:,} bytes.*over the limit", name)


def test_json_that_would_swell_in_memory_is_not_parsed(refuses):
    refuses(ASSET + b'"extras": [' + b"[]," * 15_000_000 + b"[]]}", "the JSON: .* values, over the limit")


def test_no_glb_is_written_that_could_not_be_read():
    views = [{"buffer": 0, "byteLength": 2**20}] * 2**12
    with pytest.raises(meshbake.MeshbakeError, match=r"the baked GLB: .* over the limit"):
        encode_glb(Document({"asset": {}, "bufferViews": views}, [memoryview(bytes(2**20))]))


def nested(depth):
    """Brackets, quotes and backslashes in strings are no nesting."""
    text = json.dumps(["[{" * 300, '\\"[', "\\"]).encode()
    return ASSET + b'"scene": null, "extras": ' + b"[" * (depth - 2) + text + b"]" * (depth - 2) + b"}"


def test_json_may_nest_200_deep(refuses):
    assert Baked(meshbake.optimize(nested(200)))["extras"] == json.loads(nested(200))["extras"]
    refuses(nested(201), "201 levels of nesting, over the limit of 200")
    refuses(nested(100_000), "levels of nesting")


NAME = "\x1b[2J\x9b[b]<i>\u202e\n"
SHOWN = r"\x1b[2J\x9b[b]<i>\u202e\n"


@pytest.mark.parametrize("command", ["optimize", "audit"])
def test_names_stay_text_in_reports(b, folder, capsys, command):
    crates(b, count=1, name=NAME, extras={"hp": 1})
    b.save(Path("in.glb"))
    assert main([command, "in.glb"]) == 0
    assert SHOWN in capsys.readouterr().out
    assert main([command, "in.glb", "--json"]) == 0
    printed = capsys.readouterr().out
    assert printed.replace("\n", "").isprintable()
    assert json.loads(printed)["reasons"][0]["examples"] == [f"{NAME}0"]


@pytest.mark.parametrize("where", ["extension", "uri"])
def test_names_stay_text_in_errors(b, refuses, where):
    b.doc |= {"extensionsRequired": [NAME]} if where == "extension" else {"images": [{"uri": NAME}]}
    refuses(b.glb(), re.escape(SHOWN))
