"""Equal things are stored once; things that differ in any way are not."""

import pytest
from shapes import box, quad
from support.bake import bake
from support.scenes import RED, crates, pixels


def signs(b, *materials):
    for i, material in enumerate(materials):
        b.part(f"Sign{i}", quad(), material, at=[2 * i, 0, 0])


def test_equal_materials_textures_and_images_become_one(b):
    textures = [b.texture(pixels(0), name=f"Wood{i}", sampler=b.add("samplers", {"wrapS": 33071})) for i in range(3)]
    signs(b, *(b.material(f"Wood{i}", texture=texture) for i, texture in enumerate(textures)))
    out = bake(b)
    assert out.draws == 1
    assert [len(out[kind]) for kind in ("materials", "textures", "images", "samplers")] == [1, 1, 1, 1]
    assert sorted([*out.report.lost_material_names, *out.names("materials")]) == ["Wood0", "Wood1", "Wood2"]


def test_key_order_and_number_spelling_do_not_matter(b):
    one = {"doubleSided": True, "pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.5}}
    other = {"pbrMetallicRoughness": {"roughnessFactor": 0.5, "metallicFactor": 0.0}, "doubleSided": True}
    signs(b, b.add("materials", one), b.add("materials", other))
    assert bake(b).draws == 1


@pytest.mark.parametrize(
    "difference", [{"doubleSided": True}, {"alphaMode": "MASK"}, {"extensions": {"KHR_materials_unlit": {}}}], ids=str
)
def test_materials_that_differ_stay_apart(b, difference):
    signs(b, b.material("Paint", RED), b.material("Paint", RED, **difference))
    assert bake(b).draws == 2


def test_one_image_under_two_samplers_is_two_textures(b):
    textures = [b.texture(pixels(0), sampler=b.add("samplers", {"wrapS": wrap})) for wrap in (33071, 33648)]
    signs(b, *(b.material("Wood", texture=texture) for texture in textures))
    out = bake(b, atlas=False)
    assert (len(out["textures"]), len(out["images"])) == (2, 1)


def test_textures_inside_material_extensions_are_renumbered(b):
    twins = [b.material("Wood", texture=b.texture(pixels(0))) for _ in range(2)]
    coat = {"KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatTexture": {"index": b.texture(pixels(1))}}}
    signs(b, *twins, b.material("Varnish", extensions=coat))
    assert len(bake(b)["textures"]) == 2


@pytest.mark.parametrize("options", [{}, {"keep": ["Pane*"]}], ids=["blended", "kept"])
def test_equal_geometry_that_stays_on_its_nodes_is_stored_once(b, options):
    glass = b.material("Glass", alphaMode="BLEND")
    for i in range(4):
        b.part(f"Pane{i}", box(), glass, at=[2 * i, 0, 0])
    out = bake(b, **options)
    assert out.draws == 4
    assert out["buffers"][0]["byteLength"] == len(b.blob) / 4


def test_spare_meshes_and_materials_stay_for_the_game_but_stray_bytes_go(b):
    crates(b)
    b.mesh(b.primitive(quad(), b.material("Spare", texture=b.texture(pixels(0)))), name="Spare")
    b.view(b"private notes")
    out = bake(b)
    assert [len(out[kind]) for kind in ("meshes", "materials", "images")] == [2, 1, 1]
    assert out["materials"][out.named("Spare", "meshes")["primitives"][0]["material"]] == b.doc["materials"][0]
    assert b"private notes" not in out.glb
