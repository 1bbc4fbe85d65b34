"""What a bake must leave for the game."""

import numpy as np
import pytest
from builder import turn
from shapes import box, terrain, triangle
from support.bake import bake
from support.reader import Gltf
from support.scenes import RED, crates, pointer, skinned
from support.transforms import local_matrix

import meshbake


def house(b, name="Door", mesh=None, primitive=None, **node):
    """Three crates, and a door with a two-part handle: one draw if nothing is kept."""
    wood = b.material("Wood", RED)
    top = b.node("House", at=[1, 0, 2], rotation=turn(0.5))
    crates(b, wood, top)
    # Unwelded and with a spare vertex, so that any tidying shows.
    shape = {key: np.concatenate([values, values, values[:1]]) for key, values in triangle().items()}
    slab = b.mesh(b.primitive(shape | {"indices": [3, 4, 5, 2, 1, 0]}, wood, **primitive or {}), **mesh or {})
    door = b.node(name, top, [0, 1, 3], mesh=slab, rotation=turn(1), **node)
    b.part("Knob", box(0.1, 0.1, 0.1), wood, b.part("Handle", box(0.3, 0.1, 0.1), wood, door, at=[0.4, 0, 0.2]))
    return door


def assert_in_place(out, source, name):
    assert out.path(name) == source.path(name)
    np.testing.assert_array_equal(local_matrix(out.named(name)), local_matrix(source.named(name)))


def assert_untouched(out, b, name):
    source = Gltf(b.glb())
    assert_in_place(out, source, name)
    (was,) = source.primitives(source.named(name))
    (now,) = out.primitives(out.named(name))
    assert now["attributes"].keys() == was["attributes"].keys()
    for key, index in was["attributes"].items():
        np.testing.assert_array_equal(out.stored(now["attributes"][key]), source.stored(index), strict=True)
    np.testing.assert_array_equal(out.stored(now["indices"]), source.stored(was["indices"]))
    assert out["materials"][now["material"]] == source["materials"][was["material"]]


def test_without_a_reason_to_keep_them_names_go_and_are_listed(b):
    house(b)
    out = bake(b)
    assert out.draws == 1
    assert {"Door", "Handle", "Knob"} <= set(out.report.lost_node_names)
    assert set(out.report.lost_node_names) == set(Gltf(b.glb()).names()) - set(out.names())


def test_a_part_with_nothing_to_merge_with_stays_on_its_node(b):
    crates(b)
    b.part("Flag", box(), b.material("Cloth", doubleSided=True), b.node("Pole", at=[0, 4, 0]))
    out = bake(b)
    assert out.path("Flag") == "Pole/Flag"
    assert out.primitives(out.named("Flag"))


@pytest.mark.parametrize("path", ["translation", "rotation", "scale", "pointer"])
def test_an_animated_node_is_an_anchor_that_its_parts_merge_on(b, path):
    door = house(b)
    if path == "pointer":
        b.channel(pointer(f"/nodes/{door}/translation"), [[0, 0, 0], [1, 2, 3]])
    else:
        b.animate(door, path, [turn(0), turn(2)] if path == "rotation" else [[1, 1, 1], [1, 2, 3]])
    out = bake(b, moved=["Door"])
    assert out.draws == 2
    assert_in_place(out, Gltf(b.glb()), "Door")
    assert out.names("animations") == ["Work"]


def test_anchors_nest(b):
    truck = b.node("Truck", b.node("Yard", rotation=turn(1)))
    fork = b.node("Fork", b.node("Mast", truck, [1, 0, 0], scale=[1, 2, 1]))
    for node in (truck, fork):
        crates(b, parent=node)
        b.animate(node, "translation", [[0, 0, 0], [1, 2, 0]])
    out = bake(b)
    assert (out.draws, out.path("Fork")) == (2, "Yard/Truck/Mast/Fork")


@pytest.mark.parametrize(("node", "options"), [({}, {"keep": ["Door"]}), ({"extras": {"meshbake": "keep"}}, {})])
def test_keep_leaves_the_mesh_and_merges_beneath_it(b, node, options):
    house(b, **node)
    out = bake(b, moved=["Door"], **options)
    assert out.draws == 3
    assert_untouched(out, b, "Door")


@pytest.mark.parametrize(
    ("node", "options"), [({}, {"keep_tree": ["Door"]}), ({"extras": {"meshbake": "keep-tree"}}, {})]
)
def test_keep_tree_leaves_the_whole_subtree(b, node, options):
    house(b, **node)
    out = bake(b, moved=["Door", "Handle", "Knob"], **options)
    assert out.draws == 4
    for name in ("Door", "Handle", "Knob"):
        assert_untouched(out, b, name)


def test_a_kept_node_keeps_its_own_material_beside_an_equal_one(b):
    crates(b, b.material("Oak", RED))
    house(b)
    assert_untouched(bake(b, keep=["Door"]), b, "Door")


@pytest.mark.parametrize("option", ["keep", "keep_tree"])
def test_names_kept_by_one_bake_stay_kept_in_a_second(b, option):
    house(b)
    once = bake(b, **{option: ["Door"]})
    twice = bake(once.glb, moved=["Door"])
    assert twice.draws == once.draws
    assert_untouched(twice, b, "Door")


@pytest.mark.parametrize("data", [{"extras": {"health": 0}}, {"extensions": {"ACME_hinge": {"angle": 90}}}], ids=str)
@pytest.mark.parametrize("place", ["node", "mesh", "primitive"])
class TestGameData:
    def build(self, b, place, data):
        house(b, **data if place == "node" else {place: data})

    def test_keeps_the_node(self, b, place, data):
        self.build(b, place, data)
        out = bake(b, moved=["Door"])
        assert out.draws == 3
        assert_untouched(out, b, "Door")
        node = out.named("Door")
        holder = {"node": node, "mesh": out["meshes"][node["mesh"]], "primitive": out.primitives(node)[0]}[place]
        assert data.items() <= holder.items()

    def test_can_be_dropped(self, b, place, data):
        self.build(b, place, data)
        out = bake(b, drop_data=["heal*" if "extras" in data else "ACME_*"])
        assert out.draws == 1
        assert "ACME_hinge" not in out["extensionsUsed"]


def test_drop_data_drops_only_the_keys_it_names(b):
    house(b, extras={"health": 3, "note": "todo"})
    assert bake(b, drop_data=["note"]).named("Door")["extras"] == {"health": 3}


def test_drop_data_spares_the_keys_that_have_a_meaning(b):
    spared = {"castShadow": False, "meshbake": "keep", "pivot": [0, 0, 0], "MSFT_screencoverage": [0.5]}
    house(b, extras=spared | {"note": "todo"}, mesh={"extras": {"targetNames": ["open"], "note": "todo"}})
    out = bake(b, drop_data=["*"])
    assert out.named("Door")["extras"] == spared
    assert out["meshes"][out.named("Door")["mesh"]]["extras"] == {"targetNames": ["open"]}


@pytest.mark.parametrize(
    ("key", "options", "draws"),
    [
        ("yp", {}, 1),
        ("ant_landscape", {}, 1),
        ("my_addon", {}, 3),
        ("my_addon", {"addon_keys": ["my_addon"]}, 1),
        ("yp", {"addon_keys": ["my_addon"]}, 3),
    ],
)
def test_keys_that_add_ons_leave_are_no_game_data(b, key, options, draws):
    house(b, extras={key: {"version": 2}})
    assert bake(b, **options).draws == draws


@pytest.mark.parametrize(
    "name", ["wall_collider", "BoxCollider.001", "UCX_Wall", "Wall-col", "Wall-colonly", "Floor-navmesh", "Rig-noimp"]
)
def test_colliders_are_kept(b, name):
    house(b, name)
    assert_untouched(bake(b, moved=[name]), b, name)


@pytest.mark.parametrize(
    ("name", "options", "draws"),
    [("Wall-column", {}, 1), ("HIT_Wall", {"colliders": ["HIT_*"]}, 3), ("UCX_Wall", {"colliders": ["HIT_*"]}, 1)],
)
def test_the_collider_list_is_a_setting(b, name, options, draws):
    house(b, name)
    assert bake(b, **options).draws == draws


@pytest.mark.parametrize(
    ("material", "options"),
    [({}, {"keep_material": ["Team*"]}), ({"extras": {"team": 1}}, {}), ({"extensions": {"ACME_glow": {}}}, {})],
)
def test_a_kept_material_stays_itself_and_its_meshes_merge(b, material, options):
    crates(b, b.material("Paint", RED))
    for i in range(2):
        crates(b, b.material(f"Team{i}", RED, **material), b.node(f"Base{i}", at=[0, 2 + 2 * i, 0]))
    out = bake(b, **options)
    assert out.draws == 3
    assert [out.named(f"Team{i}", "materials") for i in range(2)] == b.doc["materials"][1:]
    assert len({primitive["material"] for primitive in out.primitives()}) == 3


def test_a_node_that_can_be_hidden_is_an_anchor(b):
    toggle = {"KHR_node_visibility": {"visible": True}}
    house(b, extensions=toggle)
    out = bake(b, moved=["Door"])
    assert out.named("Door")["extensions"] == toggle
    assert out.draws <= 3


def test_levels_of_detail_stay_with_their_node(b):
    ids = []
    house(b, extensions={"MSFT_lod": {"ids": ids}}, extras={"MSFT_screencoverage": [0.5, 0.1]})
    ids.append(b.add("nodes", {"name": "DoorFar", "mesh": b.mesh(b.primitive(terrain(2, 3), 0))}))
    out = bake(b, moved=["Door"])
    (far,) = (out["nodes"][index] for index in out.named("Door")["extensions"]["MSFT_lod"]["ids"])
    assert far["name"] == "DoorFar"
    assert [len(out.positions(primitive)) for primitive in out.primitives(far)] == [6]
    assert out.primitives(out.named("Door"))


def test_skinned_meshes_stay_on_their_nodes(b):
    crates(b)
    for name in ("Hero", "Rival"):
        skinned(b, terrain(4, 4), name=name)
    out = bake(b)
    assert out.draws == 3
    assert all({"mesh", "skin"} <= out.named(name).keys() for name in ("Hero", "Rival"))


@pytest.mark.parametrize("scale", [[0, 0, 0], [1, 0, 1]])
def test_a_mesh_at_zero_scale_stays_on_its_node(b, scale):
    crates(b)
    b.part("Hidden", box(), scale=scale)
    out = bake(b)
    assert (out.draws, out.named("Hidden")["scale"]) == (2, scale)
    assert np.ptp(out.positions(*out.primitives(out.named("Hidden"))), 0).tolist() == [1, 1, 1]


def test_parts_of_a_node_that_grows_from_zero_scale_appear_with_it(b):
    popup = b.node("Popup", scale=[0, 0, 0])
    crates(b, parent=popup)
    b.animate(popup, "scale", [[0, 0, 0], [1, 1, 1]])
    assert bake(b).named("Popup")["scale"] == [0, 0, 0]


def test_the_output_records_what_was_kept_and_no_paths(b, tmp_path):
    house(b)
    (tmp_path / "game.ts").write_text("scene.getObjectByName('Knob')")
    out = bake(b.save(tmp_path / "house.glb"), like=b, keep=["Do*"], keep_from=[f"{tmp_path}/*.ts"], root=tmp_path)
    record = str(out.json["asset"]["extras"]["meshbake"])
    assert "'Door'" in record
    assert "'Knob'" in record
    assert tmp_path.name not in record


def test_keep_from_takes_each_name_of_a_path(b, tmp_path):
    b.part("Door", box(), parent=b.part("House", box()))
    (code := tmp_path / "level.gd").write_text('get_node("House/Door")')
    assert Gltf(meshbake.optimize(b.glb(), keep_from=code).to_bytes()).path("Door") == "House/Door"
