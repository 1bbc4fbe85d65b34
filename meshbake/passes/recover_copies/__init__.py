"""Finds geometries that are one mesh with different transforms applied, so that the planner can instance them.

Copies have the same triangles in the same order, which pairs up their vertices. A mirror reverses the triangles, so
mirrored copies match each other: they need an instanced draw of their own in any case.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...plan.buckets import preview
from ...plan.cost import INDEX_BYTES, INSTANCE_BYTES, least_shared
from ...scene import transforms
from ...scene.geometry import Geometries, Pool
from ...scene.reasons import Reason
from ...scene.table import Scene
from ...support.arrays import Array, distinct, group, intern, members, variety
from .fitting import Shapes, match, shape_clusters

MOVED = ("POSITION", "NORMAL", "TANGENT")
SAMPLE = 12  # vertices that tell shapes apart
ATTEMPTS = 4  # within a cluster of look-alikes, each against another original


def recover_copies(scene: Scene) -> Scene:
    draws = scene.draws
    geometries = scene.geometries
    rows = np.flatnonzero((draws.reason == Reason.NONE) & ~draws.merge_only & (draws.rig < 0))
    rows = rows[~scene.traits.volume[draws.material[rows]]]  # thickness is in mesh space
    if not scene.options.recover_copies or not len(rows):
        return scene
    original = np.arange(geometries.size)
    placed = np.tile(transforms.IDENTITY, (geometries.size, 1, 1))
    node = np.zeros(geometries.size, np.int64)
    node[draws.geometry[rows]] = draws.node[rows]
    of_node = np.full((scene.graph.size, 3, 4), np.nan)  # the other primitives of a mesh were moved alike
    pools: list[Pool] = []
    for ids, pool in _look_alikes(scene, rows):
        for _ in range(ATTEMPTS):
            model, matrices, matched = match(Shapes.of(pool), of_node[node[ids]])
            if len(found := ids[matched]) > 1:
                original[found] = geometries.size + len(pools)
                placed[found] = matrices[matched]
                of_node[node[found]] = matrices[matched]
                pools.append(model.as_pool(pool.take(np.flatnonzero(matched)[:1])))
            matched[model.source] = True
            if not _is_worth_it(scene, ids := ids[~matched]):
                break
            pool = pool.take(np.flatnonzero(~matched))
    rows = rows[original[draws.geometry[rows]] >= geometries.size]
    if not len(rows):
        return scene

    def recovered(rows: Array) -> Scene:
        matrix = transforms.multiply(draws.matrix[rows], placed[draws.geometry[rows]])
        return scene.with_rows(rows, pools, geometry=original[draws.geometry[rows]], matrix=matrix)

    # A copy that would be merged anyway is better off with its own exact vertices.
    return recovered(rows[preview(recovered(rows), rows).instanced])


def _is_worth_it(scene: Scene, ids: Array) -> bool:
    if len(ids) < 2:
        return False
    geometries = scene.geometries
    one = ids[0]
    size = geometries.vertex_bytes[one]
    saved = (len(ids) - 1) * (size + INDEX_BYTES * geometries.corners[one] - INSTANCE_BYTES)
    return bool(saved > least_shared(scene.options))


def _look_alikes(scene: Scene, rows: Array) -> Iterator[tuple[Array, Pool]]:
    """Geometries that are equal in all that a transform leaves alone, the largest first."""
    draws = scene.draws
    geometries = scene.geometries
    geometry = draws.geometry[rows]
    sizes = group(geometries.layout, geometries.vertices, geometries.corners).ids
    together = variety(group(draws.merge_group[rows], draws.material[rows], sizes[geometry]).ids, geometry) > 1
    used = distinct(geometry[together])
    used = used[geometries.of_layout(lambda layout: layout.corners)[used] == 3]
    alike = sorted((used[at] for _, at in members(sizes[used])), key=lambda ids: -geometries.vertices[ids[0]])
    is_worth_it = partial(_is_worth_it, scene)
    clusters = (ids[at] for ids in filter(is_worth_it, alike) for at in shape_clusters(_sample(geometries, ids)))
    for ids in filter(is_worth_it, clusters):
        pool = geometries.gather(ids)
        fixed = [pool.indices, *(values for name, values in pool.attributes.items() if name not in MOVED)]
        tables = [values.reshape(len(ids), -1) for values in fixed]
        for _, slots in members(group(*(intern(map(np.ndarray.tobytes, table)).ids for table in tables)).ids):
            if _is_worth_it(scene, ids[slots]):
                yield ids[slots], pool.take(slots)


def _sample(geometries: Geometries, ids: Array) -> Array:
    """The same few vertices of geometries of one size, whose ids rise: (K, few, 3)."""
    chosen = np.linspace(0, geometries.vertices[ids[0]] - 1, SAMPLE).astype(int)
    found = []
    for index, at in members(geometries.pool[ids]):
        pool = geometries.pools[index]
        found.append(pool.floats("POSITION").take(pool.vertex_starts[geometries.slot[ids[at]], None] + chosen, axis=0))
    return np.concatenate(found, dtype=np.float64)
