"""Every place where glTF and its extensions hold an index. Checks, clean-up and renumbering work from this list."""

import re
from collections.abc import Iterator
from typing import Any

from ..errors import MeshbakeError
from .extensions import DRACO, IMAGE_FORMATS, INSTANCING, LIGHTS, LOD, MESHOPT, POINTER, SHADING, VARIANTS, extension
from .schema import Json, TextureUse, check_shape

# "*" is every element of a list or value of an object; "*Texture" is every value whose key ends so.
TEXTURE_USES = ["*Texture", "pbrMetallicRoughness.*Texture", *(f"extensions.{name}.*Texture" for name in SHADING)]
REFERENCES = {
    "scene": "scenes",
    "scenes.*.nodes.*": "nodes",
    "nodes.*.children.*": "nodes",
    f"nodes.*.extensions.{LOD}.ids.*": "nodes",
    "skins.*.joints.*": "nodes",
    "skins.*.skeleton": "nodes",
    "animations.*.channels.*.target.node": "nodes",
    "nodes.*.camera": "cameras",
    "nodes.*.skin": "skins",
    f"nodes.*.extensions.{LIGHTS}.light": f"extensions.{LIGHTS}.lights",
    "nodes.*.mesh": "meshes",
    "meshes.*.primitives.*.material": "materials",
    f"meshes.*.primitives.*.extensions.{VARIANTS}.mappings.*.material": "materials",
    f"materials.*.extensions.{LOD}.ids.*": "materials",
    **{f"materials.*.{use}.index": "textures" for use in TEXTURE_USES},
    "textures.*.sampler": "samplers",
    "textures.*.source": "images",
    **{f"textures.*.extensions.{name}.source": "images" for name in IMAGE_FORMATS},
    "meshes.*.primitives.*.attributes.*": "accessors",
    "meshes.*.primitives.*.indices": "accessors",
    "meshes.*.primitives.*.targets.*.*": "accessors",
    f"nodes.*.extensions.{INSTANCING}.attributes.*": "accessors",
    "skins.*.inverseBindMatrices": "accessors",
    "animations.*.samplers.*.input": "accessors",
    "animations.*.samplers.*.output": "accessors",
    "accessors.*.bufferView": "bufferViews",
    "accessors.*.sparse.indices.bufferView": "bufferViews",
    "accessors.*.sparse.values.bufferView": "bufferViews",
    "images.*.bufferView": "bufferViews",
    f"meshes.*.primitives.*.extensions.{DRACO}.bufferView": "bufferViews",
    "bufferViews.*.buffer": "buffers",
    **{f"bufferViews.*.extensions.{name}.buffer": "buffers" for name in MESHOPT},
}
POINTERS = f"animations.*.channels.*.target.extensions.{POINTER}"
POINTER_INDEX = re.compile(r"/(nodes|meshes|materials|cameras|textures|images)/([0-9]{1,12})(?=/)")


class Finder:
    """Looks up paths in JSON that does not change meanwhile, walking each shared prefix once."""

    def __init__(self, root: Any) -> None:
        self._found: dict[str, list[Any]] = {"": [root]}

    def __call__(self, path: str) -> list[Any]:
        if path not in self._found:
            prefix, _, step = path.rpartition(".")
            self._found[path] = _children(self(prefix), step)
        return self._found[path]


def _children(holders: list[Any], step: str) -> list[Any]:
    if step == "*":
        return [value for held in holders for value in (held.values() if type(held) is dict else held)]
    if step.startswith("*"):
        return [v for held in holders if type(held) is dict for k, v in held.items() if k.endswith(step[1:])]
    return [held[step] for held in holders if type(held) is dict and step in held]


def _keys(holder: Any, step: str) -> list[Any]:
    if type(holder) is dict:
        return [key for key in holder if key == step or (step.startswith("*") and key.endswith(step[1:]))]
    return list(range(len(holder))) if step == "*" else []


def located(holder: Any, path: str, place: str = "") -> Iterator[tuple[str, Any]]:
    """The values at a path, each with its place as errors name it."""
    step, _, rest = path.partition(".")
    for key in _keys(holder, step):
        here = f"{place}[{key}]" if isinstance(key, int) else f"{place}.{key}".lstrip(".")
        yield from located(holder[key], rest, here) if rest else [(here, holder[key])]


def paths_to(collection: str) -> list[str]:
    return [path for path, target in REFERENCES.items() if target == collection]


def renumber(json: Json, collection: str, new_index: list[int]) -> None:
    """Rewrites, in place, every index into a collection."""
    find = Finder(json)
    for path in paths_to(collection):
        prefix, _, step = path.rpartition(".")
        for holder in find(prefix):
            if step == "*":
                for key in _keys(holder, step):
                    holder[key] = new_index[holder[key]]
            elif type(holder) is dict and step in holder:
                holder[step] = new_index[holder[step]]
    for pointer in find(POINTERS):
        if (found := POINTER_INDEX.match(pointer["pointer"])) and found[1] == collection:
            pointer["pointer"] = f"/{collection}/{new_index[int(found[2])]}{pointer['pointer'][found.end() :]}"


def pointed_at(find: Finder, collection: str) -> list[int]:
    """The members of a collection that KHR_animation_pointer drives."""
    matches = (POINTER_INDEX.match(pointer["pointer"]) for pointer in find(POINTERS))
    return [int(found[2]) for found in matches if found and found[1] == collection]


def texture_uses(material: Json) -> Iterator[tuple[str, Json]]:
    """Each slot that meshbake can read: its key, and the object that holds the index. `slots.py` adds the others."""
    holders = [material, material.get("pbrMetallicRoughness", {})]
    if "extensions" in material:
        holders += [extension(material, name) for name in material["extensions"] if name in SHADING]
    for holder in holders:
        for key, use in holder.items():
            if key.endswith("Texture"):
                yield key, use


def check_references(json: Json) -> None:
    find = Finder(json)
    for use in TEXTURE_USES:
        if find(f"materials.*.{use}"):
            for place, value in located(json, f"materials.*.{use}"):
                check_shape(value, TextureUse, place)
    for path, collection in REFERENCES.items():
        indices = find(path)
        size = sum(map(len, find(collection)))
        if indices and (set(map(type, indices)) != {int} or min(indices) < 0 or max(indices) >= size):
            for place, index in located(json, path):
                _check_index(place, index, collection, size)
    if find(POINTERS):
        for place, pointer in located(json, f"{POINTERS}.pointer"):
            if found := POINTER_INDEX.match(pointer):
                _check_index(place, int(found[2]), found[1], len(json.get(found[1], ())))
    for number, clip in enumerate(json.get("animations", ())):
        for at, channel in enumerate(clip["channels"]):
            place = f"animations[{number}].channels[{at}].sampler"
            _check_index(place, channel["sampler"], "samplers", len(clip["samplers"]))


def _check_index(place: str, index: Any, collection: str, size: int) -> None:
    if type(index) is not int or not 0 <= index < size:
        name = collection.rpartition(".")[2]
        raise MeshbakeError(f"{place}: {index!r:.40} is no index into the {size} {name}. Mend it or export again.")
