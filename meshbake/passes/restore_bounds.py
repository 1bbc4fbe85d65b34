"""Gives blended and skinned geometry back the extent of its source primitive.

Engines sort blended meshes by their bounds, and three.js culls a skin by the bounds of its first pose. Cutting a
mesh or dropping its unused vertices would change both, so a few outermost vertices stay, unreferenced.
"""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from ..gltf.primitives import all_attributes
from ..scene.geometry import Pool
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..support.arrays import Array, group, ints

DIRECTIONS = np.array([*np.eye(3), *-np.eye(3), *product((-1, 1), repeat=3)], np.float32)
OUTLINE_VERTICES = len(DIRECTIONS)


def needs_outline(scene: Scene) -> Array:
    draws = scene.draws
    sorted_by_bounds = scene.traits.blended[draws.material] & (draws.reason != Reason.NONE)
    needed: Array = (draws.geometry >= 0) & (
        sorted_by_bounds | np.isin(draws.reason, (Reason.SKINNED, Reason.VARIANTS))
    )
    return needed


def restore_outlines(scene: Scene) -> Scene:
    draws = scene.draws
    geometries = scene.geometries
    source = scene.graph.document
    rows = np.flatnonzero(needs_outline(scene))
    if not len(rows):
        return scene
    geometry = draws.geometry[rows]
    position = source.primitives.position[draws.primitive[rows]]
    shrunk = np.any(np.array(geometries.bounds)[:, geometry] != source.accessors.bounds(position), axis=(0, 2))
    has_room = geometries.vertices[geometry] + OUTLINE_VERTICES <= scene.options.vertex_limit
    rows, geometry, position = (column[shrunk & has_room] for column in (rows, geometry, position))
    ids, first = group(geometry, position)

    @cache
    def outermost(accessor: int) -> Array:
        return np.unique(np.nan_to_num(DIRECTIONS @ source.accessors.floats(accessor).T).argmax(axis=1))

    def outlined(row: int) -> Pool:
        pool = geometries.one(draws.geometry[row])
        accessors = all_attributes(source.primitives.items[draws.primitive[row]])
        extra = outermost(accessors["POSITION"])
        attributes = {
            k: np.concatenate([v, source.accessors.read(accessors[k])[extra]]) for k, v in pool.attributes.items()
        }
        return replace(pool, attributes=attributes, vertex_counts=ints([len(attributes["POSITION"])]))

    pools = [outlined(row) for row in rows[first].tolist()]
    return replace(scene, geometries=geometries.plus(pools), draws=draws.updated(rows, geometry=geometries.size + ids))
