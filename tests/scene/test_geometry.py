"""Geometry that optimizers are known to break. `bake` holds every output to the oracle."""

import tracemalloc

import numpy as np
import pytest
from builder import turn
from shapes import box, quad, terrain, triangle, unit
from support.bake import Baked, bake
from support.compare import assert_same
from support.oracle import corners, drawing
from support.reader import Gltf
from support.scenes import RED, crates, grove, heavy_mesh, pixels
from support.transforms import instances, world_matrices

import meshbake

MIRROR = [-1, 1, 1]


def unindexed(shape):
    return {name: values[shape["indices"]] for name, values in shape.items() if name != "indices"}


def tangent_quad():
    return quad() | {"TANGENT": np.tile([0.6, 0.8, 0, 1], (4, 1))}


@pytest.mark.parametrize("destination", [[1, 1, 1], MIRROR], ids=["plain", "mirrored"])
def test_winding_follows_the_mirror_relative_to_the_destination(b, destination):
    top = b.node("Top", scale=destination)
    b.part("Plain", triangle(), parent=top)
    b.part("Mirrored", triangle(), parent=top, at=[2, 0, 0], scale=MIRROR)
    b.part("Twice", triangle(), parent=top, at=[4, 0, 0], scale=[-1, -1, 1])
    b.part("Nested", triangle(), parent=b.node("Mirror", top, [6, 0, 0], scale=MIRROR), scale=MIRROR)
    b.part("Unindexed", unindexed(triangle()), parent=top, at=[8, 0, 0], scale=MIRROR)
    assert bake(b, keep=["Top"], moved=["Top"]).draws == 1


def test_normals_stay_unit_and_square_to_a_stretched_face(b):
    b.part("Stretched", triangle(), scale=[2, 0.5, 0.5])
    b.part("Plain", triangle(), at=[3, 0, 0])
    out = bake(b)
    (primitive,) = out.primitives()
    faces = corners(out, primitive)
    points = out.positions(primitive)[faces]
    normals = out.values(primitive["attributes"]["NORMAL"])[faces]
    square = unit(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]))
    np.testing.assert_allclose(normals, np.stack([square] * 3, 1), atol=1e-5)


def test_tangents_follow_the_linear_part_and_flip_where_a_mirror_is_baked(b):
    for i, scale in enumerate([[1, 1, 1], [3, 0.5, 1], [-2, 1, 1]]):
        b.part(f"Quad{i}", tangent_quad(), at=[4 * i, 0, 0], rotation=turn(i, (1, 2, 3)), scale=scale)
    out = bake(b)
    (primitive,) = out.primitives()
    assert sorted(out.values(primitive["attributes"]["TANGENT"])[:, 3]) == [-1] * 4 + [1] * 8


def test_no_mirror_is_baked_under_a_normal_map(b):
    bumps = b.material("Bumps", normalTexture={"index": b.texture(pixels(0))})
    for i in range(6):
        b.part(f"Quad{i}", tangent_quad(), bumps, at=[2 * i, 0, 0], rotation=turn(i), scale=[(-1) ** i, 2, 1])
    out = bake(b)
    assert out.draws == 2
    assert all((out.values(p["attributes"]["TANGENT"])[:, 3] == 1).all() for p in out.primitives())


def test_no_instance_is_mirrored(b):
    rock = heavy_mesh(b)
    grove(b, rock, 5)
    grove(b, rock, 5, b.node("Aside", at=[0, 3, 0]), scale=MIRROR)
    out = bake(b, draw_cost=1000)
    assert out.instance_counts() == [5, 5]
    assert all(np.linalg.det(matrix) > 0 for node in out.instanced() for matrix, _ in instances(out, node))


@pytest.mark.parametrize("count", [3, 100], ids=["merged", "worth instancing"])
def test_shear_is_baked(b, count):
    grove(b, heavy_mesh(b), count, b.node("Stretch", scale=[3, 1, 1]))
    assert bake(b).draws <= 2


@pytest.mark.parametrize(("extra", "draws"), [(15, 1), (16, 2)], ids=["65535", "65536"])
def test_merges_at_the_edge_of_16_bits(b, extra, draws):
    b.part("West", terrain(180, 182))
    b.part("East", terrain(182, 180), at=[20, 0, 0])
    b.part("Extra", terrain(3, 5) if extra == 15 else terrain(4, 4), at=[40, 0, 0])
    assert sum(Gltf(b.glb()).vertex_counts()) == 65520 + extra
    out = bake(b)
    assert out.draws == draws
    assert all(out.stored(p["indices"]).dtype == np.uint16 for p in out.primitives())


def test_one_primitive_of_200_000_vertices(b):
    b.part("Land", terrain(500, 400))
    out = bake(b)
    assert 4 <= out.draws <= 5
    assert max(out.vertex_counts()) <= 65535
    assert all(out.stored(p["indices"]).dtype == np.uint16 for p in out.primitives())


@pytest.mark.parametrize("indexed", [False, True])
def test_strips_fans_and_loops_become_lists_and_topologies_never_mix(b, indexed):
    rng = np.random.default_rng(0)
    paint = b.material("Paint", RED)
    for mode in range(7):
        for side in (1, -1):
            shape = {"POSITION": rng.random((6, 3))} | ({"indices": rng.permutation(6)} if indexed else {})
            b.node(f"Mode{mode}", mesh=b.mesh(b.primitive(shape, paint, mode=mode)), scale=[side, 1, 1])
    assert sorted(primitive.get("mode", 4) for primitive in bake(b).primitives()) == [0, 1, 4]


@pytest.mark.parametrize("mode", [1, 4], ids=["lines", "triangles"])
def test_left_over_indices_do_not_shift_later_faces(b, mode):
    for i in range(3):
        shape = quad(1, i + 1) | {"indices": [0, 1, 2, 0, 2, 3, 1]}
        b.node(f"Ragged{i}", at=[2 * i, 0, 0], mesh=b.mesh(b.primitive(shape, mode=mode)))
    assert bake(b).draws == 1


@pytest.mark.parametrize("copies", [1, 2])
def test_indices_that_use_each_vertex_once_are_not_dropped(b, copies):
    shape = {"POSITION": np.random.default_rng(0).random((6, 3)), "indices": [0, 2, 4, 1, 3, 5]}
    grove(b, b.mesh(b.primitive(shape)), copies)
    assert bake(b).report.after.triangles == 2 * copies


def test_one_material_over_many_layouts_merges(b):
    b.use("KHR_mesh_quantization", required=True)
    paint = b.material("Paint", RED)
    shape = quad(2, 2)
    layouts = [
        shape,
        unindexed(shape),
        shape | {"POSITION": shape["POSITION"].astype("i2"), "NORMAL": (shape["NORMAL"] * 127).astype("i1")},
        shape | {"TEXCOORD_0": (shape["TEXCOORD_0"] * 40000).astype("u2")},
        shape | {"COLOR_0": np.full((4, 3), 0.3)},
        shape | {"COLOR_0": np.full((4, 4), 77, "u1")},
        box(),
    ]
    for i, layout in enumerate(layouts):
        b.part(f"Part{i}", layout, paint, at=[3.3 * i, 0, 0], rotation=turn(i))
    assert bake(b).draws == 1


@pytest.mark.parametrize("attribute", ["NORMAL", "TANGENT", "_WIND"])
def test_normals_tangents_and_custom_attributes_are_never_padded(b, attribute):
    full = quad() | {"_WIND": np.arange(4.0)} | ({} if attribute == "NORMAL" else tangent_quad())
    for i in range(2):
        b.part(f"With{i}", full, at=[2 * i, 0, 0])
        b.part(f"Without{i}", {name: full[name] for name in full if name != attribute}, at=[2 * i, 2, 0])
    out = bake(b)
    assert sorted(attribute in primitive["attributes"] for primitive in out.primitives()) == [False, True]


def test_a_shared_position_accessor_is_not_changed_in_place(b):
    first = b.primitive(quad() | {"indices": [0, 1, 2]})
    second = first | {"indices": b.indices([0, 2, 3])}
    b.node("First", at=[5, 0, 0], mesh=b.mesh(first), scale=MIRROR)
    b.node("Second", at=[0, 5, 0], mesh=b.mesh(second), rotation=turn(1))
    b.node("Kept", mesh=b.mesh(first, second))
    assert bake(b, keep=["Kept"]).draws == 3


def test_cost_follows_the_vertices_used_from_a_shared_pool(b):
    rng = np.random.default_rng(0)
    pool = rng.random((1_000_000, 3), "f4")
    attributes = b.attributes({"POSITION": pool})
    faces = rng.permutation(len(pool))[:30_000].reshape(-1, 3)
    b.node("Shards", mesh=b.mesh(*({"attributes": attributes, "indices": b.indices(face)} for face in faces)))
    source = b.glb()
    tracemalloc.start()
    try:
        result = meshbake.optimize(source)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20 * len(source)
    assert Baked(result).vertex_counts() == [30_000]
    b.doc["meshes"][0]["primitives"] = [{"attributes": attributes, "indices": b.indices(faces)}]
    assert_same(Gltf(b.glb()), Baked(result))


@pytest.mark.parametrize("instanced", [False, True], ids=["merged", "instanced"])
def test_centimetre_parts_far_from_the_origin_keep_their_precision(b, instanced):
    bolt = b.mesh(b.primitive(box(0.01, 0.01, 0.01)))
    for i in range(20):
        b.node(f"Bolt{i}", at=[5e6 + 0.013 * i, 0.5, -5e6 + 0.007 * i], mesh=bolt, rotation=turn(i))
    out = bake(b, tolerance=1e-6, **{"draw_cost": 1000} if instanced else {})
    assert (out.draws, bool(out.instanced())) == (1, instanced)
    assert np.abs(out.positions(out.primitives()[0])).max() < 1e3
    assert max(matrix[0, 3] for matrix in world_matrices(out).values()) > 4.9e6


def test_unsampled_uvs_and_custom_attributes_are_carried_with_their_types(b):
    rng = np.random.default_rng(0)
    for i in range(3):
        more = {"TEXCOORD_1": rng.random((4, 2)), "_BATCHID": np.full(4, 300 + i, "u2"), "_WIND": rng.random((4, 3))}
        b.part(f"Leaf{i}", quad() | more, at=[2 * i, 0, 0], rotation=turn(i))
    out = bake(b)
    (primitive,) = out.primitives()
    types = {name: out.stored(index).dtype for name, index in primitive["attributes"].items()}
    assert (types["TEXCOORD_1"], types["_BATCHID"], types["_WIND"]) == ("f4", "u2", "f4")


def test_equal_vertices_are_welded_and_nearly_equal_ones_are_not(b):
    soup = unindexed(terrain(5, 5))
    b.part("Soup", soup)
    b.part("Above", soup, at=[0, 1e-5, 0])
    assert bake(b, tolerance=1e-6).vertex_counts() == [50]


def test_triangles_are_ordered_for_the_vertex_cache(b):
    shape = terrain(40, 40)
    shape["indices"] = np.random.default_rng(0).permutation(shape["indices"].reshape(-1, 3))
    b.part("Land", shape)
    crates(b)
    out = bake(b)
    cache = []
    misses = 0
    faces = corners(out, out.primitives()[0])
    for vertex in faces.ravel():
        if vertex not in cache:
            cache = [*cache[-15:], vertex]
            misses = misses + 1
    assert misses / len(faces) < 1


def test_a_matrix_on_a_node_is_read_by_columns(b):
    b.part("Turned", triangle(), matrix=[0, 0, -2, 0, 0, 1, 0, 0, 1, 0, 0, 0, 3, 4, 5, 1])
    b.part("Plain", triangle())
    out = bake(b)
    (faces,) = drawing(out).values()
    assert out.draws == 1
    assert np.isclose(faces["POSITION"], [3.5, 4, 3]).all(-1).any()
