"""The vertex limit and the cell size."""

import numpy as np
import pytest
from shapes import box, terrain
from support.bake import bake
from support.oracle import corners, walk
from support.scenes import RED, heavy_mesh, morphed_mesh, skinned
from support.transforms import instances


def extents(out):
    """The size of what each draw covers, in its node's space."""
    found = []
    for index, primitive, _ in walk(out):
        points = out.positions(primitive)[np.unique(corners(out, primitive))]
        copies = [points @ matrix[:3, :3].T + matrix[:3, 3] for matrix, _ in instances(out, out["nodes"][index])]
        found.append(np.ptp(np.concatenate(copies), 0))
    return np.array(found)


def scatter(b, mesh, side, step):
    """A square of copies, in no spatial order."""
    for cell in np.random.default_rng(0).permutation(side * side):
        b.node(f"Prop{cell}", at=[cell % side * step, 0, cell // side * step], mesh=mesh)


def test_merges_are_split_by_space(b):
    scatter(b, b.mesh(b.primitive(box())), 16, 4)
    out = bake(b, max_vertices=1600, instancing=False)
    assert max(out.vertex_counts()) <= 1600
    assert 4 <= out.draws <= 5
    assert extents(out)[:, [0, 2]].prod(1).sum() < 1.3 * 61**2, "the chunks overlap"


def test_a_single_primitive_is_split_by_space(b):
    shape = terrain(60, 60)
    shape["indices"] = np.random.default_rng(0).permutation(shape["indices"].reshape(-1, 3))
    b.part("Land", shape, at=[1, 2, 3])
    out = bake(b, max_vertices=1000)
    assert max(out.vertex_counts()) <= 1000
    assert sum(out.vertex_counts()) < 1.15 * 3600
    assert extents(out)[:, [0, 2]].prod(1).sum() < 1.3 * 5.9**2, "the chunks overlap"


@pytest.mark.parametrize("limit", [3, 4, 17, 99, 100])
def test_any_limit_holds(b, limit):
    b.part("Land", terrain(10, 10))
    out = bake(b, max_vertices=limit)
    assert max(out.vertex_counts()) <= limit
    assert (out.draws == 1) == (limit == 100)


@pytest.mark.parametrize("mode", [0, 1, 3, 5], ids=["points", "lines", "line strip", "triangle strip"])
def test_other_topologies_are_split(b, mode):
    b.node("Trace", mesh=b.mesh(b.primitive({"POSITION": terrain(20, 20)["POSITION"]}, mode=mode)))
    assert max(bake(b, max_vertices=100).vertex_counts()) <= 100


def test_triangles_that_share_one_centre_are_split(b):
    arms = np.random.default_rng(0).integers(-50, 50, (60, 2, 3))
    b.part("Burr", {"POSITION": np.concatenate([arms, -arms.sum(1, keepdims=True)], 1).reshape(-1, 3) / 8})
    assert max(bake(b, max_vertices=30).vertex_counts()) <= 30


@pytest.mark.parametrize("limit", [0, 100_000])
def test_a_higher_limit_or_none_takes_32_bit_indices(b, limit):
    b.part("Land", terrain(256, 256))
    b.part("Hut", box())
    out = bake(b, max_vertices=limit)
    assert out.vertex_counts() == [65536 + 24]


def test_a_skinned_mesh_is_split_with_its_weights(b):
    skinned(b, terrain(30, 30))
    out = bake(b, max_vertices=300, moved=["BodyHip"])
    assert max(out.vertex_counts()) <= 300


def test_a_morphed_mesh_is_split_with_its_targets(b):
    face = morphed_mesh(b, terrain(30, 30))
    b.animate(b.node("Talker", mesh=face), "weights", [[0, 1], [1, 0]])
    b.node("Listener", at=[4, 0, 0], mesh=face, weights=[1, 0.5])
    out = bake(b, max_vertices=300)
    assert max(out.vertex_counts()) <= 300
    assert all(mesh["extras"]["targetNames"] == ["smile", "frown"] for mesh in out["meshes"])


def test_chunks_of_a_blended_mesh_sort_where_the_whole_did(b):
    shape = terrain(30, 30)
    b.part("Lake", shape, b.material("Water", [*RED, 0.5], alphaMode="BLEND"))
    out = bake(b, max_vertices=300)
    assert max(out.vertex_counts()) <= 300
    for points in map(out.positions, out.primitives()):
        whole = shape["POSITION"]
        np.testing.assert_allclose(points.min(0) + points.max(0), whole.min(0) + whole.max(0), atol=1e-5)


def test_an_instanced_mesh_is_split_and_stays_instanced(b):
    scatter(b, heavy_mesh(b), 10, 2)
    out = bake(b, max_vertices=250)
    assert max(out.vertex_counts()) <= 250
    assert set(out.instance_counts()) == {100}


def test_a_kept_mesh_is_exempt_and_reported(b):
    b.part("Statue", terrain(30, 30))
    out = bake(b, max_vertices=300, keep=["Statue"])
    assert out.vertex_counts() == [900]
    assert any("Statue" in warning for warning in out.report.warnings)


@pytest.mark.parametrize("instanced", [False, True], ids=["merged", "instanced"])
def test_cell_size_caps_the_extent_of_batches(b, instanced):
    scatter(b, b.mesh(b.primitive(box())), 12, 5)
    options = {"draw_cost": 1000} if instanced else {"instancing": False}
    assert bake(b, **options).draws == 1
    out = bake(b, cell_size=20, **options)
    assert bool(out.instanced()) == instanced
    assert 9 <= out.draws <= 16
    assert extents(out).max() <= 20 + 1, "only a part's own size may stick out of its cell"
