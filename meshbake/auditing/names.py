"""Names the nodes, materials and data that advice is about, as the source has them."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from ..keep.game_data import data_keys
from ..scene.table import Scene
from ..support.arrays import Array
from .forecast import source_materials

EXAMPLES = 3


def first_few(names: Iterable[str]) -> list[str]:
    return list(islice(dict.fromkeys(islice(names, 200)), EXAMPLES))


def listed(names: list[str]) -> str:
    more = f" and {len(names) - EXAMPLES:,} more" if len(names) > EXAMPLES else ""
    return ", ".join(names[:EXAMPLES]) + more


def material_label(scene: Scene, index: int) -> str:
    if index < 0:
        return "the default material"
    return scene.assets.json["materials"][index].get("name") or f"materials[{index}]"


def material_names(scene: Scene, rows: Array) -> list[str]:
    """Of these rows, the most used first."""
    materials, uses = np.unique(source_materials(scene, rows), return_counts=True)
    return [material_label(scene, index) for index in materials[np.argsort(-uses, kind="stable")].tolist()]


def node_data_keys(scene: Scene, index: int) -> list[str]:
    """The keys by which a node, its mesh and its primitives carry game data, and the extensions that point at it."""
    node = scene.graph.nodes[index]
    mesh = scene.graph.document.json["meshes"][node["mesh"]] if "mesh" in node else {}
    items = (node, mesh, *mesh.get("primitives", ()))
    keys = [key for item in items for key in data_keys(item, scene.options.addon_keys)]
    pointed = scene.keeps.pointed
    return list(dict.fromkeys(keys + (pointed.extensions if pointed.nodes[index] else [])))


def material_data_keys(scene: Scene, index: int) -> list[str]:
    """The same for a material, if it is one of the source's."""
    pointed = scene.keeps.pointed
    if not 0 <= index < len(pointed.materials):
        return []
    keys = data_keys(scene.graph.document.json["materials"][index], scene.options.addon_keys)
    return keys + (pointed.extensions if pointed.materials[index] else [])
