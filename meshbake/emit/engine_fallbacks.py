"""Rewrites a document without the extensions that an engine cannot read."""

from typing import NamedTuple

import numpy as np

from ..gltf.append import VERTICES, add_accessor, replace_attribute
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, POINTER, WEIGHTS_POINTER, extension, without_extension
from ..gltf.formats import FLOAT, UBYTE, USHORT, VEC3, Format
from ..gltf.primitives import split_target
from ..gltf.prune import Pruner, referenced
from ..gltf.schema import Json, copied, without_keys
from ..scene.flags import is_flag
from ..scene.material_factors import takes_tints, with_tint
from ..settings.engines import Engine
from ..support.arrays import Array, intern, ints, members

NODE_KEYS = {"TRANSLATION": "translation", "ROTATION": "rotation", "SCALE": "scale"}  # by instance attribute
NOT_GAME_DATA = (*NODE_KEYS, "_COLOR_0", "_PART_ID")
Color = tuple[float, ...]


class InstanceColors(NamedTuple):
    ids: Array  # for each instance
    distinct: list[Color]


def for_engine(document: Document, engine: Engine, keep_slots: bool) -> Document:
    nodes = enumerate(document.items("nodes"))
    unreadable = [i for i, node in nodes if "extensions" in node and copy_count(document, node, engine) is not None]
    if engine.quantization and not unreadable:
        return document
    draft = document.draft()
    copies = {index: _expand_instances(draft, document, index, engine) for index in unreadable}
    draft.json["animations"] = [_clip_for_copies(clip, copies) for clip in draft.items("animations")]
    if not engine.quantization:
        _dequantize(draft, document)
    pruner = Pruner(draft)
    if not keep_slots:
        pruner.remove("meshes", spared=~referenced(document.json, "meshes"))
        pruner.remove("accessors")
        pruner.remove("bufferViews")
    return pruner.finish()


def quantized_accessors(document: Document) -> list[int]:
    """The vertex attributes that need KHR_mesh_quantization."""
    found: set[int] = set()
    for attribute_set in document.primitives.attribute_sets:
        for name, form in attribute_set.formats.items():
            if _is_quantized(split_target(name).attribute, form):
                found.update(attribute_set.column(name).tolist())
    return sorted(found)


def copy_count(document: Document, node: Json, engine: Engine) -> int | None:
    """How many child nodes take over the node's instances. None where the engine reads them as they are."""
    attributes = extension(node, INSTANCING).get("attributes")
    if attributes and not engine.instancing:
        return _instance_count(document, attributes)
    if attributes and not engine.instance_colors and (colors := _instance_colors(document, attributes)):
        return len(colors.distinct)
    return None


def without_mesh(node: Json) -> Json:
    return without_keys(without_extension(node, INSTANCING), "mesh", "skin", "weights")


def _is_quantized(name: str, form: Format) -> bool:
    is_core_uv = name.startswith("TEXCOORD_") and form.normalized and form.component in (UBYTE, USHORT)
    wants_floats = name.partition("_")[0] in ("POSITION", "NORMAL", "TANGENT", "TEXCOORD")
    return wants_floats and form.component != FLOAT and not is_core_uv


def _dequantize(draft: Document, document: Document) -> None:
    accessors = document.accessors
    primitives = document.primitives.items
    directions = {primitive["attributes"].get(name) for primitive in primitives for name in ("NORMAL", "TANGENT")}
    for index in quantized_accessors(document):
        values = accessors.floats(index)
        if index in directions:  # as floats they must be of unit length
            values[:, :3] /= np.linalg.norm(values[:, :3], axis=1, keepdims=True).clip(min=1e-30)
        if len(values):
            form = Format(FLOAT, accessors.format(index).type)
            replace_attribute(draft, index, values, form, bounded="min" in accessors.items[index])


def _expand_instances(draft: Document, document: Document, index: int, engine: Engine) -> list[int]:
    """Each instance becomes a child node, or if only colours cannot be read, those of each colour do. Returns them."""
    node = document.json["nodes"][index]
    attributes = extension(node, INSTANCING)["attributes"]
    if colors := _instance_colors(document, attributes):
        tinted = ints(_add_tinted_mesh(draft, document, node["mesh"], color, engine) for color in colors.distinct)
        meshes = tinted[colors.ids]
    else:
        meshes = ints([node["mesh"]] * _instance_count(document, attributes))

    extras = node["extras"] if isinstance(node.get("extras"), dict) else {}
    flags = {key: value for key, value in extras.items() if is_flag(key, value)}
    common: Json = {key: node[key] for key in ("weights", "skin") if key in node}
    if flags:
        common["extras"] = flags
    if engine.instancing:
        copies = _node_for_each_mesh(draft, document, attributes, meshes)
    else:
        copies = _node_for_each_instance(document, attributes, meshes, flags)
    children = [draft.add("nodes", common | copy) for copy in copies]

    parent = without_mesh(node)
    if children:
        parent["children"] = node.get("children", []) + children
    draft.json["nodes"][index] = parent
    return children


def _instance_count(document: Document, attributes: Json) -> int:
    any_accessor = next(iter(attributes.values()))
    return int(document.accessors.count[any_accessor])


def _instance_colors(document: Document, attributes: Json) -> InstanceColors | None:
    if "_COLOR_0" not in attributes:
        return None
    colors = np.nan_to_num(document.accessors.floats(attributes["_COLOR_0"]))
    if colors.shape[1] not in (3, 4):
        return None
    return InstanceColors._make(intern(map(tuple, colors[:, :3].tolist())))


def _node_for_each_instance(document: Document, attributes: Json, meshes: Array, flags: Json) -> list[Json]:
    """The game's own instance attributes become extras."""
    values = {name: np.nan_to_num(document.accessors.floats(accessor)) for name, accessor in attributes.items()}
    columns = {"mesh": meshes.tolist()}
    columns |= {key: values[name].tolist() for name, key in NODE_KEYS.items() if name in values}
    if game_data := {name: column.tolist() for name, column in values.items() if name not in NOT_GAME_DATA}:
        columns["extras"] = [flags | extras for extras in _as_objects(game_data)]
    return _as_objects(columns)


def _as_objects(columns: Json) -> list[Json]:
    """From an object of lists to a list of objects."""
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _node_for_each_mesh(draft: Document, document: Document, attributes: Json, meshes: Array) -> list[Json]:
    accessors = document.accessors
    others = without_keys(attributes, "_COLOR_0")
    columns = {name: (accessors.read(accessor), accessors.format(accessor)) for name, accessor in others.items()}
    if not columns:  # the extension needs some attribute
        columns = {"TRANSLATION": (np.zeros((len(meshes), 3)), VEC3)}
    nodes = []
    for mesh, rows in members(meshes):
        own = {name: add_accessor(draft, values[rows], form) for name, (values, form) in columns.items()}
        nodes.append({"mesh": mesh, "extensions": {INSTANCING: {"attributes": own}}})
    return nodes


def _clip_for_copies(clip: Json, copies: dict[int, list[int]]) -> Json:
    channels = []
    for channel in clip["channels"]:
        channels += [channel | {"target": target} for target in _targets_for_copies(channel["target"], copies)]
    return clip | {"channels": channels}


def _targets_for_copies(target: Json, copies: dict[int, list[int]]) -> list[Json]:
    """Morph weights belong to the nodes that have the mesh."""
    if target["path"] == "weights" and (nodes := copies.get(target.get("node", -1))):
        return [target | {"node": node} for node in nodes]
    found = WEIGHTS_POINTER.fullmatch(extension(target, POINTER).get("pointer", ""))
    if found and (nodes := copies.get(int(found[1]))):
        return [target | {"extensions": {POINTER: {"pointer": f"/nodes/{node}{found[2]}"}}} for node in nodes]
    return [target]


def _add_tinted_mesh(draft: Document, document: Document, index: int, color: Color, engine: Engine) -> int:
    mesh = copied(document.json["meshes"][index])
    for primitive in mesh.get("primitives", ()):
        material = document.json["materials"][primitive["material"]] if "material" in primitive else {}
        if takes_tints(material, engine):
            _tint_vertices(draft, document, primitive["attributes"], color)
        else:
            primitive["material"] = draft.add("materials", with_tint(material, np.array(color)))
    return draft.add("meshes", mesh)


def _tint_vertices(draft: Document, document: Document, attributes: Json, color: Color) -> None:
    accessors = document.accessors
    counts = {name: accessors.count[accessor] for name, accessor in attributes.items()}
    if not counts.get("POSITION"):
        return
    if counts.get("COLOR_0"):
        colors = accessors.floats(attributes["COLOR_0"]).copy()
    else:
        colors = np.ones((counts["POSITION"], 3))
    colors[:, :3] *= color
    attributes["COLOR_0"] = add_accessor(draft, colors.clip(0, 1), Format(FLOAT, f"VEC{colors.shape[1]}"), VERTICES)
