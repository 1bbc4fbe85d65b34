"""Thins grass and pebbles evenly, down to the share that `--thin` gives.

Only what `--scatter` or a node's extras mark is thinned, piece by piece. Each piece has a fixed rank, so a smaller
share is a subset of a larger one. Kept nodes stay, as do the instances that carry data of their own.
"""

import numpy as np

from ..gltf.allowances import ThinScatter
from ..keep.game_data import SCATTER_KEY
from ..scene.extents import joined_bounds, world_bounds
from ..scene.reasons import KEEPING, Reason
from ..scene.table import Scene
from ..support.arrays import Array, group, inverse, lookup, mask, morton_codes, nearest, with_ancestors
from .drop_parts import drop_rows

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
    rank = _ranks(scene, rows, piece[rows])
    return drop_rows(scene, "thin", mask(len(draws), rows[rank >= options.thin]))


def _ranks(scene: Scene, rows: Array, piece: Array) -> Array:
    """For each of these rows a number below 1, equal within a piece and spread evenly among neighbours."""
    pieces = group(piece, scene.draws.instance[rows])
    low, high = world_bounds(scene)
    low, high = joined_bounds(pieces.ids, low[rows], high[rows])
    along_curve = inverse(np.argsort(morton_codes((low + high)[pieces.first]), kind="stable"))
    rank = (along_curve * GOLDEN + GOLDEN / 100) % 1
    return np.asarray(rank[pieces.ids])


def _pieces(scene: Scene, marked: Array) -> Array:
    """For each node, the root of the piece of scatter that it belongs to, or -1."""
    graph = scene.graph
    parent = graph.parent
    is_scatter = graph.below(marked)
    children = np.bincount(parent[parent >= 0], minlength=graph.size)
    is_field = is_scatter & (children >= FEWEST_IN_A_FIELD)
    is_kept = np.isin(scene.keeps.own_mesh, KEEPING)
    in_piece = is_scatter & ~with_ancestors(parent, is_field | is_kept)
    is_root = in_piece & ~lookup(in_piece, parent, False)
    return np.where(in_piece, nearest(parent, is_root), -1)
