"""The textures that a material samples, also through extensions that meshbake cannot read.

Those name a texture as the core does, by an object with an `index`. Such an object may mean something else, so
it is never an error, and it is never rewritten: beside an unknown extension every texture keeps its slot.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from .extensions import KNOWN, VRM, extension, nested
from .references import texture_uses
from .schema import Json, TextureUse, tidy

FOREIGN = "extensions."  # starts the name of a slot whose channels may hold anything


def sampled_textures(json: Json, material: int) -> Iterator[tuple[str, Json]]:
    """Every slot of a material: its name, and the object that holds the texture's index."""
    yield from texture_uses(json["materials"][material])
    unchecked = chain(foreign_uses(json["materials"][material]), _vrm_uses(json, material))
    for slot, use in unchecked:
        if use["index"] < len(json.get("textures", ())):
            yield slot, use


def foreign_uses(material: Json) -> Iterator[tuple[str, Json]]:
    """What has the shape of a texture reference in a material's unknown extensions. The index may be too high."""
    unknown = {name: value for name, value in material.get("extensions", {}).items() if name not in KNOWN}
    for key, value in nested(unknown):
        if use := _as_use(value):
            yield FOREIGN + key, use


def _vrm_uses(json: Json, material: int) -> Iterator[tuple[str, Json]]:
    """VRM 0 describes materials at the root, in a list of the same order."""
    described = extension(json, VRM).get("materialProperties")
    if not isinstance(described, list) or material >= len(described):
        return
    properties = described[material]
    textures = properties.get("textureProperties") if isinstance(properties, dict) else None
    if not isinstance(textures, dict):
        return
    for key, index in textures.items():
        if use := _as_use({"index": index}):
            yield FOREIGN + key, use


def _as_use(value: Any) -> Json | None:
    if not isinstance(value, dict) or "index" not in value:
        return None
    use: Json = tidy({key: value[key] for key in ("index", "texCoord", "extensions") if key in value})
    try:
        msgspec.convert(use, TextureUse)
    except msgspec.ValidationError:
        return None
    return use
