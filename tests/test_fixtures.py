import io

import numpy as np
import pytest
from make_fixtures import village
from PIL import Image
from support.bake import VILLAGE, bake
from support.reader import Gltf


def assert_close(a, b):
    """JSON equal but for the last digits of floats, which differ between maths libraries."""
    if isinstance(a, dict):
        assert a.keys() == b.keys()
        a, b = list(a.values()), [b[key] for key in a]
    if isinstance(a, list):
        for pair in zip(a, b, strict=True):
            assert_close(*pair)
    else:
        assert a == (pytest.approx(b, abs=1e-5) if isinstance(a, float) else b)


def test_the_script_reproduces_the_committed_village():
    made = Gltf(village().glb())
    committed = Gltf(VILLAGE.read_bytes())
    # Offsets follow the size of the PNGs, which differs between zlib versions.
    assert_close(*(gltf.json | {"buffers": None, "bufferViews": None} for gltf in (made, committed)))
    for index in range(len(made["accessors"])):
        np.testing.assert_allclose(made.values(index), committed.values(index), atol=1e-5)
    for index in range(len(made["images"])):
        np.testing.assert_array_equal(*(Image.open(io.BytesIO(gltf.image(index))) for gltf in (made, committed)))


@pytest.mark.parametrize("options", [{}, {"draw_cost": 256_000}], ids=str)
def test_the_village_bakes_to_a_fraction_of_its_draws(options):
    out = bake(VILLAGE.read_bytes(), keep=["Door.001"], moved=["Door.001"], **options)
    assert out.draws < out.report.before.draws / 6
    assert bool(out.instanced()) == bool(options), "its props are light enough to merge, unless draws are cheap"
    assert {"Rotor", "Spawn.001", "Spawn.002", "Windmill-colonly"} <= set(out.names())
