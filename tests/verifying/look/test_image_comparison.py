"""Where the two files sample different images, verify still sees small changes, and raises no false alarm."""

import io

import numpy as np
import pytest
from builder import Builder
from PIL import Image
from shapes import box, quad
from support.editing import Edited, differences
from support.scenes import picture, pixels, row
from support.surfaces import NEAREST

import meshbake


def saved(texels, kind):
    Image.fromarray(texels.astype("u1")).save(file := io.BytesIO(), kind, quality=95, subsampling=0)
    return file.getvalue()


def posters(kind="PNG", size=64, paint=picture, slot="emissiveTexture", **sampler):
    """The source, and its bake with one atlas."""
    b = Builder()
    for seed in range(2):
        image = b.add("images", {"bufferView": b.view(saved(paint(seed, size), kind))})
        use = {"index": b.add("textures", {"source": image, "sampler": b.add("samplers", sampler)})}
        row(b, b.material("Poster", emissiveFactor=[1, 1, 1], **{slot: use}), shape=quad(), at=2 * seed)
    baked = Edited(meshbake.optimize(b.glb()).to_bytes())
    assert (len(baked.doc["images"]), differences(b, baked)) == (1, "")
    return b, baked


def repaint(baked, kind, edit):
    texels = np.array(Image.open(io.BytesIO(baked.original.image(0))), int)
    baked.doc["images"][0]["bufferView"] = baked.view(saved(edit(texels).clip(0, 255), kind))


@pytest.mark.parametrize("size", [7, 16, 100])
def test_an_atlas_of_sharp_texels_passes(size):
    def speckles(seed, size):
        return np.random.default_rng(seed).integers(0, 256, (size, size, 3))

    posters(size=size, paint=speckles, magFilter=NEAREST, minFilter=NEAREST)


def test_a_sharp_atlas_passes_where_uvs_lie_on_the_borders_of_texels():
    b = Builder()
    sampler = b.add("samplers", {"magFilter": NEAREST, "minFilter": NEAREST})
    for seed in range(3):
        material = b.material("Swatches", texture=b.texture(pixels(seed), sampler=sampler))
        for i in range(1, 4):
            row(b, material, shape=quad() | {"TEXCOORD_0": np.full((4, 2), i / 4)}, at=4 * seed + i)
    result = meshbake.optimize(b.glb())
    assert (result.report.after.draws, differences(b, result.to_bytes())) == (1, "")


@pytest.mark.parametrize("change", [{"magFilter": NEAREST}, {"minFilter": NEAREST}], ids=str)
def test_a_changed_filter(change):
    source, baked = posters()
    baked.doc["samplers"][baked.doc["textures"][0]["sampler"]] |= change
    assert "filters of emissiveTexture" in differences(source, baked)


def test_a_shift_of_the_mean_colour_that_jpeg_noise_would_hide():
    source, baked = posters("JPEG")
    repaint(baked, "JPEG", lambda texels: texels + 14)
    assert "mean emission" in differences(source, baked)


@pytest.mark.parametrize("place", [(60, 60), (130, 200), (210, 90)])
def test_a_small_wrong_patch_on_a_large_triangle(place):
    def patched(texels):
        texels[place[0] : place[0] + 20, place[1] : place[1] + 20] ^= 128
        return texels

    source, baked = posters(size=256)
    repaint(baked, "PNG", patched)
    assert "emission differs" in differences(source, baked)


def test_a_normal_map_that_is_flipped_together_with_its_uvs():
    source, baked = posters(slot="normalTexture")
    repaint(baked, "PNG", lambda texels: texels[:, ::-1])
    baked.change(baked.part_of(baked.node_with(bool))["attributes"], "TEXCOORD_0", lambda uv: uv * [-1, 1] + [1, 0])
    assert "direction of the normal map" in differences(source, baked)


def test_a_volume_whose_scale_moved_into_its_vertices():
    def lens(size):
        b = Builder()
        glass = {"KHR_materials_transmission": {"transmissionFactor": 1}}
        material = b.material("Glass", extensions=glass | {"KHR_materials_volume": {"thicknessFactor": 0.2}})
        b.part("Lens", box(size, size, size), material, scale=[2 / size] * 3)
        return b

    assert "scale of the volume" in differences(lens(1), lens(2))
