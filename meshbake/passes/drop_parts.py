"""Leaves out details and background characters. Their nodes stay, as empties, wherever a game may rely on them."""

import re
from dataclasses import replace

import numpy as np

from ..errors import MeshbakeError
from ..gltf.allowances import DropLevels, DropNamed, DropSmall
from ..gltf.extensions import POINTER, extension
from ..gltf.schema import Json
from ..keep.game_data import LEVEL_KEY
from ..scene.extents import part_sizes, world_bounds
from ..scene.graph import Graph
from ..scene.reasons import KEEPING, Reason
from ..scene.table import Scene
from ..settings.options import LEVELS
from ..settings.units import number
from ..support.arrays import Array, distinct, lookup, mask, nearest

WEIGHTS = re.compile(r"/nodes/([0-9]+)/weights")


def drop_named(scene: Scene) -> Scene:
    if not scene.options.drop:
        return scene
    scene = scene.allowing(DropNamed(list(scene.options.drop), option="drop"))
    matched, named = np.zeros((2, scene.graph.size), bool)
    for pattern in scene.options.drop:
        found = scene.matcher.match("drop", pattern, materials=False).nodes
        (matched if any(mark in pattern for mark in "*?[") else named)[found] = True
    named[scene.matcher.nodes.exactly(scene.options.drop)] = True
    return without(scene, "drop", _with_descendants(scene, matched, named)[scene.draws.node])


def drop_above_level(scene: Scene) -> Scene:
    if scene.options.level == LEVELS[-1]:
        return scene
    higher_levels = LEVELS[LEVELS.index(scene.options.level) + 1 :]
    scene = scene.allowing(DropLevels(list(higher_levels), option="level"))
    marked = _least_levels(scene.graph) > LEVELS.index(scene.options.level)
    if not marked.any():
        return scene.with_loss("level", 0, f"no node has a higher {LEVEL_KEY}")
    return without(scene, "level", _with_descendants(scene, marked, marked)[scene.draws.node])


def drop_small(scene: Scene) -> Scene:
    if not scene.options.drop_smaller:
        return scene
    scene = scene.allowing(DropSmall(scene.options.drop_smaller, option="drop_smaller"))
    moves = scene.graph.below(scene.keeps.anchor == Reason.ANIMATED)[scene.draws.node]
    is_detail = np.isin(scene.draws.reason, (Reason.NONE, Reason.BLENDED, Reason.VOLUME)) & ~moves
    return without(
        scene, "drop_smaller", is_detail & (part_sizes(scene, *world_bounds(scene)) < scene.options.drop_smaller)
    )


def without(scene: Scene, option: str, dropped: Array) -> Scene:
    """The scene without these rows. Levels of detail stay, since another of them would show instead."""
    draws = scene.draws
    graph = scene.graph
    dropped = dropped & ~np.isin(draws.reason, (Reason.LOD, Reason.UNUSED))
    parts = len(distinct(draws.part[dropped]))
    triangles = int(scene.triangles[dropped].sum())
    rest = draws.take(np.flatnonzero(~dropped))
    emptied = mask(graph.size, draws.node[dropped & graph.document.primitives.morphed[draws.primitive]])
    assets = scene.assets.draft(animations=[_unhooked(clip, emptied) for clip in scene.assets.items("animations")])
    text = f"{number(parts, 'part')} with {number(triangles, 'triangle')} left out"
    return replace(scene, assets=assets, draws=rest).with_loss(option, parts, text)


def _unhooked(clip: Json, emptied: Array) -> Json:
    """A node without a mesh has no weights to drive. The channel stays without a target, so the clip is never empty."""

    def is_idle(target: Json) -> bool:
        if found := WEIGHTS.match(extension(target, POINTER).get("pointer", "")):
            return bool(emptied[int(found[1])])
        return target["path"] == "weights" and "node" in target and bool(emptied[target["node"]])

    channels = [
        each | {"target": {"path": "weights"}} if is_idle(each["target"]) else each for each in clip["channels"]
    ]
    return clip | {"channels": channels}


def _with_descendants(scene: Scene, matched: Array, named: Array) -> Array:
    """A kept node shields itself and all below it, unless it is `named`."""
    parent = scene.graph.parent
    own = scene.keeps.own_mesh
    is_kept = np.isin(own, KEEPING)
    in_tree = own == Reason.KEPT_TREE
    chosen = named | (matched & ~is_kept)
    shields = is_kept & ~(in_tree & lookup(in_tree, parent, False))
    return lookup(chosen, nearest(parent, chosen | shields), False)


def _least_levels(graph: Graph) -> Array:
    least = np.zeros(graph.size, np.int64)
    for node, level in graph.marks(LEVEL_KEY).items():
        if level not in LEVELS:
            raise MeshbakeError(
                f"nodes[{node}].extras.{LEVEL_KEY}: is {level!r:.40}. Write one of {', '.join(LEVELS)}."
            )
        least[node] = LEVELS.index(level)
    return least
