"""The top-down view under the map of a page."""

import numpy as np
import pytest
from builder import turn
from shapes import polygon
from support.scenes import crates

from meshbake.auditing.bounds import focus_bounds
from meshbake.auditing.counts import DrawnParts
from meshbake.gltf.read import read
from meshbake.report.page import rasterize as raster
from meshbake.scene.graph import Graph

TEN_WIDE = np.array([[-5.0, 0, -5], [5, 1, 5]])


def drawn(b):
    return DrawnParts(Graph(read(b.glb())))


def floor(side=2):
    return polygon(np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]) * side / 2)


def test_the_map_shows_what_is_highest_where_it_is(b):
    b.part("Roof", floor(2), at=(3, 1, -2))
    b.part("Ground", floor(8))
    b.part("Ramp", floor(2), at=(-2, 0, 2), rotation=turn(0.5, (0, 0, 1)))
    seen = raster.rasterize(drawn(b), TEN_WIDE, 100).row
    expected = np.full((100, 100), -1)
    # Half the ramp is buried.
    expected[10:90, 10:90] = 1
    expected[20:40, 70:90] = 0
    expected[60:80, 30:39] = 2
    assert np.array_equal(seen, expected)


@pytest.mark.parametrize(
    ("placement", "double_sided", "shows"),
    [
        ({"rotation": turn(np.pi, (1, 0, 0))}, False, False),
        ({"rotation": turn(np.pi, (1, 0, 0))}, True, True),
        ({"scale": (-1, 1, 1)}, False, True),
    ],
)
def test_the_map_culls_back_faces_as_an_engine_does(b, placement, double_sided, shows):
    b.part("Ceiling", floor(), b.material("Paint", doubleSided=double_sided), **placement)
    assert (raster.rasterize(drawn(b), TEN_WIDE, 100).row[50, 50] == 0) == shows


def test_the_map_places_each_instance(b):
    b.instances(b.part("Tile", floor(), at=(0, 0, 3)), TRANSLATION=[(-3, 0, 0), (3, 0, 0)])
    assert raster.rasterize(drawn(b), TEN_WIDE, 100).row[80, [20, 50, 80]].tolist() == [0, -1, 0]


def test_many_layers_make_a_coarser_map_and_not_a_long_wait(b, monkeypatch):
    monkeypatch.setattr(raster, "MOST_PIXELS", 100_000)
    for number in range(50):
        b.part("Storey", floor(10), at=(0, number / 50, 0))
    seen = raster.rasterize(drawn(b), TEN_WIDE, 100).row
    assert len(seen) < 100 and np.all(seen == 49)


def test_a_far_horizon_does_not_shrink_the_town(b):
    crates(b, count=40)
    town = focus_bounds(drawn(b))
    b.part("Sea", floor(100_000))
    low, high = focus_bounds(drawn(b))
    assert np.all(low <= town[0]) and np.all(high >= town[1]) and (high - low).max() < 2 * np.ptp(town, axis=0).max()
