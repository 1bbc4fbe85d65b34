"""Lite materials leave variants whole."""

import numpy as np
from shapes import quad
from support.reader import Gltf
from support.scenes import pixels

import meshbake


def test_the_normal_map_of_a_variant_keeps_its_tangents(b):
    b.part("Sofa", quad() | {"TANGENT": np.tile([1.0, 0, 0, 1], (4, 1))}, b.material("Plain"))
    velvet = b.material("Velvet", normalTexture={"index": b.texture(pixels(1))})
    mappings = [{"material": velvet, "variants": [0]}]
    b.doc["meshes"][0]["primitives"][0]["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
    b.doc["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "Velvet"}]}}
    b.use("KHR_materials_variants")
    (primitive,) = Gltf(meshbake.optimize(b.glb(), lite_materials=True, verify=True).to_bytes()).primitives()
    assert "TANGENT" in primitive["attributes"]
