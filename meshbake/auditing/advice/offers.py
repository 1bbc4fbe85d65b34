"""The `--group`, `--group-data` and `--drop-data` that fit a lookup in code or a key of game data."""

import glob
from fnmatch import fnmatchcase
from os.path import commonprefix

import numpy as np
from msgspec.structs import replace

from ...keep.game_data import NEVER_DROPPED
from ...keep.groups import find_members, form_groups, plain_members
from ...scene.keeps import Use
from ...scene.patterns import Matcher, Misses
from ...scene.reasons import Reason
from ...settings.fields import Values
from ...support.arrays import Array, mask
from ..names import node_data_keys
from ..results import Offer
from .forecast import Forecast
from .kept import MOST_NAMED_KEYS, materials_kept_only_by_use
from .steps import flags

NOT_ALONE = "if the game never finds, moves or hides one of them alone"
DROP_CATCHES = {
    True: "if that script does not read it",
    False: "if nothing else reads it",
    None: "if the game does not read it",
}


def group_offers(forecast: Forecast, use: Use, nodes: list[int], in_extras: list[int]) -> list[Offer]:
    """For the nodes that one pattern in code holds."""
    scene = forecast.scene
    names = [scene.graph.names[node] for node in nodes]
    pattern = use.text
    if not all(fnmatchcase(name, pattern) for name in names):  # the code changes their case, or an engine does
        prefix = commonprefix(names).rstrip("0123456789")  # noqa: RUF071  # of names
        pattern = f"{glob.escape(prefix)}*" if prefix else ""
    if not pattern or not pattern.isprintable():
        return []
    may_merge = mask(scene.graph.size, [node for node in nodes if not node_data_keys(scene, node)])
    may_merge[in_extras] = False
    may_merge &= ~Matcher(scene.graph, {}, Misses()).find_nodes("keep", scene.options.keep)
    return _grouping(forecast, {"group": (pattern,)}, may_merge)


def data_offers(forecast: Forecast, keys: list[str], nodes: list[int], is_mentioned: bool | None) -> list[Offer]:
    """For the nodes that have exactly these keys. Grouping comes first, since it loses no data."""
    scene = forecast.scene
    can_be_typed = len(keys) <= MOST_NAMED_KEYS and all(key and key.isprintable() for key in keys)
    if not can_be_typed or not NEVER_DROPPED.isdisjoint(keys):
        return []
    released = mask(scene.graph.size, nodes) & (scene.keeps.anchor != Reason.ANIMATED)
    own_extras = [scene.graph.nodes[node].get("extras") for node in nodes]
    has_own = [isinstance(extras, dict) and extras.keys() >= set(keys) for extras in own_extras]
    offers = _grouping(forecast, {"group_data": tuple(keys)}, released) if all(has_own) else []
    saved = forecast.saved_by_releasing(released, materials_kept_only_by_use(forecast))
    if saved > 0:
        offers.append(Offer(flags({"drop_data": tuple(keys)}), saved, DROP_CATCHES[is_mentioned]))
    return offers


def _grouping(forecast: Forecast, options: Values, may_merge: Array) -> list[Offer]:
    """The groups are formed as a bake would form them."""
    scene = forecast.scene
    graph = scene.graph
    in_code = scene.keeps.in_code
    members = find_members(graph, Matcher(graph, {}, Misses()), replace(scene.options, **options), in_code)
    merging = plain_members(graph, members) & may_merge & (scene.keeps.anchor == Reason.UNDER_KEPT)
    if not merging.any():
        return []
    new_groups = form_groups(graph, members, merging, []).of_node + len(scene.keeps.groups.all)
    saved = forecast.saved_by_releasing(merging, node_group=np.asarray(new_groups[forecast.node]))
    return [Offer(flags(options), saved, NOT_ALONE)] if saved > 0 else []
