"""What is written and counted for each engine. tests/browser/test_real_engines.py asks the engines themselves."""

import numpy as np
import pytest
from shapes import box, quad, terrain
from support.bake import bake
from support.codecs import DRACO, bake_lossy
from support.editing import Edited
from support.engine_scenes import (
    COLORS,
    SPECULAR,
    colored_instances,
    hidden_crate,
    rough_and_smooth,
    shiny_balls,
    tinted_props,
    with_uv_sets,
)
from support.project import write
from support.reader import Gltf, instancing
from support.scenes import BLUE, RED, grove, heavy_mesh, picture, row

import meshbake

EXT = "EXT_meshopt_compression"
KHR = "KHR_meshopt_compression"


def has_vertex_colors(out):
    return any("COLOR_0" in primitive["attributes"] for primitive in out.primitives())


def has_instance_colors(out):
    return any("_COLOR_0" in instancing(node) for node in out.instanced())


def hills(b):
    row(b, b.material("Grass", RED), b.material("Sand", BLUE, 0.3), shape=terrain(30, 30))
    return b


@pytest.mark.parametrize(("codec", "extension"), [("meshopt", EXT), ("meshopt-ext", EXT), ("meshopt-khr", KHR)])
def test_meshopt_is_the_ext_extension_unless_khr_is_named(b, codec, extension):
    out = bake_lossy(hills(b), compress=codec)
    assert {EXT, KHR} & set(out.required) == {extension}
    assert {EXT, KHR} & set(bake_lossy(out.glb).required) == {EXT}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"engine": "babylon", "compress": "meshopt-khr"}, "Use meshopt"),
        ({"engine": "three@0.182", "compress": "meshopt-khr"}, "Use meshopt"),
        ({"engine": "playcanvas@2.23", "compress": "meshopt"}, "Use draco.*--engine playcanvas bakes for the latest"),
        ({"engine": "bevy", "texture_format": "webp"}, "Use jpeg"),
        ({"engine": "bevy", "texture_format": "avif"}, "Use jpeg"),
        ({"engine": "three@150"}, "as in three@0.150"),
        ({"engine": "godot@4.5"}, "Choose from"),
        ({"engine": "unity@1.0"}, "Choose from"),
    ],
    ids=str,
)
def test_what_the_engine_cannot_read_is_refused(b, options, message):
    with pytest.raises(meshbake.MeshbakeError, match=message):
        meshbake.optimize(hills(b).glb(), **options)


def test_a_codec_that_the_engine_lacks_is_not_inherited_or_used_for_tiers(b, tmp_path):
    packed = bake_lossy(hills(b), compress="meshopt").glb
    assert EXT not in bake_lossy(packed, engine="playcanvas@2.23").required
    made = meshbake.tiers(b.glb(), tmp_path, name="hills", levels=["high"], engine="playcanvas@2.23", simplify=0)
    assert made.reports["high"].needs.decoders == []


def test_draco_streams_have_the_normalized_flags_of_their_accessors(b):
    row(b, b.material("Grass", RED), b.material("Sand", BLUE, 0.3), shape=with_uv_sets(terrain(30, 30), 1))
    out = Gltf(bake_lossy(b, compress="draco").glb)
    (primitive,) = out.primitives()
    stream = primitive["extensions"][DRACO]
    # Draco describes an attribute by its type, data type, width, flag and id.
    for name, form, is_normalized in (("TEXCOORD_0", [3, 9, 2], False), ("TEXCOORD_1", [4, 4, 2], True)):
        assert out["accessors"][primitive["attributes"][name]].get("normalized", False) == is_normalized
        assert bytes([*form, is_normalized, stream["attributes"][name]]) in bytes(out.view(stream["bufferView"]))


@pytest.mark.parametrize(
    ("scene", "options", "decoders", "oldest"),
    [
        (hidden_crate, {}, [], ""),
        (tinted_props, {}, [], "three.js r158"),
        (tinted_props, {"engine": "three@0.157"}, [], "three.js r146"),
        (tinted_props, {"engine": "babylon"}, [], ""),
        (lambda b: rough_and_smooth(b, 0), {}, [], ""),
        (lambda b: rough_and_smooth(b, 1), {}, [], "three.js r151"),
        (lambda b: rough_and_smooth(b, 2), {}, [], "three.js r152"),
        (hills, {"compress": "meshopt"}, ["meshopt"], "three.js r122"),
        (hills, {"compress": "meshopt-khr"}, ["meshopt"], "three.js r183"),
        (hills, {"compress": "draco"}, ["Draco"], ""),
    ],
)
def test_the_audit_says_what_the_output_needs(b, scene, options, decoders, oldest):
    result = meshbake.optimize(scene(b).glb(), draw_cost=200_000, **options)
    audit = meshbake.audit(result.to_bytes(), engine=result.report.engine)
    for needs in (result.report.needs, audit.needs):
        assert (needs.decoders, needs.oldest_release) == (decoders, oldest)


def test_the_printed_audit_ends_with_what_the_output_needs(b, cli):
    _, out, _ = cli("optimize --compress meshopt", write("props.glb", tinted_props(b).glb()))
    ending = "the output needs the meshopt decoder, and three.js r158 or later, for instance colours."
    assert " ".join(out.split()).endswith(ending)


@pytest.mark.parametrize(("engine", "draws"), [("three", 2), ("babylon", 1)])
def test_audits_and_checks_count_a_hidden_node_where_the_engine_draws_it(b, engine, draws):
    glb = hidden_crate(b).glb()
    assert meshbake.audit(glb, engine=engine).draws == meshbake.audit(glb, engine=engine).baked_draws == draws
    assert meshbake.check(glb, engine=engine, max_draws=9).files[0].figures["draws"] == draws


def test_babylon_counts_nodes_that_share_a_mesh_as_one_draw(b):
    grove(b, heavy_mesh(b), 10)
    audit = meshbake.audit(b.glb(), engine="babylon", keep="Tree*")
    assert (audit.draws, audit.shadow_draws, audit.baked_draws) == (1, 1, 1)


def test_primitives_that_index_one_pool_count_only_their_own_vertices(b):
    pool = b.attributes({"POSITION": terrain(100, 100)["POSITION"]})
    corners = np.array([0, 1, 100, 100, 1, 101])
    b.node("Tiles", mesh=b.mesh(*({"attributes": pool, "indices": b.indices(corners + 2 * i)} for i in range(40))))
    audit = meshbake.audit(b.glb())
    assert (audit.vertices, audit.largest_primitive) == (40 * 4, 100 * 100)


def test_playcanvas_gets_no_tints_beside_the_specular_extension(b):
    out = bake(shiny_balls(b, *[{SPECULAR: {"specularFactor": 0.5}}] * 3), engine="playcanvas")
    assert (out.draws, has_vertex_colors(out)) == (1, False)


def test_playcanvas_gets_no_specular_extension_that_the_source_lacks(b):
    out = bake(shiny_balls(b, *({"KHR_materials_ior": {"ior": ior}} for ior in (1.4, 1.4, 1.7))), engine="playcanvas")
    assert (out.draws, out["extensionsUsed"]) == (2, ["KHR_materials_ior"])


def test_instances_are_cut_for_culling_only_where_the_engine_culls_them(b):
    grove(b, heavy_mesh(b), 400)
    draws = {
        name: meshbake.audit(b.glb(), engine=name, draw_cost=36_000).baked_draws for name in ("three", "playcanvas")
    }
    assert draws["three"] > draws["playcanvas"] == 1


@pytest.mark.parametrize("engine", ["playcanvas", "three@0.157"])
def test_a_kept_node_has_a_child_for_each_colour_of_its_instances(b, engine):
    out = bake(colored_instances(b), engine=engine, keep="Crowd")
    assert (out.draws, len(out.named("Crowd")["children"]), has_instance_colors(out)) == (2, 2, False)
    assert [holder.node for holder in out.result.parts.holders] == out.named("Crowd")["children"]


def test_an_old_three_gets_plain_nodes_for_instances(b):
    b.instances(b.part("Field", box()), TRANSLATION=[[0, 0, 0], [3, 0, 0]], _ID=[7, 8])
    assert meshbake.optimize(b.glb(), engine="three@0.145", verify=True).report.after.draws == 2


@pytest.mark.parametrize(("uv_sets", "draws"), [(0, 1), (1, 3)])
def test_godot_gets_colours_from_a_palette_on_the_first_set_or_not_at_all(b, uv_sets, draws):
    row(b, *(b.material(f"Paint{i}", color) for i, color in enumerate(COLORS)), shape=with_uv_sets(box(), uv_sets))
    out = bake(b, engine="godot")
    assert (out.draws, has_vertex_colors(out)) == (draws, False)
    assert b'"texCoord":1' not in out.glb


def test_godot_gets_no_tints_over_a_texture(b):
    texture = b.texture(picture(0))
    row(b, *(b.material(f"Paint{i}", color, texture=texture) for i, color in enumerate(COLORS)), shape=quad())
    out = bake(b, engine="godot")
    assert (out.draws, has_vertex_colors(out)) == (3, False)


@pytest.mark.parametrize("keep", [(), "Crowd"])
def test_godot_gets_the_colours_of_instances_from_materials(b, keep):
    assert not has_vertex_colors(bake(colored_instances(b), engine="godot", keep=keep))


@pytest.mark.parametrize("textured", [False, True])
def test_godot_gets_no_emissive_texture_for_a_factor(b, textured):
    textures = [b.texture(picture(seed)) if textured else None for seed in range(3)]
    lamps = [b.material(f"Lamp{i}", texture=textures[i], emissiveFactor=list(COLORS[i])) for i in range(3)]
    if textured:
        lamps.append(b.material("Sign", texture=textures[0], emissiveFactor=[0.5] * 3, emissiveTexture={"index": 1}))
    row(b, *lamps, shape=quad() if textured else box())
    glows = [(each["emissiveFactor"], "emissiveTexture" in each) for each in bake(b, engine="godot")["materials"]]
    assert glows == [(each["emissiveFactor"], "emissiveTexture" in each) for each in b.doc["materials"]]


@pytest.mark.parametrize("engine", ["godot", "bevy"])
def test_no_specular_texture_is_written_where_it_is_not_read(b, engine):
    out = bake(shiny_balls(b, *({SPECULAR: {"specularFactor": factor}} for factor in (0.2, 0.2, 0.9))), engine=engine)
    assert out.draws == 2
    assert [each["extensions"][SPECULAR] for each in out["materials"]].count({"specularFactor": 0.2}) == 1


def test_verify_knows_the_suffixes_that_the_engine_of_the_record_acts_on(b):
    b.part("Cart_wheel", box(), b.material("Wood", RED))
    b.part("Cart", box(2, 1, 1), 0, at=[3, 0, 0])
    assert "Cart_wheel" in bake(b, engine="godot").names()
    merged = Edited(bake(b).glb)
    merged.doc["asset"]["extras"]["meshbake"]["options"]["engine"] = "godot"
    assert "Cart_wheel" in meshbake.verify(b.glb(), merged.glb()).differences[0].message
