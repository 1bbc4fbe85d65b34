"""Traces kept draws to the line of code, the key of game data or the name that holds them."""

from collections import defaultdict
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from ..keep.references_in_extras import NamedInExtras, find_named_in_extras
from ..keep.rules import are_collider_names
from ..scene.keeps import Use
from ..scene.reasons import KEEPING, Reason
from ..support.arrays import Array, mask, nearest
from .advice.forecast import Forecast
from .advice.offers import data_offers, group_offers
from .names import listed, node_data_keys
from .results import Cause

MOST_OFFERED = 6  # causes of one reason, since each offer costs a forecast
MOST_NODES = 20_000  # whose data is read, so that an audit of a huge scene stays quick
IN_EXTRAS = "named in the file's own extras"


class DataKeys(NamedTuple):
    keys: tuple[str, ...]


Holder = Use | DataKeys | str


class Causes:
    def __init__(self, forecast: Forecast, file_name: str) -> None:
        self._is_collider_file = are_collider_names([PurePath(file_name).stem], forecast.scene.options)[0]
        self._forecast = forecast
        self._scene = forecast.scene
        self._in_code = forecast.scene.keeps.in_code

    def of_reason(self, reason: Reason, held: Array) -> list[Cause]:
        """For the batches with these numbers, largest first."""
        batches_of: dict[Holder, list[int]] = defaultdict(list)
        for batch, holder in self._holders(reason, held).items():
            batches_of[holder].append(batch)
        draws = {holder: int(self._forecast.calls[batches].sum()) for holder, batches in batches_of.items()}
        largest_first = sorted(filter(draws.__getitem__, draws), key=lambda holder: -draws[holder])
        return [
            self._cause(holder, draws[holder], batches_of[holder] if rank < MOST_OFFERED else [])
            for rank, holder in enumerate(largest_first)
        ]

    def texts(self, reason: Reason, held: Array) -> dict[int, str]:
        """By batch, for those that have a cause."""
        holders = self._holders(reason, held)
        texts = {holder: self._cause(holder, 0, []).text for holder in set(holders.values())}
        return {batch: texts[holder] for batch, holder in holders.items()}

    def _holders(self, reason: Reason, held: Array) -> dict[int, Holder]:
        forecast = self._forecast
        if reason == Reason.MATERIAL:
            found = map(self._holder_of_material, forecast.material[held].tolist())
        elif reason in (*KEEPING, Reason.UNDER_KEPT):
            if reason == Reason.GAME_DATA and len(held) > MOST_NODES:
                return {}
            nodes = forecast.anchor if reason == Reason.UNDER_KEPT else forecast.node
            found = map(self._holder_of_node, nodes[held].tolist())
        elif reason == Reason.GROUP:
            found = map(self._in_code.nodes.get, forecast.node[held].tolist())
        else:
            return {}
        return {batch: holder for batch, holder in zip(held.tolist(), found, strict=True) if holder}

    def _holder_of_material(self, material: int) -> Holder | None:
        if use := self._in_code.materials.get(material):
            return use
        return (
            IN_EXTRAS if self._scene.keeps.keeps_material(material) and material in self._in_extras.materials else None
        )

    def _holder_of_node(self, node: int) -> Holder | None:
        why = self._scene.keeps.own_mesh[node]
        if why == Reason.GAME_DATA:
            keys = node_data_keys(self._scene, node)
            return DataKeys(tuple(sorted(keys))) if keys else None
        if why == Reason.COLLIDER:
            return "in a file that is itself named as a collider" if self._is_collider_file else None
        use = self._in_code.nodes.get(node) or self._in_code.trees.get(self._tree_tops[node])
        return use or (IN_EXTRAS if node in self._nodes_in_extras else None)

    def _cause(self, holder: Holder, draws: int, batches: list[int]) -> Cause:
        """It has offers only for `batches`."""
        forecast = self._forecast
        nodes = np.unique(forecast.node[batches]).tolist()
        if isinstance(holder, Use):
            finds_each = holder.is_exact or holder.builds_name  # then a group would hide them from it
            has_offer = len(nodes) > 1 and not finds_each and forecast.reason[batches[0]] == Reason.KEPT
            offers = group_offers(forecast, holder, nodes, self._in_extras.nodes) if has_offer else []
            description = f"looks up {holder.text}"
            return Cause(draws=draws, description=description, file=holder.file, line=holder.line, offers=offers)
        if isinstance(holder, str):
            return Cause(draws=draws, description=holder)
        keys = list(holder.keys)
        description = f"with {listed(keys)}"
        is_mentioned = None
        if self._in_code.scripts is not None:
            is_mentioned = any(map(self._in_code.mentions, keys))
            description += f", which {'a' if is_mentioned else 'no'} script mentions"
        holders = np.unique(forecast.anchor[batches]).tolist()
        offers = data_offers(forecast, keys, holders, is_mentioned) if batches else []
        return Cause(draws=draws, description=description, keys=keys, is_mentioned=is_mentioned, offers=offers)

    @cached_property
    def _tree_tops(self) -> list[int]:
        graph = self._scene.graph
        return list(nearest(graph.parent, mask(graph.size, list(self._in_code.trees))).tolist())

    @cached_property
    def _nodes_in_extras(self) -> set[int]:
        return set(self._in_extras.nodes)

    @cached_property
    def _in_extras(self) -> NamedInExtras:
        scene = self._scene
        return find_named_in_extras(scene.graph, scene.matcher, scene.options.addon_keys)
