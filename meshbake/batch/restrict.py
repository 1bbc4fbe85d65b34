"""Rewrites a document without the extensions that an engine cannot read."""

import numpy as np

from ..gltf.append import VERTICES, add_accessor
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, extension, without_extension
from ..gltf.formats import FLOAT, UBYTE, USHORT, Format
from ..gltf.schema import Json
from ..scene.flags import is_flag

PLACEMENT = {"TRANSLATION": "translation", "ROTATION": "rotation", "SCALE": "scale"}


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
    """Each instance becomes a child node that shares the mesh."""
    for index, node in enumerate(document.items("nodes")):
        if not (attributes := extension(node, INSTANCING).get("attributes")):
            continue
        extras = node["extras"] if isinstance(node.get("extras"), dict) else {}
        shared: Json = {key: node[key] for key in ("mesh", "weights", "skin") if key in node}
        if stated := {key: value for key, value in extras.items() if is_flag(key, value)}:
            shared["extras"] = stated
        placed = {
            PLACEMENT[k]: np.nan_to_num(document.accessors.floats(v)).tolist()
            for k, v in attributes.items()
            if k in PLACEMENT
        }
        copies = range(document.accessors.count[next(iter(attributes.values()))])
        children = [draft.add("nodes", shared | {key: values[i] for key, values in placed.items()}) for i in copies]
        holder = {k: v for k, v in without_extension(node, INSTANCING).items() if k not in ("mesh", "weights", "skin")}
        draft.json["nodes"][index] = holder | ({"children": node.get("children", []) + children} if children else {})
