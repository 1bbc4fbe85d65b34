"""What a vertex shader would compute for some elements in a pose."""

from copy import copy
from typing import Self

import numpy as np

from ...gltf.primitives import target_attribute
from ...support.arrays import Array
from .elements import Elements
from .hierarchy import Pose

NOWHERE = 1e9  # stands in for a position that is not finite, so that two such are equal


class Corners:
    """Arrays are (elements, corners, width). Corners run anticlockwise, seen from the front."""

    def __init__(self, elements: Elements, pose: Pose, ids: Array) -> None:
        self.file = file = elements.file
        self.pose = pose
        self.draw = elements.draw[ids]
        self.primitive = file.draws.primitive[self.draw]
        self.node = file.draws.node[self.draw]
        self.vertex = elements.vertices(ids)
        self.per_element = elements.corners
        self.faceted = elements.faceted
        if elements.corners == 3:
            flipped = file.reverses_winding(pose, self.draw)
            self.vertex[flipped] = self.vertex[flipped, ::-1]
        self.draws, self.draw_row = np.unique(self.draw, return_inverse=True)  # each draw once, and who has which
        self.matrices = file.matrices(pose, self.draws)

        self._skinned = file.skins.skin[self.draw] >= 0
        self._skin = np.empty((0, elements.corners, 3, 4))  # a matrix for each corner of the skinned elements
        if (rows := self._skinned).any():
            self._skin = file.skins.matrices(pose.world, self.draw[rows], self.primitive[rows], self.vertex[rows])
        self.position = self._world_positions()

    def __len__(self) -> int:
        return len(self.draw)

    def _world_positions(self) -> Array:
        position = self.directions(self.attribute("POSITION"))
        translation = self.matrices[:, None, :3, 3].take(self.draw_row, axis=0)
        if len(self._skin):
            translation = np.repeat(translation, self.per_element, 1)
            translation[self._skinned] = self._skin[..., 3]
        position += translation
        if not np.isfinite(position.sum()):
            position[~np.isfinite(position).all(-1)] = NOWHERE
        return position

    def pick(self, rows: Array, turn: int = 0) -> Self:
        """Some of the elements, with their corners rotated."""
        if len(rows) == len(self.draw) and not turn:
            return self
        picked = copy(self)
        picked.draw = self.draw[rows]
        picked.draw_row = self.draw_row[rows]
        picked.primitive = self.primitive[rows]
        picked.node = self.node[rows]
        picked._skinned = self._skinned[rows]
        picked.vertex = np.roll(self.vertex.take(rows, axis=0), turn, 1)
        picked.position = np.roll(self.position.take(rows, axis=0), turn, 1)
        skin_row = np.cumsum(self._skinned) - 1
        picked._skin = np.roll(self._skin[skin_row[rows[picked._skinned]]], turn, 1)
        return picked

    def turned(self, turns: Array) -> Self:
        """With the corners of each element rotated by a number of its own."""
        order = (np.arange(self.per_element) - turns[:, None]) % self.per_element
        turned = copy(self)
        turned.vertex = np.take_along_axis(self.vertex, order, axis=1)
        turned.position = np.take_along_axis(self.position, order[..., None], axis=1)
        turned._skin = np.take_along_axis(self._skin, order[self._skinned, :, None, None], axis=1)
        return turned

    @property
    def surface(self) -> Array:
        return np.asarray(self.file.surface[self.draw])

    def has(self, name: str) -> Array:
        """Whether each element has an attribute, on its vertices or on its instance."""
        found = np.zeros(len(self.draw), bool)
        for columns, owner in ((self.file.columns, self.primitive), (self.file.draws.columns, self.node)):
            if name in columns:
                found |= columns[name].has(owner)
        return found

    def attribute(self, name: str, width: int = 1) -> Array:
        """With its morph targets applied. Where it is absent: 1 for colours, else 0."""
        columns = self.file.columns
        if name not in columns:
            return np.full((*self.vertex.shape, width), name.startswith("COLOR_"), np.float32)
        values = columns[name].read(self.primitive, self.vertex)
        return self._morphed(name, values) if self.pose.weights.size else values

    def _morphed(self, name: str, values: Array) -> Array:
        row = self.file.hierarchy.weight_row[self.node]
        if row.max(initial=-1) < 0:
            return values
        values = values.astype(float)
        targets_in_play = np.flatnonzero(self.pose.weights[np.unique(row)].any(0))
        for target in targets_in_play.tolist():
            if column := self.file.columns.get(target_attribute(target, name)):
                offset = column.read(self.primitive, self.vertex)[..., : values.shape[2]]
                values[..., : offset.shape[2]] += offset * self.pose.weights[row, target, None, None]
        return values

    def of_instance(self, name: str) -> Array | None:
        column = self.file.draws.columns.get(name)
        return column.read(self.node, self.file.draws.copy[self.draw, None]) if column else None

    def normals(self) -> Array:
        """Unit length, or zero where there is no direction."""
        return self._as_normals(self.attribute("NORMAL", 3))

    def faceted_normals(self) -> Array:
        """The normals that triangles would have if their mesh stored that of each face."""
        face = face_directions(self.attribute("POSITION").astype(float), thinnest=1e-3)
        face[self.file.reverses_winding(self.pose, self.draw)] *= -1
        return self._as_normals(np.repeat(face, 3, axis=1))

    def directions(self, vectors: Array) -> Array:
        """From the space of the mesh to the world."""
        return self._turned(vectors, self.matrices[:, :3, :3])

    def _as_normals(self, vectors: Array) -> Array:
        x, y, z = self.matrices[:, :3, :3].transpose(2, 0, 1)
        cofactors = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], -1)
        cofactors /= np.square(self.matrices[:, :3, :3]).sum((1, 2), keepdims=True)
        cofactors *= self._handedness(self.draws)[:, None, None]
        return _unit_or_zero(self._turned(vectors, cofactors))

    def face_normals(self) -> Array:
        """Of triangles. Zero for one that is too thin to have a direction."""
        return face_directions(self.position, thinnest=1e-4)

    def tangents(self) -> Array:
        return _unit_or_zero(self.directions(self.attribute("TANGENT", 4)[..., :3]))

    def stored_bitangent_signs(self) -> Array:
        """As three.js uses them."""
        return np.where(self.attribute("TANGENT", 4)[..., 3:] < 0, -1.0, 1.0)

    def bitangent_signs(self) -> Array:
        """As the specification has them, where a mirror flips them."""
        return np.asarray(self.stored_bitangent_signs() * self._handedness(self.draw)[:, None, None])

    def _handedness(self, draw: Array) -> Array:
        draws = self.file.draws
        is_mirrored = self.pose.mirrored[draws.node[draw]] ^ draws.placement_mirrors[draws.instance[draw]]
        return np.where(is_mirrored, -1, 1)

    def _turned(self, vectors: Array, linear: Array) -> Array:
        """Applies each draw's matrix. Engines apply a skin's as it is, to normals too."""
        # With the elements along the last axis, this is twice as fast as many small products.
        matrices = np.ascontiguousarray(linear.transpose(1, 2, 0)).take(self.draw_row, axis=2)
        columns = np.ascontiguousarray(vectors.transpose(1, 2, 0), float)
        turned: Array = np.einsum("ijn,kjn->kin", matrices, columns).transpose(2, 0, 1).copy()
        if len(self._skin):
            turned[self._skinned] = np.einsum("nkij,nkj->nki", self._skin[..., :3], vectors[self._skinned])
        return turned


def face_directions(points: Array, thinnest: float) -> Array:
    """Of triangles (N, 3, 3), as (N, 1, 3). Zero for one whose width is less than a share of its length."""
    first = points[:, 1:2] - points[:, :1]
    second = points[:, 2:3] - points[:, :1]
    longest = np.square([first + second, first - second]).sum(3, keepdims=True).max(0)
    face = np.cross(first, second) / longest
    return _unit_or_zero(face * (np.abs(face).max(2, keepdims=True) > thinnest))


def _unit_or_zero(vectors: Array) -> Array:
    """It overwrites its argument."""
    length = np.sqrt(np.einsum("nki,nki->nk", vectors, vectors))[..., None]
    usable = (length > 1e-12) & (length < np.inf)
    vectors /= length
    return vectors if usable.all() else np.where(usable, vectors, 0)
