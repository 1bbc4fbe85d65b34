"""An atlas of lossy images neither changes them visibly nor makes the file much larger."""

import io

import numpy as np
import pytest
from builder import Builder
from PIL import Image
from shapes import quad
from support.bake import bake
from support.codecs import bake_lossy
from support.posters import encoded_texture, passed_through, poster, sign
from support.reader import Gltf
from support.scenes import noisy, picture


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


def test_a_lossless_texture_never_joins_a_lossy_atlas(b):
    sign(b, b.material("Photo", texture=encoded_texture(b, picture(0), "JPEG")))
    sign(b, poster(b, 1))
    assert passed_through(b, bake(b)) == [0, 1]
