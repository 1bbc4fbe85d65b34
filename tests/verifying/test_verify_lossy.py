"""A lossy option loosens only what it can change, and by its amount."""

import re
from functools import cache

import numpy as np
import pytest
from builder import Builder, turn
from shapes import box, join, quad, terrain
from support.editing import Edited, differences, recorded, verdict_on
from support.reader import instancing
from support.scenes import BLUE, RED, ball, crates, lamp, morphed_mesh, pixels, skinned

import meshbake
from meshbake.report.verdict import render_verdict, verified_line

pytest.importorskip("meshoptimizer")

OPTIONS = {
    "simplify": {"simplify": 0.05},
    "simplify a little": {"simplify": 1e-6},
    "drop": {"drop": ["Litter*"]},
    "drop_smaller": {"drop_smaller": 0.3},
    "level": {"level": "low"},
    "thin": {"scatter": ["Meadow"], "thin": 0.5},
    "min_caster_size": {"min_caster_size": 0.3},
    "blob_shadows": {"blob_shadows": ["Wheel"]},
    "lite_materials": {"lite_materials": True},
    "texture_size": {"texture_size": 8},
    "texture_format": {"texture_format": "webp"},
    "prune_attributes": {"prune_attributes": True},
    "a tier": {"simplify": 0.05, "scatter": ["Meadow"], "thin": 0.5, "level": "low", "texture_size": 8},
}


def globe():
    shape = ball(1, 16)
    return shape | {"TEXCOORD_0": shape["POSITION"][:, :2] / 2 + 0.5}


def blocks(seed):
    return np.kron(pixels(seed), np.ones((4, 4, 1)))


@cache
def town():
    b = Builder()
    red = b.material("Red", RED)
    crates(b, red)
    b.part("Globe", globe(), b.material("Map", texture=b.texture(blocks(1)), doubleSided=True), at=[0, 5, 0])
    lawn = terrain(9, 9)
    paint = {"COLOR_0": np.tile([0.2, 0.8, 0.2], (81, 1))}
    b.part("Lawn", lawn | paint, b.material("Lawn", alphaMode="MASK"), at=[0, -2, 0], extras={"receiveShadow": False})
    b.part("Door", ball(1, 12), b.material("Oak", BLUE), b.node("House", at=[-5, 0, 0]), extras={"locked": True})
    b.animate(b.part("Wheel", ball(1, 12), red, at=[9, 0, 0]), "translation", [[9, 0, 0], [9, 0, 4]])
    skinned(b, terrain(4, 4), red)
    b.node("Face", mesh=morphed_mesh(b, terrain(4, 4), red), at=[0, 9, 0])
    b.node("Wire", mesh=b.mesh(b.primitive({"POSITION": np.eye(3)}, red, mode=3)))
    b.node("Lamp", at=[1, 2, 3], extensions=lamp(b, intensity=5))
    b.node("Spawn", at=[4, 0, 4])
    b.part("Litter", box(0.1, 0.1, 0.1), red, at=[3, 3, 3], extras={"meshbakeLevel": "high"})
    meadow = b.node("Meadow", at=[0, 0, -8])
    for step in range(24):
        b.part("Tuft", quad(), red, meadow, at=[2 * step - 24, 0, 0])
    posts = b.part("Posts", ball(0.5, 12), b.material("Post", alphaMode="BLEND"), at=[0, 0, 12])
    b.instances(posts, TRANSLATION=[[0, 0, 0], [3, 0, 0], [6, 0, 0]])
    return b.glb()


@cache
def bake_with(name):
    return meshbake.optimize(town(), **OPTIONS[name]).to_bytes()


def material(e, node):
    return e.doc["materials"][e.part_of(node)["material"]]


def with_material(e, key, value):
    return e.node_with(lambda part: e.doc["materials"][part["material"]].get(key) == value)


def lawn(e):
    return with_material(e, "alphaMode", "MASK")


def the_globe(e):
    return with_material(e, "doubleSided", True)


def wheel(e):
    node = e.named("Wheel")
    holders = (e.doc["nodes"][child] for child in node.get("children", ()))
    return next(each for each in (node, *holders) if "mesh" in each and "alphaMode" not in material(e, each))


def posts(e):
    return next(node for node in e.doc["nodes"] if "mesh" in node and material(e, node).get("name") == "Post")


def edit(node, attribute, change):
    return lambda e: e.change(e.part_of(node(e))["attributes"], attribute, change)


def reindex(node, change):
    return lambda e: e.change(e.part_of(node(e)), "indices", lambda indices: change(indices.reshape(-1, 3)).ravel())


def named(name):
    return lambda e: e.named(name)


def nudged(node, by):
    def nudge(e):
        node(e)["translation"] = np.add(node(e).get("translation", 0), by).tolist()

    return nudge


def flagged(node, **flags):
    return lambda e: node(e).setdefault("extras", {}).update(flags)


def keep_one_mesh(e):
    for node in [node for node in e.doc["nodes"] if "mesh" in node and not instancing(node)][1:]:
        del node["mesh"]


def swap_texture(e):
    material(e, the_globe(e))["pbrMetallicRoughness"]["baseColorTexture"]["index"] = e.texture(255 - blocks(1))


def leave_wheel_behind(e):
    e.node("Stray", mesh=wheel(e).pop("mesh"), at=[9, 0, 0])


CORRUPTIONS = {
    "a part moved far": nudged(lawn, [40, 0, 0]),
    "a part moved by less than the error": nudged(the_globe, [0, 0.02, 0]),
    "a part scaled": lambda e: the_globe(e).update(scale=[1.1, 1.1, 1.1]),
    "a part turned": lambda e: lawn(e).update(rotation=turn(0.3)),
    "a part removed": lambda e: the_globe(e).pop("mesh"),
    "all meshes but one removed": keep_one_mesh,
    "a part drawn twice": lambda e: e.node("Twin", **{k: v for k, v in the_globe(e).items() if k != "name"}),
    "a part added": lambda e: e.part("Extra", box(), at=[0, 20, 0]),
    "a dark pane added": lambda e: e.part("Pane", quad(), e.material("Pane", (0, 0, 0, 0.4), alphaMode="BLEND")),
    "half of a part removed": reindex(the_globe, lambda triangles: triangles[: len(triangles) // 2]),
    "a part turned inside out": reindex(the_globe, lambda triangles: triangles[:, ::-1]),
    "triangles joined anew": reindex(the_globe, lambda triangles: np.roll(triangles.ravel(), 7)),
    "a spike": lambda e: e.change_triangle(e.part_of(lawn(e)), "POSITION", lambda points: points + np.eye(3)[1]),
    "normals turned": edit(the_globe, "NORMAL", lambda normals: normals[:, [1, 2, 0]]),
    "normals removed": lambda e: e.part_of(the_globe(e))["attributes"].pop("NORMAL"),
    "vertex colours changed": edit(lawn, "COLOR_0", lambda colours: colours * 0.9),
    "UVs shifted": edit(the_globe, "TEXCOORD_0", lambda uvs: uvs + 0.3),
    "a texture swapped": swap_texture,
    "a texture removed": lambda e: material(e, the_globe(e))["pbrMetallicRoughness"].pop("baseColorTexture"),
    "a colour changed": lambda e: material(e, lawn(e))["pbrMetallicRoughness"].update(baseColorFactor=[1, 0.5, 1, 1]),
    "emission added": lambda e: material(e, lawn(e)).update(emissiveFactor=[0.2, 0, 0]),
    "made blended": lambda e: material(e, lawn(e)).update(alphaMode="BLEND"),
    "made one-sided": lambda e: material(e, the_globe(e)).update(doubleSided=False),
    "a large part casts nothing": flagged(the_globe, castShadow=False),
    "a part receives shadows": flagged(lawn, receiveShadow=True),
    "a render order": flagged(lawn, renderOrder=3),
    "a part hidden": lambda e: lawn(e).update(e.declared({"extensions": {"KHR_node_visibility": {"visible": False}}})),
    "a triangle of a kept mesh removed": reindex(named("Door"), lambda triangles: np.delete(triangles, 40, 0)),
    "a kept mesh removed": lambda e: e.named("Door").pop("mesh"),
    "game data changed": flagged(named("Door"), locked=False),
    "a moving part left behind": leave_wheel_behind,
    "a keyframe changed": lambda e: e.change(e.doc["animations"][0]["samplers"][0], "output", lambda keys: keys * 1.1),
    "skin weights swapped": edit(named("Body"), "WEIGHTS_0", lambda weights: weights[:, [1, 0, 2, 3]]),
    "morph targets swapped": lambda e: e.part_of(e.named("Face"))["targets"].reverse(),
    "a triangle of a morphed mesh removed": reindex(named("Face"), lambda triangles: triangles[1:]),
    "instances moved": nudged(posts, [0, 0.02, 0]),
    "a line removed": lambda e: e.node_with(lambda part: part.get("mode") in (1, 3)).pop("mesh"),
    "a light removed": lambda e: e.named("Lamp").pop("extensions"),
    "an empty moved": nudged(named("Spawn"), [0, 1, 0]),
}


@pytest.mark.parametrize("option", OPTIONS)
def test_every_corruption_is_caught_under_a_lossy_option(option):
    assert not differences(town(), Edited(bake_with(option)))
    passed = []
    for name, corrupt in CORRUPTIONS.items():
        edited = Edited(bake_with(option))
        corrupt(edited)
        passed += [name] * verdict_on(town(), edited).same
    assert not passed


def one_part(shape, **more):
    b = Builder()
    b.part("Part", shape, **more)
    return b


def sheet(bump=0.0, spot=1.0):
    """A flat grid, whose middle vertex may be raised or painted."""
    shape = terrain(5, 5)
    points = shape["POSITION"] * [10, 0, 10]
    points[12, 1] = bump
    colours = np.ones((25, 3))
    colours[12] = spot
    return {"POSITION": points, "COLOR_0": colours, "indices": shape["indices"]}


def bridged(shape):
    """Without its middle vertex, which has joined a neighbour."""
    return shape | {"indices": np.where(shape["indices"] == 12, 13, shape["indices"])}


@pytest.mark.parametrize(
    ("shape", "error", "same"),
    [(sheet(0.09), 0.1, True), (sheet(0.11), 0.1, False), (sheet(spot=0.99), 0.1, True), (sheet(spot=0.9), 0.1, False)],
)
def test_a_simplified_surface_is_held_to_its_error_and_its_colours(shape, error, same):
    assert verdict_on(one_part(shape), recorded(one_part(bridged(shape)), simplify=error)).same == same


def test_the_error_is_in_world_units():
    shape = sheet(0.06)
    baked = recorded(one_part(bridged(shape), scale=[2, 2, 2]), simplify=0.1)
    assert "simplified" in differences(one_part(shape, scale=[2, 2, 2]), baked)


def test_a_simplified_surface_may_not_span_a_gap():
    shape = sheet()
    triangles = np.reshape(shape["indices"], (-1, 3))
    holed = shape | {"indices": triangles[(triangles != 12).all(1)].ravel()}
    assert "lies further than 0.1" in differences(one_part(holed), recorded(one_part(bridged(shape)), simplify=0.1))


def test_a_leg_may_not_vanish():
    seat = box(2, 0.1, 1)
    leg = box(0.04, 0.45, 0.04)
    bench = join(seat, leg | {"POSITION": leg["POSITION"] - [0, 0.275, 0]})
    assert "no baked surface" in differences(one_part(bench), recorded(one_part(seat), simplify=0.05))


def test_a_box_is_never_simplified():
    holed = box() | {"indices": box()["indices"][3:]}
    assert "1 triangle: missing" in differences(one_part(box()), recorded(one_part(holed), simplify=0.9))


@pytest.mark.parametrize(
    "options",
    [
        {"simplify": 0},
        {"simplify": -1},
        {"simplify": "much"},
        {"simplify": 1e6},
        {"thin": 7, "scatter": ["*"]},
        {"thin": 0},
        {"level": "none"},
        {"drop": []},
        {"error_bound": 1e6},
    ],
)
def test_a_record_cannot_excuse_everything(options):
    assert differences(one_part(sheet(1)), recorded(one_part(bridged(sheet(1))), **options))


@pytest.mark.parametrize("claim", [{"error_bound": 0.5}, {"simplify": 1e6}])
def test_a_claim_that_is_large_for_the_scene_is_a_difference(claim):
    assert "too large for a scene" in differences(one_part(sheet()), recorded(one_part(sheet()), **claim))


def field(count, shape=None, **more):
    b = Builder()
    top = b.node("Field")
    for step in range(count):
        b.part("Tuft", shape or box(), parent=top, at=[2 * step, 0, 0], **more)
    return b


@pytest.mark.parametrize("simplify", [0, 0.01])
def test_thinning_takes_only_its_share(simplify):
    options = {"scatter": ["Field"], "thin": 0.5, "simplify": simplify}
    source = field(40, ball(0.5, 6))
    assert not differences(source, recorded(field(20, ball(0.5, 6)), **options))
    assert "30 of 40 pieces" in differences(source, recorded(field(10, ball(0.5, 6)), **options))


@pytest.mark.parametrize("shape", [box(), ball(0.5, 8)])
def test_a_part_is_left_out_whole_or_not_at_all(shape):
    half = shape | {"indices": shape["indices"][: len(shape["indices"]) // 6 * 3]}
    assert differences(one_part(shape), recorded(one_part(half), drop=["Part"], simplify=0.01))


def test_a_part_that_is_left_out_may_coincide_with_one_that_stays(b):
    for name in ("Copy", "Part", "Copy"):
        b.part(name, box())
    assert not differences(b, recorded(one_part(box()), drop=["Copy"]))


def test_what_is_left_out_does_not_keep_a_crowd_within_the_bound_from_pairing_up(b):
    rng = np.random.default_rng(0)
    crumbs = rng.uniform(0, 0.03, (9000, 3))
    b.part("Grass", terrain(190, 190))
    baked = Builder()
    for scene, points in ((b, crumbs), (baked, crumbs + rng.uniform(-0.004, 0.004, crumbs.shape))):
        scene.part("Crumbs", {"POSITION": points})
    assert not differences(b, recorded(baked, error_bound=0.004, scatter=["Grass"], thin=0.5))


@pytest.mark.parametrize(
    ("more", "options", "same"),
    [
        ({}, {"drop_smaller": 1.1}, True),
        ({}, {"drop_smaller": 0.9}, False),
        ({}, {"drop": ["Tu*"]}, True),
        ({}, {"drop": ["Other"]}, False),
        ({"extras": {"meshbakeLevel": "high"}}, {"level": "medium"}, True),
        ({"extras": {"meshbakeLevel": "medium"}}, {"level": "medium"}, False),
    ],
)
def test_only_what_a_rule_drops_may_be_missing(more, options, same):
    assert verdict_on(field(2, **more), recorded(field(1, **more), **options)).same == same


@pytest.mark.parametrize(("extras", "size", "same"), [({}, 1.1, True), ({}, 0.9, False), ({"castShadow": 1}, 2, False)])
def test_only_a_tiny_part_may_stop_casting(extras, size, same):
    baked = recorded(one_part(box(), extras={"castShadow": False}), min_caster_size=size)
    assert verdict_on(one_part(box(), extras=extras), baked).same == same


def test_a_shadow_may_go_only_for_a_disc():
    baked = recorded(one_part(box(), extras={"castShadow": False}), blob_shadows=["Part"])
    assert "castShadow" in differences(one_part(box()), baked)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, r"\([\d,]+ triangles, 2 lines\)"),
        ({"drop": ["Litter"]}, r"without 1 part \(12 triangles\) left out on purpose, allowing for --drop"),
        ({"simplify": 0.05}, "simplified by up to 0.05"),
        ({"compress": "quantize", "max_error": 0.001}, "within an error bound of 0.001"),
    ],
)
def test_the_first_line_says_what_was_checked(options, expected):
    verdict = meshbake.optimize(town(), verify=True, **options).verdict
    for line in (verified_line(verdict), render_verdict(verdict, "a.glb", "b.glb").splitlines()[0]):
        assert re.search(expected, line)
        assert ("draws" in line) == (not options)


def test_a_skinned_mesh_may_lose_its_tangents_to_lite_materials(b):
    lite = Builder()
    skinned(b, terrain(3, 3) | {"TANGENT": np.tile([1.0, 0, 0, 1], (9, 1))})
    skinned(lite, terrain(3, 3))
    assert not differences(b, recorded(lite, lite_materials=True))
    assert "tangents" in differences(b, recorded(lite, prune_attributes=True))


def test_a_simplified_part_that_is_scaled_to_nothing_is_named_as_unchecked(b):
    b.part("Ground", box())
    b.animate(b.part("Bubble", ball(), scale=[0, 0, 0]), "scale", [[0, 0, 0], [1, 1, 1]])
    verdict = meshbake.optimize(b.glb(), simplify=0.05, verify=True).verdict
    assert re.search(r"12 triangles compared; not [\d,]+ triangles that are scaled to nothing", verified_line(verdict))


@pytest.mark.parametrize("scale", [[1, 0, 1], [-1, 1, 1], [5, 0.2, 1]])
def test_flattened_mirrored_and_stretched_parts_verify_when_simplified(scale):
    assert meshbake.optimize(one_part(ball(), scale=scale).glb(), simplify=0.1, verify=True).verdict.same


def test_a_damaged_mesh_verifies_beside_simplified_ones(b):
    b.part("Ball", ball())
    b.part("Damaged", ball(2), at=[5, 0, 0])
    damaged = Edited(b.glb())
    attributes = damaged.part_of(damaged.named("Damaged"))["attributes"]
    damaged.change(attributes, "POSITION", lambda points: np.vstack([points[:-1], [np.nan, 0, 0]]))
    assert meshbake.optimize(damaged.glb(), simplify=0.1, verify=True).verdict.same
