"""Hands the parts that only clips move to skins, whose joints are the animated nodes."""

from dataclasses import replace

import numpy as np

from ..plan.buckets import preview
from ..plan.rigging import riggable_rows
from ..scene import transforms
from ..scene.motion import find_joints, swept_boxes
from ..scene.table import Rig, Scene
from ..settings.engines import ENGINES
from ..support.arrays import group, members, variety


def rig_parts(scene: Scene) -> Scene:
    if not scene.options.rig:
        return scene
    graph = scene.graph
    draws = scene.draws
    joints = find_joints(scene)
    rows = riggable_rows(scene, joints)
    joint = draws.anchor[rows]
    ends = (end[draws.geometry[rows]] for end in scene.geometries.bounds)
    row_low, row_high = transforms.transformed_bounds(draws.matrix[rows], *ends)
    low = np.full((graph.size, 3), np.inf)
    high = np.full((graph.size, 3), -np.inf)
    np.minimum.at(low, joint, row_low)
    np.maximum.at(high, joint, row_high)
    low, high = swept_boxes(graph, joints, low, high)

    nodes = np.flatnonzero(np.all(np.abs([low, high]) < transforms.LARGEST, axis=(0, 2)))
    rigs = list[Rig]()
    rig_of = np.full(graph.size, -1)
    most = ENGINES[scene.options.engine].joints - 1  # one stands still
    for _, together in members(group(joints.anchor[nodes], graph.scene_set[nodes]).ids):
        for some in np.array_split(nodes[together], -(-len(together) // most)):
            rig_of[some] = len(rigs)
            box = low[some].min(axis=0), high[some].max(axis=0)
            rigs.append(Rig(int(joints.anchor[some[0]]), some, joints.rest[some], *box))
    rows = rows[rig_of[joint] >= 0]
    joint = joint[rig_of[joint] >= 0]
    matrix = transforms.multiply(joints.rest[joint], draws.matrix[rows])
    scene = replace(scene, rigs=tuple(rigs))
    anchor = joints.anchor[joint]
    return scene.with_rows(rows, rig=rig_of[joint], joint=joint, anchor=anchor, matrix=matrix, equivalent=True)


def unrig_lone_parts(scene: Scene) -> Scene:
    """Once the materials are settled: a batch that one joint moves needs no skin."""
    draws = scene.draws
    rows = np.flatnonzero(draws.rig >= 0)
    if not len(rows):
        return scene
    rows = rows[variety(preview(scene, rows).batch, draws.joint[rows]) == 1]
    matrix = draws.matrix[rows]
    for index, some in members(draws.rig[rows]):
        rig = scene.rigs[index]
        rest = rig.rest[np.searchsorted(rig.joints, draws.joint[rows[some]])]
        matrix[some] = transforms.multiply(transforms.invert(rest), matrix[some])
    return scene.with_rows(rows, rig=-1, joint=-1, anchor=draws.joint[rows], matrix=matrix, equivalent=True)
