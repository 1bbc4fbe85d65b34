"""The options that change the picture, all at once and on scenes that give them nothing to do."""

import pytest
from support.codecs import bake_lossy
from support.random_scene import random_scene
from support.scenes import crates, forklift

EVERYTHING = {
    **{"simplify": 0.1, "lite_materials": True, "min_caster_size": 1, "blob_shadows": "*", "drop_smaller": 0.01},
    **{"level": "basic", "scatter": "*", "thin": 0.5, "texture_size": 16, "texture_format": "webp"},
}


def test_options_that_find_no_marks_say_so(b):
    crates(b)
    assert bake_lossy(b, thin=0.5, level="low").taken == {"thin": 0, "level": 0}


@pytest.mark.parametrize("codec", ["none", "meshopt", "draco"])
def test_all_options_together(codec):
    b, keeps, _ = random_scene(710)
    out = bake_lossy(b, compress=codec, **keeps, **EVERYTHING)
    assert out.taken.keys() == EVERYTHING.keys() - {"scatter"}


@pytest.mark.parametrize("codec", ["none", "quantize", "meshopt", "draco"])
def test_nothing_left_and_nothing_to_begin_with(b, codec):
    b.node("Spawn")
    assert bake_lossy(b, compress=codec, **EVERYTHING).names() == ["Spawn"]
    forklift(b)
    out = bake_lossy(b, compress=codec, drop="*", **EVERYTHING)
    assert (out.draws, out["meshes"], out.path("Fork")) == (0, [], "Body/Fork")
