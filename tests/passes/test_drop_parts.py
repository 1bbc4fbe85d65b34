"""--drop, --level and --drop-smaller each take what they say, and no more."""

import pytest
from builder import turn
from shapes import box, terrain
from support.codecs import bake_lossy
from support.editing import Edited, differences
from support.measures import drawn_names
from support.scenes import crates, morphed_mesh, pointer, skinned

import meshbake


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("Shed", {"Crate1", "Knob"}),
        ("Crate*", {"Crate1", "Knob"}),
        ("Crate[01]", {"Crate1", "Knob", "Crate2"}),
        ("*", {"Crate1"}),
        ("Crate1", {"Crate0", "Crate2"}),
        ("Shed/Crate1", {"Crate0", "Crate2"}),
    ],
)
def test_a_kept_node_is_dropped_only_by_its_own_name(b, pattern, left):
    b.part("Knob", box(), parent=crates(b, parent=b.node("Shed"))[1])
    out = bake_lossy(b, keep="Crate1", drop=pattern)
    assert (drawn_names(out), out.taken) == (left, {"drop": 4 - len(left)})
    assert out.path("Crate1") == "Shed/Crate1"


def test_verify_misses_a_kept_node_even_where_parts_may_be_dropped(b):
    crates(b)
    edited = Edited(bake_lossy(b, keep="Crate1", drop="Crate0").glb)
    edited.named("Crate1")["name"] = "Other"
    assert "the node is missing" in differences(b, edited)


@pytest.mark.parametrize("by_pointer", [False, True])
def test_a_dropped_character_leaves_its_clip_with_nothing_dangling(b, by_pointer):
    skinned(b, terrain(9, 9))
    face = b.node("Face", mesh=morphed_mesh(b, terrain(9, 9)))
    target = pointer(f"/nodes/{face}/weights") if by_pointer else {"node": face, "path": "weights"}
    b.channel(target, [0, 0, 1, 1], keys=2)
    out = bake_lossy(b, drop=["Face", "Body"])
    assert (out.draws, out.names("animations")) == (0, ["Work"])
    targets = [channel["target"] for channel in out["animations"][0]["channels"]]
    assert targets == [{"node": out.names().index("BodyKnee"), "path": "rotation"}, {"path": "weights"}]


@pytest.mark.parametrize(("level", "count"), [("basic", 1), ("low", 1), ("medium", 4), ("high", 4), ("ultra", 5)])
def test_a_node_appears_from_its_level_on(b, level, count):
    b.part("Floor", box())
    crates(b, parent=b.node("Clutter", extras={"meshbakeLevel": "medium"}))
    b.part("Dust", box(), extras={"meshbakeLevel": "ultra"})
    out = bake_lossy(b, level=level)
    assert (len(drawn_names(out)), out.draws) == (count, 1)


def test_a_misspelt_level_names_its_place(b):
    b.part("Dust", box(), extras={"meshbakeLevel": "High"})
    with pytest.raises(meshbake.MeshbakeError, match=r"nodes\[0\].extras.meshbakeLevel.*basic, low"):
        meshbake.optimize(b.glb(), level="low")


def test_only_small_static_parts_are_dropped_by_size(b):
    b.part("Boulder", box(0.01, 0.01, 0.01), scale=[100] * 3)
    b.part("Pebble", box(9, 9, 9), scale=[0.01] * 3)
    b.part("Key", box(0.1, 0.1, 0.1))
    b.animate(b.part("Fly", box(0.1, 0.1, 0.1)), "rotation", [turn(0), turn(1)])
    assert drawn_names(bake_lossy(b, drop_smaller=0.2, keep="Key")) == {"Boulder", "Key", "Fly"}
