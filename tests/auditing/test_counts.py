"""The counts, and the reasons for the draws that remain."""

import numpy as np
import pytest
from shapes import box, quad, terrain
from support.bake import VILLAGE, bake
from support.scenes import RED, crates, grove, heavy_mesh, morphed_mesh, skinned

import meshbake


def test_counts_worked_out_by_hand(b):
    wood = b.material("Wood", RED)
    grove(b, b.mesh(b.primitive(box(), wood)), 3)
    b.part("Rug", quad(), b.material("Wool", doubleSided=True), extras={"castShadow": False})
    audit = meshbake.audit(b.glb())
    assert (audit.draws, audit.shadow_draws, audit.triangles, audit.materials) == (4, 3, 3 * 12 + 2, 2)
    assert audit.gpu_bytes == (24 * 24 + 36 * 2) + (4 * 32 + 6 * 2)
    assert audit.file_bytes == len(b.glb())


def test_an_instanced_node_is_one_draw_of_all_its_triangles(b):
    b.instances(b.part("Crates", box()), TRANSLATION=np.eye(3))
    audit = meshbake.audit(b.glb())
    assert (audit.draws, audit.shadow_draws, audit.triangles) == (1, 1, 36)


def test_textures_count_at_their_decoded_size(b):
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(np.zeros((256, 512, 3)))))
    assert 1 <= meshbake.audit(b.glb()).gpu_bytes / (256 * 512 * 4) < 1.34


@pytest.mark.parametrize(
    ("material", "mode", "draws"),
    [
        ({"doubleSided": True}, 4, 4),
        ({"alphaMode": "BLEND"}, 4, 4),
        ({"alphaMode": "BLEND", "doubleSided": True}, 4, 5),
        ({"alphaMode": "BLEND", "doubleSided": True}, 1, 5),
        ({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}, 1, 4),
        (
            {"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}
            | {"alphaMode": "BLEND", "doubleSided": True},
            4,
            9,
        ),
        ({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}, 4, 7),
        ({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}, "doubleSided": True}, 4, 8),
        ({"extensions": {"KHR_materials_transmission": {}}}, 4, 4),
    ],
)
def test_draws_follow_the_passes_of_three_js(b, material, mode, draws):
    crates(b)
    b.node("Pane", mesh=b.mesh(b.primitive(quad(), b.material("Pane", **material), mode=mode)))
    assert meshbake.audit(b.glb()).draws == bake(b).report.before.draws == draws


def test_only_the_default_scene_counts(b):
    crates(b, count=4)
    b.doc |= {"scenes": [{"nodes": [0]}, {"nodes": [1, 2]}], "scene": 1}
    assert meshbake.audit(b.glb()).draws == 2


def test_the_report_agrees_with_an_audit_of_each_file():
    result = meshbake.optimize(VILLAGE)
    for counts, source in ((result.report.before, VILLAGE), (result.report.after, result.to_bytes())):
        audit = meshbake.audit(source)
        for name in ("draws", "shadow_draws", "triangles", "vertices", "materials", "gpu_bytes", "file_bytes"):
            assert getattr(audit, name) == getattr(counts, name) > 0, name
    assert meshbake.audit(VILLAGE).reasons == result.report.reasons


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
def test_materials_that_would_fold_are_not_blamed_for_what_flags_keep_apart(b, fold, second):
    b.part("Wall", box(), b.material("Red", RED))
    b.part("Floor", box(), b.material("White"), extras={"castShadow": False})
    reasons = bake(b, fold=fold).report.reasons
    assert [each.reason for each in reasons if {"Floor", "White"} & set(each.examples)] == [second]
    assert meshbake.audit(b.glb(), fold=fold, no_cast=["*"]).baked_draws == (1 if fold else 2)


def test_a_split_names_the_option_that_lifts_it(b):
    b.part("Land", terrain(30, 30))
    assert "--max-vertices" in bake(b, max_vertices=200).report.reasons[0].remedy
