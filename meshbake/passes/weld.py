"""Welds equal vertices and orders triangles for the vertex cache, once for each distinct geometry.

Every geometry keeps its id and draws what it drew, so no row changes. Blended elements keep their order.
"""

from dataclasses import replace

from ..scene.geometry import Geometries
from ..scene.table import Scene
from ..scene.welding import weld_pool
from ..support.threads import in_threads


def weld(scene: Scene) -> Scene:
    welded = in_threads(weld_pool, scene.geometries.pools)
    return replace(scene, geometries=Geometries(welded))
