"""Writes the scene's rigs as skins."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..gltf.append import add_accessor
from ..gltf.document import Document
from ..gltf.formats import FLOAT, Format
from ..plan.vertex_layouts import CORNER_VERTICES
from ..scene import transforms
from ..scene.geometry import Pool
from ..scene.table import Draws, Rig, Scene
from ..support.arrays import Array, distinct, members

CORNERS = np.array(list(product((False, True), repeat=3)))


def joint_attributes(rigs: Sequence[Rig], draws: Draws) -> dict[str, Array]:
    joints, weights = np.zeros((2, len(draws), 4), np.float32)
    weights[:, 0] = 1
    for rig, rows in members(draws.rig):
        joints[rows, 0] = np.searchsorted(rigs[rig].joints, draws.joint[rows]) + 1
    return {"JOINTS_0": joints, "WEIGHTS_0": weights}


def with_corners(pool: Pool, rigs: Sequence[Rig]) -> Pool:
    """three.js takes a skin's bounds once. Unreferenced vertices on the still joint make them hold every pose."""
    ends = np.repeat(np.cumsum(pool.vertex_counts), CORNER_VERTICES)
    added = {name: values[ends - 1] for name, values in pool.attributes.items()}
    added["POSITION"] = np.concatenate([np.where(CORNERS, rig.high, rig.low) for rig in rigs])
    added["JOINTS_0"][:] = 0
    attributes = {name: np.insert(values, ends, added[name], axis=0) for name, values in pool.attributes.items()}
    return replace(pool, attributes=attributes, vertex_counts=pool.vertex_counts + CORNER_VERTICES)


def add_skins(draft: Document, scene: Scene) -> dict[int, int]:
    """The skin of each rig that has rows."""
    skins = {}
    still_joints = dict[tuple[int, int], int]()
    for index in distinct(scene.draws.rig[scene.draws.rig >= 0]).tolist():
        rig = scene.rigs[index]
        place = rig.anchor, int(scene.graph.scene_set[rig.joints[0]])
        if place not in still_joints:
            still_joints[place] = _add_still_joint(draft, scene, *place)
        binds = np.tile(np.eye(4), (len(rig.joints) + 1, 1, 1))
        binds[1:, :3] = transforms.invert(rig.rest)
        accessor = add_accessor(draft, binds.transpose(0, 2, 1), Format(FLOAT, "MAT4"))
        joints = [still_joints[place], *rig.joints.tolist()]
        skins[index] = draft.add("skins", {"joints": joints, "inverseBindMatrices": accessor})
    return skins


def _add_still_joint(draft: Document, scene: Scene, anchor: int, scene_set: int) -> int:
    """Joints need a common root. At the top of a scene the still joint is that root, and takes in the others."""
    joint = draft.add("nodes", {})
    if anchor >= 0:
        draft.json["nodes"][anchor].setdefault("children", []).append(joint)
        return joint
    graph = scene.graph
    for number in graph.scene_sets[scene_set]:
        roots = draft.json["scenes"][number]["nodes"]
        taken = [root for root in roots if root < graph.size and graph.scene_set[root] == scene_set]
        draft.json["nodes"][joint]["children"] = taken
        roots[roots.index(taken[0])] = joint
        left = set(roots).difference(taken)
        roots[:] = [root for root in roots if root in left]
    return joint
