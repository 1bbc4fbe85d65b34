"""Thins grass and pebbles evenly. Each piece has a fixed rank, so a smaller share is a subset of a larger one."""

import numpy as np

from ..gltf.allowances import ThinScatter
from ..keep.game_data import SCATTER_KEY
from ..scene.extents import joined_bounds, world_bounds
from ..scene.reasons import KEEPING, Reason
from ..scene.table import Scene
from ..support.arrays import Array, group, inverse, lookup, mask, morton_codes, nearest, with_ancestors
from .drop_parts import without

GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over any run of neighbours
FEWEST_IN_A_FIELD = 8  # children. A marked node with fewer is one piece, such as a tuft of three blades


def thin_scatter(scene: Scene) -> Scene:
    graph = scene.graph
    draws = scene.draws
    options = scene.options
    if options.thin == 1 and not options.scatter:
        return scene
    marked = scene.matcher.find_nodes("scatter", options.scatter)
    marked[[node for node, value in graph.marks(SCATTER_KEY).items() if value]] = True
    if options.thin == 1:
        return scene
    scene = scene.allowing(ThinScatter(options.thin, list(options.scatter), option="thin"))
    if not marked.any():
        return scene.with_loss("thin", 0, f"nothing is marked as scatter, by --scatter or {SCATTER_KEY}")
    piece = _pieces(scene, marked)[draws.node]
    rows = np.flatnonzero((piece >= 0) & (draws.reason != Reason.INSTANCE_DATA))
    ids, first = group(piece[rows], draws.instance[rows])
    low, high = joined_bounds(ids, *(end[rows] for end in world_bounds(scene)))
    order = np.argsort(morton_codes((low + high)[first]), kind="stable")
    rank = (inverse(order) * GOLDEN + GOLDEN / 100) % 1
    return without(scene, "thin", mask(len(draws), rows[rank[ids] >= options.thin]))


def _pieces(scene: Scene, marked: Array) -> Array:
    """For each node, the top of the piece of scatter that it belongs to, or -1."""
    graph = scene.graph
    parent = scene.graph.parent
    inside = graph.below(marked)
    is_field = inside & (np.bincount(parent[parent >= 0], minlength=graph.size) >= FEWEST_IN_A_FIELD)
    is_kept = np.isin(scene.keeps.own_mesh, KEEPING)
    is_open = with_ancestors(parent, is_field | is_kept)
    is_top = inside & ~is_open & lookup(is_open | ~inside, parent, True)
    return np.where(inside & ~is_open, nearest(parent, is_top), -1)
