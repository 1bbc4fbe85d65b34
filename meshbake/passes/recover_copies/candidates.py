"""Sorts geometries into sets that may be copies of each other, by ever dearer tests, before any is fitted."""

from collections.abc import Iterator

import numpy as np

from ...plan.vertex_layouts import TRANSFORMED
from ...scene.cost import INSTANCE_BYTES
from ...scene.geometry import Geometries, Pool
from ...scene.table import Scene
from ...support.arrays import Array, distinct, group, intern, members, variety
from .fitting import FLAT

SAMPLE = 12  # vertices that tell shapes apart
CLEAR_GAP = 2e-3  # in leverage: more than rounding puts between copies
WIDEST_CLUSTER = 4 * CLEAR_GAP  # where so many shapes lie side by side that they leave no clear gap


def find_candidates(scene: Scene, rows: Array) -> Iterator[tuple[Array, Pool]]:
    """The ids and the pool of geometries that are equal in all that a transform leaves alone, the largest first."""
    geometries = scene.geometries
    for same_size in _of_one_size(scene, rows):
        if not worth_recovering(scene, same_size):
            continue
        for cluster in shape_clusters(_sample(geometries, same_size)):
            ids = same_size[cluster]
            if not worth_recovering(scene, ids):
                continue
            pool = geometries.gather(ids)
            for _, slots in members(_content_ids(pool)):
                if worth_recovering(scene, ids[slots]):
                    yield ids[slots], pool.take(slots)


def worth_recovering(scene: Scene, ids: Array) -> bool:
    """Whether these geometries of one size would be instanced, if all of them were copies."""
    if len(ids) < 2:
        return False
    size = scene.geometries.vertex_bytes[ids[0]] + scene.geometries.index_bytes[ids[0]]
    return bool(scene.cost.worth_instancing((len(ids) - 1) * (size - INSTANCE_BYTES)))


def shape_clusters(sample: Array) -> Iterator[Array]:
    """Groups meshes by the leverage of a few vertices, (K, few, 3), which no linear map changes. Copies land in one."""
    leverage = _leverage(sample)
    tells_apart = np.ptp(leverage, axis=0) > CLEAR_GAP
    cluster = np.zeros(len(sample), np.int64)
    for of_one_vertex in leverage.T[tells_apart]:
        line = of_one_vertex + 2 * cluster  # leverage is at most 1, so the clusters so far stay apart
        order = np.argsort(line)
        cluster[order] = np.cumsum(_starts_a_cluster(line[order]))
    return (meshes for _, meshes in members(cluster) if len(meshes) > 1)


def _of_one_size(scene: Scene, rows: Array) -> list[Array]:
    """Sets of triangle geometries with one layout and size, each of which meets another of them in some bucket."""
    draws = scene.draws
    geometries = scene.geometries
    geometry = draws.geometry[rows]
    size_id = group(geometries.layout, geometries.vertices, geometries.corners).ids
    could_share = group(draws.merge_group[rows], draws.material[rows], size_id[geometry]).ids
    used = distinct(geometry[variety(could_share, geometry) > 1])
    used = used[geometries.of_layout(lambda layout: layout.corners)[used] == 3]
    sets = [used[places] for _, places in members(size_id[used])]
    return sorted(sets, key=lambda ids: -geometries.vertices[ids[0]])


def _content_ids(pool: Pool) -> Array:
    """For geometries of one size: equal for those with the same indices, UVs and whatever else no transform moves."""
    count = len(pool.vertex_counts)
    unmoved = [values for name, values in pool.attributes.items() if name not in TRANSFORMED]
    columns = []
    for values in (pool.indices, *unmoved):
        columns.append(intern(map(np.ndarray.tobytes, values.reshape(count, -1))).ids)
    return group(*columns).ids


def _sample(geometries: Geometries, ids: Array) -> Array:
    """The same few vertices of geometries of one size, whose ids rise: (K, few, 3)."""
    chosen = np.linspace(0, geometries.vertices[ids[0]] - 1, SAMPLE).astype(int)
    samples = []
    for index, places in members(geometries.pool[ids]):
        pool = geometries.pools[index]
        starts = pool.vertex_starts[geometries.slot[ids[places]]]
        samples.append(pool.floats("POSITION").take(starts[:, None] + chosen, axis=0))
    return np.concatenate(samples, dtype=np.float64)


def _leverage(sample: Array) -> Array:
    """Each vertex's squared length in an orthonormal basis of its mesh's centred coordinates: (K, few).

    The basis comes from Gram-Schmidt with pivoting, for all meshes at once.
    """
    rest = sample - sample.mean(axis=1, keepdims=True)
    leverage = np.zeros(rest.shape[:2])
    negligible = FLAT**2 * np.einsum("kvi,kvi->k", rest, rest)
    for _ in range(3):
        squared_lengths = np.einsum("kvi,kvi->ki", rest, rest)
        longest = squared_lengths.max(axis=1)
        basis = rest[np.arange(len(rest)), :, squared_lengths.argmax(axis=1)]
        basis *= np.where(longest > negligible, longest**-0.5, 0)[:, None]
        leverage += basis**2
        rest -= basis[:, :, None] * np.einsum("kv,kvi->ki", basis, rest)[:, None]
    return leverage


def _starts_a_cluster(line: Array) -> Array:
    """For rising values: after each clear gap. Many shapes leave none, so also after the widest of each stretch."""
    gaps = np.diff(line, prepend=line[0])
    is_clear = gaps > CLEAR_GAP
    run = np.cumsum(is_clear)
    into_run = line - line[np.searchsorted(run, run)]
    stretches = group(run, (into_run / WIDEST_CLUSTER).astype(np.int64))
    is_widest = gaps == np.maximum.reduceat(gaps, stretches.first)[stretches.ids]
    opens_its_run = np.diff(run[stretches.first], prepend=-1) > 0
    return np.asarray(is_clear | (is_widest & ~opens_its_run[stretches.ids]))
