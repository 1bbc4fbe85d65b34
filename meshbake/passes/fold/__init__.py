"""Folds materials that differ only in factors into one, where that saves draws."""

from dataclasses import replace

import numpy as np

from ...plan.buckets import preview
from ...plan.uv_sets import shared_uv_sets
from ...scene.material_factors import EMISSION, Factors, split_factors
from ...scene.reasons import Reason
from ...scene.table import Scene
from ...settings.engines import ENGINES
from ...support.arrays import Array, group, mask, members, totals, variety
from .palette import fold_into_one, glow_ranges

# What a vertex gains.
COLOR_BYTES = 8
SWATCH_BYTES = 4


def fold_materials(scene: Scene) -> Scene:
    draws = scene.draws
    rows = np.flatnonzero(draws.reason == Reason.NONE)
    rows = rows[variety(draws.merge_group[rows], draws.material[rows]) > 1]
    if not scene.options.fold or not len(rows):
        return scene
    factors = split_factors(scene, draws.material[rows])
    rows = _affordable(scene, rows[factors.kind[draws.material[rows]] >= 0], factors)
    rows, groups, uv_set = _groups(scene, rows, factors)
    if not len(rows):
        return scene
    folded = _folded(scene, factors, rows, groups, uv_set)
    saves = variety(preview(folded, rows).batch, draws.material[rows]) > 1
    return folded if saves.all() else _folded(scene, factors, rows[saves], groups[saves], uv_set[saves])


def _stored_vertices(scene: Scene, rows: Array) -> Array:
    """Copies count once, since many of them would be instanced."""
    draws = scene.draws
    once = mask(len(rows), group(draws.merge_group[rows], draws.material[rows], draws.geometry[rows]).first)
    vertices: Array = scene.geometries.vertices[draws.geometry[rows]] * once
    return vertices


def _affordable(scene: Scene, rows: Array, factors: Factors) -> Array:
    """The rows of materials whose colours and swatches would cost less than the draw that they have."""
    material = scene.draws.material[rows]
    draw = group(scene.draws.merge_group[rows], material).ids
    kind = factors.kind[material]
    color = factors.tint_ids()[material]
    surface = factors.swatch_ids()[material]
    added = COLOR_BYTES * (variety(kind, color) > 1) + SWATCH_BYTES * (variety(kind, surface) > 1)
    affordable: Array = rows[totals(draw, added * _stored_vertices(scene, rows))[draw] <= scene.options.draw_cost]
    return affordable


def _groups(scene: Scene, rows: Array, factors: Factors) -> tuple[Array, Array, Array]:
    """The rows that have something to fold with, the new material of each, and the UV set of its palette."""
    draws = scene.draws
    geometries = scene.geometries
    glow = np.zeros(len(factors.kind), np.int64)
    for _, alike in members(np.where(factors.values[:, EMISSION].any(axis=1), factors.kind, -1)):
        glow[alike] = glow_ranges(factors.values[alike, EMISSION]) if factors.kind[alike[0]] >= 0 else 0
    kind = group(factors.kind, glow).ids
    surface = factors.swatch_ids()

    def with_company(rows: Array, groups: Array) -> Array:
        return variety(group(draws.merge_group[rows], groups).ids, draws.material[rows]) > 1

    rows = rows[with_company(rows, kind[draws.material[rows]])]
    material = draws.material[rows]
    geometry = draws.geometry[rows]
    first_free = np.maximum(
        geometries.of_layout(lambda layout: layout.uv_sets)[geometry], scene.traits.uv_sets[material]
    )
    # Without a free set for a palette, only the tints can differ.
    paletted = (first_free < ENGINES[scene.options.engine].uv_sets) & (variety(kind[material], surface[material]) > 1)
    uv_set = np.full(len(rows), -1)
    vertices = _stored_vertices(scene, rows[paletted])
    uv_set[paletted] = shared_uv_sets(kind[material[paletted]], first_free[paletted], vertices, scene.options.draw_cost)
    groups = group(kind[material], uv_set, np.where(paletted, -1, surface[material])).ids
    useful = with_company(rows, groups)
    return rows[useful], groups[useful], uv_set[useful]


def _folded(scene: Scene, factors: Factors, rows: Array, groups: Array, uv_set: Array) -> Scene:
    assets = scene.assets.draft()
    source = scene.draws.material[rows]
    material = source.copy()
    tint = scene.draws.tint[rows]
    swatch = np.zeros((len(rows), 2))
    palette_set = np.full(len(rows), -1)
    for _, some in members(groups):
        originals, which = np.unique(source[some], return_inverse=True)
        rest = factors.rests[factors.kind[originals[0]]]
        number = int(uv_set[some[0]])
        takes_tints = bool(factors.takes_tints[originals[0]])
        material[some], tints, swatches = fold_into_one(assets, rest, factors.values[originals], number, takes_tints)
        tint[some] *= tints[which]
        if swatches is not None:
            swatch[some] = swatches[which]
            palette_set[some] = number
    scene = scene.with_rows(rows, material=material, tint=tint, palette_uv=swatch, palette_uv_set=palette_set)
    return replace(scene, assets=assets)
