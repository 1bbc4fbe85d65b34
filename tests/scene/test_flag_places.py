"""A flag finds a place beside extras that are not objects."""

import pytest
from shapes import box
from support.reader import Gltf

import meshbake


def baked(b, **options):
    result = meshbake.optimize(b.glb(), verify=True, **options)
    return Gltf(result.to_bytes()), result.report.after.shadow_draws


@pytest.mark.parametrize("extras", ["lever", 7, ["a"]])
def test_the_mesh_states_what_node_and_primitive_cannot(b, extras):
    mesh = b.mesh(b.primitive(box(), extras=extras))
    b.node("Lever", mesh=mesh, extras=extras)
    b.node("Other", at=[2, 0, 0], mesh=mesh, extras=extras)
    out, shadow_draws = baked(b, no_cast=["Lever"])
    lever = out.named("Lever")
    assert (shadow_draws, out["meshes"][lever["mesh"]]["extras"]) == (1, {"castShadow": False})
    assert lever["extras"] == out.primitives(lever)[0]["extras"] == extras


@pytest.mark.parametrize("node", [{}, {"extras": "lever"}])
def test_the_other_primitives_do_not_take_on_that_flag(b, node):
    knob = b.primitive(box(), b.material("Knob"), extras="knob")
    b.node("Lever", mesh=b.mesh(knob, b.primitive(box(2), b.material("Rod"))), **node)
    out, shadow_draws = baked(b, no_cast=["Knob"])
    assert shadow_draws == 1
    assert [primitive["extras"] for primitive in out.primitives()] == ["knob", {"castShadow": True}]


def test_a_rule_that_finds_no_place_is_an_error_with_a_remedy(b):
    mesh = b.mesh(b.primitive(box(), extras="a"), extras="b")
    b.node("Lever", b.node("Wall", extras={"receiveShadow": False}), mesh=mesh, extras="c")
    assert baked(b)[1] == 1
    with pytest.raises(meshbake.MeshbakeError, match=r"Lever: has no place for castShadow.*--drop-data extras"):
        baked(b, no_cast=["Lever"])
    assert baked(b, no_cast=["Lever"], drop_data=["extras"])[1] == 0
