"""Real Babylon.js, PlayCanvas and earlier releases of three.js in Chromium: draw counts, pictures and warnings."""

import pytest
from builder import Builder
from shapes import box
from support import tools
from support.bake import VILLAGE
from support.engine_scenes import (
    COLORS,
    SPECULAR,
    colored_instances,
    hidden_crate,
    rough_and_smooth,
    shiny_balls,
    tinted_props,
    with_uv_sets,
)
from support.scenes import BLUE, RED, ball, grove, morphed_mesh, picture, row

import meshbake

PACKAGES = {"three": "three", "three@0.150": "three-r150", "babylon": "babylonjs", "playcanvas": "playcanvas"}
SAME_PICTURE = 0.2
other_engines = pytest.mark.parametrize("engine", ["babylon", "playcanvas"])


def bake_and_render(source, engine, like=None, **options):
    """The audit has the engine's own counts, the picture is that of `like` or the source, and nothing warns."""
    result = meshbake.optimize(source, engine=engine, verify=True, **options)
    before, after = tools.render(like or source, result.to_bytes(), package=PACKAGES[engine])
    assert like or result.report.before.draws == before["draws"]
    assert result.report.after.draws == after["draws"]
    assert sum(reason.draws for reason in result.report.reasons) == after["draws"]
    assert after["changed_percent"] < SAME_PICTURE
    assert not after.get("messages")
    return after["draws"]


@other_engines
def test_the_village_looks_the_same_and_is_counted_as_the_engine_draws_it(engine):
    assert bake_and_render(VILLAGE.read_bytes(), engine) < 40


@other_engines
@pytest.mark.parametrize("codec", ["meshopt", "draco"])
def test_a_compressed_bake_with_uvs_tints_and_a_palette_loads_without_a_warning(b, engine, codec):
    row(
        b,
        *(b.material(f"Paint{i}", color, 0.3 * (i + 1)) for i, color in enumerate(COLORS)),
        shape=with_uv_sets(ball(), 1),
    )
    assert bake_and_render(b.glb(), engine, compress=codec) == 1


def test_three_r183_decodes_the_khr_extension():
    ext, khr = (meshbake.optimize(VILLAGE, compress=codec).to_bytes() for codec in ("meshopt", "meshopt-khr"))
    assert b"KHR_meshopt_compression" in khr
    assert tools.render(ext, khr, package="three-r183")[1]["changed_percent"] < 0.01


@pytest.mark.parametrize("engine", ["three@0.150", "babylon", "playcanvas"])
def test_props_keep_their_colours(b, engine):
    bake_and_render(tinted_props(b).glb(), engine)


@pytest.mark.parametrize(("uv_sets", "draws"), [(0, 1), (1, 2)])
def test_three_r150_gets_palettes_only_on_the_first_set(b, uv_sets, draws):
    assert bake_and_render(rough_and_smooth(b, uv_sets).glb(), "three@0.150") == draws


@pytest.mark.parametrize(("engine", "draws"), [("three", 2), ("babylon", 1), ("playcanvas", 2)])
def test_a_hidden_node_counts_where_the_engine_draws_it(b, engine, draws):
    assert bake_and_render(hidden_crate(b).glb(), engine) == draws


@other_engines
def test_glass_and_double_sided_blending_are_counted_as_the_engine_draws_them(b, engine):
    glass = b.material("Glass", extensions={"KHR_materials_transmission": {"transmissionFactor": 1}}, doubleSided=True)
    row(b, b.material("Wall", RED), b.material("Veil", (*BLUE, 0.5), alphaMode="BLEND", doubleSided=True), glass)
    bake_and_render(b.glb(), engine)


def test_babylon_unites_kept_nodes_that_share_a_rigid_mesh_and_its_handedness(b):
    rigid = b.mesh(b.primitive(box(), b.material("Wood", RED)))
    morphed = morphed_mesh(b, box(), 0)
    for i, mirror in enumerate([1, 1, -1, -1, 1]):
        b.node(f"Crate{i}", at=[2 * i, 0, 0], mesh=rigid, scale=[mirror, 1, 1])
        b.node(f"Blob{i}", at=[2 * i, 2, 0], mesh=morphed)
    assert bake_and_render(b.glb(), "babylon", keep="Crate*") == 3 + 5


@pytest.mark.parametrize(
    "extensions",
    [
        [{SPECULAR: {"specularFactor": 1, "specularColorFactor": [2, 2, 2]}}] * 3,
        [{"KHR_materials_ior": {"ior": ior}} for ior in (1.5, 1.6, 1.7)],
    ],
    ids=["specular", "ior"],
)
def test_playcanvas_keeps_its_highlights(b, extensions):
    bake_and_render(shiny_balls(b, *extensions).glb(), "playcanvas")


def test_playcanvas_keeps_the_alpha_of_merged_blended_parts(b):
    row(b, *(b.material(f"Veil{alpha}", (*RED, alpha), alphaMode="BLEND") for alpha in (0.2, 0.7)), shape=ball())
    bake_and_render(b.glb(), "playcanvas", blend="merge")


@pytest.mark.parametrize("uv_sets", [2, 7])
def test_playcanvas_samples_a_palette_on_a_high_set(b, uv_sets):
    assert bake_and_render(rough_and_smooth(b, uv_sets).glb(), "playcanvas") == 1


@pytest.mark.parametrize(("uv_set", "is_instanced"), [(5, True), (6, False)])
def test_playcanvas_gets_instances_only_where_they_leave_room_for_the_sampled_set(b, uv_set, is_instanced):
    material = b.material("Bark", texture=b.texture(picture(0)))
    b.doc["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"]["texCoord"] = uv_set
    grove(b, b.mesh(b.primitive(with_uv_sets(ball(0.5), uv_set + 1), material)), 20)
    assert (bake_and_render(b.glb(), "playcanvas", draw_cost=10_000) == 1) == is_instanced


@pytest.mark.parametrize("engine", ["three@0.150", "playcanvas"])
def test_the_instances_of_a_kept_node_get_their_colours(b, engine):
    like = Builder()
    materials = [like.material("Red", RED), like.material("Blue", BLUE)]
    for i in range(6):
        like.part(f"Copy{i}", box(), materials[i % 2], at=[2 * i, 0, 0])
    assert bake_and_render(colored_instances(b).glb(), engine, like.glb(), keep="Crowd") == 2
