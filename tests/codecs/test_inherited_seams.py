"""A compressed input is compressed again unasked, which must not part what met in it."""

import numpy as np
import pytest
from builder import turn
from shapes import terrain
from support.codecs import bake_lossy
from support.measures import furthest, points

SIDE, TILES = 64, 4


@pytest.mark.parametrize("last_tile", ["kept", "blended", "animated"])
def test_no_gap_opens_beside_a_tile_that_does_not_merge(b, last_tile):
    b.use("KHR_mesh_quantization", required=True)
    tile = terrain(3, 3, SIDE / 2)
    tile["POSITION"] = np.rint(tile["POSITION"] * [1, 0, 1]).astype("i1")
    floor = b.node("Floor", at=[0.1, 0.2, 0.3], rotation=turn(0.4), scale=[0.07] * 3)
    for i in range(TILES - 1):
        b.part(f"Tile{i}", tile, parent=floor, at=[SIDE * i, 0, 0])
    material = b.material("Glass", alphaMode="BLEND") if last_tile == "blended" else None
    last = b.part("Last", tile, material, parent=floor, at=[SIDE * (TILES - 1), 0, 0])
    if last_tile == "animated":
        b.animate(last, "scale", [[1, 1, 1], [1, 2, 1]])
    out = bake_lossy(b, keep=["Last"] if last_tile == "kept" else [])
    assert out.draws == 2
    assert furthest(points(out), points(b)) < 5e-7 * 0.07 * SIDE * TILES
