"""How clips move nodes: which of them could be the joints of a rig, and how far their parts can travel."""

from typing import NamedTuple

import numpy as np

from ..gltf.extensions import LIGHTS, VISIBILITY
from ..gltf.references import pointed_at
from ..support.arrays import Array, depths, lookup, mask, nearest
from . import transforms
from .graph import Graph
from .reasons import Reason
from .table import Scene

LONGEST_CHAIN = 128  # of joints in one rig. Each box climbs its whole chain


class Joints(NamedTuple):
    """One entry for each node."""

    is_joint: Array
    anchor: Array  # the nearest anchor that is no joint, or -1
    rest: Array  # relative to that anchor


def channels(graph: Graph, path: str) -> list[tuple[int, int, int, bool]]:
    """Node, times, values and whether it is a cubic spline, for each channel of that path."""
    return [
        (channel["target"]["node"], keys["input"], keys["output"], keys.get("interpolation") == "CUBICSPLINE")
        for clip in graph.document.items("animations")
        for channel in clip["channels"]
        if channel["target"]["path"] == path and "node" in channel["target"]
        for keys in [clip["samplers"][channel["sampler"]]]
    ]


def key_values(graph: Graph, path: str) -> dict[int, Array]:
    """For each node that clips move, points whose convex hull holds every value that they give it: (K, 3)."""
    accessors = graph.document.accessors
    found = dict[int, list[Array]]()
    for node, times, output, is_cubic in channels(graph, path):
        values = accessors.floats(output).astype(np.float64)
        if values.shape != (accessors.count[times] * (3 if is_cubic else 1), 3) or not len(values):
            values = np.full((1, 3), np.nan)
        elif is_cubic:  # a segment stays within the control points of its Bezier form
            arriving = values[0::3]
            keys = values[1::3]
            leaving = values[2::3]
            thirds = np.diff(accessors.floats(times)[:, :1], axis=0) / 3
            values = np.concatenate([keys, keys[:-1] + leaving[:-1] * thirds, keys[1:] - arriving[1:] * thirds])
        found.setdefault(node, []).append(values)
    return {node: np.concatenate(values) for node, values in found.items()}


def find_joints(scene: Scene) -> Joints:
    """A skin turns normals by the joint's matrix itself, so a joint's motion from rest must not stretch or mirror."""
    graph = scene.graph
    keeps = scene.keeps
    draws = scene.draws
    is_anchor = keeps.anchor != Reason.NONE
    is_joint = (keeps.anchor == Reason.ANIMATED) & (keeps.own_mesh == Reason.NONE)
    # three.js loads a joint as a bone, and what else the node was as a child without its name.
    is_joint &= ~(graph.having("camera") | graph.with_extension(LIGHTS) | graph.with_extension(VISIBILITY))
    is_joint &= ~transforms.is_collapsed(graph.local) & (transforms.shear(graph.local) < transforms.NEGLIGIBLE)
    is_joint[draws.node[np.isin(draws.reason, (Reason.MORPHED, Reason.SKINNED))]] = False
    is_joint[pointed_at(graph.document.find, "nodes")] = False
    # A skeleton's joint that no clip moves is there for the game to move.
    is_joint &= mask(graph.size, graph.document.find("animations.*.channels.*.target.node"))
    is_joint &= depths(graph.parent) % LONGEST_CHAIN != LONGEST_CHAIN - 1
    stretches = np.zeros(graph.size, bool)
    for node, scales in key_values(graph, "scale").items():
        growth = scales / graph.nodes[node].get("scale", (1, 1, 1))
        is_even = np.all(growth >= 0) and np.all(np.ptp(growth, axis=1) <= transforms.NEGLIGIBLE * growth.max(axis=1))
        stretches[node] = not is_even or "matrix" in graph.nodes[node]
    is_joint &= ~graph.below(stretches)
    turns = mask(graph.size, [node for node, *_ in channels(graph, "rotation")])
    while True:
        is_frame = is_anchor & ~is_joint
        rest = transforms.relative_matrices(graph.local, graph.parent, is_frame)
        joints = np.flatnonzero(is_joint)
        above = lookup(rest, graph.parent[joints], transforms.IDENTITY)
        unfit = (turns[joints] & transforms.is_stretched(above)) | transforms.is_collapsed(rest[joints])
        anchor = nearest(graph.parent, is_frame)
        # Engines differ on whether a skin's normals follow a stretch above its node.
        unfit |= transforms.is_stretched(lookup(graph.world, anchor[joints], transforms.IDENTITY))
        if not unfit.any():
            return Joints(is_joint, anchor, rest)
        is_joint[joints[unfit]] = False


def swept_boxes(graph: Graph, joints: Joints, low: Array, high: Array) -> tuple[Array, Array]:
    """Where each joint's own box, (N, 3) in its space, can get to in its anchor's space under any mix of clips.

    A shape is a box grown by a ball. It climbs the chain of joints, and a joint that turns makes it all ball.
    """
    size = graph.size
    local = graph.local
    nearest_place = local[:, :, 3].copy()
    farthest_place = local[:, :, 3].copy()
    growth = np.ones((size, 2))
    for node, places in key_values(graph, "translation").items():
        places = np.concatenate([places, local[node, None, :, 3]])
        nearest_place[node] = places.min(axis=0)
        farthest_place[node] = places.max(axis=0)
    for node, scales in key_values(graph, "scale").items():
        factors = np.append(scales / graph.nodes[node].get("scale", (1, 1, 1)), 1)
        growth[node] = factors.min(), factors.max()
    turns = mask(size, [node for node, *_ in channels(graph, "rotation")])
    linear = np.concatenate([local[:, :, :3], np.zeros((size, 3, 1))], axis=2)

    low = low.copy()
    high = high.copy()
    radius = np.zeros(size)
    shapes = np.flatnonzero(joints.is_joint & np.all(low <= high, axis=1))
    at = shapes
    while len(shapes):
        box = np.array(transforms.transformed_bounds(linear[at], low[shapes], high[shapes]))
        box = np.concatenate([box * growth[at, 0, None], box * growth[at, 1, None]])
        stretch = np.linalg.norm(linear[at], 2, axis=(1, 2)) * growth[at, 1]
        corner = np.maximum(np.abs(low[shapes]), np.abs(high[shapes])) * transforms.axis_lengths(linear[at])
        radius[shapes] = radius[shapes] * stretch + turns[at] * np.linalg.norm(corner, axis=1) * growth[at, 1]
        low[shapes] = np.where(turns[at, None], 0, box.min(axis=0)) + nearest_place[at]
        high[shapes] = np.where(turns[at, None], 0, box.max(axis=0)) + farthest_place[at]
        climbing = graph.parent[at] != joints.anchor[shapes]
        shapes = shapes[climbing]
        at = graph.parent[at[climbing]]
    return low - radius[:, None], high + radius[:, None]
