"""Swaps the shadows of chosen characters and props for a soft disc on the ground below each."""

from dataclasses import replace

import numpy as np

from ..gltf.allowances import BlobShadows
from ..gltf.formats import VEC3, VEC4
from ..scene import transforms
from ..scene.extents import joined_bounds, largest_scales, skins_of, world_bounds
from ..scene.flags import CAST
from ..scene.geometry import Layout, Pool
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
# The radius and the alpha of each.
SIDES = 16
RINGS = ((0.55, 0.8), (0.8, 0.25), (1, 0))
REACH = 0.75  # the radius, as a share of the width of what stands on the disc
LONGEST = 2  # times its width: outstretched arms must not make a long shadow
DEEPEST = 0.15  # of its height
LIFT = 0.03  # of the radius, so that the disc does not flicker against the ground


def add_blob_shadows(scene: Scene) -> Scene:
    if not scene.options.blob_shadows:
        return scene
    scene = scene.allowing(BlobShadows(list(scene.options.blob_shadows), option="blob_shadows"))
    graph = scene.graph
    draws = scene.draws
    matched = scene.matcher.find_nodes("blob_shadows", scene.options.blob_shadows)
    top = nearest(graph.parent, matched & ~lookup(graph.below(matched), graph.parent, False))[draws.node]
    low, high = world_bounds(scene)
    is_surface = (scene.triangles > 0) & np.isfinite(high - low).all(axis=1) & (draws.reason != Reason.INSTANCE_DATA)
    rows = np.flatnonzero((top >= 0) & is_surface & ~np.isin(draws.reason, (Reason.COLLIDER, Reason.UNUSED)))
    rows = rows[np.argsort(-(high - low)[rows].sum(axis=1), kind="stable")]  # the largest part leads each caster
    # The meshes of one skeleton are one character, also where a pattern matches them one by one.
    first_joint = lookup(
        ints(skin["joints"][0] for skin in graph.document.items("skins")), skins_of(graph, top[rows]), -1
    )
    caster, first = group(np.where(first_joint < 0, top[rows], -1), first_joint, draws.instance[rows])
    low, high = (end[first] for end in joined_bounds(caster, low[rows], high[rows]))
    lead = rows[first]
    width = REACH * (high - low)[:, ::2]
    x, z = np.minimum(width, LONGEST * np.maximum(width[:, ::-1], width / 8)).T
    sunk = graph.world[top[lead], 1, 3] - low[:, 1]  # the roots of a tree reach below its origin, into the ground
    ground = low[:, 1] + sunk * ((sunk > 0) & (sunk < DEEPEST * (high - low)[:, 1]))
    place = np.column_stack([(low + high)[:, 0] / 2, ground + LIFT * np.minimum(x, z), (low + high)[:, 2] / 2])
    world = transforms.compose(place, np.tile([0, 0, 0, 1], (len(x), 1)), np.column_stack([x, x, z]))
    holder = _holders(scene, top[lead], lead, np.maximum(x, z))
    matrix = transforms.multiply(transforms.invert(lookup(graph.world, holder, transforms.IDENTITY)), world)
    fit = ~transforms.is_collapsed(matrix)

    flags = draws.flags.copy()
    assets = scene.assets.draft()
    stopped = rows[fit[caster]]
    flags[stopped, CAST] = 0
    draws = replace(draws, flags=flags).take(np.append(np.arange(len(draws)), lead[fit]))
    draws = draws.updated(
        np.arange(len(scene.draws), len(draws)),
        geometry=scene.geometries.size,
        material=assets.add("materials", MATERIAL),
        tint=1,
        anchor=holder[fit],
        matrix=matrix[fit],
        flags=np.array([0, 0, np.nan]),
        reason=Reason.NONE,
        tolerance=0,
        merge_only=True,
        needs_rebake=True,
    )
    is_new_anchor = mask(graph.size + 1, holder[fit])[:-1] & (scene.keeps.anchor == Reason.NONE)
    keeps = replace(scene.keeps, anchor=np.where(is_new_anchor, Reason.UNDER_KEPT, scene.keeps.anchor))
    scene = replace(scene, assets=assets, geometries=scene.geometries.plus([_disc()]), draws=draws, keeps=keeps)
    text = f"{number(int(fit.sum()), 'disc')} for the shadows of {number(len(distinct(draws.part[stopped])), 'part')}"
    return scene.with_loss("blob_shadows", int(fit.sum()), text)


def _holders(scene: Scene, top: Array, lead: Array, radius: Array) -> Array:
    """The node that each disc follows: the chosen one if clips move it, else the one that moves its largest part.

    A skeleton is followed from above, since its joints sway, unless clips carry one of them off the disc.
    """
    graph = scene.graph
    holder = np.where(scene.keeps.anchor[top] == Reason.ANIMATED, top, scene.draws.anchor[lead])
    travel = np.zeros(graph.size)
    for node, places in key_values(graph, "translation").items():
        travel[node] = np.ptp(places, axis=0).max()
    travel *= lookup(largest_scales(graph), graph.parent, 1)
    for skin, some in members(skins_of(graph, scene.draws.node[lead])):
        if skin >= 0:
            joints = ints(graph.document.json["skins"][skin]["joints"])
            walking = joints[travel[joints] > 2 * radius[some].max()]
            holder[some] = walking[0] if len(walking) else nearest(graph.parent, ~mask(graph.size, joints))[joints[0]]
    return holder


def _disc() -> Pool:
    """Of radius 1, facing up."""
    angle = np.arange(SIDES) * 2 * np.pi / SIDES
    (radius, alpha) = np.transpose(RINGS)
    rim = np.column_stack([np.sin(angle), 0 * angle, np.cos(angle)])
    positions = np.concatenate([np.zeros((1, 3)), *(rim * each for each in radius)], dtype=np.float32)
    colors = np.ones((len(positions), 4), np.float32)
    colors[1:, 3] = np.repeat(alpha, SIDES)
    here = 1 + np.arange(SIDES)
    beside = 1 + np.arange(1, SIDES + 1) % SIDES
    bands = np.column_stack([here, here + SIDES, beside + SIDES, here, beside + SIDES, beside]).ravel()
    fan = np.column_stack([0 * here, here, beside]).ravel()
    indices = np.concatenate([fan, *(bands + SIDES * ring for ring in range(len(RINGS) - 1))]).astype(np.uint32)
    layout = Layout(3, (("COLOR_0", VEC4), ("POSITION", VEC3)))
    attributes = {"COLOR_0": colors, "POSITION": positions}
    return Pool(layout, attributes, ints([len(positions)]), indices, ints([len(indices)]), ordered=True)
