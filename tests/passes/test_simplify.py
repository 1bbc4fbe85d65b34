"""--simplify: what it spares, and that its error is true of the surface, of thin pieces and of painted colours."""

import numpy as np
import pytest
from shapes import box, join, lathe, terrain
from support.codecs import bake_lossy
from support.measures import faces, open_edges, points
from support.reader import Gltf
from support.scenes import BLUE, RED, ball, grove, morphed_mesh, patch, row, skinned

import meshbake


@pytest.mark.parametrize("scale", [1, 100])
def test_the_error_of_simplifying_is_in_the_world(b, scale):
    b.part("Ball", ball(1 / scale, 48), scale=[scale] * 3)
    fine = bake_lossy(b, simplify=0.01)
    coarse = bake_lossy(b, simplify=0.05)
    assert coarse.report.after.triangles < fine.report.after.triangles < fine.report.before.triangles
    for out, error in ((fine, 0.01), (coarse, 0.05)):
        assert error / 4 < 1 - np.linalg.norm(faces(out).mean(axis=1), axis=1).min() < error
        assert out.taken["simplify"] == out.report.before.triangles - out.report.after.triangles
        assert open_edges(out) == 0


def test_no_crack_opens_between_simplified_patches(b):
    b.part("West", patch(20), b.material("Red", RED))
    b.part("East", patch(30, start=19), b.material("Blue", BLUE, doubleSided=True))
    out = bake_lossy(b, simplify=0.05)
    assert out.report.after.triangles < out.report.before.triangles / 2
    assert open_edges(out) == open_edges(b)


def test_simplifying_keeps_what_vertex_colours_show(b):
    sheet = terrain(21, 21)
    is_spot = np.arange(21 * 21) == 10 * 21 + 10
    b.part("Sheet", sheet | {"COLOR_0": np.where(is_spot[:, None], RED, BLUE)})
    out = bake_lossy(b, simplify=0.05)
    assert out.taken["simplify"] > 400
    spotted = faces(out)[(faces(out, "COLOR_0")[..., 0] > 0.5).any(axis=1)]
    assert 0 < np.ptp(spotted.reshape(-1, 3), axis=0).max() < 0.5


def test_a_faceted_mesh_is_simplified_and_stays_faceted(b):
    angles = np.linspace(0, np.pi, 13)
    b.part("Rock", lathe(np.column_stack([np.sin(angles).round(9), -np.cos(angles)]), 24))
    out = bake_lossy(b, simplify=0.1)
    assert out.report.after.triangles < out.report.before.triangles / 2
    assert np.ptp(faces(out, "NORMAL"), axis=1).max() < 1e-6


def test_copies_are_simplified_once_and_kept_and_morphed_meshes_never(b):
    mesh = b.mesh(b.primitive(ball(0.5)))
    grove(b, mesh)
    b.node("Face", at=[0, 3, 0], mesh=morphed_mesh(b, ball(0.5)))
    out = bake_lossy(b, simplify=0.05, keep="Tree0")
    whole = len(ball()["POSITION"])
    assert out.instance_counts() == [99]
    assert sorted(count == whole for count in out.vertex_counts()) == [False, True, True]


def test_beside_an_unknown_extension_only_what_was_simplified_is_stored_again(b):
    row(b, b.material("Glass", alphaMode="BLEND"))
    row(b, 0, shape=ball(), at=3)
    b.doc["extensions"] = {"GAME_data": {}}
    b.use("GAME_data")
    out = bake_lossy(b, simplify=0.05)
    assert out.report.after.triangles == out.report.before.triangles - out.taken["simplify"]
    assert [len(out["meshes"]), out.named("Part0_0")["mesh"]] == [3, 0]


def test_a_simplified_skin_still_bends(b):
    skinned(b, terrain(20, 20))
    out = bake_lossy(b, simplify=0.02)
    assert out.taken["simplify"] > 200
    assert np.allclose(*(np.ptp(points(each, time=3), axis=0) for each in (b, out)), atol=0.05)


def samples(triangles, count=6):
    """The corners, and seeded points inside."""
    weights = np.vstack([np.eye(3), np.random.default_rng(0).dirichlet([1, 1, 1], count)])
    return (weights @ triangles).reshape(-1, triangles.shape[2])


def nearest_on(triangles, point):
    """The distance from a point to a surface, and the surface's further columns there."""
    corners = triangles[..., :3] - point
    with np.errstate(all="ignore"):
        areas = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1))
        inside = np.einsum("tci,ti->tc", areas, areas.sum(axis=1))
        inside /= inside.sum(axis=1, keepdims=True)
        edges = np.roll(corners, -1, axis=1) - corners
        along = (-(corners * edges).sum(axis=2) / (edges**2).sum(axis=2)).clip(0, 1)[..., None]
    on_edges = (1 - along) * np.eye(3) + along * np.roll(np.eye(3), -1, axis=0)
    weights = np.concatenate([on_edges, np.where((inside >= 0).all(axis=1)[:, None], inside, np.nan)[:, None]], axis=1)
    found = (weights @ triangles).reshape(-1, triangles.shape[2])
    distances = np.linalg.norm(found[:, :3] - point, axis=1)
    return np.nanmin(distances), found[np.nanargmin(distances), 3:]


def furthest_apart(one, other):
    return max(nearest_on(b, point)[0] for a, b in ((one, other), (other, one)) for point in samples(a, 2))


def moved(shape, by):
    return shape | {"POSITION": shape["POSITION"] + by}


def hills(seed):
    sheet = terrain(15, 15)
    sheet["POSITION"][:, 1] = np.random.default_rng(seed).normal(size=15 * 15) ** 3 * 0.01
    return sheet


@pytest.mark.parametrize("shape", [hills(0), hills(1), ball(0.5, 16)], ids=["hills", "other hills", "ball"])
def test_no_point_moves_further_than_the_error(b, shape):
    b.part("Shape", shape)
    out = bake_lossy(b, simplify=0.05)
    assert out.taken["simplify"] > 0
    assert furthest_apart(faces(b), faces(out)) <= 0.05


def test_the_thin_legs_of_a_bench_stay(b):
    leg = lathe([(0, 0), (0.02, 0), (0.02, 0.45), (0, 0.45)], 8)
    legs = [moved(leg, [x, 0, z]) for x in (-0.7, 0.7) for z in (-0.2, 0.2)]
    b.part("Bench", join(moved(box(1.6, 0.05, 0.5), [0, 0.45, 0]), *legs))
    out = bake_lossy(b, simplify=0.05)
    assert furthest_apart(faces(b), faces(out)) <= 0.05


def test_a_painted_spot_does_not_smear(b):
    floor = terrain(41, 41, 0.25)
    floor["POSITION"][:, 1] = 0
    floor["NORMAL"][:] = [0, 1, 0]
    is_spot = np.linalg.norm(floor["POSITION"] - floor["POSITION"].mean(axis=0), axis=1) < 0.6
    b.part("Floor", floor | {"COLOR_0": np.where(is_spot[:, None], [0.9, 0.1, 0.1], [0.7, 0.7, 0.7])})
    out = bake_lossy(b, simplify=0.2)
    assert out.report.after.triangles < out.report.before.triangles / 8
    before, after = (np.concatenate([faces(each), faces(each, "COLOR_0")], axis=2) for each in (b, out))
    change = max(np.abs(nearest_on(after, point[:3])[1] - point[3:]).max() for point in before.mean(axis=1)[::3])
    assert change < 1 / 255


@pytest.mark.parametrize("name", ["TEXCOORD_2", "COLOR_1", "_WIND"])
@pytest.mark.parametrize("crowded", [False, True])
def test_a_spot_in_any_attribute_stays(b, name, crowded):
    """A crowded mesh has more attributes than meshoptimizer weighs."""
    floor = terrain(21, 21)
    floor["POSITION"][:, 1] = 0
    floor["NORMAL"][:] = [0, 1, 0]
    plan = floor["POSITION"][:, [0, 2]] / 2
    spot = np.linalg.norm(plan - 0.5, axis=1, keepdims=True) < 0.11
    floor |= {"TEXCOORD_0": plan, "TEXCOORD_1": plan, "COLOR_0": np.ones((len(plan), 3))}
    if crowded:
        floor |= {f"_A{number}": np.tile(plan, 2) for number in range(4)}
    floor[name] = plan + 0.3 * spot if name == "TEXCOORD_2" else np.tile(1.0 * spot, 3)
    b.part("Floor", floor)
    result = meshbake.optimize(b.glb(), simplify=0.002, verify=True)
    assert result.report.after.triangles < 400
    baked = Gltf(result.to_bytes())
    kept = baked.values(baked["meshes"][0]["primitives"][0]["attributes"]["POSITION"])
    rim = floor["POSITION"][spot[:, 0]][[0, -1]]
    assert np.linalg.norm(kept - rim[:, None], axis=2).min(axis=1).max() < 1e-6
