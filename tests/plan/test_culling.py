"""Large instanced batches are cut, so that an engine can skip those out of view."""

import numpy as np
import pytest
from shapes import terrain
from support.bake import Baked, bake
from support.reader import instancing
from support.scenes import grove, heavy_mesh

import meshbake


def forest(b, side):
    places = [[3 * x, 0, 3 * z] for x in range(side) for z in range(side)]
    b.instances(b.node("Forest", mesh=heavy_mesh(b)), TRANSLATION=np.random.default_rng(0).permutation(places))
    return Baked(meshbake.optimize(b.glb()))


def test_millions_of_instanced_triangles_are_cut_into_compact_batches(b):
    out = forest(b, 64)
    assert out.draws == pytest.approx(6 * (out.report.after.triangles * 36 / 750_000) ** 0.5, abs=2)
    assert (sum(out.instance_counts()), len(out.primitives())) == (64 * 64, 1)
    assert [reason.reason for reason in out.report.reasons if reason.draws > 1] == ["culling"]
    areas = [np.ptp(out.values(instancing(node)["TRANSLATION"]), axis=0)[::2].prod() for node in out.instanced()]
    assert sum(areas) < 1.2 * (3 * 64) ** 2, "the batches barely overlap"


def test_fewer_are_not_cut(b):
    assert forest(b, 18).instance_counts() == [18 * 18]


def test_cut_batches_draw_the_same(b):
    grove(b, b.mesh(b.primitive(terrain(8, 8))), 200)
    out = bake(b, draw_cost=9000)
    assert (out.draws, max(out.instance_counts())) == (13, 16), "no finer than 16 instances call for"
