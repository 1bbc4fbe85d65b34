"""A pass declares what verify should let it change, and the record carries that."""

from dataclasses import replace

import numpy as np
import pytest
from shapes import box, quad
from support.editing import Edited, differences, recorded, verdict_on
from support.verifying import one_part

import meshbake
from meshbake import pipeline
from meshbake.gltf.allowances import ChangeMaterialSettings, DropPrimitives, DropSmall, Tolerate
from meshbake.gltf.schema import copied
from meshbake.report.verdict import render_verdict

LOSSY = [
    {"drop": ["Crate0"]},
    {"drop_smaller": 0.5},
    {"level": "low"},
    {"thin": 0.5, "scatter": ["Crate*"]},
    {"simplify": 0.01},
    {"min_caster_size": 0.5},
    {"blob_shadows": ["Crate0"]},
    {"lite_materials": True},
    {"texture_size": 8},
    {"texture_format": "webp"},
    {"prune_attributes": True},
]


@pytest.fixture
def yard(b):
    """Crates in two colours, two textured signs, a pebble, and a lamp that has a pane as its second primitive."""
    for index in range(6):
        material = b.material(f"Paint{index}", color=[0.9, 0.02 + index % 2 / 2, 0.3, 1])
        b.part(f"Crate{index}", box(), material, translation=[2 * index, 0, 0])
    for index in range(2):
        pixels = np.random.default_rng(index).integers(0, 256, (16, 16, 3))
        b.part(
            f"Sign{index}", quad(), b.material(f"Print{index}", texture=b.texture(pixels)), translation=[index, 3, 0]
        )
    b.part("Pebble", box(), scale=[0.1] * 3, translation=[0, 0, 3], extras={"meshbakeLevel": "high"})
    b.part("Lamp", box(), b.material("Iron"), translation=[0, 0, 6])
    pane = b.primitive(quad(), b.material("Pane", alphaMode="BLEND"))
    b.doc["meshes"][-1]["primitives"].append(pane)
    return b


@pytest.fixture
def bake_with(monkeypatch, yard):
    """Bakes the yard with a new pass in front of the others."""
    usual = pipeline.PASSES

    def bake(change, allowance=None, **options):
        def new_pass(scene):
            return change(scene.allowing(allowance) if allowance else scene)

        monkeypatch.setattr(pipeline, "PASSES", (new_pass, *usual))
        return meshbake.optimize(yard.glb(), verify=True, **options)

    return bake


def first_line(result):
    return render_verdict(result.verdict, "source", "bake").splitlines()[0]


def record_of(baked):
    return baked.doc["asset"]["extras"]["meshbake"]


def with_materials(scene, change):
    materials = copied(scene.assets.items("materials"))
    for material in materials:
        change(material)
    return replace(scene, assets=scene.assets.draft(materials=materials))


def darken(scene):
    def by_a_tenth(material):
        pbr = material.setdefault("pbrMetallicRoughness", {})
        *color, alpha = pbr.get("baseColorFactor", [1, 1, 1, 1])
        pbr["baseColorFactor"] = [*(0.9 * channel for channel in color), alpha]

    return with_materials(scene, by_a_tenth)


def show_backs(scene):
    return with_materials(scene, lambda material: material.update(doubleSided=True))


def nudge(scene):
    matrix = scene.draws.matrix.copy()
    matrix[:, 1, 3] += 0.05
    return scene.with_rows(np.arange(len(matrix)), matrix=matrix)


def without_rows(scene, rows):
    return replace(scene, draws=scene.draws.take(np.flatnonzero(~rows)))


def declaring_rows(scene, rows):
    draws = zip(scene.draws.node[rows].tolist(), scene.draws.primitive[rows].tolist(), strict=True)
    return scene.allowing(DropPrimitives(list(draws), option="drop_glass"))


def is_glass(scene):
    return scene.traits.blended[scene.draws.material]


def drop_glass(scene):
    return without_rows(declaring_rows(scene, is_glass(scene)), is_glass(scene))


@pytest.mark.parametrize("options", [{}, {"fold": False, "atlas": False}, {"compress": "meshopt"}], ids=str)
def test_a_new_pass_changes_colours_by_its_declaration_alone(bake_with, options):
    result = bake_with(darken, Tolerate("base colour", 0.1, option="darken"), **options)
    assert "with base colour changed by up to 0.1" in first_line(result)
    assert "allowing for --darken" in first_line(result)


@pytest.mark.parametrize("allowance", [None, Tolerate("base colour", 0.05), Tolerate("emission", 1)], ids=str)
def test_a_change_beyond_the_declaration_fails(bake_with, allowance):
    with pytest.raises(meshbake.MismatchError, match=r"(?s)Crate.*base colour differs.*Sign.*base colour differs"):
        bake_with(darken, allowance)


@pytest.mark.parametrize("options", [{}, {"simplify": 0.01}, {"thin": 0.999, "scatter": ["Lamp"]}], ids=str)
def test_a_new_pass_drops_one_primitive_of_a_part_by_its_declaration_alone(bake_with, options):
    line = first_line(bake_with(drop_glass, **options))
    assert "without 1 part (2 triangles) left out on purpose" in line
    assert "--drop-glass" in line


@pytest.mark.parametrize(
    ("check", "values"),
    [
        ("emission", {"emissiveFactor": [0.2, 0, 0]}),
        ("metallic or roughness", {"pbrMetallicRoughness": {"roughnessFactor": 0.8}}),
    ],
)
@pytest.mark.parametrize(("amount", "same"), [(0.2, True), (0.15, False)])
def test_a_factor_may_change_by_what_is_declared(check, values, amount, same):
    def lamp(**values):
        return one_part(make_material=lambda b: b.add("materials", values))

    baked = recorded(lamp(**values))
    record_of(baked)["allowances"] = [{"allow": "Tolerate", "check": check, "amount": amount}]
    assert verdict_on(lamp(), baked).same == same


@pytest.mark.parametrize(("amount", "same"), [(0.6, True), (0.5, False)])
def test_normals_may_turn_by_what_is_declared(amount, same):
    source = one_part(quad() | {"NORMAL": np.tile([0.0, 0, 1], (4, 1))})
    baked = recorded(one_part(quad() | {"NORMAL": np.tile([0.6, 0, 0.8], (4, 1))}))
    record_of(baked)["allowances"] = [{"allow": "Tolerate", "check": "normal", "amount": amount}]
    assert verdict_on(source, baked).same == same


def test_a_primitive_that_was_not_listed_must_stay(bake_with):
    def drop_more(scene):
        scene = drop_glass(scene)
        return without_rows(scene, scene.draws.node == 0)

    with pytest.raises(meshbake.MismatchError, match=r"Crate0.*missing"):
        bake_with(drop_more)


def test_a_new_pass_changes_a_material_setting_by_its_declaration_alone(bake_with):
    result = bake_with(show_backs, ChangeMaterialSettings(["doubleSided"]))
    assert "with doubleSided of materials changed" in first_line(result)
    with pytest.raises(meshbake.MismatchError, match="doubleSided"):
        bake_with(show_backs, ChangeMaterialSettings(["alphaCutoff"]))


def test_a_new_pass_moves_vertices_by_its_declaration_alone(bake_with):
    result = bake_with(nudge, Tolerate("position", 0.06), blend="merge")
    assert "with position changed by up to 0.06" in first_line(result)
    with pytest.raises(meshbake.MismatchError, match="position differs"):
        bake_with(nudge, Tolerate("position", 0.04), blend="merge")
    with pytest.raises(meshbake.MismatchError, match="too large for a scene"):
        bake_with(nudge, Tolerate("position", 5), blend="merge")


@pytest.mark.parametrize(
    ("change", "allowance", "options"),
    [
        (darken, Tolerate("base colour", 1), {"keep_material": ["Paint0"]}),
        (show_backs, ChangeMaterialSettings(["doubleSided"]), {"keep_material": ["Paint0"]}),
        (drop_glass, None, {"keep": ["Lamp"]}),
    ],
)
def test_no_declaration_excuses_a_change_to_what_is_kept(bake_with, change, allowance, options):
    with pytest.raises(meshbake.MismatchError):
        bake_with(change, allowance, **options)


def test_a_pass_that_forgets_to_declare_is_not_excused_by_another(bake_with):
    with pytest.raises(meshbake.MismatchError, match="Lamp"):
        bake_with(lambda scene: without_rows(scene, is_glass(scene)), DropSmall(0.5))


def test_a_bake_without_a_lossy_option_declares_nothing(yard):
    baked = Edited(meshbake.optimize(yard.glb(), compress="meshopt", scatter=["Crate*"]).to_bytes())
    assert "allowances" not in record_of(baked)


@pytest.mark.parametrize("options", LOSSY, ids=str)
def test_a_record_of_options_alone_gets_the_verdict_of_what_their_passes_declare(yard, options):
    baked = Edited(meshbake.optimize(yard.glb(), **options).to_bytes())
    declared = verdict_on(yard, baked)
    assert declared.same
    assert [allowance["option"] for allowance in record_of(baked).pop("allowances")] == [next(iter(options))]
    assert verdict_on(yard, baked) == declared


def test_verify_goes_by_the_allowances_and_not_by_the_options(yard):
    baked = Edited(meshbake.optimize(yard.glb(), drop_smaller=0.5).to_bytes())
    record_of(baked)["allowances"][0]["size"] = 0.05
    assert "Pebble" in differences(yard, baked)


@pytest.mark.parametrize("allowance", [{"allow": "Anything"}, {"allow": "DropSmall", "size": -1}], ids=str)
def test_a_damaged_allowance_is_a_clear_error(yard, allowance):
    source = yard.glb()
    record_of(recorded(yard))["allowances"] = [allowance]
    with pytest.raises(meshbake.MeshbakeError, match=r"asset\.extras\.meshbake\.allowances\[0\]"):
        verdict_on(source, yard)
