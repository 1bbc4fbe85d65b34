"""Moves the colours of a source's instances into materials, where the engine would draw vertex colours wrongly.

Each pair of a material and a tint becomes a material of its own. One that the game relies on stays as it is.
"""

from dataclasses import replace

import numpy as np

from ..scene.material_factors import is_changeable, takes_tints, with_tint
from ..scene.table import Scene
from ..support.arrays import float_ids, group, ints


def tints_into_materials(scene: Scene) -> Scene:
    draws = scene.draws
    if not draws.tinted.any():
        return scene
    materials = [*scene.assets.items("materials"), {}]  # -1 finds the default material

    def needs_tint_in_material(index: int) -> bool:
        return is_changeable(scene, index) and not takes_tints(materials[index], scene.engine)

    used = np.unique(draws.material[draws.tinted]).tolist()
    affected = [index for index in used if needs_tint_in_material(index)]
    rows = np.flatnonzero(draws.tinted & np.isin(draws.material, affected))
    if not len(rows):
        return scene
    assets = scene.assets.draft()
    looks = group(draws.material[rows], *float_ids(draws.tint[rows]))
    tinted = [with_tint(materials[draws.material[row]], draws.tint[row]) for row in rows[looks.first]]
    added = ints(assets.add("materials", material) for material in tinted)
    return replace(scene, assets=assets).with_rows(rows, material=added[looks.ids], tint=1)
