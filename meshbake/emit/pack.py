"""Hands the baked document to its codec."""

from functools import partial

import numpy as np

from ..codecs.codec import BatchFacts, Encoded, Encoding
from ..plan.planner import BatchKind, Plan
from ..scene import transforms
from ..scene.extents import world_matrices
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..support.arrays import Array, ints, lookup
from .document import Baked
from .merge import passes_through


def pack(scene: Scene, plan: Plan, baked: Baked) -> Encoded:
    encoding = Encoding(
        document=baked.document,
        source=scene.graph.document,
        keep_slots=bool(scene.keeps.unknown_extensions),
        batches=partial(_batch_facts, scene, plan, baked),
    )
    return scene.codec.encode(encoding)


def output_primitives(baked: Baked) -> Array:
    """The primitive of each batch in the baked document, or -1 where copies took over its node's instances."""
    node, slot = baked.holders.T
    nodes = baked.document.items("nodes")
    mesh = ints(nodes[index].get("mesh", -1) for index in node.tolist())
    first = lookup(baked.document.primitives.first_in_mesh, mesh, 0)
    return np.where(mesh >= 0, first + slot, -1)


def _batch_facts(scene: Scene, plan: Plan, baked: Baked) -> BatchFacts:
    draws = scene.draws.take(plan.first_rows)
    node = baked.holders[:, 0]
    is_merged = plan.kind == BatchKind.MERGED
    is_rigged = draws.rig >= 0
    # Blending shows the order of triangles, and unused vertices hold the bounds of skins.
    may_blend = scene.traits.blended[draws.material] | (draws.reason == Reason.VARIANTS)
    is_skinned = is_rigged | (draws.reason == Reason.SKINNED)
    row_is_stretched = transforms.is_stretched(world_matrices(scene))[plan.rows]
    is_in_world_space = is_merged & (draws.anchor < 0)
    is_new_node = node >= baked.survives.sum()
    has_volume = scene.traits.volume[draws.material]  # whose thickness scales with the node
    is_grouped = draws.node_group >= 0  # the game may take its positions for lengths
    facts = BatchFacts(
        node=node,
        primitive=output_primitives(baked),
        source_primitive=np.where(passes_through(scene, plan), draws.primitive, -1),
        is_exact=np.minimum.reduceat(scene.draws.tolerance[plan.rows], plan.starts) == 0,
        keeps_order=may_blend | is_skinned,
        is_stretched=np.logical_or.reduceat(row_is_stretched, plan.starts) & ~is_in_world_space,
        may_transform_node=is_merged & is_new_node & ~is_rigged & ~has_volume & ~is_grouped,
    )
    has_primitive = facts.primitive >= 0
    return BatchFacts._make(column[has_primitive] for column in facts)
