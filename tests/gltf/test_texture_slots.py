"""A texture reference counts in any material extension."""

from io import BytesIO

import pytest
from PIL import Image
from shapes import quad
from support.bake import Baked
from support.scenes import picture

import meshbake

EXTENSIONS = [
    {"MOZ_lightmap": {"index": 0, "texCoord": 1, "intensity": 1}},
    {"VRMC_materials_mtoon": {"shadingShiftTexture": {"index": 0, "texCoord": 1, "scale": 2}}},
    {"ACME_layers": {"layers": [{"mask": {"index": 0, "extensions": {"KHR_texture_transform": {"texCoord": 1}}}}]}},
]


def walls(b, extensions):
    """After eight other parts, so that no small number can mean one of the walls."""
    b.texture(picture(0, 64, channels=4))
    for _ in range(8):
        b.node("Marker", mesh=b.mesh(b.primitive(quad(), b.material("Marker"))))
    material = b.material("Wall", extensions=extensions)
    uvs = quad()["TEXCOORD_0"]
    for i in range(2):
        b.part(f"Wall{i}", quad() | {"TEXCOORD_1": uvs / 2, "TEXCOORD_2": uvs}, material, at=[2 * i, 2, 0])
    return material


@pytest.mark.parametrize("extensions", EXTENSIONS)
def test_the_uv_set_of_an_extensions_texture_is_not_pruned(b, extensions):
    material = walls(b, extensions)
    out = Baked(meshbake.optimize(b.glb(), prune_attributes=True, verify=True))
    (batch,) = [p for node in out["nodes"] if "mesh" in node for p in out.primitives(node) if p["material"] == material]
    assert set(batch["attributes"]) == {"POSITION", "NORMAL", "TEXCOORD_0", "TEXCOORD_1"}


@pytest.mark.parametrize("extensions", EXTENSIONS)
def test_an_extensions_texture_is_counted_and_scaled_with_its_alpha(b, extensions):
    walls(b, extensions)
    out = Baked(meshbake.optimize(b.glb(), texture_size=16, verify=True))
    image = Image.open(BytesIO(out.image(out["textures"][0]["source"])))
    assert (out.report.before.largest_texture, out.report.after.largest_texture) == (64, 16)
    assert (image.size, image.mode) == ((16, 16), "RGBA")


def test_the_textures_of_vrm_0_materials_count(b):
    b.part("Face", quad(), b.material("Face"))
    b.doc["extensions"] = {"VRM": {"materialProperties": [{"textureProperties": {"_Rim": b.texture(picture(0))}}]}}
    b.part("Chin", quad(), 0, at=[2, 0, 0])
    out = Baked(meshbake.optimize(b.glb(), texture_size=16, prune_attributes=True))
    assert (out.report.before.largest_texture, out.report.after.largest_texture) == (32, 16)
    assert "TEXCOORD_0" in out.primitives(out.named("batch_0"))[0]["attributes"]


@pytest.mark.parametrize("odd", [{"index": 9}, {"index": -1}, {"index": "a"}, {"index": 0, "texCoord": []}, [[]], None])
def test_what_only_looks_like_a_reference_is_no_error(b, odd):
    walls(b, {"ACME_layers": odd})
    out = Baked(meshbake.optimize(b.glb(), texture_size=16, compress="meshopt", verify=True))
    assert (out.named("Wall", "materials")["extensions"], out.report.after.largest_texture) == ({"ACME_layers": odd}, 0)
