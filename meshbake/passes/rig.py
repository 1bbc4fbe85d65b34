"""Hands the parts that only clips move to skins, whose joints are the animated nodes.

Under `--rig`, such rows move up to the anchor above their joints, and can merge there. Each rig holds the box that its
parts stay in, so that an engine can cull it. `plan.rigging` says which rows are taken; a joint whose sweep has no
finite box is left out.
"""

import math
from dataclasses import replace

import numpy as np

from ..plan.buckets import preview
from ..plan.rigging import riggable_rows
from ..scene import transforms
from ..scene.motion import Joints, find_joints, swept_boxes
from ..scene.table import Rig, Scene
from ..support.arrays import Array, group, members, variety


def rig_parts(scene: Scene) -> Scene:
    if not scene.options.rig:
        return scene
    draws = scene.draws
    joints = find_joints(scene)
    rows = riggable_rows(scene, joints)
    rigs = _make_rigs(scene, joints, rows)
    node_rig = np.full(scene.graph.size, -1)
    for index, rig in enumerate(rigs):
        node_rig[rig.joints] = index

    rows = rows[node_rig[draws.anchor[rows]] >= 0]
    joint = draws.anchor[rows]
    matrix = transforms.multiply(joints.rest[joint], draws.matrix[rows])
    return replace(scene, rigs=tuple(rigs)).with_rows(
        rows, rig=node_rig[joint], joint=joint, anchor=joints.anchor[joint], matrix=matrix, equivalent=True
    )


def unrig_lone_parts(scene: Scene) -> Scene:
    """Once the materials are settled: a batch that one joint moves needs no skin, and goes back to that node."""
    draws = scene.draws
    rows = np.flatnonzero(draws.rig >= 0)
    if not len(rows):
        return scene
    batch_joints = variety(preview(scene, rows).batch, draws.joint[rows])
    rows = rows[batch_joints == 1]
    joint = draws.joint[rows]
    matrix = draws.matrix[rows]
    for index, places in members(draws.rig[rows]):
        rig = scene.rigs[index]
        rest = rig.rest[np.searchsorted(rig.joints, joint[places])]
        matrix[places] = transforms.multiply(transforms.invert(rest), matrix[places])
    return scene.with_rows(rows, rig=-1, joint=-1, anchor=joint, matrix=matrix, equivalent=True)


def _make_rigs(scene: Scene, joints: Joints, rows: Array) -> list[Rig]:
    """One for the joints of each anchor, or several where the engine takes no skin that large."""
    low, high = swept_boxes(scene.graph, joints, *_boxes_on_joints(scene, rows))
    has_box = np.all(np.abs([low, high]) < transforms.LARGEST, axis=(0, 2))
    nodes = np.flatnonzero(has_box)
    most_joints = scene.engine.joints - 1  # one stands still
    rigs = []
    for _, places in members(group(joints.anchor[nodes], scene.graph.scene_set[nodes]).ids):
        anchor = int(joints.anchor[nodes[places[0]]])
        for taken in np.array_split(nodes[places], math.ceil(len(places) / most_joints)):
            rigs.append(Rig(anchor, taken, joints.rest[taken], low[taken].min(axis=0), high[taken].max(axis=0)))
    return rigs


def _boxes_on_joints(scene: Scene, rows: Array) -> tuple[Array, Array]:
    """For each node, the low and high corner around those of these rows that hang on it. Infinite if none do."""
    draws = scene.draws
    local_low, local_high = scene.geometries.bounds
    geometry = draws.geometry[rows]
    row_low, row_high = transforms.transformed_bounds(draws.matrix[rows], local_low[geometry], local_high[geometry])
    low = np.full((scene.graph.size, 3), np.inf)
    high = np.full((scene.graph.size, 3), -np.inf)
    np.minimum.at(low, draws.anchor[rows], row_low)
    np.maximum.at(high, draws.anchor[rows], row_high)
    return low, high
