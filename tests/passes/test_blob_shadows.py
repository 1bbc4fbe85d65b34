"""--blob-shadows puts a disc below each chosen caster."""

import numpy as np
from shapes import box, terrain
from support.codecs import bake_lossy
from support.measures import faces, points
from support.scenes import crates, forklift, skinned


def disc(out, **state):
    """The centre and the width of the only blob shadow."""
    corners = faces(out, **state)[faces(out, "COLOR_0", **state)[..., 3] < 1]
    return (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0)


def test_a_blob_shadow_lies_under_its_prop_and_follows_it(b):
    forklift(b)
    out = bake_lossy(b, blob_shadows="Body")
    assert (out.report.after.shadow_draws, out.draws, out.taken) == (0, 7, {"blob_shadows": 1})
    (centre, width) = disc(out)
    (later, _) = disc(out, time=2)
    assert np.allclose(centre, [0.5, points(b)[:, 1].min(), 0], atol=0.05)
    assert width[1] < 1e-5 < 1 < width[2] < width[0]
    assert np.allclose(later - centre, [3, 0, 1], atol=1e-4)


def test_the_meshes_of_a_skeleton_get_one_blob_that_does_not_sway(b):
    skinned(b, terrain(9, 9))
    b.node("BodyArmour", mesh=0, skin=0)
    out = bake_lossy(b, blob_shadows=["Body", "BodyArmour"])
    assert (out.report.after.shadow_draws, out.taken) == (0, {"blob_shadows": 1})
    assert np.allclose(disc(out), disc(out, time=3))


def test_static_blobs_share_a_draw_and_other_parts_still_cast(b):
    crates(b, count=5)
    out = bake_lossy(b, blob_shadows="Crate[0-3]")
    assert (out.draws, out.report.after.shadow_draws, out.taken) == (3, 1, {"blob_shadows": 4})


def test_each_instance_of_each_node_gets_a_disc_of_its_own(b):
    yard = b.node("Yard")
    mesh = b.mesh(b.primitive(box()))
    for name, z in ("Near", 0), ("Far", 20):
        b.instances(b.node(name, yard, mesh=mesh), TRANSLATION=np.array([[0.0, 0, z], [10, 0, z]]))
    out = bake_lossy(b, blob_shadows="Yard")
    assert out.taken == {"blob_shadows": 4}
    assert np.ptp(faces(out), axis=1).max() < 1.5


def test_instances_that_pass_through_keep_their_shadows(b):
    panes = b.part("Panes", box(), b.material("Glass", [0, 0, 1, 0.5], alphaMode="BLEND"))
    b.instances(panes, TRANSLATION=np.array([[10.0, 0, 0], [20, 0, 0]]))
    out = bake_lossy(b, blob_shadows="Panes")
    assert out.report.after.triangles == out.report.before.triangles
    assert out.report.after.shadow_draws == out.report.before.shadow_draws
