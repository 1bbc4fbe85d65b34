"""Packs the textures of compatible materials into atlases. Folding then unites the materials themselves."""

from dataclasses import replace

import numpy as np

from ...scene.geometry import Pool
from ...scene.table import Scene
from ...settings.units import number
from ...support.arrays import Array
from .budget import affordable
from .members import find_members
from .paint import add_materials
from .sheets import choose_sheets
from .uvs import with_atlas_uvs


def pack_atlases(scene: Scene) -> Scene:
    if not scene.options.atlas or not scene.assets.items("textures"):
        return scene
    sheets = [sheet for members in find_members(scene) for sheet in choose_sheets(members, scene.options)]
    assets = scene.assets.draft()
    pools = list[Pool]()
    rows = list[Array]()
    geometry = list[Array]()
    material = list[Array]()
    errors = list[int]()
    next_id = scene.geometries.size
    for sheet, layout, images in affordable(scene, sheets):
        new_materials = add_materials(assets, scene, sheet, layout, {at: image.data for at, image in images.items()})
        errors += [image.error for image in images.values() if image.error]
        for member in sheet.members:
            for look in member.looks:
                placement = layout.placement(member, look)
                ids, new_pools = with_atlas_uvs(scene, look.rows, member.source, sheet.uv_set, placement)
                pools += new_pools
                rows.append(look.rows)
                geometry.append(next_id + ids)
                next_id += int(ids.max()) + 1
                material.append(np.full(len(ids), new_materials[look.material]))
    if not rows:
        return scene
    scene = replace(scene, assets=assets).with_rows(
        np.concatenate(rows),
        pools,
        geometry=np.concatenate(geometry),
        material=np.concatenate(material),
        needs_rebake=True,
    )
    if not errors:
        return scene
    text = f"{number(len(errors), 'image')} of lossy textures encoded again; texels moved by at most {max(errors)}/255"
    return scene.with_loss("atlas", len(errors), text)
