"""Images that are very large, or cut off."""

import io
import struct
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from shapes import quad
from support.reader import Gltf
from support.scenes import noisy, row

import meshbake
from meshbake.gltf.images import is_cut_off
from meshbake.passes.textures.pixels import ImageUse, scaled
from meshbake.scene import images as scene_images

EXTENSIONS = {"WEBP": "EXT_texture_webp", "AVIF": "EXT_texture_avif", "KTX2": "KHR_texture_basisu"}
EXTENSIONS["DDS"] = "MSFT_texture_dds"
CAPPED_BAKE = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
import meshbake
print(meshbake.optimize(sys.stdin.buffer.read(), texture_size=int(sys.argv[1])).report.after.largest_texture)
"""


def saved(image, kind, **how):
    image.save(file := io.BytesIO(), kind, **how)
    return file.getvalue()


def whole_image(kind):
    if kind == "KTX2":
        header = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack("<9I", 0, 1, 64, 64, 0, 0, 1, 1, 0) + bytes(32)
        return header + struct.pack("<3Q", 104, 4096, 4096) + bytes(4096)
    if kind == "DDS":
        return (b"DDS " + struct.pack("<4I", 124, 0, 64, 64)).ljust(128 + 2048, b"\0")
    return saved(Image.fromarray(noisy(0)), kind, quality=95)


def material_with(b, data, kind):
    source = {"source": b.add("images", {"name": "wall", "bufferView": b.view(data), "mimeType": "image/png"})}
    texture = b.declared({"extensions": {EXTENSIONS[kind]: source}}) if kind in EXTENSIONS else source
    return b.material("Wall", texture=b.add("textures", texture))


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
@pytest.mark.parametrize(("images", "texture_size", "largest"), [(6, 0, 16384), (1, 2, 2)])
def test_the_largest_images_fit_in_memory(b, images, texture_size, largest):
    png = saved(Image.new("1", (16384, 16384)), "PNG", compress_level=1)
    materials = [material_with(b, png + bytes(number), "PNG") for number in range(images)]
    row(b, *materials, shape=quad() | {"TEXCOORD_0": quad()["TEXCOORD_0"] / 1000})
    command = [sys.executable, "-c", CAPPED_BAKE, str(texture_size)]
    ran = subprocess.run(command, input=b.glb(), capture_output=True, timeout=300)
    assert ran.stdout.split() == [b"%d" % largest], ran.stderr


@pytest.mark.parametrize("longest", [3, 37, 48])
def test_bands_leave_no_trace_in_a_scaled_image(monkeypatch, longest):
    pixels = np.random.default_rng(0).integers(0, 256, (96, 64, 4), "u1")
    use = ImageUse(color=True, data=False, normals=False, opacity=True, alpha_data=False, blocky=False)
    at_once = scaled(pixels, longest, use)
    monkeypatch.setattr(scene_images, "BAND", 500)
    np.testing.assert_allclose(scaled(pixels, longest, use), at_once, atol=1)


@pytest.mark.parametrize("options", [{}, {"texture_size": 16}])
@pytest.mark.parametrize("kind", ["JPEG", "KTX2", "DDS"])
def test_an_image_that_is_cut_off_passes_through_with_a_warning(b, kind, options):
    data = whole_image(kind)
    row(b, material_with(b, data[:-200], kind), material_with(b, data, kind), shape=quad())
    result = meshbake.optimize(b.glb(), **options)
    (warning,) = (text for text in result.report.warnings if "Cut off" in text)
    assert ("images[0]" in warning, "images[1]" in warning) == (True, False)
    assert Gltf(result.to_bytes()).image(0) == data[:-200]


@pytest.mark.parametrize("kind", ["WEBP", "AVIF"])
def test_a_webp_or_avif_that_is_cut_off_is_named(b, kind):
    """Some versions of their decoders notice as they read the header, and the file is then refused."""
    assert not is_cut_off(whole_image(kind))
    row(b, material_with(b, whole_image(kind)[:-50], kind), shape=quad())
    try:
        said = meshbake.optimize(b.glb()).report.warnings
    except meshbake.MeshbakeError as error:
        said = [str(error)]
    assert "images[0]" in said[0]


def test_neither_a_thumbnail_nor_a_trailer_hides_where_a_jpeg_ends():
    data = saved(Image.fromarray(noisy(0)), "JPEG", comment=whole_image("JPEG"), progressive=True)
    assert not is_cut_off(memoryview(data + b"a trailer \xff\xda"))
    assert is_cut_off(memoryview(data[:-100]))
