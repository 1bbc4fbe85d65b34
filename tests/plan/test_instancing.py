"""The choice between merging and instancing, and what each engine reads."""

import numpy as np
import pytest
from shapes import terrain
from support.bake import bake
from support.reader import instancing
from support.scenes import RED, crates, grove, heavy_mesh

import meshbake


def test_equal_meshes_stored_apart_are_instanced(b):
    for i in range(50):
        b.node(f"Rock{i}", at=[2 * i, 0, 0], mesh=heavy_mesh(b))
    out = bake(b)
    assert out.instance_counts() == [50]
    assert out.report.after.gpu_bytes < out.report.before.gpu_bytes / 20


@pytest.mark.parametrize(("draw_cost", "instanced"), [(100_000, [20]), (1_000_000, [])])
def test_copies_are_instanced_where_that_saves_more_bytes_than_a_draw_costs(b, draw_cost, instanced):
    crates(b)
    grove(b, heavy_mesh(b), 20)
    out = bake(b, draw_cost=draw_cost)
    assert (out.instance_counts(), out.draws) == (instanced, 1 + len(instanced))


def test_each_primitive_of_a_prop_is_instanced(b):
    leaves = b.primitive(terrain(20, 21), b.material("Leaves", doubleSided=True))
    grove(b, b.mesh(b.primitive(terrain(20, 20), b.material("Bark")), leaves), 50)
    out = bake(b)
    assert (out.draws, set(out.instance_counts())) == (2, {50})


def test_copies_are_instanced_under_their_moving_anchor(b):
    barge = b.node("Barge", scale=[-1, 2, 1])
    b.animate(barge, "translation", [[0, 0, 0], [9, 0, 0]])
    grove(b, heavy_mesh(b), parent=barge)
    assert bake(b).instance_counts() == [100]


def test_no_instancing_merges(b):
    grove(b, heavy_mesh(b))
    out = bake(b, instancing=False)
    assert (out.draws, out.instanced(), out["extensionsUsed"]) == (1, [], [])


@pytest.mark.parametrize("pattern", ["Floor*", "Level"])
def test_merge_only_merges_the_nodes_it_names(b, pattern):
    tile = heavy_mesh(b)
    grove(b, tile, 60)
    grove(b, tile, 50, b.node("Level", at=[0, 5, 0]), "Floor")
    out = bake(b, merge_only=[pattern])
    assert (out.draws, out.instance_counts()) == (2, [60])


@pytest.mark.parametrize("mode", [0, 1], ids=["points", "lines"])
def test_lines_and_points_are_never_instanced(b, mode):
    grove(b, b.mesh(b.primitive({"POSITION": terrain(20, 20)["POSITION"]}, mode=mode)))
    out = bake(b)
    assert (out.draws, out.instanced()) == (1, [])


def test_blended_copies_are_never_instanced(b):
    grove(b, heavy_mesh(b, b.material("Smoke", [*RED, 0.5], alphaMode="BLEND")), 30)
    assert bake(b).draws == 30


def test_instanced_input_does_not_gain_draws(b):
    rng = np.random.default_rng(0)
    for name, more in (("Solid", {}), ("Smoke", {"alphaMode": "BLEND"})):
        node = b.node(name, mesh=heavy_mesh(b, b.material(name, **more)))
        b.instances(node, TRANSLATION=rng.uniform(-50, 50, (200, 3)))
    assert bake(b).instance_counts() == [200, 200]


def test_custom_instance_attributes_are_carried(b):
    rock = heavy_mesh(b)
    b.instances(b.node("Rocks", mesh=rock), TRANSLATION=[[i, 0, 0] for i in range(4)], _SEED=[10, 11, 12, 13])
    crates(b)
    out = bake(b)
    (columns,) = map(instancing, out.instanced())
    assert sorted(out.values(columns["_SEED"]).ravel()) == [10, 11, 12, 13]


@pytest.mark.parametrize("engine", ["three", "babylon", "playcanvas"])
def test_engines_that_read_instancing_get_it(b, engine):
    grove(b, heavy_mesh(b))
    assert bake(b, engine=engine).instance_counts() == [100]


@pytest.mark.parametrize("engine", ["godot", "bevy"])
class TestEnginesWithoutExtensions:
    def test_heavy_repeats_are_plain_nodes_that_share_a_mesh(self, b, engine):
        grove(b, heavy_mesh(b), 20)
        out = bake(b, engine=engine, draw_cost=1000)
        assert (out.draws, out.vertex_counts(), out["extensionsUsed"]) == (20, [400], [])

    @pytest.mark.parametrize("keep", [[], ["Rocks"]])
    def test_instanced_input_is_expanded(self, b, engine, keep):
        places, tints = np.random.default_rng(0).random((2, 5, 3))
        b.instances(b.node("Rocks", mesh=heavy_mesh(b)), TRANSLATION=9 * places, _COLOR_0=tints)
        out = bake(b, engine=engine, keep=keep, moved=keep)
        assert (out.instanced(), out["extensionsUsed"]) == ([], [])

    @pytest.mark.parametrize("keep", [[], ["Land"]])
    def test_quantized_input_becomes_floats(self, b, engine, keep):
        b.use("KHR_mesh_quantization", required=True)
        shape = terrain(5, 5)
        b.part("Land", {"POSITION": (shape["POSITION"] * 100).astype("i2"), "indices": shape["indices"]})
        out = bake(b, engine=engine, keep=keep)
        assert out["extensionsUsed"] == []
        assert out.stored(out.primitives()[0]["attributes"]["POSITION"]).dtype == "f4"


def test_playcanvas_gets_no_instance_colours(b):
    places, tints = np.random.default_rng(0).random((2, 60, 3))
    b.instances(b.node("Rocks", mesh=heavy_mesh(b)), TRANSLATION=20 * places, _COLOR_0=tints)
    assert not any("_COLOR_0" in instancing(node) for node in bake(b, engine="playcanvas").instanced())


def test_godot_single_root_stays_the_only_root(b):
    b.use("GODOT_single_root")
    crates(b, parent=b.node("Level"))
    out = bake(b, engine="godot")
    assert (out.draws, out["scenes"][0]["nodes"], out.names()[0]) == (1, [0], "Level")


def test_generated_names_do_not_end_in_a_godot_suffix(b):
    crates(b, b.material("Stone-col"))
    assert not any(name.endswith("-col") for name in bake(b, engine="godot").names() if name)


def test_an_unknown_engine_is_an_error_that_lists_the_known_ones(b):
    crates(b)
    with pytest.raises(meshbake.MeshbakeError, match="babylon"):
        meshbake.optimize(b.glb(), engine="unreal")
