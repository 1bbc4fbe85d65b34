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
POINTER_INDEX = re.compile(
    r"/(?P<collection>nodes|meshes|materials|cameras|textures|images)/(?P<index>[0-9]{1,12})(?=/)"
)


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
        return [value for holder in holders for value in (holder.values() if type(holder) is dict else holder)]
    if step.startswith("*"):
        return [holder[key] for holder in holders for key in _keys(holder, step)]
    return [holder[step] for holder in holders if type(holder) is dict and step in holder]


def _keys(holder: Any, step: str) -> list[Any]:
    """The keys of an object, or the indices of a list, that one step of a path matches."""
    if type(holder) is not dict:
        return list(range(len(holder))) if step == "*" else []
    if step.startswith("*"):
        ending = step[1:]
        return [key for key in holder if key.endswith(ending)]
    return [step] if step in holder else []


def located(holder: Any, path: str, place: str = "") -> Iterator[tuple[str, Any]]:
    """The values at a path, each with its place as errors name it."""
    step, _, rest = path.partition(".")
    for key in _keys(holder, step):
        here = f"{place}[{key}]" if isinstance(key, int) else f"{place}.{key}".lstrip(".")
        if rest:
            yield from located(holder[key], rest, here)
        else:
            yield here, holder[key]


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
    for holder in find(POINTERS):
        found = POINTER_INDEX.match(holder["pointer"])
        if found and found["collection"] == collection:
            rest = holder["pointer"][found.end() :]
            holder["pointer"] = f"/{collection}/{new_index[int(found['index'])]}{rest}"


def pointed_at(find: Finder, collection: str) -> list[int]:
    """The members of a collection that KHR_animation_pointer drives."""
    matches = (POINTER_INDEX.match(pointer["pointer"]) for pointer in find(POINTERS))
    return [int(found["index"]) for found in matches if found and found["collection"] == collection]


def texture_uses(material: Json) -> Iterator[tuple[str, Json]]:
    """Each slot that meshbake can read: its key, and the object with the index. `sampled_textures` adds others."""
    holders = [material, material.get("pbrMetallicRoughness", {})]
    if "extensions" in material:
        holders += [extension(material, name) for name in material["extensions"] if name in SHADING]
    for holder in holders:
        for key, use in holder.items():
            if key.endswith("Texture"):
                yield key, use


def check_references(json: Json) -> None:
    """`located` is slow, so it only runs where `find` has shown that there is something to name."""
    find = Finder(json)
    _check_texture_uses(json, find)
    _check_indices(json, find)
    if find(POINTERS):
        _check_pointers(json)
    for clip_number, clip in enumerate(json.get("animations", ())):
        for number, channel in enumerate(clip["channels"]):
            place = f"animations[{clip_number}].channels[{number}].sampler"
            _check_index(place, channel["sampler"], "samplers", len(clip["samplers"]))


def _check_texture_uses(json: Json, find: Finder) -> None:
    for use in TEXTURE_USES:
        if find(f"materials.*.{use}"):
            for place, value in located(json, f"materials.*.{use}"):
                check_shape(value, TextureUse, place)


def _check_indices(json: Json, find: Finder) -> None:
    for path, collection in REFERENCES.items():
        indices = find(path)
        if not indices:
            continue
        size = sum(map(len, find(collection)))
        are_valid = set(map(type, indices)) == {int} and min(indices) >= 0 and max(indices) < size
        if not are_valid:
            for place, index in located(json, path):
                _check_index(place, index, collection, size)


def _check_pointers(json: Json) -> None:
    for place, pointer in located(json, f"{POINTERS}.pointer"):
        if found := POINTER_INDEX.match(pointer):
            collection = found["collection"]
            _check_index(place, int(found["index"]), collection, len(json.get(collection, ())))


def _check_index(place: str, index: Any, collection: str, size: int) -> None:
    if type(index) is not int or not 0 <= index < size:
        name = collection.rpartition(".")[2]
        raise MeshbakeError(f"{place}: {index!r:.40} is no index into the {size} {name}. Mend it or export again.")
