"""Which rows a rig would take. The pass acts on it, and the audit offers it."""

import numpy as np

from ..scene import transforms
from ..scene.motion import Joints
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..support.arrays import Array, group, lookup, totals
from .buckets import mirror_shows
from .cost import INDEX_BYTES
from .vertex_layouts import CORNER_VERTICES

SKIN_BYTES = 8  # joints and weights of one vertex


def riggable_rows(scene: Scene, joints: Joints) -> Array:
    options = scene.options
    geometries = scene.geometries
    rows = np.flatnonzero((scene.draws.reason == Reason.NONE) & lookup(joints.is_joint, scene.draws.anchor, False))
    draws = scene.draws.take(rows)
    vertices = geometries.vertices[draws.geometry]
    matrix = transforms.multiply(joints.rest[draws.anchor], draws.matrix)
    fits = vertices + CORNER_VERTICES <= options.vertex_limit
    fits &= ~transforms.is_collapsed(matrix)
    fits &= ~(mirror_shows(scene, draws) & (transforms.determinants(matrix) < 0))
    fits &= (
        geometries.of_layout(lambda layout: layout.corners == 3 and "JOINTS_0" not in layout.formats)[draws.geometry]
        > 0
    )
    fits &= ~scene.traits.volume[draws.material]

    # A skin stores every copy, so a heavy repeated part is better left to share its geometry.
    stored = geometries.vertex_bytes[draws.geometry]
    stored += INDEX_BYTES * geometries.corners[draws.geometry]
    added = vertices * SKIN_BYTES + stored * (1 - 1 / np.bincount(draws.geometry)[draws.geometry])
    draw = group(draws.merge_group, draws.material).ids
    worth: Array = rows[fits & (totals(draw, added)[draw] <= options.draw_cost)]
    return worth
