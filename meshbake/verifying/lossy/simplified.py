"""Accounts for the draws that a bake may simplify, with the baked triangles that no other draw is paired with."""

from dataclasses import replace

import numpy as np

from ...support.arrays import Array, distinct, group, mask
from ..geometry.box_tree import BoxTree
from ..geometry.comparer import Comparer
from ..geometry.explain import MOST_LISTED, explain_missing
from ..geometry.pictures import changed_pictures
from ..nodes.poses import PosePair
from ..reading.compared_file import BAKED, SOURCE
from ..reading.parts import SourceParts
from ..verdict import Difference
from .allowed_losses import AllowedLosses
from .reassembly import Fits, Reassembled, Reassembler, joined
from .source_meshes import SourceMeshes
from .surface_checks import SurfaceChecks
from .vertex_data import VertexData

LIKELY_ROUNDING = 1 / 64  # of a part's size. Looking no further at first keeps a small, dense part from being a crowd
SHRUNK = 1e-6  # of the scene's size: a part that is scaled to less has no vertices to tell apart

# What may be wrong with a draw. The braces take its error.
OFF_THE_SURFACE = "lies further than {:.3g} from the source's surface, or has other colours, UVs, data or facing there"
UNCOVERED = "has a place with no baked surface of its look within {:.3g}"
DOUBLED = "is drawn twice"
TURNED_OVER = "is facing the other way"


class SimplifiedDraws:
    """`draws` must be drawn by some of the `baked` triangles, unless they are optional.

    `absent` marks the optional draws that are not. `shrunk` lists the draws that are too small to check, and
    `unaccounted` the baked triangles that belong to no draw.
    """

    def __init__(
        self, comparer: Comparer, parts: SourceParts, losses: AllowedLosses, draws: Array, baked: Array
    ) -> None:
        self._comparer = comparer
        self._parts = parts
        is_shrunk = parts.size[draws] <= SHRUNK * parts.scene_size
        self.shrunk = draws[is_shrunk]
        draws = draws[~is_shrunk]
        self._meshes = SourceMeshes(comparer.elements[SOURCE], draws)
        baked = baked[~self._inside_shrunk_parts(baked)]
        fitting, self._closest = self._reassemble(draws, baked)

        data = VertexData(comparer, self._meshes, distinct(parts.file.draws.primitive[draws]), fitting)
        checks = SurfaceChecks(self._meshes, data, parts, comparer.rules, comparer.tolerance.at_rest)
        self._errors = checks.world_errors
        self.error = float(self._errors[draws].max(initial=0))
        is_off = checks.off_the_source(fitting)
        uncovered = checks.uncovered(fitting.take(~is_off), draws)
        is_optional = losses.optional[uncovered]
        self.absent = losses.gone_with(uncovered[is_optional])
        self._accepted = fitting.take(~is_off & ~self.absent[fitting.draw])
        self.unaccounted = baked[~self._is_among(baked, self._accepted.baked)]
        self._explained = np.concatenate([fitting.baked, self._closest.baked])

        is_rejected = self._is_among(fitting.baked, self.unaccounted)
        self._faulty_draws = {
            OFF_THE_SURFACE: distinct(fitting.draw[is_rejected & is_off]),
            UNCOVERED: np.union1d(uncovered[~is_optional], fitting.draw[is_rejected & ~is_off]),
        }
        if len(self._accepted.baked):
            self._faulty_draws[DOUBLED] = checks.doubled(self._accepted)
            self._faulty_draws[TURNED_OVER] = checks.turned_over(self._accepted)

    def differences(self, unaccounted: Array) -> list[Difference]:
        """Given those of its unaccounted triangles that nothing else excuses."""
        found = self._explain(self._comparer, self._closest.take(self._is_among(self._closest.baked, unaccounted)), "")
        accepted = self._accepted
        assembled = accepted.comparer(self._comparer, self._meshes)
        found += changed_pictures(assembled, np.arange(len(accepted.baked)), accepted.baked)
        file = self._parts.file
        named = {difference.node for difference in found}
        for fault, draws in self._faulty_draws.items():
            one_for_each_node = draws[group(file.draws.node[draws]).first]
            for draw in one_for_each_node[:MOST_LISTED].tolist():
                if (node := int(file.draws.node[draw])) not in named:
                    named.add(node)
                    message = f"{file.describe(node)}, simplified: it {fault.format(self._errors[draw])}"
                    found.append(Difference(message, "simplified surface", node))
        return found

    def unexplained(self, baked: Array) -> Array:
        """Those of the triangles that lie on none of its draws, so that its differences do not speak of them."""
        return np.asarray(baked[~self._is_among(baked, self._explained)])

    def in_pose(self, pose: PosePair) -> list[Difference]:
        comparer = replace(self._comparer, poses=pose.poses)
        accepted = self._accepted
        source_moves = self._parts.file.moving_draws(pose.poses[SOURCE])[accepted.draw]
        baked_moves = self._is_among(accepted.baked, comparer.elements[BAKED].moving(pose.poses[BAKED]))
        moves = source_moves | baked_moves
        moved = accepted.take(moves)
        fits = moved.fits(comparer, self._meshes, pose.changes_look)
        still_fitting = np.concatenate([moved.baked[fits], accepted.baked[~moves]])
        parted = moved.take(~self._is_among(moved.baked, still_fitting))
        if not len(parted.baked):
            return []
        # Vertices that coincide at rest may have been taken for each other.
        draws = distinct(parted.draw)
        reach = comparer.tolerance.of_draws(draws, self._parts.file.matrices(pose.poses[SOURCE], draws))
        refitted = Reassembler(comparer, self._meshes, draws, reach).reassemble(distinct(parted.baked)).fitting
        return self._explain(comparer, parted.take(~self._is_among(parted.baked, refitted.baked)), pose.when)

    def _reassemble(self, draws: Array, baked: Array) -> Fits:
        """From the vertices nearby at first, and then from all within the tolerance."""
        tolerance = self._comparer.tolerance.at_rest[draws]
        rounding = tolerance - self._comparer.tolerance.error_bound
        nearby = np.minimum(tolerance, rounding + LIKELY_ROUNDING * self._parts.size[draws])
        fits = Reassembler(self._comparer, self._meshes, draws, nearby).reassemble(baked)
        rest = baked[~self._is_among(baked, fits.fitting.baked)]
        goes_further = nearby < tolerance
        if not len(rest) or not goes_further.any():
            return fits
        more = Reassembler(self._comparer, self._meshes, draws[goes_further], tolerance[goes_further]).reassemble(rest)
        return Fits(joined([fits.fitting, more.fitting]), fits.closest)

    def _inside_shrunk_parts(self, baked: Array) -> Array:
        is_inside = np.zeros(len(baked), bool)
        if len(self.shrunk):
            low, high = self._parts.boxes[:, self.shrunk]
            tolerance = self._comparer.tolerance.at_rest[self.shrunk, None]
            boxes = BoxTree(low - tolerance, high + tolerance)
            for rows, _ in boxes.enclosing(self._comparer.corners(BAKED, baked).position):
                is_inside[rows] = True
        return is_inside

    def _is_among(self, baked: Array, others: Array) -> Array:
        return np.asarray(mask(len(self._comparer.elements[BAKED]), others)[baked])

    def _explain(self, comparer: Comparer, unfit: Reassembled, when: str) -> list[Difference]:
        unfit = unfit.take(group(unfit.baked).first)
        return explain_missing(unfit.comparer(comparer, self._meshes), np.arange(len(unfit.baked)), unfit.baked, when)
