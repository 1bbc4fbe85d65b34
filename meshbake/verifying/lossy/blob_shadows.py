"""Finds the discs that stand in for shadows: level, black, half clear, and under a node that was chosen."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Array, group, ints, lookup, mask
from ..geometry.box_tree import BoxTree
from ..look.shader_inputs import multiplier
from ..numbers import largest
from ..reading.corners import Corners
from ..reading.elements import Elements, chunks
from ..reading.flags import CAST
from ..reading.materials import BASE
from ..reading.parts import SourceParts, joined_boxes

MOST_ALPHA = 0.46  # a disc is a little clearer than this at its darkest
BLACK = 1 / 255
REACH = 1.0  # beyond a caster's box, as a share of its width
LIFT = 0.1  # the same, above it


class Discs(NamedTuple):
    triangles: Array  # marks the baked triangles that can be of a disc
    casters: Array  # marks the source draws that have one in place of a shadow


def find_discs(parts: SourceParts, caster_nodes: Array, baked: Elements, tolerance: float) -> Discs:
    """`caster_nodes` has, for each draw of the source, the node whose shadow it is part of, or -1."""
    draws = np.flatnonzero(caster_nodes >= 0)
    is_disc = np.zeros(len(baked), bool)
    if not len(draws):
        return Discs(is_disc, np.zeros(len(caster_nodes), bool))
    caster = _casters(parts, caster_nodes[draws], draws)
    low, high = joined_boxes(caster, parts.boxes[:, draws])
    width = (high - low)[:, ::2].max(1, keepdims=True)
    places = BoxTree(low - width * [REACH, 0, REACH] - tolerance, high + width * [REACH, LIFT, REACH] + tolerance)

    file = baked.file
    may_be_disc = file.surfaces.blended[file.surface] & (file.flags[:, CAST] == 0)
    candidates = np.flatnonzero(may_be_disc[baked.draw])
    has_disc = np.zeros(len(low), bool)
    for chunk in chunks(len(candidates)):
        ids = candidates[chunk]
        corners = Corners(baked, file.rest, ids)
        rows = np.flatnonzero(_looks_like_a_disc(corners, tolerance))
        for query, box in places.enclosing(corners.position[rows]):
            is_disc[ids[rows[query]]] = True
            has_disc[box] = True
    return Discs(is_disc, mask(len(caster_nodes), draws[has_disc[caster]]))


def _casters(parts: SourceParts, node: Array, draws: Array) -> Array:
    """Numbers what gets one disc: each instance does, and so do all meshes of one skeleton."""
    document = parts.file.document
    first_joints = ints(skin["joints"][0] for skin in document.items("skins"))
    skin = ints(item.get("skin", -1) for item in document.items("nodes"))[node]
    skeleton = lookup(first_joints, skin, -1)
    instance = np.where(parts.file.draws.instance[draws] > 0, parts.of_draw[draws], -1)
    return group(np.where(skeleton < 0, node, -1), skeleton, instance).ids


def _looks_like_a_disc(corners: Corners, tolerance: float) -> Array:
    colour = multiplier(corners, BASE)
    is_level = np.ptp(corners.position[..., 1], axis=1) <= 2 * tolerance
    return np.asarray(is_level & (largest(colour[..., :3]) <= BLACK) & (largest(colour[..., 3:]) <= MOST_ALPHA))
