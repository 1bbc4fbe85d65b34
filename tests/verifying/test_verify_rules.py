"""Verify accepts each way of storing the same picture, and what the record says was meant, but no more."""

import io

import numpy as np
import pytest
from builder import Builder, turn
from PIL import Image
from shapes import box, join, polygon, quad, triangle
from support.editing import Edited, differences, recorded, verdict_on
from support.scenes import BLUE, RED, pixels
from support.verifying import one_part

import meshbake

KTX2 = b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(8) + (4).to_bytes(4, "little") * 2


def srgb(linear):
    linear = np.asarray(linear, float)
    return np.rint(255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055))


def lifted(shape, height):
    return shape | {"POSITION": shape["POSITION"] + [0, height, 0]}


def encoded(b, data):
    return b.add("textures", {"source": b.add("images", {"bufferView": b.view(data)})})


def folded(roughness=(0.3, 0.9), glow=0.02, alpha=0.5):
    b = Builder()
    sampler = b.add("samplers", {"magFilter": 9728, "minFilter": 9728})
    rough = b.texture([[[0, round(255 * value), 0] for value in roughness]], sampler=sampler)
    lights = b.texture(srgb([[[glow / 4, 0, 0], [1, 1, 0]]]), sampler=sampler)
    material = {
        "pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": rough, "texCoord": 1}},
        "emissiveTexture": {"index": lights, "texCoord": 1},
        "emissiveFactor": [1, 1, 1],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
        "alphaMode": "BLEND",
    }
    colours = np.rint(np.repeat([[*RED, alpha], [*BLUE, 1]], 4, 0) * 65535).astype("u2")
    more = {"COLOR_0": colours, "TEXCOORD_1": np.repeat([[0.25, 0.5], [0.75, 0.5]], 4, 0)}
    b.part("Both", join(quad(), lifted(quad(), 2)) | more, b.add("materials", b.declared(material)))
    return b


@pytest.mark.parametrize(
    ("slip", "expected"),
    [({}, ""), ({"roughness": (0.32, 0.9)}, "roughness"), ({"glow": 0.04}, "emission"), ({"alpha": 0.51}, "colour")],
)
def test_folded_materials(b, slip, expected):
    strong = {"KHR_materials_emissive_strength": {"emissiveStrength": 4}}
    b.part("Dim", quad(), b.material("A", [*RED, 0.5], 0.3, emissiveFactor=[0.02, 0, 0], alphaMode="BLEND"))
    bright = b.material("B", BLUE, 0.9, emissiveFactor=[1, 1, 0], extensions=strong, alphaMode="BLEND")
    b.part("Bright", lifted(quad(), 2), bright)
    found = differences(b, folded(**slip))
    assert expected in found and bool(found) == bool(expected)


@pytest.mark.parametrize(
    ("form", "slip", "same"), [("PNG", 0, True), ("JPEG", 0, True), ("PNG", 1, False), ("JPEG", 4, False)]
)
def test_an_atlas(b, form, slip, same):
    tile = np.kron(pixels(5), np.ones((4, 4, 1)))
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(tile)))
    moved = {"KHR_texture_transform": {"offset": [3, 1], "rotation": np.pi / 2}}
    b.doc["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = moved
    b.part("Wall", lifted(polygon(quad()["POSITION"]), 2), b.material("Wall", BLUE))

    sheet = np.zeros((32, 64, 3), "u1")
    data = io.BytesIO()
    atlas = Builder()
    sheet[:, :32] = np.pad(tile, [(8, 8), (8, 8), (0, 0)], "wrap")
    sheet[:, 32:] = srgb(BLUE)
    Image.fromarray(sheet).save(data, form, quality=95, subsampling=0)
    u, v = quad()["TEXCOORD_0"].T
    uvs = np.vstack([(np.column_stack([v, 1 - u]) * 16 + 8 + slip) / [64, 32], np.full((4, 2), 0.75)])
    material = atlas.material("Atlas", texture=encoded(atlas, data.getvalue()))
    atlas.part("Both", join(quad(), lifted(quad(), 2)) | {"TEXCOORD_0": uvs}, material)
    assert verdict_on(b, atlas).same == same


def test_an_image_that_cannot_be_decoded_is_compared_by_its_bytes():
    def signed(data, shift=0):
        shape = quad() | {"TEXCOORD_0": quad()["TEXCOORD_0"] + shift}
        return one_part(shape, lambda b: b.material("Sign", texture=encoded(b, data)))

    assert not differences(signed(KTX2), signed(KTX2, shift=2))
    assert "UV of baseColorTexture differs by 0.25" in differences(signed(KTX2), signed(KTX2, shift=0.25))
    assert "image of baseColorTexture differs" in differences(signed(KTX2), signed(KTX2 + b"more"))


@pytest.mark.parametrize(("error", "same"), [(1.5e-5, True), (1e-4, False)])
def test_a_recovered_copy(error, same):
    copy = Builder()
    copy.instances(copy.part("Copies", box()), TRANSLATION=[[0, 3 + error, 0]])
    assert verdict_on(one_part(lifted(box(), 3)), copy).same == same


@pytest.mark.parametrize(("joints", "same"), [((0, 1), True), ((1, 0), False), ((0, 0), False)])
def test_a_rig(b, joints, same):
    rig = recorded(Builder(), rig=True)
    shapes = [box(), lifted(box(0.5), 2)]
    for scene in (b, rig):
        cart = scene.node("Cart", at=[1, 0, 0], extras={"speed": 2})
        scene.animate(scene.node("Arm", cart), "rotation", [turn(0), turn(1)])
        scene.animate(scene.node("Hook", cart + 1), "translation", [[0, 0, 0], [0, 1, 0]])
    for node, shape in zip((1, 2), shapes, strict=True):
        b.part("Part", shape, parent=node)
    bound = {"JOINTS_0": np.repeat(joints, 24).astype("u1")[:, None].repeat(4, 1), "WEIGHTS_0": np.eye(4)[[0] * 48]}
    rig.part("batch_0", join(*shapes) | bound, skin=rig.add("skins", {"joints": [1, 2]}))
    assert verdict_on(b, rig).same == same


def test_simplified_output_still_needs_its_game_data():
    source = one_part(extras={"loot": 1})
    assert not differences(source, recorded(one_part(extras={"loot": 1}), simplify=0.1))
    assert "loot was 1" in differences(source, recorded(one_part(extras={"loot": 2}), simplify=0.1))


def test_data_may_go_only_where_the_record_says_so():
    source = one_part(extras={"loot": 1, "yp": {}}, extensions={"ACME_sound": {"loud": True}})
    assert not differences(source, recorded(one_part(), drop_data=["loot", "ACME_*"]))
    assert "ACME_sound" in differences(source, recorded(one_part(), drop_data=["loot"]))
    assert "loot" in differences(source, one_part())


@pytest.mark.parametrize("pattern", ["Door.001", "Door001", "Inn/Door*", "/Town/**/Door.001", "Inn", "Oak", "Porch_1"])
def test_flag_rules_are_read_from_the_record(pattern):
    def town(**more):
        b = Builder()
        top = b.node("Town")
        b.part("Porch", triangle(), parent=top)
        b.part("Door.001", quad(), b.material("Oak"), b.node("Inn", b.node("Porch", top)), **more)
        return b

    assert not differences(town(), recorded(town(extras={"castShadow": False}), no_cast=[pattern]))
    assert "castShadow was false and is true" in differences(town(), recorded(town(), no_cast=[pattern]))


@pytest.mark.parametrize("by_pattern", [True, False])
def test_one_of_several_namesakes_is_kept(b, by_pattern):
    for name in ("Barn", "Inn", "Shed"):
        b.part("Door", box(), parent=b.node(name))
    baked = Edited(meshbake.optimize(b.glb(), keep=["Inn/Door"]).to_bytes())
    if not by_pattern:
        baked.doc["asset"]["extras"]["meshbake"]["options"] = {}
    verdict = verdict_on(b, baked)
    assert (verdict.same, verdict.checked.moved_nodes) == (True, 1)
    baked.named("Door")["name"] = "Gate"
    assert "'Door'" in differences(b, baked)


def test_the_materials_of_variants_are_compared():
    def sofa(colour):
        b = one_part(None, lambda b: b.material("Plain"))
        mappings = [{"material": b.material("Other", colour), "variants": [0]}]
        b.doc["meshes"][0]["primitives"][0]["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
        return b

    assert "variant 0" in differences(sofa(RED), sofa(BLUE))
