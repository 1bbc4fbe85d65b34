"""Whether the surfaces in an atlas keep their look in its small mip levels, where tiles mix with their neighbours.

Every atlas bleeds in the end. That shows only while a surface still covers many pixels, as a floor of many tiles does.
"""

from itertools import count

import numpy as np

from ...support.arrays import Array, members
from ..geometry.comparer import BAKED, SOURCE, Comparer
from ..reading.compared_file import chunks
from ..reading.corners import Corners
from ..verdict import Difference
from .attributes import largest, max_difference
from .filters import FIRST_SMALL_LEVEL
from .texture_slots import TITLES, Images, slot_uvs, spread_spots

# A bake allows itself 64 pixels and 12/255. Both sides only sample, so these leave room.
VISIBLE = 24 / 255
MOST_CHANGED = 256  # pixels of one material, seen face-on
LEAST_SHARE = 0.02  # of the samples
SAMPLES = 512
THINNEST = 1 / 16  # of its length: a thinner triangle is a sliver, which no camera sees whole


def bleeding(comparer: Comparer, source: Array, baked: Array) -> list[Difference]:
    """Of paired triangles."""
    ours, theirs = comparer.elements
    if not comparer.rules.recorded or ours.corners != 3:
        return []
    found = []
    surface = ours.file.surface[ours.draw[source]]
    new_surface = theirs.file.surface[theirs.draw[baked]]
    for name, slot in ours.file.surfaces.slots.items():
        size = comparer.texels.size(slot.texture, comparer.rules.allowed.texture_size)
        after = theirs.file.surfaces.slot(name).texture
        is_new = comparer.texels.mipmapped[after] & ~np.isin(after, slot.texture)
        rows = np.flatnonzero((slot.texture >= 0)[surface] & is_new[new_surface])
        rows = rows[(size[surface[rows]] != comparer.texels.size(after)[new_surface[rows]]).any(1)]
        for number, some in members(surface[rows]):
            found += _of_surface(comparer, name, source[rows[some]], baked[rows[some]], int(size[number].prod()))
    return found


def _of_surface(comparer: Comparer, slot: str, source: Array, baked: Array, texels: int) -> list[Difference]:
    areas = (_uv_areas(comparer.corners(SOURCE, source[part]), slot) for part in chunks(len(source)))
    running = np.cumsum(np.concatenate(list(areas)) * texels)
    if running[-1] / 4**FIRST_SMALL_LEVEL <= MOST_CHANGED:
        return []
    picked = np.searchsorted(running, (np.arange(SAMPLES) + 0.5) / SAMPLES * running[-1])
    ours = comparer.corners(SOURCE, source[picked])
    theirs = comparer.corners(BAKED, baked[picked])
    rows = np.arange(SAMPLES)
    turns = np.argmin([max_difference(ours.position, theirs.pick(rows, turn).position) for turn in range(3)], axis=0)
    spots = spread_spots(SAMPLES)[:, None]
    lined_up = [
        (Images(ours.pick(some), theirs.pick(some, turn), slot, comparer.rules, comparer.texels), spots[some])
        for turn, some in members(turns)
    ]
    for level in count(FIRST_SMALL_LEVEL):
        if (pixels := running[-1] / 4**level) <= MOST_CHANGED:
            break
        errors = np.concatenate([largest(np.abs(images.errors_at(level, own))) for images, own in lined_up])
        share = float(np.mean(errors > VISIBLE))
        if share > LEAST_SHARE and share * pixels > MOST_CHANGED:
            node = int(ours.node[0])
            what = f"{TITLES.get(slot, slot)} at a distance"
            text = f"{what} differs in {share * pixels:,.0f} pixels, since mip level {level} of its atlas bleeds"
            return [Difference(f"{ours.file.describe(node)}: {text}", what, node, float(errors.max()))]
    return []


def _uv_areas(corners: Corners, slot: str) -> Array:
    """Seen face-on, a triangle covers at least as many pixels as texels of the level that it samples."""
    uv = slot_uvs(corners, slot)
    edges = corners.position - np.roll(corners.position, 1, axis=1)
    double_area = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1)
    is_wide = double_area > THINNEST * np.square(edges).sum(2).max(1)
    return np.asarray(np.nan_to_num(np.abs(np.linalg.det(uv[:, 1:] - uv[:, :1])) / 2, posinf=0) * is_wide)
