"""Which draws of the source each allowance covers."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...gltf.extensions import LOD, extension
from ...support.arrays import Array, distinct, group, lookup, mask, nearest, with_ancestors
from ..nodes.roles import NodeRoles
from ..reading.compared_file import ComparedFile
from ..reading.flags import CAST, stated_flags
from ..reading.names import NodeFinder, is_glob, sanitized
from ..reading.parts import SourceParts
from ..rules import Rules
from ..verdict import Difference

NEVER_SIMPLIFIED = 12  # triangles: a primitive with no more stays whole
FEWEST_IN_A_FIELD = 8  # a node with so many children is a field of scatter, and not one piece of it
ROUNDED_UP = 1 + 1e-4  # a size on the limit may fall either way


class AllowedLosses:
    """Its masks are over the draws of the source: `optional` ones may be missing, `simplified` ones may be so."""

    def __init__(self, parts: SourceParts, baked: ComparedFile, rules: Rules) -> None:
        self._parts = parts
        self._source = parts.file
        self._baked = baked
        self._rules = rules
        self._allowed = rules.allowed
        self._node = parts.file.draws.node
        self._parent = parts.file.hierarchy.parent
        self._no_draws = np.zeros(len(self._node), bool)

        self._listed = self._dropped_by_list()
        self._droppable = self._listed | self._dropped_by_name() | self._dropped_by_level() | self._dropped_by_size()
        self._scatter_piece = self._scatter_pieces()
        self.optional: Array = self._droppable | (self._scatter_piece >= 0)
        if self.optional.any():
            self.optional &= ~self._is_level_of_detail()
        self.simplified = self._simplified()

    def gone_with(self, draws: Array) -> Array:
        """Marks what must be missing if these draws are: all of their parts, but for primitives dropped by list."""
        is_gone = mask(len(self._node), draws)
        with_parts = is_gone | self._parts.whole(is_gone & ~self._listed)
        return np.asarray(with_parts & self.optional)

    def tiny_casters(self) -> Array:
        """Marks the draws that may stop casting for their size."""
        if not self._allowed.caster_size:
            return self._no_draws
        flags = stated_flags(self._source.document, self._node, self._source.draws.primitive, unset=np.nan)
        shrinkage = 2 * self._allowed.simplify_error * self._parts.whole(self.simplified)
        is_tiny = self._parts.least_size - shrinkage < self._allowed.caster_size * ROUNDED_UP
        return np.asarray(np.isnan(flags[:, CAST]) & is_tiny)

    def blob_casters(self) -> Array:
        """For each draw, the topmost node above it whose shadow becomes a disc, or -1."""
        return self._topmost(self._on_or_below(self._matching(self._allowed.blob_patterns)))

    def thinned_too_far(self, absent: Array) -> list[Difference]:
        is_scatter = self._scatter_piece >= 0
        pieces = len(distinct(self._scatter_piece[is_scatter]))
        gone = len(distinct(self._scatter_piece[is_scatter & absent & ~self._droppable]))
        share = self._allowed.scatter_share
        unevenness = 1 + np.log2(pieces + 1) / 2  # ranks that are spread evenly still miss a share by a few
        if gone <= (1 - share) * pieces + unevenness:
            return []
        message = f"{gone:,} of {pieces:,} pieces of scatter are missing, where a share of {share:g} should stay"
        return [Difference(message, "missing", amount=gone / pieces)]

    def _dropped_by_list(self) -> Array:
        if not (listed := self._allowed.dropped_primitives):
            return self._no_draws
        draws = zip(self._node.tolist(), self._source.draws.primitive.tolist(), strict=True)
        is_listed = np.array([draw in listed for draw in draws], bool)
        return np.asarray(is_listed & ~self._is_kept[self._node])

    def _dropped_by_name(self) -> Array:
        """A glob spares kept nodes. A name that is spelled out does not."""
        if not (patterns := self._allowed.dropped_patterns):
            return self._no_draws
        is_named = self._matching([pattern for pattern in patterns if not is_glob(pattern)])
        spelled = set(patterns)
        is_named |= np.array([name in spelled or sanitized(name) in spelled for name in self._source.names], bool)
        return self._unshielded(is_named | (self._matching(patterns) & ~self._is_kept))

    def _dropped_by_level(self) -> Array:
        if not (levels := self._allowed.dropped_levels):
            return self._no_draws
        return self._unshielded(np.array([level in levels for level in self._extras("meshbakeLevel")], bool))

    def _dropped_by_size(self) -> Array:
        if not (size := self._allowed.dropped_size):
            return self._no_draws
        source = self._source
        moves = self._on_or_below(source.animated_nodes())
        is_detail = ~(moves | self._is_kept)[self._node] & ~source.deformed_draws
        return np.asarray(is_detail & (self._parts.least_size < size * ROUNDED_UP))

    def _unshielded(self, chosen: Array) -> Array:
        """The draws on and below chosen nodes. A kept node in between shields, and of a kept tree only the top."""
        trees = set(self._rules.kept.trees)
        marks = zip(self._source.names, self._extras("meshbake"), strict=True)
        in_tree = self._on_or_below(np.array([name in trees or mark == "keep-tree" for name, mark in marks], bool))
        shields = self._is_kept & ~lookup(in_tree, self._parent, False)
        deciding_node = nearest(self._parent, chosen | shields)
        return np.asarray(lookup(chosen, deciding_node, False)[self._node])

    def _scatter_pieces(self) -> Array:
        """The piece of scatter that each draw belongs to, or -1. Each instance is a piece of its own."""
        if self._allowed.scatter_share == 1:
            return np.full(len(self._node), -1)
        parent = self._parent
        is_marked = np.array([bool(mark) for mark in self._extras("meshbakeScatter")], bool)
        in_scatter = self._on_or_below(is_marked | self._matching(self._allowed.scatter_patterns))
        child_counts = np.bincount(parent[parent >= 0], minlength=len(parent))
        is_field = in_scatter & (child_counts >= FEWEST_IN_A_FIELD)
        in_piece = in_scatter & ~with_ancestors(parent, is_field | self._is_kept)
        instance = np.where(self._source.draws.instance > 0, self._parts.of_draw, -1)
        piece = group(self._topmost(in_piece), instance).ids
        return np.where(in_piece[self._node], piece, -1)

    def _is_level_of_detail(self) -> Array:
        """Those stay, since another level would show instead."""
        has_levels = np.array([bool(extension(node, LOD)) for node in self._source.document.items("nodes")], bool)
        is_level = has_levels[self._node] | (self._source.draws.level > 0)
        return np.asarray(is_level & ~self._is_kept[self._node])

    def _simplified(self) -> Array:
        if not self._allowed.simplify_error:
            return self._no_draws
        draws = self._source.draws
        primitives = self._source.document.primitives
        has_spare = (primitives.elements > NEVER_SIMPLIFIED) & ~primitives.morphed
        return np.asarray((draws.corners == 3) & has_spare[draws.primitive] & ~self._is_kept[self._node])

    @cached_property
    def _is_kept(self) -> Array:
        """For each node."""
        return NodeRoles(self._source, self._rules, self._baked).kept

    @cached_property
    def _finder(self) -> NodeFinder:
        return NodeFinder(self._source.document)

    def _matching(self, patterns: Sequence[str]) -> Array:
        return mask(len(self._parent), [node for pattern in patterns for node in self._finder.find(pattern)])

    def _on_or_below(self, marked: Array) -> Array:
        return nearest(self._parent, marked) >= 0

    def _topmost(self, marked: Array) -> Array:
        """For each draw, the nearest marked node above it whose parent is not marked, or -1."""
        is_top = marked & ~lookup(marked, self._parent, False)
        return np.asarray(nearest(self._parent, is_top)[self._node])

    def _extras(self, key: str) -> list[object]:
        """Each node's value of that key, or None."""
        of_nodes = (node.get("extras") for node in self._source.document.items("nodes"))
        return [extras.get(key) if isinstance(extras, dict) else None for extras in of_nodes]
