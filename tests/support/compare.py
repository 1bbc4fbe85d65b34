"""Holds two drawings equal, whatever the order of their faces."""

import numpy as np

from .oracle import drawing
from .surfaces import ANY, CHANNELS, images

# Positions are held to the caller's tolerance. A colour may pass through 16 bits, and a texel through 8.
TOLERANCES = {"NORMAL": 1e-3, "TANGENT": 1e-3, "COLOR_0": 1e-4}
TEXEL, EXACT = 2 / 255, 1e-6


def alike(a, b):
    """Per face, whether all values are within 1, starting from any corner but going the same way round."""
    turns = (np.roll(b, i, 1) for i in range(b.shape[1]))
    return np.any([((np.abs(a - turn) <= 1) | (a >= ANY) | (turn >= ANY)).all((1, 2)) for turn in turns], 0)


def first_unmatched(a, b):
    """The number of a face of `a` that has no partner of its own in `b`, or None. Positions are the first columns."""
    slant = np.array([0.5377, 0.2811, 0.1812])
    place_a = a[..., :3].mean(1) @ slant
    place_b = b[..., :3].mean(1) @ slant
    order_a = np.argsort(place_a)
    order_b = np.argsort(place_b)
    # Sorting pairs up nearly all faces; the rest are looked for among their neighbours.
    rest = ~alike(a[order_a], b[order_b])
    order_a = order_a[rest]
    order_b = order_b[rest]
    places = place_b[order_b]
    free = np.ones(len(order_b), bool)
    for face in order_a:
        near = np.arange(*np.searchsorted(places, place_a[face] + np.array([-1, 1])))
        partners = near[free[near] & alike(a[face][None], b[order_b[near]])]
        if not len(partners):
            return face
        free[partners[0]] = False
    return None


def assert_same(expected, actual, tolerance=1e-4, texel=TEXEL, **state):
    """Both files draw the same in this state: see `drawing` for the states."""
    # Without a new image, textures and factors must be the very same, and need no sampling.
    originals = None if images(actual).keys() <= images(expected).keys() else images(expected).keys()
    before, after = (drawing(gltf, originals=originals, **state) for gltf in (expected, actual))
    assert before, "nothing is drawn, so nothing would be compared"
    assert sorted(after) == sorted(before), f"the looks differ {state}"
    limits = TOLERANCES | {"POSITION": tolerance} | dict.fromkeys(CHANNELS, texel)
    for look, faces in before.items():
        names = sorted(faces, key=lambda name: (name != "POSITION", name))
        a, b = (np.concatenate([f[n] / limits.get(n, EXACT) for n in names], 2) for f in (faces, after[look]))
        assert b.shape == a.shape, f"faces were lost or gained {state} in {look}"
        face = first_unmatched(a, b)
        assert face is None, f"not drawn {state}: { {n: faces[n][face].tolist() for n in names} } in {look}"
