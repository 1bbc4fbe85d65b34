"""What --simplify reports is true: of the surface both ways, of thin pieces and of painted colours."""

import numpy as np
import pytest
from shapes import box, join, lathe, terrain
from support.codecs import bake_lossy
from support.measures import faces
from support.scenes import ball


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
