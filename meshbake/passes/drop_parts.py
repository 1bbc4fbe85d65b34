"""Leaves out details and background characters: by name, by quality level, or by size.

Their rows go, but their nodes stay as empties wherever a game may rely on them. A kept node is dropped only when it is
named exactly or marked itself, and a level of detail never is, since another of them would show instead.
"""

from dataclasses import replace

import numpy as np

from ..errors import MeshbakeError
from ..gltf.allowances import DropLevels, DropNamed, DropSmall
from ..gltf.extensions import POINTER, WEIGHTS_POINTER, extension
from ..gltf.schema import Json
from ..keep.game_data import LEVEL_KEY
from ..scene.extents import part_sizes, world_bounds
from ..scene.graph import Graph
from ..scene.reasons import KEEPING, Reason
from ..scene.table import Scene
from ..settings.options import LEVELS
from ..settings.units import number
from ..support.arrays import Array, distinct, lookup, mask, nearest

GLOB_CHARACTERS = frozenset("*?[")


def drop_named(scene: Scene) -> Scene:
    patterns = scene.options.drop
    if not patterns:
        return scene
    scene = scene.allowing(DropNamed(list(patterns), option="drop"))
    matched = np.zeros(scene.graph.size, bool)
    named = mask(scene.graph.size, scene.matcher.nodes.exactly(patterns))
    for pattern in patterns:
        nodes = scene.matcher.match("drop", pattern, materials=False).nodes
        matched[nodes] = True
        if GLOB_CHARACTERS.isdisjoint(pattern):
            named[nodes] = True
    return drop_rows(scene, "drop", _rows_below(scene, matched, named))


def drop_above_level(scene: Scene) -> Scene:
    level = LEVELS.index(scene.options.level)
    higher_levels = LEVELS[level + 1 :]
    if not higher_levels:
        return scene
    scene = scene.allowing(DropLevels(list(higher_levels), option="level"))
    marked = _lowest_levels(scene.graph) > level
    if not marked.any():
        return scene.with_loss("level", 0, f"no node has a higher {LEVEL_KEY}")
    return drop_rows(scene, "level", _rows_below(scene, marked, named=marked))


def drop_small(scene: Scene) -> Scene:
    smallest = scene.options.drop_smaller
    if not smallest:
        return scene
    scene = scene.allowing(DropSmall(smallest, option="drop_smaller"))
    moves = scene.graph.below(scene.keeps.anchor == Reason.ANIMATED)[scene.draws.node]
    is_scenery = np.isin(scene.draws.reason, (Reason.NONE, Reason.BLENDED, Reason.VOLUME)) & ~moves
    is_scenery &= scene.draws.node_group < 0
    low, high = world_bounds(scene)
    return drop_rows(scene, "drop_smaller", is_scenery & (part_sizes(scene, low, high) < smallest))


def drop_rows(scene: Scene, option: str, dropped: Array) -> Scene:
    """The scene without the rows of this mask, and with a note of what the option took."""
    draws = scene.draws
    dropped = dropped & ~np.isin(draws.reason, (Reason.LOD, Reason.UNUSED))
    parts = len(distinct(draws.part[dropped]))
    triangles = int(scene.triangles[dropped].sum())
    text = f"{number(parts, 'part')} with {number(triangles, 'triangle')} left out"

    is_morphed = scene.graph.document.primitives.morphed[draws.primitive]
    lost_morphs = mask(scene.graph.size, draws.node[dropped & is_morphed])
    clips = [_without_idle_targets(clip, lost_morphs) for clip in scene.assets.items("animations")]
    remaining = draws.take(np.flatnonzero(~dropped))
    return replace(scene, assets=scene.assets.draft(animations=clips), draws=remaining).with_loss(option, parts, text)


def _without_idle_targets(clip: Json, lost_morphs: Array) -> Json:
    """A node without a mesh has no weights to drive. The channel stays without a target, so the clip is never empty."""

    def retargeted(channel: Json) -> Json:
        node = _morphed_node(channel["target"])
        is_idle = node is not None and lost_morphs[node]
        return channel | {"target": {"path": "weights"}} if is_idle else channel

    return clip | {"channels": [retargeted(channel) for channel in clip["channels"]]}


def _morphed_node(target: Json) -> int | None:
    """The node whose morph weights a channel drives, if it does."""
    if found := WEIGHTS_POINTER.match(extension(target, POINTER).get("pointer", "")):
        return int(found["node"])
    return target.get("node") if target["path"] == "weights" else None


def _rows_below(scene: Scene, matched: Array, named: Array) -> Array:
    """The rows at or below the matched nodes. A kept node shields itself and all below it, unless it is `named`."""
    parent = scene.graph.parent
    is_kept = np.isin(scene.keeps.own_mesh, KEEPING)
    in_kept_tree = scene.keeps.own_mesh == Reason.KEPT_TREE
    is_kept_by_parent = in_kept_tree & lookup(in_kept_tree, parent, False)
    shields = is_kept & ~is_kept_by_parent
    chosen = named | (matched & ~is_kept)
    deciding_node = nearest(parent, chosen | shields)
    return lookup(chosen, deciding_node[scene.draws.node], False)


def _lowest_levels(graph: Graph) -> Array:
    """For each node, the number of the lowest quality level that shows it."""
    lowest = np.zeros(graph.size, np.int64)
    for node, level in graph.marks(LEVEL_KEY).items():
        if level not in LEVELS:
            choices = ", ".join(LEVELS)
            raise MeshbakeError(f"nodes[{node}].extras.{LEVEL_KEY}: is {level!r:.40}. Write one of {choices}.")
        lowest[node] = LEVELS.index(level)
    return lowest
