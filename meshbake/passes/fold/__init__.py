"""Folds materials that differ only in factors into one.

Base colours move into vertex colours, and metalness, roughness, emission and specular factors into a small palette
texture. The rows get the new material, a tint and a swatch; merging writes those into their vertices. A material stays
as it is where the game relies on it, where the larger vertices cost more than its draw, or where no draw is saved.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...plan.buckets import preview
from ...scene.cost import COLOR_BYTES, SWATCH_BYTES
from ...scene.material_factors import EMISSION, Factors, split_factors
from ...scene.reasons import Reason
from ...scene.table import Scene
from ...support.arrays import Array, group, mask, members, totals, variety
from .palette import emission_ranges, fold_into_one
from .uv_sets import shared_uv_sets


class Folds(NamedTuple):
    """Rows, and what each is folded into."""

    rows: Array
    fold_group: Array  # equal for the rows that get one material
    uv_set: Array  # that its palette samples, or -1

    def take(self, which: Array) -> "Folds":
        return Folds(self.rows[which], self.fold_group[which], self.uv_set[which])


def fold_materials(scene: Scene) -> Scene:
    if not scene.options.fold:
        return scene
    draws = scene.draws
    rows = np.flatnonzero(draws.reason == Reason.NONE)
    rows = rows[variety(draws.merge_group[rows], draws.material[rows]) > 1]
    if not len(rows):
        return scene
    factors = split_factors(scene, draws.material[rows])
    rows = rows[factors.fold_group[draws.material[rows]] >= 0]
    rows = rows[_is_affordable(scene, rows, factors)]
    folds = _choose_folds(scene, rows, factors)
    if not len(folds.rows):
        return scene
    folded = _folded(scene, factors, folds)
    batch = preview(folded, folds.rows).batch
    saves_a_draw = variety(batch, draws.material[folds.rows]) > 1
    return folded if saves_a_draw.all() else _folded(scene, factors, folds.take(saves_a_draw))


def _stored_vertices(scene: Scene, rows: Array) -> Array:
    """The vertices of each row. Copies count once, since many of them would be instanced."""
    draws = scene.draws
    copies = group(draws.merge_group[rows], draws.material[rows], draws.geometry[rows])
    vertices: Array = scene.geometries.vertices[draws.geometry[rows]] * mask(len(rows), copies.first)
    return vertices


def _is_affordable(scene: Scene, rows: Array, factors: Factors) -> Array:
    """For each row, whether the colours and swatches of its batch would cost less than the draw that it has."""
    material = scene.draws.material[rows]
    fold_group = factors.fold_group[material]
    needs_colors = variety(fold_group, factors.tint_ids()[material]) > 1
    needs_swatches = variety(fold_group, factors.swatch_ids()[material]) > 1
    added_stride = COLOR_BYTES * needs_colors + SWATCH_BYTES * needs_swatches
    batch = group(scene.draws.merge_group[rows], material).ids
    added_bytes = totals(batch, added_stride * _stored_vertices(scene, rows))
    return np.asarray(scene.cost.affords_for_a_draw(added_bytes)[batch])


def _choose_folds(scene: Scene, rows: Array, factors: Factors) -> Folds:
    """Of these rows, those that have something to fold with."""
    material_group = group(factors.fold_group, _emission_range_ids(factors)).ids
    rows = rows[_meets_another_material(scene, rows, material_group[scene.draws.material[rows]])]
    material = scene.draws.material[rows]
    foldable = material_group[material]
    swatch = factors.swatch_ids()[material]

    geometry_sets = scene.geometries.of_layout(lambda layout: layout.uv_sets)[scene.draws.geometry[rows]]
    first_free = np.maximum(geometry_sets, scene.traits.uv_sets[material])
    has_palette = (first_free < scene.engine.uv_sets) & (variety(foldable, swatch) > 1)
    vertices = _stored_vertices(scene, rows[has_palette])
    uv_set = np.full(len(rows), -1)
    uv_set[has_palette] = shared_uv_sets(foldable[has_palette], first_free[has_palette], vertices, scene.cost)

    fixed_swatch = np.where(has_palette, -1, swatch)  # without a palette, only the tints can differ
    fold_group = group(foldable, uv_set, fixed_swatch).ids
    return Folds(rows, fold_group, uv_set).take(_meets_another_material(scene, rows, fold_group))


def _emission_range_ids(factors: Factors) -> Array:
    """For each material. Of those that could fold, it is equal where one palette can hold their emissions."""
    emission = factors.values[:, EMISSION]
    ranges = np.zeros(len(emission), np.int64)
    emitting = np.flatnonzero(emission.any(axis=1) & (factors.fold_group >= 0))
    for _, places in members(factors.fold_group[emitting]):
        ranges[emitting[places]] = emission_ranges(emission[emitting[places]])
    return ranges


def _meets_another_material(scene: Scene, rows: Array, fold_group: Array) -> Array:
    """For each row, whether its group holds another material in the same merge group."""
    draws = scene.draws
    return variety(group(draws.merge_group[rows], fold_group).ids, draws.material[rows]) > 1


def _folded(scene: Scene, factors: Factors, folds: Folds) -> Scene:
    assets = scene.assets.draft()
    rows = folds.rows
    material = scene.draws.material[rows]
    tint = scene.draws.tint[rows]
    palette_uv = np.zeros((len(rows), 2))
    palette_uv_set = np.full(len(rows), -1)
    for _, places in members(folds.fold_group):
        originals, original = np.unique(material[places], return_inverse=True)
        shared_properties = factors.fixed_properties[factors.fold_group[originals[0]]]
        takes_tints = bool(factors.takes_tints[originals[0]])
        uv_set = int(folds.uv_set[places[0]])
        folded = fold_into_one(assets, shared_properties, factors.values[originals], uv_set, takes_tints)
        material[places] = folded.material
        tint[places] *= folded.tints[original]
        if folded.swatches is not None:
            palette_uv[places] = folded.swatches[original]
            palette_uv_set[places] = uv_set
    scene = replace(scene, assets=assets)
    return scene.with_rows(rows, material=material, tint=tint, palette_uv=palette_uv, palette_uv_set=palette_uv_set)
