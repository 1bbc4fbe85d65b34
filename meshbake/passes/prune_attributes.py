"""Leaves out the vertex attributes that no material reads.

`--prune-attributes` takes all of them, and `--lite-materials` the tangents of the normal maps that it removed. The pass
only names them, before flattening, so they are never loaded and meshes that differ in nothing else become one geometry.
It declines for skins, morph targets and variants, and for a material that an unknown extension points at.
"""

from dataclasses import replace
from functools import cache

from ..gltf.allowances import PruneAttributes
from ..scene.draft import SceneDraft
from ..support.arrays import Array, lookup, mask

ALWAYS_READ = frozenset({"POSITION", "NORMAL", "COLOR_0"})


def prune_attributes(draft: SceneDraft) -> SceneDraft:
    options = draft.options
    if not (options.prune_attributes or options.lite_materials):
        return draft
    if options.prune_attributes:
        draft = replace(draft, allowances=(*draft.allowances, PruneAttributes(option="prune_attributes")))
    primitives = draft.graph.document.primitives
    keeps_all = _keeps_all_attributes(draft).tolist()
    uv_sets = draft.traits.uv_sets[primitives.material].tolist()
    uses_tangents = draft.traits.uses_tangents[primitives.material].tolist()
    has_variants = draft.graph.has_variants.tolist()

    @cache
    def unread_among(names: tuple[str, ...], uv_sets: int, uses_tangents: bool) -> frozenset[str]:
        # UV sets below a sampled one stay, since sets are numbered without gaps.
        read = ALWAYS_READ | {f"TEXCOORD_{number}" for number in range(min(uv_sets, len(names)))}
        if uses_tangents:
            read |= {"TANGENT"}
        return frozenset(names if options.prune_attributes else ["TANGENT"]) - read

    def unread(index: int) -> frozenset[str]:
        if has_variants[index]:  # the material of a variant stays whole, and may read more than the default one
            return frozenset()
        names = () if keeps_all[index] else tuple(primitives.items[index]["attributes"])
        return unread_among(names, uv_sets[index], uses_tangents[index])

    return replace(draft, unread_attributes=[unread(index) for index in range(len(primitives.items))])


def _keeps_all_attributes(draft: SceneDraft) -> Array:
    """The primitives whose attributes something other than their material may read."""
    graph = draft.graph
    primitives = graph.document.primitives
    is_skinned = mask(len(primitives.items), graph.draw_primitive[graph.having("skin")[graph.draw_node]])
    may_have_own_shader = lookup(draft.keeps.pointed.materials, primitives.material, False)
    is_grouped = mask(len(primitives.items), graph.draw_primitive[draft.keeps.groups.of_node[graph.draw_node] >= 0])
    keeps_all: Array = is_skinned | primitives.morphed | may_have_own_shader | is_grouped
    return keeps_all
