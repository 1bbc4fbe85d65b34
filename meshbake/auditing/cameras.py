"""Counts what each camera sees. Like three.js, this culls by one sphere around each draw."""

import math
from typing import NamedTuple

import numpy as np

from ..errors import MeshbakeError
from ..gltf.schema import Json
from ..scene import transforms
from ..scene.instances import instance_matrices
from ..support.arrays import Array, members
from .counts import DrawnParts
from .results import View

DEFAULT_ASPECT_RATIO = 16 / 9  # for a camera that leaves it to the window


class Spheres(NamedTuple):
    centre: Array  # (N, 3)
    radius: Array  # (N,)

    def transformed(self, matrices: Array) -> "Spheres":
        centre = (matrices[:, :, :3] @ self.centre[..., None])[..., 0] + matrices[:, :, 3]
        return Spheres(centre, self.radius * transforms.axis_lengths(matrices).max(axis=1))


def views(drawn: DrawnParts) -> list[View]:
    graph = drawn.graph
    cameras = np.flatnonzero(graph.having("camera") & graph.shown).tolist()
    if not cameras:
        return []
    spheres = _bounding_spheres(drawn)
    return [_view(drawn, spheres, node) for node in cameras]


def _view(drawn: DrawnParts, spheres: Spheres, node: int) -> View:
    graph = drawn.graph
    index = graph.nodes[node]["camera"]
    try:
        planes = _frustum(graph.document.json["cameras"][index])
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise MeshbakeError(f"cameras[{index}]: its lens is not fully described. Export again.") from None
    world = graph.world[node]
    rotation = world[:, :3] / np.linalg.norm(world[:, :3], axis=0)  # a camera ignores scale
    centre = (spheres.centre - world[:, 3]) @ rotation
    distances = centre @ planes[:, :3].T + planes[:, 3]
    is_seen = ~np.any(distances < -spheres.radius[:, None], axis=1)
    return View(graph.label(node), draws=int(drawn.calls(is_seen).sum()), triangles=int(drawn.triangles[is_seen].sum()))


def _frustum(camera: Json) -> Array:
    """Its planes, (6, 4), in the camera's space and facing inward."""
    lens = camera[camera["type"]]
    if camera["type"] == "orthographic":
        left = (1.0, 0.0, 0.0, abs(lens["xmag"]))
        bottom = (0.0, 1.0, 0.0, abs(lens["ymag"]))
    else:
        half_height = lens["yfov"] / 2
        half_width = math.atan(math.tan(half_height) * lens.get("aspectRatio", DEFAULT_ASPECT_RATIO))
        left = (math.cos(half_width), 0.0, -math.sin(half_width), 0.0)
        bottom = (0.0, math.cos(half_height), -math.sin(half_height), 0.0)
    right = np.multiply(left, (-1, 1, 1, 1))
    top = np.multiply(bottom, (1, -1, 1, 1))
    near = (0, 0, -1, -lens["znear"])
    far = (0, 0, 1, lens.get("zfar", np.inf))
    return np.array([left, right, bottom, top, near, far], float)


def _bounding_spheres(drawn: DrawnParts) -> Spheres:
    """In the world: one for each part, around all its instances."""
    graph = drawn.graph
    primitives = graph.document.primitives
    if not len(drawn.node):
        return Spheres(np.empty((0, 3)), np.empty(0))
    low, high = graph.document.accessors.bounds(primitives.position[drawn.primitive])
    centre = (low + high) / 2
    radius = np.linalg.norm(high - low, axis=1) / 2

    instanced = np.flatnonzero(graph.instanced[drawn.node])
    for node, of_node in members(drawn.node[instanced]):
        matrices = instance_matrices(graph, node)
        for row in instanced[of_node]:
            instances = Spheres(centre[row], radius[row]).transformed(matrices)
            centre[row] = (instances.centre.min(axis=0) + instances.centre.max(axis=0)) / 2
            radius[row] = (np.linalg.norm(instances.centre - centre[row], axis=1) + instances.radius).max()

    deforms = graph.having("skin")[drawn.node] | primitives.morphed[drawn.primitive]
    radius[deforms] = np.inf  # they may be anywhere
    return Spheres(centre, radius).transformed(graph.world[drawn.node])
