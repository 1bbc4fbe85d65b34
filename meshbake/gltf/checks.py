"""Whether the accessors fit what uses them: meshes, instances, skins and clips."""

import numpy as np

from ..errors import MeshbakeError
from ..support.arrays import Array
from .document import Document
from .extensions import INSTANCING, extension, without_extension
from .formats import FLOAT
from .schema import Json

INSTANCE_TYPES = {"TRANSLATION": "VEC3", "ROTATION": "VEC4", "SCALE": "VEC3"}
CHANNEL_TYPES = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}
WEIGHT_SLACK = 0.02  # four weights, each rounded to 8 bits


def check_data(document: Document) -> None:
    # Each checks as it is built.
    accessors = document.accessors
    _ = document.parents
    document.primitives.check_indices(accessors)
    _check_instances(document)
    _check_skins(document)
    for number, clip in enumerate(document.items("animations")):
        _check_clip(document, clip, f"animations[{number}]")


def _check_type(document: Document, accessor: int, kind: str, place: str) -> None:
    if document.accessors.format(accessor).type != kind:
        raise MeshbakeError(f"{place}: is not {kind}. Export again.")


def _check_instances(document: Document) -> None:
    nodes = document.items("nodes")
    for index in [i for i, node in enumerate(nodes) if "extensions" in node and INSTANCING in node["extensions"]]:
        attributes = extension(nodes[index], INSTANCING)["attributes"]
        place = f"nodes[{index}].extensions.{INSTANCING}.attributes"
        if not attributes or "mesh" not in nodes[index]:
            nodes[index] = without_extension(nodes[index], INSTANCING)
        elif len({document.accessors.count[accessor] for accessor in attributes.values()}) > 1:
            raise MeshbakeError(f"{place}: differ in length. Export again.")
        for name, kind in INSTANCE_TYPES.items():
            if name in attributes:
                _check_type(document, attributes[name], kind, f"{place}.{name}")


def _check_skins(document: Document) -> None:
    skins = document.items("skins")
    for index, skin in enumerate(skins):
        if "inverseBindMatrices" in skin:
            place = f"skins[{index}].inverseBindMatrices"
            binds = skin["inverseBindMatrices"]
            _check_type(document, binds, "MAT4", place)
            if document.accessors.count[binds] < len(skin["joints"]):
                raise MeshbakeError(f"{place}: are fewer than the {len(skin['joints'])} joints. Export again.")
    if skins:
        pairs = {(node["mesh"], node["skin"]) for node in document.items("nodes") if "skin" in node and "mesh" in node}
        for mesh, skin_index in sorted(pairs):
            for at, primitive in enumerate(document.items("meshes")[mesh].get("primitives", ())):
                place = f"meshes[{mesh}].primitives[{at}].attributes"
                _check_joints(document, primitive["attributes"], len(skins[skin_index]["joints"]), place)


def _check_joints(document: Document, attributes: dict[str, int], joint_count: int, place: str) -> None:
    """Exporters leave any number in a slot that has no weight."""
    for name in [name for name in attributes if name.startswith("JOINTS_")]:
        joints = document.accessors.read(attributes[name])
        partner = name.replace("JOINTS", "WEIGHTS")
        wrong = ~((joints >= 0) & (joints < joint_count))
        if partner in attributes and wrong.any():
            weights = document.accessors.read(attributes[partner])
            if weights.shape == wrong.shape and len(past := joints[wrong & (weights != 0)]):
                raise MeshbakeError(f"{place}.{name}: joint {past[0]} is past the skin's {joint_count}. Export again.")


def _check_clip(document: Document, clip: Json, place: str) -> None:
    accessors = document.accessors
    for channel in clip["channels"]:
        sampler = clip["samplers"][channel["sampler"]]
        path = channel["target"]["path"]
        here = f"{place}.samplers[{channel['sampler']}]"
        if accessors.format(sampler["input"])[:2] != (FLOAT, "SCALAR"):
            raise MeshbakeError(f"{here}.input: is not a list of times. Export again.")
        if path in CHANNEL_TYPES:
            _check_type(document, sampler["output"], CHANNEL_TYPES[path], f"{here}.output")
        needed = accessors.count[sampler["input"]] * (3 if sampler.get("interpolation") == "CUBICSPLINE" else 1)
        if (held := accessors.count[sampler["output"]]) < needed:
            raise MeshbakeError(f"{here}.output: has {held:,} values, and its times need {needed:,}. Export again.")


def unbalanced_weights(document: Document) -> Array:
    """Whether each primitive has skin weights that do not sum to 1. That is worth a warning, not an error."""
    primitives = document.primitives
    found = np.zeros(len(primitives.items), bool)
    for index in np.flatnonzero(primitives.having("WEIGHTS_0") & ~primitives.uneven & (primitives.vertices > 0)):
        attributes = primitives.items[index]["attributes"]
        sets = [document.accessors.floats(attributes[name]) for name in attributes if name.startswith("WEIGHTS_")]
        found[index] = not np.all(np.abs(np.hstack(sets).sum(axis=1) - 1) < WEIGHT_SLACK)
    return found
