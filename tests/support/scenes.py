"""Pieces of scenes that several test files use."""

import numpy as np
from builder import VERTICES, turn
from shapes import box, lathe, terrain, unit

from .transforms import trs

RED = (0.8, 0.1, 0.1)
BLUE = (0.1, 0.1, 0.8)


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


def row(b, *materials, shape=None, at=0):
    """One part for each material, side by side at this height."""
    return [
        b.part(f"Part{at}_{i}", shape or box(), material, at=[2 * i, at, 0]) for i, material in enumerate(materials)
    ]


def sampled_sets(gltf):
    """The UV set of each texture slot of a file's only material."""
    (material,) = gltf["materials"]
    slots = material | material["pbrMetallicRoughness"]
    return {slot: use.get("texCoord", 0) for slot, use in slots.items() if slot.endswith("Texture")}


def picture(seed, size=32, channels=3):
    """Smooth, so that a lossy format holds it, and unlike itself when shifted, turned or mirrored."""
    rng = np.random.default_rng(seed)
    (x, y) = np.mgrid[:size, :size, :1][:2] / size
    across, down, phase = rng.uniform(2, 6, (3, channels))
    return np.rint(127 + 120 * np.sin(across * x + down * y + 3 * phase)).astype("u1")


def applied(shape, **placement):
    """A shape with a transform baked into its vertices, as a modelling tool applies it."""
    matrix = trs(**placement)
    linear = matrix[:3, :3]
    found = dict(shape)
    found["POSITION"] = shape["POSITION"] @ linear.T + matrix[:3, 3]
    found["NORMAL"] = unit(shape["NORMAL"] @ np.linalg.inv(linear))
    sign = np.sign(np.linalg.det(linear))
    if "TANGENT" in shape:
        found["TANGENT"] = np.column_stack([unit(shape["TANGENT"][:, :3] @ linear.T), sign * shape["TANGENT"][:, 3]])
    return found | {"indices": shape["indices"].reshape(-1, 3)[:, :: int(sign)].ravel()}


def forklift(b, wheels=4, material=None):
    """A body that drives off, with turning wheels and a rising fork. Returns the body."""
    body = b.part("Body", box(2, 1, 1), b.material("Yellow", (0.8, 0.6, 0)), at=[0, 1, 0])
    b.animate(body, "translation", [[0, 1, 0], [6, 1, 2]])
    tyre = b.material("Tyre", (0.02, 0.02, 0.02), 0.5) if material is None else material
    for i in range(wheels):
        wheel = b.part(f"Wheel{i}", box(0.6, 0.6, 0.2), tyre, body, at=[i // 2 - 0.5, -0.6, i % 2 * 1.2 - 0.6])
        b.animate(wheel, "rotation", [turn(angle, (0, 0, 1)) for angle in (0, 1.5, 3)])
    fork = b.part("Fork", box(1, 0.1, 0.8), b.material("Steel", BLUE, 0.2), body, at=[1.5, 0, 0])
    b.animate(fork, "translation", [[1.5, 0, 0], [1.5, 2, 0]])
    return body


def patch(columns, start=0, rows=10):
    """These columns of one endless wavy sheet, so that a patch shares an edge with the next."""
    whole = terrain(start + columns, rows)
    own = terrain(columns, rows)
    kept = np.arange(len(whole["POSITION"])) % (start + columns) >= start
    return own | {name: whole[name][kept] for name in ("POSITION", "NORMAL")}


def ball(radius=1, sides=24):
    """Closed and smooth."""
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    faceted = lathe(np.column_stack([np.sin(angles).round(9), -np.cos(angles)]), sides)
    points, indices = np.unique(faceted["POSITION"].round(9) + 0, axis=0, return_inverse=True)
    return {"POSITION": radius * points, "NORMAL": points, "indices": indices.ravel()[faceted["indices"]]}


def noisy(seed, size=64, channels=3):
    """A picture with grain, as a photograph has."""
    grain = np.random.default_rng(seed).integers(-3, 4, (size, size, channels))
    return (picture(seed, size, channels) + grain).astype("u1")
