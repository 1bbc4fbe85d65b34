"""A step between merging and writing is one function in a list."""

from dataclasses import replace

import numpy as np
import pytest
from shapes import terrain
from support.codecs import bake_lossy
from support.partmaps import assert_true_map
from support.reader import Gltf
from support.scenes import BLUE, RED

from meshbake.emit import geometry
from meshbake.emit.batch_passes import BATCH_PASSES
from meshbake.gltf.formats import SHORT, Format
from meshbake.support.arrays import owners


def reverse_faces(batches, context):
    mesh_of_face = owners(batches.pool.index_counts // 3)
    return batches.with_faces_in(np.lexsort([-np.arange(len(mesh_of_face)), mesh_of_face]))


def narrow_normals(batches, context):
    pool = batches.pool
    short = Format(SHORT, "VEC3", normalized=True)
    attributes = pool.attributes | {"NORMAL": short.from_float(pool.floats("NORMAL"))}
    narrowed = replace(pool, layout=pool.layout.with_formats({"NORMAL": short}), attributes=attributes)
    return replace(batches, pool=narrowed)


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


def test_a_pass_can_narrow_a_format(two_batches, monkeypatch):
    monkeypatch.setattr(geometry, "BATCH_PASSES", [*BATCH_PASSES, narrow_normals])
    out = bake_lossy(two_batches, fold=False)
    normals = [out["accessors"][primitive["attributes"]["NORMAL"]] for primitive in out.primitives()]
    assert [accessor["componentType"] for accessor in normals] == [SHORT, SHORT]
    assert out.required == ["KHR_mesh_quantization"]
