"""Turns a node tree into the table of draws: one row for each primitive on each node, with its geometry loaded."""

from dataclasses import replace

import numpy as np

from ..support.arrays import Array, first_that_holds, mask, nearest
from . import transforms
from .cost import CostModel
from .defects import draws_nothing, geometry_defects, has_unusable_positions, source_defects
from .draft import SceneDraft
from .flags import ruled_flags
from .instances import expand_instances
from .loading import load_geometries
from .reasons import KEEPING, UNTOUCHED, Reason
from .table import Draws, Scene


def flatten(draft: SceneDraft) -> Scene:
    graph = draft.graph
    primitives = graph.document.primitives
    draws = _new_rows(draft)
    draws = replace(draws, reason=_reasons(draft, draws))
    defects = source_defects(graph, draws)

    # An empty row goes, unless the game may read its vertices. Its node stays, like any other empty.
    is_empty = draws_nothing(graph, draws)
    keeps = replace(draft.keeps, pinned=draft.keeps.pinned | mask(graph.size, draws.node[is_empty]))
    if is_empty.any():
        has_kept_vertices = np.isin(draws.reason, KEEPING) & (primitives.vertices[draws.primitive] > 0)
        draws = draws.take(np.flatnonzero(~is_empty | has_kept_vertices))

    is_loaded = ~_passes_through(draft, draws)
    wanted = mask(len(primitives.items), draws.primitive[is_loaded])
    ordered = draft.traits.blended[primitives.material] | graph.has_variants
    geometries, geometry_of_primitive = load_geometries(graph.document, wanted, ordered, draft.unread_attributes)
    draws = replace(draws, geometry=np.where(is_loaded, geometry_of_primitive[draws.primitive], -1))

    is_damaged = has_unusable_positions(geometries, draws)
    defects |= geometry_defects(geometries, draws, is_damaged)
    draws = draws.updated(is_damaged, geometry=-1, reason=Reason.DAMAGED)

    cost = CostModel.from_options(draft.options)
    return Scene(
        graph=graph,
        assets=draft.assets,
        geometries=geometries,
        draws=expand_instances(graph, geometries, draws, cost),
        keeps=keeps,
        options=draft.options,
        cost=cost,
        matcher=draft.matcher,
        defects=defects,
        losses=draft.losses,
        allowances=draft.allowances,
    )


def _new_rows(draft: SceneDraft) -> Draws:
    """The rows as the source draws them, without their geometries and reasons yet."""
    graph = draft.graph
    options = draft.options
    node = graph.draw_node
    size = len(node)
    is_anchor = draft.keeps.anchor != Reason.NONE
    merge_only = graph.below(draft.matcher.find_nodes("merge_only", options.merge_only))
    merge_only |= draft.keeps.groups.of_node >= 0  # the game may take a group's geometry for all that it draws
    return Draws(
        node=node,
        primitive=graph.draw_primitive,
        instance=np.full(size, -1),
        geometry=np.full(size, -1),
        material=graph.document.primitives.material[graph.draw_primitive],
        tint=np.ones((size, 4), np.float32),
        palette_uv_set=np.full(size, -1, np.int8),
        palette_uv=np.zeros((size, 2), np.float32),
        rig=np.full(size, -1),
        joint=np.full(size, -1),
        anchor=nearest(graph.parent, is_anchor)[node],
        matrix=transforms.relative_matrices(graph.local, graph.parent, is_anchor)[node],
        flags=ruled_flags(graph, draft.matcher, options),
        scene_set=graph.scene_set[node],
        node_group=draft.keeps.groups.of_node[node],
        reason=np.zeros(size, np.int64),
        tolerance=np.zeros(size),
        merge_only=merge_only[node] | (not options.instancing),
        stays_instanced=np.zeros(size, bool),
        needs_rebake=np.zeros(size, bool),
        has_new_geometry=np.zeros(size, bool),
    )


def _reasons(draft: SceneDraft, draws: Draws) -> Array:
    """Why each row must stay on its node, or NONE."""
    graph = draft.graph
    primitives = graph.document.primitives
    of_node = draft.keeps.own_mesh[draws.node]
    needs_sorting = draft.depth_sorted[draws.material] & ~_may_merge_blended(draft, draws)
    return first_that_holds(
        (of_node, np.isin(of_node, UNTOUCHED)),
        (Reason.DAMAGED, primitives.uneven[draws.primitive]),
        (Reason.SKINNED, graph.having("skin")[draws.node]),
        (Reason.MORPHED, primitives.morphed[draws.primitive]),
        (of_node, of_node != Reason.NONE),
        (Reason.LOD, draft.traits.has_lod[draws.material]),
        (Reason.VARIANTS, graph.has_variants[draws.primitive]),
        (Reason.BLENDED, needs_sorting),  # engines sort these by object
        (Reason.ZERO_SCALE, transforms.is_collapsed(draws.matrix)),  # normals would be lost
        (Reason.VOLUME, _is_scaled_volume(draft, draws)),  # thickness is in mesh space
    )


def _may_merge_blended(draft: SceneDraft, draws: Draws) -> Array:
    """The rows that the user lets merge although they are blended."""
    graph = draft.graph
    nodes = np.zeros(graph.size, bool)
    materials = np.zeros(len(draft.depth_sorted), bool)
    for pattern in draft.options.merge_blended:
        found = draft.matcher.match("merge_blended", pattern)
        nodes[found.nodes] = True
        materials[found.materials] = True
    is_named = graph.below(nodes)[draws.node] | materials[draws.material]
    return np.asarray(is_named | (draft.options.blend == "merge"))


def _is_scaled_volume(draft: SceneDraft, draws: Draws) -> Array:
    """The rows with a volume material whose thickness would change if their scale were baked."""
    graph = draft.graph
    rows = np.flatnonzero(draft.traits.volume[draws.material])
    if not len(rows):
        return np.zeros(len(draws), bool)
    node = draws.node[rows]
    is_scaled = np.abs(transforms.axis_lengths(draws.matrix[rows]) - 1).max(axis=1) > transforms.NEGLIGIBLE
    return mask(len(draws), rows[is_scaled | transforms.is_stretched(graph.world[node]) | graph.instanced[node]])


def _passes_through(draft: SceneDraft, draws: Draws) -> Array:
    """The rows whose source primitive is written as it is, so that their geometry is not loaded."""
    primitives = draft.graph.document.primitives
    is_untouched = np.isin(draws.reason, UNTOUCHED)
    # Morph targets are often sparse, and would grow if they were rewritten.
    is_morphed = primitives.morphed[draws.primitive]
    # three.js breaks ties between blended meshes by the order in which it makes them, which follows their sharing.
    shares_with_untouched = mask(len(primitives.items), draws.primitive[is_untouched])[draws.primitive]
    keeps_sharing = shares_with_untouched & (draws.reason == Reason.BLENDED)
    fits = draft.graph.fits_limit(draft.options.vertex_limit)[draws.primitive]
    return np.asarray(is_untouched | (fits & (is_morphed | keeps_sharing)))
