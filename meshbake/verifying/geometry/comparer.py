"""Whether an element of the source and one of the baked file are the same."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ...support.arrays import Array, group, intern
from ...support.threads import in_threads
from ..json_values import canonical
from ..look.attributes import (
    Deviation,
    attribute_gaps,
    carried,
    carried_names,
    direction_gaps,
    max_difference,
    unequal,
    volume_gaps,
)
from ..look.texels import Texels
from ..look.texture_slots import TITLES, multiplier, surface_gaps
from ..reading.compared_file import ComparedFile, Elements, chunks
from ..reading.corners import Corners
from ..reading.flags import CAST, ORDER, RECEIVE
from ..reading.hierarchy import Pose
from ..rules import Rules

SOURCE, BAKED = 0, 1
ROUNDING = 4 * 2.0**-23  # of the largest coordinate
# In scene units, or of the part's size.
MOST_ROUNDING = 1e-4
MOST_ROUNDING_SHARE = 1e-3
COPY_SHARE = 2e-5  # of the part's size: how well an instance has to fit the copy that it replaces


class Labels:
    """The properties of draws that must be equal, numbered alike on both sides."""

    def __init__(self, source: ComparedFile, baked: ComparedFile, may_stop_casting: Array) -> None:
        self.may_stop_casting = may_stop_casting if may_stop_casting.any() else None  # marks draws of the source
        numbers = intern(canonical(found) for side in (source, baked) for found in side.surfaces.settings).ids
        self.columns: list[dict[str, Array]] = []
        for side, settings in zip((source, baked), np.split(numbers, [len(source.surfaces.settings)]), strict=True):
            columns = {"scene": side.draws.scene, "level of detail": side.draws.level, "visible": ~side.draws.hidden}
            if self.may_stop_casting is None:
                columns["castShadow"] = side.flags[:, CAST] > 0
            columns |= {"receiveShadow": side.flags[:, RECEIVE] > 0, "renderOrder": side.flags[:, ORDER]}
            self.columns.append(columns | {"material": settings[side.surface]})
        joined = (np.concatenate([ours, self.columns[BAKED][name]]) for name, ours in self.columns[SOURCE].items())
        ids = group(*(np.unique(column, return_inverse=True)[1] for column in joined)).ids
        self.of_draw = np.split(ids, [len(source.surface)])


class PositionTolerance:
    """How far each part of the source may move."""

    def __init__(self, source: ComparedFile, boxes: Array, error_bound: float) -> None:
        self._file = source
        self._extent = boxes[1] - boxes[0]
        self.error_bound = error_bound
        draws = np.arange(len(source.surface))
        matrices = np.abs(source.matrices(source.tree.rest, draws)[:, :3])
        reach = (matrices[..., :3] @ np.abs(boxes).max(0)[source.draws.primitive, :, None])[..., 0] + matrices[..., 3]
        origins = np.abs(source.tree.rest.world[source.draws.in_use, :3, 3])
        self.reach = float(max(values[np.isfinite(values)].max(initial=1e-30) for values in (reach, origins)))
        self._rest_size = self._size(draws, matrices)
        self.at_rest = self.of(draws, matrices)

    def of(self, draw: Array, matrices: Array) -> Array:
        size = self._size(draw, matrices)
        growth = np.fmax(size / self._rest_size[draw], 1)  # a clip that enlarges a part enlarges its errors
        rounding = np.minimum(ROUNDING * self.reach * growth, np.maximum(MOST_ROUNDING, MOST_ROUNDING_SHARE * size))
        return np.asarray(rounding + COPY_SHARE * size + self.error_bound * np.where(growth < np.inf, growth, 1))

    def _size(self, draw: Array, matrices: Array) -> Array:
        extent = np.abs(matrices[:, :3, :3]) @ self._extent[self._file.draws.primitive[draw], :, None]
        return np.asarray(np.nan_to_num(np.linalg.norm(extent[..., 0], axis=1), posinf=0))


@dataclass(frozen=True)
class Comparer:
    """For one kind of element in one pose. Pairs are indexed by SOURCE and BAKED."""

    elements: tuple[Elements, Elements]
    poses: tuple[Pose, Pose]
    labels: Labels
    slack: PositionTolerance
    rules: Rules
    texels: Texels

    def corners(self, side: int, ids: Array) -> Corners:
        return Corners(self.elements[side], self.poses[side], ids)

    def label(self, side: int, ids: Array) -> Array:
        return np.asarray(self.labels.of_draw[side][self.elements[side].draw[ids]])

    def allowed(self, ids: Array) -> Array:
        """The position tolerance of source elements."""
        draws, row = np.unique(self.elements[SOURCE].draw[ids], return_inverse=True)
        return self.slack.of(draws, self.elements[SOURCE].file.matrices(self.poses[SOURCE], draws))[row]

    def may_collapse(self, ids: Array) -> Array:
        """Whether two corners of each source triangle are so close that rounding could join them."""

        def shortest(part: slice) -> Array:
            points = self.corners(SOURCE, ids[part]).position
            return np.asarray(np.abs(points - np.roll(points, 1, 1)).max(2).min(1))

        return np.asarray(_in_chunks(shortest, np.empty(len(ids))) <= 2 * self.allowed(ids))

    def centres(self, side: int, ids: Array) -> Array:
        def centre(part: slice) -> Array:
            return np.asarray(
                np.einsum("nki->ni", self.corners(side, ids[part]).position) / self.elements[side].corners
            )

        return _in_chunks(centre, np.empty((len(ids), 3)))

    def fingerprints(self, side: int, ids: Array, with_attributes: bool) -> Array:
        """A number that is nearly equal for equal elements, and tells apart those that share a place."""

        def fingerprint(part: slice) -> Array:
            corners = self.corners(side, ids[part])
            edges = corners.position - np.roll(corners.position, 1, 1)
            normals = corners.normals()
            colour = [multiplier(corners, slot) for slot in TITLES]
            values = [np.abs(edges), np.cross(edges[:, :1], edges[:, -1:]), normals, *colour]
            if with_attributes:
                names = carried_names(self.corners(SOURCE, ids[:0]), self.rules)
                values += [corners.tangents(), *(carried(corners, name) for name in names)]
            weighed = (v.mean(1) @ np.sin(np.arange(v.shape[2]) * 1.7 + 7.3 * i + 1) for i, v in enumerate(values))
            return np.asarray(sum(np.nan_to_num(value, posinf=0, neginf=0) for value in weighed))

        return _in_chunks(fingerprint, np.empty(len(ids)))

    def gaps(self, ours: Corners, theirs: Corners, surfaces: bool = True) -> Iterator[Deviation]:
        """All but position and labels, for elements whose corners are lined up."""
        yield from direction_gaps(ours, theirs, self.rules)
        if (may_stop := self.labels.may_stop_casting) is not None:
            cast, casts = (corners.file.flags[corners.draw, CAST] > 0 for corners in (ours, theirs))
            yield unequal("castShadow", np.where(cast, ~casts & ~may_stop[ours.draw], casts))
        if surfaces:
            yield from surface_gaps(ours, theirs, self.rules, self.texels)
            yield from attribute_gaps(ours, theirs, self.rules)
            yield from volume_gaps(ours, theirs)

    def same(self, source: Array, baked: Array, surfaces: bool = True) -> Array:
        """Whether each pair is the same, starting from any corner."""

        def comparer(part: slice) -> Array:
            ours = self.corners(SOURCE, source[part])
            theirs = self.corners(BAKED, baked[part])
            allowed = self.slack.of(ours.draws, ours.matrices)[ours.draw_row]
            same = np.zeros(len(allowed), bool)
            alike = self.label(SOURCE, source[part]) == self.label(BAKED, baked[part])
            for turn in range(self.elements[SOURCE].corners):
                rows = np.flatnonzero(alike & ~same)
                rows = rows[max_difference(ours.pick(rows).position, theirs.pick(rows, turn).position) <= allowed[rows]]
                if len(rows):
                    gaps = self.gaps(ours.pick(rows), theirs.pick(rows, turn), surfaces)
                    same[rows] = np.all([gap.amount <= gap.allowed for gap in gaps], 0)
            return same

        return _in_chunks(comparer, np.empty(len(source), bool))


def _in_chunks(work: Callable[[slice], Array], results: Array) -> Array:
    def fill(part: slice) -> None:
        results[part] = work(part)

    in_threads(fill, chunks(len(results)))
    return results
