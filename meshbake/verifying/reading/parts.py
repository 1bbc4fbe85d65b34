"""The parts of the source, and their sizes. A part is one copy of a node's mesh, with all its primitives."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...support.arrays import Array, distinct, group, mask, row_max
from .compared_file import Elements, chunks
from .corners import Corners


class Parts:
    """Arrays have a row for each draw. Boxes are (2, D, 3), in the world at rest."""

    def __init__(self, kinds: Sequence[Elements]) -> None:
        self._kinds = kinds
        self.file = kinds[0].file
        self.mesh_boxes: Array = np.sum([elements.boxes() for elements in kinds], 0)  # of each primitive

    @cached_property
    def of_draw(self) -> Array:
        return group(self.file.draws.node, self.file.draws.copy).ids

    @cached_property
    def matrices(self) -> Array:
        return self.file.matrices(self.file.tree.rest, np.arange(len(self.file.surface)))[:, :3]

    @cached_property
    def boxes(self) -> Array:
        """Around each draw's own box, which is turned with it."""
        low, high = self.mesh_boxes[:, self.file.draws.primitive, :, None]
        linear = self.matrices[..., :3]
        centre = (linear @ (low + high) / 2)[..., 0] + self.matrices[..., 3]
        half = (np.abs(linear) @ (high - low) / 2)[..., 0]
        return np.nan_to_num([centre - half, centre + half], posinf=0, neginf=0)

    @cached_property
    def scene_size(self) -> float:
        low, high = self.boxes
        return float((high.max(0) - low.min(0)).max()) if len(low) else 0

    @cached_property
    def size(self) -> Array:
        """The longest side of the box of each draw's part."""
        return self._longest_side(self.boxes)

    @cached_property
    def least_size(self) -> Array:
        """The same for the tightest box. A bake that finds copies may measure a turned part so."""
        tight = np.full(self.boxes.shape, np.inf) * [[[1]], [[-1]]]
        for elements in self._kinds:
            for some in chunks(len(elements)):
                corners = Corners(elements, self.file.tree.rest, np.arange(*some.indices(len(elements))))
                starts = np.searchsorted(corners.draw, corners.draws) * elements.corners
                for end, pick in zip(tight, (np.minimum, np.maximum), strict=True):
                    found = pick.reduceat(corners.position.reshape(-1, 3), starts)
                    end[corners.draws] = pick(end[corners.draws], found)
        return np.asarray(np.minimum(self._longest_side(tight), self.size))

    def count(self, draws: Array) -> int:
        """Of the parts that have a marked draw."""
        return len(distinct(self.of_draw[draws])) if draws.any() else 0

    def whole(self, draws: Array) -> Array:
        """Marks all draws of the parts that these belong to."""
        return np.asarray(mask(len(self.of_draw), self.of_draw[draws])[self.of_draw])

    def _longest_side(self, boxes: Array) -> Array:
        low, high = joined_boxes(self.of_draw, boxes)
        return np.asarray(row_max(high - low)[self.of_draw])


def joined_boxes(ids: Array, boxes: Array) -> Array:
    """The box around those with each id: (2, G, 3)."""
    joined = np.full((2, ids.max(initial=-1) + 1, 3), np.inf) * [[[1]], [[-1]]]
    np.minimum.at(joined[0], ids, boxes[0])
    np.maximum.at(joined[1], ids, boxes[1])
    return joined
