"""Equal scenes are found equal, however their triangles are ordered, rounded or crowded."""

import numpy as np
import pytest
from builder import Builder, turn
from shapes import box, quad, triangle
from support.bake import VILLAGE
from support.editing import differences, recorded, verdict_on
from support.random_scene import random_scene
from support.scenes import BLUE, RED, crates

import meshbake


def soup(corners, colours=None):
    b = Builder()
    shape = {"POSITION": corners.reshape(-1, 3)} | ({} if colours is None else {"COLOR_0": colours.reshape(-1, 3)})
    b.part("Soup", shape)
    return b


def shuffled(rng, *arrays):
    """In another order, and each triangle from another corner."""
    count = len(arrays[0])
    order = rng.permutation(count)[:, None]
    corners = (np.arange(3) + rng.integers(3, size=(count, 1))) % 3
    return [array[order, corners] for array in arrays]


@pytest.mark.parametrize("seed", range(20))
def test_random_scenes_and_their_second_bakes_pass(seed):
    b, options, _ = random_scene(seed)
    options |= {"engine": ["three", "godot"][seed % 2], "no_cast": ["Blue", "/N0/**/N*"][: seed % 3]}
    first = meshbake.optimize(b.glb(), **options).to_bytes()
    assert not differences(b, first)
    assert not differences(first, meshbake.optimize(first).to_bytes())


def test_the_village_passes():
    verdict = meshbake.optimize(VILLAGE, verify=True).verdict
    assert verdict.checked.triangles == meshbake.audit(VILLAGE).triangles


@pytest.mark.parametrize(("spread", "size"), [(1, 0.1), (0.01, 1e-4), (0.004, 1e-3), (0, 0)])
def test_crowds_pair_up_under_noise_as_large_as_the_bound(spread, size):
    rng = np.random.default_rng(1)
    corners = rng.uniform(0, spread, (1500, 1, 3)) + rng.uniform(0, size, (1500, 3, 3))
    corners[0] += 1  # a scene that is large enough for the bound
    (noisy,) = shuffled(rng, corners + rng.uniform(-1e-3, 1e-3, (1500, 1, 3)))
    assert not differences(soup(corners), recorded(soup(noisy), error_bound=1e-3))
    assert "1 triangle: missing" in differences(soup(corners), recorded(soup(noisy[1:]), error_bound=1e-3))


def test_a_stack_of_coincident_triangles_pairs_by_colour():
    rng = np.random.default_rng(2)
    corners = np.tile(triangle()["POSITION"], (20_000, 1, 1))
    colours = rng.random((20_000, 3, 3))
    corners[::2] = corners[::2, ::-1]
    moved, tints = shuffled(rng, corners, colours)
    assert not differences(soup(corners, colours), soup(moved, tints))
    tints[7] = tints[8]
    assert "1 triangle: base colour" in differences(soup(corners, colours), soup(moved, tints))


def test_a_chain_of_near_neighbours_shifts_to_make_room():
    corners = triangle()["POSITION"] + np.arange(40)[:, None, None] * [0.9e-3, 0, 0]
    assert not differences(soup(corners), recorded(soup(corners + np.array([0.9e-3, 0, 0])), error_bound=1e-3))
    assert differences(soup(corners), recorded(soup(corners + np.array([1.8e-3, 0, 0])), error_bound=1e-3))


def twins(order, colours):
    b = Builder()
    nodes = {i: b.part("", quad(), b.material("Paint", colours[i])) for i in order}
    b.animate(nodes[0], "translation", [[0, 0, 0], [0, 1, 0]])
    return b


def test_twins_that_part_in_a_clip_are_told_apart():
    assert not differences(twins([0, 1], [RED, RED]), twins([1, 0], [RED, RED]))
    assert "s of clip 'Work': base colour" in differences(twins([0, 1], [RED, BLUE]), twins([0, 1], [BLUE, RED]))


def test_a_part_of_no_size_is_checked_once_a_clip_grows_it():
    def popping(shape):
        b = Builder()
        b.animate(b.part("Pop", shape, scale=[0, 0, 0]), "scale", [[0, 0, 0], [1, 1, 1]])
        return b

    assert not differences(popping(box()), meshbake.optimize(popping(box()).glb()).to_bytes())
    assert "position differs" in differences(popping(box()), popping(box(1.01)))


def test_a_mirrored_instance_faces_the_other_way(b):
    b.part("Sail", triangle(), scale=[-1, 1, 1])
    other = Builder()
    other.instances(other.part("Sails", triangle()), SCALE=[[-1.0, 1, 1]])
    assert differences(b, other) == "'Sail' (nodes[0]), 1 triangle: facing the other way"


@pytest.mark.parametrize(
    ("mode", "listed", "order"),
    [
        (5, 4, [0, 1, 2, 2, 1, 3]),
        (6, 4, [0, 1, 2, 0, 2, 3]),
        (3, 1, [1, 0, 1, 2, 2, 3]),
        (2, 1, [0, 1, 1, 2, 2, 3, 3, 0]),
    ],
)
def test_strips_fans_and_loops_equal_their_lists(b, mode, listed, order):
    shape = {"POSITION": np.random.default_rng(0).random((4, 3))}
    other = Builder()
    b.node("Run", mesh=b.mesh(b.primitive(shape, mode=mode)))
    other.node("List", mesh=other.mesh(other.primitive(shape | {"indices": np.array(order)}, mode=listed)))
    assert not differences(b, other)


def test_small_parts_far_from_the_origin_are_held_closely():
    def far(lift):
        b = Builder()
        b.part("Bolt", box(0.01, 0.01, 0.01), at=[5e6, lift, 0], rotation=turn(1))
        return b

    assert "position differs by 0.001" in differences(far(0), far(0.001))


def test_positions_that_are_not_finite_pass_through(b):
    crates(b)
    shape = box()
    shape["POSITION"][[0, 9], [0, 1]] = np.nan, np.inf
    b.node("Broken", mesh=b.mesh({"attributes": {"POSITION": b.accessor(shape["POSITION"])}}))
    assert not differences(b, meshbake.optimize(b.glb()).to_bytes())


def test_a_deep_chain_of_kept_nodes_needs_one_more_pose(b):
    mesh = b.mesh(b.primitive(triangle()))
    parent = None
    for _ in range(5000):
        parent = b.node("", parent, [0.01, 0, 0], mesh=mesh, extras={"link": True})
    verdict = verdict_on(b, meshbake.optimize(b.glb()).to_bytes())
    assert (verdict.same, verdict.checked.moved_nodes, verdict.checked.poses) == (True, 5000, 2)
