"""Unknown extensions go through whole or are refused by name; known ones keep what they point at."""

from json import dumps

import numpy as np
import pytest
from fuzz_reader import image_bytes
from shapes import quad
from support.bake import Baked, bake
from support.compare import assert_same
from support.reader import Gltf
from support.scenes import BLUE, RED, crates, lamp, pixels, pointer

import meshbake

ACME = "ACME_thing"
HOLDERS = {
    "root": lambda json: json,
    "asset": lambda json: json["asset"],
    "primitive": lambda json: json["meshes"][0]["primitives"][0],
    "texture use": lambda json: json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"],
} | {
    kind: lambda json, kind=kind: json[kind][0]
    for kind in ("scenes", "nodes", "meshes", "materials", "textures", "images", "accessors", "bufferViews", "buffers")
}


def saved(b, path, change):
    """Saves a .gltf with a textured sign and crates, once `change` has edited its JSON."""
    b.part("Sign", quad(), b.material("Sign", texture=b.texture(pixels(0))))
    crates(b)
    data = {"view": b.view(b"payload!"), "accessor": b.accessor([1.5, 2.5]), "node": 2}
    json = Gltf(b.glb()).json | {"extensionsUsed": [ACME]}
    json["buffers"][0]["uri"] = "in.bin"
    change(json, data)
    path.with_name("in.bin").write_bytes(b.blob)
    path.write_text(dumps(json))
    return data


@pytest.mark.parametrize("suffix", [".glb", ".gltf"])
@pytest.mark.parametrize("holder", HOLDERS)
def test_an_optional_extension_stays_and_its_indices_hold(b, tmp_path, holder, suffix):
    source = tmp_path / "in.gltf"
    output = tmp_path / f"out{suffix}"
    data = saved(b, source, lambda json, data: HOLDERS[holder](json).update(extensions={ACME: data}))
    report = meshbake.optimize(source, output, atlas=False).report
    out = Gltf(output if suffix == ".gltf" else output.read_bytes())
    assert HOLDERS[holder](out.json)["extensions"] == {ACME: data}
    assert (out["extensionsUsed"], out["extensionsRequired"], report.after.draws) == ([ACME], [], 3)
    assert bytes(out.view(data["view"])) == b"payload!"
    assert out.values(data["accessor"]).tolist() == [[1.5], [2.5]]
    assert out.names()[data["node"]] == "Crate1"
    assert ACME in report.warnings[0]
    assert_same(Gltf(source), out)


@pytest.mark.parametrize("holder", HOLDERS)
def test_an_optional_extension_survives_folding_and_packing(b, tmp_path, holder):
    data = saved(b, tmp_path / "in.gltf", lambda json, data: HOLDERS[holder](json).update(extensions={ACME: data}))
    out = Baked(meshbake.optimize(tmp_path / "in.gltf", verify=True))
    assert HOLDERS[holder](out.json)["extensions"] == {ACME: data}
    assert (bytes(out.view(data["view"])), out.names()[data["node"]]) == (b"payload!", "Crate1")
    assert_same(Gltf(tmp_path / "in.gltf"), out)


@pytest.mark.parametrize("holder", HOLDERS)
def test_an_optional_extension_can_be_dropped(b, tmp_path, holder):
    saved(b, tmp_path / "in.gltf", lambda json, data: HOLDERS[holder](json).update(extensions={ACME: data}))
    out = bake(tmp_path / "in.gltf", like=b, drop_data=ACME)
    assert ACME.encode() not in out.glb.replace(f'"drop_data":["{ACME}"]'.encode(), b"")
    assert b"payload!" not in out.glb


def test_a_required_extension_is_refused_by_name(b, tmp_path):
    saved(b, tmp_path / "in.gltf", lambda json, _: json.update(extensionsRequired=[ACME]))
    with pytest.raises(meshbake.MeshbakeError, match=f"requires the extension {ACME}"):
        meshbake.optimize(tmp_path / "in.gltf")


def test_a_required_extension_is_named_before_the_odd_json_that_it_brings(b):
    b.doc |= {"extensionsRequired": [ACME], "accessors": [{"componentType": 5130, "type": "VEC3", "count": 1}]}
    with pytest.raises(meshbake.MeshbakeError, match=f"requires the extension {ACME}"):
        meshbake.optimize(b.glb())


def test_an_extension_that_points_into_a_buffer_is_refused_unless_dropped(b):
    crates(b)
    b.doc["bufferViews"][0]["extensions"] = {ACME: b.append(b"packed")}
    with pytest.raises(meshbake.MeshbakeError, match=rf"bufferViews\[0\].*--drop-data {ACME}"):
        meshbake.optimize(b.glb())
    assert bake(b, drop_data=ACME).draws == 1


def test_an_image_in_the_format_of_an_unknown_extension_passes_through(b, tmp_path):
    texture = b.texture(pixels(0), extensions={ACME: {"source": 1}})
    b.add("images", {"bufferView": b.view(b"ACME pixels!"), "mimeType": "image/x-acme"})
    b.part("Sign", quad(), b.material("Sign", texture=texture))
    meshbake.optimize(b.glb(), tmp_path / "out.gltf")
    out = Gltf(tmp_path / "out.gltf")
    assert (out.image(1), out["images"][1]["mimeType"]) == (b"ACME pixels!", "image/x-acme")


@pytest.mark.parametrize("fallback", [False, True])
@pytest.mark.parametrize(
    ("kind", "name"), [("KTX2", "KHR_texture_basisu"), ("WEBP", "EXT_texture_webp"), ("AVIF", "EXT_texture_avif")]
)
def test_other_image_formats_pass_through_byte_for_byte(b, tmp_path, kind, name, fallback):
    images = [image_bytes(kind, seed) for seed in (0, 0, 1)]
    for i, data in enumerate(images):
        texture = b.texture(pixels(0)) if fallback else b.add("textures", {})
        b.doc["textures"][texture]["extensions"] = {name: {"source": b.add("images", {"bufferView": b.view(data)})}}
        shape = quad() | {"TEXCOORD_0": quad()["TEXCOORD_0"] * 3}
        b.part(f"Sign{i}", shape, b.material("Sign", texture=texture), at=[2 * i, 0, 0])
    b.use(name, required=not fallback)
    meshbake.optimize(b.glb(), tmp_path / "out.gltf")
    out = Gltf(tmp_path / "out.gltf")
    found = {}
    for primitive in out.primitives():
        use = out["materials"][primitive["material"]]["pbrMetallicRoughness"]["baseColorTexture"]
        texture = out["textures"][use["index"]]
        image = texture["extensions"][name]["source"]
        assert ("source" in texture) == fallback
        assert out["images"][image]["mimeType"] == f"image/{kind.lower()}"
        assert out["images"][image]["uri"].endswith(f".{kind.lower()}")
        found[out.image(image)] = len(out.positions(primitive))
    assert found == {images[0]: 8, images[2]: 4}
    assert (out["extensionsUsed"], out["extensionsRequired"]) == ([name], [name] * (not fallback))


def test_a_material_keeps_its_levels_of_detail_when_others_go(b):
    crates(b, b.material("Red", RED), count=1)
    crates(b, b.material("Red too", RED), count=1, name="Box")
    far = b.material("Far", BLUE)
    b.part("Wall", quad(), b.material("Near", extensions={"MSFT_lod": {"ids": [far]}}))
    out = Baked(meshbake.optimize(b.glb()))
    (index,) = out.named("Near", "materials")["extensions"]["MSFT_lod"]["ids"]
    assert index < far
    assert out.names("materials")[index] == "Far"


def test_pointers_at_lights_and_visibility_follow_their_targets(b):
    crates(b)
    b.node("Lamp", at=[1, 2, 3], extensions=lamp(b, intensity=5))
    door = b.node("Door", extensions={"KHR_node_visibility": {"visible": True}})
    crates(b, parent=door, name="Plank")
    light = "/extensions/KHR_lights_punctual/lights/0/intensity"
    b.channel(pointer(light), [0, 5])
    b.channel(pointer(f"/nodes/{door}/extensions/KHR_node_visibility/visible"), np.array([0, 1]))
    out = Baked(meshbake.optimize(b.glb()))
    pointers = [c["target"]["extensions"]["KHR_animation_pointer"]["pointer"] for c in out["animations"][0]["channels"]]
    assert pointers == [light, f"/nodes/{out.names().index('Door')}/extensions/KHR_node_visibility/visible"]
    assert out["extensions"] == b.doc["extensions"]
    assert (out.named("Lamp")["translation"], out.draws) == ([1, 2, 3], 2)
