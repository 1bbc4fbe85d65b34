"""Rewrites a document without the extensions that an engine cannot read."""

import re

import numpy as np

from ..arrays import intern, ints
from ..gltf.append import VERTICES, add_accessor
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, POINTER, extension, without_extension
from ..gltf.formats import FLOAT, UBYTE, USHORT, Format
from ..gltf.schema import Json, copied
from ..scene.flags import is_flag

PLACEMENT = {"TRANSLATION": "translation", "ROTATION": "rotation", "SCALE": "scale"}
NO_EXTRAS = (*PLACEMENT, "_COLOR_0", "_PART_ID")


def quantized_accessors(document: Document) -> list[int]:
    """The vertex attributes that need KHR_mesh_quantization."""
    columns = [
        family.accessors[:, column]
        for family in document.primitives.families
        for column, (name, form) in enumerate(family.formats.items())
        if _is_quantized(name.rpartition(":")[2], form)
    ]
    return sorted({accessor for column in columns for accessor in column.tolist()})


def _is_quantized(name: str, form: Format) -> bool:
    if name.startswith("TEXCOORD_") and form.normalized and form.component in (UBYTE, USHORT):
        return False
    return form.component != FLOAT and name.split("_")[0] in ("POSITION", "NORMAL", "TANGENT", "TEXCOORD")


def dequantize(draft: Document, document: Document) -> None:
    accessors = document.accessors
    directions = {p["attributes"].get(name) for p in document.primitives.items for name in ("NORMAL", "TANGENT")}
    for index in quantized_accessors(document):
        values, form = accessors.floats(index), Format(FLOAT, accessors.format(index).type)
        if index in directions:  # as floats they must be of unit length
            values[:, :3] /= np.linalg.norm(values[:, :3], axis=1, keepdims=True).clip(1e-30)
        if len(values):
            add_accessor(draft, values, form, VERTICES, "min" in accessors.items[index])
            draft.json["accessors"][index] = draft.json["accessors"].pop()


def expand_instancing(draft: Document, document: Document) -> None:
    """Each instance becomes a child node. Those of one colour share a mesh, and other data become extras."""
    copies: dict[int, list[int]] = {}
    for index, node in enumerate(document.items("nodes")):
        if not (attributes := extension(node, INSTANCING).get("attributes")):
            continue
        values = {name: np.nan_to_num(document.accessors.floats(accessor)) for name, accessor in attributes.items()}
        placed = {key: values[name].tolist() for name, key in PLACEMENT.items() if name in values}
        meshes = [node["mesh"]] * len(next(iter(values.values())))
        if "_COLOR_0" in values and values["_COLOR_0"].shape[1] in (3, 4):
            which, colors = intern(map(tuple, values["_COLOR_0"][:, :3].tolist()))
            meshes = ints(_tinted_mesh(draft, document, node["mesh"], color) for color in colors)[which].tolist()
        shared: Json = {key: node[key] for key in ("weights", "skin") if key in node}
        extras = node["extras"] if isinstance(node.get("extras"), dict) else {}
        if stated := {key: value for key, value in extras.items() if is_flag(key, value)}:
            shared["extras"] = stated
        if data := {name: column.tolist() for name, column in values.items() if name not in NO_EXTRAS}:
            placed["extras"] = [
                stated | {name: column[copy] for name, column in data.items()} for copy in range(len(meshes))
            ]
        copies[index] = children = [
            draft.add("nodes", {"mesh": mesh, **shared, **{key: column[copy] for key, column in placed.items()}})
            for copy, mesh in enumerate(meshes)
        ]
        holder = without_mesh(node)
        draft.json["nodes"][index] = holder | ({"children": node.get("children", []) + children} if children else {})
    draft.json["animations"] = [
        clip | {"channels": [new for channel in clip["channels"] for new in _on_copies(channel, copies)]}
        for clip in draft.items("animations")
    ]


def _on_copies(channel: Json, copies: dict[int, list[int]]) -> list[Json]:
    """Morph weights belong to the nodes that have the mesh."""
    target = channel["target"]
    if target["path"] == "weights" and copies.get(target.get("node")):
        return [channel | {"target": target | {"node": node}} for node in copies[target["node"]]]
    found = re.fullmatch(r"/nodes/([0-9]{1,12})(/weights.*)", extension(target, POINTER).get("pointer", ""))
    if found and (nodes := copies.get(int(found[1]))):
        pointers = ({POINTER: {"pointer": f"/nodes/{node}{found[2]}"}} for node in nodes)
        return [channel | {"target": target | {"extensions": pointer}} for pointer in pointers]
    return [channel]


def without_mesh(node: Json) -> Json:
    return {k: v for k, v in without_extension(node, INSTANCING).items() if k not in ("mesh", "skin", "weights")}


def _tinted_mesh(draft: Document, document: Document, index: int, color: tuple[float, ...]) -> int:
    mesh = copied(document.json["meshes"][index])
    for attributes in (primitive["attributes"] for primitive in mesh.get("primitives", ())):
        if "POSITION" in attributes and (count := document.accessors.count[attributes["POSITION"]]):
            has_colors = "COLOR_0" in attributes and document.accessors.count[attributes["COLOR_0"]]
            colors = document.accessors.floats(attributes["COLOR_0"]).copy() if has_colors else np.ones((count, 3))
            colors[:, :3] *= color
            form = Format(FLOAT, f"VEC{colors.shape[1]}")
            attributes["COLOR_0"] = add_accessor(draft, colors.clip(0, 1), form, VERTICES)
    return draft.add("meshes", mesh)
