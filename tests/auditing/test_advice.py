"""Each remedy of the audit is followed to the letter, and must leave fewer draws."""

import json
import re
import shlex

import numpy as np
import pytest
from builder import Builder
from shapes import box, quad, terrain
from support.project import write
from support.scenes import BLUE, RED, crates, forklift, grove, heavy_mesh, morphed_mesh, pixels, row, skinned

import meshbake
from meshbake.auditing.advice.descriptions import DESCRIPTIONS
from meshbake.auditing.advice.ladders import LADDERS
from meshbake.scene.reasons import Reason

GLASS = {"KHR_materials_transmission": {"transmissionFactor": 1}}
SHEAR = [1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
BY_FLAGS = []
BY_HAND = []


def by_flags(reason, options=""):
    """The scene's remedy names flags."""
    return lambda build: BY_FLAGS.append(pytest.param(build, reason, options, id=build.__name__))


def by_hand(reason, words, options="", fixed_options=None):
    """The scene's remedy has these words, and with `fixed` the scene is built as they ask."""
    after = options if fixed_options is None else fixed_options
    return lambda build: BY_HAND.append(pytest.param(build, reason, words, options, after, id=build.__name__))


def unless(fixed, **fields):
    return {} if fixed else fields


def held(audit, reason):
    (found,) = (each for each in audit["reasons"] if each["reason"] == reason)
    return found


@pytest.fixture
def audit(cli):
    def run(b, options=""):
        code, out, err = cli("audit --json", write("a.glb", b.glb()), *shlex.split(options))
        assert code == 0, err
        return json.loads(out)

    return run


@by_flags("game_data")
def two_keys(b):
    crates(b, extras={"gold": 5, "hit points": 3})


@by_flags("game_data")
def keys_that_look_like_flags(b):
    crates(b, extras={"-x": 1, "it's": 2})


@by_flags("under_kept")
def parents_with_data(b):
    for number in range(2):
        crates(b, parent=b.node(f"Room{number}", extras={"room": number}))


@by_flags("game_data")
def blended_with_data(b):
    crates(b, b.material("Glass", [*RED, 0.5], alphaMode="BLEND"), extras={"id": 1})


@by_flags("blended")
def blended_under_data(b):
    glass = b.material("Glass", [*RED, 0.5], alphaMode="BLEND")
    for number in range(3):
        crates(b, glass, b.node(f"Cell{number}", extras={"id": number}), count=1)


@by_flags("material")
def materials_with_data(b):
    row(b, *(b.material(f"M{i}", (i / 4, 0, 0), extras={"sound": i}) for i in range(3)))


@by_flags("material", "--no-fold")
def unfolded(b):
    row(b, b.material("Red", RED), b.material("Blue", BLUE))


@by_flags("collider")
def colliders(b):
    crates(b, name="UCX_Wall")


@by_flags("blended")
def panes(b):
    crates(b, b.material("Glass", [*RED, 0.5], alphaMode="BLEND"))


@by_flags("animated")
def machine(b):
    forklift(b)


@by_flags("flags")
def no_caster(b):
    crates(b)
    b.part("Rug", box(), extras={"castShadow": False})


@by_flags("flags", "--render-order Rug=2")
def three_flags(b):
    crates(b)
    b.part("Rug", box(), extras={"castShadow": False, "receiveShadow": False})


@by_flags("instanced")
def forest(b):
    crates(b)
    grove(b, heavy_mesh(b))


@by_flags("engine", "--engine bevy")
def forest_of_nodes(b):
    grove(b, heavy_mesh(b))


@by_flags("shared", "--draw-cost 100")
def sheared_copies(b):
    crates(b)
    mesh = heavy_mesh(b)
    for number in range(2):
        b.node("Bush", b.node("Squash", scale=[1, 2 + number, 1]), mesh=mesh, rotation=[0, 0, 0.6, 0.8])


@by_flags("culling")
def large_forest(b):
    grove(b, heavy_mesh(b), 500)


@by_flags("vertex_limit", "--max-vertices 200")
def land(b):
    b.part("Land", terrain(30, 30))


@by_flags("cell", "--cell-size 2")
def street(b):
    crates(b, count=5)


@by_hand("kept", "take them out of --keep", "--keep Crate1", "")
def kept(b, fixed):
    crates(b, b.material("Wood", RED))


@by_hand("kept", "remove their marks")
def marked(b, fixed):
    crates(b, **unless(fixed, extras={"meshbake": "keep"}))


@by_hand("kept_tree", "use --keep instead of --keep-tree", "--keep-tree Cart", "--keep Cart")
def kept_tree(b, fixed):
    crates(b, parent=b.node("Cart"))


@by_hand("material", "take them out of --keep-material", "--keep-material Red", "")
def kept_material(b, fixed):
    row(b, b.material("Red", RED), b.material("Blue", BLUE))


@by_hand("material", "give these materials the same sidedness and alpha mode")
def unlike_materials(b, fixed):
    row(b, b.material("Red", RED), b.material("Blue", BLUE, **unless(fixed, doubleSided=True, alphaMode="MASK")))


@by_hand("material", "give these materials the same textures", "--no-atlas")
def two_textures(b, fixed):
    row(b, *(b.material(f"M{i}", texture=b.texture(pixels(0 if fixed else i))) for i in range(2)), shape=quad())


@by_hand("material", "one and the same material, and the same vertex attributes")
def unlike_in_two_ways(b, fixed):
    red = b.material("Red", RED)
    b.part("Wall", box(), red)
    shape = box(2) if fixed else {name: values for name, values in box(2).items() if name != "NORMAL"}
    b.part("Leaf", shape, red if fixed else b.material("Leaf", doubleSided=True))


@by_hand("blended", "make Water opaque")
def lone_pane(b, fixed):
    row(b, b.material("Red", RED), b.material("Water", [*BLUE, 0.5], **unless(fixed, alphaMode="BLEND")))


@by_hand("damaged", "mend the meshes")
def damaged(b, fixed):
    crates(b)
    b.part("Torn", box() | unless(fixed, NORMAL=box()["NORMAL"][:-1]))


def second_mesh(b, material, on_the_same_node):
    primitives = b.doc["meshes"][-1]["primitives"]
    other = primitives[0] | {"material": material, "indices": b.indices([0, 3, 1])}
    if on_the_same_node:
        primitives.append(other)
    else:
        b.node("Hat", mesh=b.mesh(other), skin=0)


@by_hand("skinned", "join the meshes that share a skin and a material")
def two_skinned_meshes(b, fixed):
    cloth = b.material("Cloth")
    skinned(b, terrain(3, 3), cloth)
    if not fixed:
        second_mesh(b, cloth, False)


@by_hand("skinned", "give each of these meshes a single material")
def skinned_mesh_of_two_materials(b, fixed):
    skinned(b, terrain(3, 3), b.material("Cloth"))
    if not fixed:
        second_mesh(b, b.material("Felt", RED), True)


@by_hand("morphed", "remove all shape keys")
def morphed(b, fixed):
    crates(b)
    b.node("Face", mesh=b.mesh(b.primitive(box())) if fixed else morphed_mesh(b, box()))


@by_hand("variants", "export without variants")
def variants(b, fixed):
    red = b.material("Red", RED)
    blue = b.material("Blue", BLUE)
    crates(b, red)
    b.doc["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Night"}]}}
    mappings = {"KHR_materials_variants": {"mappings": [{"material": blue, "variants": [0]}]}}
    b.node("Car", mesh=b.mesh(b.primitive(box(), red, **unless(fixed, extensions=mappings))))


@by_hand("lod", "export without MSFT_lod")
def levels_of_detail(b, fixed):
    crates(b)
    low = b.add("nodes", {"mesh": b.mesh(b.primitive(box(2)))})
    b.part("Tower", box(3), **unless(fixed, extensions={"MSFT_lod": {"ids": [low]}}))


@by_hand("volume", "apply the scale")
def scaled_volume(b, fixed):
    crates(b, b.material("Gem", extensions={"KHR_materials_volume": {}}), **unless(fixed, scale=[2, 2, 2]))


@by_hand("zero_scale", "delete them")
def scaled_to_zero(b, fixed):
    crates(b)
    if not fixed:
        b.part("Gone", box(), scale=[0, 0, 0])


@by_hand("instance_data", "export them as plain nodes")
def instances_with_data(b, fixed):
    crates(b)
    if fixed:
        crates(b, name="Post")
    else:
        b.instances(b.part("Posts", box()), TRANSLATION=np.eye(3), _SEED=[1.0, 2.0, 3.0])


@by_hand("animated", "remove the animation")
def one_lift(b, fixed):
    crates(b)
    lift = b.part("Lift", box())
    if not fixed:
        b.animate(lift, "translation", [[0, 0, 0], [0, 1, 0]])


@by_hand("rigged", "give the moving parts one material", "--rig")
def rig_of_two_materials(b, fixed):
    forklift(b, material=None if fixed else b.material("Rubber", doubleSided=True))


@by_hand("toggled", "under one such node")
def toggles(b, fixed):
    groups = [b.node(f"Group{i}", extensions={"KHR_node_visibility": {"visible": True}}) for i in range(2)]
    for group in groups:
        crates(b, parent=groups[0] if fixed else group)


@by_hand("group", "leave out of --group", "--group *", "")
def grouped(b, fixed):
    stone = b.material("Stone", [0.5, 0.5, 0.5, 1])
    for number, name in enumerate(("Rock.001", "Rock.002", "Wall.001", "Wall.002")):
        b.part(name, box(), stone, at=[2 * number, 0, 0])


@by_hand("camera", "out from under it")
def under_a_camera(b, fixed):
    crates(b)
    eye = b.node("Eye", camera=b.add("cameras", {"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}))
    b.part("Sky", box(), parent=None if fixed else eye)


@by_hand("sheared", "apply the transform")
def sheared(b, fixed):
    crates(b)
    b.part("Ramp", box(), parent=b.node("Slant", **unless(fixed, matrix=SHEAR)))


@by_hand("scenes", "export one scene to a file")
def two_scenes(b, fixed):
    first, *_ = crates(b)
    if not fixed:
        b.add("scenes", {"nodes": [first]})


@by_hand("layout", "the same attributes")
def other_attributes(b, fixed):
    crates(b)
    b.part("Wall", box() | unless(fixed, _HEAT=np.arange(24.0)))


@by_hand("mirrored", "apply the mirror")
def mirrored(b, fixed):
    bumpy = b.material("Bumpy", normalTexture={"index": b.texture(pixels(0))})
    shape = quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1))}
    b.part("Left", shape, bumpy)
    b.part("Right", shape, bumpy, at=[2, 0, 0], **unless(fixed, scale=[-1, 1, 1]))


@by_hand("precision", "closer together")
def far_apart(b, fixed):
    b.part("Home", box())
    b.part("Moon", box(2), at=[5 if fixed else 1e7, 0, 0])


@by_hand("transmission", "use alpha blending instead of transmission in Glass")
def one_window(b, fixed):
    crates(b)
    b.part("Pane", quad(), b.material("Glass", **{"alphaMode": "BLEND"} if fixed else {"extensions": GLASS}))


@by_hand("transmission", "and add --blend merge", "", "--blend merge")
def many_windows(b, fixed):
    crates(b)
    crates(b, b.material("Glass", **{"alphaMode": "BLEND"} if fixed else {"extensions": GLASS}), name="Pane")


@pytest.mark.parametrize(("build", "reason", "options"), BY_FLAGS)
def test_the_flags_of_a_remedy_leave_fewer_draws(b, audit, build, reason, options):
    build(b)
    before = audit(b, options)
    flags = re.search(r"--.*?(?=, | saves|$)", held(before, reason)["remedy"])[0]
    assert audit(b, f"{options} {flags}")["baked_draws"] < before["baked_draws"]


@pytest.mark.parametrize(("build", "reason", "words", "options", "fixed_options"), BY_HAND)
def test_the_edit_of_a_remedy_leaves_fewer_draws(b, audit, build, reason, words, options, fixed_options):
    fixed = Builder()
    build(b, False)
    build(fixed, True)
    before = audit(b, options)
    assert words in held(before, reason)["remedy"]
    assert audit(fixed, fixed_options)["baked_draws"] < before["baked_draws"]


def test_every_reason_has_words_and_is_followed_above():
    followed = {case.values[1] for case in (*BY_FLAGS, *BY_HAND)}
    assert set(DESCRIPTIONS) == set(LADDERS) == set(Reason) - {Reason.NONE, Reason.UNUSED}
    assert followed == {reason.name.lower() for reason in LADDERS}


@pytest.mark.parametrize(
    "build",
    [
        crates,
        lambda b: skinned(b, terrain(3, 3)),
        lambda b: b.part("Chest", box(), extras={"gold": 5}),
        lambda b: b.part("Pane", quad(), b.material("Glass", [*RED, 0.5], alphaMode="BLEND")),
        lambda b: b.animate(b.part("Lift", box()), "translation", [[0, 0, 0], [0, 1, 0]]),
    ],
)
def test_a_single_draw_gets_no_advice(cli, b, build):
    build(b)
    assert [(each.draws, each.remedy) for each in meshbake.audit(b.glb()).reasons] == [(1, "")]
    assert "fewer" not in cli("audit", write("a.glb", b.glb()))[1]


def test_merging_is_not_advised_where_the_vertex_limit_would_cut_it_up(b, audit):
    crates(b)
    grove(b, heavy_mesh(b), 300)
    assert audit(b, "--no-instancing")["baked_draws"] >= audit(b)["baked_draws"]
    assert held(audit(b), "instanced")["remedy"] == ""
