"""Remedies for draws that materials hold: different ones, blended ones and glass."""

from collections.abc import Callable, Iterator
from operator import itemgetter

import numpy as np

from ...gltf.references import texture_uses
from ...gltf.schema import Json
from ...scene.materials import canonical
from ...support.arrays import Array, intern, lookup, mask
from ..names import listed, material_data_keys, material_names
from .forecast import Forecast
from .kept import data_to_drop, kept_meshes
from .remedy import Remedy, with_saving
from .steps import (
    MERGE_BLENDED,
    flags,
)

# What keeps materials from folding into one, by the name that the advice gives it.
ASPECTS: dict[str, Callable[[Json], object]] = {
    "textures": lambda material: sorted(texture_uses(material), key=itemgetter(0)),
    "sidedness": lambda material: material.get("doubleSided", False),
    "alpha mode": lambda material: (material.get("alphaMode", "OPAQUE"), material.get("alphaCutoff", 0.5)),
    "extensions": lambda material: material.get("extensions", {}),
}


def different_materials(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    scene = forecast.scene
    materials = [*scene.assets.items("materials"), {}]  # index -1 is the default material
    groups = forecast.material_groups()

    def saved_unless_kept(indices: list[int]) -> int:
        unkept = mask(forecast.material_count, indices)
        unkept[forecast.material[~forecast.is_batched]] = False
        return forecast.saved_by_unifying(forecast.material_groups(unkept=unkept)) if unkept.any() else 0

    if not scene.options.fold:
        yield Remedy(forecast.saved_by_unifying(forecast.material_groups(fold=True)), flags({"fold": True}))

    used = np.unique(forecast.material[forecast.is_uncut]).tolist()
    requested = [index for index in used if materials[index].get("name") in scene.keeps.requested.materials]
    keys = {index: frozenset(material_data_keys(scene, index)) for index in used}
    kept_for_data = {index: own for index, own in keys.items() if own and index not in requested}
    for drop in data_to_drop(kept_for_data):
        yield Remedy(saved_unless_kept(drop.freed), drop.advice)

    kept_by_name = [index for index in requested if not keys[index]]
    text = "take them out of --keep-material and the code, if the game does not look them up"
    yield Remedy(saved_unless_kept(kept_by_name), text)

    foldable = [materials[index] for index in used if groups[index] >= 0]
    if scene.options.fold and (differences := _differences(foldable)):
        foldable_as_one = groups.clip(max=0)
        yield Remedy(forecast.saved_by_unifying(foldable_as_one), f"give these materials the same {differences}")

    all_as_one = np.zeros_like(groups)
    text = "give their parts one and the same material"
    yield Remedy(forecast.saved_by_unifying(all_as_one), text)
    yield Remedy(forecast.saved_by_unifying(all_as_one, attributes=0), f"{text}, and the same vertex attributes")


def _differences(materials: list[Json]) -> str:
    """Such as `textures, sidedness and alpha mode`."""

    def differs(aspect: Callable[[Json], object]) -> bool:
        return any(aspect(material) != aspect(materials[0]) for material in materials)

    names = [name for name, aspect in ASPECTS.items() if differs(aspect)]
    if len(names) <= 1:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def blended(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    yield with_saving(MERGE_BLENDED, forecast.saved(held))
    yield from kept_meshes(forecast, held)

    one_call_each = np.ones_like(forecast.calls)  # an opaque surface needs no second pass for its back
    saved = forecast.saved(held, _groups_if_opaque(forecast), one_call_each)
    names = listed(material_names(forecast.scene, forecast.first_row[held]))
    yield Remedy(saved, f"make {names} opaque, if nothing must show through")


def _groups_if_opaque(forecast: Forecast) -> Array:
    groups = forecast.material_groups()
    if not forecast.scene.options.fold:
        return groups
    factors = forecast.factors
    as_opaque = intern(canonical(rest | {"alphaMode": "OPAQUE"}, ()) for rest in factors.fixed_properties).ids
    return np.where(groups < 0, groups, lookup(as_opaque, factors.fold_group, -1))


def transmission(forecast: Forecast, held: Array) -> Iterator[Remedy]:
    """Glass that is blended no longer repeats the opaque draws, but each pane is then a draw."""
    scene = forecast.scene
    is_glass = scene.traits.transmissive[scene.draws.material[forecast.first_row]]
    is_opaque = ~is_glass & ~scene.traits.blended[forecast.material]
    repeated_draws = forecast.calls[is_opaque].sum()
    added_panes = (forecast.calls * (forecast.row_counts - 1))[is_glass].sum()
    names = listed(material_names(scene, forecast.first_row[is_glass]))
    text = f"use alpha blending instead of transmission in {names}"
    yield Remedy(repeated_draws - added_panes, text)
    yield Remedy(repeated_draws, f"{text}, and add {MERGE_BLENDED}")
