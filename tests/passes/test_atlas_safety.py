"""What an atlas must not change: colour spaces, lossy images, and the picture from afar."""

import io

import numpy as np
import pytest
from builder import Builder
from PIL import Image
from shapes import join, quad
from support import tools
from support.bake import bake
from support.codecs import bake_lossy
from support.reader import Gltf
from support.scenes import noisy, picture, row
from test_atlases import encoded_texture, passed_through, poster, sign

import meshbake

SAME_PICTURE = 0.2  # per cent of the pixels
COLORS = [(220, 30, 30), (30, 220, 30), (30, 30, 220)]


def changed_percent(b, glb):
    return tools.render(b.glb(), glb)[1]["changed_percent"]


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
    twins = [(texture := b.texture(picture(seed)), b.add("textures", b.doc["textures"][texture])) for seed in range(2)]
    return [b.material("Wall", texture=one, occlusionTexture={"index": other}) for one, other in twins]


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


def photographs(kind, grain, **how):
    b = Builder()
    for seed in range(3):
        spots = np.random.default_rng(seed).integers(-grain, grain + 1, (128, 128, 3)).repeat(2, 0).repeat(2, 1)
        texels = (40 + 0.7 * picture(seed, 256) + spots).clip(0, 255).astype("u1")
        sign(b, b.material("Photo", texture=encoded_texture(b, texels, kind, **how)))
    return b


@pytest.mark.parametrize("grain", [4, 40])
@pytest.mark.parametrize(
    ("kind", "how"), [("JPEG", {"quality": 75}), ("JPEG", {"quality": 90, "subsampling": 0}), ("WEBP", {"quality": 75})]
)
def test_photographs_neither_change_visibly_nor_grow_much(kind, how, grain):
    b = photographs(kind, grain, **how)
    out = bake(b, texel=4.5 / 255)
    assert len(out.glb) < 1.25 * len(b.glb()) + 5000
    if not out.report.losses:
        bake(b, texel=1e-3)


def test_jpegs_share_an_atlas_under_their_own_tables_and_the_audit_has_the_loss():
    b = photographs("JPEG", 4, quality=92, subsampling=0)
    out = bake(b, texel=4.5 / 255)
    tables = [Image.open(io.BytesIO(gltf.image(0))).quantization for gltf in (Gltf(b.glb()), out)]
    assert (out.draws, tables[0]) == (1, tables[1])
    assert [loss.option for loss in out.report.losses] == ["atlas"]


def test_small_parts_of_lossy_textures_are_packed_without_loss(b):
    for seed in range(2):
        texture = encoded_texture(b, noisy(seed, 512), "WEBP", quality=95)
        sign(b, b.material("Photo", texture=texture), 0.5 + quad()["TEXCOORD_0"] / 16)
    out = bake(b)
    assert (out.draws, out.report.losses, out["images"][0]["mimeType"]) == (1, [], "image/webp")


def test_a_lossy_format_that_was_asked_for_lets_photographs_share_an_atlas(b):
    for seed, quality in enumerate((85, 90, 95)):
        sign(b, b.material("Photo", texture=encoded_texture(b, noisy(seed, 128), "JPEG", quality=quality)))
    out = bake_lossy(b, texture_format="webp")
    assert (out.draws, out["images"][0]["mimeType"], out.taken["atlas"]) == (1, "image/webp", 1)


def floors(b, size, tiles, as_nodes=False, colors=COLORS, **sampler):
    """Three of them, each of which repeats its texture once on every quad."""
    for number, color in enumerate(colors):
        texture = b.texture(np.full((size, size, 3), color), sampler=b.add("samplers", sampler))
        material = b.material("Floor", texture=texture)
        places = [(x + number * tiles, y, 0) for x in range(tiles) for y in range(tiles)]
        if as_nodes:
            mesh = b.mesh(b.primitive(quad(), material))
            for place in places:
                b.node("Tile", at=place, mesh=mesh)
        else:
            b.part("Floor", join(*(quad() | {"POSITION": quad()["POSITION"] + place} for place in places)), material)
    return b


@pytest.mark.parametrize("as_nodes", [False, True])
def test_a_floor_of_many_tiles_keeps_its_colour_from_afar(b, as_nodes):
    floors(b, 256, 30, as_nodes)
    assert changed_percent(b, meshbake.optimize(b.glb()).to_bytes()) < SAME_PICTURE


def test_a_wider_gutter_saves_the_draws_where_that_is_enough(b):
    few = bake(floors(Builder(), 64, 2))
    many = bake(floors(b, 64, 12))
    assert (few.draws, many.draws) == (1, 1)
    assert many.report.after.largest_texture > few.report.after.largest_texture


@pytest.mark.parametrize("harmless", [{"minFilter": 9729}, {"colors": [(90, 90, 90 + step) for step in range(3)]}])
def test_tiles_that_cannot_bleed_visibly_stay_in_the_atlas(b, harmless):
    out = Gltf(meshbake.optimize(floors(b, 256, 30, **harmless).glb()).to_bytes())
    assert (len(list(out.primitives())), passed_through(b, out)) == (1, [])


def test_the_texture_size_does_not_cap_atlases(b):
    row(b, *(poster(b, seed, 128) for seed in range(3)), shape=quad())
    scaled = bake_lossy(b, texture_size=64)
    capped = bake_lossy(b, texture_size=64, atlas_size=64)
    assert (scaled.draws, capped.draws, capped.report.after.largest_texture) == (1, 3, 64)
