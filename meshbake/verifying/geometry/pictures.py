"""Compares each lossy image with its source over all the triangles that sample it.

A codec may be far off at any one texel of fine detail, so a single sample must allow much. Over many it is not.
"""

import numpy as np

from ...support.arrays import Array, distinct, group, members
from ..look.image_comparison import PATCH_RADIUS, spread_spots
from ..look.shader_inputs import TITLES, multiplier, slot_textures, slot_uvs
from ..look.texels import Texels, View
from ..numbers import finite, max_difference
from ..reading.compared_file import BAKED, SOURCE
from ..reading.corners import Corners
from ..verdict import Difference
from .comparer import Comparer

MOST_TRIANGLES = 2**16
SAMPLES = 4096  # of one image
FEWEST_TEXELS = 512  # with fewer, a codec's errors do not even out
LOST_SHARE = 0.6  # of an image's variation: with a larger error it is another picture
LEAST_ERROR = 5 / 255  # less than this tells nothing
# Of the allowed error, for the median. A few simplified triangles may be paired across a seam, and are then far off.
WIDESPREAD = 0.25
LUMA = np.array([[0.299], [0.587], [0.114]])  # codecs keep this at each texel, and colour only for a patch


def changed_pictures(comparer: Comparer, source_ids: Array, baked_ids: Array) -> list[Difference]:
    """For paired elements."""
    texels = comparer.texels
    rules = comparer.rules
    if not (len(source_ids) and rules.recorded and rules.allowed.rewrites_images):
        return []
    step = len(source_ids) // MOST_TRIANGLES + 1
    source = comparer.corners(SOURCE, source_ids[::step])
    baked = comparer.corners(BAKED, baked_ids[::step])
    if source.per_element != 3:
        return []
    baked = _lined_up(source, baked)
    found = []
    for slot in source.file.surfaces.slots:
        before = slot_textures(source, slot)
        after = slot_textures(baked, slot)
        is_encoded_anew = (before >= 0) & (before != after) & texels.lossy[after]
        has_its_factor = max_difference(multiplier(source, slot), multiplier(baked, slot)) <= rules.tolerances.factor
        rows = np.flatnonzero(is_encoded_anew & has_its_factor & texels.decodable[before] & texels.decodable[after])
        for _, places in members(group(before[rows], after[rows]).ids):
            alike = rows[places][:: len(places) // SAMPLES + 1]
            if _is_other_picture(source.pick(alike), baked.pick(alike), slot, texels, rules.allowed.texture_size):
                node = int(source.node[alike[0]])
                what = f"picture of {TITLES.get(slot, slot)}"
                found.append(Difference(f"{source.file.describe(node)}: the {what} differs or has moved", what, node))
    return found


def _lined_up(source: Corners, baked: Corners) -> Corners:
    """The baked triangles, each starting from the corner that its source starts from."""
    every = np.arange(len(baked))
    distances = [max_difference(source.position, baked.pick(every, turn).position) for turn in range(3)]
    return baked.turned(np.argmin(distances, axis=0))


def _is_other_picture(source: Corners, baked: Corners, slot: str, texels: Texels, longest: int) -> bool:
    spots = spread_spots(SAMPLES // len(source) + 1)
    before = slot_textures(source, slot)
    after = slot_textures(baked, slot)
    uv_before = spots @ slot_uvs(source, slot)
    uv_after = spots @ slot_uvs(baked, slot)
    size = texels.size(before[0], longest)
    is_packed = bool((size != texels.size(after[0])).any())
    patch = View(radius=PATCH_RADIUS, mirrors=not is_packed)

    # Each texel counts once. Codecs discard the colour of clear ones.
    is_opaque = texels.sample(before, uv_before, False, (0, 0), patch._replace(longest=longest))[..., 3] > 0.999
    texel = np.floor(finite(uv_before[is_opaque]) % 1 * size).astype(int) @ (1, size[0])
    if len(distinct(texel)) < FEWEST_TEXELS:
        return False
    counted = group(texel).first

    def colours(texture: Array, uv: Array, view: View) -> Array:
        return np.asarray(texels.sample(texture, uv, False, (0, 0), view)[is_opaque][counted, :3])

    for view, channels in ((View(), LUMA), (patch, np.eye(3))):
        least = colours(before, uv_before, view._replace(longest=longest)) @ channels
        greatest = colours(before, uv_before, view._replace(longest=longest, greatest=True)) @ channels
        found = colours(after, uv_after, view) @ channels
        errors = np.abs(found - found.clip(least, greatest))
        variation = np.sqrt(least.var(axis=0).mean())
        allowed = max(LOST_SHARE * variation, LEAST_ERROR)
        is_widespread = np.median(errors) > WIDESPREAD * allowed
        if is_widespread and np.sqrt(np.square(errors).mean()) > allowed:
            return True
    return False
