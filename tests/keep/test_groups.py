"""Nodes that follow a convention merge with each other, and their batch bears the name or the value."""

import re

import numpy as np
import pytest
from builder import turn
from shapes import box, terrain
from support.bake import Baked, bake
from support.scenes import BLUE, RED, heavy_mesh, pixels

import meshbake


def row(b, names, material=None, **more):
    return [b.part(name, box(), material, at=[2 * len(b.doc.get("nodes", ())), 0, 0], **more) for name in names]


def copies(stem, count=3):
    return [f"{stem}.{number:03}" for number in range(1, count + 1)]


def drawn(out):
    return sorted(node["name"] for node in out["nodes"] if "mesh" in node)


def parts_by_holder(out):
    parts = out.result.parts
    return {holder.name: {parts.parts[part].name for *_, part in holder.ranges} for holder in parts.holders}


@pytest.fixture
def in_game(b, tmp_path):
    def bake_with(code, **options):
        (tmp_path / "package.json").write_text("{}")
        (tmp_path / "game.js").write_text(code)
        return Baked(meshbake.optimize(b.save(tmp_path / "level.glb"), verify=True, **options))

    return bake_with


def test_a_batch_holds_the_nodes_of_one_name(b):
    row(b, [*copies("toonRed"), "toonBlue", "toonBlue_7", "toonBlue8", *copies("Rubble")])
    out = bake(b, group=["toon*"])
    assert parts_by_holder(out) == {
        "toonRed": set(copies("toonRed")),
        "toonBlue": {"toonBlue", "toonBlue_7", "toonBlue8"},
        "batch_0": set(copies("Rubble")),
    }
    assert {reason.reason: reason.draws for reason in out.report.reasons} == {"group": 2, "material": 1}


def test_a_number_is_part_of_a_name_that_has_copies(b):
    row(b, ["team_1", "team_1.001", "team_2", *copies("team_2", 2)])
    out = bake(b, group=["team*"])
    assert parts_by_holder(out) == {
        "team_1.001": {"team_1", "team_1.001"},
        "team_2.001": {"team_2", *copies("team_2", 2)},
    }
    assert drawn(bake(out.glb, group=["team*"])) == drawn(out)


def test_such_a_name_goes_to_the_batch_if_the_code_finds_no_copy(b, in_game):
    row(b, ["team_red2", "team_red2.001"])
    assert drawn(in_game("part.name.endsWith('_red2')", group=["team*"])) == ["team_red2"]


def test_a_new_number_makes_no_name_of_another_group(b):
    mesh = b.mesh(*(b.primitive(box(size), b.material(f"M{size}", [size / 4, 0, 0, 1])) for size in (1, 2, 3)))
    for number, name in enumerate(["team_1.001", "team_1.002", "team_2", "team_2", "team_3", "team_4"]):
        b.node(name, mesh=mesh, at=[0, 5 * number, 0])
    b.node("team_2.001")
    holders = parts_by_holder(bake(b, group=["team_*"]))
    assert sorted(name for name in holders if "team_2" in holders[name]) == ["team_2", "team_2_2", "team_2_3"]
    assert sorted(name for name in holders if "team_3" in holders[name]) == ["team_3", "team_4", "team_5"]


def test_a_batch_carries_the_value_of_its_nodes(b):
    for value in (False, 0, {"cost": [1, 2]}):
        row(b, copies("Tile"), extras={"walkable": value, "castShadow": False})
    row(b, ["Trap"], extras={"walkable": False, "damage": 3})
    row(b, copies("Rubble"))
    out = bake(b, group_data=["walkable"])
    assert out.draws == 5
    batches = [node.get("extras") for node in out["nodes"] if node["name"] != "Trap"]
    expected = [{"walkable": value, "castShadow": False} for value in (False, 0, {"cost": [1, 2]})]
    assert sorted(map(repr, batches)) == sorted(map(repr, [*expected, None]))
    assert out.named("Trap")["extras"] == {"walkable": False, "damage": 3}


def test_names_and_values_combine(b):
    row(b, copies("Wall", 2), extras={"solid": True})
    row(b, ["Wall.003", "Wall.004"], extras={"solid": False})
    row(b, ["Wall.005", "Wall.006"])
    out = bake(b, group=["Wall*"], group_data=["solid"])
    found = {node["name"]: node.get("extras") for node in out["nodes"]}
    assert found == {"Wall": {"solid": True}, "Wall.003": {"solid": False}, "Wall.005": None}


def test_the_config_takes_both(b, tmp_path):
    row(b, copies("Wall"), extras={"solid": True})
    (tmp_path / "meshbake.toml").write_text('group = ["Wall*"]\ngroup_data = ["solid"]\n')
    out = Baked(meshbake.optimize(b.save(tmp_path / "level.glb"), verify=True))
    assert drawn(out) == ["Wall"]


@pytest.mark.parametrize(
    ("code", "names", "batch"),
    [
        ("/^toon([A-Z][a-z]+)/.exec(part.name)", copies("toonRed"), "toonRed"),
        ("part.name.toLowerCase().includes('toonred')", copies("toonRed"), "toonRed"),
        ("part.name.startsWith('toon_')", ["toon_4", "toon_5"], "toon_4"),
        (r"/^toonRed\d+$/.test(part.name)", ["toonRed4", "toonRed5"], "toonRed4"),
        (r"/^toonRed\d+$/.test(part.name)", copies("toonRed"), "toonRed.001"),
        (r"/^toon([a-z]+)_?[0-9]{0,3}?/i.test(part.name)", copies("toonRed"), "toonRed"),
        ("part.name.startsWith('toonRed')", ["toonRed", "toonRed", "toonRed.001"], "toonRed"),
        ("load('level.glb'); build(gltf.scene.children)", copies("toonRed"), "toonRed"),
        ("", ["toon_1.001", "toon_1.002"], "toon_1.001"),
    ],
)
def test_a_group_beats_the_code_with_a_name_that_passes_its_test(b, in_game, code, names, batch):
    row(b, names)
    assert drawn(in_game(code, group=["toon*"])) == [batch]


def test_a_node_that_the_code_names_outright_stays(b, in_game):
    row(b, copies("Coin"))
    out = in_game("nodes.Coin002.visible = false; part.name.startsWith('Coin')", group=["Coin*"])
    assert parts_by_holder(out) == {"Coin.002": {"Coin.002"}, "Coin": {"Coin.001", "Coin.003"}}


def test_of_namesakes_the_code_names_only_the_first(b, in_game):
    row(b, ["Coin"] * 4)
    assert drawn(in_game("scene.getObjectByName('Coin')", group=["Coin"])) == ["Coin", "Coin_4"]


def test_a_node_that_the_code_takes_by_its_place_stays(b, in_game):
    row(b, copies("Coin"))
    assert drawn(in_game("gltf.scene.children[0].visible = false", group=["Coin*"])) == ["Coin", "Coin.001"]


def test_the_positions_of_a_group_stay_lengths(b):
    row(b, [*copies("Wall"), *copies("Rubble")])
    out = Baked(meshbake.optimize(b.glb(), verify=True, group=["Wall*"], compress="quantize"))
    assert "scale" in out.named("batch_0")
    assert "scale" not in out.named("Wall")


def test_data_does_not_take_a_name_that_the_code_tests(b, in_game):
    row(b, [*copies("Coin"), *copies("Wall"), *copies("Rock")], extras={"solid": True})
    out = in_game("part.name.startsWith('Coin')", group_data=["solid"])
    assert drawn(out) == ["Coin", "batch_0"]
    assert out.named("Coin")["extras"] == {"solid": True}


def test_a_group_merges_inside_a_tree_that_the_code_walks(b, in_game):
    row(b, [*copies("toonRed"), *copies("Rock", 2)], parent=b.node("Level"))
    out = in_game("scene.getObjectByName('Level').children.forEach(use)", group=["toon*"])
    assert drawn(out) == [*copies("Rock", 2), "toonRed"]
    assert "Level" in out.path("toonRed")


def test_other_reasons_to_keep_beat_a_group(b):
    row(b, ["toon.001", "toon.002", "toon.003", "toon.004", "toon_collider.001", "toon_collider.002"])
    row(b, ["toon.005"], extras={"meshbake": "keep"})
    row(b, ["toon.006"], extras={"opens": "toon.004"})
    b.animate(*row(b, ["toon.007"]), "rotation", [turn(0), turn(2)])
    b.part("Knob", box(), parent=row(b, ["toon.008"])[0])
    b.instances(*row(b, ["toon.009"]), TRANSLATION=np.eye(3))
    holders = parts_by_holder(bake(b, group=["toon*"], keep=["toon.003"]))
    assert holders.pop("toon") == {"toon.001", "toon.002"}
    assert holders.pop("Knob") == {"Knob"}
    assert len(holders) == 9
    assert all(parts == {name} for name, parts in holders.items())


def test_lone_and_blended_members_stay_on_their_nodes(b):
    row(b, ["toonRed.004"], extras={"solid": 1})
    row(b, copies("toonGlass", 2), b.material("Glass", (1, 1, 1, 0.5), alphaMode="BLEND"))
    out = bake(b, group=["toon*"], group_data=["solid"])
    assert drawn(out) == [*copies("toonGlass", 2), "toonRed.004"]
    assert drawn(bake(b, group=["toon*"], blend="merge")) == ["toonGlass", "toonRed.004"]


def test_the_materials_of_a_group_stay_out_of_its_vertices(b):
    looks = [{"color": RED}, {"color": BLUE}, {"texture": b.texture(pixels(1))}, {"texture": b.texture(pixels(2))}]
    primitives = [b.primitive(box(number + 1), b.material(f"M{number}", **look)) for number, look in enumerate(looks)]
    mesh = b.mesh(*primitives)
    for number, name in enumerate(copies("toon", 2)):
        b.node(name, mesh=mesh, at=[0, 3 * number, 0])
    out = bake(b, group=["toon*"], prune_attributes=True, lite_materials=True)
    assert drawn(out) == ["toon", *copies("toon", 3)]
    assert out["materials"] == b.doc["materials"]
    assert all(part["attributes"].keys() == primitives[0]["attributes"].keys() for part in out.primitives())


def test_a_node_that_is_found_by_the_names_of_its_primitives_stays(b):
    for number, name in enumerate(["toonRed", "toonBlue"]):
        mesh = b.mesh(b.primitive(box()), b.primitive(box(2)), name=name)
        b.node(f"Cube.00{number}", mesh=mesh, at=[0, 3 * number, 0])
    assert [mesh["name"] for mesh in bake(b, group=["toon*"])["meshes"]] == ["toonRed", "toonBlue"]


def test_a_group_is_split_but_never_instanced(b):
    mesh = heavy_mesh(b, b.material("Leaf"))
    for number, name in enumerate(copies("Bush", 6)):
        b.node(name, mesh=mesh, at=[9 * number, 0, 0])
    assert "EXT_mesh_gpu_instancing" in bake(b, draw_cost=1000)["extensionsUsed"]
    vertices = b.doc["accessors"][b.doc["meshes"][mesh]["primitives"][0]["attributes"]["POSITION"]]["count"]
    out = bake(b, group=["Bush*"], draw_cost=1000, max_vertices=2 * vertices)
    assert "EXT_mesh_gpu_instancing" not in out["extensionsUsed"]
    assert len(set(drawn(out))) == out.draws == 3
    assert all(re.fullmatch(r"Bush(\.\d{3})?", name) for name in drawn(out))


def test_a_batch_takes_no_name_from_what_is_kept(b):
    row(b, copies("Rock"))
    b.node("Statue", mesh=b.mesh(b.primitive(box()), b.primitive(box(2)), name="Rock"))
    row(b, ["Tree"] * 5)
    out = bake(b, group=["Rock.*", "Tree"], keep=["Statue", "Tree_1"])
    assert drawn(out) == ["Rock.001", "Statue", "Tree", "Tree", "Tree_5"]


def test_a_path_leaves_namesakes_elsewhere_alone(b):
    row(b, ["Rock", *copies("Rock", 2)], parent=b.node("Shore"))
    row(b, ["Rock", "Rock.003"], parent=b.node("Hill", at=[0, 5, 0]))
    out = bake(b, group=["Shore/Rock*"])
    assert parts_by_holder(out) == {"Rock.001": {"Rock", *copies("Rock", 2)}, "batch_0": {"Rock", "Rock.003"}}


def test_a_group_on_a_moving_node_is_a_plain_mesh_of_its_own(b):
    for name in ("Cart", "Boat"):
        (vehicle,) = row(b, [name])
        b.animate(vehicle, "rotation", [turn(0), turn(2)])
        row(b, copies(f"toon{name}"), parent=vehicle)
    out = bake(b, group=["toon*"], rig=True)
    assert "Cart/" in out.path("toonCart")
    assert "skin" not in out.named("toonCart")


@pytest.mark.parametrize("options", [{}, {"group": ["toon*"]}, {"group_data": ["solid"]}])
def test_a_second_bake_keeps_the_batches(b, options):
    row(b, [*copies("toonRed"), "toonLone.001", *copies("Rubble")])
    row(b, [*copies("toonBlue"), *copies("toonGrey"), *copies("Wall")], extras={"solid": True})
    out = first = bake(b, group=["toon*"], group_data=["solid"])
    for _ in range(2):
        out = bake(out.glb, **options)
        assert [name for name in drawn(out) if "toon" in name] == ["toonBlue", "toonGrey", "toonLone.001", "toonRed"]
        assert out.draws == first.draws
        assert out.named("toonBlue")["extras"] == {"solid": True}


@pytest.mark.parametrize(
    "options",
    [
        {"simplify": 0.05},
        {"drop_smaller": 5},
        {"blob_shadows": ["toon*"]},
        {"scatter": ["toon*"], "thin": 0.5},
        {"drop": ["toonRed.001"]},
        {"min_caster_size": 5},
        {"compress": "draco", "part_ids": True},
        {"engine": "godot"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_groups_outlast_other_options(b, options):
    for number, name in enumerate([*copies("toonRed", 8), *copies("toonBlue", 8)]):
        b.part(name, terrain(8, 8), at=[number, 0, 0], extras={"solid": True})
    out = Baked(meshbake.optimize(b.glb(), verify=True, group=["toon*"], group_data=["solid"], **options))
    with_data = [node["name"] for node in out["nodes"] if "solid" in node.get("extras", ())]
    assert sorted(with_data) == ["toonBlue", "toonRed"]


def test_beside_an_unknown_extension_a_batch_has_a_new_name(b):
    row(b, ["toon", *copies("toon", 2)], extras={"solid": True})
    b.doc["extensions"] = {"ACME_weather": {"rain": True}}
    b.use("ACME_weather")
    assert drawn(bake(b, group=["toon*"], group_data=["solid"])) == ["toon.003"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": ["Wal"]}, "--group 'Wal' matches no node.*Wall"),
        ({"group": ["Level"]}, "matches no node with a mesh"),
        ({"group_data": ["solit"]}, "--group-data 'solit' matches no key.*solid"),
        ({"group_data": ["castShadow"]}, "matches no key of game data"),
        ({"group_data": ["solid"], "drop_data": ["solid"]}, "matches no key of game data"),
    ],
)
def test_what_groups_nothing_is_refused(b, options, message):
    row(b, ["Wall"], parent=b.node("Level"), extras={"solid": True, "castShadow": False})
    with pytest.raises(meshbake.MeshbakeError, match=message):
        meshbake.optimize(b.glb(), **options)
