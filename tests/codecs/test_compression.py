"""--compress, judged on what the decoders of three.js give back."""

import numpy as np
import pytest
from builder import Builder, turn
from shapes import box, quad, terrain
from support import tools
from support.bake import VILLAGE
from support.codecs import CODECS, DRACO, MESHOPT, bake_lossy, unpacked
from support.editing import Edited, differences
from support.measures import faces, furthest, open_edges, points
from support.project import write
from support.random_scene import random_scene
from support.reader import Gltf
from support.scenes import BLUE, RED, ball, forklift, grove, morphed_mesh, patch, picture, skinned

import meshbake

EXT, KHR = MESHOPT
QUANTIZATION = "KHR_mesh_quantization"
every_codec = pytest.mark.parametrize("codec", ["quantize", "meshopt", "draco"])


@pytest.fixture
def hills(b):
    red = b.material("Red", RED)
    for i in range(3):
        b.part(f"Hill{i}", terrain(14 + i, 14), red, at=[3.1 * i, 0.3, 0], rotation=turn(i + 0.2))
    return b


def assert_within_the_error(source, out, **state):
    """Returns how far a vertex moved."""
    before = points(source, **state)
    after = points(out, **state)
    stated = out.report.compression
    moved = max(furthest(before, after), furthest(after, before))
    assert moved <= stated.error + 1e-5 <= stated.error_bound + 1e-5
    return moved


@pytest.mark.parametrize(
    ("options", "required"),
    [
        ({}, []),
        ({"compress": "quantize"}, [QUANTIZATION]),
        ({"compress": "meshopt-khr"}, [QUANTIZATION, KHR]),
        ({"compress": "meshopt"}, [EXT, QUANTIZATION]),
        ({"compress": "meshopt-ext"}, [EXT, QUANTIZATION]),
        ({"compress": "draco"}, [DRACO]),
    ],
    ids=str,
)
def test_each_codec_requires_its_extensions_and_shrinks_the_file(hills, options, required):
    out = bake_lossy(hills, **options)
    assert out.required == required
    assert (len(out.glb) < 0.75 * len(hills.glb())) == bool(options)


def test_an_engine_without_decoders_gets_plain_floats(hills):
    with pytest.raises(meshbake.MeshbakeError, match="godot cannot read"):
        meshbake.optimize(hills.glb(), compress="draco", engine="godot")
    assert bake_lossy(bake_lossy(hills, compress="draco").glb, engine="godot").required == []


@pytest.mark.parametrize("bound", [0.005, 1e-4])
@every_codec
def test_the_error_is_reported_and_within_the_bound(hills, codec, bound):
    out = bake_lossy(hills, compress=codec, max_error=bound)
    assert out.report.compression.error_bound == bound
    assert assert_within_the_error(hills, out) == pytest.approx(out.report.compression.error, abs=2e-6)
    assert out.report.compression.error > bound / 4, "precision follows from the bound"


def test_a_bound_finer_than_any_float_moves_nothing(hills):
    assert furthest(points(bake_lossy(hills, compress="meshopt", max_error=1e-320)), points(hills)) < 1e-5


@every_codec
def test_the_bound_is_in_the_world_under_scales_clips_skins_and_instances(b, codec):
    crane = b.part("Crane", terrain(7, 7, 0.002), at=[0, 9, 0], scale=[50] * 3)
    b.animate(crane, "scale", [[50] * 3, [400] * 3])
    skinned(b, terrain(8, 8))
    mesh = b.mesh(b.primitive(terrain(6, 6)))
    for i in range(12):
        b.node(f"Rock{i}", at=[np.e * i, -5, 0.1], mesh=mesh, rotation=turn(i), scale=[1 + i / 1.7] * 3)
    out = bake_lossy(b, compress=codec, max_error=0.003, draw_cost=1000)
    assert out.instance_counts() == [12]
    assert min(assert_within_the_error(b, out), assert_within_the_error(b, out, time=3.9)) > 1e-4


@every_codec
def test_a_centimetre_on_a_kilometre_keeps_its_shape_and_far_uvs_their_texels(b, codec):
    tiles = b.material("Tiles", texture=b.texture(picture(0, 256)))
    floor = terrain(12, 12, 90.9)
    b.part("Floor", floor | {"TEXCOORD_0": floor["POSITION"][:, ::2] / 2}, tiles)
    b.part("Coin", ball(0.005, 8), tiles, at=[333.3, 5, 222.2])
    first = bake_lossy(b, compress=codec)
    for out in (first, bake_lossy(first.glb)):
        assert furthest(*(found[found[:, 1] > 4] for found in (points(b), points(out)))) < 2e-4
        uvs = [np.unique(faces(each, "TEXCOORD_0").reshape(-1, 2), axis=0) for each in (b, out)]
        assert furthest(*uvs) < 0.25 / 256


@pytest.mark.parametrize("offset", [0, 5e6])
@pytest.mark.parametrize("options", [{}, {"max_vertices": 100}, {"max_error": 0.02}], ids=str)
@every_codec
def test_no_crack_opens_between_chunks_or_between_parts_of_different_sizes(b, codec, options, offset):
    top = b.node("World", at=[offset, 0, 0])
    b.part("Floor", box(1000, 1, 1000), parent=top, at=[0, -5, 0])
    b.part("Small", patch(10), b.material("Red", RED), top)
    b.part("Large", patch(90, start=9), b.material("Blue", BLUE, doubleSided=True), top)
    assert open_edges(bake_lossy(b, compress=codec, **options)) == open_edges(b) == 2 * (98 + 9)


@every_codec
def test_kept_and_morphed_meshes_pass_through_and_nodes_keep_their_transforms(hills, codec):
    hills.node("Face", at=[0, 3, 0], mesh=morphed_mesh(hills, terrain(9, 9)))
    forklift(hills)
    source = Gltf(hills.glb())
    out = bake_lossy(hills, compress=codec, keep="Hill1")
    for name in ("Hill1", "Face", "Body", "Wheel0"):
        for key in ("translation", "rotation", "scale"):
            assert out.named(name).get(key) == source.named(name).get(key)
    for name in ("Hill1", "Face"):
        (before,), (after,) = (each.primitives(each.named(name)) for each in (source, out))
        for old, new in zip(*([p["indices"], *p["attributes"].values()] for p in (before, after)), strict=True):
            assert out.stored(new).tobytes() == source.stored(old).tobytes()


def test_a_kept_draco_mesh_keeps_its_stream(hills):
    def streams(glb):
        return {bytes(Gltf(glb).view(p["extensions"][DRACO]["bufferView"])) for p in Gltf(glb).primitives()}

    first = bake_lossy(hills, compress="draco", max_vertices=300).glb
    assert len(streams(first) & streams(bake_lossy(first, keep="batch_1").glb)) == 1


@every_codec
def test_a_second_bake_uses_the_same_codec_and_loses_nothing(hills, codec):
    grove(hills, hills.mesh(hills.primitive(terrain(6, 6), 0)), 30)
    first = bake_lossy(hills, compress=codec)
    second = bake_lossy(first.glb)
    assert (second.required, second.draws) == (first.required, first.draws)
    assert len(second.glb) < 1.1 * len(first.glb)
    assert furthest(points(second), points(first)) < 1e-6
    assert not {DRACO, *MESHOPT} & set(bake_lossy(first.glb, compress="none").required)


def test_a_quantized_input_gains_no_more_error_than_its_own_step(b):
    b.use(QUANTIZATION, required=True)
    for i in range(3):
        shape = terrain(9 + i, 9)
        shape["POSITION"] = np.rint(shape["POSITION"] * 1000).astype("i2")
        b.part(f"Hill{i}", shape, at=[i, 0, 0], rotation=turn(i + 0.3), scale=[0.001] * 3)
    out = bake_lossy(b)
    assert (out.draws, out.report.compression.codec) == (1, "quantize")
    assert 0 < assert_within_the_error(b, out) <= 0.001


@pytest.mark.parametrize("codec", CODECS)
def test_a_gltf_with_side_files_is_the_same(hills, codec, tmp_path):
    glb = meshbake.optimize(hills.glb(), tmp_path / "out.gltf", compress=codec).to_bytes()
    assert meshbake.verify(unpacked(glb), tmp_path / "out.gltf").same
    assert tools.validator_errors(tmp_path / "out.gltf") == {}


@every_codec
def test_a_rig_moves_as_before(b, codec):
    forklift(b)
    out = bake_lossy(b, compress=codec, rig=True)
    assert out.draws == 1
    assert_within_the_error(b, out, time=1.3)


@every_codec
def test_an_unknown_extension_still_finds_its_node_and_its_bytes(hills, codec):
    hills.doc["extensions"] = {"GAME_data": {"node": 2, "bufferView": hills.view(b"level data" * 99)}}
    hills.use("GAME_data")
    out = bake_lossy(hills, compress=codec)
    held = out["extensions"]["GAME_data"]
    assert (out.names()[held["node"]], bytes(out.view(held["bufferView"]))) == ("Hill2", b"level data" * 99)


@pytest.mark.parametrize("seed", range(700, 703))
@every_codec
def test_a_random_scene_is_valid_and_within_its_bound(codec, seed):
    b, keeps, _ = random_scene(seed)
    out = bake_lossy(b, compress=codec, **keeps)
    assert 0 < out.report.compression.error <= out.report.compression.error_bound


@pytest.mark.parametrize("size", [1, 0.01])
def test_draco_adds_no_error_to_a_fine_grid(b, size):
    b.part("Gear", terrain(20, 20), at=[-0.3 * size, 0, 0], scale=[size] * 3)
    quantized, drawn = (points(bake_lossy(b, compress=codec)) for codec in ("meshopt", "draco"))
    assert np.array_equal(drawn, quantized)


def test_spare_draws_buy_a_smaller_file(hills):
    grove(hills, hills.mesh(hills.primitive(terrain(8, 8), 0)), 40)
    spent, saved = (bake_lossy(hills, compress="meshopt", spare_draws=spare) for spare in (1, 0))
    assert (spent.draws, saved.draws) == (2, 1)
    assert len(spent.glb) < len(saved.glb)


@pytest.mark.parametrize(
    ("shape", "options", "stay"),
    [
        (box(), {"compress": "meshopt"}, False),
        (box(), {}, True),
        (box(), {"compress": "meshopt", "engine": "babylon"}, True),
        (ball(), {"compress": "meshopt"}, True),
    ],
)
def test_pruning_drops_flat_normals_from_a_compressed_file(b, shape, options, stay):
    b.part("Part", shape)
    (primitive,) = bake_lossy(b, prune_attributes=True, **options).primitives()
    assert ("NORMAL" in primitive["attributes"]) == stay


def test_verify_allows_the_bound_and_no_more():
    b = Builder()
    b.part("Sign", quad(9, 9))
    for shift, is_same in ((0.005, True), (0.03, False)):
        edited = Edited(bake_lossy(b, compress="meshopt", max_error=0.01).plain)
        edited.node_with(bool)["translation"] = [0, 0, shift]
        assert (not differences(b, edited)) == is_same


def test_the_command_states_the_error(cli):
    code, out, _ = cli("optimize --compress meshopt --max-error 0.002", write("in.glb", VILLAGE.read_bytes()))
    assert code == 0
    assert "within a bound of 0.002" in " ".join(out.split())


def test_an_atlas_that_costs_few_bytes_for_each_draw_is_still_packed(b):
    for seed in range(60):
        texels = np.random.default_rng(seed).integers(0, 256, (16, 16, 3))
        b.part(f"Sign{seed}", quad(), b.material(f"Sign{seed}", texture=b.texture(texels)), at=[2 * seed, 0, 0])
    plain, packed = (meshbake.optimize(b.glb(), compress=codec).report.after.draws for codec in ("none", "meshopt"))
    assert packed == plain < 20
