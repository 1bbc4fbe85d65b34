"""Remedies for what is kept: by name, as a collider, or for its game data."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...gltf.record import Kept, read_record
from ...gltf.references import pointed_at
from ...keep.game_data import NEVER_DROPPED, data_keys
from ...scene.reasons import KEEPING, Reason
from ...settings.units import number
from ...support.arrays import Array, distinct, lookup, mask
from ..names import EXAMPLES, node_data_keys
from .forecast import Forecast
from .remedy import Remedy
from .steps import (
    MERGE_BLENDED,
    flags,
)

MOST_NODES = 1000  # whose data is read for one remedy, so that an audit of a huge scene stays quick
MOST_NAMED_KEYS = 2 * EXAMPLES  # a longer command would not be read
OWN_KEYS = frozenset({"meshbake"})  # under which a file marks what to keep
NO_REAL_LOOKUP = "if a match is no real lookup, name the scripts that count with --keep-from, or use --no-read-code"

DataKeys = frozenset[str]


class DataToDrop(NamedTuple):
    freed: list[int]  # the nodes or materials that would have no data left
    advice: str


def kept_meshes(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    """For kept meshes, each of which is its own anchor, and for what hangs under kept nodes."""
    scene = forecast.scene
    why_kept = scene.keeps.own_mesh
    anchors = distinct(forecast.anchor[held & (forecast.anchor >= 0)])
    keys = {node: frozenset(node_data_keys(scene, node)) for node in anchors[:MOST_NODES].tolist()}
    unkept = materials_kept_only_by_use(forecast)

    def saved(nodes: Array | list[int], merge_blended: bool = False) -> int:
        is_released = mask(scene.graph.size, nodes) & (scene.keeps.anchor != Reason.ANIMATED)
        return forecast.saved_by_releasing(is_released, unkept, merge_blended) if is_released.any() else 0

    yield from _regenerating(forecast, anchors, unkept)

    kept_for_data = {node: own for node, own in keys.items() if own and why_kept[node] == Reason.GAME_DATA}
    for drop in data_to_drop(kept_for_data):
        yield Remedy(saved(drop.freed), drop.advice)
        with_merging = f"{flags(MERGE_BLENDED.options)} {drop.advice}; {MERGE_BLENDED.catch}"
        yield Remedy(saved(drop.freed, merge_blended=True), with_merging)

    without_data = np.array([node for node, own in keys.items() if own <= OWN_KEYS], np.int64)
    reason = why_kept[without_data]
    no_colliders = flags({"colliders": ("",)})
    colliders = without_data[reason == Reason.COLLIDER]
    yield Remedy(saved(colliders), f"{no_colliders}, if the game does not use them as colliders")

    # A bake carries what was kept into the next one, so the flags have to change on its source.
    record = read_record(scene.graph.document.json)
    where = " when you bake the source" if record and record.kept != Kept() else ""
    has_kept_parent = lookup(why_kept == Reason.KEPT_TREE, scene.graph.parent, False)
    descendants = without_data[(reason == Reason.KEPT_TREE) & has_kept_parent[without_data]]
    yield Remedy(saved(descendants), f"use --keep instead of --keep-tree{where}, so that descendants merge")

    named = without_data[reason == Reason.KEPT]
    is_in_code = np.isin(named, list(scene.keeps.in_code.nodes))
    text = f"take the names out of the code{where}, if the game does not need them; {NO_REAL_LOOKUP}"
    yield Remedy(saved(named[is_in_code]), text)
    text = f"take them out of --keep and of extras{where}, and remove their marks, if the game does not look them up"
    yield Remedy(saved(named[~is_in_code]), text)


def _regenerating(forecast: Forecast, nodes: Array, unkept: Array) -> Iterator[Remedy]:
    """For a component that gltfjsx wrote, which names what it draws."""
    scene = forecast.scene
    in_code = scene.keeps.in_code
    generated = {node: use.file for node, use in in_code.nodes.items() if use.is_from_gltfjsx}
    if generated.keys().isdisjoint(nodes.tolist()):
        return
    file, count = Counter(generated.values()).most_common(1)[0]
    named = mask(scene.graph.size, [node for node in generated if generated[node] == file])
    names_all = named[scene.graph.mesh >= 0].all()
    its_materials = [material for material, use in in_code.materials.items() if use.file == file]
    unkept = unkept | mask(forecast.material_count, its_materials)
    yield Remedy(
        forecast.saved_by_releasing(named & (scene.keeps.anchor != Reason.ANIMATED), unkept),
        f"gltfjsx wrote {file}, which names {'every mesh' if names_all else number(count, 'node')}. Move it out of "
        f"the project, bake again with --keep for what your edits of it use, and write it anew from the bake: "
        f"npx gltfjsx BAKE.glb --keepnames -o {shlex.quote(file)}",
    )


def data_to_drop(keys_of: dict[int, DataKeys]) -> Iterator[DataToDrop]:
    """For nodes or materials with these keys: first the commonest set of keys, then all that can be dropped."""
    droppable = Counter(keys for keys in keys_of.values() if keys.isdisjoint(NEVER_DROPPED))
    if not droppable:
        return
    commonest = max(droppable, key=lambda keys: droppable[keys])
    everything = frozenset[str]().union(*droppable)
    for dropped in (commonest, everything):
        freed = [index for index, keys in keys_of.items() if keys <= dropped]
        yield DataToDrop(freed, _drop_data_advice(dropped))


def _drop_data_advice(keys: DataKeys) -> str:
    can_be_typed = len(keys) <= MOST_NAMED_KEYS and all(key and key.isprintable() for key in keys)
    if can_be_typed:
        return flags({"drop_data": tuple(sorted(keys))}) + ", if the game does not read that"
    return flags({"drop_data": ("*",)}) + ", if the game reads no data from the file"


def materials_kept_only_by_use(forecast: Forecast) -> Array:
    """For each material: whether nothing keeps it but a kept mesh that uses it."""
    scene = forecast.scene
    document = scene.graph.document
    materials = document.items("materials")
    of_kept_meshes = forecast.material[np.isin(forecast.reason, KEEPING)]
    only_by_use = mask(forecast.material_count, of_kept_meshes)
    for index in np.flatnonzero(only_by_use[: len(materials)]).tolist():
        is_requested = materials[index].get("name") in scene.keeps.requested.materials
        has_data = data_keys(materials[index], scene.options.addon_keys)
        only_by_use[index] = not is_requested and not has_data
    only_by_use[pointed_at(document.find, "materials")] = False
    # What an unknown extension may point at stays kept, unless dropping it for the sake of a node frees it too.
    pointed = scene.keeps.pointed
    of_pointed_nodes = forecast.material[pointed.nodes[forecast.node]]
    only_by_use[np.setdiff1d(np.flatnonzero(pointed.materials), of_pointed_nodes)] = False
    return only_by_use
