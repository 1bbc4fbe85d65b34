"""The audit's words for each single draw in a bake's output."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..emit.document import Baked
from ..plan.planner import Plan
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..support.arrays import members
from .advice.descriptions import DESCRIPTIONS
from .draw_reasons import explain_batches
from .names import listed, material_names, source_materials


class DrawExplanation(NamedTuple):
    description: str
    remedy: str = ""
    materials: str = ""  # their names in the source. The output has one name for all that were equal or folded


DrawExplanations = dict[tuple[int, int], DrawExplanation]  # by output node and its primitive


def explain_draws(scene: Scene, plan: Plan, baked: Baked, file_name: str) -> DrawExplanations:
    """For the default scene."""
    explained = explain_batches(scene, plan, file_name)
    of_reason = {reason: DrawExplanation(each.description, each.remedy) for reason, each in explained.summaries.items()}
    # The only draws that hold no batch are the copies for an engine without instancing.
    of_copy = of_reason.get(Reason.ENGINE, DrawExplanation(DESCRIPTIONS[Reason.ENGINE]))
    explanations: DrawExplanations = defaultdict(lambda: of_copy)
    causes: dict[int, str] = {}
    for code, held in members(explained.reasons):
        causes |= explained.causes.texts(Reason(code), held)
    for number, (batch, reason) in enumerate(zip(explained.batches.tolist(), explained.reasons.tolist(), strict=True)):
        start = plan.starts[batch]
        rows = plan.rows[start : start + plan.counts[batch]]
        has_material = np.any(source_materials(scene, rows) >= 0)
        materials = listed(material_names(scene, rows)) if has_material else ""
        node, primitive = baked.holders[batch].tolist()
        description = of_reason[reason].description
        if number in causes:
            description = f"{DESCRIPTIONS[reason]}: {causes[number]}"
        explanations[node, primitive] = DrawExplanation(description, of_reason[reason].remedy, materials)
    return explanations
