"""--texture-size and --texture-format."""

import io

import numpy as np
import pytest
from PIL import Image
from shapes import quad
from support.codecs import bake_lossy
from support.reader import Gltf
from support.scenes import noisy
from support.surfaces import NEAREST

import meshbake

CHECKER = np.indices((64, 64)).sum(axis=0)[..., None] % 2
KTX2 = b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(8) + (64).to_bytes(4, "little") * 2 + bytes(60)


def sign(b, texels, slot=None, sampler=None, **more):
    texture = b.texture(texels, **{"sampler": b.add("samplers", sampler)} if sampler else {})
    more |= {slot: {"index": texture}} if slot else {"texture": texture}
    b.part("Sign", quad(), b.material("Sign", **more))
    return b


def only_image(scene, **options):
    """Its format and its RGBA texels."""
    out = bake_lossy(scene, **options)
    assert len(out["images"]) == 1
    image = Image.open(io.BytesIO(out.image(0)))
    assert out["images"][0]["mimeType"] == f"image/{image.format.lower()}"
    return image.format.lower(), np.asarray(image.convert("RGBA")).astype(int)


@pytest.mark.parametrize(("longest", "shape"), [(16, (8, 16)), (64, (32, 64)), (500, (32, 64)), (1, (1, 1))])
def test_the_longer_side_is_capped_and_nothing_grows(b, longest, shape):
    assert only_image(sign(b, noisy(0)[:32]), texture_size=longest)[1].shape[:2] == shape


@pytest.mark.parametrize(("slot", "grey"), [(None, 188), ("emissiveTexture", 188), ("occlusionTexture", 128)])
def test_colour_is_averaged_in_linear_light_and_data_as_it_is(b, slot, grey):
    _, texels = only_image(sign(b, CHECKER * [255, 255, 255], slot), texture_size=8)
    assert np.abs(texels[..., :3] - grey).max() <= 1


def test_the_colour_of_clear_texels_does_not_bleed(b):
    leaf = np.where(CHECKER, [0, 200, 0, 255], [255, 0, 255, 0])
    _, texels = only_image(sign(b, leaf, alphaMode="MASK"), texture_size=8)
    assert np.abs(texels - [0, 200, 0, 128]).max() <= 4


def test_scaled_normals_have_unit_length(b):
    _, texels = only_image(sign(b, np.where(CHECKER, [218, 128, 218], [37, 128, 218]), "normalTexture"), texture_size=8)
    assert np.abs(texels[..., :3] - [128, 128, 255]).max() <= 1


def test_pixel_art_gains_no_colours(b):
    art = sign(b, CHECKER * [255, 0, 90], sampler={"magFilter": NEAREST})
    _, texels = only_image(art, texture_size=21, texture_format="webp")
    assert np.unique(texels[..., :3].reshape(-1, 3), axis=0).tolist() == [[0, 0, 0], [255, 0, 90]]


@pytest.mark.parametrize("wanted", ["webp", "avif", "jpeg"])
def test_a_picture_is_stored_in_the_format_and_can_come_back(b, wanted):
    out = bake_lossy(sign(b, noisy(1)), texture_format=wanted)
    assert out.required == [f"EXT_texture_{wanted}"] * (wanted != "jpeg")
    assert out.taken == {"texture_format": 1}
    kind, texels = only_image(out.glb)
    assert (kind, np.abs(texels[..., :3] - noisy(1)).mean() < 4) == (wanted, True)
    assert bake_lossy(out.glb, texture_format="png").required == []
    assert np.array_equal(only_image(out.glb, texture_format="png")[1], texels)


@pytest.mark.parametrize(("wanted", "kind"), [("webp", "webp"), ("avif", "avif"), ("jpeg", "png")])
def test_alpha_survives(b, wanted, kind):
    found, texels = only_image(sign(b, noisy(2, channels=4), alphaMode="BLEND"), texture_format=wanted)
    assert found == kind
    assert np.abs(texels[..., 3] - noisy(2, channels=4)[..., 3]).mean() < 3


def test_alpha_that_nothing_reads_is_no_bar_to_jpeg(b):
    assert only_image(sign(b, noisy(2, channels=4)), texture_format="jpeg")[0] == "jpeg"


@pytest.mark.parametrize("wanted", ["webp", "avif", "jpeg"])
def test_a_sharp_normal_map_is_not_smeared(b, wanted):
    bumps = np.random.default_rng(3).integers(40, 216, (64, 64, 3))
    _, texels = only_image(sign(b, bumps, "normalTexture"), texture_format=wanted)
    assert np.quantile(np.abs(texels[..., :3] - bumps).max(axis=2), 0.98) <= 16


def test_an_image_too_wide_for_webp_stays(b):
    assert only_image(sign(b, np.tile(noisy(4)[:2], (1, 256, 1))), texture_format="webp")[0] == "png"


def test_a_gpu_format_passes_through_and_the_report_says_so(b):
    image = b.add("images", {"bufferView": b.view(KTX2), "mimeType": "image/ktx2"})
    texture = b.add("textures", b.declared({"extensions": {"KHR_texture_basisu": {"source": image}}}))
    b.part("Sign", quad(), b.material("Sign", texture=texture))
    result = meshbake.optimize(b.glb(), texture_size=8, texture_format="webp")
    assert Gltf(result.to_bytes()).image(0) == KTX2
    assert ["1 could not" in loss.description for loss in result.report.losses] == [True, True]


def test_beside_an_unknown_extension_the_old_image_does_not_stay(b):
    sign(b, noisy(5)).doc["extensions"] = {"GAME_data": {"image": 0}}
    b.use("GAME_data")
    kind, texels = only_image(b, texture_size=32, texture_format="webp")
    assert (kind, texels.shape[:2]) == ("webp", (32, 32))


def test_avif_is_refused_for_an_engine_that_cannot_read_it(b):
    with pytest.raises(meshbake.MeshbakeError, match="Use webp for playcanvas"):
        meshbake.optimize(b.glb(), texture_format="avif", engine="playcanvas")
