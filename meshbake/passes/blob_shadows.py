"""Swaps the shadows of chosen characters and props for a soft disc on the ground below each, for `--blob-shadows`.

A caster is a matching node with all below it, one instance, or all matching meshes of one skeleton. Its rows stop
casting, and the scene gains a row for its disc, which follows it when it moves. A caster without any width keeps its
shadow, and so does a node whose instances pass through as one row.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..gltf.allowances import BlobShadows
from ..gltf.formats import VEC3, VEC4
from ..scene import transforms
from ..scene.extents import joined_bounds, largest_scales, skins_of, world_bounds
from ..scene.flags import CAST
from ..scene.geometry import Layout, Pool, single_geometry
from ..scene.motion import key_values
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..settings.units import number
from ..support.arrays import Array, distinct, group, ints, lookup, mask, members, nearest

MATERIAL = {
    "name": "blob shadow",
    "alphaMode": "BLEND",
    "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 0.45], "metallicFactor": 0},
    "extensions": {"KHR_materials_unlit": {}},
}
DISC_FLAGS = np.array([0, 0, np.nan])  # it neither casts nor receives
SIDES = 16
RING_RADII = (0.55, 0.8, 1)
RING_ALPHAS = (0.8, 0.25, 0)
RADIUS_PER_WIDTH = 0.75  # of what stands on the disc
LONGEST = 2  # times its width: outstretched arms must not make a long shadow
THINNEST = 1 / 8  # of its length: a flat cut-out counts as this wide
DEEPEST = 0.15  # of a caster's height may lie below its origin and count as under ground, as the roots of a tree do
LIFT = 0.03  # of the radius, so that the disc does not flicker against the ground
NOT_SURFACES = (Reason.COLLIDER, Reason.UNUSED)


class Casters(NamedTuple):
    rows: Array  # (N,): all rows that belong to a caster
    of_row: Array  # (N,): the caster of each
    largest_row: Array  # (C,)
    root: Array  # (C,): the topmost matching node
    low: Array  # (C, 3): its box in the world
    high: Array


def add_blob_shadows(scene: Scene) -> Scene:
    if not scene.options.blob_shadows:
        return scene
    scene = scene.allowing(BlobShadows(list(scene.options.blob_shadows), option="blob_shadows"))
    casters = _find_casters(scene)
    radii = _radii(casters)
    anchor = _nodes_to_follow(scene, casters, radii.max(axis=1))
    to_anchor = transforms.invert(lookup(scene.graph.world, anchor, transforms.IDENTITY))
    matrix = transforms.multiply(to_anchor, _world_matrices(scene, casters, radii))
    has_disc = ~transforms.is_collapsed(matrix)

    stopped = casters.rows[has_disc[casters.of_row]]
    flags = scene.draws.flags[stopped]
    flags[:, CAST] = 0
    scene = scene.with_rows(stopped, flags=flags)
    scene = _with_discs(scene, casters.largest_row[has_disc], anchor[has_disc], matrix[has_disc])

    discs = int(has_disc.sum())
    parts = len(distinct(scene.draws.part[stopped]))
    return scene.with_loss("blob_shadows", discs, f"{number(discs, 'disc')} for the shadows of {number(parts, 'part')}")


def _find_casters(scene: Scene) -> Casters:
    graph = scene.graph
    draws = scene.draws
    matched = scene.matcher.find_nodes("blob_shadows", scene.options.blob_shadows)
    is_root = matched & ~lookup(graph.below(matched), graph.parent, False)
    root = nearest(graph.parent, is_root)[draws.node]
    low, high = world_bounds(scene)
    size = high - low
    is_surface = (scene.triangles > 0) & np.isfinite(size).all(axis=1) & ~np.isin(draws.reason, NOT_SURFACES)
    is_still_instanced = graph.instanced[draws.node] & (draws.instance < 0)
    rows = np.flatnonzero((root >= 0) & is_surface & ~is_still_instanced)
    rows = rows[np.argsort(-size[rows].sum(axis=1), kind="stable")]  # the largest first

    # The meshes of one skeleton are one character, also where a pattern matches them one by one.
    first_joints = ints(skin["joints"][0] for skin in graph.document.items("skins"))
    skeleton = lookup(first_joints, skins_of(graph, root[rows]), -1)
    instance = np.where(draws.instance >= 0, draws.part, -1)[rows]
    caster, first = group(np.where(skeleton < 0, root[rows], -1), skeleton, instance)
    low, high = joined_bounds(caster, low[rows], high[rows])
    return Casters(rows, caster, rows[first], root[rows[first]], low[first], high[first])


def _radii(casters: Casters) -> Array:
    """Of each disc along x and z: (C, 2)."""
    radii = RADIUS_PER_WIDTH * (casters.high - casters.low)[:, ::2]
    across = np.maximum(radii[:, ::-1], THINNEST * radii)
    return np.asarray(np.minimum(radii, LONGEST * across))


def _world_matrices(scene: Scene, casters: Casters, radii: Array) -> Array:
    bottom = casters.low[:, 1]
    height = casters.high[:, 1] - bottom
    depth = scene.graph.world[casters.root, 1, 3] - bottom
    is_rooted = (depth > 0) & (depth < DEEPEST * height)
    ground = bottom + depth * is_rooted
    centre = (casters.low + casters.high) / 2
    centre[:, 1] = ground + LIFT * radii.min(axis=1)
    no_rotation = np.tile([0, 0, 0, 1], (len(centre), 1))
    return transforms.compose(centre, no_rotation, radii[:, [0, 0, 1]])


def _nodes_to_follow(scene: Scene, casters: Casters, radius: Array) -> Array:
    """For each disc: the matching node if clips move it, else the one that moves its largest part.

    A skeleton is followed from above, since its joints sway, unless clips carry one of them off the disc.
    """
    graph = scene.graph
    root_moves = scene.keeps.anchor[casters.root] == Reason.ANIMATED
    followed = np.where(root_moves, casters.root, scene.draws.anchor[casters.largest_row])
    travel = np.zeros(graph.size)
    for node, translations in key_values(graph, "translation").items():
        travel[node] = np.ptp(translations, axis=0).max()
    travel *= lookup(largest_scales(graph), graph.parent, 1)
    for skin, discs in members(skins_of(graph, scene.draws.node[casters.largest_row])):
        if skin < 0:
            continue
        joints = ints(graph.document.json["skins"][skin]["joints"])
        walking = joints[travel[joints] > 2 * radius[discs].max()]
        above_skeleton = nearest(graph.parent, ~mask(graph.size, joints))[joints[0]]
        followed[discs] = walking[0] if len(walking) else above_skeleton
    return followed


def _with_discs(scene: Scene, caster_rows: Array, anchor: Array, matrix: Array) -> Scene:
    """A disc starts as a copy of a row of its caster, so that it belongs to the same part and scenes."""
    size = len(scene.draws)
    draws = scene.draws.take(np.append(np.arange(size), caster_rows))
    assets = scene.assets.draft()
    material = assets.add("materials", MATERIAL)
    is_new_anchor = mask(scene.graph.size, anchor[anchor >= 0]) & (scene.keeps.anchor == Reason.NONE)
    keeps = replace(scene.keeps, anchor=np.where(is_new_anchor, Reason.UNDER_KEPT, scene.keeps.anchor))
    return replace(scene, assets=assets, draws=draws, keeps=keeps).with_rows(
        np.arange(size, len(draws)),
        [_disc()],
        geometry=scene.geometries.size,
        material=material,
        tint=1,
        anchor=anchor,
        matrix=matrix,
        flags=DISC_FLAGS,
        node_group=-1,
        reason=Reason.NONE,
        tolerance=0,
        merge_only=True,
    )


def _disc() -> Pool:
    """A disc of radius 1 that faces up: a vertex in the centre, then ring after ring."""
    angle = np.arange(SIDES) * 2 * np.pi / SIDES
    rim = np.column_stack([np.sin(angle), np.zeros(SIDES), np.cos(angle)])
    rings = [rim * radius for radius in RING_RADII]
    positions = np.concatenate([np.zeros((1, 3)), *rings], dtype=np.float32)
    colors = np.ones((len(positions), 4), np.float32)
    colors[1:, 3] = np.repeat(RING_ALPHAS, SIDES)

    inner = 1 + np.arange(SIDES)
    next_inner = np.roll(inner, -1)
    outer = inner + SIDES
    next_outer = next_inner + SIDES
    fan = np.column_stack([np.zeros_like(inner), inner, next_inner]).ravel()
    band = np.column_stack([inner, outer, next_outer, inner, next_outer, next_inner]).ravel()
    bands = [band + SIDES * ring for ring in range(len(rings) - 1)]
    indices = np.concatenate([fan, *bands]).astype(np.uint32)
    layout = Layout(3, (("COLOR_0", VEC4), ("POSITION", VEC3)))
    return single_geometry(layout, {"COLOR_0": colors, "POSITION": positions}, indices, ordered=True)
