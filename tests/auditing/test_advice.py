"""Each remedy of the audit is followed to the letter, and must leave fewer draws."""

import json
import re
import shlex
from pathlib import Path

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
from meshbake.web.explain import explain

GLASS = {"KHR_materials_transmission": {"transmissionFactor": 1}}
SHEAR = [1, 0, 0, 0, 0.5, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
BY_FLAGS, BY_HAND = [], []


def by_flags(reason, options=""):
    """The scene's remedy names flags."""
    return lambda build: BY_FLAGS.append(pytest.param(build, reason, options, id=build.__name__))


def by_hand(reason, words, options="", mended_options=None):
    """The scene's remedy has these words, and with `mended` the scene is built as they ask."""
    after = options if mended_options is None else mended_options
    return lambda build: BY_HAND.append(pytest.param(build, reason, words, options, after, id=build.__name__))


def unless(mended, **fields):
    return {} if mended else fields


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
def kept(b, mended):
    crates(b, b.material("Wood", RED))


@by_hand("kept", "remove their marks")
def marked(b, mended):
    crates(b, **unless(mended, extras={"meshbake": "keep"}))


@by_hand("kept_tree", "use --keep instead of --keep-tree", "--keep-tree Cart", "--keep Cart")
def kept_tree(b, mended):
    crates(b, parent=b.node("Cart"))


@by_hand("material", "take them out of --keep-material", "--keep-material Red", "")
def kept_material(b, mended):
    row(b, b.material("Red", RED), b.material("Blue", BLUE))


@by_hand("material", "give these materials the same sidedness and alpha mode")
def unlike_materials(b, mended):
    row(b, b.material("Red", RED), b.material("Blue", BLUE, **unless(mended, doubleSided=True, alphaMode="MASK")))


@by_hand("material", "give these materials the same textures", "--no-atlas")
def two_textures(b, mended):
    row(b, *(b.material(f"M{i}", texture=b.texture(pixels(0 if mended else i))) for i in range(2)), shape=quad())


@by_hand("material", "one and the same material, and the same vertex attributes")
def unlike_in_two_ways(b, mended):
    red = b.material("Red", RED)
    b.part("Wall", box(), red)
    shape = box(2) if mended else {name: values for name, values in box(2).items() if name != "NORMAL"}
    b.part("Leaf", shape, red if mended else b.material("Leaf", doubleSided=True))


@by_hand("blended", "make Water opaque")
def lone_pane(b, mended):
    row(b, b.material("Red", RED), b.material("Water", [*BLUE, 0.5], **unless(mended, alphaMode="BLEND")))


@by_hand("damaged", "mend the meshes")
def damaged(b, mended):
    crates(b)
    b.part("Torn", box() | unless(mended, NORMAL=box()["NORMAL"][:-1]))


def second_mesh(b, material, on_the_same_node):
    primitives = b.doc["meshes"][-1]["primitives"]
    other = primitives[0] | {"material": material, "indices": b.indices([0, 3, 1])}
    if on_the_same_node:
        primitives.append(other)
    else:
        b.node("Hat", mesh=b.mesh(other), skin=0)


@by_hand("skinned", "join the meshes that share a skin and a material")
def two_skinned_meshes(b, mended):
    cloth = b.material("Cloth")
    skinned(b, terrain(3, 3), cloth)
    if not mended:
        second_mesh(b, cloth, False)


@by_hand("skinned", "give each of these meshes a single material")
def skinned_mesh_of_two_materials(b, mended):
    skinned(b, terrain(3, 3), b.material("Cloth"))
    if not mended:
        second_mesh(b, b.material("Felt", RED), True)


@by_hand("morphed", "remove all shape keys")
def morphed(b, mended):
    crates(b)
    b.node("Face", mesh=b.mesh(b.primitive(box())) if mended else morphed_mesh(b, box()))


@by_hand("variants", "export without variants")
def variants(b, mended):
    red = b.material("Red", RED)
    blue = b.material("Blue", BLUE)
    crates(b, red)
    b.doc["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Night"}]}}
    mappings = {"KHR_materials_variants": {"mappings": [{"material": blue, "variants": [0]}]}}
    b.node("Car", mesh=b.mesh(b.primitive(box(), red, **unless(mended, extensions=mappings))))


@by_hand("lod", "export without MSFT_lod")
def levels_of_detail(b, mended):
    crates(b)
    low = b.add("nodes", {"mesh": b.mesh(b.primitive(box(2)))})
    b.part("Tower", box(3), **unless(mended, extensions={"MSFT_lod": {"ids": [low]}}))


@by_hand("volume", "apply the scale")
def scaled_volume(b, mended):
    crates(b, b.material("Gem", extensions={"KHR_materials_volume": {}}), **unless(mended, scale=[2, 2, 2]))


@by_hand("zero_scale", "delete them")
def scaled_to_zero(b, mended):
    crates(b)
    if not mended:
        b.part("Gone", box(), scale=[0, 0, 0])


@by_hand("instance_data", "export them as plain nodes")
def instances_with_data(b, mended):
    crates(b)
    if mended:
        crates(b, name="Post")
    else:
        b.instances(b.part("Posts", box()), TRANSLATION=np.eye(3), _SEED=[1.0, 2.0, 3.0])


@by_hand("animated", "remove the animation")
def one_lift(b, mended):
    crates(b)
    lift = b.part("Lift", box())
    if not mended:
        b.animate(lift, "translation", [[0, 0, 0], [0, 1, 0]])


@by_hand("rigged", "give the moving parts one material", "--rig")
def rig_of_two_materials(b, mended):
    forklift(b, material=None if mended else b.material("Rubber", doubleSided=True))


@by_hand("toggled", "under one such node")
def toggles(b, mended):
    groups = [b.node(f"Group{i}", extensions={"KHR_node_visibility": {"visible": True}}) for i in range(2)]
    for group in groups:
        crates(b, parent=groups[0] if mended else group)


@by_hand("camera", "out from under it")
def under_a_camera(b, mended):
    crates(b)
    eye = b.node("Eye", camera=b.add("cameras", {"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}))
    b.part("Sky", box(), parent=None if mended else eye)


@by_hand("sheared", "apply the transform")
def sheared(b, mended):
    crates(b)
    b.part("Ramp", box(), parent=b.node("Slant", **unless(mended, matrix=SHEAR)))


@by_hand("scenes", "export one scene to a file")
def two_scenes(b, mended):
    first, *_ = crates(b)
    if not mended:
        b.add("scenes", {"nodes": [first]})


@by_hand("layout", "the same attributes")
def other_attributes(b, mended):
    crates(b)
    b.part("Wall", box() | unless(mended, _HEAT=np.arange(24.0)))


@by_hand("mirrored", "apply the mirror")
def mirrored(b, mended):
    bumpy = b.material("Bumpy", normalTexture={"index": b.texture(pixels(0))})
    shape = quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1))}
    b.part("Left", shape, bumpy)
    b.part("Right", shape, bumpy, at=[2, 0, 0], **unless(mended, scale=[-1, 1, 1]))


@by_hand("precision", "closer together")
def far_apart(b, mended):
    b.part("Home", box())
    b.part("Moon", box(2), at=[5 if mended else 1e7, 0, 0])


@by_hand("transmission", "use alpha blending instead of transmission in Glass")
def one_window(b, mended):
    crates(b)
    b.part("Pane", quad(), b.material("Glass", **{"alphaMode": "BLEND"} if mended else {"extensions": GLASS}))


@by_hand("transmission", "and add --blend merge", "", "--blend merge")
def many_windows(b, mended):
    crates(b)
    crates(b, b.material("Glass", **{"alphaMode": "BLEND"} if mended else {"extensions": GLASS}), name="Pane")


@pytest.mark.parametrize(("build", "reason", "options"), BY_FLAGS)
def test_the_flags_of_a_remedy_leave_fewer_draws(b, audit, build, reason, options):
    build(b)
    before = audit(b, options)
    flags = re.search(r"--.*?(?=, | saves|$)", held(before, reason)["remedy"])[0]
    assert audit(b, f"{options} {flags}")["baked_draws"] < before["baked_draws"]


@pytest.mark.parametrize(("build", "reason", "words", "options", "mended_options"), BY_HAND)
def test_the_edit_of_a_remedy_leaves_fewer_draws(b, audit, build, reason, words, options, mended_options):
    mended = Builder()
    build(b, False)
    build(mended, True)
    before = audit(b, options)
    assert words in held(before, reason)["remedy"]
    assert audit(mended, mended_options)["baked_draws"] < before["baked_draws"]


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


def test_the_draws_of_materials_name_materials(b, audit):
    row(b, b.material("Wood"), b.material("Leaf", doubleSided=True))
    assert held(audit(b), "material")["examples"] == ["Wood", "Leaf"]


@pytest.mark.parametrize("is_animated", [False, True])
def test_flags_are_never_blamed_on_the_node_without_any(b, audit, is_animated):
    b.part("Decal", box(), extras={"castShadow": False})
    plain = b.part("Plain", box(2), parent=b.node("Lift"))
    if is_animated:
        b.part("Cab", box(), b.material("Mesh", doubleSided=True), plain - 1)
        b.doc["nodes"][plain - 1]["children"].append(b.add("nodes", {"name": "Late", "mesh": 0}))
        b.doc["nodes"][plain].pop("mesh")
        b.animate(plain - 1, "translation", [[0, 0, 0], [0, 1, 0]])
    named = [name for each in audit(b)["reasons"] if each["reason"] == "flags" for name in each["examples"]]
    assert named == ([] if is_animated else ["Decal"])


@pytest.fixture
def equal_panes(b):
    first, second = (b.material(name, alphaMode="BLEND") for name in ("First", "Second"))
    row(b, first, second, second, shape=quad())
    return b


def test_the_warning_names_all_equal_materials_with_the_most_used_first(equal_panes):
    (warning,) = meshbake.audit(equal_panes.glb()).warnings
    assert "everywhere: Second, First. " in warning and "(3)" in warning


def test_a_click_and_the_page_name_the_material_that_a_part_has_in_the_source(cli, equal_panes):
    assert sorted(explain(meshbake.optimize(equal_panes.glb())).materials.values()) == ["First", "Second", "Second"]
    cli("optimize --report r.html", write("a.glb", equal_panes.glb()))
    assert Path("r.html").read_text(encoding="utf-8").count("material Second") == 2


def test_a_click_has_the_words_of_the_audit(b):
    forklift(b)
    crates(b, extras={"gold": 5})
    result = meshbake.optimize(b.glb())
    clicked = set(explain(result).reasons.values())
    assert clicked == {(each.description, each.remedy) for each in result.report.reasons}
    assert all(any(word in " ".join(pair) for pair in clicked) for word in ("--rig", "(gold)"))
