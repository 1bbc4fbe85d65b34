"""Warnings: what a user should know about a bake that went through."""

import numpy as np

from ..arrays import distinct, lookup
from ..scene.table import Scene
from .holdouts import first_few


def warnings(scene: Scene) -> list[str]:
    return [text for notice in (_defects, _no_scene, _oversize, _unknown_extensions) if (text := notice(scene))]


def _some(scene: Scene, nodes: list[int]) -> str:
    names = first_few(map(scene.graph.label, nodes))
    return ", ".join(names) + (f" and {len(nodes) - len(names):,} more" if len(nodes) > len(names) else "")


def _defects(scene: Scene) -> str:
    found = "; ".join(f"{defect} in {_some(scene, nodes)}" for defect, nodes in scene.defects.items())
    return found and f"The source has faulty meshes: {found}. Other meshes are not affected."


def _no_scene(scene: Scene) -> str:
    return "" if scene.graph.document.items("scenes") else "The file has no scene, so it draws nothing to merge."


def _oversize(scene: Scene) -> str:
    draws, limit = scene.draws, scene.options.max_vertices
    whole = scene.graph.document.primitives.vertices[draws.primitive]
    vertices = np.where(draws.geometry < 0, whole, lookup(scene.geometries.vertices, draws.geometry, 0))
    nodes = distinct(draws.node[vertices > (limit or np.inf)]).tolist()
    cause = "kept, faulty, in no scene, or blended and double-sided"
    return f"Not split at {limit:,} vertices ({cause}): {_some(scene, nodes)}." if nodes else ""


def _unknown_extensions(scene: Scene) -> str:
    names = scene.keeps.unknown_extensions
    if not names:
        return ""
    accessors = scene.graph.document.accessors
    return (
        f"An unknown extension ({', '.join(first_few(names))}) may point at anything, so nothing was removed: "
        f"all {scene.graph.size:,} nodes and {int(accessors.count @ accessors.size):,} bytes of source data "
        f"stay in the file. If the game does not read it: --drop-data {names[0]}"
    )
