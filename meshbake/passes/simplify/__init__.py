"""Removes triangles, once for each distinct geometry. Open borders stay as they are, so no crack opens."""

from dataclasses import replace

import numpy as np

from ...gltf import meshoptimizer
from ...gltf.allowances import Simplify
from ...plan.buckets import preview
from ...scene.extents import mesh_scales
from ...scene.geometry import Pool
from ...scene.reasons import Reason
from ...scene.table import Scene
from ...scene.welding import weld_pool
from ...settings.units import number
from ...support.arrays import Array, distinct, ints, mask, members, owners
from ...support.threads import in_threads
from ..drop_flat_normals import face_normals, is_flat
from .deviation import Gauge

FEWEST_TRIANGLES = 13  # a box has nothing to spare
OF_THICKNESS = 0.2  # the most error, as a share of a mesh's middle extent, so that a post does not vanish
# The change in an attribute that counts as much as the error does in the position.
NORMAL_CHANGE = 1.0
SKIN_CHANGE = 0.3
COLOR_WEIGHT = 1.0  # whatever the error: a painted spot on a flat floor has no shape to hold it
# The share of the error that meshoptimizer is given in each attempt. After the last, a piece stays whole.
ATTEMPTS = (0.75, 0.6, 0.45, 0.3, 0.1)


def simplify_meshes(scene: Scene) -> Scene:
    if not scene.options.simplify:
        return scene
    scene = scene.allowing(Simplify(scene.options.simplify, option="simplify"))
    meshoptimizer.simplifier()  # a missing extra is an error whatever the scene holds
    draws = scene.draws
    geometries = scene.geometries
    rows = np.flatnonzero((draws.geometry >= 0) & (scene.triangles >= FEWEST_TRIANGLES))
    rows = rows[~scene.graph.document.primitives.morphed[draws.primitive[rows]]]
    error = OF_THICKNESS * np.median(geometries.bounds[1] - geometries.bounds[0], axis=1)
    np.minimum.at(error, draws.geometry[rows], scene.options.simplify / mesh_scales(scene).of_geometry[rows])

    used = distinct(draws.geometry[rows])
    flat = np.zeros(geometries.size, bool)
    for _, alike in members(geometries.pool[used]):
        pool = geometries.gather(used[alike])
        flat[used[alike]] = "NORMAL" in pool.attributes and is_flat(pool)
    jobs = [used[alike] for _, alike in members(2 * geometries.pool[used] + flat[used])]
    pools = in_threads(lambda ids: _simplified(geometries.gather(ids), error[ids], flat[ids[0]]), jobs)

    grown = geometries.plus(pools)
    new = np.arange(geometries.size)
    new[np.concatenate([ints(()), *jobs])] = np.arange(geometries.size, grown.size)
    rows = rows[grown.corners[new[draws.geometry[rows]]] < grown.corners[draws.geometry[rows]]]
    free = rows[draws.reason[rows] == Reason.NONE]
    simpler = scene.with_rows(rows, pools, geometry=new[draws.geometry[rows]])
    simpler = simpler.with_rows(free, stays_instanced=preview(scene, free).worth_a_draw)
    before = int(scene.triangles.sum())
    after = int(simpler.triangles.sum())
    text = f"{before - after:,} of {number(before, 'triangle')} removed"
    text += f"; no surface moved more than {scene.options.simplify:g}"
    return simpler.with_loss("simplify", before - after, text)


def _simplified(source: Pool, errors: Array, flat: bool) -> Pool:
    """Every edge of a flat-shaded mesh is a seam that could not move, so its normals are made anew afterwards."""
    pool = weld_pool(source.without("NORMAL")) if flat else source
    corners = _fewer_triangles(pool, errors).ravel()
    geometry = owners(pool.vertex_counts)[corners]
    indices = (corners - pool.vertex_starts[geometry]).astype(np.uint32)
    pool = replace(pool, indices=indices, index_counts=np.bincount(geometry))
    return weld_pool(_faceted(pool, source) if flat else pool)


def _fewer_triangles(pool: Pool, errors: Array) -> Array:
    """A piece that strays is simplified again from its source, more gently and with the stray vertices locked."""
    uv_lengths: dict[str, Array] = {
        name: _uv_length(pool, name) for name in pool.attributes if name in ("TEXCOORD_0", "TEXCOORD_1")
    }
    gauge = Gauge(pool, errors, uv_lengths)
    positions = pool.floats("POSITION")
    attributes = _weighed_attributes(pool, errors, uv_lengths)
    locked = np.zeros(len(positions), bool)

    def attempt(slot: int, triangles: Array, share: float) -> Array:
        start = pool.vertex_starts[slot]
        own = slice(start, start + pool.vertex_counts[slot])
        indices = triangles.ravel() - start
        kept = meshoptimizer.simplify(indices, positions[own], attributes[own], locked[own], share * errors[slot])
        return np.asarray(kept.reshape(-1, 3) + start if 0 < len(kept) < len(indices) else triangles)

    pending = gauge.source
    done = []
    for share in ATTEMPTS:
        by_geometry = members(gauge.geometry[pending[:, 0]])
        triangles = np.concatenate([attempt(slot, pending[some], share) for slot, some in by_geometry])
        strays = gauge.strays(pending, triangles)
        locked |= strays
        in_stray_piece = mask(len(strays), gauge.piece[strays])[gauge.piece]
        done.append(triangles[~in_stray_piece[triangles[:, 0]]])
        pending = pending[in_stray_piece[pending[:, 0]]]
        if not len(pending):
            break
    triangles = np.concatenate([*done, pending])
    # Blending shows the order of the pieces.
    first_in_piece = np.full(len(positions), len(gauge.source))
    np.minimum.at(first_in_piece, gauge.piece[gauge.source[:, 0]], np.arange(len(gauge.source)))
    return np.asarray(triangles[np.argsort(first_in_piece[gauge.piece[triangles[:, 0]]], kind="stable")])


def _weighed_attributes(pool: Pool, errors: Array, uv_lengths: dict[str, Array]) -> Array:
    """In units of the size of each mesh, as meshoptimizer measures its error."""
    size = (pool.bounds[1] - pool.bounds[0]).max(axis=1)
    share = np.repeat(errors / size, pool.vertex_counts)[:, None]
    columns = [np.empty((len(share), 0))]
    for name in pool.attributes:
        if name == "NORMAL":
            columns.append(pool.floats(name) * share / NORMAL_CHANGE)
        elif name == "COLOR_0":
            columns.append(pool.floats(name) * COLOR_WEIGHT)
        elif name in uv_lengths:
            columns.append(pool.floats(name) * np.repeat(uv_lengths[name] / size, pool.vertex_counts)[:, None])
        elif name == "WEIGHTS_0" and "JOINTS_0" in pool.attributes:  # each joint pulls in a direction of its own
            pulls = np.sin(pool.attributes["JOINTS_0"][..., None] * np.array([1.3, 2.9, 4.7]))
            columns.append(np.einsum("vj,vji->vi", pool.floats(name), pulls) * share / SKIN_CHANGE)
    return np.nan_to_num(np.hstack(columns), posinf=0, neginf=0)


def _uv_length(pool: Pool, name: str) -> Array:
    """For each geometry, how long a UV unit is on its surface: a texture may slide as far as a vertex may move."""
    ends = pool.pool_indices().reshape(-1, 3)
    lengths = (
        np.add.reduceat(np.linalg.norm(values[ends[:, 0]] - values[ends[:, 1]], axis=1), pool.index_starts // 3)
        for values in (pool.floats("POSITION"), pool.floats(name))
    )
    return np.asarray(np.divide(*lengths))


def _faceted(pool: Pool, source: Pool) -> Pool:
    """Each corner as a vertex of its own, with the normal of its triangle."""
    corners = pool.pool_indices()
    normals = face_normals(pool)
    normals = np.where(np.isfinite(normals), normals, [0, 1, 0])
    attributes = {name: values.take(corners, axis=0) for name, values in pool.attributes.items()}
    attributes["NORMAL"] = source.layout.formats["NORMAL"].from_float(np.repeat(normals, 3, axis=0))
    indices = np.arange(len(corners)) - np.repeat(pool.index_starts, pool.index_counts)
    return Pool(
        source.layout, attributes, pool.index_counts, indices.astype(np.uint32), pool.index_counts, pool.ordered
    )
