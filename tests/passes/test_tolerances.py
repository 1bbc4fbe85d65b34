"""The grid that is chosen for a scene keeps close faces apart, and what meets together."""

import tracemalloc

import numpy as np
import pytest
from builder import turn
from shapes import polygon, quad, terrain
from support.codecs import bake_lossy
from support.measures import furthest, points
from support.scenes import BLUE, RED

import meshbake

QUANTIZATION = "KHR_mesh_quantization"
SIDE = 64
TILES = 4
every_codec = pytest.mark.parametrize("codec", ["quantize", "meshopt", "draco"])


def ground(size, height=0):
    return polygon(np.array([[-1, 0, 1], [1, 0, 1], [1, 0, -1], [-1, 0, -1]]) * size / 2 + [0, height, 0])


@every_codec
def test_layers_closer_than_a_step_stay_apart(b, codec):
    b.part("Floor", ground(100, 0.0005), b.material("Floor", BLUE))
    b.part("Rug", ground(30, 0.0025), b.material("Rug", RED), at=[5, 0, 0])
    assert len(np.unique(points(bake_lossy(b, compress=codec))[:, 1])) == 2


def test_the_search_for_layers_on_a_tiled_floor_takes_little_memory(b):
    tile = b.mesh(b.primitive(quad()))
    for i in range(1000):
        b.node("Tile", at=[i % 40, i // 40, 0], mesh=tile)
    tracemalloc.start()
    try:
        meshbake.optimize(b.glb(), compress="quantize")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 200e6


def test_layers_stay_apart_under_the_codec_of_the_input(b):
    b.use(QUANTIZATION, required=True)
    for size, height in ((10_000, 0.0005), (3000, 0.0025)):
        shape = ground(size) | {"POSITION": ground(size)["POSITION"].astype("i2")}
        b.part("Layer", shape, at=[size / 1000, height, 0], scale=[0.01] * 3)
    assert len(np.unique(points(bake_lossy(b))[:, 1])) == 2


@every_codec
def test_a_face_that_is_flush_with_a_kept_mesh_stays_exact(b, codec):
    b.part("Floor", ground(100, 0.1234), b.material("Floor", BLUE))
    b.part("Hatch", ground(30, 0.1234), b.material("Hatch", RED), at=[5, 0, 0])
    assert np.ptp(points(bake_lossy(b, compress=codec, keep="Hatch"))[:, 1]) < 1e-6


@pytest.mark.parametrize("last_tile", ["kept", "blended", "animated"])
def test_no_gap_opens_beside_a_tile_that_does_not_merge(b, last_tile):
    """A compressed input is compressed again unasked, which must not part what met in it."""
    b.use(QUANTIZATION, required=True)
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
