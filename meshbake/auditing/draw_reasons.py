"""Gives every draw of a plan its reason."""

from typing import NamedTuple

import numpy as np

from ..plan.planner import BatchKind, Plan
from ..scene.flags import DEFAULTS, resolved
from ..scene.material_factors import split_factors
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..settings.engines import ENGINES
from ..support.arrays import Array, first_that_holds, float_ids, group, lookup, mask, members
from .advice import DESCRIPTIONS, remedy
from .forecast import Forecast, source_materials
from .names import first_few, material_label, node_data_keys
from .planned_calls import planned_calls
from .results import Holdout

ON_ANCHOR = (Reason.ANIMATED, Reason.TOGGLED, Reason.CAMERA, Reason.SHEARED, Reason.UNDER_KEPT)


class Explained(NamedTuple):
    batches: Array  # those of the plan that the default scene shows
    reasons: Array  # of each of them
    holdouts: dict[Reason, Holdout]


def draw_reasons(scene: Scene, plan: Plan) -> list[Holdout]:
    """Largest first. They add up to the draws of the bake."""
    found = explain_batches(scene, plan).holdouts.values()
    return sorted((holdout for holdout in found if holdout.draws), key=lambda holdout: -holdout.draws)


def explain_batches(scene: Scene, plan: Plan) -> Explained:
    draws = scene.draws
    shown, own, again, nodes = planned_calls(scene, plan)
    lead = plan.first_rows[shown]
    reason = batch_reasons(scene, plan, shown)
    if not ENGINES[scene.options.engine].instancing:
        reason[nodes > 1] = Reason.ENGINE

    forecast = Forecast(scene, plan, shown, reason, own * nodes)
    held = {Reason(why): (forecast.calls[at].sum(), lead[at]) for why, at in members(reason)}
    if again.any():
        held[Reason.TRANSMISSION] = again @ nodes, lead[scene.traits.transmissive[draws.material[lead]]]
    return Explained(shown, reason, {why: _holdout(forecast, why, *found) for why, found in held.items()})


def batch_reasons(scene: Scene, plan: Plan, batches: Array) -> Array:
    """A batch is blamed on the first thing that sets it apart from all earlier ones, with the root's batches first."""
    draws = scene.draws
    reason: Array = draws.reason[plan.first_rows[batches]]
    free = np.flatnonzero(reason == Reason.NONE)
    cause = plan.reason[batches[free]]
    rows = plan.first_rows[batches[free]]
    order = np.lexsort(
        (
            np.isin(cause, (Reason.INSTANCED, Reason.CULLING, Reason.SHARED, Reason.MIRRORED)),
            _is_flagged(scene, rows),
            draws.anchor[rows] >= 0,
            draws.rig[rows] >= 0,
        )
    )
    free = free[order]
    cause = cause[order]
    rows = rows[order]

    def is_first(*keys: Array) -> Array:
        return mask(len(rows), group(*keys).first)

    anchor = draws.anchor[rows]
    material = draws.material[rows]
    flags = float_ids(resolved(draws.flags[rows]))
    kin = _kin(scene, material)
    of_anchor = lookup(scene.keeps.anchor, anchor, Reason.NONE)
    chunk = ~is_first(draws.node[rows], draws.primitive[rows], draws.instance[rows]) & (
        plan.kind[batches[free]] == BatchKind.LEFT
    )
    reason[free] = first_that_holds(
        (Reason.RIGGED, (draws.rig[rows] >= 0) & (cause == Reason.NONE)),
        (of_anchor, is_first(anchor) & (anchor >= 0) & (of_anchor != Reason.SCENES)),
        (Reason.MATERIAL, is_first(kin)),
        (Reason.FLAGS, is_first(kin, *flags) & _is_flagged(scene, rows)),
        (of_anchor, is_first(kin, *flags, anchor) & (anchor >= 0)),
        (Reason.SCENES, is_first(kin, *flags, anchor, draws.scene_set[rows]) & (draws.rig[rows] < 0)),
        (Reason.MATERIAL, is_first(material, *flags, anchor, draws.scene_set[rows])),
        (Reason.VERTEX_LIMIT, chunk),
        (cause, cause != Reason.NONE),
        otherwise=Reason.LAYOUT,
    )
    return reason


def _is_flagged(scene: Scene, rows: Array) -> Array:
    return np.asarray((resolved(scene.draws.flags[rows]) != DEFAULTS).any(axis=1))


def _kin(scene: Scene, material: Array) -> Array:
    """Equal for materials that would fold into one, had nothing else kept their meshes apart."""
    if not scene.options.fold or not len(material):
        return material
    kind = split_factors(scene, material).kind[material]
    return group(kind, np.where(kind < 0, material, 0)).ids


def _holdout(forecast: Forecast, reason: Reason, draws: int, rows: Array) -> Holdout:
    scene = forecast.scene
    description = DESCRIPTIONS[reason]
    nodes = (scene.draws.anchor if reason in ON_ANCHOR else scene.draws.node)[rows].tolist()
    if reason in (Reason.GAME_DATA, Reason.UNDER_KEPT):
        keys = first_few(key for node in nodes for key in node_data_keys(scene, node) if key != "meshbake")
        description += f" ({'' if reason == Reason.GAME_DATA else 'game data: '}{', '.join(keys)})" if keys else ""
    names = (scene.graph.label(node) for node in nodes)
    if reason == Reason.MATERIAL:
        names = (material_label(scene, index) for index in source_materials(scene, rows).tolist())
    return Holdout(reason.name.lower(), int(draws), description, first_few(names), remedy(forecast, reason))
