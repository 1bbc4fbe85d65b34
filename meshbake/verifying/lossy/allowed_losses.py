"""What the recorded options let a bake do to each draw of the source, by the rules in docs/phone.md."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...gltf.extensions import LOD, extension
from ...settings.options import LEVELS
from ...support.arrays import Array, distinct, group, lookup, mask, nearest, with_ancestors
from ..nodes.roles import NodeRoles
from ..reading.compared_file import ComparedFile
from ..reading.flags import CAST, stated_flags
from ..reading.names import NodeFinder, sanitized
from ..reading.parts import Parts
from ..rules import Rules
from ..verdict import Difference

MOST_WHOLE = 12  # triangles: a primitive with no more is never simplified
FEWEST_IN_A_FIELD = 8  # children
ROUNDED_UP = 1 + 1e-4  # a size on the limit may fall either way


class AllowedLosses:
    """Masks over the draws of the source."""

    def __init__(self, parts: Parts, baked: ComparedFile, rules: Rules) -> None:
        self._parts = parts
        self._baked = baked
        self._rules = rules
        self._file = parts.file
        self._node = parts.file.draws.node
        self._parent = parts.file.tree.parent
        self._nothing = np.zeros(len(self._node), bool)
        self._droppable = self._by_name() | self._by_level() | self._by_size()
        self._piece = self._scatter_pieces()
        self.optional: Array = self._droppable | (self._piece >= 0)
        if self.optional.any():
            self.optional &= ~self._is_level_of_detail()
        self.simplified = self._simplified()

    def tiny_casters(self) -> Array:
        options = self._rules.options
        if not options.min_caster_size:
            return self._nothing
        side = self._file
        is_unset = np.isnan(stated_flags(side.document, self._node, side.draws.primitive, unset=np.nan)[:, CAST])
        size = self._parts.least_size - 2 * options.simplify * self._parts.whole(self.simplified)
        return np.asarray(is_unset & (size < options.min_caster_size * ROUNDED_UP))

    def blob_tops(self) -> Array:
        """For each draw, the topmost node above it whose shadow becomes a disc, or -1."""
        below = self._below(self._matching(self._rules.options.blob_shadows))
        is_top = below & ~lookup(below, self._parent, False)
        return np.asarray(nearest(self._parent, is_top)[self._node])

    def thinned_too_far(self, absent: Array) -> list[Difference]:
        pieces = len(distinct(self._piece[self._piece >= 0]))
        gone = len(distinct(self._piece[absent & ~self._droppable & (self._piece >= 0)]))
        share = self._rules.options.thin
        uneven = 1 + np.log2(pieces + 1) / 2  # ranks that are spread evenly still miss a share by a few
        if gone <= (1 - share) * pieces + uneven:
            return []
        message = f"{gone:,} of {pieces:,} pieces of scatter are missing, where a share of {share:g} should stay"
        return [Difference(message, "missing", amount=gone / pieces)]

    @cached_property
    def _kept(self) -> Array:
        return NodeRoles(self._file, self._rules, self._baked).kept

    @cached_property
    def _finder(self) -> NodeFinder:
        return NodeFinder(self._file.document)

    def _matching(self, patterns: Sequence[str]) -> Array:
        return mask(len(self._parent), [node for pattern in patterns for node in self._finder.find(pattern)])

    def _below(self, marked: Array) -> Array:
        return nearest(self._parent, marked) >= 0

    def _extras(self, key: str) -> list[object]:
        extras = (node.get("extras") for node in self._file.document.items("nodes"))
        return [each.get(key) if isinstance(each, dict) else None for each in extras]

    def _by_name(self) -> Array:
        if not (patterns := self._rules.options.drop):
            return self._nothing
        named = self._matching([pattern for pattern in patterns if not set(pattern) & set("*?[")])
        spelled = set(patterns)
        named |= np.array([name in spelled or sanitized(name) in spelled for name in self._file.names], bool)
        return self._unshielded(named | (self._matching(patterns) & ~self._kept))

    def _by_level(self) -> Array:
        if not (higher := LEVELS[LEVELS.index(self._rules.options.level) + 1 :]):
            return self._nothing
        return self._unshielded(np.array([level in higher for level in self._extras("meshbakeLevel")], bool))

    def _unshielded(self, chosen: Array) -> Array:
        """The draws on and below chosen nodes. A kept node in between shields, and of a kept tree only the top."""
        trees = set(self._rules.kept.trees)
        marks = zip(self._file.names, self._extras("meshbake"), strict=True)
        in_tree = self._below(np.array([name in trees or mark == "keep-tree" for name, mark in marks], bool))
        shields = self._kept & ~lookup(in_tree, self._parent, False)
        return np.asarray(lookup(chosen, nearest(self._parent, chosen | shields), False)[self._node])

    def _by_size(self) -> Array:
        if not (size := self._rules.options.drop_smaller):
            return self._nothing
        side = self._file
        moves = self._below(mask(len(self._parent), [*side.clips.driven("nodes"), *side.skins.joints.tolist()]))
        bends = (side.skins.skin >= 0) | side.document.primitives.morphed[side.draws.primitive]
        is_detail = ~(moves | self._kept)[self._node] & ~bends
        return np.asarray(is_detail & (self._parts.least_size < size * ROUNDED_UP))

    def _scatter_pieces(self) -> Array:
        """The piece of scatter that each draw belongs to, or -1."""
        options = self._rules.options
        if options.thin == 1:
            return np.full(len(self._node), -1)
        parent = self._parent
        marked = self._matching(options.scatter) | np.array(list(map(bool, self._extras("meshbakeScatter"))), bool)
        inside = self._below(marked)
        children = np.bincount(parent[parent >= 0], minlength=len(parent))
        divides = with_ancestors(parent, (inside & (children >= FEWEST_IN_A_FIELD)) | self._kept)
        in_piece = inside & ~divides
        top = nearest(parent, in_piece & ~lookup(in_piece, parent, False))[self._node]
        draws = self._file.draws
        piece = group(top, np.where(draws.instance > 0, self._parts.of_draw, -1)).ids
        return np.where(in_piece[self._node], piece, -1)

    def _is_level_of_detail(self) -> Array:
        switches = np.array([bool(extension(node, LOD)) for node in self._file.document.items("nodes")], bool)
        return np.asarray((switches[self._node] | (self._file.draws.level > 0)) & ~self._kept[self._node])

    def _simplified(self) -> Array:
        if not self._rules.options.simplify:
            return self._nothing
        draws = self._file.draws
        primitives = self._file.document.primitives
        has_spare = (primitives.elements > MOST_WHOLE) & ~primitives.morphed
        return np.asarray((draws.corners == 3) & has_spare[draws.primitive] & ~self._kept[self._node])
