"""Estimates what the options that are off by default would save."""

import numpy as np

from ..arrays import Array, float_ids, group, mask
from ..batch.plan import Plan
from ..batch.rigging import riggable_rows
from ..scene.factors import split_factors
from ..scene.flags import resolved
from ..scene.motion import find_joints
from ..scene.reasons import Reason
from ..scene.table import Scene


def blend_offer(scene: Scene, plan: Plan, batches: Array, calls: Array) -> str:
    lead = plan.first_rows[batches]
    blended = scene.draws.reason[lead] == Reason.BLENDED
    saved = _saved(scene, lead[blended], calls[blended], scene.draws.anchor[lead[blended]])
    return f"--blend merge saves about {saved:,}, but may change which part is in front" if saved else ""


def rig_offer(scene: Scene, plan: Plan, batches: Array, calls: Array) -> str:
    if scene.options.rig:
        return ""
    joints, lead = find_joints(scene), plan.first_rows[batches]
    rigged = mask(len(scene.draws), riggable_rows(scene, joints))[lead]
    saved = _saved(scene, lead[rigged], calls[rigged], joints.anchor[scene.draws.anchor[lead[rigged]]])
    return f"--rig saves about {saved:,}, but parts can then not be hidden or picked alone" if saved else ""


def _saved(scene: Scene, rows: Array, calls: Array, anchor: Array) -> int:
    """If the draws that these rows lead were folded and merged under these anchors."""
    material = scene.draws.material[rows]
    kind = split_factors(scene, material).kind[material] if scene.options.fold else np.full(len(rows), -1)
    flags = float_ids(resolved(scene.draws.flags[rows]))
    first = group(anchor, kind, np.where(kind < 0, material, -1), *flags)[1]
    return int(calls.sum() - calls[first].sum())
