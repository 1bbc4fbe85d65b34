"""Materials that differ only in factors become one."""

import numpy as np
import pytest
from shapes import box, quad, terrain
from support.bake import bake
from support.oracle import drawing
from support.reader import instancing
from support.scenes import BLUE, RED, grove, pixels, pointer, row, sampled_sets
from support.surfaces import to_srgb


def glowing(b, color, strength=1):
    more = {"KHR_materials_emissive_strength": {"emissiveStrength": strength}}
    return b.material("Lamp", emissiveFactor=list(color), extensions=more)


def test_colours_go_into_vertices_and_need_no_palette(b):
    row(b, b.material("Red", RED), b.material("Blue", BLUE))
    out = bake(b)
    assert (out.draws, len(out["materials"]), out["images"]) == (1, 1, [])
    assert out.report.lost_material_names == ["Red", "Blue"]
    assert bake(b, fold=False).draws == 2


def test_dark_colours_keep_their_shades(b):
    shades = np.array([0.0003, 0.0006, 0.001, 0.002, 0.004])  # 8 bits of linear would make these two shades
    row(b, *(b.material("Dark", [shade] * 3) for shade in shades))
    out = bake(b)
    (faces,) = drawing(out).values()
    assert out.draws == 1
    np.testing.assert_allclose(to_srgb(np.unique(faces["COLOR_0"][..., 0])), to_srgb(shades), atol=0.1 / 255)


def test_vertex_colours_are_multiplied_by_the_factor(b):
    painted = box() | {"COLOR_0": np.random.default_rng(0).integers(0, 256, (24, 4), "u1")}
    row(b, b.material("Red", RED), b.material("Blue", BLUE), shape=painted)
    assert bake(b).draws == 1


@pytest.mark.parametrize("count", [2, 5, 70])
def test_metal_and_roughness_go_into_one_small_palette(b, count):
    row(b, None, *(b.material("Paint", RED, roughness) for roughness in np.linspace(0, 1, count).tolist()))
    out = bake(b)
    assert (out.draws, len(out["images"])) == (1, 1)
    assert out.report.after.largest_texture <= 64
    assert out["samplers"][0]["minFilter"] == 9728, "mip levels would mix the swatches"


def test_emission_goes_into_an_srgb_palette_under_one_strength(b):
    row(b, b.material("Wall"), glowing(b, [0.002, 0.004, 0.01]), glowing(b, RED), glowing(b, BLUE, 2))
    out = bake(b)
    assert out.draws == 1
    assert out["materials"][0]["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"] > 1


def test_a_faint_glow_does_not_share_a_palette_with_a_blinding_one(b):
    row(b, b.material("Wall"), glowing(b, [0.02, 0.01, 0.03]), glowing(b, RED, 5000))
    assert bake(b).draws == 2


def test_specular_factors_fold_too(b):
    extensions = [
        {"KHR_materials_specular": {"specularFactor": 0.3}},
        {"KHR_materials_specular": {"specularColorFactor": [0.2, 0.5, 1.4]}},
        {"KHR_materials_ior": {"ior": 1.3}},
    ]
    row(b, b.material("Plain"), *(b.material("Shiny", extensions=each) for each in extensions))
    assert bake(b).draws == 1


def test_tints_of_one_tiled_texture_fold_and_leave_it_as_it_is(b):
    wood = b.texture(pixels(0))
    tiled = quad() | {"TEXCOORD_0": 4 * quad()["TEXCOORD_0"]}
    row(b, b.material("Oak", RED, 0.2, wood), b.material("Ash", BLUE, 0.9, wood), shape=tiled)
    out = bake(b)
    assert out.draws == 1
    assert sampled_sets(out) == {"baseColorTexture": 0, "metallicRoughnessTexture": 1}


def test_masked_materials_fold_only_with_the_same_alpha(b):
    looks = [(*RED, 1), (*BLUE, 1), (*BLUE, 0.5)]
    row(b, *(b.material("Leaf", color, alphaMode="MASK") for color in looks))
    assert bake(b).draws == 2


def test_nothing_folds_where_no_draw_is_saved(b):
    b.part("Wall", box(), b.material("Red", RED))
    b.part("Rug", box(), b.material("Blue", BLUE), extras={"castShadow": False})
    assert bake(b)["materials"] == b.doc["materials"]


def test_nothing_folds_where_the_colours_cost_more_than_the_draw(b):
    for i, color in enumerate((RED, BLUE)):
        b.part(f"Field{i}", terrain(20, 20 + i), b.material("Crop", color), at=[3 * i, 0, 0])
    assert (bake(b, draw_cost=1000).draws, bake(b, draw_cost=10_000).draws) == (2, 1)


@pytest.mark.parametrize("why", ["pattern", "kept node", "game data", "animated", "variant"])
def test_materials_that_the_game_relies_on_are_left_alone(b, why):
    row(b, b.material("Red", RED), b.material("Blue", BLUE, 0.3))
    special = b.material("Special", (0.1, 0.8, 0.1), **{"extras": {"footsteps": "wood"}} if why == "game data" else {})
    door = b.part("Door", box(), special, at=[0, 3, 0])
    b.part("Frame", box(2), special, at=[0, 6, 0])
    if why == "animated":
        b.channel(pointer(f"/materials/{special}/pbrMetallicRoughness/roughnessFactor"), [0, 1])
    if why == "variant":
        b.doc["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Other"}]}}
        mappings = {"KHR_materials_variants": {"mappings": [{"material": special, "variants": [0]}]}}
        plain = b.primitive(box(), b.material("Plain"), extensions=mappings)
        b.doc["nodes"][door]["mesh"] = b.mesh(plain)
    out = bake(b, **{"pattern": {"keep_material": "Special"}, "kept node": {"keep": "Door"}}.get(why, {}))
    assert out.named("Special", "materials") == b.doc["materials"][special]
    assert any(p["material"] == out.names("materials").index("Special") for p in out.primitives())
    assert out.report.lost_material_names == ["Red", "Blue"]


@pytest.mark.parametrize("sets", [1, 2, 3])
def test_a_palette_takes_a_free_uv_set(b, sets):
    rng = np.random.default_rng(0)
    lit = box() | {f"TEXCOORD_{number}": rng.random((24, 2)) for number in range(sets)}
    row(b, b.material("Rough", RED, 0.9), shape=lit)
    row(b, b.material("Smooth", BLUE, 0.1), at=3)
    out = bake(b)
    assert (out.draws, sampled_sets(out)) == (1, {"metallicRoughnessTexture": sets})


def test_without_a_free_uv_set_only_colours_fold(b):
    lit = quad() | {"TEXCOORD_1": quad()["TEXCOORD_0"] / 2}
    row(b, b.material("Red", RED), b.material("Blue", BLUE), b.material("Smooth", BLUE, 0.1), shape=lit)
    out = bake(b, engine="bevy")
    assert (out.draws, out["images"]) == (2, [])


@pytest.mark.parametrize("engine", ["three", "playcanvas"])
def test_a_tree_of_two_materials_is_one_instanced_draw(b, engine):
    bark = b.material("Bark", RED, 0.9)
    leaves = b.material("Leaves", BLUE, 0.4)
    grove(b, b.mesh(b.primitive(terrain(8, 8), bark), b.primitive(terrain(9, 9, 0.05), leaves)), 40)
    out = bake(b, draw_cost=20_000, engine=engine)
    assert (out.draws, out.instance_counts(), out.vertex_counts()) == (1, [40], [64 + 81])


def painted_copies(b, *materials):
    for i, material in enumerate(materials):
        grove(b, b.mesh(b.primitive(terrain(10, 10), material)), 20, b.node(f"Plot{i}", at=[0, 3 * i, 0]))


def test_copies_in_several_colours_become_instance_colours(b):
    painted_copies(b, b.material("Red", RED), b.material("Blue", BLUE))
    out = bake(b, draw_cost=20_000)
    assert (out.draws, out.instance_counts()) == (1, [40])
    assert "_COLOR_0" in instancing(out.instanced()[0])
    assert "COLOR_0" not in out.primitives()[0]["attributes"]


def test_no_instance_colours_for_an_engine_that_ignores_them(b):
    painted_copies(b, b.material("Red", RED), b.material("Blue", BLUE))
    out = bake(b, draw_cost=20_000, engine="playcanvas")
    assert out.instance_counts() == [20, 20]
    assert not any("_COLOR_0" in instancing(node) for node in out.instanced())


def test_tinted_instances_with_a_palette_are_tinted_once(b):
    bark = b.material("Bark", RED, 0.9)
    leaves = b.material("Leaves", BLUE, 0.4)
    rng = np.random.default_rng(0)
    node = b.node("Trees", mesh=b.mesh(b.primitive(terrain(10, 10), bark)))
    b.instances(node, TRANSLATION=rng.uniform(-9, 9, (30, 3)), _COLOR_0=rng.random((30, 3)))
    painted_copies(b, b.material("Birch", (0.9, 0.9, 0.7), 0.9))
    row(b, bark, leaves, at=-3)
    out = bake(b, draw_cost=20_000)
    assert (out.draws, out.instance_counts()) == (2, [50])
    assert "metallicRoughnessTexture" in out["materials"][0]["pbrMetallicRoughness"]
    assert len(out["materials"]) == 1
