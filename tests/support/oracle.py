"""What three.js draws for a file, by a plain recursive walk that shares no code with meshbake."""

import json
import zlib
from collections import defaultdict

import numpy as np

from .surfaces import WEIGHTS, images, resolved, split, to_linear, to_srgb, uv_set
from .transforms import instances, posed, world_matrices

DEFAULT_FLAGS = {"cast": True, "receive": True, "order": 0}
SPELLINGS = {
    "castShadows": "cast",
    "castShadow": "cast",
    "receiveShadows": "receive",
    "receiveShadow": "receive",
    "renderOrder": "order",
}
DEFAULT_MATERIAL = {
    "alphaMode": "OPAQUE",
    "alphaCutoff": 0.5,
    "doubleSided": False,
    "emissiveFactor": [0, 0, 0],
    "metallicFactor": 1,
    "roughnessFactor": 1,
    "baseColorFactor": [1, 1, 1, 1],
}


def own_flags(item):
    found = dict(item.get("extensions", {}).get("MOZ_hubs_components", {}).get("shadow", {}))
    extras = item.get("extras") if isinstance(item.get("extras"), dict) else {}
    return found | {flag: extras[key] for key, flag in SPELLINGS.items() if key in extras}


def walk(gltf, scene=None):
    """(node index, primitive, flags) for everything in a scene."""

    def visit(index, inherited):
        node = gltf["nodes"][index]
        primitives = gltf.primitives(node)
        of_mesh = own_flags(gltf["meshes"][node["mesh"]]) if primitives else {}
        for primitive in primitives:
            yield index, primitive, inherited | of_mesh | own_flags(node) | own_flags(primitive)
        # A mesh of one primitive loads as the node itself, so its extras reach the node's children.
        passed_on = inherited | (of_mesh if len(primitives) == 1 else {}) | own_flags(node)
        for child in node.get("children", []):
            yield from visit(child, passed_on)

    top = gltf["scenes"][gltf.json.get("scene", 0) if scene is None else scene]
    for root in top.get("nodes", []):
        yield from visit(root, DEFAULT_FLAGS | own_flags(top))


def by_content(gltf, value, key=""):
    """JSON with each texture index replaced by the image and sampler that it stands for."""
    if isinstance(value, list):
        return [by_content(gltf, item) for item in value]
    if not isinstance(value, dict):
        return float(value) if type(value) is int else value
    found = {name: by_content(gltf, item, name) for name, item in value.items()}
    if key.endswith("Texture"):
        texture = gltf["textures"][value["index"]]
        sampler = gltf["samplers"][texture["sampler"]] if "sampler" in texture else {}
        image = texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]
        found["index"] = [zlib.crc32(gltf.image(image)), sampler]
    return found


def material_of(gltf, primitive, variant=None):
    index = primitive.get("material")
    for mapping in primitive.get("extensions", {}).get("KHR_materials_variants", {}).get("mappings", []):
        if variant in mapping["variants"]:
            index = mapping["material"]
    material = {} if index is None else gltf["materials"][index]
    values = DEFAULT_MATERIAL | material | material.get("pbrMetallicRoughness", {})
    return by_content(gltf, {k: v for k, v in values.items() if k not in ("name", "extras", "pbrMetallicRoughness")})


def corners(gltf, primitive):
    """Vertex numbers as (points, 1), (lines, 2) or (triangles, 3)."""
    if "indices" in primitive:
        v = gltf.stored(primitive["indices"]).ravel()
    else:
        v = np.arange(gltf["accessors"][primitive["attributes"]["POSITION"]]["count"])
    match primitive.get("mode", 4):
        case 0:
            return v.reshape(-1, 1)
        case 1:
            return v[: len(v) // 2 * 2].reshape(-1, 2)
        case 2:
            return np.column_stack([v, np.roll(v, -1)])
        case 3:
            return np.column_stack([v[:-1], v[1:]])
        case 4:
            return v[: len(v) // 3 * 3].reshape(-1, 3)
        case 5:
            return np.array([[v[i], v[i + 1 + i % 2], v[i + 2 - i % 2]] for i in range(len(v) - 2)])
        case 6:
            return np.array([[v[0], v[i], v[i + 1]] for i in range(1, len(v) - 1)])


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def deformed(gltf, at, primitive, rows, worlds):
    """The attributes of these vertices after morphing and skinning, in the space of their node."""
    node = gltf["nodes"][at]
    data = {name: gltf.values(index, rows) for name, index in primitive["attributes"].items()}
    targets = primitive.get("targets", [])
    weights = node.get("weights", gltf["meshes"][node["mesh"]].get("weights", [0] * len(targets)))
    for target, weight in zip(targets, weights, strict=True):
        for name, index in target.items():
            data[name][:, :3] += weight * gltf.values(index, rows)
    if "skin" in node:
        skin = gltf["skins"][node["skin"]]
        binds = gltf.values(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        bones = np.linalg.pinv(worlds[at]) @ np.array([worlds[joint] for joint in skin["joints"]]) @ binds
        blend = np.einsum("vj,vjab->vab", data.pop("WEIGHTS_0"), bones[data.pop("JOINTS_0").astype(int)])
        data["POSITION"] = np.einsum("vab,vb->va", blend[:, :3, :3], data["POSITION"]) + blend[:, :3, 3]
        for name in data.keys() & {"NORMAL", "TANGENT"}:
            data[name][:, :3] = np.einsum("vab,vb->va", blend[:, :3, :3], data[name][:, :3])
    return data


def shaded(data, matrix, color):
    """The attributes in world space, with what a shader assumes for missing UVs and colours."""
    linear = matrix[:3, :3]
    count = len(data["POSITION"])
    found = {"TEXCOORD_0": np.zeros((count, 2)), "TEXCOORD_1": np.zeros((count, 2))} | data
    found["POSITION"] = data["POSITION"] @ linear.T + matrix[:3, 3]
    found["COLOR_0"] = np.tile(color, (count, 1))
    if "COLOR_0" in data:
        found["COLOR_0"][:, : data["COLOR_0"].shape[1]] *= data["COLOR_0"]
    if "NORMAL" in data:
        found["NORMAL"] = unit(data["NORMAL"] @ np.linalg.pinv(linear))
    if "TANGENT" in data:
        handed = data["TANGENT"][:, 3] * np.sign(np.linalg.det(linear))
        found["TANGENT"] = np.column_stack([unit(data["TANGENT"][:, :3] @ linear.T), handed])
    return found


def what_is_read(data, slots):
    read = {"POSITION", "NORMAL", "COLOR_0", *(uv_set(use) for _, use in slots.values() if use)}
    return {name: data[name] for name in data if name in read or (name == "TANGENT" and slots["normalTexture"][1])}


def with_colors_in_texels(piece):
    """For bakes that may carry a base colour in a palette, which has the precision of a texel."""
    colors = piece["COLOR_0"].copy()
    texels = piece["baseColorTexture"].reshape(*colors.shape[:2], len(WEIGHTS), -1).copy()
    texels[..., :3] = to_srgb(to_linear(texels[..., :3]) * colors[:, :, None, :3])
    colors[..., :3] = 1
    return piece | {"COLOR_0": colors, "baseColorTexture": texels.reshape(*colors.shape[:2], -1)}


def drawing(gltf, time=None, moved=(), scene=None, variant=None, originals=None, pruned=False, color_palettes=False):
    """Maps each look (material values, flags, attribute names) to {attribute: (faces, corners, width)}.

    With `originals`, the checksums of the source's images, textures and their factors are sampled into attributes.
    `pruned` leaves out the attributes that no shader reads. Part ids are never drawn.
    """
    files = images(gltf)
    gltf = gltf if time is None else posed(gltf, time)
    worlds = world_matrices(gltf, moved)
    pieces = defaultdict(list)
    for index, primitive, flags in walk(gltf, scene):
        node = gltf["nodes"][index]
        faces = corners(gltf, primitive)
        # three.js turns faces over for a mirrored node, but not for a mirrored instance.
        faces = faces[:, ::-1] if np.linalg.det(worlds[index]) < 0 else faces
        rows, faces = np.unique(faces, return_inverse=True)
        data = deformed(gltf, index, primitive, rows, worlds)
        data.pop("_PART_ID", None)
        material = material_of(gltf, primitive, variant)
        factor = material.pop("baseColorFactor")
        slots = split(material)
        is_opaque = material["alphaMode"] == "OPAQUE"
        factor = [*factor[:3], 1 if is_opaque else factor[3]]
        data = what_is_read(data, slots) if pruned else data
        surface = {}
        if originals is None:
            material["slots"] = slots
        else:
            uvs = {name: values[faces] for name, values in data.items() if name.startswith("TEXCOORD_")}
            surface = resolved(slots, is_opaque, uvs, faces.shape, files, originals)
        copies = list(instances(gltf, node))
        # It also loads instanced lines and points as one plain copy.
        for instance, tint in copies if faces.shape[1] == 3 else [(np.eye(4), np.ones(3))]:
            matrix = worlds[index] if "skin" in node else worlds[index] @ instance
            piece = shaded(data, matrix, np.multiply(factor, [*tint, 1]))
            piece = {name: values[faces] for name, values in piece.items()} | surface
            piece = with_colors_in_texels(piece) if color_palettes and surface else piece
            look = material | {name: float(value) for name, value in flags.items()}
            look |= {"corners": faces.shape[1], "attributes": sorted(piece)}
            if "bumps" in material and "TANGENT" in data:
                # Engines disagree on the bitangent under a mirror, so here the mirror itself can be seen.
                look["mirrored"] = bool(np.linalg.det(matrix) < 0)
            pieces[json.dumps(look, sort_keys=True)].append(piece)
    return {look: {n: np.concatenate([p[n] for p in parts]) for n in parts[0]} for look, parts in pieces.items()}


def counts(gltf, engine="three"):
    """The draw calls and shadow draw calls that an engine issues for the default scene, if it unites no nodes."""
    found = {"draws": 0, "shadow_draws": 0}
    opaque = 0
    transmission = False
    for _, primitive, flags in walk(gltf):
        material = material_of(gltf, primitive)
        clear = material.get("extensions", {}).get("KHR_materials_transmission", {}).get("transmissionFactor", 0) > 0
        clear = clear and primitive.get("mode", 4) >= 4
        blended = material["alphaMode"] == "BLEND"
        # Back faces draw once more for blending, and once more into the picture that is transmitted.
        found["draws"] += 1 + material["doubleSided"] * (blended + clear) * engine.startswith("three")
        found["shadow_draws"] += bool(flags["cast"])
        opaque = opaque + (not clear and not blended)
        transmission = transmission or clear
    return found | {"draws": found["draws"] + opaque * transmission * engine.startswith("three")}
