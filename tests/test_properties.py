"""Random scene graphs. `bake` holds each output to the oracle: at rest, posed, and with kept nodes moved."""

import numpy as np
import pytest
from support.bake import bake
from support.random_scene import random_scene
from support.reader import Gltf
from support.transforms import world_matrix

import meshbake

OPTIONS = [
    {"draw_cost": 100},
    {"instancing": False},
    {"max_vertices": 20},
    {"cell_size": 4, "draw_cost": 500},
    {"engine": "godot", "draw_cost": 500},
    {"engine": "playcanvas", "draw_cost": 100},
    {"fold": False},
    {"atlas": False, "recover_copies": False},
    {"atlas_size": 64, "engine": "babylon"},
    {"blend": "merge"},
    {"merge_blended": "Glass", "draw_cost": 300},
    {"prune_attributes": True},
    {"part_ids": True, "draw_cost": 300},
]


@pytest.mark.parametrize("seed", range(40))
def test_a_bake_draws_the_same_in_no_more_draws(seed):
    b, options, movable = random_scene(seed)
    out = bake(b, moved=movable, **options)
    source = Gltf(b.glb())
    assert out.draws <= out.report.before.draws
    empties = [node["name"] for node in source["nodes"] if not node.keys() & {"mesh", "children"}]
    for name in movable + empties:
        assert out.path(name) == source.path(name)
        np.testing.assert_allclose(world_matrix(out, name), world_matrix(source, name), atol=1e-9)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("seed", range(100, 106))
def test_no_option_changes_what_is_drawn(seed, options):
    b, keeps, movable = random_scene(seed)
    report = bake(b, moved=movable, **keeps, **options).report
    assert report.after.triangles == report.before.triangles


@pytest.mark.parametrize("options", [{}, {"blend": "merge", "draw_cost": 2000}, {"prune_attributes": True}], ids=str)
@pytest.mark.parametrize("seed", range(400, 412))
def test_many_looks_and_moving_parts_draw_the_same_in_no_more_draws(seed, options):
    b, keeps, movable = random_scene(seed, rich=True)
    plain = meshbake.audit(b.glb(), fold=False, atlas=False, recover_copies=False, **keeps, **options).baked_draws
    out = bake(b, moved=movable, **keeps, **options)
    assert out.draws <= plain
    assert bake(b, moved=keeps["keep"], rig=True, **keeps, **options).draws <= out.draws


@pytest.mark.parametrize("seed", range(200, 210))
def test_a_second_bake_gains_and_loses_nothing(seed):
    b, options, movable = random_scene(seed)
    once = bake(b, **options)
    assert bake(once.glb, moved=movable).draws == once.draws
