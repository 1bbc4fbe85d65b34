"""Godot's importer acts on suffixes of node, mesh and material names."""

import pytest
from shapes import box
from support.bake import bake
from support.scenes import BLUE, RED, crates, row


@pytest.mark.parametrize(
    ("name", "engine", "draws"),
    [
        ("Car-vehicle", "three", 2),
        ("Front-WHEEL.001", "three", 2),
        ("Wall-col_2.001", "three", 2),
        ("cart_wheel.001", "godot", 2),
        ("Wall$col high", "godot", 2),
        ("cart_wheel.001", "three", 1),
        ("Cart-wheels", "godot", 1),
    ],
)
def test_nodes_with_a_suffix_are_kept(b, name, engine, draws):
    crates(b)
    b.part(name, box())
    out = bake(b, engine=engine)
    assert (out.draws, name in out.names()) == (draws, draws == 2)


@pytest.mark.parametrize(("options", "draws"), [({}, 2), ({"colliders": [""]}, 1)])
def test_a_mesh_with_a_suffix_stays_on_its_node(b, options, draws):
    crates(b)
    b.node("Wall", mesh=b.mesh(b.primitive(box()), name="Bricks-convcol.002"))
    out = bake(b, **options)
    assert (out.draws, "Bricks-convcol.002" in out.names("meshes")) == (draws, draws == 2)


@pytest.mark.parametrize("name", ["Wire-alpha", "Wire_Alpha.001", "Paint$vcol"])
def test_materials_with_a_suffix_are_kept(b, name):
    row(b, b.material("Wall", RED), b.material(name, BLUE))
    out = bake(b)
    assert (out.draws, out.named(name, "materials")) == (2, b.doc["materials"][1])


@pytest.mark.parametrize(("engine", "draws"), [("three", 1), ("godot", 3)])
def test_parts_that_godot_will_blend_stay_apart(b, engine, draws):
    crates(b, b.material("Wire-alpha", RED))
    assert bake(b, engine=engine).draws == draws
