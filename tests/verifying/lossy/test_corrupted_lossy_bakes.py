"""No lossy option lets a corruption through that it could not have caused."""

import re
from functools import cache

import numpy as np
import pytest
from builder import Builder, turn
from shapes import box, quad, terrain
from support.editing import Edited, differences, verdict_on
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


def material(baked, node):
    return baked.doc["materials"][baked.part_of(node)["material"]]


def with_material(baked, key, value):
    return baked.node_with(lambda part: baked.doc["materials"][part["material"]].get(key) == value)


def lawn(baked):
    return with_material(baked, "alphaMode", "MASK")


def the_globe(baked):
    return with_material(baked, "doubleSided", True)


def wheel(baked):
    node = baked.named("Wheel")
    holders = (baked.doc["nodes"][child] for child in node.get("children", ()))
    return next(each for each in (node, *holders) if "mesh" in each and "alphaMode" not in material(baked, each))


def posts(baked):
    return next(node for node in baked.doc["nodes"] if "mesh" in node and material(baked, node).get("name") == "Post")


def edit(node, attribute, change):
    return lambda baked: baked.change(baked.part_of(node(baked))["attributes"], attribute, change)


def reindex(node, change):
    return lambda baked: baked.change(
        baked.part_of(node(baked)), "indices", lambda indices: change(indices.reshape(-1, 3)).ravel()
    )


def named(name):
    return lambda baked: baked.named(name)


def nudged(node, by):
    def nudge(baked):
        node(baked)["translation"] = np.add(node(baked).get("translation", 0), by).tolist()

    return nudge


def flagged(node, **flags):
    return lambda baked: node(baked).setdefault("extras", {}).update(flags)


def keep_one_mesh(baked):
    for node in [node for node in baked.doc["nodes"] if "mesh" in node and not instancing(node)][1:]:
        del node["mesh"]


def swap_texture(baked):
    material(baked, the_globe(baked))["pbrMetallicRoughness"]["baseColorTexture"]["index"] = baked.texture(
        255 - blocks(1)
    )


def leave_wheel_behind(baked):
    baked.node("Stray", mesh=wheel(baked).pop("mesh"), at=[9, 0, 0])


CORRUPTIONS = {
    "a part moved far": nudged(lawn, [40, 0, 0]),
    "a part moved by less than the error": nudged(the_globe, [0, 0.02, 0]),
    "a part scaled": lambda baked: the_globe(baked).update(scale=[1.1, 1.1, 1.1]),
    "a part turned": lambda baked: lawn(baked).update(rotation=turn(0.3)),
    "a part removed": lambda baked: the_globe(baked).pop("mesh"),
    "all meshes but one removed": keep_one_mesh,
    "a part drawn twice": lambda baked: baked.node(
        "Twin", **{k: v for k, v in the_globe(baked).items() if k != "name"}
    ),
    "a part added": lambda baked: baked.part("Extra", box(), at=[0, 20, 0]),
    "a dark pane added": lambda baked: baked.part(
        "Pane", quad(), baked.material("Pane", (0, 0, 0, 0.4), alphaMode="BLEND")
    ),
    "half of a part removed": reindex(the_globe, lambda triangles: triangles[: len(triangles) // 2]),
    "a part turned inside out": reindex(the_globe, lambda triangles: triangles[:, ::-1]),
    "triangles joined anew": reindex(the_globe, lambda triangles: np.roll(triangles.ravel(), 7)),
    "a spike": lambda baked: baked.change_triangle(
        baked.part_of(lawn(baked)), "POSITION", lambda points: points + np.eye(3)[1]
    ),
    "normals turned": edit(the_globe, "NORMAL", lambda normals: normals[:, [1, 2, 0]]),
    "normals removed": lambda baked: baked.part_of(the_globe(baked))["attributes"].pop("NORMAL"),
    "vertex colours changed": edit(lawn, "COLOR_0", lambda colours: colours * 0.9),
    "UVs shifted": edit(the_globe, "TEXCOORD_0", lambda uvs: uvs + 0.3),
    "a texture swapped": swap_texture,
    "a texture removed": lambda baked: material(baked, the_globe(baked))["pbrMetallicRoughness"].pop(
        "baseColorTexture"
    ),
    "a colour changed": lambda baked: material(baked, lawn(baked))["pbrMetallicRoughness"].update(
        baseColorFactor=[1, 0.5, 1, 1]
    ),
    "emission added": lambda baked: material(baked, lawn(baked)).update(emissiveFactor=[0.2, 0, 0]),
    "made blended": lambda baked: material(baked, lawn(baked)).update(alphaMode="BLEND"),
    "made one-sided": lambda baked: material(baked, the_globe(baked)).update(doubleSided=False),
    "a large part casts nothing": flagged(the_globe, castShadow=False),
    "a part receives shadows": flagged(lawn, receiveShadow=True),
    "a render order": flagged(lawn, renderOrder=3),
    "a part hidden": lambda baked: lawn(baked).update(
        baked.declared({"extensions": {"KHR_node_visibility": {"visible": False}}})
    ),
    "a triangle of a kept mesh removed": reindex(named("Door"), lambda triangles: np.delete(triangles, 40, 0)),
    "a kept mesh removed": lambda baked: baked.named("Door").pop("mesh"),
    "game data changed": flagged(named("Door"), locked=False),
    "a moving part left behind": leave_wheel_behind,
    "a keyframe changed": lambda baked: baked.change(
        baked.doc["animations"][0]["samplers"][0], "output", lambda keys: keys * 1.1
    ),
    "skin weights swapped": edit(named("Body"), "WEIGHTS_0", lambda weights: weights[:, [1, 0, 2, 3]]),
    "morph targets swapped": lambda baked: baked.part_of(baked.named("Face"))["targets"].reverse(),
    "a triangle of a morphed mesh removed": reindex(named("Face"), lambda triangles: triangles[1:]),
    "instances moved": nudged(posts, [0, 0.02, 0]),
    "a line removed": lambda baked: baked.node_with(lambda part: part.get("mode") in (1, 3)).pop("mesh"),
    "a light removed": lambda baked: baked.named("Lamp").pop("extensions"),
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
