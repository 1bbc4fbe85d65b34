"""One of the two files, read for comparison."""

from functools import cached_property

import numpy as np

from ...gltf.document import Document
from ...support.arrays import Array, mask
from ..rules import Rules
from .clips import Clips
from .draws import DrawList
from .flags import ruled_flags, stated_flags
from .hierarchy import Hierarchy, Pose
from .names import loaded_names, node_names
from .skins import Skins
from .surfaces import Surfaces
from .textures import Textures
from .vertices import vertex_columns

# The two *sides*. They index every pair that has one item for each file.
SOURCE = 0
BAKED = 1


class ComparedFile:
    """The source is read with the flags that the bake's rules give it."""

    def __init__(self, document: Document, textures: Textures, rules: Rules, side: int) -> None:
        self.document = document
        self.names = node_names(document)
        self.draws = draws = DrawList(document)
        self._instances_are_nodes = rules.instances_are_nodes
        if rules.instances_are_nodes:  # their other data go into extras
            draws.columns = {name: column for name, column in draws.columns.items() if name == "_COLOR_0"}
        self.hierarchy = Hierarchy(document)
        self.rest = self.hierarchy.rest
        self.clips = Clips(document)
        self.columns = vertex_columns(document, mask(len(document.primitives.items), draws.primitive))
        self.skins = Skins(document, draws, self.columns)
        self.surfaces = Surfaces(document, self.clips, textures, rules)
        self.surface = self.surfaces.of_primitive[draws.primitive]  # of each draw
        if side == SOURCE:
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
        is_skinned = self.skins.skin[draw] >= 0
        if is_skinned.any():
            matrices[is_skinned] = self.skins.first_matrices(pose.world, draw[is_skinned])
        return matrices

    def reverses_winding(self, pose: Pose, draw: Array) -> Array:
        """Engines go by the node alone, whatever an instance does."""
        mirrored: Array = pose.mirrored[self.draws.node[draw]]
        if self._instances_are_nodes:
            mirrored ^= self.draws.placement_mirrors[self.draws.instance[draw]]
        return mirrored

    def moving_draws(self, pose: Pose) -> Array:
        """Marks those that a pose may change."""
        bends = (self.skins.skin >= 0) & pose.changed[self.skins.joints].any()
        return np.asarray(pose.changed[self.draws.node] | bends)
