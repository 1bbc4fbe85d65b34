"""The counts of a file."""

import numpy as np
import pytest
from shapes import box, quad
from support.bake import VILLAGE, bake
from support.scenes import RED, crates, grove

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
