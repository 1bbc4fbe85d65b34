"""Gives blended and skinned geometry back the bounds of its source primitive.

Engines sort blended meshes by their bounds, and three.js culls a skin by the bounds of its first pose. Cutting a mesh
or dropping its unused vertices would change both, so a few of the source's outermost vertices are added, which no index
refers to. The pass declines where they would exceed the vertex limit.
"""

from functools import cache
from itertools import product

import numpy as np

from ..gltf.document import Document
from ..gltf.primitives import all_attributes
from ..scene.geometry import Pool, single_geometry
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..support.arrays import Array, group

# Towards the faces and the corners of a cube. The outermost vertex in each of these directions is added.
DIRECTIONS = np.array([*np.eye(3), *-np.eye(3), *product((-1, 1), repeat=3)], np.float32)
BOUNDING_VERTICES = len(DIRECTIONS)


def restore_bounds(scene: Scene) -> Scene:
    draws = scene.draws
    geometries = scene.geometries
    source = scene.graph.document
    rows = np.flatnonzero(needs_source_bounds(scene))
    if not len(rows):
        return scene
    geometry = draws.geometry[rows]
    position = source.primitives.position[draws.primitive[rows]]
    has_shrunk = np.any(np.array(geometries.bounds)[:, geometry] != source.accessors.bounds(position), axis=(0, 2))
    has_room = geometries.vertices[geometry] + BOUNDING_VERTICES <= scene.options.vertex_limit
    is_due = has_shrunk & has_room
    rows = rows[is_due]
    restored = group(geometry[is_due], position[is_due])

    @cache
    def outermost(accessor: int) -> Array:
        distances = np.nan_to_num(DIRECTIONS @ source.accessors.floats(accessor).T)
        return np.unique(distances.argmax(axis=1))

    pools = []
    for row in rows[restored.first].tolist():
        accessors = all_attributes(source.primitives.items[draws.primitive[row]])
        pool = geometries.one(draws.geometry[row])
        pools.append(_with_vertices(pool, source, accessors, outermost(accessors["POSITION"])))
    return scene.with_rows(rows, pools, geometry=geometries.size + restored.ids, equivalent=True)


def needs_source_bounds(scene: Scene) -> Array:
    """The rows that engines sort or cull by the bounds of their own mesh."""
    draws = scene.draws
    is_depth_sorted = scene.traits.blended[draws.material] & (draws.reason != Reason.NONE)
    bounds_matter = is_depth_sorted | np.isin(draws.reason, (Reason.SKINNED, Reason.VARIANTS))
    return np.asarray(bounds_matter & (draws.geometry >= 0))


def _with_vertices(pool: Pool, source: Document, accessors: dict[str, int], vertices: Array) -> Pool:
    """One geometry with these vertices of its source primitive appended."""
    attributes = {}
    for name, values in pool.attributes.items():
        if name in accessors:
            added = source.accessors.read(accessors[name])[vertices]
        else:  # a pass gave it this attribute. Any valid value will do, since these vertices are not drawn
            added = values[np.zeros_like(vertices)]
        attributes[name] = np.concatenate([values, added])
    return single_geometry(pool.layout, attributes, pool.indices, pool.ordered)
