"""Which vertex layouts can share a merged mesh, and the layout that they then have."""

from collections.abc import Hashable
from functools import cache

import numpy as np

from ..arrays import Array, group, intern, members, totals
from ..gltf.formats import FLOAT, UBYTE, USHORT, VEC3, VEC4, Format
from ..scene.geometry import Layout

TRANSFORMED = {"POSITION": VEC3, "NORMAL": VEC3, "TANGENT": VEC4}
# A shader reads these values where the attribute is missing, so padding with them changes nothing.
PADDING = {"TEXCOORD": 0.0, "COLOR": 1.0}
UNTINTED, TINTED, TINTED_ALPHA = range(3)


def padding(name: str) -> float | None:
    return PADDING.get(name.partition("_")[0])


@cache
def merged_layout(layout: Layout, tint: int) -> Layout:
    """What one geometry turns into when its transform and its tint are baked in."""
    formats = layout.formats
    changed = {name: form for name, form in TRANSFORMED.items() if name in formats}
    if tint != UNTINTED:
        color = Format(USHORT, "VEC4" if tint == TINTED_ALPHA else "VEC3", True)  # 8 bits of linear colour band
        changed["COLOR_0"] = _holding_both(formats.get("COLOR_0", color), color)
    return layout.with_formats(changed)


def family(layout: Layout, rgba_blends: bool) -> Hashable:
    """Equal for layouts that padding can unite. A missing normal or tangent changes the shading, so is never padded."""
    has_alpha = rgba_blends and layout.formats.get("COLOR_0", VEC3).type == "VEC4"
    return layout.corners, has_alpha, tuple(pair for pair in layout.attributes if padding(pair[0]) is None)


def unite(
    bucket: Array, layout: Array, vertices: Array, layouts: list[Layout], draw_cost: int
) -> tuple[Array, list[Layout]]:
    """A layout for each row. Rows of a bucket share one where the padding costs less than a draw."""
    cell, first = group(bucket, layout)
    united = [layouts[index] for index in layout[first].tolist()]
    sizes = totals(cell, vertices)
    mixed = np.flatnonzero(np.bincount(bucket[first])[bucket[first]] > 1)
    for _, places in members(bucket[first[mixed]]):
        clusters: list[list[int]] = []
        for new in sorted(mixed[places].tolist(), key=lambda index: -sizes[index]):
            costs = [_padding_bytes(united[c[0]], sizes[c].sum(), united[new], sizes[new]) for c in clusters]
            if not costs or min(costs) > draw_cost:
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
