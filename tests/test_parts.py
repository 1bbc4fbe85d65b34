"""The part map and part ids, held to the triangles and instances that the files really have."""

import json

import numpy as np
import pytest
from meshbake.cli.main import main
from msgspec import to_builtins
from shapes import box, terrain
from support.bake import bake
from support.compare import first_unmatched
from support.oracle import corners, walk
from support.random_scene import random_scene
from support.reader import Gltf, instancing
from support.scenes import BLUE, RED, applied, crates, forklift, grove
from support.transforms import instances, world_matrices

import meshbake


def placed(gltf, worlds, node, primitive):
    """The faces of each copy in the world, with their corners sorted along each axis, so that winding is ignored."""
    faces = gltf.positions(primitive)[corners(gltf, primitive)]
    matrices = (worlds[node] @ instance for instance, _ in instances(gltf, gltf["nodes"][node]))
    return [np.sort(faces @ matrix[:3, :3].T + matrix[:3, 3], axis=1) for matrix in matrices]


def assert_true_map(source, out):
    """Each part's faces in the output are that source node's or instance's, and every face belongs to one part."""
    part_map, worlds, expected, found = out.result.parts, world_matrices(source), {}, {}
    instances_of = {(part.node, part.instance) for part in part_map.parts}
    for node, primitive, _ in walk(source):
        for copy, faces in enumerate(placed(source, worlds, node, primitive)):
            key = node, None if (node, None) in instances_of else copy
            expected.setdefault((*key, faces.shape[1]), []).append(faces)

    worlds = world_matrices(out)
    assert sorted(holder.node for holder in part_map.holders) == sorted(node for node, *_ in walk(out))
    for holder in part_map.holders:
        node = out["nodes"][holder.node]
        assert node.get("name", "") == holder.name
        copies = placed(out, worlds, holder.node, out.primitives(node)[holder.primitive])
        if holder.ranges is None:
            pieces = list(zip(holder.instances, copies, strict=True))
        else:
            assert sum(count for _, count, _ in holder.ranges) == len(copies[0])
            pieces = [(part, faces[first : first + count]) for first, count, part in holder.ranges for faces in copies]
        for number, faces in pieces:
            part = part_map.parts[number]
            found.setdefault((part.node, part.instance, faces.shape[1]), []).append(faces)

    assert found.keys() == expected.keys()
    for key in expected:
        a, b = (np.concatenate(side[key]) / 1e-3 for side in (expected, found))
        assert (a.shape, first_unmatched(a, b)) == (b.shape, None), key


def assert_ids_follow_the_map(out):
    """Returns how many primitives have ids."""
    marked = 0
    for holder in out.result.parts.holders:
        node = out["nodes"][holder.node]
        primitive = out.primitives(node)[holder.primitive]
        if holder.instances:
            assert out.values(instancing(node)["_PART_ID"]).ravel().tolist() == holder.instances
        elif "_PART_ID" in primitive["attributes"]:
            ids = out.values(primitive["attributes"]["_PART_ID"])[corners(out, primitive), 0]
            _, counts, parts = zip(*holder.ranges, strict=True)
            assert np.all(ids == np.repeat(parts, counts)[:, None])
        else:
            assert len(holder.ranges) == 1, "only a part with a draw to itself may go without"
            continue
        marked += 1
    return marked


@pytest.fixture
def yard(b):
    """Merged, split, instanced, folded and recovered parts, and instances of the source."""
    red, blue = b.material("Red", RED), b.material("Blue", BLUE, 0.3)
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
