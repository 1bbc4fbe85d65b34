"""What no picture shows, but loaders and games go by: listed extensions, bounds, names and indices."""

import pytest
from builder import Builder
from shapes import box, quad, terrain
from support.editing import Edited, differences
from support.scenes import BLUE, RED, crates, grove, heavy_mesh, morphed_mesh, noisy
from support.verifying import accepted_bake

import meshbake


def respelled(glb, old, new):
    """Changes the JSON of a compressed file, which `Edited` cannot write."""
    assert old in glb and len(new) <= len(old)
    return glb.replace(old, new.ljust(len(old)), 1)


@pytest.mark.parametrize("names", [["frown", "smile"], ["smile"], None])
def test_the_names_of_morph_targets(b, names):
    b.node("Face", mesh=morphed_mesh(b, terrain(3, 3)))
    baked = accepted_bake(b)
    baked.doc["meshes"][baked.named("Face")["mesh"]]["extras"] = {"targetNames": names} if names else {}
    assert "'Face' (nodes[0]): morph target names was" in differences(b, baked)


@pytest.mark.parametrize("morph", [False, True])
@pytest.mark.parametrize(
    "bounds", [{"min": [90, 90, 90], "max": [91, 91, 91]}, {"max": [1e3, 1e3, 1e3]}, {"max": [0, 0, 0]}, {"min": []}]
)
def test_stated_bounds(b, bounds, morph):
    b.node("Face", mesh=morphed_mesh(b, terrain(3, 3)))
    baked = accepted_bake(b)
    part = baked.part_of(baked.named("Face"))
    baked.doc["accessors"][(part["targets"][1] if morph else part["attributes"])["POSITION"]] |= bounds
    assert "min and max are" in differences(b, baked)
    assert differences(baked, baked) == ""


def test_the_bounds_that_a_draco_file_states(b):
    b.part("Crate", box(4, 4, 4))
    glb = meshbake.optimize(b.glb(), compress="draco").to_bytes()
    assert differences(b, glb) == ""
    assert "min and max are" in differences(b, respelled(glb, b'"max":[2', b'"max":[0'))


@pytest.fixture(scope="module")
def extended():
    b = Builder()
    grove(b, heavy_mesh(b))
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(noisy(1)), extensions={"KHR_materials_unlit": {}}))
    b.use("KHR_materials_unlit", required=True)
    b.use("ACME_marker")
    return b, accepted_bake(b, texture_format="webp", compress="quantize").glb()


@pytest.mark.parametrize("listing", ["extensionsUsed", "extensionsRequired"])
@pytest.mark.parametrize(
    "name", ["EXT_mesh_gpu_instancing", "EXT_texture_webp", "KHR_mesh_quantization", "KHR_materials_unlit"]
)
def test_an_extension_that_is_no_longer_listed(extended, listing, name):
    baked = Edited(extended[1])
    baked.doc[listing].remove(name)
    found = differences(extended[0], baked)
    assert name in found and listing in found


def test_an_extension_that_speaks_by_being_listed(extended):
    baked = Edited(extended[1])
    baked.doc["extensionsUsed"].remove("ACME_marker")
    assert "ACME_marker is no longer in extensionsUsed" in differences(extended[0], baked)


def test_a_decoder_that_is_asked_for_in_vain(extended):
    baked = Edited(extended[1])
    baked.use("KHR_draco_mesh_compression")
    assert "KHR_draco_mesh_compression is asked of the loader" in differences(extended[0], baked)


@pytest.mark.parametrize("codec", ["draco", "meshopt"])
@pytest.mark.parametrize("listing", [b"extensionsUsed", b"extensionsRequired"])
def test_a_codec_that_is_not_listed(b, codec, listing):
    b.node("Hill", mesh=heavy_mesh(b))
    glb = meshbake.optimize(b.glb(), compress=codec).to_bytes()
    assert listing.decode() in differences(b, respelled(glb, listing, listing.upper()))


def yard(node="Wall", mesh="Shape", material="Brick"):
    b = Builder()
    crates(b, b.material("Wood", RED))
    b.node(node, mesh=b.mesh(b.primitive(box(), b.material(material, BLUE)), name=mesh))
    return b


@pytest.mark.parametrize(
    "names",
    [
        {"node": "Wall-col.001"},
        {"node": "wall_ConvColOnly_02"},
        {"node": "Front-wheel.003"},
        {"mesh": "Shape-convcol.001"},
        {"material": "Wire-alpha.001"},
        {"material": "Grass-vcol"},
    ],
    ids=str,
)
def test_a_name_that_godot_acts_on_is_merged_away(names):
    accepted_bake(yard(**names))
    assert differences(yard(**names), accepted_bake(yard()))


def test_a_name_that_counts_only_in_a_bake_for_godot():
    assert differences(yard("cart_wheel"), accepted_bake(yard())) == ""
    accepted_bake(yard("cart_wheel"), engine="godot")
    assert "'cart_wheel'" in differences(yard("cart_wheel"), accepted_bake(yard(), engine="godot"))


def behaviour(template, **values):
    node = {"configuration": {"pointer": {"value": [template]}}, "values": values}
    return {"KHR_interactivity": {"graphs": [{"nodes": [node]}]}}


def extended_yard(extensions):
    b = yard()
    b.doc |= b.declared({"extensions": extensions})
    return b


POINTING = {
    "pointer": behaviour("/nodes/3/translation"),
    "template": behaviour("/nodes/{which}/translation", which={"value": [3]}),
    "open template": behaviour("/nodes/{which}/translation", which={"node": 0}),
    "material pointer": behaviour("/materials/1/emissiveFactor"),
    "spring": {"VRMC_springBone": {"springs": [{"joints": [{"node": 3}]}]}},
    "expression": {"VRM": {"blendShapeMaster": {"blendShapeGroups": [{"binds": [{"mesh": 3}]}]}}},
    "looks": {"VRM": {"materialProperties": [{}, {}]}},
    "number": {"ACME_doors": {"opens": 3}},
    "name": {"ACME_doors": {"opens": "Wall"}},
    "material name": {"ACME_paint": {"Brick": True}},
    "unknown pointer": {"ACME_doors": {"opens": "/nodes/3/rotation"}},
}


@pytest.mark.parametrize("name", POINTING)
def test_what_an_extension_points_at_is_merged_away(name):
    source = extended_yard(POINTING[name])
    accepted_bake(source)
    careless = accepted_bake(extended_yard({key: {} for key in POINTING[name]}))
    careless.doc["extensions"] = POINTING[name]
    assert differences(source, careless)
    accepted_bake(source, drop_data=list(POINTING[name]))


def test_what_an_extension_points_at_changes_its_index():
    source = extended_yard({"ACME_doors": {"opens": "/nodes/3/rotation", "with": ["/meshes/3", "/materials/1"]}})
    good = accepted_bake(source).glb()

    baked = Edited(good)
    nodes = baked.doc["nodes"]
    nodes[2], nodes[3] = nodes[3], nodes[2]
    assert "index was 3 and is 2" in differences(source, baked)

    baked = Edited(good)
    baked.named("Wall")["mesh"] = baked.add("meshes", baked.doc["meshes"][3])
    assert "mesh index was 3" in differences(source, baked)

    baked = Edited(good)
    baked.part_of(baked.named("Wall"))["material"] = baked.add("materials", baked.doc["materials"][1])
    assert "index of a material that an extension points at" in differences(source, baked)


def test_a_number_that_only_an_added_material_has_points_at_nothing():
    accepted_bake(extended_yard({"ACME_counts": {"all": [2, 4, 5]}}))


def test_all_below_the_root_of_a_spring_swings():
    def hair(spring):
        b = Builder()
        crates(b, parent=b.node("Hair"))
        b.doc |= b.declared({"extensions": {"VRM": spring}})
        return b

    source = hair({"secondaryAnimation": {"boneGroups": [{"bones": [0]}]}})
    accepted_bake(source)
    careless = accepted_bake(hair({"secondaryAnimation": {"boneGroups": [{"center": 0}]}}))
    careless.doc["extensions"] = source.doc["extensions"]
    assert "'Crate1'" in differences(source, careless)
