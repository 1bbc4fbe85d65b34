"""Verify holds each grouped part to the name and the value that its node had."""

import re

import numpy as np
import pytest
from shapes import box, terrain
from support.editing import Edited, differences
from support.scenes import RED

import meshbake

GROUPS = {"group": ["toon*"], "group_data": ["solid"]}


@pytest.fixture(params=[{}, {"simplify": 0.05}], ids=["exact", "simplified"])
def lossy(request):
    return request.param


@pytest.fixture
def level(b, lossy):
    stone = b.material("Stone", RED)
    kinds = {"toonRed": {}, "toonBlue": {}, "Rubble": {}, "Wall": {"solid": True}, "Mist": {"solid": False}}
    for x, (stem, extras) in enumerate(kinds.items()):
        for z in range(2):
            b.part(f"{stem}.00{z}", terrain(8, 8) if lossy else box(), stone, at=[3 * x, 0, 3 * z], extras=extras)
    return b.glb()


def solid(baked):
    return next(node for node in baked.doc["nodes"] if node.get("extras") == {"solid": True})


def plain(baked):
    return next(node for node in baked.doc["nodes"] if node["name"].startswith("batch") and "extras" not in node)


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda baked: None, "^$"),
        (lambda baked: baked.named("toonRed").update(name="batch_9"), 'group was "toonRed" and is ""'),
        (lambda baked: baked.named("toonRed").update(name="toonBlue_1"), 'group was "toonRed" and is "toonBlue"'),
        (lambda baked: plain(baked).update(name="toonRed.007"), 'group was "" and is "toonRed"'),
        (lambda baked: solid(baked).pop("extras"), "extras.solid was .true"),
        (lambda baked: solid(baked).update(extras={"solid": 1}), "extras.solid was .true"),
        (lambda baked: plain(baked).update(extras={"solid": True}), 'extras.solid was ""'),
        (lambda baked: baked.named("Stone", "materials").pop("name"), "material was .Stone"),
        (lambda baked: baked.instances(0, TRANSLATION=np.zeros((1, 3))), "was .(toon|true|false)"),
    ],
)
def test_a_spoiled_batch_is_caught(level, lossy, spoil, expected):
    baked = Edited(meshbake.optimize(level, **GROUPS, **lossy).to_bytes())
    spoil(baked)
    found = differences(level, baked)
    assert bool(found) == (expected != "^$")
    assert lossy or re.search(expected, found)


def test_members_that_merged_with_other_nodes_are_caught(level, lossy):
    baked = Edited(meshbake.optimize(level, drop_data=["solid"], **lossy).to_bytes())
    baked.doc["nodes"][0]["name"] = "toonRed"
    baked.doc["asset"]["extras"]["meshbake"]["options"]["group"] = ["toon*"]
    found = differences(level, baked)
    assert "toonBlue.000" in found
    assert "Rubble.000" in found


def test_a_batch_of_two_numbered_names_that_have_copies_is_caught(b):
    for x, name in enumerate(["team_1", "team_2", "team_1.001", "team_2.001"]):
        b.part(name, box(), at=[3 * x, 0, 0])
    baked = Edited(meshbake.optimize(b.glb(), keep=["team_?.001"]).to_bytes())
    baked.named("batch_0")["name"] = "team_1"
    baked.doc["asset"]["extras"]["meshbake"]["options"]["group"] = ["team*"]
    assert 'group was "team_2" and is "team_1"' in differences(b.glb(), baked)
