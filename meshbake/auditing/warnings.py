"""Warnings: what a user should know about a bake that went through."""

import numpy as np

from ..gltf.images import image_of, is_cut_off
from ..gltf.schema import Json
from ..scene.images import may_be_transparent
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..settings.units import number
from ..support.arrays import Array, distinct, lookup, members
from .forecast import source_materials
from .names import first_few, listed, material_names


def warnings(scene: Scene) -> list[str]:
    return [
        text
        for notice in (_defects, _cut_off_images, _no_scene, _oversize, _needless_blending, _unknown_extensions)
        if (text := notice(scene))
    ]


def _some(scene: Scene, nodes: list[int]) -> str:
    names = first_few(map(scene.graph.label, nodes))
    return ", ".join(names) + (f" and {len(nodes) - len(names):,} more" if len(nodes) > len(names) else "")


def _defects(scene: Scene) -> str:
    found = "; ".join(f"{defect} in {_some(scene, nodes)}" for defect, nodes in scene.defects.items())
    return found and f"The source has faulty meshes: {found}. Other meshes are not affected."


def _cut_off_images(scene: Scene) -> str:
    source = scene.graph.document
    cut = [
        f"images[{index}]" + (f" ({image['name']})" if image.get("name") else "")
        for index, image in enumerate(source.items("images"))
        if is_cut_off(source.image_bytes(index))
    ]
    names = listed(cut)
    return names and f"Cut off, and passed on unchanged: {names}. Copy, download or export such images again."


def _no_scene(scene: Scene) -> str:
    return "" if scene.graph.document.items("scenes") else "The file has no scene, so it draws nothing to merge."


def _oversize(scene: Scene) -> str:
    draws = scene.draws
    limit = scene.options.max_vertices
    whole = scene.graph.document.primitives.vertices[draws.primitive]
    vertices = np.where(draws.geometry < 0, whole, lookup(scene.geometries.vertices, draws.geometry, 0))
    nodes = distinct(draws.node[vertices > (limit or np.inf)]).tolist()
    cause = "kept, faulty, in no scene, or blended and double-sided"
    return f"Not split at {limit:,} vertices ({cause}): {_some(scene, nodes)}." if nodes else ""


def _needless_blending(scene: Scene) -> str:
    draws = scene.draws
    materials = scene.assets.items("materials")
    rows = np.flatnonzero((draws.reason == Reason.BLENDED) & scene.traits.blended[draws.material])
    source = source_materials(scene, rows)
    opaque = [m for m, at in members(source) if _is_opaque(scene, materials[m], draws.primitive[rows[at]])]
    rows = rows[np.isin(source, opaque)]
    names = listed(material_names(scene, rows))
    return names and (
        f"Blended, though alpha is 1 everywhere: {names}. That is usually an export slip; "
        f"made opaque, their parts ({len(rows):,}) could merge."
    )


def _is_opaque(scene: Scene, material: Json, primitives: Array) -> bool:
    source = scene.graph.document
    pbr = material.get("pbrMetallicRoughness", {})
    if pbr.get("baseColorFactor", [1])[-1] < 1 or "KHR_materials_pbrSpecularGlossiness" in material.get(
        "extensions", ()
    ):
        return False
    colors = {source.primitives.items[index]["attributes"].get("COLOR_0") for index in distinct(primitives).tolist()}
    if any(np.any(source.accessors.floats(accessor)[:, 3:] < 1) for accessor in colors if accessor is not None):
        return False
    image = (
        image_of(scene.assets.json["textures"][pbr["baseColorTexture"]["index"]]) if "baseColorTexture" in pbr else None
    )
    return image is None or not may_be_transparent(scene.assets.image_bytes(image))


def _unknown_extensions(scene: Scene) -> str:
    names = scene.keeps.unknown_extensions
    if not names:
        return ""
    accessors = scene.graph.document.accessors
    pointed = scene.keeps.pointed
    nodes = number(int(pointed.nodes.sum()), "node")
    materials = number(int(pointed.materials.sum()), "material")
    kept = f"The {nodes} and {materials} that it may mean are kept as they were. " if pointed.extensions else ""
    return (
        f"An unknown extension ({', '.join(first_few(names))}) may point at anything, so all {scene.graph.size:,} "
        f"nodes, empty where their meshes merged, and {int(accessors.count @ accessors.size):,} bytes of source data "
        f"stay in the file. {kept}If the game does not read it: --drop-data {(pointed.extensions or names)[0]}"
    )
