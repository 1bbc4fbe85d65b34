"""Warnings: what a user should know about a bake that went through."""

import numpy as np

from ..gltf.images import image_of, is_cut_off
from ..gltf.schema import Json
from ..scene.images import may_be_transparent
from ..scene.reasons import Reason
from ..scene.table import Scene
from ..settings.units import number
from ..support.arrays import Array, distinct, members
from .counts import row_vertices
from .names import first_few, listed, listed_of, material_names, source_materials


def warnings(scene: Scene) -> list[str]:
    """Each check gives its warning, or an empty text."""
    checks = (_defects, _cut_off_images, _no_scene, _over_vertex_limit, _needless_blending, _unknown_extensions)
    texts = [check(scene) for check in checks]
    return [text for text in texts if text] + scene.keeps.in_code.warnings


def _listed_nodes(scene: Scene, nodes: list[int]) -> str:
    return listed_of(first_few(map(scene.graph.label, nodes)), len(nodes))


def _defects(scene: Scene) -> str:
    if not scene.defects:
        return ""
    defects = "; ".join(f"{defect} in {_listed_nodes(scene, nodes)}" for defect, nodes in scene.defects.items())
    return f"The source has faulty meshes: {defects}. Other meshes are not affected."


def _cut_off_images(scene: Scene) -> str:
    source = scene.graph.document
    names = []
    for index, image in enumerate(source.items("images")):
        if is_cut_off(source.image_bytes(index)):
            names.append(f"images[{index}] ({image['name']})" if image.get("name") else f"images[{index}]")
    if not names:
        return ""
    return f"Cut off, and passed on unchanged: {listed(names)}. Copy, download or export such images again."


def _no_scene(scene: Scene) -> str:
    return "" if scene.graph.document.items("scenes") else "The file has no scene, so it draws nothing to merge."


def _over_vertex_limit(scene: Scene) -> str:
    limit = scene.options.max_vertices
    if not limit:
        return ""
    nodes = distinct(scene.draws.node[row_vertices(scene) > limit]).tolist()
    if not nodes:
        return ""
    causes = "kept, faulty, in no scene, or blended and double-sided"
    return f"Not split at {limit:,} vertices ({causes}): {_listed_nodes(scene, nodes)}."


def _needless_blending(scene: Scene) -> str:
    draws = scene.draws
    materials = scene.assets.items("materials")
    blended = np.flatnonzero((draws.reason == Reason.BLENDED) & scene.traits.blended[draws.material])
    is_needless = np.zeros(len(blended), bool)
    for material, users in members(source_materials(scene, blended)):
        is_needless[users] = _is_opaque(scene, materials[material], draws.primitive[blended[users]])
    rows = blended[is_needless]
    if not len(rows):
        return ""
    return (
        f"Blended, though alpha is 1 everywhere: {listed(material_names(scene, rows))}. "
        f"That is usually an export slip; made opaque, their parts ({len(rows):,}) could merge."
    )


def _is_opaque(scene: Scene, material: Json, primitives: Array) -> bool:
    """Whether alpha is 1 in the material's factor, in the vertex colours of these primitives, and in its texture."""
    if "KHR_materials_pbrSpecularGlossiness" in material.get("extensions", ()):  # which has an alpha of its own
        return False
    pbr = material.get("pbrMetallicRoughness", {})
    alpha = pbr.get("baseColorFactor", [1])[-1]
    if alpha < 1 or _has_vertex_alpha(scene, primitives):
        return False
    if "baseColorTexture" not in pbr:
        return True
    image = image_of(scene.assets.json["textures"][pbr["baseColorTexture"]["index"]])
    return image is None or not may_be_transparent(scene.assets.image_bytes(image))


def _has_vertex_alpha(scene: Scene, primitives: Array) -> bool:
    source = scene.graph.document
    colors = {source.primitives.items[index]["attributes"].get("COLOR_0") for index in distinct(primitives).tolist()}
    return any(np.any(source.accessors.floats(accessor)[:, 3:] < 1) for accessor in colors if accessor is not None)


def _unknown_extensions(scene: Scene) -> str:
    names = scene.keeps.unknown_extensions
    if not names:
        return ""
    accessors = scene.graph.document.accessors
    source_bytes = int(accessors.count @ accessors.size)
    sentences = [
        f"An unknown extension ({', '.join(first_few(names))}) may point at anything, so all {scene.graph.size:,} "
        f"nodes, empty where their meshes merged, and {source_bytes:,} bytes of source data stay in the file."
    ]
    pointed = scene.keeps.pointed
    if pointed.extensions:
        nodes = number(int(pointed.nodes.sum()), "node")
        materials = number(int(pointed.materials.sum()), "material")
        sentences.append(f"The {nodes} and {materials} that it may mean are kept as they were.")
    to_drop = pointed.extensions or names
    sentences.append(f"If the game does not read it: --drop-data {to_drop[0]}")
    return " ".join(sentences)
