"""The parts of the source, and their sizes. A *part* is one copy of a node's mesh, with all its primitives."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...support.arrays import Array, distinct, group, mask, row_max
from ..numbers import finite
from .corners import Corners
from .elements import Elements, chunks


class SourceParts:
    """Arrays have a row for each draw. Boxes are (2, D, 3), in the world at rest."""

    def __init__(self, all_elements: Sequence[Elements]) -> None:
        self._all_elements = all_elements
        self.file = all_elements[0].file
        self.mesh_boxes: Array = np.sum([elements.boxes() for elements in all_elements], 0)  # of each primitive

    @cached_property
    def of_draw(self) -> Array:
        return group(self.file.draws.node, self.file.draws.copy).ids

    @cached_property
    def matrices(self) -> Array:
        return self.file.matrices(self.file.rest, np.arange(len(self.file.draws)))[:, :3]

    @cached_property
    def boxes(self) -> Array:
        """Around each draw's own box, which is turned with it."""
        low, high = self.mesh_boxes[:, self.file.draws.primitive, :, None]
        linear = self.matrices[..., :3]
        centre = (linear @ (low + high) / 2)[..., 0] + self.matrices[..., 3]
        half = (np.abs(linear) @ (high - low) / 2)[..., 0]
        return finite([centre - half, centre + half])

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
        tight = _empty_boxes(len(self.file.draws))
        low, high = tight
        for elements in self._all_elements:
            for chunk in chunks(len(elements)):
                corners = Corners(elements, self.file.rest, np.arange(chunk.start, chunk.stop))
                draws = corners.draws
                starts = np.searchsorted(corners.draw, draws) * elements.corners
                points = corners.position.reshape(-1, 3)
                low[draws] = np.minimum(low[draws], np.minimum.reduceat(points, starts))
                high[draws] = np.maximum(high[draws], np.maximum.reduceat(points, starts))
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
    joined = _empty_boxes(ids.max(initial=-1) + 1)
    np.minimum.at(joined[0], ids, boxes[0])
    np.maximum.at(joined[1], ids, boxes[1])
    return joined


def _empty_boxes(count: int) -> Array:
    return np.stack([np.full((count, 3), np.inf), np.full((count, 3), -np.inf)])
