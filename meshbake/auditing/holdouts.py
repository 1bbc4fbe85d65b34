"""Gives every draw of a plan its reason."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from msgspec.structs import replace

from ..arrays import Array, first_that_holds, float_ids, group, lookup, mask, members
from ..batch.plan import Kind, Plan
from ..engines import ENGINES
from ..gltf.primitives import TRIANGLES
from ..scene.factors import split_factors
from ..scene.flags import resolved
from ..scene.gamedata import data_keys
from ..scene.reasons import Reason
from ..scene.table import Scene
from .counts import calls
from .figures import Holdout
from .offers import blend_offer, rig_offer

EXAMPLES = 3
# What holds the draws, and what would lift it.
EXPLANATIONS = {
    Reason.KEPT: ("kept by name", "narrow --keep and --keep-from, or remove the node's mark"),
    Reason.KEPT_TREE: ("in a kept tree", "use --keep instead of --keep-tree, so that descendants merge"),
    Reason.GAME_DATA: ("carrying game data", "--drop-data PATTERN, if the game does not read it"),
    Reason.COLLIDER: ("named as colliders", "--colliders PATTERN replaces the list of such names"),
    Reason.DAMAGED: ("with faulty data", "mend the mesh in your modelling tool"),
    Reason.SKINNED: ("skinned", "join the meshes of each skin in your modelling tool"),
    Reason.MORPHED: ("with morph targets", "remove the shape keys that the game does not use"),
    Reason.VARIANTS: ("with material variants", "export without variants, if the game does not switch them"),
    Reason.LOD: ("with levels of detail", "export without MSFT_lod, if the engine does not read it"),
    Reason.BLENDED: ("blended, so sorted one by one", "make the material opaque or masked where it can be"),
    Reason.VOLUME: ("with a volume material under scale", "apply the scale in your modelling tool"),
    Reason.ZERO_SCALE: ("scaled to zero", "give them a scale, or delete them"),
    Reason.INSTANCE_DATA: ("instanced in a way that cannot be batched again", "export them as plain nodes"),
    Reason.ANIMATED: ("moving with an animated node", "remove the tracks that move nothing"),
    Reason.TOGGLED: ("under a node that can be hidden or swapped", "group parts that toggle together under one node"),
    Reason.CAMERA: ("attached to a camera", "move what does not follow the camera out from under it"),
    Reason.SHEARED: ("under a transform that cannot be baked", "apply the transform in your modelling tool"),
    Reason.UNDER_KEPT: ("under a kept node", "keep fewer nodes: see --keep, --drop-data and --colliders"),
    Reason.MATERIAL: (
        "one for each material that cannot be folded or packed",
        "share textures, sidedness and alpha modes",
    ),
    Reason.FLAGS: ("with other shadow flags or render order", "even them out: --no-cast, --no-receive, --render-order"),
    Reason.SCENES: ("shared between scenes", "export one scene to a file"),
    Reason.LAYOUT: ("with other vertex attributes or topology", "export the same attributes for every mesh"),
    Reason.MIRRORED: ("mirrored under a normal map", "apply the mirror in your modelling tool"),
    Reason.INSTANCED: ("repeated props, stored once", "--no-instancing or a higher --draw-cost, for more memory"),
    Reason.SHARED: ("heavy meshes, stored once", "--no-instancing or a higher --draw-cost, for more memory"),
    Reason.ENGINE: ("repeated props as plain nodes, for the engine to batch", "--no-instancing, for more memory"),
    Reason.VERTEX_LIMIT: ("split at the vertex limit", "--max-vertices 0, if your devices take 32-bit indices"),
    Reason.CELL: ("split into cells", "a larger --cell-size"),
    Reason.CULLING: ("repeated props, cut by space so that they cull", "a higher --draw-cost"),
    Reason.RIGGED: ("rigged parts, moved by their clips", "share materials and flags among the moving parts"),
    Reason.PRECISION: ("too far apart for 32-bit floats", "move them closer together"),
    Reason.TRANSMISSION: ("opaque draws repeated behind transmission", "blend the glass instead of transmitting"),
}


def holdouts(scene: Scene, plan: Plan) -> list[Holdout]:
    """Largest first. They add up to the draws of the bake."""
    draws, graph = scene.draws, scene.graph
    shown = np.flatnonzero(graph.shown[draws.node[plan.first_rows]])
    lead, reason = plan.first_rows[shown], batch_reasons(scene, plan, shown)
    is_surface = graph.document.primitives.mode[draws.primitive[lead]] >= TRIANGLES
    own, again = calls(scene.traits, draws.material[lead], is_surface)
    nodes = np.ones(len(shown), np.int64)
    if not ENGINES[scene.options.engine].instancing:
        left = np.where(plan.kind[shown] == Kind.LEFT, graph.copies[draws.node[lead]], 1)
        nodes = np.where(plan.kind[shown] == Kind.INSTANCED, (plan.counts // plan.copy_rows)[shown], left)
        reason[nodes > 1] = Reason.ENGINE

    offers = {Reason.BLENDED: blend_offer, Reason.ANIMATED: rig_offer}
    found = []
    for why, at in members(reason):
        holdout = _holdout(scene, Reason(why), (own * nodes)[at].sum(), lead[at])
        offer = offers[Reason(why)](scene, plan, shown, own) if why in offers else ""
        found.append(replace(holdout, remedy=offer or holdout.remedy))
    if again.any():
        glass = lead[scene.traits.transmissive[draws.material[lead]]]
        found.append(_holdout(scene, Reason.TRANSMISSION, int(again @ nodes), glass))
    return sorted(found, key=lambda holdout: -holdout.draws)


def batch_reasons(scene: Scene, plan: Plan, batches: Array) -> Array:
    """A batch is blamed on the first thing that sets it apart from all earlier ones, with the root's batches first."""
    draws = scene.draws
    reason: Array = draws.reason[plan.first_rows[batches]]
    free = np.flatnonzero(reason == Reason.NONE)
    cause, rows = plan.cause[batches[free]], plan.first_rows[batches[free]]
    order = np.lexsort(
        (
            np.isin(cause, (Reason.INSTANCED, Reason.CULLING, Reason.SHARED, Reason.MIRRORED)),
            draws.anchor[rows] >= 0,
            draws.rig[rows] >= 0,
        )
    )
    free, cause, rows = free[order], cause[order], rows[order]

    def is_first(*keys: Array) -> Array:
        return mask(len(rows), group(*keys)[1])

    anchor, material, flags = draws.anchor[rows], draws.material[rows], float_ids(resolved(draws.flags[rows]))
    kin = _kin(scene, material)
    of_anchor = lookup(scene.keeps.anchor, anchor, Reason.NONE)
    chunk = ~is_first(draws.node[rows], draws.primitive[rows], draws.instance[rows]) & (
        plan.kind[batches[free]] == Kind.LEFT
    )
    reason[free] = first_that_holds(
        (Reason.RIGGED, (draws.rig[rows] >= 0) & (cause == Reason.NONE)),
        (of_anchor, is_first(anchor) & (anchor >= 0) & (of_anchor != Reason.SCENES)),
        (Reason.MATERIAL, is_first(kin)),
        (Reason.FLAGS, is_first(kin, *flags)),
        (of_anchor, is_first(kin, *flags, anchor) & (anchor >= 0)),
        (Reason.SCENES, is_first(kin, *flags, anchor, draws.scene_set[rows])),
        (Reason.MATERIAL, is_first(material, *flags, anchor, draws.scene_set[rows])),
        (Reason.VERTEX_LIMIT, chunk),
        (cause, cause != Reason.NONE),
        otherwise=Reason.LAYOUT,
    )
    return reason


def _kin(scene: Scene, material: Array) -> Array:
    """Equal for materials that would fold into one, had nothing else kept their meshes apart."""
    if not scene.options.fold or not len(material):
        return material
    kind = split_factors(scene, material).kind[material]
    return group(kind, np.where(kind < 0, material, 0))[0]


def first_few(names: Iterable[str]) -> list[str]:
    return list(islice(dict.fromkeys(islice(names, 200)), EXAMPLES))


def _holdout(scene: Scene, reason: Reason, draws: int, rows: Array) -> Holdout:
    description, remedy = EXPLANATIONS[reason]
    on_anchor = reason in (Reason.ANIMATED, Reason.TOGGLED, Reason.CAMERA, Reason.SHEARED, Reason.UNDER_KEPT)
    nodes = (scene.draws.anchor if on_anchor else scene.draws.node)[rows].tolist()
    if reason in (Reason.GAME_DATA, Reason.UNDER_KEPT) and (keys := first_few(_data_keys(scene, nodes))):
        description += f" ({'' if reason == Reason.GAME_DATA else 'game data: '}{', '.join(keys)})"
    return Holdout(reason.name.lower(), int(draws), description, first_few(map(scene.graph.label, nodes)), remedy)


def _data_keys(scene: Scene, nodes: list[int]) -> Iterable[str]:
    for index in nodes:
        node = scene.graph.nodes[index]
        mesh = scene.graph.document.json["meshes"][node["mesh"]] if "mesh" in node else {}
        for item in (node, mesh, *mesh.get("primitives", ())):
            yield from (key for key in data_keys(item, scene.options.addon_keys) if key != "meshbake")
