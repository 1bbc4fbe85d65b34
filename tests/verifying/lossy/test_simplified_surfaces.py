"""A simplified surface is held to its error, its colours and the vertices of its source."""

import re

import numpy as np
import pytest
from shapes import box, join, lathe, polygon, terrain
from support.editing import Edited, differences, recorded, verdict_on
from support.scenes import ball, noisy
from support.verifying import one_part

import meshbake
from meshbake.report.verdict import verified_line

pytest.importorskip("meshoptimizer")


def sheet(bump=0.0, spot=1.0):
    """A flat grid, whose middle vertex may be raised or painted."""
    shape = terrain(5, 5)
    points = shape["POSITION"] * [10, 0, 10]
    points[12, 1] = bump
    colours = np.ones((25, 3))
    colours[12] = spot
    return {"POSITION": points, "COLOR_0": colours, "indices": shape["indices"]}


def bridged(shape):
    """Without its middle vertex, which has joined a neighbour."""
    return shape | {"indices": np.where(shape["indices"] == 12, 13, shape["indices"])}


@pytest.mark.parametrize(
    ("shape", "error", "same"),
    [(sheet(0.09), 0.1, True), (sheet(0.11), 0.1, False), (sheet(spot=0.99), 0.1, True), (sheet(spot=0.9), 0.1, False)],
)
def test_a_simplified_surface_is_held_to_its_error_and_its_colours(shape, error, same):
    assert verdict_on(one_part(shape), recorded(one_part(bridged(shape)), simplify=error)).same == same


def test_the_error_is_in_world_units():
    shape = sheet(0.06)
    baked = recorded(one_part(bridged(shape), scale=[2, 2, 2]), simplify=0.1)
    assert "simplified" in differences(one_part(shape, scale=[2, 2, 2]), baked)


def test_a_simplified_surface_may_not_span_a_gap():
    shape = sheet()
    triangles = np.reshape(shape["indices"], (-1, 3))
    holed = shape | {"indices": triangles[(triangles != 12).all(1)].ravel()}
    assert "lies further than 0.1" in differences(one_part(holed), recorded(one_part(bridged(shape)), simplify=0.1))


def test_a_leg_may_not_vanish():
    seat = box(2, 0.1, 1)
    leg = box(0.04, 0.45, 0.04)
    bench = join(seat, leg | {"POSITION": leg["POSITION"] - [0, 0.275, 0]})
    assert "no baked surface" in differences(one_part(bench), recorded(one_part(seat), simplify=0.05))


def test_a_box_is_never_simplified():
    holed = box() | {"indices": box()["indices"][3:]}
    assert "1 triangle: missing" in differences(one_part(box()), recorded(one_part(holed), simplify=0.9))


@pytest.mark.parametrize(
    "options",
    [
        {"simplify": 0},
        {"simplify": -1},
        {"simplify": "much"},
        {"simplify": 1e6},
        {"thin": 7, "scatter": ["*"]},
        {"thin": 0},
        {"level": "none"},
        {"drop": []},
        {"error_bound": 1e6},
    ],
)
def test_a_record_cannot_excuse_everything(options):
    assert differences(one_part(sheet(1)), recorded(one_part(bridged(sheet(1))), **options))


@pytest.mark.parametrize("claim", [{"error_bound": 0.5}, {"simplify": 1e6}])
def test_a_claim_that_is_large_for_the_scene_is_a_difference(claim):
    assert "too large for a scene" in differences(one_part(sheet()), recorded(one_part(sheet()), **claim))


def test_a_simplified_part_that_is_scaled_to_nothing_is_named_as_unchecked(b):
    b.part("Ground", box())
    b.animate(b.part("Bubble", ball(), scale=[0, 0, 0]), "scale", [[0, 0, 0], [1, 1, 1]])
    verdict = meshbake.optimize(b.glb(), simplify=0.05, verify=True).verdict
    assert re.search(r"12 triangles compared; not [\d,]+ triangles that are scaled to nothing", verified_line(verdict))


@pytest.mark.parametrize("scale", [[1, 0, 1], [-1, 1, 1], [5, 0.2, 1]])
def test_flattened_mirrored_and_stretched_parts_verify_when_simplified(scale):
    assert meshbake.optimize(one_part(ball(), scale=scale).glb(), simplify=0.1, verify=True).verdict.same


def test_a_damaged_mesh_verifies_beside_simplified_ones(b):
    b.part("Ball", ball())
    b.part("Damaged", ball(2), at=[5, 0, 0])
    damaged = Edited(b.glb())
    attributes = damaged.part_of(damaged.named("Damaged"))["attributes"]
    damaged.change(attributes, "POSITION", lambda points: np.vstack([points[:-1], [np.nan, 0, 0]]))
    assert meshbake.optimize(damaged.glb(), simplify=0.1, verify=True).verdict.same


@pytest.mark.parametrize("name", ["TEXCOORD_0", "TEXCOORD_2", "COLOR_1", "_WIND"])
@pytest.mark.parametrize(("change", "same"), [(0.001, True), (0.1, False)])
def test_no_attribute_may_slide_or_smear_inside_a_new_triangle(name, change, same):
    shape = sheet()
    ramp = shape["POSITION"] / 4
    ramp[12, 0] += change
    shape[name] = ramp[:, [0, 2]] if name.startswith("TEXCOORD") else ramp
    assert verdict_on(one_part(shape), recorded(one_part(bridged(shape)), simplify=0.01)).same == same


@pytest.mark.parametrize(("texels", "same"), [(noisy(0, 64), False), (np.full((8, 8, 3), 90), True)])
def test_a_texture_may_slide_only_where_that_does_not_show(texels, same):
    def textured(b):
        return b.material("Floor", texture=b.texture(texels))

    shape = sheet()
    shape["TEXCOORD_0"] = shape["POSITION"][:, [0, 2]] / 4
    shape["TEXCOORD_0"][12] += 0.3
    baked = recorded(one_part(bridged(shape), textured), simplify=0.01)
    assert verdict_on(one_part(shape, textured), baked).same == same


def inside_out(shape):
    return shape | {"NORMAL": -shape["NORMAL"], "indices": np.reshape(shape["indices"], (-1, 3))[:, ::-1].ravel()}


def test_a_faceted_lid_may_sink_onto_a_rim_that_faced_down():
    lid = join(lathe([(1, 0.05), (0, 0.05)], 8), lathe([(0.9, 0), (1, 0), (1, 0.05)], 8))
    angles = np.arange(8) * np.pi / 4
    rim = 0.9 * np.column_stack([np.sin(angles), np.zeros(8), np.cos(angles)])
    assert verdict_on(one_part(lid), recorded(one_part(polygon(rim)), simplify=0.2)).same


@pytest.mark.parametrize("error", [0.1, 0.3])
def test_a_faceted_mesh_may_not_turn_inside_out(error):
    angles = np.linspace(0, np.pi, 9)
    rock = lathe(np.column_stack([np.sin(angles).round(9), -np.cos(angles)]), 16)
    baked = recorded(one_part(inside_out(rock)), simplify=error)
    assert "facing the other way" in differences(one_part(rock), baked)
