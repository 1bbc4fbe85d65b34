"""A step between merging and writing is one function in a list."""

from dataclasses import replace

import numpy as np
import pytest
from shapes import terrain
from support.codecs import bake_lossy
from support.partmaps import assert_true_map
from support.reader import Gltf
from support.scenes import BLUE, RED

from meshbake.codecs.codec import StoredAttribute
from meshbake.emit import geometry
from meshbake.emit.batch_passes import BATCH_PASSES
from meshbake.emit.batches import with_attributes
from meshbake.gltf.formats import SHORT, Format
from meshbake.support.arrays import owners


def reverse_faces(batches, context):
    mesh_of_face = owners(batches.pool.index_counts // 3)
    return batches.with_faces_in(np.lexsort([-np.arange(len(mesh_of_face)), mesh_of_face]))


def short_normals(batches, context):
    short = Format(SHORT, "VEC3", normalized=True)
    normals = StoredAttribute(short.from_float(batches.pool.floats("NORMAL")), short)
    return replace(batches, pool=with_attributes(batches.pool, {"NORMAL": normals}))


@pytest.fixture
def two_batches(b):
    """Of one layout, so that they share a pool. Each has three hills."""
    materials = [b.material("Red", RED), b.material("Blue", BLUE)]
    for i in range(6):
        b.part(f"Hill{i}", terrain(6 + i, 6), materials[i % 2], at=[20 * i, 0, 0])
    return b


@pytest.mark.parametrize("codec", ["none", "meshopt", "draco"])
def test_the_part_map_follows_a_pass_that_reorders_faces(two_batches, monkeypatch, codec):
    before = bake_lossy(two_batches, compress=codec, fold=False)
    monkeypatch.setattr(geometry, "BATCH_PASSES", [*BATCH_PASSES, reverse_faces])
    out = bake_lossy(two_batches, compress=codec, fold=False)
    assert out.draws == 2
    for old, new in zip(before.result.parts.holders, out.result.parts.holders, strict=True):
        assert [part for *_, part in new.ranges] == [part for *_, part in reversed(old.ranges)]
    assert_true_map(Gltf(two_batches.glb()), out, tolerance=0.02)


@pytest.mark.parametrize("codec", ["none", "meshopt"])
def test_a_pass_can_change_a_format(two_batches, monkeypatch, codec):
    monkeypatch.setattr(geometry, "BATCH_PASSES", [*BATCH_PASSES, short_normals])
    out = bake_lossy(two_batches, compress=codec, fold=False)
    normals = [out["accessors"][primitive["attributes"]["NORMAL"]] for primitive in out.primitives()]
    assert [accessor["componentType"] for accessor in normals] == [SHORT, SHORT]
    assert "KHR_mesh_quantization" in out.required
