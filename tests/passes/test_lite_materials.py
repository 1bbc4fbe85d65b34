"""--lite-materials drops maps, turns glass into a blended material, and leaves variants whole."""

import numpy as np
import pytest
from builder import Builder
from shapes import quad
from support.codecs import bake_lossy
from support.measures import faces
from support.reader import Gltf
from support.scenes import (
    BLUE,
    RED,
    picture,
    pixels,
    row,
)

import meshbake


def test_lite_materials_lose_their_maps_and_then_merge(b):
    maps = {"normalTexture": {"index": b.texture(picture(0))}, "occlusionTexture": {"index": b.texture(picture(1))}}
    coat = {"KHR_materials_clearcoat": {"clearcoatFactor": 1}}
    materials = b.material("Brick", RED, **maps), b.material("Paint", BLUE, 0.1, extensions=coat)
    row(b, *materials, shape=quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1))})
    out = bake_lossy(b, lite_materials=True)
    assert (out.draws, out["images"], out["extensionsUsed"], out.taken) == (1, [], [], {"lite_materials": 2})
    assert "TANGENT" not in out.primitives()[0]["attributes"]
    assert np.allclose(np.unique(faces(out, "COLOR_0")[..., 0]), [0.1, 0.8], atol=1e-4)
    assert "normalTexture" in bake_lossy(b, lite_materials=True, keep_material="Brick").named("Brick", "materials")


def test_lite_glass_is_still_see_through_and_unlit_stays_unlit(b):
    clear = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    row(b, b.material("Glass", extensions=clear), b.material("Sky", extensions={"KHR_materials_unlit": {}}))
    out = bake_lossy(b, lite_materials=True)
    glass = out.named("Glass", "materials")
    assert (glass["alphaMode"], out["extensionsUsed"], out.draws) == ("BLEND", ["KHR_materials_unlit"], 2)
    assert 0.1 < glass["pbrMetallicRoughness"]["baseColorFactor"][3] < 0.5


def windows():
    """Three panes of glass and two veils."""
    b = Builder()
    glass = b.material("Glass", extensions={"KHR_materials_transmission": {"transmissionFactor": 1}})
    veil = b.material("Veil", (1, 0, 0, 0.5), alphaMode="BLEND")
    row(b, glass, glass, glass, veil, veil, shape=quad())
    return b


@pytest.mark.parametrize(
    ("options", "draws"),
    [({}, 5), ({"blend": "glass"}, 3), ({"merge_blended": ["Glass"]}, 3), ({"blend": "merge"}, 1)],
)
def test_lite_glass_obeys_the_blend_option(options, draws):
    assert bake_lossy(windows(), lite_materials=True, **options).draws == draws


@pytest.mark.parametrize(("options", "draws"), [({}, 3), ({"blend": "apart"}, 5)])
def test_a_lite_level_merges_its_glass_unless_told_otherwise(tmp_path, options, draws):
    made = meshbake.tiers(windows().glb(), tmp_path, name="shop", levels=["low", "ultra"], config=False, **options)
    assert [report.after.draws for report in made.reports.values()] == [draws, 3]


def test_the_normal_map_of_a_variant_keeps_its_tangents(b):
    b.part("Sofa", quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1))}, b.material("Plain"))
    velvet = b.material("Velvet", normalTexture={"index": b.texture(pixels(1))})
    mappings = [{"material": velvet, "variants": [0]}]
    b.doc["meshes"][0]["primitives"][0]["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
    b.doc["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Velvet"}]}}
    b.use("KHR_materials_variants")
    (primitive,) = Gltf(meshbake.optimize(b.glb(), lite_materials=True, verify=True).to_bytes()).primitives()
    assert "TANGENT" in primitive["attributes"]
