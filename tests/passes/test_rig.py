"""--rig: parts that only clips move become skinned meshes."""

import numpy as np
import pytest
from builder import turn
from shapes import box, terrain, triangle
from support.bake import VILLAGE, bake
from support.compare import assert_same
from support.oracle import drawing
from support.reader import Gltf
from support.scenes import RED, crates, forklift, skinned

import meshbake


def clips(gltf):
    """Each channel's clip, node, property, times and values."""
    found = []
    for clip in gltf["animations"]:
        for channel in clip["channels"]:
            target = channel["target"]
            sampler = clip["samplers"][channel["sampler"]]
            times = gltf.values(sampler["input"]).tolist()
            values = gltf.values(sampler["output"]).tolist()
            found.append((clip["name"], gltf.names()[target["node"]], target["path"], times, values))
    return found


def test_a_forklift_is_one_draw_with_its_names_and_clips(b):
    forklift(b)
    out = bake(b, rig=True)
    source = Gltf(b.glb())
    assert out.draws == 1
    assert {out.names()[joint] for joint in out["skins"][0]["joints"]} == {None, *source.names()}
    assert clips(out) == clips(source)
    assert out.path("Wheel2").endswith("Body/Wheel2")
    for time in (0.4, 2.9, 4):
        assert_same(source, out, time=time)


def test_it_is_off_by_default_and_the_audit_says_what_it_would_save(b):
    forklift(b)
    out = bake(b)
    assert (out.draws, out["skins"]) == (6, [])
    assert "--rig saves about 5" in out.report.reasons[0].remedy
    assert meshbake.audit(b.glb(), rig=True).baked_draws == 1


def test_eight_still_corners_hold_every_pose(b):
    body = forklift(b)
    b.animate(body, "rotation", [turn(0), turn(2), turn(3, (1, 1, 0))])
    b.animate(body, "scale", [[1, 1, 1], [2, 2, 2]])
    out = bake(b, rig=True)
    (primitive,) = out.primitives()
    spare = np.setdiff1d(np.arange(out.vertex_counts()[0]), out.stored(primitive["indices"]))
    (still,) = {out["skins"][0]["joints"][i] for i in out.stored(primitive["attributes"]["JOINTS_0"])[spare, 0]}
    assert (len(spare), out["nodes"][still].keys()) == (8, {"children"})
    corners = out.positions(primitive)[spare]
    for time in np.linspace(0, 4, 17):
        (faces,) = drawing(out, time=time).values()
        assert np.all((corners.min(0) <= faces["POSITION"]) & (faces["POSITION"] <= corners.max(0))), time


@pytest.mark.parametrize(("scale", "draws"), [([2, 2, 2], 1), ([1, 2, 1], 2)])
def test_a_part_that_a_clip_stretches_stays_on_its_node(b, scale, draws):
    piston = b.part("Piston", triangle(), b.material("Red", RED), forklift(b), at=[0, 1, 0])
    b.animate(piston, "scale", [[1, 1, 1], scale])
    out = bake(b, rig=True)
    assert (out.draws, "mesh" in out.named("Piston")) == (draws, draws == 2)


def test_a_part_that_turns_under_a_stretch_stays_on_its_node(b):
    fan = b.part("Fan", triangle(), b.material("Red", RED), b.node("Duct", forklift(b), scale=[1, 3, 1]))
    b.animate(fan, "rotation", [turn(0), turn(2, (1, 0, 0))])
    out = bake(b, rig=True)
    assert (out.draws, "mesh" in out.named("Fan")) == (2, True)


@pytest.mark.parametrize("scale", [[1, 3, 0.5], [-1, 1, 1]], ids=["stretched", "mirrored"])
def test_a_scale_that_does_not_change_is_baked(b, scale):
    fan = b.part("Fan", triangle(), b.material("Red", RED), forklift(b), scale=scale)
    b.animate(fan, "rotation", [turn(0), turn(2, (1, 0, 0))])
    assert bake(b, rig=True).draws == 1


def test_a_kept_part_keeps_its_mesh_and_a_kept_parent_carries_the_rig(b):
    body = forklift(b)
    b.node("Lorry", at=[0, 0, 4], children=[body])
    b.doc["scenes"][0]["nodes"].remove(body)
    out = bake(b, rig=True, keep=["Lorry", "Fork"], moved=["Lorry", "Fork"])
    assert (out.draws, len(out["skins"])) == (2, 1)
    assert "mesh" in out.named("Fork")
    assert "skin" not in out.named("Fork")


@pytest.mark.parametrize(("engine", "joints"), [("three", [301]), ("bevy", [151, 151])])
def test_the_engines_joint_limit_is_respected(b, engine, joints):
    mesh = b.mesh(b.primitive(triangle()))
    for i in range(300):
        b.animate(b.node(f"Shard{i}", at=[i / 9, 0, 0], mesh=mesh), "translation", [[i / 9, 0, 0], [i / 9, 1, i % 5]])
    out = bake(b, rig=True, engine=engine)
    assert ([len(skin["joints"]) for skin in out["skins"]], out.draws) == (joints, len(joints))


def test_the_corners_count_towards_the_vertex_limit(b):
    forklift(b)
    out = bake(b, rig=True, max_vertices=72)
    assert out.vertex_counts() == [2 * 24 + 8] * 3


def test_one_moving_part_needs_no_skin(b):
    crates(b)
    b.animate(b.part("Rotor", box(), at=[0, 3, 0]), "rotation", [turn(0), turn(2)])
    out = bake(b, rig=True)
    assert (out.draws, out["skins"], out.path("Rotor")) == (2, [], "Rotor")


def test_heavy_repeated_parts_go_on_sharing_their_geometry(b):
    mesh = b.mesh(b.primitive(terrain(20, 20)))
    for i in range(4):
        b.animate(b.node(f"Sail{i}", at=[3 * i, 0, 0], mesh=mesh), "rotation", [turn(0), turn(i + 1)])
    assert bake(b, rig=True, draw_cost=5000)["skins"] == []
    assert bake(b, rig=True).draws == 1


def test_the_village_takes_a_dozen_draws_at_most():
    assert bake(VILLAGE.read_bytes(), rig=True, blend="merge").draws <= 12


def test_a_joint_that_no_clip_moves_is_left_for_the_game_to_move(b):
    hip, _ = skinned(b, terrain(4, 4))
    b.part("Holster", box(), parent=hip)
    forklift(b)
    out = bake(b, rig=True, moved=["BodyHip"])
    assert ["BodyHip" in {out.names()[joint] for joint in skin["joints"]} for skin in out["skins"]] == [True, False]


def test_a_long_chain_is_cut_into_rigs_of_at_most_127_joints(b):
    link = None
    mesh = b.mesh(b.primitive(triangle()))
    for i in range(200):
        link = b.node(f"Link{i}", link, [0.1, 0, 0], mesh=mesh)
        b.animate(link, "rotation", [turn(0), turn(0.01)])
    out = bake(b, rig=True)
    assert sorted(len(skin["joints"]) - 1 for skin in out["skins"]) == [72, 127]
