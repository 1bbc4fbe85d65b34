"""Counts what each camera sees. Like three.js, this culls by one sphere around each draw."""

import math

import numpy as np

from ..errors import MeshbakeError
from ..gltf.schema import Json
from ..scene import transforms
from ..scene.instances import instance_matrices
from ..support.arrays import Array, members
from .counts import DrawnParts
from .results import View

SCREEN = 16 / 9  # for a camera that leaves its aspect ratio to the window


def views(drawn: DrawnParts) -> list[View]:
    graph = drawn.graph
    cameras = np.flatnonzero(graph.having("camera") & graph.shown).tolist()
    if not cameras:
        return []
    centre, radius = _spheres(drawn)
    found = []
    for node in cameras:
        index = graph.nodes[node]["camera"]
        world = graph.world[node]
        try:
            planes = _planes(graph.document.json["cameras"][index])
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise MeshbakeError(f"cameras[{index}]: its lens is not fully described. Export again.") from None
        local = (centre - world[:, 3]) @ (world[:, :3] / np.linalg.norm(world[:, :3], axis=0))
        seen = ~np.any(local @ planes[:, :3].T + planes[:, 3] < -radius[:, None], axis=1)
        found.append(View(graph.label(node), int(drawn.calls(seen).sum()), int(drawn.triangles[seen].sum())))
    return found


def _planes(camera: Json) -> Array:
    """(6, 4) in the camera's space, facing inward."""
    lens = camera[camera["type"]]
    if camera["type"] == "orthographic":
        sides = [(1.0, 0.0, abs(lens[size])) for size in ("xmag", "ymag")]
    else:
        up = lens["yfov"] / 2
        across = math.atan(math.tan(up) * lens.get("aspectRatio", SCREEN))
        sides = [(math.cos(angle), -math.sin(angle), 0.0) for angle in (across, up)]
    (x, x_depth, x_offset), (y, y_depth, y_offset) = sides
    walls = [[(sign * x, 0, x_depth, x_offset), (0, sign * y, y_depth, y_offset)] for sign in (-1, 1)]
    return np.array([*walls[0], *walls[1], (0, 0, -1, -lens["znear"]), (0, 0, 1, lens.get("zfar", np.inf))], float)


def _spheres(drawn: DrawnParts) -> tuple[Array, Array]:
    graph = drawn.graph
    primitives = drawn.graph.document.primitives
    if not len(drawn.node):
        return np.empty((0, 3)), np.empty(0)
    low, high = graph.document.accessors.bounds(primitives.position[drawn.primitive])
    centre = (low + high) / 2
    radius = np.linalg.norm(high - low, axis=1) / 2
    instanced = np.flatnonzero(graph.instanced[drawn.node])
    for node, rows in members(drawn.node[instanced]):
        matrices = instance_matrices(graph, node)
        for row in instanced[rows]:
            centres, radii = _moved(matrices, centre[row], radius[row])
            centre[row] = (centres.min(axis=0) + centres.max(axis=0)) / 2
            radius[row] = (np.linalg.norm(centres - centre[row], axis=1) + radii).max()
    radius[graph.having("skin")[drawn.node] | primitives.morphed[drawn.primitive]] = np.inf  # they may be anywhere
    return _moved(graph.world[drawn.node], centre, radius)


def _moved(matrices: Array, centre: Array, radius: Array) -> tuple[Array, Array]:
    moved = (matrices[:, :, :3] @ centre[..., None])[..., 0] + matrices[:, :, 3]
    return moved, radius * transforms.axis_lengths(matrices).max(axis=1)
