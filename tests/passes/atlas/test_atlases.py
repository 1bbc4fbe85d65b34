"""Textures of compatible materials share an atlas. `bake` compares the texels that every triangle samples."""

import numpy as np
import pytest
from shapes import join, quad
from support.bake import bake
from support.codecs import bake_lossy
from support.posters import UV, passed_through, poster, sign
from support.scenes import BLUE, RED, picture, pixels, row, sampled_sets
from support.surfaces import CLAMP, MIRROR, NEAREST, REPEAT, decoded, sample


def test_textures_and_flat_colours_become_one_draw(b):
    row(b, poster(b, 0), poster(b, 1, 64, color=RED), shape=quad())
    row(b, b.material("Blue", BLUE), at=3)
    out = bake(b)
    assert (out.draws, len(out["materials"]), len(out["images"])) == (1, 1, 1)
    assert bake(b, atlas=False).draws == 3


def test_channels_share_a_layout_while_the_tiled_and_the_blended_stay_out(b):
    sign(b, poster(b, 0))
    sign(b, poster(b, 1, emissiveTexture={"index": b.texture(picture(2))}, emissiveFactor=[1, 0.5, 1]))
    sign(b, poster(b, 3), 4 * UV)
    sign(b, b.material("Glass", texture=b.texture(picture(4, channels=4)), alphaMode="BLEND"))
    out = bake(b)
    assert (out.draws, passed_through(b, out)) == (3, [3, 4])
    (packed,) = [material for material in out["materials"] if "emissiveTexture" in material]
    uses = packed["emissiveTexture"], packed["pbrMetallicRoughness"]["baseColorTexture"]
    assert len({decoded(out.image(out["textures"][use["index"]]["source"])).shape for use in uses}) == 1


@pytest.mark.parametrize("wrap", [CLAMP, REPEAT, MIRROR])
def test_aligned_gutters_hold_what_lay_beyond_the_edge(b, wrap):
    sampler = {"wrapS": wrap, "wrapT": wrap, "magFilter": NEAREST}
    for seed in range(3):
        sign(b, b.material("Poster", texture=b.texture(picture(seed), sampler=b.add("samplers", sampler))))
    out = bake(b)
    (primitive,) = out.primitives()
    atlas = np.rint(255 * decoded(out.image(0)))
    places = out.values(primitive["attributes"]["TEXCOORD_0"]) * atlas.shape[1::-1]
    around = np.stack(np.meshgrid(*[np.arange(-16, 48) + 0.5] * 2), -1) / 32
    for seed in range(3):
        x, y = np.rint(places[np.abs(out.positions(primitive)[:, 1] - 2 * seed) < 1].min(0)).astype(int)
        assert (x % 16, y % 16) == (0, 0)
        np.testing.assert_array_equal(
            atlas[y - 16 : y + 48, x - 16 : x + 48, :3], sample(picture(seed), sampler, around)
        )


def test_only_the_used_part_of_a_texture_is_packed(b):
    for seed in range(2):
        sign(b, poster(b, seed, 512), 0.5 + UV / 16)
    out = bake(b)
    assert (out.draws, out.report.after.largest_texture) == (1, 128)


@pytest.mark.parametrize("wrap", [REPEAT, MIRROR])
def test_triangles_that_each_lie_in_one_tile_are_shifted_into_it(b, wrap):
    shifted = [
        quad() | {"TEXCOORD_0": UV + step, "POSITION": quad()["POSITION"] + [0, 0, i]}
        for i, step in enumerate([(0, 0), (1, 0), (-3, 2), (4, -1)])
    ]
    texture = b.texture(picture(0), sampler=b.add("samplers", {"wrapS": wrap, "wrapT": wrap}))
    b.part("Walls", join(*shifted), b.material("Brick", texture=texture))
    sign(b, poster(b, 1))
    assert bake(b).draws == 1


def test_equal_geometry_under_different_texture_transforms_samples_the_same_texels(b):
    texture = b.texture(picture(0))
    shape = b.primitive(quad())
    transforms = [
        {"offset": [0.5, 0.25], "scale": [0.5, 0.5]},
        {"offset": [1, 0], "scale": [-1, 0.7]},
        {"offset": [0.1, 0.4], "scale": [0.5, 0.5], "rotation": 0.5},
    ]
    b.use("KHR_texture_transform")
    for i, transform in enumerate(transforms):
        material = b.material("Decal", texture=texture)
        use = b.doc["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"]
        use["extensions"] = {"KHR_texture_transform": transform}
        b.node(f"Decal{i}", at=[2 * i, 0, 0], mesh=b.mesh(shape | {"material": material}))
    assert (bake(b).draws, bake(b, atlas=False).draws) == (1, 3)


def test_an_image_that_occlusion_and_metal_roughness_share_stays_shared(b):
    for seed in range(2):
        orm = {"index": b.texture(picture(10 + seed))}
        material = poster(b, seed, occlusionTexture=orm, normalTexture={"index": b.texture(picture(20 + seed))})
        b.doc["materials"][material]["pbrMetallicRoughness"]["metallicRoughnessTexture"] = orm
        sign(b, material)
    out = bake(b)
    (material,) = out["materials"]
    assert (
        material["occlusionTexture"]["index"] == material["pbrMetallicRoughness"]["metallicRoughnessTexture"]["index"]
    )
    assert (out.draws, len(out["images"])) == (1, 3)


def test_factors_that_differ_under_a_packed_map_are_painted_in(b):
    for seed, roughness in enumerate((0.3, 0.9)):
        glow = {"emissiveTexture": {"index": b.texture(picture(5 + seed))}, "emissiveFactor": [roughness, 0.5, 0]}
        material = poster(b, seed, roughness=roughness, **glow)
        pbr = b.doc["materials"][material]["pbrMetallicRoughness"]
        pbr |= {"metallicRoughnessTexture": {"index": b.texture(picture(10 + seed))}, "metallicFactor": 1 - roughness}
        sign(b, material)
    row(b, b.material("Lamp", RED, 0.5, emissiveFactor=[0, 0, 1]), at=-3)
    assert bake(b).draws == 1


def test_masks_keep_their_alpha(b):
    for seed in range(2):
        sign(b, b.material("Leaf", texture=b.texture(picture(seed, channels=4)), alphaMode="MASK"))
    assert bake(b).draws == 1


def test_a_normal_map_is_never_made_up(b):
    sign(b, poster(b, 0))
    sign(b, poster(b, 1, normalTexture={"index": b.texture(picture(2))}))
    out = bake(b)
    assert (out.draws, passed_through(b, out)) == (2, [0, 1, 2])


@pytest.mark.parametrize(("size", "draws"), [(4096, 1), (128, 2), (64, 6)])
def test_atlas_size_caps_the_longest_side(b, size, draws):
    row(b, *(poster(b, seed) for seed in range(6)), shape=quad())
    out = bake(b, atlas_size=size)
    assert out.draws == draws
    assert out.report.after.largest_texture <= size


def test_no_atlas_where_texture_memory_would_cost_more_than_the_draw(b):
    sign(b, poster(b, 0, 256))
    sign(b, poster(b, 1, 256, emissiveTexture={"index": b.texture(picture(2, 256))}, emissiveFactor=[1, 1, 1]))
    assert passed_through(b, bake(b, draw_cost=50_000)) == [0, 1, 2]


def test_lightmap_uvs_keep_their_values_and_their_number(b):
    rng = np.random.default_rng(0)
    for seed in range(2):
        sign(b, poster(b, seed), TEXCOORD_1=rng.random((4, 2)))
    out = bake(b)
    assert (out.draws, sampled_sets(out)) == (1, {"baseColorTexture": 0})


def test_a_flat_colour_with_uvs_of_its_own_moves_the_atlas_to_a_free_set(b):
    sign(b, poster(b, 0))
    sign(b, b.material("Lit", RED))
    out = bake(b)
    assert (out.draws, sampled_sets(out)) == (1, {"baseColorTexture": 1})


def test_a_kept_material_keeps_its_texture(b):
    row(b, *(b.material(f"Poster{seed}", texture=b.texture(pixels(seed))) for seed in range(3)), shape=quad())
    out = bake(b, keep_material="Poster1")
    assert (out.draws, passed_through(b, out)) == (2, [1])


def test_without_folding_only_equal_factors_share_an_atlas(b):
    row(b, poster(b, 0), poster(b, 1), poster(b, 2, color=RED), shape=quad())
    out = bake(b, fold=False)
    assert (out.draws, passed_through(b, out)) == (2, [2])


@pytest.mark.parametrize(("wrap", "draws"), [(REPEAT, 1), (MIRROR, 2)])
def test_a_normal_map_that_repeats_mirrored_stays_out(b, wrap, draws):
    sampler = b.add("samplers", {"wrapS": wrap, "wrapT": wrap})
    for seed in range(2):
        bumps = {"index": b.texture(picture(seed), sampler=sampler)}
        sign(b, b.material("Wall", normalTexture=bumps), UV + seed)
    assert bake(b).draws == draws


@pytest.mark.parametrize(("size", "gutter"), [(128, 16), (512, 32)])
def test_the_gutter_of_a_large_tile_is_a_sixteenth_of_it(b, size, gutter):
    sign(b, poster(b, 0, size))
    sign(b, poster(b, 1))
    out = bake(b)
    (primitive,) = out.primitives()
    atlas = decoded(out.image(0))
    places = out.values(primitive["attributes"]["TEXCOORD_0"]) * atlas.shape[1::-1]
    assert np.rint(places[out.positions(primitive)[:, 1] < 1].min(0)).tolist() == [gutter, gutter]


def test_the_texture_size_does_not_cap_atlases(b):
    row(b, *(poster(b, seed, 128) for seed in range(3)), shape=quad())
    scaled = bake_lossy(b, texture_size=64)
    capped = bake_lossy(b, texture_size=64, atlas_size=64)
    assert (scaled.draws, capped.draws, capped.report.after.largest_texture) == (1, 3, 64)
