"""Writes the scene's rigs as skins. Joint 0 of each stands still, and the animated nodes follow it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..gltf.append import add_accessor
from ..gltf.document import Document
from ..gltf.formats import FLOAT, Format
from ..plan.vertex_layouts import CORNER_VERTICES
from ..scene import transforms
from ..scene.table import Draws, Rig, Scene
from ..support.arrays import Array, distinct, members
from .batches import BakeContext, Batches

BOX_CORNERS = np.array(list(product((False, True), repeat=3)))  # for each axis, whether it is at the high end


def joint_attributes(rigs: Sequence[Rig], draws: Draws) -> dict[str, Array]:
    """Each row follows its one joint: two (N, 4)."""
    joints = np.zeros((len(draws), 4), np.float32)
    for rig, rows in members(draws.rig):
        joints[rows, 0] = np.searchsorted(rigs[rig].joints, draws.joint[rows]) + 1
    weights = np.zeros_like(joints)
    weights[:, 0] = 1
    return {"JOINTS_0": joints, "WEIGHTS_0": weights}


def add_pose_bounds(batches: Batches, context: BakeContext) -> Batches:
    """A batch pass. three.js takes a skin's bounds once: unused vertices on the still joint make them hold any pose."""
    if not batches.rigs:
        return batches
    pool = batches.pool
    ends = np.repeat(np.cumsum(pool.vertex_counts), CORNER_VERTICES)
    added = {name: values[ends - 1] for name, values in pool.attributes.items()}
    added["POSITION"] = np.concatenate([np.where(BOX_CORNERS, rig.high, rig.low) for rig in batches.rigs])
    added["JOINTS_0"][:] = 0
    attributes = {name: np.insert(values, ends, added[name], axis=0) for name, values in pool.attributes.items()}
    pool = replace(pool, attributes=attributes, vertex_counts=pool.vertex_counts + CORNER_VERTICES)
    return replace(batches, pool=pool)


def add_skins(draft: Document, scene: Scene) -> dict[int, int]:
    """The skin of each rig that has rows."""
    skins = {}
    still_joints: dict[tuple[int, int], int] = {}
    for index in distinct(scene.draws.rig[scene.draws.rig >= 0]).tolist():
        rig = scene.rigs[index]
        scene_set = int(scene.graph.scene_set[rig.joints[0]])
        if (rig.anchor, scene_set) not in still_joints:
            still_joints[rig.anchor, scene_set] = _add_still_joint(draft, scene, rig.anchor, scene_set)
        joints = [still_joints[rig.anchor, scene_set], *rig.joints.tolist()]
        inverse_binds = np.tile(np.eye(4), (len(joints), 1, 1))
        inverse_binds[1:, :3] = transforms.invert(rig.rest)
        accessor = add_accessor(draft, inverse_binds.transpose(0, 2, 1), Format(FLOAT, "MAT4"))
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
        children = [root for root in roots if root < graph.size and graph.scene_set[root] == scene_set]
        draft.json["nodes"][joint]["children"] = children
        roots[roots.index(children[0])] = joint
        remaining = set(roots).difference(children)
        roots[:] = [root for root in roots if root in remaining]
    return joint
