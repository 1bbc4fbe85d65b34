"""From a Document to a Scene."""

from dataclasses import replace
from functools import cache

import numpy as np

from ..gltf.allowances import LiteMaterials, PruneAttributes
from ..gltf.checks import unbalanced_weights
from ..gltf.record import Record, read_record
from ..keep.game_data import drop_data
from ..keep.godot_suffixes import with_suffix
from ..keep.rules import Keeps, decide_keeps
from ..passes.lite_materials import lite_materials
from ..settings.engines import ENGINES
from ..settings.options import Options
from ..support.arrays import Array, first_that_holds, lookup, mask, nearest
from . import transforms
from .cost import CostModel
from .flags import ruled_flags
from .geometry import Geometries
from .graph import Graph
from .instances import expand_instances
from .loading import load_geometries
from .losses import Loss
from .materials import Traits, material_traits
from .patterns import Matcher, Misses
from .reasons import KEEPING, UNTOUCHED, Reason
from .table import Draws, Scene


def flatten(graph: Graph, options: Options, misses: Misses | None = None) -> Scene:
    document = graph.document
    primitives = graph.document.primitives
    earlier = read_record(document.json) or Record()
    matcher = Matcher(graph, earlier.options, misses)
    drop_data(document, options.drop_data, matcher)
    keeps = decide_keeps(graph, matcher, options, earlier.kept)
    draws = _parts(graph, keeps, matcher, options)
    traits = material_traits(document.items("materials"))
    assets = document.draft()
    losses = list[Loss]()
    blended = traits.blended.copy()
    if options.lite_materials:
        assets.json["materials"], loss = lite_materials(document.items("materials"), keeps.materials)
        traits = material_traits(assets.items("materials"))
        losses = [loss]
        blended |= traits.blended & (options.blend != "glass")
    if ENGINES[options.engine].reads_suffixes:  # its importer blends these
        blended[:-1] |= with_suffix(document.items("materials"), ["alpha"])
    sorted_apart = blended[draws.material] & ~_merges_blended(graph, matcher, options, draws)
    draws = replace(draws, reason=_reasons(graph, keeps, traits, draws, sorted_apart))

    is_empty = (primitives.elements[draws.primitive] == 0) | (graph.copies[draws.node] == 0)
    empty_meshes = np.flatnonzero(lookup(primitives.count_in_mesh == 0, graph.mesh, False))
    defects = {
        "nothing to draw": np.append(draws.node[is_empty], empty_meshes),
        "zero scale": draws.node[draws.reason == Reason.ZERO_SCALE],
        "skin weights that do not sum to 1": draws.node[unbalanced_weights(document)[draws.primitive]],
        "attributes of unequal length": draws.node[primitives.uneven[draws.primitive]],
    }
    if is_empty.any():
        keeps.pinned[draws.node[is_empty]] = True
        draws = draws.take(
            np.flatnonzero(~is_empty | (np.isin(draws.reason, KEEPING) & (primitives.vertices[draws.primitive] > 0)))
        )

    pooled = ~_passes_through(graph, draws, options)
    ordered = traits.blended[primitives.material] | graph.has_variants
    prunes = options.prune_attributes or options.lite_materials
    unread = _unread_attributes(graph, keeps, traits, options) if prunes else None
    geometries, geometry = load_geometries(document, mask(len(ordered), draws.primitive[pooled]), ordered, unread)
    draws = replace(draws, geometry=np.where(pooled, geometry[draws.primitive], -1))
    unbounded, unlit = (lookup(faulty, draws.geometry, False) for faulty in _faults(geometries))
    defects |= {"NaN or infinite positions": draws.node[unbounded], "zero-length normals": draws.node[unlit]}
    draws = draws.updated(unbounded, geometry=-1, reason=Reason.DAMAGED)

    found = {defect: sorted(set(nodes.tolist())) for defect, nodes in defects.items() if len(nodes)}
    cost = CostModel.from_options(options)
    draws = expand_instances(graph, geometries, draws, cost)
    scene = Scene(graph, assets, geometries, draws, keeps, options, cost, matcher, found, losses=tuple(losses))
    if options.lite_materials:
        scene = scene.allowing(LiteMaterials(option="lite_materials"))
    if options.prune_attributes:
        scene = scene.allowing(PruneAttributes(option="prune_attributes"))
    return scene


def _parts(graph: Graph, keeps: Keeps, matcher: Matcher, options: Options) -> Draws:
    node = graph.draw_node
    size = len(graph.draw_node)
    is_anchor = keeps.anchor != Reason.NONE
    merge_only = graph.below(matcher.find_nodes("merge_only", options.merge_only))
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
        flags=ruled_flags(graph, matcher, options),
        scene_set=graph.scene_set[node],
        reason=np.zeros(size, np.int64),
        tolerance=np.zeros(size),
        merge_only=merge_only[node] | (not options.instancing),
        stays_instanced=np.zeros(size, bool),
        needs_rebake=np.zeros(size, bool),
        has_new_geometry=np.zeros(size, bool),
    )


def _merges_blended(graph: Graph, matcher: Matcher, options: Options, draws: Draws) -> Array:
    nodes = np.zeros(graph.size, bool)
    materials = np.zeros(len(graph.document.items("materials")) + 1, bool)
    for pattern in options.merge_blended:
        found_nodes, found_materials = matcher.match("merge_blended", pattern)
        nodes[found_nodes] = materials[found_materials] = True
    merges: Array = graph.below(nodes)[draws.node] | materials[draws.material] | (options.blend == "merge")
    return merges


def _reasons(graph: Graph, keeps: Keeps, traits: Traits, draws: Draws, sorted_apart: Array) -> Array:
    primitives = graph.document.primitives
    own = keeps.own_mesh[draws.node]
    return first_that_holds(
        (own, np.isin(own, UNTOUCHED)),
        (Reason.DAMAGED, primitives.uneven[draws.primitive]),
        (Reason.SKINNED, graph.having("skin")[draws.node]),
        (Reason.MORPHED, primitives.morphed[draws.primitive]),
        (own, own != Reason.NONE),
        (Reason.LOD, traits.has_lod[draws.material]),
        (Reason.VARIANTS, graph.has_variants[draws.primitive]),
        (Reason.BLENDED, sorted_apart),  # engines sort these by object
        (Reason.ZERO_SCALE, transforms.is_collapsed(draws.matrix)),  # normals would be lost
        (Reason.VOLUME, _scaled_volume(graph, traits, draws)),  # thickness is in mesh space
    )


def _unread_attributes(graph: Graph, keeps: Keeps, traits: Traits, options: Options) -> list[frozenset[str]]:
    """For each primitive. UV sets below a sampled one stay, since sets are numbered without gaps."""
    primitives = graph.document.primitives
    skinned = mask(len(primitives.items), graph.draw_primitive[graph.having("skin")[graph.draw_node]])
    whole = skinned | primitives.morphed | graph.has_variants
    whole |= lookup(keeps.pointed.materials, primitives.material, False)  # the extension may bring its own shader
    uv_sets = traits.uv_sets[primitives.material].tolist()
    tangents = traits.uses_tangents[primitives.material].tolist()

    @cache
    def unread(names: tuple[str, ...], uv_sets: int, tangents: bool) -> frozenset[str]:
        read = {"POSITION", "NORMAL", "COLOR_0", *(f"TEXCOORD_{n}" for n in range(min(uv_sets, len(names))))}
        return (
            frozenset(names if options.prune_attributes else ["TANGENT"]) - read - ({"TANGENT"} if tangents else set())
        )

    names = (() if is_whole else tuple(p["attributes"]) for p, is_whole in zip(primitives.items, whole, strict=True))
    found = map(unread, names, uv_sets, tangents)
    # The material of a variant stays whole, and may read tangents where the default one does not.
    return [frozenset() if switches else each for each, switches in zip(found, graph.has_variants, strict=True)]


def _scaled_volume(graph: Graph, traits: Traits, draws: Draws) -> Array:
    volume: Array = traits.volume[draws.material]
    if volume.any():
        node = draws.node[volume]
        scaled = np.abs(transforms.axis_lengths(draws.matrix[volume]) - 1).max(axis=1) > transforms.NEGLIGIBLE
        volume[volume] = scaled | transforms.is_stretched(graph.world[node]) | graph.instanced[node]
    return volume


def _passes_through(graph: Graph, draws: Draws, options: Options) -> Array:
    """Morph targets are often sparse, and would grow if rewritten, so only the vertex limit touches them."""
    primitives = graph.document.primitives
    fits = graph.fits_limit(options.vertex_limit)
    untouched: Array = np.isin(draws.reason, UNTOUCHED)
    # three.js breaks ties between blended meshes by the order in which it makes them, which follows their sharing.
    is_shared = mask(len(fits), draws.primitive[untouched])[draws.primitive] & (draws.reason == Reason.BLENDED)
    untouched |= fits[draws.primitive] & (primitives.morphed[draws.primitive] | is_shared)
    return untouched


def _faults(geometries: Geometries) -> tuple[Array, Array]:
    """Which geometries have positions that cannot be baked, and which have normals without a direction."""
    unbounded, unlit = np.zeros((2, geometries.size), bool)
    for pool, first in zip(geometries.pools, geometries.first_in_pool, strict=True):
        ids = slice(first, first + len(pool.vertex_counts))
        if not np.abs(pool.floats("POSITION")).max() < transforms.LARGEST:
            unbounded[ids] = ~(np.abs(pool.bounds).max(axis=(0, 2)) < transforms.LARGEST)
        if "NORMAL" in pool.attributes:
            normals = pool.floats("NORMAL")
            unlit[ids] = np.logical_or.reduceat(~(np.einsum("vi,vi->v", normals, normals) > 1e-4), pool.vertex_starts)
    return unbounded, unlit
