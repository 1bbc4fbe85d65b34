"""Shadow flags and render order: from extras, from rules, and into the output, whatever the extras there are."""

import pytest
from builder import Builder
from shapes import box, triangle
from support.bake import bake
from support.oracle import walk
from support.reader import Gltf
from support.scenes import RED, crates, grove, heavy_mesh

import meshbake

PLAIN = (True, True, 0)


def written(out):
    """(cast, receive, order) of each draw, from the one place that every engine exposes: its node's extras."""
    found = []
    for index, _, _ in walk(out):
        node = out["nodes"][index]
        extras = node.get("extras", {})
        assert len(out.primitives(node)) == 1 or not extras
        found.append((extras.get("castShadow", True), extras.get("receiveShadow", True), extras.get("renderOrder", 0)))
    return sorted(found)


def test_the_extras_of_a_scene_reach_all_that_sets_nothing_nearer(b):
    b.doc["scenes"][0]["extras"] = {"castShadow": False, "renderOrder": 2}
    crates(b)
    crates(b, name="Caster", extras={"castShadow": True})
    assert written(bake(b)) == [(False, True, 2), (True, True, 2)]


def flagged(b, name, node=None, mesh=None, primitive=None, ancestor=None):
    """Two parts with these properties in each place."""
    group = b.node("Group", b.node("Top", at=[0, 3, 0], **ancestor or {}))
    for i in range(2):
        shape = b.mesh(b.primitive(box(1, 1, i + 1), **primitive or {}), **mesh or {})
        b.node(f"{name}{i}", group, [2 * i, 0, 0], mesh=shape, **node or {})


@pytest.mark.parametrize("place", ["primitive", "node", "mesh", "ancestor"])
@pytest.mark.parametrize(
    ("extras", "flags"),
    [
        ({"castShadow": False}, (False, True, 0)),
        ({"receiveShadow": 0}, (True, False, 0)),
        ({"castShadows": 0.0, "receiveShadows": 1.0}, (False, True, 0)),
        ({"castShadows": 1, "receiveShadows": False}, (True, False, 0)),
        ({"renderOrder": -2}, (True, True, -2)),
        ({"renderOrder": 3.0, "castShadow": True}, (True, True, 3)),
    ],
    ids=str,
)
def test_flags_are_read_in_every_spelling_and_place(b, place, extras, flags):
    crates(b)
    flagged(b, "Part", **{place: {"extras": extras}})
    assert written(bake(b)) == sorted([PLAIN, flags])


@pytest.mark.parametrize("place", ["node", "ancestor"])
def test_hubs_shadow_components_are_read(b, place):
    crates(b)
    hubs = {"MOZ_hubs_components": {"shadow": {"cast": False, "receive": True}}}
    flagged(b, "Part", **{place: {"extensions": hubs}})
    out = bake(b)
    assert out.report.after.shadow_draws == 1
    assert set(written(out)) == {PLAIN, (False, True, 0)}


@pytest.mark.parametrize("nearest", range(4))
def test_the_nearest_flag_wins(b, nearest):
    places = list(enumerate(["primitive", "node", "mesh", "ancestor"]))[nearest:]
    flagged(b, "Part", **{place: {"extras": {"renderOrder": 1 + i}} for i, place in places})
    assert written(bake(b)) == [(True, True, 1 + nearest)]


def test_flags_set_to_their_defaults_merge_with_unset_ones(b):
    crates(b)
    flagged(b, "Part", node={"extras": {"castShadow": 1, "receiveShadow": True, "renderOrder": 0}})
    assert bake(b).draws == 1


@pytest.mark.parametrize(("primitives", "casters"), [(1, 0), (2, 1)])
def test_children_inherit_the_extras_of_a_mesh_of_one_primitive(b, primitives, casters):
    mesh = b.mesh(*(b.primitive(box(1, 1, i + 1)) for i in range(primitives)), extras={"castShadow": False})
    crates(b, parent=b.node("Parent", mesh=mesh))
    assert bake(b).report.after.shadow_draws == casters


def test_a_batch_does_not_take_on_the_flags_of_its_anchor(b):
    cart = b.part("Cart", box(), extras={"castShadow": False, "renderOrder": 2})
    crates(b, parent=cart, extras={"castShadow": True, "renderOrder": 0})
    assert written(bake(b, keep=["Cart"], moved=["Cart"])) == [(False, True, 2), PLAIN]


def test_a_surviving_child_does_not_take_on_the_flags_of_a_batch(b):
    cart = b.node("Cart")
    b.animate(cart, "translation", [[0, 0, 0], [1, 0, 0]])
    crates(b, parent=cart, extras={"castShadow": False})
    b.part("Driver", triangle(), parent=cart)
    assert bake(b, keep=["Driver"]).report.after.shadow_draws == 1


def test_instanced_batches_are_bucketed_by_flags(b):
    tree = heavy_mesh(b)
    grove(b, tree, 50)
    grove(b, tree, 60, b.node("Far", at=[30, 0, 0], extras={"castShadow": False}))
    out = bake(b)
    assert (out.instance_counts(), written(out)) == ([50, 60], [(False, True, 0), PLAIN])


def yard(extras=None):
    b = Builder()
    crates(b)
    lawn = b.node("Lawn", b.node("Yard", at=[0, 3, 0]))
    grass = b.material("Grass", RED, doubleSided=True)
    crates(b, grass, lawn, name="Tuft", **{"extras": extras} if extras else {})
    return b


@pytest.mark.parametrize("pattern", ["Tuft*", "Lawn", "Yard/Lawn/*", "Grass"])
@pytest.mark.parametrize(
    ("option", "suffix", "extras", "flags"),
    [
        ("no_cast", "", {"castShadow": False}, (False, True, 0)),
        ("no_receive", "", {"receiveShadow": False}, (True, False, 0)),
        ("render_order", "=-3", {"renderOrder": -3}, (True, True, -3)),
    ],
)
def test_rules_match_names_subtrees_paths_and_materials(pattern, option, suffix, extras, flags):
    out = bake(yard(), like=yard(extras), **{option: [pattern + suffix]})
    assert written(out) == sorted([PLAIN, flags])


@pytest.mark.parametrize("keep", [[], ["Tuft1"]])
def test_rules_beat_the_extras_of_the_file(keep):
    source = yard({"castShadow": True, "renderOrder": 1})
    wanted = yard({"castShadow": False, "renderOrder": 5})
    out = bake(source, like=wanted, no_cast=["Lawn"], render_order=["Lawn=5"], keep=keep)
    assert set(written(out)) == {PLAIN, (False, True, 5)}


@pytest.mark.parametrize("keep", [[], ["Tree"]])
def test_a_material_rule_reaches_one_primitive_of_a_mesh(keep):
    def tree(**leaves):
        b = Builder()
        crown = b.primitive(triangle(), b.material("Leaves", doubleSided=True), **leaves)
        b.node("Tree", mesh=b.mesh(b.primitive(box(), b.material("Bark")), crown))
        return b

    out = bake(tree(), like=tree(extras={"castShadow": False}), no_cast=["Leaves"], keep=keep)
    assert (out.draws, out.report.after.shadow_draws) == (2, 1)


def test_a_moving_mesh_stays_a_mesh_under_a_rule(b):
    b.animate(b.part("Lift", box()), "translation", [[0, 0, 0], [0, 2, 0]])
    result = meshbake.optimize(b.glb(), no_cast="Lift", verify=True)
    assert Gltf(result.to_bytes())["nodes"] == [{"name": "Lift", "mesh": 0, "extras": {"castShadow": False}}]


def baked(b, **options):
    result = meshbake.optimize(b.glb(), verify=True, **options)
    return Gltf(result.to_bytes()), result.report.after.shadow_draws


@pytest.mark.parametrize("extras", ["lever", 7, ["a"]])
def test_the_mesh_states_what_node_and_primitive_cannot(b, extras):
    mesh = b.mesh(b.primitive(box(), extras=extras))
    b.node("Lever", mesh=mesh, extras=extras)
    b.node("Other", at=[2, 0, 0], mesh=mesh, extras=extras)
    out, shadow_draws = baked(b, no_cast=["Lever"])
    lever = out.named("Lever")
    assert (shadow_draws, out["meshes"][lever["mesh"]]["extras"]) == (1, {"castShadow": False})
    assert lever["extras"] == out.primitives(lever)[0]["extras"] == extras


@pytest.mark.parametrize("node", [{}, {"extras": "lever"}])
def test_the_other_primitives_do_not_take_on_that_flag(b, node):
    knob = b.primitive(box(), b.material("Knob"), extras="knob")
    b.node("Lever", mesh=b.mesh(knob, b.primitive(box(2), b.material("Rod"))), **node)
    out, shadow_draws = baked(b, no_cast=["Knob"])
    assert shadow_draws == 1
    assert [primitive["extras"] for primitive in out.primitives()] == ["knob", {"castShadow": True}]


def test_a_rule_that_finds_no_place_is_an_error_with_a_remedy(b):
    mesh = b.mesh(b.primitive(box(), extras="a"), extras="b")
    b.node("Lever", b.node("Wall", extras={"receiveShadow": False}), mesh=mesh, extras="c")
    assert baked(b)[1] == 1
    with pytest.raises(meshbake.MeshbakeError, match=r"Lever: has no place for castShadow.*--drop-data extras"):
        baked(b, no_cast=["Lever"])
    assert baked(b, no_cast=["Lever"], drop_data=["extras"])[1] == 0
