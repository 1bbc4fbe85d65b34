"""Which vertex layouts can share a merged mesh, and the layout that they then have."""

from collections.abc import Hashable
from functools import cache

import numpy as np

from ..gltf.formats import FLOAT, UBYTE, USHORT, VEC3, VEC4, Format
from ..scene.geometry import Layout
from ..scene.table import Draws, Scene
from ..support.arrays import Array, group, intern, ints, lookup, members, totals

TRANSFORMED = {"POSITION": VEC3, "NORMAL": VEC3, "TANGENT": VEC4}
# A shader reads these values where the attribute is missing, so padding with them changes nothing.
PADDING = {"TEXCOORD": 0.0, "COLOR": 1.0}
UNTINTED, TINTED, TINTED_ALPHA = range(3)
PART_ID = "_PART_ID"
PART_ID_FORMAT = Format(FLOAT, "SCALAR")
SWATCH = Format(USHORT, "VEC2", True)
CORNER_VERTICES = 8  # that a rigged batch gains: the corners of the box that holds its every pose


def padding(name: str) -> float | None:
    return PADDING.get(name.partition("_")[0])


def row_layouts(scene: Scene, draws: Draws) -> tuple[Array, list[Layout]]:
    """What each row's vertices turn into when they are baked: an id for each row, and the layouts."""
    tint = np.where(draws.tint[:, 3] != 1, TINTED_ALPHA, TINTED * draws.tinted)
    joints = lookup(ints(len(rig.joints) + 1 for rig in scene.rigs), draws.rig, 0)
    joint_type = np.where(joints > 256, USHORT, UBYTE * (joints > 0))
    columns = scene.geometries.layout[draws.geometry], tint, draws.palette_uv_set, joint_type
    kinds, first = group(*columns)
    rows = zip(*(column[first].tolist() for column in columns), strict=True)
    ids, layouts = intern(_baked_layout(scene.geometries.layouts[source], *more) for source, *more in rows)
    return ids[kinds], layouts


def _baked_layout(layout: Layout, tint: int, palette_set: int, joint_type: int) -> Layout:
    formats = layout.formats
    changed = {name: form for name, form in TRANSFORMED.items() if name in formats}
    if tint != UNTINTED:
        color = Format(USHORT, "VEC4" if tint == TINTED_ALPHA else "VEC3", True)  # 8 bits of linear colour band
        changed["COLOR_0"] = _holding_both(formats.get("COLOR_0", color), color)
    changed |= {f"TEXCOORD_{number}": SWATCH for number in range(layout.uv_sets, palette_set + 1)}
    if joint_type:
        changed |= {"JOINTS_0": Format(joint_type, "VEC4"), "WEIGHTS_0": Format(UBYTE, "VEC4", True)}
    return layout.with_formats(changed)


def family(layout: Layout, rgba_blends: bool) -> Hashable:
    """Equal for layouts that padding can unite. A missing normal or tangent changes the shading, so is never padded."""
    has_alpha = rgba_blends and layout.formats.get("COLOR_0", VEC3).type == "VEC4"
    return layout.corners, has_alpha, tuple(pair for pair in layout.attributes if padding(pair[0]) is None)


def unite(
    bucket: Array, layout: Array, vertices: Array, layouts: list[Layout], draw_cost: Array
) -> tuple[Array, list[Layout]]:
    """A layout for each row. Rows of a bucket share one where the padding costs less than their draw."""
    cell, first = group(bucket, layout)
    united = [layouts[index] for index in layout[first].tolist()]
    sizes = totals(cell, vertices)
    mixed = np.flatnonzero(np.bincount(bucket[first])[bucket[first]] > 1)
    for _, places in members(bucket[first[mixed]]):
        clusters: list[list[int]] = []
        for new in sorted(mixed[places].tolist(), key=lambda index: -sizes[index]):
            costs = [_padding_bytes(united[c[0]], sizes[c].sum(), united[new], sizes[new]) for c in clusters]
            if not costs or min(costs) > draw_cost[first[new]]:
                clusters.append([new])
                continue
            cluster = clusters[int(np.argmin(costs))]
            cluster.append(new)
            shared = _union(united[cluster[0]], united[new])
            for index in cluster:
                united[index] = shared
    ids, distinct = intern(united)
    return ids[cell], distinct


def _padding_bytes(one: Layout, vertices: int, other: Layout, other_vertices: int) -> int:
    stride = _union(one, other).stride
    return (stride - one.stride) * vertices + (stride - other.stride) * other_vertices


@cache
def _union(one: Layout, other: Layout) -> Layout:
    formats = one.formats
    return one.with_formats({name: _holding_both(formats.get(name, form), form) for name, form in other.attributes})


def _holding_both(one: Format, other: Format) -> Format:
    kind = max(one.type, other.type)
    if one._replace(type=kind) == other._replace(type=kind):
        return one._replace(type=kind)
    fits_16_bits = all(form.normalized and form.component in (UBYTE, USHORT) for form in (one, other))
    return Format(USHORT, kind, True) if fits_16_bits else Format(FLOAT, kind)
