"""The joints of all skins, laid end to end."""

import numpy as np

from ...errors import MeshbakeError
from ...gltf.document import Document
from ...support.arrays import Array, distinct, group, ints, offsets
from .draws import Draws
from .vertices import Column


class Skins:
    def __init__(self, document: Document, draws: Draws, columns: dict[str, Column]) -> None:
        skins = document.items("skins")
        counts = ints(len(skin["joints"]) for skin in skins)
        self.joints = ints(joint for skin in skins for joint in skin["joints"])
        self._first = offsets(counts)
        self._unbind = np.concatenate([np.empty((0, 4, 4)), *(_unbinding(document, i) for i in range(len(skins)))])
        sets = [name.removeprefix("JOINTS") for name in columns if name.startswith("JOINTS_")]
        self._sets = [(columns[f"JOINTS{n}"], columns[f"WEIGHTS{n}"]) for n in sets if f"WEIGHTS{n}" in columns]

        weighted = np.zeros(len(draws.node), bool)
        for joints, weights in self._sets:
            weighted |= joints.has(draws.primitive) & weights.has(draws.primitive)
        skin = ints(node.get("skin", -1) for node in document.items("nodes"))[draws.node]
        self.skin = np.where(weighted, skin, -1)  # of each draw
        skinned = np.flatnonzero(self.skin >= 0)
        for draw in skinned[group(self.skin[skinned], draws.primitive[skinned]).first]:
            primitive = draws.primitive[draw, None]
            count = counts[self.skin[draw]]
            joint, _ = self._influences(primitive, np.arange(document.primitives.vertices[primitive[0]])[None])
            if joint.min() < 0 or joint.max() >= count:
                raise MeshbakeError(
                    f"{document.primitives.place(primitive[0])}: names a joint past the {count} of "
                    f"skins[{self.skin[draw]}]. Export again."
                )

    def first_matrices(self, world: Array, draw: Array) -> Array:
        """The matrix of the first joint of skinned draws, which gives their scale."""
        slot = self._first[self.skin[draw]]
        return np.asarray(world[self.joints[slot]] @ self._unbind[slot])

    def matrices(self, world: Array, draw: Array, primitive: Array, vertex: Array) -> Array:
        """The blended matrix of each corner: (N, K, 3, 4)."""
        joint, weight = self._influences(primitive, vertex)
        slot = joint + self._first[self.skin[draw], None, None]
        # A clip may move few of many.
        used = distinct(slot.ravel())
        palette = np.empty((len(self.joints), 3, 4))
        palette[used] = (world[self.joints[used]] @ self._unbind[used])[:, :3]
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

    def _influences(self, primitive: Array, vertex: Array) -> tuple[Array, Array]:
        """Joints and weights that sum to 1, as engines mend them: two (N, K, influences)."""
        joint, weight = (np.concatenate([pair[i].read(primitive, vertex) for pair in self._sets], -1) for i in (0, 1))
        weight = np.nan_to_num(weight.astype(float), posinf=0, neginf=0)
        weight[..., 0] += ~weight.any(-1)
        return np.where(weight != 0, joint, 0).astype(int), weight / np.abs(weight).sum(-1, keepdims=True)


def _unbinding(document: Document, index: int) -> Array:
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
