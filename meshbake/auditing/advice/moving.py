"""Remedies for what moves, deforms, or is switched on and off."""

from collections.abc import Iterator

import numpy as np

from ...plan.rigging import riggable_rows
from ...scene.extents import skins_of
from ...scene.motion import find_joints
from ...scene.reasons import Reason
from ...support.arrays import Array, group, lookup, mask, nearest, totals, variety
from .forecast import Forecast
from .remedy import Remedy, with_saving
from .steps import (
    RIG,
)

COMMON_ANCHOR = -2  # stands for a new node, which is neither the root nor any of the source's


def skinned(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    """Meshbake merges no skinned meshes, but a modelling tool writes one primitive for a mesh and material."""
    node = forecast.node[held]
    skin = skins_of(forecast.scene.graph, node)
    material = forecast.material[held]
    skin_vertices = totals(skin, forecast.vertices[held])[skin]
    fits_one_draw = skin_vertices <= forecast.vertex_limit

    def any_has_several(ids: Array, values: Array) -> int:
        return int((fits_one_draw & (variety(ids, values) > 1)).any())

    yield Remedy(any_has_several(group(skin, material).ids, node), "join the meshes that share a skin and a material")
    yield Remedy(any_has_several(node, material), "give each of these meshes a single material")
    yield Remedy(any_has_several(skin, node), "join the meshes of each skin, and give them a single material")


def animated(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    scene = forecast.scene
    if not scene.options.rig:
        joints = find_joints(scene)
        is_riggable = mask(len(scene.draws), riggable_rows(scene, joints))[forecast.first_row]
        rig_anchor = lookup(joints.anchor, forecast.anchor, -1)
        yield with_saving(RIG, forecast.saved(is_riggable, anchor=rig_anchor, rig=0, shared_geometry=-1))

    find = scene.graph.document.find
    could_stand_still = mask(scene.graph.size, list(find("animations.*.channels.*.target.node")))
    could_stand_still &= scene.keeps.own_mesh == Reason.NONE
    could_stand_still[list(find("skins.*.joints.*"))] = False
    yield Remedy(forecast.saved_by_releasing(could_stand_still), "remove the animation of those that need not move")


def rigged(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    all_as_one = np.zeros(forecast.material_count, np.int64)
    saved = forecast.saved(held & forecast.is_uncut, all_as_one, cast=0, receive=0, order=0)
    yield Remedy(saved, "give the moving parts one material and the same flags")


def toggled(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield Remedy(forecast.saved(held, anchor=COMMON_ANCHOR), "put the parts that toggle together under one such node")


def levels_of_detail(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    graph = forecast.scene.graph
    has_levels = mask(graph.size, forecast.node[held])
    stays_anchor = (forecast.scene.keeps.anchor != Reason.NONE) & ~has_levels
    new_anchor = nearest(graph.parent, stays_anchor)[forecast.node]
    saved = forecast.saved_by_unpinning(held, anchor=new_anchor)
    yield Remedy(saved, "export without MSFT_lod, if the engine does not read it")
