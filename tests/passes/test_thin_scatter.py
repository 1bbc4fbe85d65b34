"""--thin takes an even share of what is marked as scatter."""

import numpy as np
import pytest
from builder import Builder
from shapes import box, quad
from support.codecs import bake_lossy
from support.measures import drawn_names, points


def meadow(marked, instanced):
    b = Builder()
    places = np.argwhere(np.ones((20, 1, 20)))
    field = b.node("Meadow", **{"extras": {"meshbakeScatter": True}} if marked else {})
    if instanced:
        b.instances(b.part("Grass", quad(0.2, 0.2), parent=field), TRANSLATION=places)
    else:
        mesh = b.mesh(b.primitive(quad(0.2, 0.2)))
        for place in places:
            b.node("Grass", field, place, mesh=mesh)
    b.part("Sun", box(), at=[0, 50, 0])
    return b


@pytest.mark.parametrize(("marked", "instanced"), [(True, False), (False, False), (True, True)])
def test_scatter_thins_evenly_and_each_share_is_a_subset_of_the_next(marked, instanced):
    larger = {(x, z) for x in range(20) for z in range(20)}
    for share in (0.7, 0.4, 0.25):
        out = bake_lossy(meadow(marked, instanced), thin=share, scatter=[] if marked else "Meadow")
        tufts = {(round(x), round(z)) for x, y, z in points(out) if y < 1}
        assert tufts < larger and "Sun" in drawn_names(out)
        plots = np.histogram2d(*np.transpose(list(tufts)), bins=4, range=[[0, 20]] * 2)[0]
        assert np.abs(plots - 25 * share).max() <= 3
        larger = tufts
