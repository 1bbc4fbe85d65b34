"""--min-caster-size stops small parts from casting shadows."""

from shapes import box
from support.codecs import bake_lossy
from support.oracle import walk
from support.scenes import BLUE, RED, crates


def test_tiny_parts_stop_casting_where_that_saves_a_draw(b):
    crates(b, b.material("Wood", RED))
    b.part("Nail", box(0.1, 0.1, 0.1), 0)
    leaf = b.material("Leaf", BLUE, doubleSided=True)
    b.part("Leaf", box(0.1, 0.1, 0.1), leaf)
    b.part("Moth", box(0.1, 0.1, 0.1), b.material("Moth", alphaMode="MASK"), extras={"castShadow": True})
    out = bake_lossy(b, min_caster_size=0.3)
    assert (out.draws, out.report.after.shadow_draws, out.taken) == (3, 2, {"min_caster_size": 1})
    (silent,) = (primitive for _, primitive, flags in walk(out) if not flags["cast"])
    assert out["materials"][silent["material"]]["doubleSided"]


def test_a_tiny_mesh_with_large_instances_goes_on_casting(b):
    b.instances(b.part("Rocks", box(0.1, 0.1, 0.1)), TRANSLATION=[[0, 0, 0], [9, 0, 0]], SCALE=[[50] * 3] * 2)
    assert bake_lossy(b, min_caster_size=0.3, keep="Rocks").report.after.shadow_draws == 1
