"""One of the two files, read for comparison."""

from functools import cached_property

import numpy as np

from ...gltf.document import Document
from ...support.arrays import Array, bounds, distinct, mask, offsets, owners, runs
from ..rules import Rules
from .clips import Clips
from .draws import Draws
from .flags import ruled_flags, stated_flags
from .hierarchy import Pose, Tree
from .materials import Surfaces, Textures
from .names import loaded_names, node_names
from .skins import Skins
from .vertices import element_lists, vertex_columns

CHUNK = 1 << 14  # elements in hand at a time, so that the work stays in the cache


def chunks(count: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, count, CHUNK)]


class ComparedFile:
    def __init__(self, document: Document, textures: Textures, rules: Rules, apply_rules: bool) -> None:
        self.document = document
        self.names = node_names(document)
        self.draws = draws = Draws(document)
        self.instances_are_nodes = rules.instances_are_nodes
        if self.instances_are_nodes:  # their other data go into extras
            draws.columns = {name: column for name, column in draws.columns.items() if name == "_COLOR_0"}
        self.tree = Tree(document)
        self.clips = Clips(document)
        self.columns = vertex_columns(document, mask(len(document.primitives.items), draws.primitive))
        self.skins = Skins(document, draws, self.columns)
        self.surfaces = Surfaces(document, self.clips, textures, rules)
        self.surface = self.surfaces.of_primitive[draws.primitive]
        if apply_rules:
            self.flags = ruled_flags(document, draws.node, draws.primitive, rules.options)
        else:
            self.flags = stated_flags(document, draws.node, draws.primitive)

    @cached_property
    def loaded_names(self) -> list[str]:
        return loaded_names(self.document)

    @cached_property
    def deformed_draws(self) -> Array:
        """Marks those that are skinned or morphed."""
        return np.asarray((self.skins.skin >= 0) | self.document.primitives.morphed[self.draws.primitive])

    def animated_nodes(self) -> Array:
        """Marks the joints, and the nodes that a clip drives."""
        return mask(len(self.names), [*self.clips.driven("nodes"), *self.skins.joints.tolist()])

    def describe(self, node: int) -> str:
        return f"{self.names[node]!r:.80} (nodes[{node}])" if self.names[node] else f"nodes[{node}]"

    def matrices(self, pose: Pose, draw: Array) -> Array:
        """From mesh to world: (D, 4, 4). For a skinned draw it is that of the first joint."""
        matrices: Array = pose.world[self.draws.node[draw]] @ self.draws.placements[self.draws.instance[draw]]
        if (skinned := self.skins.skin[draw] >= 0).any():
            matrices[skinned] = self.skins.first_matrices(pose.world, draw[skinned])
        return matrices

    def reverses(self, pose: Pose, draw: Array) -> Array:
        """Whether the corners of draws run the other way. Engines go by the node alone, whatever an instance does."""
        mirrored: Array = pose.mirrored[self.draws.node[draw]]
        if self.instances_are_nodes:
            mirrored ^= self.draws.placement_mirrors[self.draws.instance[draw]]
        return mirrored

    def moving_draws(self, pose: Pose) -> Array:
        """Marks those that a pose may change."""
        bends = (self.skins.skin >= 0) & pose.changed[self.skins.joints].any()
        return np.asarray(pose.changed[self.draws.node] | bends)


class Elements:
    """All triangles, all lines or all points of a side, numbered draw by draw."""

    faceted: Array | None = None  # marks the primitives whose normals may be those of their faces

    def __init__(self, side: ComparedFile, corners: int) -> None:
        self.file = side
        self.corners = corners
        primitive = side.draws.primitive
        self._chosen = np.flatnonzero(side.draws.corners == corners)
        self._lists, self._list_start = element_lists(side.document, distinct(primitive[self._chosen]), corners)
        self._counts = side.document.primitives.elements[primitive] * (side.draws.corners == corners)
        self._first = offsets(self._counts)
        self.draw = owners(self._counts).astype(np.int32)

        skinned = self._chosen[side.skins.skin[self._chosen] >= 0]
        self._skinned = runs(self._first[skinned], self._counts[skinned])
        self._joint = np.empty(len(self._skinned), int)
        for part in chunks(len(self._skinned)):
            ids = self._skinned[part]
            self._joint[part] = side.skins.sole_joint(self.draw[ids], primitive[self.draw[ids]], self.vertices(ids))

    def __len__(self) -> int:
        return len(self.draw)

    def vertices(self, ids: Array) -> Array:
        """Each element's corners, as numbered in its primitive: (N, corners)."""
        draw = self.draw[ids]
        rows = ids - self._first[draw] + self._list_start[self.file.draws.primitive[draw]]
        return np.asarray(self._lists.take(rows, axis=0))

    def of_draws(self, draws: Array) -> Array:
        return runs(self._first[draws], self._counts[draws])

    def spread_over(self, draws: Array, count: int) -> Array:
        """So many elements of each draw, which repeat if it has fewer."""
        return np.ravel(self._first[draws, None] + self._counts[draws, None] * np.arange(count) // count)

    def boxes(self) -> Array:
        """The box around the finite vertices that each primitive uses, in mesh space: (2, P, 3)."""
        primitives = self.file.document.primitives
        boxes = np.zeros((2, len(primitives.items), 3))
        used = distinct(self.file.draws.primitive[self._chosen])
        batch = offsets(primitives.elements[used])[:-1] // (16 * CHUNK)
        for some in np.split(used, np.flatnonzero(np.diff(batch)) + 1) if len(used) else ():
            counts = primitives.elements[some]
            vertex = self._lists[runs(self._list_start[some], counts)]
            points = self.file.columns["POSITION"].read(np.repeat(some, counts), vertex).reshape(-1, 3)
            boxes[:, some] = bounds(np.nan_to_num(points, posinf=0, neginf=0), offsets(counts)[:-1] * self.corners)
        return boxes

    def moving(self, pose: Pose) -> Array:
        """The elements that a pose may change."""
        side = self.file
        chosen = self._chosen
        moved = chosen[pose.changed[side.draws.node[chosen]]]
        found = runs(self._first[moved], self._counts[moved])
        if pose.changed[side.skins.joints].any():
            bent = self._skinned[(self._joint < 0) | pose.changed[self._joint]]
            found = np.concatenate([found, bent])
        return found


class Assembled(Elements):
    """Elements that a file does not draw, made of the vertices (N, corners) of its draws. Only for `Corners`."""

    def __init__(self, side: ComparedFile, draw: Array, vertices: Array, faceted: Array) -> None:
        self.file = side
        self.corners = vertices.shape[1]
        self.draw = draw
        self.faceted = faceted
        self._vertices = vertices

    def vertices(self, ids: Array) -> Array:
        return np.asarray(self._vertices.take(ids, axis=0))
