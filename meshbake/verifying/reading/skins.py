"""The joints of all skins, laid end to end."""

from typing import NamedTuple

import numpy as np

from ...errors import MeshbakeError
from ...gltf.document import Document
from ...support.arrays import Array, distinct, group, ints, offsets
from ..numbers import finite
from .draws import DrawList
from .vertices import Column


class Influences(NamedTuple):
    """Each is (N, corners, influences)."""

    joint: Array
    weight: Array


class Skins:
    def __init__(self, document: Document, draws: DrawList, columns: dict[str, Column]) -> None:
        skins = document.items("skins")
        counts = ints(len(skin["joints"]) for skin in skins)
        self.joints = ints(joint for skin in skins for joint in skin["joints"])
        self._first = offsets(counts)
        of_skins = [_inverse_bind_matrices(document, index) for index in range(len(skins))]
        self._inverse_bind = np.concatenate([np.empty((0, 4, 4)), *of_skins])
        sets = [name.removeprefix("JOINTS") for name in columns if name.startswith("JOINTS_")]
        self._sets = [(columns[f"JOINTS{n}"], columns[f"WEIGHTS{n}"]) for n in sets if f"WEIGHTS{n}" in columns]

        weighted = np.zeros(len(draws.node), bool)
        for joints, weights in self._sets:
            weighted |= joints.has(draws.primitive) & weights.has(draws.primitive)
        skin = ints(node.get("skin", -1) for node in document.items("nodes"))[draws.node]
        self.skin = np.where(weighted, skin, -1)  # of each draw
        self._check_joints(document, draws, counts)

    def _check_joints(self, document: Document, draws: DrawList, counts: Array) -> None:
        skinned = np.flatnonzero(self.skin >= 0)
        for draw in skinned[group(self.skin[skinned], draws.primitive[skinned]).first]:
            primitive = draws.primitive[draw, None]
            count = counts[self.skin[draw]]
            all_vertices = np.arange(document.primitives.vertices[primitive[0]])
            joint = self._influences(primitive, all_vertices[None]).joint
            if joint.min() < 0 or joint.max() >= count:
                raise MeshbakeError(
                    f"{document.primitives.place(primitive[0])}: names a joint past the {count} of "
                    f"skins[{self.skin[draw]}]. Export again."
                )

    def first_matrices(self, world: Array, draw: Array) -> Array:
        """The matrix of the first joint of skinned draws, which gives their scale."""
        slot = self._first[self.skin[draw]]
        return np.asarray(world[self.joints[slot]] @ self._inverse_bind[slot])

    def matrices(self, world: Array, draw: Array, primitive: Array, vertex: Array) -> Array:
        """The blended matrix of each corner: (N, K, 3, 4)."""
        joint, weight = self._influences(primitive, vertex)
        slot = joint + self._first[self.skin[draw], None, None]
        used = distinct(slot.ravel())  # a clip may move few joints of many
        palette = np.empty((len(self.joints), 3, 4))
        palette[used] = (world[self.joints[used]] @ self._inverse_bind[used])[:, :3]
        blended = np.zeros((*vertex.shape, 3, 4))
        for influence in np.flatnonzero(weight.any((0, 1))):
            blended += palette.take(slot[..., influence], axis=0) * weight[..., influence, None, None]
        return blended

    def sole_joint(self, draw: Array, primitive: Array, vertex: Array) -> Array:
        """The one node that moves each element, or -1 if there are more."""
        joint, weight = self._influences(primitive, vertex)
        highest = joint.max((1, 2))
        lowest = np.where(weight != 0, joint, len(self.joints)).min((1, 2))
        return np.where(lowest == highest, self.joints[self._first[self.skin[draw]] + highest], -1)

    def _influences(self, primitive: Array, vertex: Array) -> Influences:
        """With weights that sum to 1, as engines normalize them."""
        joint = np.concatenate([joints.read(primitive, vertex) for joints, _ in self._sets], -1)
        weight = np.concatenate([weights.read(primitive, vertex) for _, weights in self._sets], -1)
        weight = finite(weight.astype(float))
        weight[..., 0] += ~weight.any(-1)
        joint = np.where(weight != 0, joint, 0).astype(int)
        return Influences(joint, weight / np.abs(weight).sum(-1, keepdims=True))


def _inverse_bind_matrices(document: Document, index: int) -> Array:
    skin = document.items("skins")[index]
    count = len(skin["joints"])
    if "inverseBindMatrices" not in skin:
        return np.tile(np.eye(4), (count, 1, 1))
    matrices = document.accessors.floats(skin["inverseBindMatrices"])
    if matrices.shape[1] != 16 or len(matrices) < count:
        raise MeshbakeError(
            f"skins[{index}].inverseBindMatrices: is not a MAT4 for each of {count} joints. Export again."
        )
    return matrices[:count].reshape(-1, 4, 4).mT
