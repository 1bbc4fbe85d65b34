"""How clips move nodes: which of them could be the joints of a rig, and how far their parts can travel."""

from collections.abc import Iterator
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


class Channel(NamedTuple):
    node: int
    times: int  # an accessor
    values: int  # an accessor
    is_cubic: bool


def key_values(graph: Graph, path: str) -> dict[int, Array]:
    """For each node that clips move, points whose convex hull holds every value that they give it: (K, 3)."""
    of_node = dict[int, list[Array]]()
    for channel in _channels(graph, path):
        of_node.setdefault(channel.node, []).append(_control_points(graph, channel))
    return {node: np.concatenate(points) for node, points in of_node.items()}


def find_joints(scene: Scene) -> Joints:
    """A skin turns normals by the joint's matrix itself, so a joint's motion from rest must not stretch or mirror."""
    graph = scene.graph
    is_anchor = scene.keeps.anchor != Reason.NONE
    is_joint = _may_be_joints(scene)
    turns = _turns(graph)
    while True:  # a node that cannot be a joint is an anchor, which changes the space of the joints below it
        stays_anchor = is_anchor & ~is_joint
        rest = transforms.relative_matrices(graph.local, graph.parent, stays_anchor)
        anchor = nearest(graph.parent, stays_anchor)
        joints = np.flatnonzero(is_joint)
        parent_rest = lookup(rest, graph.parent[joints], transforms.IDENTITY)
        is_unfit = (turns[joints] & transforms.is_stretched(parent_rest)) | transforms.is_collapsed(rest[joints])
        # Engines differ on whether a skin's normals follow a stretch above its node.
        is_unfit |= transforms.is_stretched(lookup(graph.world, anchor[joints], transforms.IDENTITY))
        if not is_unfit.any():
            return Joints(is_joint, anchor, rest)
        is_joint[joints[is_unfit]] = False


def swept_boxes(graph: Graph, joints: Joints, low: Array, high: Array) -> tuple[Array, Array]:
    """Where each joint's own box, (N, 3) in its space, can get to in its anchor's space under any mix of clips.

    A shape is a box grown by a ball. It climbs the chain of joints, and a joint that turns makes it all ball.
    """
    least_translation, most_translation = _translation_ranges(graph)
    least_growth, most_growth = _growth_ranges(graph)
    turns = _turns(graph)
    linear = graph.local.copy()
    linear[:, :, 3] = 0

    low = low.copy()
    high = high.copy()
    radius = np.zeros(graph.size)
    shapes = np.flatnonzero(joints.is_joint & np.all(low <= high, axis=1))
    joint = shapes  # the one that each shape has climbed to
    while len(shapes):
        box = np.array(transforms.transformed_bounds(linear[joint], low[shapes], high[shapes]))
        box = np.concatenate([box * least_growth[joint, None], box * most_growth[joint, None]])
        stretch = np.linalg.norm(linear[joint], 2, axis=(1, 2)) * most_growth[joint]
        far_corner = np.maximum(np.abs(low[shapes]), np.abs(high[shapes])) * transforms.axis_lengths(linear[joint])
        swing = turns[joint] * np.linalg.norm(far_corner, axis=1) * most_growth[joint]
        radius[shapes] = radius[shapes] * stretch + swing
        low[shapes] = np.where(turns[joint, None], 0, box.min(axis=0)) + least_translation[joint]
        high[shapes] = np.where(turns[joint, None], 0, box.max(axis=0)) + most_translation[joint]
        climbs_on = graph.parent[joint] != joints.anchor[shapes]
        shapes = shapes[climbs_on]
        joint = graph.parent[joint[climbs_on]]
    return low - radius[:, None], high + radius[:, None]


def _channels(graph: Graph, path: str) -> Iterator[Channel]:
    """Those of all clips that drive this property of a node."""
    for clip in graph.document.items("animations"):
        for channel in clip["channels"]:
            target = channel["target"]
            if target["path"] == path and "node" in target:
                sampler = clip["samplers"][channel["sampler"]]
                is_cubic = sampler.get("interpolation") == "CUBICSPLINE"
                yield Channel(target["node"], sampler["input"], sampler["output"], is_cubic)


def _control_points(graph: Graph, channel: Channel) -> Array:
    """Points whose convex hull holds the channel's curve: (K, 3). NaN for a channel that is damaged."""
    accessors = graph.document.accessors
    values = accessors.floats(channel.values).astype(np.float64)
    values_per_key = 3 if channel.is_cubic else 1
    if values.shape != (accessors.count[channel.times] * values_per_key, 3) or not len(values):
        return np.full((1, 3), np.nan)
    if not channel.is_cubic:
        return values
    # A segment stays within the control points of its Bezier form.
    in_tangents = values[0::3]
    keys = values[1::3]
    out_tangents = values[2::3]
    thirds = np.diff(accessors.floats(channel.times)[:, :1], axis=0) / 3
    return np.concatenate([keys, keys[:-1] + out_tangents[:-1] * thirds, keys[1:] - in_tangents[1:] * thirds])


def _may_be_joints(scene: Scene) -> Array:
    """The nodes that could be joints, whatever is above them."""
    graph = scene.graph
    draws = scene.draws
    # A skeleton's joint that no clip moves is there for the game to move.
    may_be: Array = graph.is_animated & (scene.keeps.anchor == Reason.ANIMATED) & (scene.keeps.own_mesh == Reason.NONE)
    # three.js loads a joint as a bone, and what else the node was as a child without its name.
    may_be &= ~(graph.having("camera") | graph.with_extension(LIGHTS) | graph.with_extension(VISIBILITY))
    may_be &= ~transforms.is_collapsed(graph.local) & (transforms.shear(graph.local) < transforms.NEGLIGIBLE)
    may_be[draws.node[np.isin(draws.reason, (Reason.MORPHED, Reason.SKINNED))]] = False
    may_be[pointed_at(graph.document.find, "nodes")] = False
    may_be &= depths(graph.parent) % LONGEST_CHAIN != LONGEST_CHAIN - 1
    may_be &= ~graph.below(_stretches(graph))
    return may_be


def _turns(graph: Graph) -> Array:
    """The nodes that clips rotate."""
    return mask(graph.size, [channel.node for channel in _channels(graph, "rotation")])


def _growth(graph: Graph) -> dict[int, Array]:
    """For each node that clips scale, its `key_values` as multiples of its scale at rest."""
    scales = key_values(graph, "scale")
    return {node: values / graph.nodes[node].get("scale", (1, 1, 1)) for node, values in scales.items()}


def _stretches(graph: Graph) -> Array:
    """The nodes that clips mirror, or scale more in one direction than in another."""
    stretches = np.zeros(graph.size, bool)
    for node, growth in _growth(graph).items():
        is_even = np.all(growth >= 0) and np.all(np.ptp(growth, axis=1) <= transforms.NEGLIGIBLE * growth.max(axis=1))
        stretches[node] = not is_even or "matrix" in graph.nodes[node]
    return stretches


def _translation_ranges(graph: Graph) -> tuple[Array, Array]:
    """The least and the greatest translation of each node, at rest or under any clip: two (N, 3)."""
    least = graph.local[:, :, 3].copy()
    most = least.copy()
    for node, translations in key_values(graph, "translation").items():
        least[node] = np.minimum(least[node], translations.min(axis=0))
        most[node] = np.maximum(most[node], translations.max(axis=0))
    return least, most


def _growth_ranges(graph: Graph) -> tuple[Array, Array]:
    """The least and the greatest factor on each node's scale, at rest or under any clip: two (N,)."""
    least = np.ones(graph.size)
    most = np.ones(graph.size)
    for node, growth in _growth(graph).items():
        least[node] = growth.min(initial=1)
        most[node] = growth.max(initial=1)
    return least, most
