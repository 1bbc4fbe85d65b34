"""Structure that optimizers are known to break. `bake` holds every output to the oracle."""

import numpy as np
import pytest
from builder import turn
from shapes import box, quad, terrain, triangle
from support.bake import VILLAGE, bake
from support.compare import assert_same
from support.reader import Gltf, instancing
from support.scenes import BLUE, RED, crates, grove, heavy_mesh, lamp, morphed_mesh, pixels, pointer, skinned
from support.transforms import world_matrix

ODD_EXTRAS = {"nothing": None, "empty": "", "list": [1, [], {}], "text": "é☃", "big": 2**53 + 1}


def test_an_empty_a_light_and_a_camera_stay_in_place(b):
    room = b.node("Room", b.node("Floor", scale=[3, 1, 1]), [1, 2, 3], rotation=turn(0.7))
    crates(b, parent=room)
    camera = b.add("cameras", {"type": "perspective", "perspective": {"yfov": 0.8, "znear": 0.1}})
    b.node("Spawn", room, [1, 0, 0])
    b.node("Lamp", room, [0, 1, 0], extensions=lamp(b))
    b.part("Eye", box(), parent=room, at=[0, 0, 1], camera=camera, rotation=turn(1))
    out = bake(b)
    source = Gltf(b.glb())
    assert out.draws <= 2
    for name in ("Spawn", "Lamp", "Eye"):
        np.testing.assert_allclose(world_matrix(out, name), world_matrix(source, name), atol=1e-6)
    assert out["cameras"][out.named("Eye")["camera"]] == source["cameras"][0]
    assert out.named("Lamp")["extensions"] == source.named("Lamp")["extensions"]


def test_untouched_json_comes_out_equal(b):
    sampler = b.add("samplers", {"magFilter": 9728, "wrapS": 33648})
    sign = b.material("Sign", texture=b.texture(pixels(0), sampler=sampler), extras=ODD_EXTRAS)
    transform = b.declared({"extensions": {"KHR_texture_transform": {"offset": [0.1, 0], "rotation": 0.3}}})
    b.doc["materials"][sign]["pbrMetallicRoughness"]["baseColorTexture"] |= transform
    for i in range(2):
        b.part(f"Sign{i}", quad(), sign, at=[2 * i, 0, 0])
    b.node("Lamp", extensions=lamp(b), extras=ODD_EXTRAS)
    b.doc["extras"] = b.doc["scenes"][0]["extras"] = ODD_EXTRAS
    b.doc["asset"] |= {"copyright": "Someone", "extras": {"author": "Someone"}}
    out = bake(b)
    assert out.draws == 1
    for key in ("materials", "samplers", "extensions", "extras"):
        assert out.json[key] == b.doc[key]
    assert out.named("Lamp") == b.doc["nodes"][-1]
    assert out["scenes"][0]["extras"] == ODD_EXTRAS
    assert out.json["asset"]["copyright"] == out.json["asset"]["extras"]["author"] == "Someone"


@pytest.mark.parametrize("keep", [[], ["Hill"]])
def test_instances_under_a_turned_parent(b, keep):
    grove(b, heavy_mesh(b), parent=b.node("Hill", at=[5, 1, 0], rotation=turn(1, (1, 1, 0)), scale=[2, 2, 2]))
    assert bake(b, keep=keep, moved=keep).instance_counts() == [100]


def test_a_batch_of_copies_at_identity_has_an_attribute(b):
    rock = heavy_mesh(b)
    for i in range(5):
        b.node(f"Rock{i}", mesh=rock)
    assert bake(b, draw_cost=1000).instance_counts() == [5]


@pytest.mark.parametrize("options", [{}, {"draw_cost": 1000}, {"instancing": False}], ids=str)
@pytest.mark.parametrize("colors", ["float", "bytes"])
def test_instanced_input_keeps_its_places_and_colours(b, options, colors):
    rng = np.random.default_rng(0)
    rock = heavy_mesh(b, b.material("Stone", (0.5, 0.9, 0.7)))
    node = b.node("Rocks", at=[1, 2, 3], mesh=rock, rotation=turn(1))
    tints = rng.random((8, 3)) if colors == "float" else rng.integers(0, 256, (8, 3), "u1")
    places = {"TRANSLATION": rng.uniform(-9, 9, (8, 3)), "ROTATION": [turn(a) for a in range(8)]}
    b.instances(node, **places, SCALE=rng.uniform(0.5, 2, (8, 3)), _COLOR_0=tints)
    b.doc["accessors"][-1] |= {"normalized": True} if colors == "bytes" else {}
    grove(b, rock, 2)
    out = bake(b, **options)
    assert out.draws <= 2
    for batch in out.instanced():
        if (index := instancing(batch).get("_COLOR_0")) is not None:
            tints = out.stored(index)
            assert (tints.dtype, tints.strides) == ("f4", (12, 4)), "three.js needs tightly packed float RGB"


@pytest.mark.parametrize("options", [{}, {"draw_cost": 256_000}], ids=["merged", "instanced"])
def test_a_second_run_gains_and_loses_nothing(options):
    once = bake(VILLAGE.read_bytes(), keep=["Door.001"], **options)
    twice = bake(once.glb, moved=["Door.001"], **options)
    for count in ("draws", "shadow_draws", "triangles", "materials"):
        assert getattr(twice.report.after, count) == getattr(once.report.after, count), count
    assert twice.instance_counts() == once.instance_counts()
    assert len(twice["nodes"]) == len(once["nodes"])


def test_light_instances_under_uneven_scale_merge_in_the_first_run(b):
    crates(b)
    b.instances(b.part("Pegs", box(), scale=[1, 2, 3]), TRANSLATION=np.eye(3))
    once = bake(b)
    assert once.draws == bake(once.glb).draws == 1


def test_light_repeats_merge_and_heavy_ones_are_instanced(b):
    for i in range(50):
        grove(b, b.mesh(b.primitive(box(0.1, 0.1 + i / 50, 0.1))), 5, b.node(f"Shelf{i}", at=[0, i, 0]))
    grove(b, b.mesh(b.primitive(terrain(10, 10))), 500)
    out = bake(b)
    assert (out.draws, out.instance_counts()) == (2, [500])
    assert "EXT_mesh_gpu_instancing" in out["extensionsRequired"]


def test_props_instance_beside_an_animated_copy(b):
    trees = grove(b, heavy_mesh(b))
    b.animate(trees[7], "translation", [[0, 0, 0], [0, 5, 0]])
    out = bake(b)
    assert (out.draws, out.instance_counts()) == (2, [99])
    assert out.names()[out["animations"][0]["channels"][0]["target"]["node"]] == "Tree7"


def test_props_follow_their_joint_and_joints_without_meshes_stay(b):
    crates(b)
    _, knee = skinned(b, terrain(4, 4))
    crates(b, parent=knee, name="Pad")
    out = bake(b, moved=["BodyHip"])
    assert out.draws == 3
    assert [out.path(out.names()[joint]) for joint in out["skins"][0]["joints"]] == ["BodyHip", "BodyHip/BodyKnee"]


def test_a_tiny_track_counts_as_moving_and_its_keyframes_pass_through(b):
    giant = b.node("Giant", scale=[200, 200, 200])
    keys = np.array([[0, 0, 0], [0.0001, 0, 0], [0.0002, 0, 0]], "f4")
    b.animate(b.part("Creeper", box(0.01, 0.01, 0.01), parent=giant), "translation", keys)
    b.part("Still", box(0.01, 0.02, 0.01), parent=giant)
    out = bake(b)
    (sampler,) = out["animations"][0]["samplers"]
    assert out.draws == 2
    np.testing.assert_array_equal(out.stored(sampler["output"]), keys)
    np.testing.assert_array_equal(out.stored(sampler["input"]).ravel(), [0, 2, 4])


def test_a_material_driven_by_a_pointer_stays_apart_and_pointers_are_renumbered(b):
    for name in ("Still", "Twin"):
        crates(b, b.material(name, RED), name=name)
    alarm = b.material("Alarm", RED)
    crates(b, alarm, b.node("Wall", at=[0, 3, 0]))
    lift = b.part("Lift", triangle(), alarm)
    b.channel(pointer(f"/materials/{alarm}/pbrMetallicRoughness/baseColorFactor"), [[*RED, 1], [*BLUE, 1]])
    b.channel(pointer(f"/nodes/{lift}/translation"), [[0, 0, 0], [0, 4, 0]])
    out = bake(b)
    assert (out.draws, len(out["materials"])) == (3, 2)
    assert len(out["nodes"]) <= lift


def test_morphed_nodes_are_left_alone(b):
    crates(b)
    face = morphed_mesh(b, terrain(4, 4))
    b.node("Happy", mesh=face, weights=[1, 0])
    b.node("Sad", at=[2, 0, 0], mesh=face, weights=[0, 1])
    out = bake(b)
    assert out.draws == 3
    for name, weights in (("Happy", [1, 0]), ("Sad", [0, 1])):
        assert out.named(name)["weights"] == weights
        assert out["meshes"][out.named(name)["mesh"]]["extras"] == {"targetNames": ["smile", "frown"]}


def test_each_scene_draws_what_it_drew_and_a_stray_stays_undrawn(b):
    groups = [b.node(f"Group{i}", at=[0, 3 * i, 0]) for i in range(4)]
    for group in groups:
        crates(b, parent=group)
    b.doc |= {"scenes": [{"name": "Day", "nodes": [0, 2]}, {"name": "Night", "nodes": [1, 2]}], "scene": 1}
    out = bake(b)
    assert out.draws <= 2
    assert (out.names("scenes"), out.json["scene"]) == (["Day", "Night"], 1)


def test_variants_stay_apart_and_their_materials_survive(b):
    b.doc["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Winter"}]}}
    for _ in range(2):
        crates(b, b.material("Twin", doubleSided=True))
    base = b.material("Base", RED)
    snow = b.material("Snow")
    ice = b.material("Ice", BLUE)
    for i, winter in enumerate([snow, ice]):
        mappings = {"KHR_materials_variants": {"mappings": [{"material": winter, "variants": [0]}]}}
        b.node(f"Roof{i}", at=[2 * i, 0, 0], mesh=b.mesh(b.primitive(box(), base, extensions=mappings)))
    out = bake(b)
    assert out.draws == 3
    assert all(out.primitives(out.named(name)) for name in ("Roof0", "Roof1"))
    assert out.named("Ice", "materials") == b.doc["materials"][ice]
    assert_same(Gltf(b.glb()), out, variant=0)


def test_a_volume_keeps_its_scale_on_the_node(b):
    thick = {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_volume": {"thicknessFactor": 0.5}}
    gem = b.mesh(b.primitive(box(), b.material("Gem", extensions=thick)))
    b.node("Small", mesh=gem)
    b.node("Large", b.node("Shelf", scale=[3, 3, 3]), [2, 0, 0], mesh=gem)
    out = bake(b)
    assert out.draws == 2
    assert np.linalg.det(world_matrix(out, "Large")) == pytest.approx(27)
    assert np.ptp(out.positions(*out.primitives(out.named("Large")))) == 1


@pytest.mark.parametrize("far", [RED, BLUE], ids=["one colour", "two colours"])
def test_blended_panes_stay_apart_and_in_place(b, far):
    for name, z, color in (("Near", 1, RED), ("Far", -1, far)):
        b.part(name, quad(), b.material(name, [*color, 0.5], alphaMode="BLEND", doubleSided=True), at=[0, 0, z])
    out = bake(b)
    assert out.draws == 4
    assert [world_matrix(out, name)[2, 3] for name in ("Near", "Far")] == [1, -1]


def test_materials_that_share_a_name_keep_their_colours(b):
    crates(b, b.material("Paint", RED))
    crates(b, b.material("Paint", BLUE), b.node("Loft", at=[0, 3, 0]))
    assert bake(b).draws <= 2


def test_indices_hidden_in_an_unknown_extension_still_point_at_the_same_things(b):
    paints = [b.material(f"Paint{i}", RED) for i in range(3)]
    parts = crates(b, paints[2], count=4)
    hidden = {"node": parts[2], "bufferView": b.view(b"navigation data!"), "material": paints[1]}
    b.doc["extensions"] = {"ACME_navigation": hidden}
    b.use("ACME_navigation")
    out = bake(b)
    assert out.draws == 3  # the three numbers may mean two of the crates
    assert out.json["extensions"] == {"ACME_navigation": hidden}
    assert out.view(hidden["bufferView"]) == b"navigation data!"
    assert out.names()[:4] == ["Crate0", "Crate1", "Crate2", "Crate3"]
    assert out.names("materials")[:3] == ["Paint0", "Paint1", "Paint2"]
    assert "ACME_navigation" in out["extensionsUsed"]
    assert any("ACME_navigation" in warning for warning in out.report.warnings)
