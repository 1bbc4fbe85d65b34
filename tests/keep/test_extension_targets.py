"""What an extension points at stays as it was, and the rest still merges."""

import numpy as np
import pytest
from shapes import box, quad
from support.bake import bake
from support.codecs import bake_lossy
from support.reader import Gltf
from support.scenes import RED, crates, morphed_mesh, row

import meshbake

ACME = "ACME_thing"


def extend(b, name, content):
    b.doc.setdefault("extensions", {})[name] = content
    b.use(name)


def yard(b, name, content):
    """Node, mesh and material N belong together, and the materials are equal."""
    for node in row(b, *(b.material(f"Paint{i}", RED) for i in range(6))):
        b.doc["meshes"][node]["name"] = f"Shape{node}"
    extend(b, name, content)
    return b


def whole_nodes(b, out):
    """The nodes that still hold their own mesh in its slot, with its material."""
    return [
        index
        for index, node in enumerate(b.doc["nodes"])
        if "mesh" in node
        and out["nodes"][index].get("mesh") == node["mesh"]
        and out["meshes"][node["mesh"]] == b.doc["meshes"][node["mesh"]]
    ]


def drawn_materials(out):
    nodes = [node for node in out["nodes"] if "mesh" in node]
    return {primitive["material"] for node in nodes for primitive in out.primitives(node)}


@pytest.mark.parametrize("track", ["{}.position", "{}.material.opacity", "Yard/{}.scale[x]", "Rig.bones[{}].scale"])
def test_a_three_js_track_names_its_node(b, track):
    yard(b, ACME, {"track": track.format("Lid")})
    b.doc["nodes"][3]["name"] = "Lid"
    assert whole_nodes(b, Gltf(meshbake.optimize(b.glb(), verify=True).to_bytes())) == [3]


def graph(*nodes, **more):
    """Its own numbers would mean the first nodes, if they were taken for references."""
    start = {"declaration": 0, "flows": {"out": {"node": 1}}}
    declarations = [{"op": "event/onStart"}, {"op": "pointer/set"}]
    return {"graph": 0, "graphs": [{"declarations": declarations, "nodes": [start, *nodes], **more}]}


def setting(pointer, **inputs):
    return {"declaration": 1, "configuration": {"pointer": {"value": [pointer]}}, "values": inputs}


def expression(**binds):
    return {"specVersion": "1.0", "expressions": {"preset": {"happy": binds}}}


@pytest.mark.parametrize(
    ("name", "content", "kept"),
    [
        ("KHR_interactivity", graph(setting("/nodes/3/translation")), [3]),
        ("KHR_interactivity", graph(setting("/meshes/3/weights")), [3]),
        ("KHR_interactivity", graph(setting("/nodes/[id]/scale", id={"type": 0, "value": [4]})), [4]),
        ("KHR_interactivity", graph(setting("/nodes/{id}/scale", id={"type": 0, "value": ["/nodes/4"]})), [4]),
        ("KHR_interactivity", graph(setting("/nodes/{id}/scale", id={"node": 0})), [0, 1, 2, 3, 4, 5]),
        ("KHR_interactivity", graph({"declaration": 1, "configuration": {"nodeIndex": {"value": [2]}}}), [2]),
        ("KHR_interactivity", graph(variables=[{"type": 0, "value": ["/nodes/5"]}]), [5]),
        ("VRMC_springBone", {"springs": [{"joints": [{"node": 3, "stiffness": 1}], "colliderGroups": [0]}]}, [3]),
        ("VRMC_vrm", {"humanoid": {"humanBones": {"head": {"node": 2}}}}, [2]),
        ("VRMC_vrm", {"extensions": {ACME: {"lifts": 4}}}, [4]),
        ("VRM", {"firstPerson": {"firstPersonBone": -1, "meshAnnotations": [{"mesh": 4}]}}, [4]),
        (ACME, {"lifts": [{"cabin": 3, "speed": 1.5, "on": True, "floors": 99}]}, [3]),
        (ACME, {"cabin": 3.0}, [3]),
        (ACME, {"4": {"locked": True}}, [4]),
        (ACME, {"opens": "Part0_2"}, [2]),
        (ACME, {"Shape2": "wobbles"}, [2]),
        (ACME, {"drives": "/nodes/5/rotation"}, [5]),
        (ACME, {"id": "73e5f204-271a"}, []),
        ("EXT_structural_metadata", {"propertyTables": [{"count": 2, "properties": {"id": {"values": 0}}}]}, []),
    ],
)
def test_the_nodes_that_an_extension_points_at_keep_their_meshes(b, name, content, kept):
    out = bake(yard(b, name, content))
    assert whole_nodes(b, out) == kept
    assert out.draws == min(len(kept) + 1, 6)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("KHR_interactivity", graph(setting("/materials/4/pbrMetallicRoughness/baseColorFactor"))),
        ("VRMC_vrm", expression(materialColorBinds=[{"material": 4, "targetValue": [1, 0, 0, 1]}])),
        ("VRM", {"blendShapeMaster": {"blendShapeGroups": [{"materialValues": [{"materialName": "Paint4"}]}]}}),
        (ACME, {"glows": "Paint4"}),
    ],
)
def test_a_material_that_an_extension_points_at_joins_no_equal_one(b, name, content):
    out = bake(yard(b, name, content))
    assert drawn_materials(out) == {0, 4}
    assert out["materials"][4] == b.doc["materials"][4]


def test_materials_that_differ_only_inside_vrm_stay_two(b):
    row(b, b.material("Skin"), b.material("Face"))
    looks = [{"shader": "VRM/MToon", "vectorProperties": {"_ShadeColor": [red, 0, 0, 1]}} for red in (0.2, 0.9)]
    extend(b, "VRM", {"materialProperties": looks})
    assert drawn_materials(bake(b)) == {0, 1}


@pytest.mark.parametrize("options", [{}, {"max_vertices": 12}, {"compress": "meshopt"}])
def test_the_mesh_of_a_vrm_expression_keeps_its_index(b, options):
    crates(b)
    mesh = morphed_mesh(b, box())
    indices = b.doc["meshes"][mesh]["primitives"][0]
    indices["indices"] = b.accessor(box()["indices"].astype(np.uint32).ravel())
    face = b.node("Face", mesh=mesh)
    extend(b, "VRM", {"blendShapeMaster": {"blendShapeGroups": [{"binds": [{"mesh": mesh, "index": 0}]}]}})
    assert (bake_lossy if "compress" in options else bake)(b, **options)["nodes"][face]["mesh"] == mesh


def test_every_bone_of_a_vrm_0_spring_moves_its_own_mesh(b):
    root = b.part("Tail", box())
    middle = b.part("Middle", box(), parent=root, at=[0, -1, 0])
    tip = b.part("Tip", box(), parent=middle, at=[0, -1, 0])
    crates(b)
    extend(b, "VRM", {"secondaryAnimation": {"boneGroups": [{"bones": [root], "center": -1}]}})
    assert whole_nodes(b, bake(b, moved=["Middle"])) == [root, middle, tip]


def test_parts_below_a_moved_group_merge_on_it(b):
    crates(b)
    door = b.node("Door")
    crates(b, parent=door, name="Plank")
    extend(b, "KHR_interactivity", graph(setting(f"/nodes/{door}/rotation")))
    assert bake(b, moved=["Door"]).draws == 2


def test_a_constraint_keeps_its_source(b):
    crates(b, count=4)
    b.part("Twist", quad(), extensions={"VRMC_node_constraint": {"constraint": {"roll": {"source": 2, "weight": 1}}}})
    assert whole_nodes(b, bake(b)) == [2, 4]


def test_dropping_the_extension_lets_all_merge(b):
    plain = Gltf(yard(b, ACME, {"cabin": 3}).glb())
    out = bake(b, drop_data=ACME)
    assert (len(plain["nodes"]), len(out["nodes"]), out.draws) == (6, 1, 1)


@pytest.mark.parametrize(("content", "reason"), [({"cabin": 3}, "game_data"), ({"glows": "Paint4"}, "material")])
def test_the_audit_says_how_to_lift_it(b, content, reason):
    extend(b, "ACME_author", {"id": "someone"})
    report = bake(yard(b, ACME, content)).report
    (holdout,) = [each for each in report.reasons if each.reason == reason]
    assert f"--drop-data {ACME}" in holdout.remedy
    assert "1 material that it may mean" in report.warnings[0]
    assert report.warnings[0].endswith(f"--drop-data {ACME}")
    assert bake(b, drop_data=ACME).draws == 1
