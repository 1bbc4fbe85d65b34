"""The binary data that an unknown extension points at must survive."""

import numpy as np
import pytest
from shapes import terrain
from support.editing import differences
from support.scenes import crates
from support.verifying import accepted_bake

SOUND = np.arange(1000, 1016, dtype="<f4")


@pytest.mark.parametrize("options", [{}, {"compress": "meshopt"}, {"compress": "quantize"}], ids=str)
@pytest.mark.parametrize("key", ["bufferView", "samples", "curveAccessor"])
def test_zeroed_data_is_a_difference(b, key, options):
    crates(b)
    b.part("Land", terrain(9, 9))
    index = b.accessor(SOUND) if key == "curveAccessor" else b.view(SOUND.tobytes())
    b.doc["extensions"] = {"ACME_audio": {"clips": [{key: index}]}}
    b.use("ACME_audio")
    baked = accepted_bake(b, **options)
    if key == "curveAccessor":
        baked.doc["accessors"][index] = baked.doc["accessors"][baked.accessor(0 * SOUND)]
    else:
        baked.doc["bufferViews"][index] = baked.doc["bufferViews"][baked.view(bytes(SOUND.nbytes))]
    assert "ACME_audio: its data in" in differences(b, baked)
