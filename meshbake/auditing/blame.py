"""The reason of each single draw in a bake's output."""

from collections import defaultdict

import numpy as np

from ..batch.emit import Baked
from ..batch.plan import Plan
from ..scene.reasons import Reason
from ..scene.table import Scene
from .holdouts import batch_reasons

Blame = dict[tuple[int, int], Reason]  # by output node and its primitive


def blame(scene: Scene, plan: Plan, baked: Baked) -> Blame:
    """For the default scene. The only draws that hold no batch are the copies for an engine without instancing."""
    shown = np.flatnonzero(scene.graph.shown[scene.draws.node[plan.first_rows]])
    found = zip(baked.holders[shown].tolist(), batch_reasons(scene, plan, shown).tolist(), strict=True)
    return defaultdict(lambda: Reason.ENGINE, {(node, primitive): Reason(why) for (node, primitive), why in found})
