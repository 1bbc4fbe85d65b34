"""Rewrites a document without the extensions that an engine cannot read."""

import re

import numpy as np

from ..gltf.append import VERTICES, add_accessor
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, POINTER, extension, without_extension
from ..gltf.formats import FLOAT, UBYTE, USHORT, VEC3, Format
from ..gltf.prune import Pruner, referenced
from ..gltf.schema import Json, copied
from ..scene.flags import is_flag
from ..scene.material_factors import takes_tints, with_tint
from ..settings.engines import Engine
from ..support.arrays import Array, intern, ints, members

PLACEMENT = {"TRANSLATION": "translation", "ROTATION": "rotation", "SCALE": "scale"}
NO_EXTRAS = (*PLACEMENT, "_COLOR_0", "_PART_ID")
Color = tuple[float, ...]


def for_engine(document: Document, engine: Engine, keep_slots: bool) -> Document:
    if not needs_rewriting(document, engine):
        return document
    draft = document.draft()
    expand_instancing(draft, document, engine)
    if not engine.quantization:
        dequantize(draft, document)
    pruner = Pruner(draft)
    if not keep_slots:
        pruner.remove("meshes", spared=~referenced(document.json, "meshes"))
        pruner.remove("accessors")
        pruner.remove("bufferViews")
    return pruner.finish()


def quantized_accessors(document: Document) -> list[int]:
    """The vertex attributes that need KHR_mesh_quantization."""
    columns = [
        attribute_set.accessors[:, column]
        for attribute_set in document.primitives.attribute_sets
        for column, (name, form) in enumerate(attribute_set.formats.items())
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
        values = accessors.floats(index)
        form = Format(FLOAT, accessors.format(index).type)
        if index in directions:  # as floats they must be of unit length
            values[:, :3] /= np.linalg.norm(values[:, :3], axis=1, keepdims=True).clip(1e-30)
        if len(values):
            add_accessor(draft, values, form, VERTICES, "min" in accessors.items[index])
            draft.json["accessors"][index] = draft.json["accessors"].pop()


def copy_count(document: Document, node: Json, engine: Engine) -> int | None:
    """How many child nodes take over the node's instances. None where the engine reads them as they are."""
    attributes = extension(node, INSTANCING).get("attributes")
    if attributes and not engine.instancing:
        return int(document.accessors.count[next(iter(attributes.values()))])
    if attributes and not engine.instance_colors and (colors := _instance_colors(document, attributes)):
        return len(colors[1])
    return None


def needs_rewriting(document: Document, engine: Engine) -> bool:
    if not engine.quantization:
        return True
    extended = (node for node in document.items("nodes") if "extensions" in node)
    return any(copy_count(document, node, engine) is not None for node in extended)


def expand_instancing(draft: Document, document: Document, engine: Engine) -> None:
    """Each instance becomes a child node, or if only their colours cannot be read, those of each colour do."""
    copies: dict[int, list[int]] = {}
    for index, node in enumerate(document.items("nodes")):
        if copy_count(document, node, engine) is None:
            continue
        attributes = extension(node, INSTANCING)["attributes"]
        meshes = ints([node["mesh"]] * document.accessors.count[next(iter(attributes.values()))])
        if colors := _instance_colors(document, attributes):
            which, distinct = colors
            meshes = ints(_tinted_mesh(draft, document, node["mesh"], color, engine) for color in distinct)[which]
        shared: Json = {key: node[key] for key in ("weights", "skin") if key in node}
        extras = node["extras"] if isinstance(node.get("extras"), dict) else {}
        if stated := {key: value for key, value in extras.items() if is_flag(key, value)}:
            shared["extras"] = stated
        if engine.instancing:
            added = _node_for_each_mesh(draft, document, attributes, meshes)
        else:
            added = _node_for_each_instance(document, attributes, meshes, stated)
        copies[index] = children = [draft.add("nodes", shared | child) for child in added]
        holder = without_mesh(node)
        draft.json["nodes"][index] = holder | ({"children": node.get("children", []) + children} if children else {})
    draft.json["animations"] = [
        clip | {"channels": [new for channel in clip["channels"] for new in _on_copies(channel, copies)]}
        for clip in draft.items("animations")
    ]


def _instance_colors(document: Document, attributes: Json) -> tuple[Array, list[Color]] | None:
    """An id for each instance, and the distinct colours."""
    if "_COLOR_0" not in attributes:
        return None
    colors = np.nan_to_num(document.accessors.floats(attributes["_COLOR_0"]))
    return intern(map(tuple, colors[:, :3].tolist())) if colors.shape[1] in (3, 4) else None


def _node_for_each_instance(document: Document, attributes: Json, meshes: Array, flags: Json) -> list[Json]:
    """Their other data become extras."""
    values = {name: np.nan_to_num(document.accessors.floats(accessor)) for name, accessor in attributes.items()}
    columns = {"mesh": meshes.tolist()}
    columns |= {key: values[name].tolist() for name, key in PLACEMENT.items() if name in values}
    if data := {name: column.tolist() for name, column in values.items() if name not in NO_EXTRAS}:
        columns["extras"] = [flags | dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _node_for_each_mesh(draft: Document, document: Document, attributes: Json, meshes: Array) -> list[Json]:
    accessors = document.accessors
    columns = {
        name: (accessors.read(accessor), accessors.format(accessor))
        for name, accessor in attributes.items()
        if name != "_COLOR_0"
    }
    columns = columns or {"TRANSLATION": (np.zeros((len(meshes), 3)), VEC3)}  # the extension needs some attribute
    nodes = []
    for mesh, rows in members(meshes):
        own = {name: add_accessor(draft, values[rows], form) for name, (values, form) in columns.items()}
        nodes.append({"mesh": mesh, "extensions": {INSTANCING: {"attributes": own}}})
    return nodes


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


def _tinted_mesh(draft: Document, document: Document, index: int, color: Color, engine: Engine) -> int:
    mesh = copied(document.json["meshes"][index])
    for primitive in mesh.get("primitives", ()):
        material = document.json["materials"][primitive["material"]] if "material" in primitive else {}
        if takes_tints(material, engine):
            _tint_vertices(draft, document, primitive["attributes"], color)
        else:
            primitive["material"] = draft.add("materials", with_tint(material, np.array(color)))
    return draft.add("meshes", mesh)


def _tint_vertices(draft: Document, document: Document, attributes: Json, color: Color) -> None:
    if "POSITION" in attributes and (count := document.accessors.count[attributes["POSITION"]]):
        has_colors = "COLOR_0" in attributes and document.accessors.count[attributes["COLOR_0"]]
        colors = document.accessors.floats(attributes["COLOR_0"]).copy() if has_colors else np.ones((count, 3))
        colors[:, :3] *= color
        form = Format(FLOAT, f"VEC{colors.shape[1]}")
        attributes["COLOR_0"] = add_accessor(draft, colors.clip(0, 1), form, VERTICES)
