"""Gives every draw of a plan its reason."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ..plan.planner import BatchKind, Plan
from ..scene.flags import DEFAULTS, resolved
from ..scene.material_factors import split_factors
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..support.arrays import Array, first_that_holds, float_ids, group, lookup, mask, members
from .advice.descriptions import DESCRIPTIONS
from .advice.forecast import Forecast
from .advice.ladders import best_remedy
from .causes import Causes
from .names import first_few, material_label, node_data_keys, source_materials
from .planned_calls import planned_calls
from .results import Holdout

# Reasons whose examples are the nodes that the batches hang on, and not the meshes' own.
NAMED_BY_ANCHOR = (Reason.ANIMATED, Reason.TOGGLED, Reason.CAMERA, Reason.SHEARED, Reason.UNDER_KEPT)
# Batches that the planner took out of a plain one, which comes first and stands for the material.
TAKEN_OUT = (Reason.INSTANCED, Reason.CULLING, Reason.SHARED, Reason.MIRRORED)


class ExplainedBatches(NamedTuple):
    batches: Array  # those of the plan that the default scene shows
    reasons: Array  # of each of them
    summaries: dict[Reason, Holdout]
    causes: Causes


def draw_reasons(scene: Scene, plan: Plan, file_name: str) -> list[Holdout]:
    """Largest first. They add up to the draws of the bake."""
    summaries = explain_batches(scene, plan, file_name).summaries.values()
    with_draws = [summary for summary in summaries if summary.draws]
    return sorted(with_draws, key=lambda summary: -summary.draws)


def explain_batches(scene: Scene, plan: Plan, file_name: str) -> ExplainedBatches:
    planned = planned_calls(scene, plan)
    reasons = _batch_reasons(scene, plan, planned.batches)
    if not scene.engine.instancing:
        reasons[planned.nodes > 1] = Reason.ENGINE

    forecast = Forecast(scene, plan, planned.batches, reasons, planned.calls.own * planned.nodes)
    rows = forecast.first_row
    causes = Causes(forecast, file_name)
    summaries = {}
    for code, held in members(reasons):
        reason = Reason(code)
        summary = _summary(forecast, reason, forecast.calls[held].sum(), rows[held])
        summaries[reason] = replace(summary, causes=causes.of_reason(reason, held))
    if planned.calls.repeated.any():
        repeats = int(planned.calls.repeated @ planned.nodes)
        glass_rows = rows[scene.traits.transmissive[scene.draws.material[rows]]]
        summaries[Reason.TRANSMISSION] = _summary(forecast, Reason.TRANSMISSION, repeats, glass_rows)
    return ExplainedBatches(planned.batches, reasons, summaries, causes)


def _batch_reasons(scene: Scene, plan: Plan, batches: Array) -> Array:
    """A mesh that stays on its node has its reason already. The others get theirs here, the plainest batch first."""
    draws = scene.draws
    reasons: Array = draws.reason[plan.first_rows[batches]]
    unexplained = np.flatnonzero(reasons == Reason.NONE)
    rows = plan.first_rows[batches[unexplained]]
    is_taken_out = np.isin(plan.reason[batches[unexplained]], TAKEN_OUT)
    belongs_to = [column[rows] >= 0 for column in (draws.anchor, draws.rig, draws.node_group)]
    plainest_first = np.lexsort((is_taken_out, _has_flags(scene, rows), *belongs_to))
    unexplained = unexplained[plainest_first]
    reasons[unexplained] = _first_differences(scene, plan, batches[unexplained])
    return reasons


def _first_differences(scene: Scene, plan: Plan, batches: Array) -> Array:
    """For each batch, the first thing in which it differs from all those before it."""
    draws = scene.draws
    rows = plan.first_rows[batches]

    def is_first(*keys: Array) -> Array:
        return mask(len(rows), group(*keys).first)

    anchor = draws.anchor[rows]
    has_anchor = anchor >= 0
    anchor_reason = lookup(scene.keeps.anchor, anchor, Reason.NONE)
    material = draws.material[rows]
    fold_group = _fold_groups(scene, material)
    flags = float_ids(resolved(draws.flags[rows]))
    scene_set = draws.scene_set[rows]
    node_group = draws.node_group[rows]
    is_rigged = draws.rig[rows] >= 0
    planner_reason = plan.reason[batches]
    is_later_piece = ~is_first(draws.node[rows], draws.primitive[rows], draws.instance[rows])
    return first_that_holds(
        (Reason.GROUP, (node_group >= 0) & is_first(node_group, material)),
        (Reason.RIGGED, is_rigged & (planner_reason == Reason.NONE)),
        (anchor_reason, is_first(anchor) & has_anchor & (anchor_reason != Reason.SCENES)),
        (Reason.MATERIAL, is_first(fold_group)),
        (Reason.FLAGS, is_first(fold_group, *flags) & _has_flags(scene, rows)),
        (anchor_reason, is_first(fold_group, *flags, anchor) & has_anchor),
        (Reason.SCENES, is_first(fold_group, *flags, anchor, scene_set) & ~is_rigged),
        (Reason.MATERIAL, is_first(material, *flags, anchor, scene_set)),
        (Reason.VERTEX_LIMIT, is_later_piece & (plan.kind[batches] == BatchKind.LEFT)),
        (planner_reason, planner_reason != Reason.NONE),
        otherwise=Reason.LAYOUT,
    )


def _has_flags(scene: Scene, rows: Array) -> Array:
    return np.asarray((resolved(scene.draws.flags[rows]) != DEFAULTS).any(axis=1))


def _fold_groups(scene: Scene, material: Array) -> Array:
    """Equal for materials that would fold into one, had nothing else separated their meshes."""
    if not scene.options.fold or not len(material):
        return material
    fold_group = split_factors(scene, material).fold_group[material]
    unfoldable = np.where(fold_group < 0, material, 0)
    return group(fold_group, unfoldable).ids


def _summary(forecast: Forecast, reason: Reason, draws: int, rows: Array) -> Holdout:
    """`rows` give the examples."""
    scene = forecast.scene
    named_nodes = scene.draws.anchor if reason in NAMED_BY_ANCHOR else scene.draws.node
    nodes = named_nodes[rows].tolist()
    if reason == Reason.MATERIAL:
        examples = first_few(material_label(scene, index) for index in source_materials(scene, rows).tolist())
    else:
        examples = first_few(map(scene.graph.label, nodes))
    description = _description(scene, reason, nodes)
    return Holdout(reason.name.lower(), int(draws), description, examples, best_remedy(forecast, reason))


def _description(scene: Scene, reason: Reason, nodes: list[int]) -> str:
    """With the keys of the game data, where that may be the cause."""
    description = DESCRIPTIONS[reason]
    if reason not in (Reason.GAME_DATA, Reason.UNDER_KEPT):
        return description
    keys = first_few(key for node in nodes for key in node_data_keys(scene, node) if key != "meshbake")
    if not keys:
        return description
    label = "" if reason == Reason.GAME_DATA else "game data: "
    return f"{description} ({label}{', '.join(keys)})"
