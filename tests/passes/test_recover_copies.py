"""Copies whose transform was applied to their vertices are instanced again."""

import numpy as np
import pytest
from builder import turn
from shapes import terrain, unit
from support.bake import bake
from support.scenes import BLUE, RED, applied

from meshbake.passes.recover_copies.candidates import shape_clusters

ROCK = terrain(12, 12, 0.2)
CHEAP = {"draw_cost": 5000}


def copies(b, shape=ROCK, count=10, scale=lambda i: 1, material=None, level=0):
    for i in range(count):
        place = {"translation": [4 * i, level, i % 3], "rotation": turn(i, (1, 2, i)), "scale": scale(i)}
        b.part(f"Rock{level}_{i}", applied(shape, **place), material)


@pytest.mark.parametrize(
    "scale", [lambda i: 1, lambda i: 0.5 + i / 5, lambda i: [1 + i / 5, 1, 2 - i / 9]], ids=["rigid", "even", "uneven"]
)
def test_turned_and_scaled_copies_are_stored_once(b, scale):
    copies(b, scale=scale)
    out = bake(b, **CHEAP)
    assert (out.draws, out.instance_counts(), out.vertex_counts()) == (1, [10], [144])


def test_mirrored_copies_are_instanced_and_face_outward(b):
    copies(b, count=12, scale=lambda i: [(-1) ** i, 1, 1])
    assert bake(b, **CHEAP).instance_counts() == [6, 6]


def test_flat_copies_are_recovered(b):
    copies(b, ROCK | {"POSITION": ROCK["POSITION"] * [1, 0, 1], "NORMAL": np.tile([0.0, 1, 0], (144, 1))})
    assert bake(b, **CHEAP).instance_counts() == [10]


def test_tangents_turn_with_the_copy(b):
    tangents = np.column_stack([unit(np.cross(ROCK["NORMAL"], [0, 0, 1])), np.ones(144)])
    copies(b, ROCK | {"TANGENT": tangents, "TEXCOORD_0": ROCK["POSITION"][:, ::2]})
    assert bake(b, **CHEAP).instance_counts() == [10]


@pytest.mark.parametrize(("name", "change"), [("POSITION", 1e-3), ("NORMAL", 1e-2), ("TEXCOORD_0", 1e-4)])
def test_a_near_miss_in_one_vertex_is_no_copy(b, name, change):
    shape = ROCK | {"TEXCOORD_0": ROCK["POSITION"][:, ::2]}
    copies(b, shape)
    changed = shape[name].copy()
    changed[70, 0] += change
    copies(b, shape | {name: changed}, count=1, level=5)
    out = bake(b, **CHEAP)
    assert (out.draws, out.instance_counts()) == (2, [10])


def test_the_primitives_of_a_prop_are_recovered_together(b):
    parts = [(ROCK, b.material("Stone", RED)), (terrain(9, 9, 0.3), b.material("Moss", BLUE))]
    for i in range(10):
        place = {"translation": [4 * i, 0, 0], "rotation": turn(i)}
        b.node(f"Rock{i}", mesh=b.mesh(*(b.primitive(applied(shape, **place), paint) for shape, paint in parts)))
    out = bake(b, draw_cost=15_000)
    assert (out.draws, out.instance_counts(), out.vertex_counts()) == (1, [10], [144 + 81])


@pytest.mark.parametrize("options", [CHEAP | {"recover_copies": False}, CHEAP | {"instancing": False}, {}], ids=str)
def test_copies_merge_when_it_is_switched_off_or_does_not_pay(b, options):
    copies(b)
    out = bake(b, **options)
    assert (out.draws, out.instanced(), out.vertex_counts()) == (1, [], [1440])


def test_a_kept_copy_keeps_its_own_vertices(b):
    copies(b)
    out = bake(b, keep="Rock0_3", moved=["Rock0_3"], **CHEAP)
    assert out.instance_counts() == [9]
    assert out.named("Rock0_3").keys() == {"name", "mesh"}


def test_copies_of_a_volume_keep_the_scale_that_their_thickness_is_in(b):
    glass = {"KHR_materials_transmission": {"transmissionFactor": 1}, "KHR_materials_volume": {"thicknessFactor": 0.2}}
    copies(b, scale=lambda i: 1 + i / 5, material=b.material("Ice", extensions=glass))
    assert bake(b, **CHEAP).instance_counts() == []


def test_thousands_of_shapes_are_told_apart_and_their_copies_stay_together():
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(12, 3)) + rng.normal(0, 0.2, (5000, 12, 3))
    copies = shapes[:20] @ rng.normal(size=(20, 3, 3)) + 50
    clusters = [set(cluster.tolist()) for cluster in shape_clusters(np.concatenate([shapes, copies]).astype("f4"))]
    assert all(any({i, 5000 + i} <= cluster for cluster in clusters) for i in range(20))
    assert sum(map(len, clusters)) < 200
