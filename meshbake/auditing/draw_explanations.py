"""The audit's words for each single draw in a bake's output."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..emit.document import Baked
from ..plan.planner import Plan
from ..scene.reasons import Reason
from ..scene.table import Scene
from .advice import DESCRIPTIONS
from .draw_reasons import explain_batches
from .forecast import source_materials
from .names import listed, material_names


class Why(NamedTuple):
    description: str
    remedy: str = ""
    materials: str = ""  # their names in the source. The output has one name for all that were equal or folded


DrawExplanations = dict[tuple[int, int], Why]  # by output node and its primitive


def explain_draws(scene: Scene, plan: Plan, baked: Baked) -> DrawExplanations:
    """For the default scene. The only draws that hold no batch are the copies for an engine without instancing."""
    batches, reasons, holdouts = explain_batches(scene, plan)
    words = {reason: Why(holdout.description, holdout.remedy) for reason, holdout in holdouts.items()}
    found: DrawExplanations = defaultdict(lambda: words.get(Reason.ENGINE, Why(DESCRIPTIONS[Reason.ENGINE])))
    for batch, reason in zip(batches.tolist(), reasons.tolist(), strict=True):
        rows = plan.rows[plan.starts[batch] :][: plan.counts[batch]]
        names = material_names(scene, rows) if np.any(source_materials(scene, rows) >= 0) else []
        found[tuple(baked.holders[batch].tolist())] = words[reason]._replace(materials=listed(names))
    return found
