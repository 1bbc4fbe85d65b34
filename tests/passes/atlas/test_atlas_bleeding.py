"""From afar, where mip levels mix a tile with its neighbours, an atlas keeps the picture."""

import numpy as np
import pytest
from builder import Builder
from shapes import join, quad
from support.bake import bake
from support.posters import SAME_PICTURE, changed_percent, passed_through
from support.reader import Gltf

import meshbake

COLORS = [(220, 30, 30), (30, 220, 30), (30, 30, 220)]


def floors(b, size, tiles, as_nodes=False, colors=COLORS, **sampler):
    """Three of them, each of which repeats its texture once on every quad."""
    for number, color in enumerate(colors):
        texture = b.texture(np.full((size, size, 3), color), sampler=b.add("samplers", sampler))
        material = b.material("Floor", texture=texture)
        places = [(x + number * tiles, y, 0) for x in range(tiles) for y in range(tiles)]
        if as_nodes:
            mesh = b.mesh(b.primitive(quad(), material))
            for place in places:
                b.node("Tile", at=place, mesh=mesh)
        else:
            b.part("Floor", join(*(quad() | {"POSITION": quad()["POSITION"] + place} for place in places)), material)
    return b


@pytest.mark.parametrize("as_nodes", [False, True])
def test_a_floor_of_many_tiles_keeps_its_colour_from_afar(b, as_nodes):
    floors(b, 256, 30, as_nodes)
    assert changed_percent(b, meshbake.optimize(b.glb()).to_bytes()) < SAME_PICTURE


def test_a_wider_gutter_saves_the_draws_where_that_is_enough(b):
    few = bake(floors(Builder(), 64, 2))
    many = bake(floors(b, 64, 12))
    assert (few.draws, many.draws) == (1, 1)
    assert many.report.after.largest_texture > few.report.after.largest_texture


@pytest.mark.parametrize("harmless", [{"minFilter": 9729}, {"colors": [(90, 90, 90 + step) for step in range(3)]}])
def test_tiles_that_cannot_bleed_visibly_stay_in_the_atlas(b, harmless):
    out = Gltf(meshbake.optimize(floors(b, 256, 30, **harmless).glb()).to_bytes())
    assert (len(list(out.primitives())), passed_through(b, out)) == (1, [])
