"""--prune-attributes drops what nothing reads."""

import numpy as np
from shapes import quad
from support.bake import bake
from support.scenes import RED, morphed_mesh, pixels, row, skinned

LADEN = quad() | {
    "TEXCOORD_1": quad()["TEXCOORD_0"] / 2,
    "TEXCOORD_2": quad()["TEXCOORD_0"] / 4,
    "TANGENT": np.tile([1.0, 0, 0, 1], (4, 1)),
    "COLOR_0": np.full((4, 3), 0.5),
    "COLOR_1": np.full((4, 3), 0.2),
    "_WIND": np.arange(4.0),
}
ALL = LADEN.keys() - {"indices"}
READ = {"POSITION", "NORMAL", "COLOR_0"}


def attributes(out):
    return [set(primitive["attributes"]) for primitive in out.primitives()]


def test_it_is_off_by_default_and_lets_unlike_meshes_merge(b):
    row(b, b.material("Red", RED), shape=LADEN)
    row(b, 0, shape=quad(), at=3)
    assert ALL in attributes(bake(b))
    assert attributes(bake(b, prune_attributes=True)) == [READ]


def test_what_a_normal_map_reads_stays_under_its_number(b):
    row(b, b.material("Bumps", normalTexture={"index": b.texture(pixels(0)), "texCoord": 1}), shape=LADEN)
    assert attributes(bake(b, prune_attributes=True)) == [READ | {"TANGENT", "TEXCOORD_0", "TEXCOORD_1"}]


def test_kept_skinned_and_morphed_meshes_are_left_whole(b):
    b.part("Door", LADEN)
    skinned(b, LADEN)
    b.node("Face", at=[0, 3, 0], mesh=morphed_mesh(b, LADEN))
    assert [names >= ALL for names in attributes(bake(b, prune_attributes=True, keep="Door"))] == [True] * 3
