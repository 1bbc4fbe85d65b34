"""Morph targets that move few vertices stay small, whatever the width of the indices."""

import numpy as np
import pytest
from builder import INDICES, Builder
from shapes import terrain
from support.bake import bake
from support.codecs import bake_lossy
from support.reader import Gltf

import meshbake

TARGETS = 20


def face(width, over_zeros=False):
    b = Builder()
    shape = terrain(40, 40)
    count = len(shape["POSITION"])
    base = {"bufferView": b.view(bytes(12 * count), byteStride=12)} if over_zeros else {}
    moves = np.full((5, 3), 0.25, "f4")
    targets = []
    for target in range(TARGETS):
        places = {"bufferView": b.view((70 * target + np.arange(5)).astype("u2").tobytes()), "componentType": 5123}
        sparse = {"count": 5, "indices": places, "values": {"bufferView": b.view(moves.tobytes())}}
        accessor = {"componentType": 5126, "type": "VEC3", "count": count, "min": [0] * 3, "max": [0.25] * 3}
        targets.append({"POSITION": b.add("accessors", accessor | base | {"sparse": sparse})})
    indices = b.accessor(shape.pop("indices").astype(width).ravel(), INDICES)
    b.node("Face", mesh=b.mesh(b.primitive(shape, targets=targets, indices=indices), weights=[0.5] * TARGETS))
    return b


@pytest.mark.parametrize("codec", ["none", "quantize", "meshopt", "draco"])
def test_the_width_of_the_indices_changes_nothing(codec):
    wide, narrow = (meshbake.optimize(face(width).glb(), compress=codec).to_bytes() for width in ("u4", "u2"))
    assert wide == narrow


@pytest.mark.parametrize("options", [{}, {"max_vertices": 1000}, {"max_vertices": 1000, "compress": "meshopt"}])
@pytest.mark.parametrize("over_zeros", [False, True])
def test_sparse_targets_stay_sparse(options, over_zeros):
    b = face("u4", over_zeros)
    out = (bake_lossy if "compress" in options else bake)(b, **options)
    moved = [target["POSITION"] for primitive in out.primitives() for target in primitive["targets"]]
    assert not any("bufferView" in out["accessors"][index] for index in moved)
    assert len(out.glb) < len(b.glb())


def test_indices_are_narrowed_beside_an_unknown_extension():
    b = face("u4")
    b.doc["extensions"] = {"ACME_thing": {}}
    b.use("ACME_thing")
    out = bake(b)
    (primitive,) = out.primitives()
    assert out.stored(primitive["indices"]).dtype == np.uint16
    assert primitive == Gltf(b.glb()).primitives()[0]
