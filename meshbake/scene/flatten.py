"""From a Document to a Scene."""

from dataclasses import replace

import numpy as np

from ..arrays import Array, first_that_holds, lookup, mask, nearest
from ..gltf.extensions import VARIANTS
from ..gltf.record import Record, read_record
from ..options import Options
from . import transforms
from .flags import ruled_flags
from .gamedata import drop_data
from .geometry import Geometries
from .graph import Graph
from .instances import expand_instances
from .keeping import Keeps, decide_keeps
from .loading import load_geometries
from .materials import Traits, material_traits
from .patterns import Matcher
from .reasons import KEEPING, UNTOUCHED, Reason
from .table import Draws, Scene


def flatten(graph: Graph, options: Options) -> Scene:
    document, primitives = graph.document, graph.document.primitives
    earlier = read_record(document.json) or Record()
    matcher = Matcher(graph, earlier.options)
    drop_data(document, options.drop_data, matcher)
    keeps = decide_keeps(graph, matcher, options, earlier.kept)
    traits = material_traits(document.items("materials"))
    draws = _parts(graph, keeps, matcher, options)
    draws = replace(draws, reason=_reasons(graph, keeps, traits, draws))

    is_empty = (primitives.elements[draws.primitive] == 0) | (graph.copies[draws.node] == 0)
    defects = {
        "nothing to draw": draws.node[is_empty],
        "attributes of unequal length": draws.node[primitives.uneven[draws.primitive]],
    }
    if is_empty.any():
        keeps.pinned[draws.node[is_empty]] = True
        draws = draws.take(
            np.flatnonzero(~is_empty | (np.isin(draws.reason, KEEPING) & (primitives.vertices[draws.primitive] > 0)))
        )

    pooled = ~_passes_through(graph, draws, options)
    ordered = traits.blended[primitives.material] | _has_variants(graph)
    geometries, geometry = load_geometries(document, mask(len(ordered), draws.primitive[pooled]), ordered)
    draws = replace(draws, geometry=np.where(pooled, geometry[draws.primitive], -1))
    unbounded, unlit = (lookup(faulty, draws.geometry, False) for faulty in _faults(geometries))
    defects |= {"NaN or infinite positions": draws.node[unbounded], "zero-length normals": draws.node[unlit]}
    draws = draws.updated(unbounded, geometry=-1, reason=Reason.DAMAGED)

    found = {defect: sorted(set(nodes.tolist())) for defect, nodes in defects.items() if len(nodes)}
    return Scene(graph, document.draft(), geometries, expand_instances(graph, draws), keeps, options, found)


def _parts(graph: Graph, keeps: Keeps, matcher: Matcher, options: Options) -> Draws:
    node, size, is_anchor = graph.part_node, len(graph.part_node), keeps.anchor != Reason.NONE
    merge_only = graph.below(matcher.find_nodes("merge_only", options.merge_only))
    return Draws(
        node=node,
        primitive=graph.part_primitive,
        instance=np.full(size, -1),
        geometry=np.full(size, -1),
        material=graph.document.primitives.material[graph.part_primitive],
        tint=np.ones((size, 4), np.float32),
        anchor=nearest(graph.parent, is_anchor)[node],
        matrix=transforms.relative_matrices(graph.local, graph.parent, is_anchor)[node],
        flags=ruled_flags(graph, matcher, options),
        scene_set=graph.scene_set[node],
        reason=np.zeros(size, np.int64),
        merge_only=merge_only[node] | (not options.instancing),
        adrift=np.zeros(size, bool),
    )


def _reasons(graph: Graph, keeps: Keeps, traits: Traits, draws: Draws) -> Array:
    primitives, own = graph.document.primitives, keeps.own_mesh[draws.node]
    return first_that_holds(
        (own, np.isin(own, UNTOUCHED)),
        (Reason.DAMAGED, primitives.uneven[draws.primitive]),
        (Reason.SKINNED, graph.having("skin")[draws.node]),
        (Reason.MORPHED, primitives.morphed[draws.primitive]),
        (own, own != Reason.NONE),
        (Reason.LOD, traits.has_lod[draws.material]),
        (Reason.VARIANTS, _has_variants(graph)[draws.primitive]),
        (Reason.BLENDED, traits.blended[draws.material]),  # engines sort these by object
        (Reason.ZERO_SCALE, transforms.is_collapsed(draws.matrix)),  # normals would be lost
        (Reason.VOLUME, _scaled_volume(graph, traits, draws)),  # thickness is in mesh space
    )


def _has_variants(graph: Graph) -> Array:
    return np.array(["extensions" in p and VARIANTS in p["extensions"] for p in graph.document.primitives.items], bool)


def _scaled_volume(graph: Graph, traits: Traits, draws: Draws) -> Array:
    volume: Array = traits.volume[draws.material]
    if volume.any():
        node = draws.node[volume]
        scaled = np.abs(transforms.axis_lengths(draws.matrix[volume]) - 1).max(axis=1) > 1e-5
        volume[volume] = scaled | transforms.is_stretched(graph.world[node]) | graph.instanced[node]
    return volume


def _passes_through(graph: Graph, draws: Draws, options: Options) -> Array:
    """Morph targets are often sparse, and would grow if rewritten, so only a limit on indices touches them."""
    primitives, accessors = graph.document.primitives, graph.document.accessors
    narrow = lookup(accessors.size, primitives.indices, 0) <= 2
    fits = narrow & (primitives.vertices <= (options.max_vertices or np.inf))
    untouched: Array = np.isin(draws.reason, UNTOUCHED) | (primitives.morphed & fits)[draws.primitive]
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
