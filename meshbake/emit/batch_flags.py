"""Which shadow flags and render order each batch must state in the output, and where there is room for them."""

from functools import cached_property

import numpy as np

from ..errors import MeshbakeError
from ..gltf.schema import Json
from ..plan.planner import BatchKind, Plan
from ..scene import flags
from ..scene.table import Scene
from ..support.arrays import Array, float_ids, group, lookup, mask, with_ancestors

DEFAULT_FLAGS = flags.as_extras(flags.DEFAULTS.tolist())


class BatchFlags:
    def __init__(self, scene: Scene, plan: Plan) -> None:
        self._graph = scene.graph
        self._draws = scene.draws
        self._plan = plan
        self._is_left = plan.kind == BatchKind.LEFT
        # The source node that each batch lies on or hangs from, or -1.
        self._node = np.where(self._is_left, scene.draws.node[plan.first_rows], scene.draws.anchor[plan.first_rows])

    @cached_property
    def stated(self) -> list[Json]:
        """For each batch, as extras: what was set, and what it would inherit wrongly from a node that now states it."""
        plan = self._plan
        graph = self._graph
        is_stated = np.logical_or.reduceat(~np.isnan(self._draws.flags[plan.rows]), plan.starts)
        for flag in np.flatnonzero(is_stated[self._is_left].any(axis=0)):
            node_states_it = mask(graph.size, self._node[self._is_left & is_stated[:, flag]])
            is_stated[:, flag] |= lookup(graph.below(node_states_it), self._node, False)
        values = np.where(is_stated, flags.resolved(self._draws.flags[plan.first_rows]), np.nan)
        alike = group(*float_ids(values))
        extras = [flags.as_extras(row) for row in values[alike.first].tolist()]
        return [extras[index] for index in alike.ids.tolist()]

    def would_be_inherited(self, name: str, node: int) -> bool:
        """Whether a batch at or below this source node does not state the flag, and would take the node's."""
        return bool(self._above_unstated[name][node])

    def stating(self, item: Json, stated: Json, node: int) -> Json:
        """A mesh or primitive of this source node, with these flags in its extras."""
        if not stated:
            return item
        if has_room_for_flags(item):
            return with_flags(item, stated)
        if self._is_overruled[node]:
            raise MeshbakeError(
                f"{self._graph.label(node):.80}: has no place for {', '.join(stated)}, since its extras are not "
                "objects. Make them objects, or discard them with --drop-data extras"
            )
        return item

    @cached_property
    def _above_unstated(self) -> dict[str, Array]:
        graph = self._graph
        found = {}
        for name in flags.NAMES:
            is_unstated = np.array([name not in stated for stated in self.stated], bool)
            nodes = self._node[is_unstated & (self._node >= 0)]
            found[name] = with_ancestors(graph.parent, mask(graph.size, nodes))
        return found

    @cached_property
    def _is_overruled(self) -> Array:
        """For each source node, whether the flags that the file gives it no longer hold."""
        graph = self._graph
        draws = self._draws
        first_primitive = lookup(graph.document.primitives.first_in_mesh, graph.mesh[draws.node], 0)
        source_draw = np.searchsorted(graph.draw_node, draws.node) + draws.primitive - first_primitive
        before = flags.resolved(flags.file_flags(graph))[source_draw]
        differs = np.any(flags.resolved(draws.flags) != before, axis=1)
        return mask(graph.size, draws.node[differs])


def has_room_for_flags(item: Json) -> bool:
    """Extras that are a text, a number or a list are the game's, and have no room for a key."""
    return isinstance(item.get("extras") or {}, dict)


def with_flags(item: Json, stated: Json) -> Json:
    return item | {"extras": (item.get("extras") or {}) | stated}


def own_flags(item: Json) -> Json:
    """Those that a node, mesh or primitive states itself, by their plain names."""
    if "extras" not in item and "extensions" not in item:  # as most are, and this runs for every batch
        return {}
    return {flags.NAMES[flag]: value for flag, value in flags.own_flags(item).items()}


def missing_flags(primitive: Json, wanted: Json, inherited: Json) -> Json:
    """What the primitive must state on top of its own flags to have the wanted ones, and the default for others."""
    if not wanted and not inherited:
        return {}
    given = inherited | own_flags(primitive)
    due = {name: DEFAULT_FLAGS[name] for name in inherited} | wanted
    return {name: value for name, value in due.items() if given.get(name) != value}
