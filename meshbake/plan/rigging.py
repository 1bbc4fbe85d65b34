"""Which rows a rig would take. The pass acts on it, and the audit offers it."""

import numpy as np

from ..scene import transforms
from ..scene.cost import SKIN_BYTES
from ..scene.motion import Joints
from ..scene.reasons import Reason
from ..scene.table import Draws, Scene
from ..support.arrays import Array, group, lookup, totals
from .buckets import mirror_shows
from .vertex_layouts import CORNER_VERTICES


def riggable_rows(scene: Scene, joints: Joints) -> Array:
    """The rows that hang on a joint, look the same in a skin, and cost less there than their draw is worth."""
    hangs_on_joint = lookup(joints.is_joint, scene.draws.anchor, False)
    rows = np.flatnonzero(hangs_on_joint & (scene.draws.reason == Reason.NONE) & (scene.draws.node_group < 0))
    draws = scene.draws.take(rows)
    riggable: Array = rows[_fits_a_skin(scene, draws, joints) & _is_affordable(scene, draws)]
    return riggable


def _fits_a_skin(scene: Scene, draws: Draws, joints: Joints) -> Array:
    geometries = scene.geometries
    is_rigid_surface = geometries.of_layout(lambda layout: layout.corners == 3 and "JOINTS_0" not in layout.formats) > 0
    has_room = geometries.vertices + CORNER_VERTICES <= scene.options.vertex_limit
    rest = transforms.multiply(joints.rest[draws.anchor], draws.matrix)
    needs_its_mirror = mirror_shows(scene, draws) & (transforms.determinants(rest) < 0)
    needs_its_scale = scene.traits.volume[draws.material]  # thickness is in mesh space
    needs_its_node = transforms.is_collapsed(rest) | needs_its_mirror | needs_its_scale
    return np.asarray((is_rigid_surface & has_room)[draws.geometry] & ~needs_its_node)


def _is_affordable(scene: Scene, draws: Draws) -> Array:
    """A skin stores every copy, so a large repeated part is better left to share its geometry."""
    geometries = scene.geometries
    geometry = draws.geometry
    size = geometries.vertex_bytes[geometry] + geometries.index_bytes[geometry]
    copies = np.bincount(geometry)[geometry]
    added_bytes = geometries.vertices[geometry] * SKIN_BYTES + size * (1 - 1 / copies)
    batch = group(draws.merge_group, draws.material).ids
    return np.asarray(scene.cost.affords_for_a_draw(totals(batch, added_bytes))[batch])
