"""Accounts for the draws that a bake may simplify, with the baked triangles that no other draw claims."""

from dataclasses import replace

import numpy as np

from ...support.arrays import Array, distinct, group, mask
from ..geometry.box_tree import BoxTree
from ..geometry.comparer import BAKED, SOURCE, Comparer
from ..geometry.explain import MOST_LISTED, explain
from ..nodes.poses import PosePair
from ..reading.parts import Parts
from ..verdict import Difference
from .allowed_losses import AllowedLosses
from .reassembly import Rebuilder, Rebuilt, comparer_of, joined
from .source_meshes import Meshes
from .surface_checks import Outlines

LIKELY_ROUNDING = 1 / 64  # of a part's size. Looking no further at first keeps a small, dense part from being a crowd
SHRUNK = 1e-6  # of the scene's size: a part that is scaled to less has no vertices to tell apart


class Simplified:
    """`draws` must be drawn, unless `optional` marks them. Those that are not make up `absent`, by whole parts."""

    def __init__(self, comparer: Comparer, parts: Parts, draws: Array, losses: AllowedLosses, baked: Array) -> None:
        self._comparer = comparer
        self._parts = parts
        optional = losses.optional
        is_shrunk = parts.size[draws] <= SHRUNK * parts.scene_size
        self.unseen = draws[is_shrunk]
        self._draws = draws = draws[~is_shrunk]
        self._meshes = Meshes(comparer.elements[SOURCE], draws)
        rules = comparer.rules
        slack = comparer.slack.at_rest
        outlines = Outlines(self._meshes, parts, rules.allowed.simplify_error, slack, 2 * rules.tolerances.factor)
        self._errors = outlines.errors
        self.error = float(self._errors[draws].max(initial=0))

        baked = baked[~self._on_unseen(baked)]
        rebuilt, self._unlike = self._rebuild(baked)
        is_off = outlines.off_the_source(rebuilt)
        uncovered = outlines.uncovered(rebuilt.take(np.flatnonzero(~is_off)), draws)
        self.absent = losses.gone_with(uncovered[optional[uncovered]])
        self._rebuilt = rebuilt.take(np.flatnonzero(~is_off & ~self.absent[rebuilt.draw]))
        self.strays = baked[~self._among(baked, self._rebuilt.baked)]

        is_stray = self._among(rebuilt.baked, self.strays)
        self._faults = {
            "lies further than {} from the source's surface, or has another colour or facing there": distinct(
                rebuilt.draw[is_stray & is_off]
            ),
            "has a place with no baked surface of its look within {}": np.union1d(
                uncovered[~optional[uncovered]], rebuilt.draw[is_stray & ~is_off]
            ),
        }
        self._explained = np.concatenate([rebuilt.baked, self._unlike.baked])
        if len(self._rebuilt.baked):
            self._faults["is drawn twice"] = outlines.doubled(self._rebuilt)
            self._faults["is facing the other way"] = outlines.turned_over(self._rebuilt)

    def differences(self, strays: Array) -> tuple[list[Difference], Array]:
        """Given those of its strays that nothing else excuses. Returns too those that belong to none of its draws."""
        unlike = self._unlike.take(np.flatnonzero(self._among(self._unlike.baked, strays)))
        found = self._explain(self._comparer, unlike, "")
        side = self._parts.file
        named = {difference.node for difference in found}
        for text, draws in self._faults.items():
            for draw in draws[group(side.draws.node[draws]).first][:MOST_LISTED].tolist():
                if (node := int(side.draws.node[draw])) not in named:
                    named.add(node)
                    message = f"{side.describe(node)}, simplified: it {text.format(f'{self._errors[draw]:.3g}')}"
                    found.append(Difference(message, "simplified surface", node))
        return found, strays[~self._among(strays, self._explained)]

    def in_pose(self, trial: PosePair) -> list[Difference]:
        comparer = replace(self._comparer, poses=trial.poses)
        moving_draws = self._parts.file.moving_draws(trial.poses[SOURCE])
        baked_moves = self._among(self._rebuilt.baked, comparer.elements[BAKED].moving(trial.poses[BAKED]))
        moves = moving_draws[self._rebuilt.draw] | baked_moves
        moved = self._rebuilt.take(np.flatnonzero(moves))
        same = comparer_of(moved, comparer, self._meshes).same(np.arange(len(moved.baked)), moved.baked, trial.surfaces)
        fitting = np.concatenate([moved.baked[same], self._rebuilt.baked[~moves]])
        parted = moved.take(np.flatnonzero(~self._among(moved.baked, fitting)))
        if not len(parted.baked):
            return []
        # Vertices that coincide at rest may have been taken for each other.
        draws = distinct(parted.draw)
        reach = comparer.slack.of(draws, self._parts.file.matrices(trial.poses[SOURCE], draws))
        refitted, _ = Rebuilder(comparer, self._meshes, draws, reach).rebuild(distinct(parted.baked))
        return self._explain(
            comparer, parted.take(np.flatnonzero(~self._among(parted.baked, refitted.baked))), trial.when
        )

    def _rebuild(self, baked: Array) -> tuple[Rebuilt, Rebuilt]:
        draws = self._draws
        slack = self._comparer.slack.at_rest[draws]
        rounding = slack - self._comparer.slack.error_bound
        likely = np.minimum(slack, rounding + LIKELY_ROUNDING * self._parts.size[draws])
        fitting, unlike = Rebuilder(self._comparer, self._meshes, draws, likely).rebuild(baked)
        rest = baked[~self._among(baked, fitting.baked)]
        further = likely < slack
        if not len(rest) or not further.any():
            return fitting, unlike
        more, _ = Rebuilder(self._comparer, self._meshes, draws[further], slack[further]).rebuild(rest)
        return joined([fitting, more]), unlike

    def _on_unseen(self, baked: Array) -> Array:
        """Marks the triangles that lie inside a part that is scaled to nothing."""
        inside = np.zeros(len(baked), bool)
        if len(self.unseen):
            low, high = self._parts.boxes[:, self.unseen]
            slack = self._comparer.slack.at_rest[self.unseen, None]
            position = self._comparer.corners(BAKED, baked).position
            for row, _ in BoxTree(low - slack, high + slack).meeting(position.max(1), position.min(1)):
                inside[row] = True
        return inside

    def _among(self, baked: Array, others: Array) -> Array:
        return np.asarray(mask(len(self._comparer.elements[BAKED]), others)[baked])

    def _explain(self, comparer: Comparer, unlike: Rebuilt, when: str) -> list[Difference]:
        unlike = unlike.take(group(unlike.baked).first)
        return explain(comparer_of(unlike, comparer, self._meshes), np.arange(len(unlike.baked)), unlike.baked, when)
