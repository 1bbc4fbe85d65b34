"""Names the nodes, materials and data that advice is about, as the source has them."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from ..keep.game_data import data_keys
from ..scene.table import Scene
from ..support.arrays import Array

EXAMPLES = 3  # names in a line of advice
MOST_SEARCHED = 200  # for different ones, since there may be a million


def first_few(names: Iterable[str]) -> list[str]:
    """Examples, each different."""
    different = dict.fromkeys(islice(names, MOST_SEARCHED))
    return list(different)[:EXAMPLES]


def listed(names: list[str]) -> str:
    """Such as `Wood, Stone, Glass and 4 more`."""
    return listed_of(names[:EXAMPLES], len(names))


def listed_of(examples: list[str], total: int) -> str:
    text = ", ".join(examples)
    return f"{text} and {total - len(examples):,} more" if total > len(examples) else text


def source_materials(scene: Scene, rows: Array) -> Array:
    """The materials of these rows as the user knows them, before equal ones were made one."""
    source = scene.graph.document.primitives.material[scene.draws.primitive[rows]]
    now = scene.draws.material[rows]
    is_blob_shadow = scene.traits.blended[now] & ~scene.traits.blended[source]  # its row is a copy of its caster's
    return np.where(is_blob_shadow, now, source)


def material_label(scene: Scene, index: int) -> str:
    if index < 0:
        return "the default material"
    return scene.assets.json["materials"][index].get("name") or f"materials[{index}]"


def material_names(scene: Scene, rows: Array) -> list[str]:
    """Of these rows, the most used first."""
    materials, uses = np.unique(source_materials(scene, rows), return_counts=True)
    most_used_first = materials[np.argsort(-uses, kind="stable")]
    return [material_label(scene, index) for index in most_used_first.tolist()]


def node_data_keys(scene: Scene, index: int) -> list[str]:
    """The keys by which a node, its mesh and its primitives carry game data, and the extensions that point at it."""
    node = scene.graph.nodes[index]
    mesh = scene.graph.document.json["meshes"][node["mesh"]] if "mesh" in node else {}
    items = (node, mesh, *mesh.get("primitives", ()))
    keys = [key for item in items for key in data_keys(item, scene.options.addon_keys)]
    pointed = scene.keeps.pointed
    if pointed.nodes[index]:
        keys += pointed.extensions
    return list(dict.fromkeys(keys))


def material_data_keys(scene: Scene, index: int) -> list[str]:
    """The same for a material, if it is one of the source's."""
    pointed = scene.keeps.pointed
    if not 0 <= index < len(pointed.materials):
        return []
    keys = data_keys(scene.graph.document.json["materials"][index], scene.options.addon_keys)
    return keys + pointed.extensions if pointed.materials[index] else keys
