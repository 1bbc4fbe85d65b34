"""An option that changes textures, materials or attributes excuses what it takes, and no more."""

import io

import numpy as np
import pytest
from builder import Builder
from PIL import Image
from shapes import box, quad, terrain
from support.editing import Edited, differences, recorded
from support.scenes import RED, morphed_mesh, noisy, picture, row, skinned
from support.verifying import accepted_bake

import meshbake

REWRITES = [
    {"texture_size": 32},
    {"texture_size": 50},
    {"texture_format": "webp"},
    {"texture_format": "jpeg"},
    {"texture_format": "avif"},
    {"texture_size": 32, "texture_format": "webp"},
]


SPOILS = {
    "swapped": lambda texels: picture(9, max(texels.shape))[: texels.shape[0], : texels.shape[1]],
    "flipped": lambda texels: texels[::-1],
    "blanked": lambda texels: np.full_like(texels, 128),
    "tinted": lambda texels: texels * [1, 0.88, 1],
    "shifted": lambda texels: np.roll(texels, 5, axis=1),
}


def repaint(baked, edit, use=None):
    """Edits the image of a texture reference, or the only one, and stores it in the format that it had."""
    texture = baked.doc["textures"][use["index"] if use else 0]
    index = next(iter(texture.get("extensions", {}).values()), texture)["source"]
    image = Image.open(io.BytesIO(baked.original.image(index)))
    texels = edit(np.array(image.convert("RGB"), int)).clip(0, 255).astype("u1")
    Image.fromarray(texels).save(file := io.BytesIO(), image.format, quality=95)
    baked.doc["images"][index]["bufferView"] = baked.view(file.getvalue())


def posters(count=1, size=128):
    b = Builder()
    row(b, *(b.material("Poster", texture=b.texture(noisy(seed, size))) for seed in range(count)), shape=quad())
    return b


@pytest.mark.parametrize("count", [1, 2], ids=["alone", "in an atlas"])
@pytest.mark.parametrize("options", REWRITES, ids=str)
def test_a_rewritten_texture_is_held_to_its_texels(options, count):
    source = posters(count)
    good = accepted_bake(source, **options, atlas_size=512).glb()
    for name, spoil in SPOILS.items():
        baked = Edited(good)
        repaint(baked, spoil)
        assert "base colour" in differences(source, baked), name


@pytest.mark.parametrize("texture_format", ["webp", "jpeg"])
@pytest.mark.parametrize("count", [1, 2], ids=["alone", "in an atlas"])
def test_fine_detail_that_is_scaled_and_converted_keeps_its_colours_and_its_place(b, texture_format, count):
    for seed in range(count):
        confetti = Image.fromarray(np.random.default_rng(seed).integers(0, 256, (64, 64, 3), "u1")).resize((256, 256))
        b.part("Floor", quad(), b.material("Confetti", texture=b.texture(np.asarray(confetti))), at=[2 * seed, 0, 0])
    good = accepted_bake(b, texture_size=64, texture_format=texture_format).glb()
    greyed = Edited(good)
    repaint(greyed, lambda texels: texels.mean(axis=2, keepdims=True).repeat(3, axis=2))
    assert "base colour" in differences(b, greyed)
    shifted = Edited(good)
    shifted.change(shifted.doc["meshes"][0]["primitives"][0]["attributes"], "TEXCOORD_0", lambda uv: uv + 0.01)
    assert "base colour" in differences(b, shifted)


def test_an_image_that_is_small_enough_stays_exact():
    source = posters(size=32)
    baked = accepted_bake(source, texture_size=32)
    repaint(baked, lambda texels: texels + 4)
    assert "base colour" in differences(source, baked)


def test_a_texture_may_not_be_scaled_further_than_the_record_says(b):
    stripes = np.tile(np.repeat([0, 255], 8), (64, 4))[..., None].repeat(3, 2)
    row(b, b.material("Stripes", texture=b.texture(stripes)), shape=quad())
    baked = accepted_bake(b, texture_size=8)
    baked.doc["asset"]["extras"]["meshbake"]["allowances"][0]["size"] = 32
    assert "base colour" in differences(b, baked)


@pytest.mark.parametrize("options", [*REWRITES, {"texture_size": 64}, {"texture_format": "png"}], ids=str)
def test_textures_that_are_hard_on_codecs_and_scalers_pass(b, options):
    def speckles(seed, channels=3):
        return np.random.default_rng(seed).integers(0, 256, (72, 96, channels))

    lines = np.where((np.arange(96) % 9 == 0)[:, None], [255, 0, 0], noisy(1, 96) // 8)
    sharp = b.add("samplers", {"magFilter": 9728, "minFilter": 9728})
    coat = {
        "KHR_materials_clearcoat": {"clearcoatFactor": 1, "clearcoatTexture": {"index": b.texture(noisy(5, 96, 4))}}
    }
    both = b.texture(speckles(6))
    materials = [
        b.material("Speckles", texture=b.texture(speckles(0))),
        b.material("Lines", texture=b.texture(lines)),
        b.material("Leaves", texture=b.texture(speckles(2, 4)), alphaMode="BLEND"),
        b.material("Sprite", texture=b.texture(speckles(3), sampler=sharp)),
        b.material("Bumps", normalTexture={"index": b.texture(noisy(4, 96)), "scale": 5}, extensions=coat),
        b.material("Both", texture=both, occlusionTexture={"index": both}),
    ]
    row(b, *materials)
    row(b, *materials, shape=quad())
    accepted_bake(b, **options, atlas=False)


def test_the_scaled_texture_of_a_variant(b):
    other = b.material("Other", texture=b.texture(noisy(1)))
    mappings = {"KHR_materials_variants": {"mappings": [{"material": other, "variants": [0]}]}}
    b.node("Sofa", mesh=b.mesh(b.primitive(quad(), b.material("Plain"), extensions=mappings)))
    b.doc["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Other"}]}}
    baked = accepted_bake(b, texture_size=32)
    repaint(baked, SPOILS["flipped"])
    assert "baseColorTexture of variant 0" in differences(b, baked)


@pytest.mark.parametrize("options", [{}, {"texture_size": 32}, {"prune_attributes": True}], ids=str)
def test_the_texture_and_uvs_of_an_unknown_material_extension(b, options):
    lit = {"MOZ_lightmap": {"index": b.texture(noisy(1)), "texCoord": 1}, "KHR_materials_unlit": {}}
    b.part("Wall", quad() | {"TEXCOORD_1": quad()["TEXCOORD_0"] / 2}, b.material("Lit", extensions=lit))
    baked = accepted_bake(b, **options)
    repaint(baked, SPOILS["flipped"])
    assert "MOZ_lightmap" in differences(b, baked)
    baked = accepted_bake(b, **options)
    del baked.part_of(baked.node_with(bool))["attributes"]["TEXCOORD_1"]
    assert "MOZ_lightmap" in differences(b, baked)


def test_an_atlas_whose_gutters_are_too_narrow_bleeds_at_a_distance(b):
    row(b, *(b.material("Tile", texture=b.texture(noisy(seed))) for seed in range(2)), shape=quad())
    baked = accepted_bake(b)
    uv = baked.original.values(baked.part_of(baked.node_with(bool))["attributes"]["TEXCOORD_0"])

    def narrowed(texels):
        left = round(uv[:, 0].min() * texels.shape[1])
        texels[:, : left - 3] ^= 128
        return texels

    repaint(baked, narrowed)
    assert "base colour at a distance" in differences(b, baked)


@pytest.fixture
def showroom(b):
    def fine(name, **more):
        coat = {"KHR_materials_clearcoat": {"clearcoatFactor": 0.5}}
        return b.material(name, RED, 0.3, normalTexture={"index": bumps}, extensions=coat, **more)

    bumps = b.texture(noisy(1))
    shape = quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1)), "TEXCOORD_1": np.ones((4, 2)), "_WIND": np.ones(4)}
    b.part("Car", shape, fine("Paint"))
    b.part("Hero", shape, fine("Skin"), at=[2, 0, 0])
    b.part("Door", shape, fine("Oak"), at=[4, 0, 0])
    b.node("Face", at=[6, 0, 0], mesh=morphed_mesh(b, shape, b.material("Cheeks")))
    return b


def plain(baked):
    """A material that was made lite."""
    return next(material for material in baked.doc["materials"] if "normalTexture" not in material)


def made_lite(material):
    del material["normalTexture"], material["extensions"]
    material["pbrMetallicRoughness"]["roughnessFactor"] = 1


def mapped(baked):
    """The attributes of the part whose material is kept by name."""
    skin = baked.doc["materials"].index(baked.named("Skin", "materials"))
    return baked.part_of(baked.node_with(lambda part: part["material"] == skin))["attributes"]


LITE_SPOILS = {
    "metal": lambda e: plain(e)["pbrMetallicRoughness"].update(metallicFactor=1),
    "gloss": lambda e: plain(e)["pbrMetallicRoughness"].update(roughnessFactor=0),
    "new map": lambda e: plain(e).update(occlusionTexture={"index": 0}),
    "new coat": lambda e: plain(e).update(extensions=e.named("Skin", "materials")["extensions"]),
    "kept material": lambda e: made_lite(e.named("Skin", "materials")),
    "material of a kept node": lambda e: made_lite(e.named("Oak", "materials")),
    "kept map": lambda e: repaint(e, SPOILS["flipped"]),
    "tangents that a map reads": lambda e: mapped(e).pop("TANGENT"),
}


@pytest.mark.parametrize("name", LITE_SPOILS)
def test_lite_materials_excuse_only_what_they_take(showroom, name):
    baked = accepted_bake(showroom, lite_materials=True, keep_material=["Skin"], keep=["Door"])
    LITE_SPOILS[name](baked)
    assert differences(showroom, baked)


def test_one_of_two_equal_materials_stays_whole(b):
    bumps = {"index": b.texture(noisy(1))}
    row(b, *(b.material("Stone", normalTexture=bumps) for _ in range(2)), shape=box())
    accepted_bake(b, lite_materials=True, keep=["Part0_0"])


@pytest.mark.parametrize("node", ["Door", "Face"])
@pytest.mark.parametrize("attribute", ["TANGENT", "TEXCOORD_1", "_WIND"])
def test_pruning_takes_nothing_from_kept_and_morphed_meshes(showroom, node, attribute):
    baked = accepted_bake(showroom, prune_attributes=True, keep=["Door"])
    del baked.part_of(baked.named(node))["attributes"][attribute]
    assert f"'{node}'" in differences(showroom, baked)


def test_a_uv_set_that_pruning_left_is_compared(showroom):
    baked = accepted_bake(showroom, prune_attributes=True, keep=["Door"])
    baked.change(baked.part_of(baked.named("Door"))["attributes"], "TEXCOORD_1", lambda uv: uv / 2)
    assert "TEXCOORD_1 differs" in differences(showroom, baked)


def occluded_walls(copied, is_separate):
    """The colour of one wall is also an occlusion map: of that wall, or of another."""
    b = Builder()
    colour = b.texture(picture(1))
    occlusion = {"occlusionTexture": {"index": b.texture(picture(1)) if copied else colour}}
    walls = [b.material("Wall", texture=colour, **({} if is_separate else occlusion))]
    walls.append(b.material("Floor", texture=b.texture(picture(2)), **(occlusion if is_separate else {})))
    row(b, *walls, shape=quad())
    return b


@pytest.mark.parametrize("is_separate", [False, True], ids=["in one material", "across materials"])
@pytest.mark.parametrize("copied", [False, True], ids=["split", "joined"])
def test_a_texture_that_is_both_colour_and_data(copied, is_separate):
    source = occluded_walls(copied, is_separate)
    assert "colour space of occlusionTexture" in differences(source, occluded_walls(not copied, is_separate))
    assert differences(source, meshbake.optimize(source.glb()).to_bytes()) == ""


def test_an_atlas_of_clamped_textures_that_are_sampled_beyond_their_edges(b):
    clamp = b.add("samplers", {"wrapS": 33071, "wrapT": 33071})
    framed = (np.pad(noisy(seed, 30), [(1, 1), (1, 1), (0, 0)]) for seed in range(2))
    wide = quad() | {"TEXCOORD_0": 2 * quad()["TEXCOORD_0"] - 0.5}
    row(b, *(b.material("Sign", texture=b.texture(texels, sampler=clamp)) for texels in framed), shape=wide)
    assert len(accepted_bake(b).doc["images"]) == 1


def test_a_jpeg_that_is_scaled_and_then_stored_without_loss(b):
    Image.fromarray(noisy(1, 128) * 7).save(file := io.BytesIO(), "JPEG")
    texture = b.add("textures", {"source": b.add("images", {"bufferView": b.view(file.getvalue())})})
    row(b, b.material("Photo", texture=texture), shape=quad())
    accepted_bake(b, texture_size=64, texture_format="png")


def test_a_skinned_mesh_may_lose_its_tangents_to_lite_materials(b):
    lite = Builder()
    skinned(b, terrain(3, 3) | {"TANGENT": np.tile([1.0, 0, 0, 1], (9, 1))})
    skinned(lite, terrain(3, 3))
    assert not differences(b, recorded(lite, lite_materials=True))
    assert "tangents" in differences(b, recorded(lite, prune_attributes=True))
