"""Whether an element of the source and one of the baked file are the same."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Array
from ...support.threads import in_threads
from ..look.attributes import (
    custom_attributes,
    custom_deviations,
    custom_values,
    normal_deviations,
    tangent_deviations,
    volume_deviations,
)
from ..look.deviation import Deviation, unequal
from ..look.shader_inputs import TITLES, multiplier
from ..look.texels import Texels
from ..look.texture_slots import material_deviations
from ..numbers import edges, finite, max_difference
from ..reading.compared_file import BAKED, SOURCE
from ..reading.corners import Corners
from ..reading.elements import Elements, chunks
from ..reading.flags import CAST
from ..reading.hierarchy import Pose
from ..rules import Rules
from .labels import Labels
from .position_tolerance import PositionTolerance


@dataclass(frozen=True)
class Comparer:
    """For triangles, lines or points in one pose. Pairs are indexed by SOURCE and BAKED."""

    elements: tuple[Elements, Elements]
    poses: tuple[Pose, Pose]
    labels: Labels
    tolerance: PositionTolerance
    rules: Rules
    texels: Texels

    def same(self, source_ids: Array, baked_ids: Array, with_look: bool = True) -> Array:
        """Whether each pair is the same, starting from any corner."""

        def compare(chunk: slice) -> Array:
            source = self.corners(SOURCE, source_ids[chunk])
            baked = self.corners(BAKED, baked_ids[chunk])
            allowed = self.tolerance.of_draws(source.draws, source.matrices)[source.draw_row]
            has_label = self.label(SOURCE, source_ids[chunk]) == self.label(BAKED, baked_ids[chunk])
            is_same = np.zeros(len(source), bool)
            for turn in range(source.per_element):
                rows = np.flatnonzero(has_label & ~is_same)
                distance = max_difference(source.pick(rows).position, baked.pick(rows, turn).position)
                if len(rows := rows[distance <= allowed[rows]]):
                    deviations = self.deviations(source.pick(rows), baked.pick(rows, turn), with_look)
                    is_same[rows] = np.all([each.amount <= each.allowed for each in deviations], 0)
            return is_same

        return _in_chunks(compare, np.empty(len(source_ids), bool))

    def deviations(self, source: Corners, baked: Corners, with_look: bool = True) -> Iterator[Deviation]:
        """All but position and labels, for elements whose corners are lined up."""
        yield from normal_deviations(source, baked, self.rules)
        yield from tangent_deviations(source, baked, self.rules)
        if (may_stop := self.labels.may_stop_casting) is not None:
            did_cast = source.file.flags[source.draw, CAST] > 0
            casts = baked.file.flags[baked.draw, CAST] > 0
            yield unequal("castShadow", np.where(did_cast, ~casts & ~may_stop[source.draw], casts))
        if with_look:
            yield from material_deviations(source, baked, self.rules, self.texels)
            yield from custom_deviations(source, baked, self.rules)
            yield from volume_deviations(source, baked)

    def corners(self, side: int, ids: Array) -> Corners:
        return Corners(self.elements[side], self.poses[side], ids)

    def label(self, side: int, ids: Array) -> Array:
        return np.asarray(self.labels.of_draw[side][self.elements[side].draw[ids]])

    def allowed(self, ids: Array) -> Array:
        """The position tolerance of source elements."""
        source = self.elements[SOURCE]
        draws, row = np.unique(source.draw[ids], return_inverse=True)
        return self.tolerance.of_draws(draws, source.file.matrices(self.poses[SOURCE], draws))[row]

    def may_collapse(self, ids: Array) -> Array:
        """Whether two corners of each source triangle are so close that rounding could join them."""

        def shortest_edge(chunk: slice) -> Array:
            return np.asarray(np.abs(edges(self.corners(SOURCE, ids[chunk]).position)).max(2).min(1))

        return np.asarray(_in_chunks(shortest_edge, np.empty(len(ids))) <= 2 * self.allowed(ids))

    def centres(self, side: int, ids: Array) -> Array:
        def centre(chunk: slice) -> Array:
            corners = self.corners(side, ids[chunk])
            return np.asarray(np.einsum("nki->ni", corners.position) / corners.per_element)

        return _in_chunks(centre, np.empty((len(ids), 3)))

    def fingerprints(self, side: int, ids: Array, with_attributes: bool) -> Array:
        """A number that is nearly equal for equal elements, and tells apart those that share a place."""

        def fingerprint(chunk: slice) -> Array:
            corners = self.corners(side, ids[chunk])
            sides = edges(corners.position)
            features = [np.abs(sides), np.cross(sides[:, :1], sides[:, -1:]), corners.normals()]
            features += [multiplier(corners, slot) for slot in TITLES]
            if with_attributes:
                features.append(corners.tangents())
                names = custom_attributes(self.elements[SOURCE].file, self.rules)
                features += [custom_values(corners, name) for name in names]
            total = np.zeros(len(corners))
            for number, values in enumerate(features):
                arbitrary_weights = np.sin(np.arange(values.shape[2]) * 1.7 + 7.3 * number + 1)
                total += finite(values.mean(1) @ arbitrary_weights)
            return total

        return _in_chunks(fingerprint, np.empty(len(ids)))


def _in_chunks(work: Callable[[slice], Array], results: Array) -> Array:
    def fill(chunk: slice) -> None:
        results[chunk] = work(chunk)

    in_threads(fill, chunks(len(results)))
    return results
