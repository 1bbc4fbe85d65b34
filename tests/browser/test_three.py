"""Real three.js in Chromium: the draw count, the picture and the names."""

import pytest
from builder import Builder, turn
from shapes import box, quad, terrain
from support import tools
from support.bake import VILLAGE
from support.random_scene import random_scene
from support.scenes import BLUE, RED, crates, forklift, grove, heavy_mesh, morphed_mesh, picture, row, skinned

import meshbake

# Coplanar faces alone flip a few pixels when the order of draws changes.
SAME_PICTURE = 0.2


@pytest.fixture(autouse=True)
def browser():
    tools.require(browser=True)


def bake_and_render(source, moved=(), repeated=False, **options):
    """The audit counts each triangle once, so it differs from WebGL's tally where a pass is `repeated`."""
    result = meshbake.optimize(source, **options)
    before, after = tools.render(source, result.to_bytes(), moved=moved)
    for seen, audited in ((before, result.report.before), (after, result.report.after)):
        assert (audited.draws, audited.shadow_draws) == (seen["draws"], seen["shadow_draws"])
        assert audited.triangles == seen["triangles"] or repeated
    assert after["changed_percent"] < SAME_PICTURE
    return before, after


def test_the_village_looks_the_same_in_a_fraction_of_the_draws():
    before, after = bake_and_render(VILLAGE.read_bytes(), moved=["Door001"], keep=["Door.001"])
    assert after["draws"] < before["draws"] / 6
    assert after["names"]["House.001/Door.001"] == "Door001"


def test_a_random_scene_looks_the_same():
    b, options, movable = random_scene(3)
    before, after = bake_and_render(b.glb(), moved=movable, **options)
    assert after["draws"] < before["draws"]


def test_mirrored_instances_are_not_inside_out(b):
    tree = heavy_mesh(b, b.material("Leaf", RED))
    grove(b, tree)
    grove(b, tree, parent=b.node("Mirror", at=[-2, 0, 0], scale=[-1, 1, 1]))
    assert bake_and_render(b.glb())[1]["draws"] == 2


def test_split_skins_and_morphs_look_the_same(b):
    skinned(b, terrain(20, 20), b.material("Skin", RED))
    face = b.node("Face", at=[0, 0, -3], mesh=morphed_mesh(b, terrain(20, 20), b.material("Face", BLUE)))
    b.animate(face, "weights", [[0, 0], [1, 1]])
    assert bake_and_render(b.glb(), max_vertices=150)[1]["draws"] >= 6


@pytest.mark.parametrize("transmission", [0, 0.9])
def test_see_through_materials_are_counted_and_sorted_as_before(b, transmission):
    crates(b, b.material("Wood", RED))
    clear = {"KHR_materials_transmission": {"transmissionFactor": transmission}}
    b.part("Lens", box(), b.material("Lens", doubleSided=True, extensions=clear), at=[4, 0, 0])
    for z, color in ((0, RED), (-1, BLUE)):
        glass = b.material("Glass", [*color, 0.7], alphaMode="BLEND", doubleSided=True)
        b.part("Pane", quad(3, 3), glass, at=[0, 0, z])
    before, after = bake_and_render(b.glb(), repeated=True)
    assert after["draws"] < before["draws"]


def test_back_faces_and_lines_are_counted(b):
    crates(b, b.material("Wood", RED))
    both = {"alphaMode": "BLEND", "doubleSided": True}
    clear = {"KHR_materials_transmission": {"transmissionFactor": 0.9}}
    b.part("Lens", box(), b.material("Lens", extensions=clear, **both), at=[4, 0, 0])
    b.node("Wire", mesh=b.mesh(b.primitive(quad(), b.material("Wire", [*BLUE, 0.5], **both), mode=1)))
    assert bake_and_render(b.glb(), repeated=True)[1]["draws"] == 2 + 3 + 2


def test_folded_materials_look_the_same(b):
    glow = b.material("Lamp", (0.01, 0.01, 0.02), emissiveFactor=[0.9, 0.4, 0])
    row(b, None, b.material("Matt", RED, 1), b.material("Gloss", BLUE, 0.2), glow, shape=box(1.8, 3, 3))
    assert bake_and_render(b.glb())[1]["draws"] == 1


def test_folded_instances_look_the_same(b):
    for i, color in enumerate((RED, BLUE)):
        grove(
            b,
            b.mesh(b.primitive(terrain(10, 10, 0.2), b.material("Leaf", color))),
            20,
            b.node("Plot", at=[0, 0, 5 * i]),
        )
    assert bake_and_render(b.glb(), draw_cost=20_000)[1]["draws"] == 1


def test_an_atlas_looks_the_same(b):
    def maps(seed):
        return {"emissiveTexture": {"index": b.texture(picture(9, 64))}, "emissiveFactor": [0.5] * 3} if seed else {}

    posters = [b.material("Poster", texture=b.texture(picture(seed, 64)), **maps(seed)) for seed in range(3)]
    row(b, *posters, shape=quad(2, 3))
    row(b, b.material("Wall", RED, 0.4), at=2)
    assert bake_and_render(b.glb())[1]["draws"] == 1


def test_a_rig_looks_the_same_and_loads_under_the_same_names(b):
    forklift(b)
    before, after = bake_and_render(b.glb(), rig=True)
    assert after["draws"] == 1
    assert before["names"].items() <= after["names"].items()


def test_kept_nodes_load_under_the_names_they_had(b):
    wood = b.material("Wood", RED)
    for number, name in enumerate(["Barn", "Shed", "Inn", "Mill"]):
        house = b.node(name, at=[2 * number, 0, 0])
        b.part("Door", box(1, 2, 0.1), wood, house)
        b.part("Lamp.1" if number % 2 else "Lamp1", box(0.2, 0.2, 0.2), wood, house, at=[0, 2, 0])
    before, after = bake_and_render(b.glb(), keep=["Inn/Door", "Mill/Lamp.1"])
    for path, name in {"Inn/Door": "Door_2", "Mill/Lamp.1": "Lamp1_3"}.items():
        assert after["names"][path] == before["names"][path] == name
    assert after["draws"] == 3


@pytest.mark.parametrize("fault", [{"rotation": turn(0.3)}, {"extras": {"castShadow": False}}])
def test_the_picture_check_can_fail(fault):
    def scene(**more):
        b = Builder()
        b.part("Floor", box(4, 0.1, 4), b.material("Floor", BLUE))
        b.part("Crate", box(), b.material("Crate", RED), at=[0, 1, 0], **more)
        return b.glb()

    assert tools.render(scene(), scene(**fault))[1]["changed_percent"] > SAME_PICTURE
