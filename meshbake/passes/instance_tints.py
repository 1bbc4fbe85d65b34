"""Moves the colours of a source's instances into materials, where the engine would draw vertex colours wrongly."""

from dataclasses import replace

import numpy as np

from ..scene.material_factors import is_changeable, takes_tints, with_tint
from ..scene.table import Scene
from ..settings.engines import ENGINES
from ..support.arrays import float_ids, group, ints


def tints_into_materials(scene: Scene) -> Scene:
    draws = scene.draws
    if not draws.tinted.any():
        return scene
    engine = ENGINES[scene.options.engine]
    materials = [*scene.assets.items("materials"), {}]
    indices = [*range(len(materials) - 1), -1]
    is_due = np.array([is_changeable(scene, index) and not takes_tints(materials[index], engine) for index in indices])
    rows = np.flatnonzero(draws.tinted & is_due[draws.material])
    if not len(rows):
        return scene
    assets = scene.assets.draft()
    look, first = group(draws.material[rows], *float_ids(draws.tint[rows]))
    tinted = (with_tint(materials[draws.material[row]], draws.tint[row]) for row in rows[first].tolist())
    added = ints(assets.add("materials", material) for material in tinted)
    return replace(scene, assets=assets).with_rows(rows, material=added[look], tint=1)
