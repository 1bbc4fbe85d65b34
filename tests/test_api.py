import json
from pathlib import Path

import numpy as np
import pygltflib
import pytest
import trimesh
from support.project import asset, split_asset, write, yard
from support.scenes import grove, heavy_mesh

import meshbake
from meshbake import MeshbakeError

pytestmark = pytest.mark.usefixtures("cli")
SOURCES = {
    "str": lambda: str(asset("a.glb")),
    "Path": lambda: asset("a.glb"),
    "bytes": lambda: yard().glb(),
    "bytearray": lambda: bytearray(yard().glb()),
    "memoryview": lambda: memoryview(yard().glb()),
    "GLTF2 of a GLB": lambda: pygltflib.GLTF2.load(asset("a.glb")),
    "GLTF2 of bytes": lambda: pygltflib.GLTF2.load_from_bytes(yard().glb()),
    "GLTF2 with a side file": lambda: pygltflib.GLTF2.load(split_asset("x/a.gltf", "a.bin")),
    "Scene": lambda: trimesh.load_scene(asset("a.glb")),
    "Result": lambda: meshbake.optimize(yard().glb()),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_call_takes_every_kind_of_source_in_silence(kind, capsys):
    source = SOURCES[kind]()
    result = meshbake.optimize(source, verify=True)
    assert (result.report.after.draws, result.report.after.triangles) == (1, 36)
    assert meshbake.audit(source).draws == result.report.before.draws == (1 if kind == "Result" else 3)
    assert meshbake.verify(source, result).same
    assert [meshbake.check(source, max_triangles=most).ok for most in (35, 36)] == [False, True]
    assert capsys.readouterr() == ("", "")


def test_a_result_turns_back_into_each_kind(b):
    grove(b, heavy_mesh(b))
    result = meshbake.optimize(b.glb())
    result.save("a.glb"), result.save("a.gltf")
    assert "EXT_mesh_gpu_instancing" in result.to_gltf2().extensionsUsed
    for turned in (result.to_bytes(), result.to_gltf2(), "a.glb", "a.gltf"):
        assert meshbake.verify(b.glb(), turned).same
    scene = result.to_trimesh()
    original = trimesh.load_scene(write("b.glb", b.glb()))
    assert len(scene.triangles) == len(original.triangles)
    np.testing.assert_allclose(scene.bounds, original.bounds, atol=1e-4)


def test_trimesh_metadata_is_game_data_but_its_notes_are_not(tmp_path):
    trimesh.creation.box().export(tmp_path / "box.stl")
    meshes = [trimesh.load_mesh(tmp_path / "box.stl"), trimesh.creation.box(), trimesh.creation.icosphere(1)]
    assert meshbake.optimize(trimesh.Scene(meshes)).report.after.draws == 1
    meshes[0].metadata["loot"] = 3
    glb = meshbake.optimize(trimesh.Scene(meshes)).to_bytes()
    assert b'"loot":3' in glb and tmp_path.name.encode() not in glb


def test_side_files_of_bytes_need_a_root():
    data = split_asset("x/a.gltf", "a.bin").read_bytes()
    assert meshbake.audit(data, root=Path("x")).draws == 3
    with pytest.raises(MeshbakeError, match="root"):
        meshbake.audit(data)


def test_reports_are_saved_as_their_json():
    file = asset("x/a.glb")
    reports = meshbake.audit(file), meshbake.verify(file, file), meshbake.check([file, file.read_bytes()], max_draws=1)
    for report in (*reports, meshbake.optimize(file).report, meshbake.optimize_folder("x")):
        report.save("report.json")
        assert json.loads(Path("report.json").read_text()) == json.loads(report.to_json())
        assert report.version == 1


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (lambda: meshbake.optimize(42), "is no scene"),
        (lambda: meshbake.audit(b""), "<bytes>: "),
        (lambda: meshbake.optimize(trimesh.Scene()), "cannot export"),
        (lambda: meshbake.optimize(yard().glb(), instansing=False), "Did you mean 'instancing'"),
        (lambda: meshbake.check([], max_draws=1), "none was given"),
        (lambda: meshbake.check(yard().glb()), "no limit"),
        (lambda: meshbake.optimize_folder(".", jobs=0), "1 or more"),
        (lambda: meshbake.init("missing"), "is no folder"),
    ],
)
def test_misuse_raises_our_error(call, told):
    with pytest.raises(MeshbakeError, match=told):
        call()
