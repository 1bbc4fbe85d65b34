"""Cuts each geometry that is over the vertex limit into chunks."""

from dataclasses import replace

import numpy as np

from ..scene import transforms
from ..scene.geometry import Pool, join_pools
from ..scene.table import Scene
from ..scene.welding import weld_pool
from ..support.arrays import Array, distinct, ints, lookup, owners, runs
from ..support.threads import in_threads
from .restore_bounds import OUTLINE_VERTICES, needs_outline


def split_large(scene: Scene) -> Scene:
    limit = scene.options.max_vertices
    draws = scene.draws
    geometries = scene.geometries
    over = lookup(geometries.vertices, draws.geometry, 0) > (limit or np.inf)
    two_sided = distinct(draws.geometry[over & (scene.traits.blended & scene.traits.double_sided)[draws.material]])
    over &= ~np.isin(draws.geometry, [each for each in two_sided.tolist() if _shows_both_sides(geometries.one(each))])
    if not over.any():
        return scene
    large = distinct(draws.geometry[over])
    outlined = np.isin(large, draws.geometry[needs_outline(scene)]) & (limit > 4 * OUTLINE_VERTICES)
    jobs = list(zip(large.tolist(), (limit - OUTLINE_VERTICES * outlined).tolist(), strict=True))
    pools = in_threads(lambda job: _chunks(geometries.one(job[0]), job[1]), jobs)
    grown = geometries.plus(pools)

    first = np.arange(geometries.size)
    count = np.ones(geometries.size, np.int64)
    first[large] = grown.first_in_pool[-len(pools) :]
    count[large] = ints(len(pool.vertex_counts) for pool in pools)
    counts = lookup(count, draws.geometry, 1)
    draws = replace(draws.take(owners(counts)), geometry=runs(lookup(first, draws.geometry, -1), counts))
    return replace(scene, geometries=grown, draws=draws)


def _shows_both_sides(pool: Pool) -> bool:
    """Engines draw all back faces of a blended mesh before its front faces. Chunks of a bent one would show."""
    positions = pool.floats("POSITION").astype(np.float64)
    spread = np.linalg.eigvalsh(np.cov(positions.T))
    return pool.layout.corners == 3 and bool(spread[0] > transforms.NEGLIGIBLE**2 * spread[2])


def _chunks(whole: Pool, limit: int) -> Pool:
    """Halves by space, so that the chunks cull well. Blended elements are cut in their order instead."""
    elements = whole.indices.reshape(-1, whole.layout.corners)
    positions = whole.floats("POSITION")
    chunks = []
    pending = [(np.arange(len(positions)), elements)]
    while pending:
        vertices, elements = _compact(*pending.pop())
        if len(vertices) <= limit:
            attributes = {name: values.take(vertices, axis=0) for name, values in whole.attributes.items()}
            counts = ints([len(vertices)]), ints([elements.size])
            chunks.append(Pool(whole.layout, attributes, counts[0], elements.ravel(), counts[1], whole.ordered))
            continue
        parts = -(-int(1.02 * len(vertices)) // limit)  # vertices on a seam count on both sides
        middle = min(max(len(elements) * (parts // 2) // parts, 1), len(elements) - 1)
        near = np.arange(len(elements)) < middle
        if not whole.ordered:
            points = positions.take(vertices, axis=0).T.copy()
            along = points[np.ptp(points, axis=1).argmax()]
            near[np.argsort(sum(along[corner] for corner in elements.T), kind="stable")] = near.copy()
        pending += [(vertices, elements[~near]), (vertices, elements[near])]
    return weld_pool(join_pools(chunks))


def _compact(vertices: Array, elements: Array) -> tuple[Array, Array]:
    used = np.zeros(len(vertices), bool)
    used[elements] = True
    return vertices[used], (np.cumsum(used, dtype=np.uint32) - 1)[elements]
