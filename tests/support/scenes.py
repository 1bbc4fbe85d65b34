"""Pieces of scenes that several test files use."""

import numpy as np
from builder import VERTICES, turn
from shapes import box, terrain

RED, BLUE = (0.8, 0.1, 0.1), (0.1, 0.1, 0.8)


def pixels(seed):
    return np.random.default_rng(seed).integers(0, 256, (4, 4, 3))


def crates(b, material=None, parent=None, count=3, name="Crate", **more):
    """Light parts of different shapes, which merge into one draw."""
    return [
        b.part(f"{name}{i}", box(1, 0.5 + i / 4, 0.7), material, parent, at=[2 * i, 0, -3], rotation=turn(i), **more)
        for i in range(count)
    ]


def heavy_mesh(b, material=None):
    """About 14 KB: a hundred copies are well worth a draw of their own."""
    return b.mesh(b.primitive(terrain(20, 20, 0.05), material))


def grove(b, mesh, count=100, parent=None, name="Tree", **more):
    return [
        b.node(f"{name}{i}", parent, [2 * (i % 10), 0, 2 * (i // 10)], mesh=mesh, rotation=turn(i), **more)
        for i in range(count)
    ]


def skinned(b, shape, material=None, name="Body"):
    """A mesh that two joints bend along X. Returns the joints."""
    hip = b.node(f"{name}Hip", at=[0, 1, 0])
    knee = b.node(f"{name}Knee", hip, [1, 0, 0])
    b.animate(knee, "rotation", [turn(0), turn(1.2, (0, 0, 1))])
    binds = np.tile(np.eye(4), (2, 1, 1))
    binds[:, 3, :3] = [[0, -1, 0], [-1, -1, 0]]
    skin = b.add("skins", {"joints": [hip, knee], "inverseBindMatrices": b.accessor(binds)})
    x = shape["POSITION"][:, 0]
    share = np.round((x - x.min()) / np.ptp(x) * 62 + 1) / 64
    rig = {
        "JOINTS_0": np.tile(np.array([0, 1, 0, 0], "u1"), (len(x), 1)),
        "WEIGHTS_0": np.column_stack([1 - share, share, 0 * x, 0 * x]),
    }
    b.part(name, shape | rig, material, skin=skin)
    return hip, knee


def morphed_mesh(b, shape, material=None):
    """Two named targets that move each vertex by a different amount."""
    moves = np.sin(3 * shape["POSITION"] + 1), np.cos(2 * shape["POSITION"][:, ::-1])
    targets = [{"POSITION": b.accessor(move / 4, VERTICES, bounds=True)} for move in moves]
    primitive = b.primitive(shape, material, targets=targets)
    return b.mesh(primitive, weights=[0.25, 0.5], extras={"targetNames": ["smile", "frown"]})


def lamp(b, **more):
    """A point light; returns the `extensions` of a node that holds it."""
    lights = b.doc.setdefault("extensions", {}).setdefault("KHR_lights_punctual", {"lights": []})["lights"]
    lights.append({"type": "point", **more})
    return {"KHR_lights_punctual": {"light": len(lights) - 1}}


def pointer(path):
    return {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": path}}}
