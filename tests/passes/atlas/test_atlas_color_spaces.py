"""An image that is read both as colour and as data is decoded in an atlas as it was before."""

import pytest
from shapes import quad
from support.bake import bake
from support.posters import SAME_PICTURE, changed_percent, poster
from support.scenes import picture, row


def wall(b, seed, **use):
    """One texture is its base colour and its occlusion."""
    texture = b.texture(picture(seed))
    return b.material("Wall", texture=texture, occlusionTexture={"index": texture, **use})


def shade(b, texture):
    return b.material("Shade", texture=b.texture(picture(9)), occlusionTexture={"index": texture})


def test_a_texture_that_is_colour_and_occlusion_stays_one_texture(b):
    row(b, *(wall(b, seed) for seed in range(3)), shape=quad(2, 3))
    out = bake(b)
    (material,) = out["materials"]
    assert material["occlusionTexture"]["index"] == material["pbrMetallicRoughness"]["baseColorTexture"]["index"]
    assert (out.draws, len(out["images"])) == (1, 1)
    assert changed_percent(b, out.glb) < SAME_PICTURE


def beside_plain_textures(b):
    return wall(b, 0), wall(b, 1), poster(b, 2), shade(b, b.texture(picture(3)))


def across_materials(b):
    shared = b.texture(picture(0))
    return b.material("Paint", texture=shared), shade(b, shared), poster(b, 1), shade(b, b.texture(picture(2)))


def through_two_textures_of_one_image(b):
    walls = []
    for seed in range(2):
        texture = b.texture(picture(seed))
        twin = b.add("textures", b.doc["textures"][texture])
        walls.append(b.material("Wall", texture=texture, occlusionTexture={"index": twin}))
    return walls


def under_a_transform(b):
    b.use("KHR_texture_transform")
    return [wall(b, seed, extensions={"KHR_texture_transform": {"offset": [0, 0]}}) for seed in range(2)]


def with_emission_factors_that_differ(b):
    walls = [wall(b, seed) for seed in range(2)]
    for index, glow in zip(walls, (0.1, 0.4), strict=True):
        material = b.doc["materials"][index]
        material["emissiveTexture"] = material["pbrMetallicRoughness"].pop("baseColorTexture")
        material["emissiveFactor"] = [glow] * 3
    return walls


def beside_equal_images(b):
    return poster(b, 0), wall(b, 0), wall(b, 1), shade(b, b.texture(picture(1)))


@pytest.mark.parametrize(
    "materials",
    [
        beside_plain_textures,
        across_materials,
        through_two_textures_of_one_image,
        under_a_transform,
        with_emission_factors_that_differ,
        beside_equal_images,
    ],
)
def test_three_js_decodes_each_slot_as_before(b, materials):
    row(b, *materials(b), shape=quad(2, 4))
    assert changed_percent(b, bake(b).glb) < SAME_PICTURE
