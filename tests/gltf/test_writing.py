"""Saving as .glb and .gltf."""

import shutil
import struct

import numpy as np
import pygltflib
import pytest
from shapes import quad
from support.bake import VILLAGE, Baked, bake
from support.compare import assert_same
from support.reader import Gltf
from support.scenes import crates, pixels

import meshbake

METADATA = "EXT_structural_metadata"


@pytest.fixture
def signs(b):
    """Two different images of one name."""
    for i in range(2):
        b.part(f"Sign{i}", quad(), b.material("Sign", texture=b.texture(pixels(i))), at=[2 * i, 0, 0])
        b.doc["images"][i]["name"] = "wood"
    return b


def test_every_way_to_save_gives_the_same_bytes(signs, tmp_path):
    result = meshbake.optimize(signs.save(tmp_path / "in.glb"), tmp_path / "a.glb")
    result.save(tmp_path / "b.glb")
    meshbake.optimize(signs.glb(), str(tmp_path / "c.glb"))
    assert {(tmp_path / name).read_bytes() for name in ("a.glb", "b.glb", "c.glb")} == {result.to_bytes()}
    assert result.report.after.file_bytes == len(result.to_bytes())


def test_nothing_is_written_unless_asked(signs, tmp_path):
    source = signs.save(tmp_path / "in.glb")
    meshbake.optimize(source)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("name", ["town", "old town é"])
def test_a_gltf_gets_its_buffer_and_textures_beside_it(signs, tmp_path, name):
    folder = tmp_path / "first"
    folder.mkdir()
    meshbake.optimize(signs.glb(), atlas=False).save(folder / f"{name}.gltf")
    assert {path.name for path in folder.iterdir()} == {f"{name}.gltf", f"{name}.bin", f"{name}.textures"}
    assert [path.suffix for path in (folder / f"{name}.textures").iterdir()] == [".png", ".png"]

    path = shutil.move(folder, tmp_path / "moved") / f"{name}.gltf"
    out = Gltf(path)
    assert all(item["uri"].isascii() and " " not in item["uri"] for item in out["buffers"] + out["images"])
    assert_same(Gltf(signs.glb()), out)
    bake(path, like=signs)


def test_an_image_name_is_no_path(signs, tmp_path):
    signs.doc["images"][0]["name"] = "../../wood"
    (tmp_path / "out").mkdir()
    meshbake.optimize(signs.glb(), tmp_path / "out" / "town.gltf", atlas=False)
    assert {path.parent.name for path in tmp_path.rglob("*.png")} == {"town.textures"}


def test_the_side_files_of_the_input_are_never_overwritten(signs, tmp_path):
    meshbake.optimize(signs.glb(), tmp_path / "town.gltf")
    source = (tmp_path / "town.gltf").rename(tmp_path / "source.gltf")
    with pytest.raises(meshbake.MeshbakeError, match=r"town\.(bin|textures)"):
        meshbake.optimize(source, tmp_path / "town.gltf")
    assert not (tmp_path / "town.gltf").exists()


def test_an_unknown_suffix_is_an_error(b, tmp_path):
    crates(b)
    with pytest.raises(meshbake.MeshbakeError, match=r"\.glb"):
        meshbake.optimize(b.glb(), tmp_path / "town.fbx")
    assert not list(tmp_path.iterdir())


def test_a_second_reader_loads_the_output():
    out = Baked(meshbake.optimize(VILLAGE))
    loaded = pygltflib.GLTF2.load_from_bytes(out.glb)
    assert [node.name for node in loaded.nodes] == out.names()
    assert len(loaded.binary_blob()) >= loaded.buffers[0].byteLength > 0


@pytest.mark.parametrize("name", ["Box", "Crate"])
@pytest.mark.parametrize(("suffix", "options"), [(".glb", {}), (".glb", {"compress": "meshopt"}), (".gltf", {})])
def test_a_float64_view_stays_aligned(b, tmp_path, name, options, suffix):
    """EXT_structural_metadata holds 64-bit numbers, so its views and a GLB's chunks lie on 8-byte boundaries."""
    heights = np.array([1.5, 2.5]).tobytes()
    properties = {"id": {"values": b.view(b"\1\2")}}
    b.blob += bytes(4)
    properties["height"] = {"values": b.view(heights)}
    b.doc["extensions"] = {METADATA: {"propertyTables": [{"count": 2, "properties": properties}]}}
    b.use(METADATA)
    crates(b, count=2, name=name)
    path = tmp_path / f"out{suffix}"
    meshbake.optimize(b.glb(), path, **options)
    out = Gltf(path if suffix == ".gltf" else path.read_bytes())
    assert (out["bufferViews"][1]["byteOffset"] % 8, bytes(out.view(1))) == (0, heights)
    if suffix == ".glb":
        file_bytes, json_bytes = struct.unpack_from("<II", path.read_bytes(), 8)
        assert (file_bytes % 8, (20 + json_bytes) % 8) == (0, 0)
