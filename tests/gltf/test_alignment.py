"""EXT_structural_metadata holds 64-bit numbers, so its views and the chunks of a GLB lie on 8-byte boundaries."""

import struct

import numpy as np
import pytest
from support.reader import Gltf
from support.scenes import crates

import meshbake

METADATA = "EXT_structural_metadata"


@pytest.mark.parametrize("name", ["Box", "Crate"])
@pytest.mark.parametrize(("suffix", "options"), [(".glb", {}), (".glb", {"compress": "meshopt"}), (".gltf", {})])
def test_a_float64_view_stays_aligned(b, tmp_path, name, options, suffix):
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
