"""An atlas that is right texel for texel may still change the picture from afar."""

import numpy as np
import pytest
from builder import Builder
from shapes import join, quad
from support.editing import Edited, differences
from support.scenes import noisy

import meshbake

LINEAR, TRILINEAR = 9729, 9987


def floors(tiles, least_filter):
    """Three of them, each of which repeats its texture once on every quad."""
    b = Builder()
    sampler = b.add("samplers", {"minFilter": least_filter})
    for number, colour in enumerate(np.eye(3)):
        material = b.material("Floor", texture=b.texture(noisy(number, 128) // 4 + 190 * colour, sampler=sampler))
        places = [(x + number * tiles, y, 0) for x in range(tiles) for y in range(tiles)]
        b.part("Floor", join(*(quad() | {"POSITION": quad()["POSITION"] + place} for place in places)), material)
    return b


@pytest.mark.parametrize(("tiles", "bleeds"), [(1, False), (30, True)])
@pytest.mark.parametrize("options", [{}, {"texture_size": 64}], ids=str)
def test_an_atlas_that_was_made_without_a_thought_for_mip_levels(tiles, bleeds, options):
    baked = Edited(meshbake.optimize(floors(tiles, LINEAR).glb(), **options).to_bytes())
    (sampler,) = baked.doc["samplers"]
    sampler["minFilter"] = TRILINEAR
    found = differences(floors(tiles, TRILINEAR), baked)
    assert ("of its atlas bleeds" in found, bool(found)) == (bleeds, bleeds)


@pytest.mark.parametrize("tiles", [3, 8, 30])
def test_a_bake_stays_within_what_verify_allows(tiles):
    source = floors(tiles, TRILINEAR)
    assert differences(source, meshbake.optimize(source.glb()).to_bytes()) == ""
