"""The part map and part ids, held to the triangles and instances that the files really have."""

import json

import numpy as np
import pytest
from meshbake.cli.main import main
from msgspec import to_builtins
from shapes import box, join, polygon, terrain
from support.bake import bake
from support.codecs import CODECS, bake_lossy
from support.partmaps import assert_ids_follow_the_map, assert_true_map
from support.project import asset, files_in
from support.random_scene import random_scene
from support.reader import Gltf
from support.scenes import BLUE, RED, applied, crates, forklift, grove

import meshbake


@pytest.fixture
def yard(b):
    """Merged, split, instanced, folded and recovered parts, and instances of the source."""
    red = b.material("Red", RED)
    blue = b.material("Blue", BLUE, 0.3)
    crates(b, red, b.node("Shed", at=[0, 5, 0]), extras={"castShadow": True})
    b.part("Field", terrain(20, 20), blue, at=[0, -4, 0])
    grove(b, b.mesh(b.primitive(terrain(8, 8), red), b.primitive(terrain(7, 7, 0.2), blue)), 20)
    b.instances(b.part("Pegs", box(), red, at=[0, 9, 0]), TRANSLATION=3 * np.eye(3))
    for i in range(10):
        b.part(f"Rock{i}", applied(terrain(12, 12), translation=[3 * i, -9, 0]), red)
    return b


@pytest.mark.parametrize("options", [{}, {"draw_cost": 9000}, {"max_vertices": 150}, {"cell_size": 6}], ids=str)
def test_the_map_and_the_ids_name_the_source_of_every_triangle_and_instance(yard, options):
    out = bake(yard, part_ids=True, **options)
    assert_true_map(Gltf(yard.glb()), out)
    assert assert_ids_follow_the_map(out) == out.draws
    assert out.instanced() or "draw_cost" not in options


@pytest.mark.parametrize("engine", ["godot", "playcanvas"])
def test_the_map_holds_for_other_engines(yard, engine):
    assert_true_map(Gltf(yard.glb()), bake(yard, draw_cost=9000, engine=engine))


@pytest.mark.parametrize("options", [{}, {"draw_cost": 100}, {"engine": "godot", "draw_cost": 100}], ids=str)
@pytest.mark.parametrize("seed", range(300, 304))
def test_the_map_of_a_random_scene(seed, options):
    b, keeps, _ = random_scene(seed)
    out = bake(b, part_ids=True, **keeps, **options)
    assert_true_map(Gltf(b.glb()), out)
    assert assert_ids_follow_the_map(out)


@pytest.mark.parametrize("options", [{}, {"draw_cost": 9000, "max_vertices": 150}], ids=str)
@pytest.mark.parametrize("codec", CODECS)
def test_the_map_and_the_ids_hold_under_every_codec(yard, codec, options):
    assert_true_map(Gltf(yard.glb()), bake_lossy(yard, compress=codec, max_error=1e-3, **options))
    out = bake_lossy(yard, compress=codec, part_ids=True, **options)
    assert assert_ids_follow_the_map(out) == out.draws


def test_the_map_leaves_out_triangles_that_draco_drops(b):
    sliver = polygon([[0, 0, 0], [1e-5, 0, 0], [0, 9, 0]])
    for i in range(3):
        b.part(f"Field{i}", join(sliver, terrain(9 + i, 9)), at=[4 * i, 0, 0])
    out = bake_lossy(b, compress="draco", part_ids=True)
    assert out.report.after.triangles < out.report.before.triangles
    assert assert_ids_follow_the_map(out) == 1


def test_a_folder_is_no_place_for_the_map(cli):
    code, _, error = cli("optimize --parts .", asset("in.glb"))
    assert (code, error.count("\n"), files_in(".")) == (2, 1, ["in.glb"])
    assert "is a folder" in error


def test_rigged_parts_are_mapped(b):
    forklift(b)
    out = bake(b, rig=True, part_ids=True)
    assert_true_map(Gltf(b.glb()), out)
    assert assert_ids_follow_the_map(out) == 1


def test_there_are_no_ids_unless_asked(yard):
    assert b"_PART_ID" not in bake(yard, draw_cost=9000).glb


def test_the_file_has_names_paths_and_even_dropped_extras(b, tmp_path):
    crates(b, parent=b.node("Shed"), count=2, extras={"price": 3})
    arguments = [b.save(tmp_path / "in.glb"), "--parts", tmp_path / "parts.json", "--drop-data", "price"]
    assert main(["optimize", *map(str, arguments)]) == 0
    holder = Gltf((tmp_path / "in.baked.glb").read_bytes()).names().index("batch_0")
    assert json.loads((tmp_path / "parts.json").read_text()) == {
        "version": 1,
        "parts": [
            {"node": i + 1, "name": f"Crate{i}", "path": f"Shed/Crate{i}", "extras": {"price": 3}} for i in (0, 1)
        ],
        "holders": [{"node": holder, "name": "batch_0", "primitive": 0, "ranges": [[0, 12, 0], [12, 12, 1]]}],
    }


def test_instances_of_the_source_are_parts_of_their_own(yard):
    parts = to_builtins(meshbake.optimize(yard.glb()).parts)["parts"]
    assert [part["instance"] for part in parts if part["name"] == "Pegs"] == [0, 1, 2]


@pytest.mark.parametrize("name", ["in.glb", "out.glb"])
def test_the_map_overwrites_neither_input_nor_output(b, tmp_path, name):
    crates(b)
    with pytest.raises(meshbake.MeshbakeError, match=name):
        meshbake.optimize(b.save(tmp_path / "in.glb"), tmp_path / "out.glb", parts=tmp_path / name)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b.glb()]
