"""Blended parts stay apart unless asked, and the audit says what merging them would save."""

import numpy as np
import pytest
from shapes import quad, terrain
from support.bake import bake
from support.scenes import BLUE, RED, picture, row

import meshbake


@pytest.fixture
def panes(b):
    glass = b.material("Glass", [*RED, 0.3], alphaMode="BLEND")
    smoke = b.material("Smoke", [*BLUE, 0.7], alphaMode="BLEND")
    row(b, glass, glass, glass, smoke, smoke, shape=quad())
    return b


def needless_blending(b):
    return [warning for warning in meshbake.audit(b.glb()).warnings if "alpha is 1" in warning]


def test_they_stay_apart_and_the_audit_offers_what_merging_saves(panes):
    out = bake(panes)
    assert (out.draws, out["materials"]) == (5, panes.doc["materials"])
    assert "--blend merge saves about 4" in out.report.reasons[0].remedy


def test_blend_merge_puts_alpha_into_vertex_colours(panes):
    out = bake(panes, blend="merge")
    (primitive,) = out.primitives()
    (material,) = out["materials"]
    alphas = out.values(primitive["attributes"]["COLOR_0"])[:, 3]
    np.testing.assert_allclose(alphas, np.repeat([0.3, 0.7], [12, 8]), atol=1e-4)
    assert material["alphaMode"] == "BLEND"


def test_blended_parts_never_merge_with_opaque_ones(panes):
    row(panes, panes.material("Wall", RED), shape=quad(), at=3)
    assert bake(panes, blend="merge").draws == 2


@pytest.mark.parametrize(("pattern", "draws"), [("Glass", 3), ("Smoke", 4), ("Part0_[0-3]", 2)])
def test_merge_blended_takes_materials_or_nodes(panes, pattern, draws):
    assert bake(panes, merge_blended=pattern).draws == draws


def test_merge_blended_must_match_something(panes):
    with pytest.raises(meshbake.MeshbakeError, match=r"--merge-blended.*Glass"):
        meshbake.optimize(panes.glb(), merge_blended="Glas")


def test_blended_textures_share_an_atlas_once_they_merge(b):
    textures = [b.texture(picture(seed, channels=4)) for seed in range(2)]
    row(b, *(b.material("Decal", texture=texture, alphaMode="BLEND") for texture in textures), shape=quad())
    assert (bake(b).draws, bake(b, blend="merge").draws) == (2, 1)


def test_blending_with_alpha_1_everywhere_is_pointed_out(panes):
    assert not needless_blending(panes)
    row(panes, panes.material("Brick", texture=panes.texture(picture(0)), alphaMode="BLEND"), shape=quad(), at=3)
    (warning,) = needless_blending(panes)
    assert "everywhere: Brick." in warning


@pytest.mark.parametrize("where", ["texture", "vertices"])
def test_alpha_elsewhere_than_in_the_factor_is_not_pointed_out(b, where):
    texture = b.texture(picture(0, channels=4 if where == "texture" else 3))
    colors = {"COLOR_0": np.full((4, 4), 0.5 if where == "vertices" else 1.0)}
    row(b, b.material("Veil", texture=texture, alphaMode="BLEND"), shape=quad() | colors)
    assert not needless_blending(b)


def test_a_bent_double_sided_mesh_is_left_whole_with_a_warning(b):
    b.part("Wave", terrain(12, 12, 0.5), b.material("Water", [*BLUE, 0.5], alphaMode="BLEND", doubleSided=True))
    out = bake(b, max_vertices=100)
    assert out.vertex_counts() == [144]
    assert any("Not split at 100 vertices" in warning and "Wave" in warning for warning in out.report.warnings)
