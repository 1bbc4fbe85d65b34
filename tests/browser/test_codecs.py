"""Real three.js loads each codec, texture format and quality level."""

import pytest
from builder import Builder
from shapes import quad, terrain
from support import tools
from support.codecs import CODECS
from support.scenes import BLUE, RED, ball, crates, forklift, grove, morphed_mesh, noisy, skinned

import meshbake

SAME_PICTURE = 0.5


@pytest.fixture(autouse=True)
def browser():
    tools.require(browser=True)


def yard():
    b = Builder()
    forklift(b)
    crates(b, b.material("Wood", RED))
    skinned(b, terrain(20, 20), b.material("Skin", BLUE), "Worm")
    b.animate(b.node("Face", at=[-3, 0, 0], mesh=morphed_mesh(b, terrain(12, 12))), "weights", [[0, 0], [1, 1]])
    grove(b, b.mesh(b.primitive(ball(0.9, 16), 0)), 20, b.node("Grove", at=[-3, 0, 3], scale=[0.5] * 3))
    b.part("Sign", quad(4, 3), b.material("Sign", texture=b.texture(noisy(0))), at=[0, 3, -1])
    return b.glb()


def assert_same_pictures(source, *bakes):
    results = [meshbake.optimize(source, **options) for options in bakes]
    _, *seen = tools.render(source, *(result.to_bytes() for result in results))
    for options, result, found in zip(bakes, results, seen, strict=True):
        assert (found["draws"], found["triangles"]) == (result.report.after.draws, result.report.after.triangles)
        assert found["changed_percent"] < SAME_PICTURE, options
    return results


@pytest.mark.parametrize("more", [{}, {"rig": True, "prune_attributes": True}], ids=str)
def test_every_codec_looks_the_same(more):
    assert_same_pictures(yard(), *({"compress": codec} | more for codec in CODECS))


def test_every_texture_format_looks_the_same(b):
    bumps = {"index": b.texture(noisy(1) // [4, 4, 16] + [96, 96, 235])}
    b.part("Wall", quad(), b.material("Wall", texture=b.texture(noisy(0)), normalTexture=bumps))
    b.part("Veil", quad(), b.material("Veil", texture=b.texture(noisy(2, channels=4)), alphaMode="BLEND"), at=[1, 0, 0])
    results = assert_same_pictures(b.glb(), *({"texture_format": kind} for kind in ("webp", "avif", "jpeg")))
    assert all(result.report.losses[0].amount >= 2 for result in results)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_of_two_opaque_faces_in_one_plane_the_later_material_still_shows(b, order):
    materials = [b.material("Road", BLUE), b.material("Paint", RED)]
    sheet = terrain(9, 9, 0.5)
    sheet["POSITION"][:, 1] = 0
    b.part("Kerb", quad(), materials[0])  # so that the order of the nodes is not that of their materials
    for index in order:
        b.part(f"Layer{index}", sheet, materials[index])
    results = assert_same_pictures(b.glb(), *({"compress": codec} for codec in ("none", "meshopt", "draco")))
    assert [result.report.after.draws for result in results] == [1, 1, 1]


def test_every_level_loads_as_its_audit_says_and_under_the_same_names(tmp_path):
    levels = meshbake.tiers(yard(), tmp_path, name="yard", keep="Crate1", blob_shadows="Body").manifest.levels
    source, *seen = tools.render(yard(), *((tmp_path / level.file).read_bytes() for level in levels))
    for level, found in zip(levels, seen, strict=True):
        assert (found["draws"], found["shadow_draws"]) == (level.audit.draws, level.audit.shadow_draws)
        assert all(found["names"][path] == source["names"][path] for path in ("Crate1", "Body/Fork", "Face"))
        assert found["changed_percent"] < 10
