"""Whether the accessors fit what uses them: meshes, instances, skins and clips."""

import numpy as np

from ..errors import MeshbakeError
from ..support.arrays import Array
from .document import Document
from .extensions import INSTANCING, extension, without_extension
from .formats import FLOAT, Format
from .schema import Json

INSTANCE_TYPES = {"TRANSLATION": "VEC3", "ROTATION": "VEC4", "SCALE": "VEC3"}
CHANNEL_TYPES = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}
TIMES = Format(FLOAT, "SCALAR")
WEIGHT_SLACK = 0.02  # four weights, each rounded to 8 bits


def check_data(document: Document) -> None:
    accessors = document.accessors  # which checks them
    _ = document.parents  # and this that the nodes form a forest
    document.primitives.check_indices(accessors)
    _check_instances(document)
    _check_skins(document)
    for number, clip in enumerate(document.items("animations")):
        _check_clip(document, clip, f"animations[{number}]")


def _check_type(document: Document, accessor: int, wanted: str, place: str) -> None:
    if document.accessors.format(accessor).type != wanted:
        raise MeshbakeError(f"{place}: is not {wanted}. Export again.")


def _check_instances(document: Document) -> None:
    """Also drops the extension where it has nothing to act on."""
    nodes = document.items("nodes")
    instanced = [index for index, node in enumerate(nodes) if "extensions" in node and INSTANCING in node["extensions"]]
    for index in instanced:
        attributes = extension(nodes[index], INSTANCING)["attributes"]
        place = f"nodes[{index}].extensions.{INSTANCING}.attributes"
        counts = {document.accessors.count[accessor] for accessor in attributes.values()}
        if not attributes or "mesh" not in nodes[index]:
            nodes[index] = without_extension(nodes[index], INSTANCING)
        elif len(counts) > 1:
            raise MeshbakeError(f"{place}: differ in length. Export again.")
        for name, wanted in INSTANCE_TYPES.items():
            if name in attributes:
                _check_type(document, attributes[name], wanted, f"{place}.{name}")


def _check_skins(document: Document) -> None:
    skins = document.items("skins")
    if not skins:
        return
    for index, skin in enumerate(skins):
        if "inverseBindMatrices" in skin:
            place = f"skins[{index}].inverseBindMatrices"
            matrices = skin["inverseBindMatrices"]
            _check_type(document, matrices, "MAT4", place)
            if document.accessors.count[matrices] < len(skin["joints"]):
                raise MeshbakeError(f"{place}: are fewer than the {len(skin['joints'])} joints. Export again.")
    skinned = {(node["mesh"], node["skin"]) for node in document.items("nodes") if "skin" in node and "mesh" in node}
    for mesh, skin_index in sorted(skinned):
        for number, primitive in enumerate(document.items("meshes")[mesh].get("primitives", ())):
            place = f"meshes[{mesh}].primitives[{number}].attributes"
            _check_joints(document, primitive["attributes"], len(skins[skin_index]["joints"]), place)


def _check_joints(document: Document, attributes: dict[str, int], joint_count: int, place: str) -> None:
    """Exporters leave any number in a slot that has no weight."""
    for name, accessor in attributes.items():
        weights_name = name.replace("JOINTS", "WEIGHTS")
        if not name.startswith("JOINTS_") or weights_name not in attributes:
            continue
        joints = document.accessors.read(accessor)
        weights = document.accessors.read(attributes[weights_name])
        is_in_skin = (joints >= 0) & (joints < joint_count)
        if is_in_skin.all() or weights.shape != joints.shape:
            continue
        if len(past := joints[~is_in_skin & (weights != 0)]):
            raise MeshbakeError(f"{place}.{name}: joint {past[0]} is past the skin's {joint_count}. Export again.")


def _check_clip(document: Document, clip: Json, place: str) -> None:
    accessors = document.accessors
    for channel in clip["channels"]:
        sampler = clip["samplers"][channel["sampler"]]
        path = channel["target"]["path"]
        here = f"{place}.samplers[{channel['sampler']}]"
        if accessors.format(sampler["input"]) != TIMES:
            raise MeshbakeError(f"{here}.input: is not a list of times. Export again.")
        if path in CHANNEL_TYPES:
            _check_type(document, sampler["output"], CHANNEL_TYPES[path], f"{here}.output")
        values_per_time = 3 if sampler.get("interpolation") == "CUBICSPLINE" else 1
        needed = accessors.count[sampler["input"]] * values_per_time
        held = accessors.count[sampler["output"]]
        if held < needed:
            raise MeshbakeError(f"{here}.output: has {held:,} values, and its times need {needed:,}. Export again.")


def unbalanced_weights(document: Document) -> Array:
    """Whether each primitive has skin weights that do not sum to 1. That is worth a warning, not an error."""
    primitives = document.primitives
    found = np.zeros(len(primitives.items), bool)
    has_weights = primitives.having("WEIGHTS_0") & ~primitives.uneven & (primitives.vertices > 0)
    for index in np.flatnonzero(has_weights):
        attributes = primitives.items[index]["attributes"]
        sets = [document.accessors.floats(attributes[name]) for name in attributes if name.startswith("WEIGHTS_")]
        sums = np.hstack(sets).sum(axis=1)
        found[index] = not np.all(np.abs(sums - 1) < WEIGHT_SLACK)
    return found
