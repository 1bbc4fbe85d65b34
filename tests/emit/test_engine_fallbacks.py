"""Instances that a file already has, for engines that read none."""

import pytest
from shapes import box, terrain
from support.bake import Baked
from support.codecs import bake_lossy
from support.scenes import morphed_mesh, pointer
from support.tools import missing, validator_errors

import meshbake

PLACES = [[0, 0, 0], [3, 0, 0]]


def for_godot(b):
    out = Baked(meshbake.optimize(b.glb(), engine="godot", verify=True))
    assert missing() or not validator_errors(out.glb)
    return out, out.named("Field")["children"]


@pytest.mark.parametrize("by_pointer", [False, True])
def test_a_clip_drives_the_weights_of_every_copy(b, by_pointer):
    field = b.node("Field", mesh=morphed_mesh(b, box()))
    b.instances(field, TRANSLATION=PLACES)
    b.channel(pointer(f"/nodes/{field}/weights") if by_pointer else {"node": field, "path": "weights"}, [0, 0, 1, 1], 2)
    out, copies = for_godot(b)
    due = [pointer(f"/nodes/{node}/weights") if by_pointer else {"node": node, "path": "weights"} for node in copies]
    assert [channel["target"] for channel in out["animations"][0]["channels"]] == due


def test_a_mirrored_instance_becomes_a_mirrored_node(b):
    b.instances(b.part("Field", box()), TRANSLATION=PLACES, SCALE=[[1, 1, 1], [-1, 1, 1]])
    out, copies = for_godot(b)
    assert [out["nodes"][node]["scale"] for node in copies] == [[1, 1, 1], [-1, 1, 1]]


def test_data_of_instances_become_extras(b):
    b.instances(b.part("Field", box()), TRANSLATION=PLACES, _ID=[7, 8])
    out, copies = for_godot(b)
    assert [out["nodes"][node]["extras"] for node in copies] == [{"_ID": [7]}, {"_ID": [8]}]


@pytest.mark.parametrize("codec", ["quantize", "draco"])
@pytest.mark.parametrize("engine", ["playcanvas", "three@0.140"])
def test_kept_instances_become_copies_beside_compressed_meshes(b, engine, codec):
    b.instances(b.part("Field", box()), TRANSLATION=PLACES, _COLOR_0=[[1, 0, 0], [0, 1, 0]])
    b.part("Hill", terrain(9, 9), at=[0, 5, 0])
    out = bake_lossy(b, engine=engine, compress=codec, keep=["Field"])
    assert len(out.named("Field")["children"]) == 2
    assert len(out.result.parts.holders) == out.draws == 3
