"""What the pipeline promises a pass: its change reaches the file, and the source stays as it was."""

from dataclasses import replace

import numpy as np
import pytest
from shapes import box
from support.bake import VILLAGE, Baked
from support.measures import points
from support.scenes import RED, crates

import meshbake
from meshbake import pipeline
from meshbake.gltf.formats import VEC3
from meshbake.gltf.read import read
from meshbake.gltf.schema import copied
from meshbake.scene.flags import CAST
from meshbake.settings.options import Options

ROW = np.array([0])


@pytest.fixture(params=[False, True], ids=["alone", "beside an unknown extension"])
def lone_box(request, b):
    b.part("Box", box(), b.material("Red", RED))
    if request.param:
        b.doc["extensions"] = {"ACME_thing": {"on": True}}
        b.use("ACME_thing")
    return b


@pytest.fixture
def bake_with(monkeypatch):
    def bake(builder, new_pass):
        monkeypatch.setattr(pipeline, "PASSES", (*pipeline.PASSES, new_pass))
        return Baked(meshbake.optimize(builder.glb()))

    return bake


def drawn(out):
    """The one node that draws, and its primitive."""
    (node,) = [node for node in out["nodes"] if "mesh" in node]
    (primitive,) = out.primitives(node)
    return node, primitive


def with_attribute(scene, name, values):
    pool = scene.geometries.one(scene.draws.geometry[0])
    layout = pool.layout.with_formats({name: VEC3})
    pool = replace(pool, layout=layout, attributes=pool.attributes | {name: values(pool.floats("POSITION"))})
    return scene.with_rows(ROW, [pool], geometry=scene.geometries.size)


def move_right(scene):
    matrix = scene.draws.matrix[ROW]
    matrix[:, 0, 3] += 10
    return scene.with_rows(ROW, matrix=matrix)


def test_new_positions_are_written(lone_box, bake_with):
    out = bake_with(lone_box, lambda scene: with_attribute(scene, "POSITION", lambda positions: 3 * positions))
    assert points(out).max() == pytest.approx(3 * points(lone_box).max())


def test_a_new_attribute_is_written(lone_box, bake_with):
    out = bake_with(lone_box, lambda scene: with_attribute(scene, "COLOR_0", np.abs))
    _, primitive = drawn(out)
    assert np.array_equal(out.values(primitive["attributes"]["COLOR_0"]), np.abs(out.positions(primitive)))


def test_a_new_attribute_survives_the_passes_that_follow(b, monkeypatch):
    def shrink_and_paint(scene):
        scene = with_attribute(scene, "POSITION", lambda positions: positions / 2)
        return with_attribute(scene, "COLOR_0", np.abs)

    b.part("Glass", box(), b.material("Glass", RED, alphaMode="BLEND"))
    monkeypatch.setattr(pipeline, "PASSES", (shrink_and_paint, *pipeline.PASSES))
    out = Baked(meshbake.optimize(b.glb()))
    _, primitive = drawn(out)
    assert np.all(out.values(primitive["attributes"]["COLOR_0"]) == 0.25)


def test_a_new_matrix_is_written(lone_box, bake_with):
    out = bake_with(lone_box, move_right)
    assert points(out).mean(axis=0) == pytest.approx(points(lone_box).mean(axis=0) + np.array([10, 0, 0]))


def test_a_new_material_is_written(lone_box, bake_with):
    def repaint(scene):
        assets = scene.assets.draft()
        material = assets.add("materials", {"name": "New"})
        return replace(scene, assets=assets).with_rows(ROW, material=material)

    out = bake_with(lone_box, repaint)
    _, primitive = drawn(out)
    assert out["materials"][primitive["material"]]["name"] == "New"


def test_the_default_material_is_written(lone_box, bake_with):
    _, primitive = drawn(bake_with(lone_box, lambda scene: scene.with_rows(ROW, material=-1)))
    assert "material" not in primitive


def test_new_flags_are_written(lone_box, bake_with):
    def stop_casting(scene):
        flags = scene.draws.flags[ROW]
        flags[:, CAST] = 0
        return scene.with_rows(ROW, flags=flags)

    node, _ = drawn(bake_with(lone_box, stop_casting))
    assert node["extras"] == {"castShadow": False}


def test_moving_a_row_that_must_stay_on_its_node_is_an_error(b, bake_with):
    b.part("Glass", box(), b.material("Glass", RED, alphaMode="BLEND"))
    with pytest.raises(Exception, match="can take a new matrix"):
        bake_with(b, move_right)


def annotated(b):
    """With extras and an unknown extension on every kind of object that `--drop-data` reaches."""
    crates(b, b.material("Red", RED, emissiveFactor=[1, 0, 0]))
    meshes = b.doc["meshes"]
    meshes.append(copied(meshes[0]))
    b.node("Twin", mesh=len(meshes) - 1)
    primitives = [mesh["primitives"][0] for mesh in meshes]
    objects = [b.doc, *b.doc["nodes"], *meshes, *primitives, *b.doc["materials"], *b.doc["accessors"]]
    for number, item in enumerate(objects):
        item["extras"] = {"number": number}
        item["extensions"] = {"ACME_thing": {"on": True}}
    b.use("ACME_thing")
    return b.glb()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop_data": ("ACME_thing",)},
        {"drop_data": ("*",), "lite_materials": True, "prune_attributes": True, "compress": "meshopt"},
        {"engine": "godot", "no_cast": ("*",), "texture_size": 16, "drop_smaller": 0.1},
    ],
    ids=["default", "drop an extension", "lite", "godot"],
)
@pytest.mark.parametrize("make", [annotated, lambda _: VILLAGE.read_bytes()], ids=["annotated", "village"])
def test_a_bake_leaves_its_source_document_as_it_was(b, make, options):
    source = read(make(b))
    json = copied(source.json)
    buffers = [bytes(buffer) for buffer in source.buffers]
    with np.errstate(all="ignore"):  # as the API does
        pipeline.bake(source, Options(**options), "scene", misses={})
    assert source.json == json
    assert [bytes(buffer) for buffer in source.buffers] == buffers
