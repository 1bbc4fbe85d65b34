"""Cuts each geometry that is over the vertex limit into chunks, and its rows into a row for each chunk.

It declines for a bent mesh that is blended and double-sided: engines draw all its back faces before its front faces,
which its chunks could not do.
"""

import math
from dataclasses import replace

import numpy as np

from ..scene import transforms
from ..scene.geometry import Pool, join_pools, single_geometry
from ..scene.table import Scene
from ..scene.welding import weld_pool
from ..support.arrays import Array, distinct, ints, lookup, mask, owners, runs
from ..support.threads import in_threads
from .restore_bounds import BOUNDING_VERTICES, needs_source_bounds

SEAM_GROWTH = 1.02  # vertices on a seam count on both sides


def split_large(scene: Scene) -> Scene:
    draws = scene.draws
    geometries = scene.geometries
    large = _geometries_to_split(scene)
    if not len(large):
        return scene
    limit = scene.options.max_vertices
    # Chunks leave room for the vertices that restore their bounds, unless those would take much of it.
    leaves_room = np.isin(large, draws.geometry[needs_source_bounds(scene)]) & (limit > 4 * BOUNDING_VERTICES)
    limits = dict(zip(large.tolist(), (limit - BOUNDING_VERTICES * leaves_room).tolist(), strict=True))
    pools = in_threads(lambda geometry: _chunks(geometries.one(geometry), limits[geometry]), list(limits))

    chunks = np.ones(geometries.size, np.int64)
    chunks[large] = ints(pool.size for pool in pools)
    first_chunk = np.full(geometries.size, -1)
    first_chunk[large] = geometries.plus(pools).first_in_pool[-len(pools) :]

    is_split = np.isin(draws.geometry, large)
    split_geometry = draws.geometry[is_split]
    old_row = owners(lookup(chunks, draws.geometry, 1))
    scene = replace(scene, draws=draws.take(old_row))
    return scene.with_rows(is_split[old_row], pools, geometry=runs(first_chunk[split_geometry], chunks[split_geometry]))


def _geometries_to_split(scene: Scene) -> Array:
    draws = scene.draws
    is_over = lookup(scene.geometries.vertices, draws.geometry, 0) > scene.options.vertex_limit
    shows_both_sides = (scene.traits.blended & scene.traits.double_sided)[draws.material]
    two_sided = distinct(draws.geometry[is_over & shows_both_sides]).tolist()
    must_stay_whole = [geometry for geometry in two_sided if _is_bent(scene.geometries.one(geometry))]
    return distinct(draws.geometry[is_over & ~np.isin(draws.geometry, must_stay_whole)])


def _is_bent(pool: Pool) -> bool:
    """Whether a geometry is a surface that does not lie in one plane."""
    positions = pool.floats("POSITION").astype(np.float64)
    least_variance, _, most_variance = np.linalg.eigvalsh(np.cov(positions.T))
    return pool.layout.corners == 3 and bool(least_variance > transforms.NEGLIGIBLE**2 * most_variance)


def _chunks(whole: Pool, limit: int) -> Pool:
    """Halves by space, so that the chunks cull well. Blended elements are cut in their order instead."""
    positions = whole.floats("POSITION")
    chunks = []
    pending = [(np.arange(len(positions)), whole.indices.reshape(-1, whole.layout.corners))]
    while pending:
        vertices, elements = _without_unused(*pending.pop())
        if len(vertices) <= limit:
            attributes = {name: values.take(vertices, axis=0) for name, values in whole.attributes.items()}
            chunks.append(single_geometry(whole.layout, attributes, elements.ravel(), whole.ordered))
            continue
        order = np.arange(len(elements)) if whole.ordered else _along_longest_axis(positions, vertices, elements)
        in_first_half = mask(len(elements), order[: _first_half(len(elements), len(vertices), limit)])
        pending.append((vertices, elements[~in_first_half]))
        pending.append((vertices, elements[in_first_half]))
    return weld_pool(join_pools(chunks))


def _first_half(elements: int, vertices: int, limit: int) -> int:
    """How many elements go into the first half, so that both halves end in chunks that are about full."""
    chunks = math.ceil(int(SEAM_GROWTH * vertices) / limit)
    share = elements * (chunks // 2) // chunks
    return min(max(share, 1), elements - 1)


def _along_longest_axis(positions: Array, vertices: Array, elements: Array) -> Array:
    """The order of the elements by their centres."""
    axes = positions.take(vertices, axis=0).T.copy()
    longest = axes[np.ptp(axes, axis=1).argmax()]
    return np.argsort(sum(longest[corner] for corner in elements.T), kind="stable")


def _without_unused(vertices: Array, elements: Array) -> tuple[Array, Array]:
    """The vertices that these elements use, and the elements as indices into those."""
    used = mask(len(vertices), elements)
    new_index = np.cumsum(used, dtype=np.uint32) - 1
    return vertices[used], new_index[elements]
