"""The reasons for the draws that remain, and what they name."""

from pathlib import Path

import pytest
from shapes import box, quad, terrain
from support.bake import bake
from support.project import write
from support.scenes import RED, crates, forklift, grove, heavy_mesh, morphed_mesh, row, skinned

import meshbake
from meshbake.web.explain import explain


def test_each_cause_is_a_reason_of_its_own_with_examples(b):
    crates(b)
    grove(b, heavy_mesh(b, b.material("Glass", alphaMode="BLEND")), 5, name="Pane")
    skinned(b, terrain(3, 3), name="Hero")
    b.node("Face", mesh=morphed_mesh(b, quad()))
    b.animate(b.part("Lift", box()), "translation", [[0, 0, 0], [0, 1, 0]])
    for name, more in {
        "Door": {},
        "UCX_Wall": {},
        "Chest": {"extras": {"gold": 5}},
        "Gone": {"scale": [0] * 3},
    }.items():
        b.part(name, box(), **more)
    reasons = bake(b, keep=["Door"]).report.reasons
    assert [reason.draws for reason in reasons] == sorted((reason.draws for reason in reasons), reverse=True)
    assert all(reason.description and reason.examples for reason in reasons)

    of = {example: reason for reason in reasons for example in reason.examples}
    names = ["Pane0", "Hero", "Face", "Lift", "Door", "UCX_Wall", "Chest", "Gone"]
    assert len({of[name].reason for name in names}) == len(names)
    assert of["Pane0"].draws == 5
    assert "--drop-data" in of["Chest"].remedy
    assert "--keep" in of["Door"].remedy


@pytest.mark.parametrize(("fold", "second"), [(True, "flags"), (False, "material")])
def test_materials_that_would_fold_are_not_the_reason_for_what_flags_separate(b, fold, second):
    b.part("Wall", box(), b.material("Red", RED))
    b.part("Floor", box(), b.material("White"), extras={"castShadow": False})
    reasons = bake(b, fold=fold).report.reasons
    assert [each.reason for each in reasons if {"Floor", "White"} & set(each.examples)] == [second]
    assert meshbake.audit(b.glb(), fold=fold, no_cast=["*"]).baked_draws == (1 if fold else 2)


def test_a_split_names_the_option_that_lifts_it(b):
    b.part("Land", terrain(30, 30))
    assert "--max-vertices" in bake(b, max_vertices=200).report.reasons[0].remedy


def test_the_draws_of_materials_name_materials(b):
    row(b, b.material("Wood"), b.material("Leaf", doubleSided=True))
    (reason,) = meshbake.audit(b.glb()).reasons
    assert (reason.reason, reason.examples) == ("material", ["Wood", "Leaf"])


@pytest.mark.parametrize("is_animated", [False, True])
def test_flags_are_never_the_reason_of_a_node_without_any(b, is_animated):
    b.part("Decal", box(), extras={"castShadow": False})
    plain = b.part("Plain", box(2), parent=b.node("Lift"))
    if is_animated:
        b.part("Cab", box(), b.material("Mesh", doubleSided=True), plain - 1)
        b.doc["nodes"][plain - 1]["children"].append(b.add("nodes", {"name": "Late", "mesh": 0}))
        b.doc["nodes"][plain].pop("mesh")
        b.animate(plain - 1, "translation", [[0, 0, 0], [0, 1, 0]])
    named = [name for each in meshbake.audit(b.glb()).reasons if each.reason == "flags" for name in each.examples]
    assert named == ([] if is_animated else ["Decal"])


@pytest.fixture
def equal_panes(b):
    first, second = (b.material(name, alphaMode="BLEND") for name in ("First", "Second"))
    row(b, first, second, second, shape=quad())
    return b


def test_the_warning_names_all_equal_materials_with_the_most_used_first(equal_panes):
    (warning,) = meshbake.audit(equal_panes.glb()).warnings
    assert "everywhere: Second, First. " in warning and "(3)" in warning


def test_a_click_and_the_page_name_the_material_that_a_part_has_in_the_source(cli, equal_panes):
    assert sorted(explain(meshbake.optimize(equal_panes.glb())).materials.values()) == ["First", "Second", "Second"]
    cli("optimize --report r.html", write("a.glb", equal_panes.glb()))
    assert Path("r.html").read_text(encoding="utf-8").count("material Second") == 2


def test_a_click_has_the_words_of_the_audit(b):
    forklift(b)
    crates(b, extras={"gold": 5})
    result = meshbake.optimize(b.glb())
    clicked = set(explain(result).reasons.values())
    told = {(each.description, each.remedy) for each in result.report.reasons}
    assert clicked == {
        (text.replace(" (gold)", ": with gold"), remedy) for text, remedy in told
    }  # a click has its cause
    assert all(any(word in " ".join(pair) for pair in clicked) for word in ("--rig", "with gold"))
