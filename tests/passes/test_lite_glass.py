"""Lite materials turn glass into a blended material, which `--blend` then rules."""

import pytest
from builder import Builder
from shapes import quad
from support.codecs import bake_lossy
from support.scenes import row

import meshbake


def windows():
    """Three panes of glass and two veils."""
    b = Builder()
    glass = b.material("Glass", extensions={"KHR_materials_transmission": {"transmissionFactor": 1}})
    veil = b.material("Veil", (1, 0, 0, 0.5), alphaMode="BLEND")
    row(b, glass, glass, glass, veil, veil, shape=quad())
    return b


@pytest.mark.parametrize(
    ("options", "draws"),
    [({}, 5), ({"blend": "glass"}, 3), ({"merge_blended": ["Glass"]}, 3), ({"blend": "merge"}, 1)],
)
def test_lite_glass_obeys_the_blend_option(options, draws):
    assert bake_lossy(windows(), lite_materials=True, **options).draws == draws


@pytest.mark.parametrize(("options", "draws"), [({}, 3), ({"blend": "apart"}, 5)])
def test_a_lite_level_merges_its_glass_unless_told_otherwise(tmp_path, options, draws):
    made = meshbake.tiers(windows().glb(), tmp_path, name="shop", levels=["low", "ultra"], config=False, **options)
    assert [report.after.draws for report in made.reports.values()] == [draws, 3]
