"""The options that change the picture: each takes what it says, and no more."""

import numpy as np
import pytest
from builder import Builder, turn
from shapes import box, lathe, quad, terrain
from support.codecs import bake_lossy
from support.editing import Edited, differences
from support.measures import faces, open_edges, points
from support.oracle import walk
from support.random_scene import random_scene
from support.scenes import BLUE, RED, ball, crates, forklift, grove, morphed_mesh, patch, picture, pointer, row, skinned

import meshbake

EVERYTHING = {
    **{"simplify": 0.1, "lite_materials": True, "min_caster_size": 1, "blob_shadows": "*", "drop_smaller": 0.01},
    **{"level": "basic", "scatter": "*", "thin": 0.5, "texture_size": 16, "texture_format": "webp"},
}


def drawn(out):
    """The names of the source nodes that still draw."""
    return {part.name for part in out.result.parts.parts}


def disc(out, **state):
    """The centre and the width of the only blob shadow."""
    corners = faces(out, **state)[faces(out, "COLOR_0", **state)[..., 3] < 1]
    return (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0)


@pytest.mark.parametrize("scale", [1, 100])
def test_the_error_of_simplifying_is_in_the_world(b, scale):
    b.part("Ball", ball(1 / scale, 48), scale=[scale] * 3)
    fine = bake_lossy(b, simplify=0.01)
    coarse = bake_lossy(b, simplify=0.05)
    assert coarse.report.after.triangles < fine.report.after.triangles < fine.report.before.triangles
    for out, error in ((fine, 0.01), (coarse, 0.05)):
        assert error / 4 < 1 - np.linalg.norm(faces(out).mean(axis=1), axis=1).min() < error
        assert out.taken["simplify"] == out.report.before.triangles - out.report.after.triangles
        assert open_edges(out) == 0


def test_no_crack_opens_between_simplified_patches(b):
    b.part("West", patch(20), b.material("Red", RED))
    b.part("East", patch(30, start=19), b.material("Blue", BLUE, doubleSided=True))
    out = bake_lossy(b, simplify=0.05)
    assert out.report.after.triangles < out.report.before.triangles / 2
    assert open_edges(out) == open_edges(b)


def test_simplifying_keeps_what_vertex_colours_show(b):
    sheet = terrain(21, 21)
    is_spot = np.arange(21 * 21) == 10 * 21 + 10
    b.part("Sheet", sheet | {"COLOR_0": np.where(is_spot[:, None], RED, BLUE)})
    out = bake_lossy(b, simplify=0.05)
    assert out.taken["simplify"] > 400
    spotted = faces(out)[(faces(out, "COLOR_0")[..., 0] > 0.5).any(axis=1)]
    assert 0 < np.ptp(spotted.reshape(-1, 3), axis=0).max() < 0.5


def test_a_faceted_mesh_is_simplified_and_stays_faceted(b):
    angles = np.linspace(0, np.pi, 13)
    b.part("Rock", lathe(np.column_stack([np.sin(angles).round(9), -np.cos(angles)]), 24))
    out = bake_lossy(b, simplify=0.1)
    assert out.report.after.triangles < out.report.before.triangles / 2
    assert np.ptp(faces(out, "NORMAL"), axis=1).max() < 1e-6


def test_copies_are_simplified_once_and_kept_and_morphed_meshes_never(b):
    mesh = b.mesh(b.primitive(ball(0.5)))
    grove(b, mesh)
    b.node("Face", at=[0, 3, 0], mesh=morphed_mesh(b, ball(0.5)))
    out = bake_lossy(b, simplify=0.05, keep="Tree0")
    whole = len(ball()["POSITION"])
    assert out.instance_counts() == [99]
    assert sorted(count == whole for count in out.vertex_counts()) == [False, True, True]


def test_beside_an_unknown_extension_only_what_was_simplified_is_stored_again(b):
    row(b, b.material("Glass", alphaMode="BLEND"))
    row(b, 0, shape=ball(), at=3)
    b.doc["extensions"] = {"GAME_data": {}}
    b.use("GAME_data")
    out = bake_lossy(b, simplify=0.05)
    assert out.report.after.triangles == out.report.before.triangles - out.taken["simplify"]
    assert [len(out["meshes"]), out.named("Part0_0")["mesh"]] == [3, 0]


def test_a_simplified_skin_still_bends(b):
    skinned(b, terrain(20, 20))
    out = bake_lossy(b, simplify=0.02)
    assert out.taken["simplify"] > 200
    assert np.allclose(*(np.ptp(points(each, time=3), axis=0) for each in (b, out)), atol=0.05)


def test_tiny_parts_stop_casting_where_that_saves_a_draw(b):
    crates(b, b.material("Wood", RED))
    b.part("Nail", box(0.1, 0.1, 0.1), 0)
    leaf = b.material("Leaf", BLUE, doubleSided=True)
    b.part("Leaf", box(0.1, 0.1, 0.1), leaf)
    b.part("Moth", box(0.1, 0.1, 0.1), b.material("Moth", alphaMode="MASK"), extras={"castShadow": True})
    out = bake_lossy(b, min_caster_size=0.3)
    assert (out.draws, out.report.after.shadow_draws, out.taken) == (3, 2, {"min_caster_size": 1})
    (silent,) = (primitive for _, primitive, flags in walk(out) if not flags["cast"])
    assert out["materials"][silent["material"]]["doubleSided"]


def test_a_tiny_mesh_with_large_instances_goes_on_casting(b):
    b.instances(b.part("Rocks", box(0.1, 0.1, 0.1)), TRANSLATION=[[0, 0, 0], [9, 0, 0]], SCALE=[[50] * 3] * 2)
    assert bake_lossy(b, min_caster_size=0.3, keep="Rocks").report.after.shadow_draws == 1


def test_a_blob_shadow_lies_under_its_prop_and_follows_it(b):
    forklift(b)
    out = bake_lossy(b, blob_shadows="Body")
    assert (out.report.after.shadow_draws, out.draws, out.taken) == (0, 7, {"blob_shadows": 1})
    (centre, width) = disc(out)
    (later, _) = disc(out, time=2)
    assert np.allclose(centre, [0.5, points(b)[:, 1].min(), 0], atol=0.05)
    assert width[1] < 1e-5 < 1 < width[2] < width[0]
    assert np.allclose(later - centre, [3, 0, 1], atol=1e-4)


def test_the_meshes_of_a_skeleton_get_one_blob_that_does_not_sway(b):
    skinned(b, terrain(9, 9))
    b.node("BodyArmour", mesh=0, skin=0)
    out = bake_lossy(b, blob_shadows=["Body", "BodyArmour"])
    assert (out.report.after.shadow_draws, out.taken) == (0, {"blob_shadows": 1})
    assert np.allclose(disc(out), disc(out, time=3))


def test_static_blobs_share_a_draw_and_other_parts_still_cast(b):
    crates(b, count=5)
    out = bake_lossy(b, blob_shadows="Crate[0-3]")
    assert (out.draws, out.report.after.shadow_draws, out.taken) == (3, 1, {"blob_shadows": 4})


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("Shed", {"Crate1", "Knob"}),
        ("Crate*", {"Crate1", "Knob"}),
        ("Crate[01]", {"Crate1", "Knob", "Crate2"}),
        ("*", {"Crate1"}),
        ("Crate1", {"Crate0", "Crate2"}),
        ("Shed/Crate1", {"Crate0", "Crate2"}),
    ],
)
def test_a_kept_node_is_dropped_only_by_its_own_name(b, pattern, left):
    b.part("Knob", box(), parent=crates(b, parent=b.node("Shed"))[1])
    out = bake_lossy(b, keep="Crate1", drop=pattern)
    assert (drawn(out), out.taken) == (left, {"drop": 4 - len(left)})
    assert out.path("Crate1") == "Shed/Crate1"


def test_verify_misses_a_kept_node_even_where_parts_may_be_dropped(b):
    crates(b)
    edited = Edited(bake_lossy(b, keep="Crate1", drop="Crate0").glb)
    edited.named("Crate1")["name"] = "Other"
    assert "the node is missing" in differences(b, edited)


@pytest.mark.parametrize("by_pointer", [False, True])
def test_a_dropped_character_leaves_its_clip_with_nothing_dangling(b, by_pointer):
    skinned(b, terrain(9, 9))
    face = b.node("Face", mesh=morphed_mesh(b, terrain(9, 9)))
    target = pointer(f"/nodes/{face}/weights") if by_pointer else {"node": face, "path": "weights"}
    b.channel(target, [0, 0, 1, 1], keys=2)
    out = bake_lossy(b, drop=["Face", "Body"])
    assert (out.draws, out.names("animations")) == (0, ["Work"])
    targets = [channel["target"] for channel in out["animations"][0]["channels"]]
    assert targets == [{"node": out.names().index("BodyKnee"), "path": "rotation"}, {"path": "weights"}]


@pytest.mark.parametrize(("level", "count"), [("basic", 1), ("low", 1), ("medium", 4), ("high", 4), ("ultra", 5)])
def test_a_node_appears_from_its_level_on(b, level, count):
    b.part("Floor", box())
    crates(b, parent=b.node("Clutter", extras={"meshbakeLevel": "medium"}))
    b.part("Dust", box(), extras={"meshbakeLevel": "ultra"})
    out = bake_lossy(b, level=level)
    assert (len(drawn(out)), out.draws) == (count, 1)


def test_a_misspelt_level_names_its_place(b):
    b.part("Dust", box(), extras={"meshbakeLevel": "High"})
    with pytest.raises(meshbake.MeshbakeError, match=r"nodes\[0\].extras.meshbakeLevel.*basic, low"):
        meshbake.optimize(b.glb(), level="low")


def test_only_small_static_parts_are_dropped_by_size(b):
    b.part("Boulder", box(0.01, 0.01, 0.01), scale=[100] * 3)
    b.part("Pebble", box(9, 9, 9), scale=[0.01] * 3)
    b.part("Key", box(0.1, 0.1, 0.1))
    b.animate(b.part("Fly", box(0.1, 0.1, 0.1)), "rotation", [turn(0), turn(1)])
    assert drawn(bake_lossy(b, drop_smaller=0.2, keep="Key")) == {"Boulder", "Key", "Fly"}


def meadow(marked, instanced):
    b = Builder()
    places = np.argwhere(np.ones((20, 1, 20)))
    field = b.node("Meadow", **{"extras": {"meshbakeScatter": True}} if marked else {})
    if instanced:
        b.instances(b.part("Grass", quad(0.2, 0.2), parent=field), TRANSLATION=places)
    else:
        mesh = b.mesh(b.primitive(quad(0.2, 0.2)))
        for place in places:
            b.node("Grass", field, place, mesh=mesh)
    b.part("Sun", box(), at=[0, 50, 0])
    return b


@pytest.mark.parametrize(("marked", "instanced"), [(True, False), (False, False), (True, True)])
def test_scatter_thins_evenly_and_each_share_is_a_subset_of_the_next(marked, instanced):
    larger = {(x, z) for x in range(20) for z in range(20)}
    for share in (0.7, 0.4, 0.25):
        out = bake_lossy(meadow(marked, instanced), thin=share, scatter=[] if marked else "Meadow")
        tufts = {(round(x), round(z)) for x, y, z in points(out) if y < 1}
        assert tufts < larger and "Sun" in drawn(out)
        plots = np.histogram2d(*np.transpose(list(tufts)), bins=4, range=[[0, 20]] * 2)[0]
        assert np.abs(plots - 25 * share).max() <= 3
        larger = tufts


def test_options_that_find_no_marks_say_so(b):
    crates(b)
    assert bake_lossy(b, thin=0.5, level="low").taken == {"thin": 0, "level": 0}


def test_lite_materials_lose_their_maps_and_then_merge(b):
    maps = {"normalTexture": {"index": b.texture(picture(0))}, "occlusionTexture": {"index": b.texture(picture(1))}}
    coat = {"KHR_materials_clearcoat": {"clearcoatFactor": 1}}
    materials = b.material("Brick", RED, **maps), b.material("Paint", BLUE, 0.1, extensions=coat)
    row(b, *materials, shape=quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1))})
    out = bake_lossy(b, lite_materials=True)
    assert (out.draws, out["images"], out["extensionsUsed"], out.taken) == (1, [], [], {"lite_materials": 2})
    assert "TANGENT" not in out.primitives()[0]["attributes"]
    assert np.allclose(np.unique(faces(out, "COLOR_0")[..., 0]), [0.1, 0.8], atol=1e-4)
    assert "normalTexture" in bake_lossy(b, lite_materials=True, keep_material="Brick").named("Brick", "materials")


def test_lite_glass_is_still_see_through_and_unlit_stays_unlit(b):
    clear = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    row(b, b.material("Glass", extensions=clear), b.material("Sky", extensions={"KHR_materials_unlit": {}}))
    out = bake_lossy(b, lite_materials=True)
    glass = out.named("Glass", "materials")
    assert (glass["alphaMode"], out["extensionsUsed"], out.draws) == ("BLEND", ["KHR_materials_unlit"], 2)
    assert 0.1 < glass["pbrMetallicRoughness"]["baseColorFactor"][3] < 0.5


@pytest.mark.parametrize("codec", ["none", "meshopt", "draco"])
def test_all_options_together(codec):
    b, keeps, _ = random_scene(710)
    out = bake_lossy(b, compress=codec, **keeps, **EVERYTHING)
    assert out.taken.keys() == EVERYTHING.keys() - {"scatter"}


@pytest.mark.parametrize("codec", ["none", "quantize", "meshopt", "draco"])
def test_nothing_left_and_nothing_to_begin_with(b, codec):
    b.node("Spawn")
    assert bake_lossy(b, compress=codec, **EVERYTHING).names() == ["Spawn"]
    forklift(b)
    out = bake_lossy(b, compress=codec, drop="*", **EVERYTHING)
    assert (out.draws, out["meshes"], out.path("Fork")) == (0, [], "Body/Fork")
