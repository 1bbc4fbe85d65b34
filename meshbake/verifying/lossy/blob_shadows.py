"""Finds the discs that `--blob-shadows` adds: level, black, half clear, and under a node that was chosen."""

import numpy as np

from ...support.arrays import Array, group, ints, lookup, mask
from ..geometry.box_tree import BoxTree
from ..look.attributes import largest
from ..look.texture_slots import multiplier
from ..reading.compared_file import Elements, chunks
from ..reading.corners import Corners
from ..reading.flags import CAST
from ..reading.materials import BASE
from ..reading.parts import Parts, joined_boxes

MOST_ALPHA = 0.46
BLACK = 1 / 255
REACH = 1.0  # beyond a caster's box, as a share of its width
LIFT = 0.1  # the same, above it


def find_discs(parts: Parts, tops: Array, baked: Elements, slack: float) -> tuple[Array, Array]:
    """Masks: the baked triangles that can be of a disc, and the source draws that have one in place of a shadow."""
    chosen = np.flatnonzero(tops >= 0)
    caster = _casters(parts, tops[chosen], chosen)
    low, high = joined_boxes(caster, parts.boxes[:, chosen])
    width = (high - low)[:, ::2].max(1, keepdims=True)
    tree = BoxTree(low - width * [REACH, 0, REACH] - slack, high + width * [REACH, LIFT, REACH] + slack)

    side = baked.file
    ids = np.flatnonzero((side.surfaces.blended[side.surface] & (side.flags[:, CAST] == 0))[baked.draw])
    is_disc = np.zeros(len(baked), bool)
    has_disc = np.zeros(len(low), bool)
    for some in chunks(len(ids)):
        corners = Corners(baked, side.tree.rest, ids[some])
        rows = np.flatnonzero(_looks_like_a_disc(corners, slack))
        # With its ends swapped, a box meets only those that hold all of it.
        for row, box in tree.meeting(corners.position[rows].max(1), corners.position[rows].min(1)):
            is_disc[ids[some][rows[row]]] = True
            has_disc[box] = True
    return is_disc, mask(len(tops), chosen[has_disc[caster]])


def _casters(parts: Parts, top: Array, chosen: Array) -> Array:
    """Each instance is one, and so are all meshes of one skeleton."""
    side = parts.file
    first_joints = ints(skin["joints"][0] for skin in side.document.items("skins"))
    skin = ints(node.get("skin", -1) for node in side.document.items("nodes"))[top]
    skeleton = lookup(first_joints, skin, -1)
    instance = np.where(side.draws.instance[chosen] > 0, parts.of_draw[chosen], -1)
    return group(np.where(skeleton < 0, top, -1), skeleton, instance).ids


def _looks_like_a_disc(corners: Corners, slack: float) -> Array:
    colour = multiplier(corners, BASE)
    is_level = np.ptp(corners.position[..., 1], axis=1) <= 2 * slack
    return np.asarray(is_level & (largest(colour[..., :3]) <= BLACK) & (largest(colour[..., 3:]) <= MOST_ALPHA))
