"""Which vertex layouts can share a merged mesh, and the layout that they then have."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..gltf.formats import FLOAT, UBYTE, USHORT, VEC3, VEC4, Format
from ..scene.cost import CostModel
from ..scene.geometry import Layout
from ..scene.table import Draws, Scene
from ..settings.engines import Engine
from ..support.arrays import Array, Interned, group, intern, ints, lookup, members, totals

TRANSFORMED = {"POSITION": VEC3, "NORMAL": VEC3, "TANGENT": VEC4}  # these are floats once a matrix is baked in
# A shader reads these values where the attribute is missing, so padding with them changes nothing.
PADDING = {"TEXCOORD": 0.0, "COLOR": 1.0}
PART_ID = "_PART_ID"
PART_ID_FORMAT = Format(FLOAT, "SCALAR")
SWATCH = Format(USHORT, "VEC2", True)  # the UV of a place in a palette
CORNER_VERTICES = 8  # that a rigged batch gains: the corners of the box that holds its every pose


@dataclass
class _Cluster:
    """Sets of rows that are padded to one layout."""

    layout: Layout
    vertices: int
    sets: list[int]


def padding(name: str) -> float | None:
    """The value that stands in for this attribute where a mesh lacks it, or None if none can."""
    semantic, _, _ = name.partition("_")
    return PADDING.get(semantic)


def row_layouts(scene: Scene, draws: Draws) -> Interned[Layout]:
    """What each row's vertices turn into when they are baked."""
    source = scene.geometries.layout[draws.geometry]
    tint_channels = np.where(draws.tint[:, 3] != 1, 4, 3 * draws.tinted)
    joints = lookup(ints(len(rig.joints) + 1 for rig in scene.rigs), draws.rig, 0)
    joint_type = np.where(joints > 256, USHORT, UBYTE * (joints > 0))

    def baked(row: int) -> Layout:
        layout = scene.geometries.layouts[source[row]]
        return _baked_layout(layout, int(tint_channels[row]), int(draws.palette_uv_set[row]), int(joint_type[row]))

    alike = group(source, tint_channels, draws.palette_uv_set, joint_type)
    layouts = intern(baked(row) for row in alike.first.tolist())
    return Interned(layouts.ids[alike.ids], layouts.values)


def _baked_layout(layout: Layout, tint_channels: int, palette_uv_set: int, joint_type: int) -> Layout:
    """`tint_channels` and `joint_type` are 0, and `palette_uv_set` is -1, where the row has no such thing."""
    formats = layout.formats
    changed = {name: form for name, form in TRANSFORMED.items() if name in formats}
    if tint_channels:
        color = Format(USHORT, f"VEC{tint_channels}", True)  # in 8 bits, linear colour shows bands
        changed["COLOR_0"] = _format_for_both(formats.get("COLOR_0", color), color)
    for number in range(layout.uv_sets, palette_uv_set + 1):
        changed[f"TEXCOORD_{number}"] = SWATCH
    if joint_type:
        changed["JOINTS_0"] = Format(joint_type, "VEC4")
        changed["WEIGHTS_0"] = Format(UBYTE, "VEC4", True)
    return layout.with_formats(changed)


def compatibility_ids(layouts: list[Layout], engine: Engine) -> Array:
    """Equal for layouts that padding can unite. A missing normal or tangent changes the shading, so is never padded."""

    def must_be_equal(layout: Layout) -> Hashable:
        blends = engine.rgba_blends and layout.formats.get("COLOR_0", VEC3).type == "VEC4"
        unpadded = tuple((name, form) for name, form in layout.attributes if padding(name) is None)
        return layout.corners, blends, unpadded

    return intern(must_be_equal(layout) for layout in layouts).ids


def unite_layouts(
    batch: Array, layout: Array, layouts: list[Layout], vertices: Array, must_unite: Array, cost: CostModel
) -> Interned[Layout]:
    """A layout for each row. The rows of a batch share one where they must, or where padding costs less than a draw.

    The arrays have an entry for each row. The sets of rows with one layout are placed largest first.
    """
    sets = group(batch, layout)
    set_batch = batch[sets.first]
    set_vertices = totals(sets.ids, vertices).tolist()
    set_layouts = [layouts[index] for index in layout[sets.first].tolist()]
    in_mixed_batch = np.flatnonzero(np.bincount(set_batch)[set_batch] > 1)
    for _, places in members(set_batch[in_mixed_batch]):
        clusters: list[_Cluster] = []
        for index in sorted(in_mixed_batch[places].tolist(), key=lambda index: -set_vertices[index]):
            single = _Cluster(set_layouts[index], set_vertices[index], [index])
            _join_cheapest(clusters, single, must_unite[sets.first[index]], cost)
        for cluster in clusters:
            for index in cluster.sets:
                set_layouts[index] = cluster.layout
    united = intern(set_layouts)
    return Interned(united.ids[sets.ids], united.values)


def _join_cheapest(clusters: list[_Cluster], new: _Cluster, at_any_cost: bool, cost: CostModel) -> None:
    """Adds `new` to the cluster that needs the least padding for it, or else to the list."""
    cheapest = min(clusters, key=lambda cluster: _padding_bytes(cluster, new), default=None)
    if cheapest and (at_any_cost or cost.affords_for_a_draw(_padding_bytes(cheapest, new))):
        cheapest.layout = _layout_for_both(cheapest.layout, new.layout)
        cheapest.vertices += new.vertices
        cheapest.sets += new.sets
    else:
        clusters.append(new)


def _padding_bytes(one: _Cluster, other: _Cluster) -> int:
    stride = _layout_for_both(one.layout, other.layout).stride
    return sum((stride - cluster.layout.stride) * cluster.vertices for cluster in (one, other))


@cache
def _layout_for_both(one: Layout, other: Layout) -> Layout:
    formats = one.formats
    return one.with_formats({name: _format_for_both(formats.get(name, form), form) for name, form in other.attributes})


def _format_for_both(one: Format, other: Format) -> Format:
    """The narrowest format that holds the values of both."""
    wider = max(one.type, other.type)  # VEC4 sorts after VEC3
    if one._replace(type=wider) == other._replace(type=wider):
        return one._replace(type=wider)
    fits_16_bits = all(form.normalized and form.component in (UBYTE, USHORT) for form in (one, other))
    return Format(USHORT, wider, True) if fits_16_bits else Format(FLOAT, wider)
