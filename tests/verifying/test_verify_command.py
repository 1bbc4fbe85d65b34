"""`meshbake verify`: its report, its exit codes, and bad input."""

import json

import numpy as np
import pytest
from builder import Builder
from shapes import box, terrain
from support.command import run_capped
from support.editing import recorded
from support.scenes import crates, skinned


def verify(tmp_path, source, baked, *arguments):
    source.save(tmp_path / "source.glb")
    baked.save(tmp_path / "baked.glb")
    return run_capped("verify", "source.glb", "baked.glb", *arguments, cwd=tmp_path)


def test_a_match_says_what_was_checked(b, tmp_path):
    crates(b)
    ran = verify(tmp_path, b, recorded(b, min_caster_size=0.1))
    assert ran.returncode == 0
    for expected in ("matches source.glb", "36 triangles", "tolerances", "allowing for --min-caster-size"):
        assert expected in ran.stdout


def test_a_mismatch_exits_1_in_plain_text_or_json(b, tmp_path):
    other = Builder()
    b.part("Crate\x1b[2J" + "e" * 200, box())
    other.part("Crate", box(), at=[0, 0.01, 0])
    ran = verify(tmp_path, b, other)
    assert ran.returncode == 1
    assert "\x1b" not in ran.stdout and max(map(len, ran.stdout.splitlines())) <= 80
    ran = verify(tmp_path, b, other, "--json")
    (found,) = json.loads(ran.stdout)["differences"]
    assert (ran.returncode, found["node"], found["what"], found["amount"]) == (1, 0, "position", pytest.approx(0.01))


def sampler(b):
    return b.doc["animations"][0]["samplers"][0]


@pytest.mark.parametrize(
    ("spoil", "place"),
    [
        (lambda b: sampler(b).update(input=b.accessor([2.0, 1.0])), "animations[0].samplers[0].input"),
        (lambda b: sampler(b).update(input=b.accessor([0, np.nan])), "animations[0].samplers[0].input"),
        (lambda b: sampler(b).update(output=b.accessor(np.ones((2, 3)))), "animations[0].samplers[0].output"),
        (lambda b: sampler(b).update(interpolation="CUBICSPLINE"), "animations[0].samplers[0].output"),
        (lambda b: b.doc["skins"][0]["joints"].pop(), "meshes[0].primitives[0]"),
        (lambda b: b.doc["skins"][0].update(inverseBindMatrices=1), "skins[0].inverseBindMatrices"),
        (lambda b: recorded(b, no_cast=3), "asset.extras.meshbake.options.no_cast"),
        (lambda b: b.instances(b.part("Lawn", terrain(99, 99)), SCALE=np.ones((9000, 3))), "over the limit of"),
    ],
)
def test_bad_input_is_refused_by_its_place(b, tmp_path, spoil, place):
    bad = Builder()
    for scene in (b, bad):
        skinned(scene, terrain(3, 3))
    spoil(bad)
    ran = verify(tmp_path, b, bad)
    assert (ran.returncode, len(ran.stderr.splitlines())) == (2, 1)
    assert "baked" in ran.stderr and place in ran.stderr
