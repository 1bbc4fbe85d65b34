"""A good bake is spoiled in one way at a time, and verify has to say how."""

import re

import numpy as np
import pytest
from builder import Builder, turn
from shapes import box, quad, terrain
from support.editing import Edited, differences, verdict_on
from support.reader import instancing
from support.scenes import BLUE, RED, crates, grove, heavy_mesh, lamp, morphed_mesh, pixels, pointer, skinned

import meshbake

FAULTS = {}


def fault(expected):
    return lambda spoil: FAULTS.setdefault(spoil.__name__, (spoil, expected))[0]


@pytest.fixture(scope="module")
def level():
    b = Builder()
    red = b.material("Red", RED)
    blue = b.material("Blue", BLUE, doubleSided=True)
    crates(b, red)
    b.part("Lawn", terrain(9, 9) | {"TEXCOORD_1": np.ones((81, 2)), "_WIND": np.arange(81.0)}, blue, at=[0, -2, 0])
    coat = {"KHR_materials_clearcoat": {"clearcoatFactor": 0.5}}
    bumps = {"index": b.texture(pixels(2))}
    sign = b.material("Sign", texture=b.texture(pixels(1)), normalTexture=bumps, extensions=coat)
    b.part("Board", quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1))}, sign, at=[0, 4, 0], rotation=turn(1))
    grove(b, heavy_mesh(b, b.material("Leaf", (0, 1, 0), alphaMode="MASK")))
    b.node("Wire", mesh=b.mesh(b.primitive({"POSITION": np.eye(3)}, red, mode=3)))
    b.node("Dust", mesh=b.mesh(b.primitive({"POSITION": np.eye(3) * 2}, red, mode=0)))
    door = b.part("Door", box(1, 2, 0.1), b.material("Oak", RED), b.node("House"))
    b.part("Knob", box(0.1, 0.1, 0.3), red, door)
    b.animate(b.part("Wheel", box(2, 2, 0.2), red, at=[9, 0, 0]), "rotation", [turn(0), turn(2)])
    skinned(b, terrain(4, 4), red)
    b.node("Face", mesh=morphed_mesh(b, terrain(3, 3), red))
    b.part("Chest", box(), b.material("Gold", extras={"worth": 9}), at=[0, 7, 0], extras={"loot": 3})
    glow = b.material("Glow")
    b.part("Beacon", box(), glow, at=[0, 9, 0])
    b.channel(pointer(f"/materials/{glow}/emissiveFactor"), [[0, 0, 0], [1, 1, 1]])
    b.part("Ghost", box(), red, at=[0, 11, 0], extensions={"KHR_node_visibility": {"visible": False}})
    b.node("Lamp", at=[1, 2, 3], extensions=lamp(b, intensity=5))
    b.node("Eye", camera=b.add("cameras", {"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}))
    b.node("Spawn", at=[4, 0, 4])
    b.part("UCX_Wall", box(), at=[0, 13, 0])
    b.doc["scenes"][0]["extras"] = {"music": "calm"}
    b.doc["scenes"].append({"nodes": [b.add("nodes", {"name": "Attic", "mesh": b.mesh(b.primitive(box(3), red))})]})
    return b.glb(), meshbake.optimize(b.glb(), keep=["Door"], no_cast=["Lawn"], render_order=["Sign=2"]).to_bytes()


def lawn(baked):
    return baked.node_with(lambda part: "_WIND" in part["attributes"])


def board(baked):
    return baked.node_with(lambda part: "TANGENT" in part["attributes"])


def material(baked, node):
    return baked.doc["materials"][baked.part_of(node)["material"]]


def trees(baked):
    return next(filter(None, map(instancing, baked.doc["nodes"])))


@fault(r"'Lawn' \(nodes\[3\]\), 1 triangle: missing")
def triangle_lost(baked):
    baked.change(baked.part_of(lawn(baked)), "indices", lambda indices: indices[3:])


@fault("1 triangle: not in the source, or drawn twice; the nearest there is 'Lawn'")
def triangle_doubled(baked):
    baked.change(baked.part_of(lawn(baked)), "indices", lambda indices: np.vstack([indices, indices[:3]]))


@fault("'Lawn'.* 1 triangle: position differs")
def triangle_doubled_in_place_of_another(baked):
    baked.change(baked.part_of(lawn(baked)), "indices", lambda indices: np.vstack([indices[3:6], indices[3:]]))


@fault("'Lawn'.* 1 triangle: facing the other way")
def triangle_flipped(baked):
    baked.change(baked.part_of(lawn(baked)), "indices", lambda indices: np.vstack([indices[2::-1], indices[3:]]))


@fault("'Lawn'.*presence of normals")
def normals_lost(baked):
    del baked.part_of(lawn(baked))["attributes"]["NORMAL"]


@fault("'Board'.*presence of tangents")
def tangents_emptied(baked):
    baked.doc["accessors"][baked.part_of(board(baked))["attributes"]["TANGENT"]]["count"] = 0


@fault("'Lawn'.*presence of TEXCOORD_1")
def lightmap_lost(baked):
    del baked.part_of(lawn(baked))["attributes"]["TEXCOORD_1"]


@fault("'Lawn'.* 1 triangle: base colour differs")
def triangle_tinted(baked):
    part = baked.part_of(lawn(baked))
    if "COLOR_0" not in part["attributes"]:
        count = baked.doc["accessors"][part["attributes"]["POSITION"]]["count"]
        part["attributes"]["COLOR_0"] = baked.accessor(np.ones((count, 3)))
        baked.original = Edited(baked.glb()).original
    baked.change_triangle(part, "COLOR_0", lambda colours: colours * 0.99)


@fault("'Tree.* 722 triangles: position differs by 0.01")
def instance_moved(baked):
    baked.change(trees(baked), "TRANSLATION", lambda places: places + np.eye(100, 3) * [0.01, 0, 0])


@fault("'Tree.* 722 triangles: base colour differs")
def instance_tinted(baked):
    trees(baked)["_COLOR_0"] = baked.accessor(1 - np.eye(100, 3) * [0, 0.5, 0])


@fault("'Wire'.* 1 line: missing")
def line_lost(baked):
    part = baked.part_of(baked.node_with(lambda part: part.get("mode") in (1, 3)))
    part |= {"mode": 1, "indices": baked.indices([0, 1])}


@fault("'Dust'.* 3 points: position")
def points_moved(baked):
    baked.node_with(lambda part: part.get("mode") == 0)["scale"] = [1.01] * 3


@fault("'Board'.*base colour differs by")
def image_swapped(baked):
    material(baked, board(baked))["pbrMetallicRoughness"]["baseColorTexture"]["index"] = baked.texture(pixels(3))


@fault("'Board'.*normalTexture differs by")
def normal_map_lost(baked):
    del material(baked, board(baked))["normalTexture"]


@fault("'Board'.*strength of normalTexture differs by 0.5")
def normal_map_weakened(baked):
    material(baked, board(baked))["normalTexture"]["scale"] = 0.5


@fault("'Board'.*sampler of")
def sampler_changed(baked):
    baked.doc["textures"][0]["sampler"] = baked.add("samplers", {"wrapS": 33071})


@fault("'Knob'.* with the kept nodes moved: position differs")
def part_left_behind(baked):
    knob = baked.doc["nodes"][baked.named("Door")["children"][0]]
    baked.node("Stray", **{key: value for key, value in knob.items() if key != "name"})
    del knob["mesh"]


@fault("'Door'.*its ancestors or its local transform changed")
def parent_renamed(baked):
    baked.named("House")["name"] = "Shed"


@fault("'Body'.* (with the kept nodes moved|at .* s of clip 'Work'): position differs")
def skin_weights_swapped(baked):
    baked.change_triangle(baked.part_of(baked.named("Body")), "WEIGHTS_0", lambda weights: weights[:, [1, 0, 2, 3]])


@fault("'Face'.* with every morph target set: position differs")
def morph_targets_swapped(baked):
    baked.part_of(baked.named("Face"))["targets"].reverse()
    baked.doc["meshes"][baked.named("Face")["mesh"]]["weights"].reverse()


@fault("'Wheel'.* at .* s of clip 'Work': position differs")
def keyframe_changed(baked):
    baked.change(baked.doc["animations"][0]["samplers"][0], "output", lambda _: [turn(0), turn(2.01)])


@fault("'Beacon'.*keyframes: emissiveFactor")
def material_keyframe_changed(baked):
    baked.change(baked.doc["animations"][0]["samplers"][-1], "output", lambda values: values / 2)


@fault("'Attic'.*scene was 1 and is 0")
def part_in_another_scene(baked):
    baked.doc["scenes"][0]["nodes"] += baked.doc["scenes"][1].pop("nodes")


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named(level, name):
    (spoil, expected) = FAULTS[name]
    edited = Edited(level[1])
    spoil(edited)
    assert re.search(expected, differences(level[0], edited))


def test_the_unspoiled_bake_passes(level):
    assert not differences(level[0], Edited(level[1]))


@pytest.mark.parametrize(
    ("node", "attribute", "change", "what", "amount"),
    [
        (lawn, "POSITION", [0, 0.001, 0], "position", 0.001),
        (lawn, "NORMAL", [0.01, 0, 0], "normal", 0.01),
        (lawn, "TEXCOORD_1", [0.001, 0], "TEXCOORD_1", 0.001),
        (lawn, "_WIND", [0.5], "_WIND", 0.5),
        (lawn, "POSITION", [np.nan, 0, 0], "position", 1e9),
        (board, "TANGENT", [0, 0.01, 0, 0], "tangent", 0.01),
        (board, "TANGENT", [0, 0, 0, -2], "tangent handedness", None),
        (board, "TEXCOORD_0", [0.001, 0], "UV of baseColorTexture", 0.001),
    ],
)
def test_one_changed_triangle_is_measured(level, node, attribute, change, what, amount):
    baked = Edited(level[1])
    baked.change_triangle(baked.part_of(node(baked)), attribute, lambda values: values + change)
    (found,) = verdict_on(level[0], baked).differences
    assert (found.what, found.amount) == (what, amount and pytest.approx(amount, rel=0.1))
    assert found.message.startswith(f"'{node.__name__.title()}' (nodes[{found.node}]), 1 triangle: {what} differs")


@pytest.mark.parametrize(
    ("target", "change", "expected"),
    [
        (lambda baked: lawn(baked)["extras"], {"castShadow": True}, "'Lawn'.*castShadow was false and is true"),
        (lambda baked: lawn(baked)["extras"], {"receiveShadow": 0}, "'Lawn'.*receiveShadow was true and is false"),
        (lambda baked: board(baked)["extras"], {"renderOrder": 0}, "'Board'.*renderOrder was 2 and is 0"),
        (
            lambda baked: material(baked, lawn(baked)),
            {"doubleSided": False},
            "'Lawn'.*doubleSided was true and is false",
        ),
        (lambda baked: material(baked, lawn(baked)), {"alphaMode": "BLEND"}, "'Lawn'.*alphaMode"),
        (
            lambda baked: material(baked, lawn(baked)),
            {"emissiveFactor": [0.1, 0, 0]},
            "'Lawn'.*emission differs by 0.1",
        ),
        (
            lambda baked: material(baked, lawn(baked))["pbrMetallicRoughness"],
            {"roughnessFactor": 0.7},
            "'Lawn'.*roughness",
        ),
        (lambda baked: material(baked, board(baked)), {"extensions": {}}, "'Board'.*KHR_materials_clearcoat"),
        (lambda baked: baked.named("Gold", "materials"), {"extras": {"worth": 1}}, "'Chest'.*worth was 9 and is 1"),
        (lambda baked: baked.named("Oak", "materials"), {"name": "Ash"}, "'Door'.*own materials"),
        (lambda baked: baked.named("Door"), {"name": "Gate"}, "'Door'.*the node is missing"),
        (lambda baked: baked.named("UCX_Wall"), {"name": "Wall"}, "'UCX_Wall'.*the node is missing"),
        (lambda baked: baked.named("Chest"), {"extras": {"loot": True}}, "'Chest'.*loot was 3 and is true"),
        (lambda baked: baked.named("Spawn"), {"translation": [4, 1, 4]}, "'Spawn'.*position differs by 1"),
        (lambda baked: baked.named("Eye"), {"rotation": turn(0.1)}, "'Eye'.*rotation or scale differs"),
        (lambda baked: baked.named("Lamp"), {"extensions": {}}, "'Lamp'.*light was .* and is absent"),
        (lambda baked: baked.named("Ghost"), {"extensions": {}}, "'Ghost'.*visible was false and is true"),
        (lambda baked: baked.named("Face"), {"weights": [0, 0]}, "'Face'.*position differs"),
        (lambda baked: baked.doc["cameras"][0]["perspective"], {"yfov": 2}, "'Eye'.*yfov was 1 and is 2"),
        (lambda baked: baked.doc["scenes"][0], {"extras": {}}, "music was .calm. and is absent"),
        (lambda baked: baked.doc["animations"][0], {"name": "Rest"}, "animations.*name was"),
        (lambda baked: baked.doc, {"scene": 1}, "default was 0 and is 1"),
    ],
)
def test_a_changed_setting_is_named(level, target, change, expected):
    baked = Edited(level[1])
    target(baked).update(change)
    assert re.search(expected, differences(level[0], baked))
