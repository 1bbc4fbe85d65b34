"""Packs the textures of compatible materials into atlases. Folding then unites the materials themselves.

Rows get geometry with new UVs and a material that samples the atlas. A texture stays out where it tiles, where it
cannot be decoded, where it would bleed from afar, or where the memory and the file would grow by more than the draws
are worth. The steps, each in a file of its name:

1. `members`: the sets of rows that could join an atlas, with what they sample (`sources`);
2. `grouping`: which of them share one, by the cost model;
3. `budget`: for each atlas, `tiles`, `packing`, `paint`, a test for `bleeding` and `encode`, while the prices allow;
4. `materials` and `uvs`: the rows move in.
"""

from dataclasses import replace

import numpy as np

from ...scene.geometry import Pool
from ...scene.table import Scene
from ...settings.units import number
from ...support.arrays import Array
from .budget import PaintedAtlas, affordable_atlases
from .grouping import choose_atlases
from .materials import add_materials
from .members import find_members
from .uvs import with_atlas_uvs


def pack_atlases(scene: Scene) -> Scene:
    if not scene.options.atlas or not scene.assets.items("textures"):
        return scene
    chosen = [atlas for members in find_members(scene) for atlas in choose_atlases(scene, members)]
    painted = affordable_atlases(scene, chosen)
    if not painted:
        return scene
    scene = _with_rows_in_atlases(scene, painted)
    errors = [image.error for atlas in painted for image in atlas.images.values() if image.error]
    if not errors:
        return scene
    text = f"{number(len(errors), 'image')} of lossy textures encoded again; texels moved by at most {max(errors)}/255"
    return scene.with_loss("atlas", len(errors), text)


def _with_rows_in_atlases(scene: Scene, painted: list[PaintedAtlas]) -> Scene:
    assets = scene.assets.draft()
    geometry = scene.draws.geometry.copy()
    material = scene.draws.material.copy()
    moved: list[Array] = []
    pools: list[Pool] = []
    next_id = scene.geometries.size
    for packing, images in painted:
        new_materials = add_materials(assets, packing, images)
        for member, use in packing.atlas.uses():
            to_atlas = packing.uv_transform(member, use)
            ids, new_pools = with_atlas_uvs(scene, use.rows, member.textures, packing.atlas.uv_set, to_atlas)
            geometry[use.rows] = next_id + ids
            material[use.rows] = new_materials[use.material]
            moved.append(use.rows)
            pools += new_pools
            next_id += int(ids.max()) + 1
    rows = np.concatenate(moved)
    scene = replace(scene, assets=assets)
    return scene.with_rows(rows, pools, geometry=geometry[rows], material=material[rows], needs_rebake=True)
