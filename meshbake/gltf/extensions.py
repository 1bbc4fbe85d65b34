"""The extensions that meshbake understands, and the objects that can carry one."""

import re
from collections.abc import Iterator
from typing import Any

from .schema import Json, without_keys

DRACO = "KHR_draco_mesh_compression"
EXT_MESHOPT = "EXT_meshopt_compression"
KHR_MESHOPT = "KHR_meshopt_compression"
MESHOPT = (EXT_MESHOPT, KHR_MESHOPT)
QUANTIZATION = "KHR_mesh_quantization"
INSTANCING = "EXT_mesh_gpu_instancing"
LIGHTS = "KHR_lights_punctual"
VISIBILITY = "KHR_node_visibility"
POINTER = "KHR_animation_pointer"
WEIGHTS_POINTER = re.compile(r"/nodes/(?P<node>[0-9]{1,12})(/weights.*)")  # of that extension, at morph weights
VARIANTS = "KHR_materials_variants"
TRANSFORM = "KHR_texture_transform"
LOD = "MSFT_lod"
SINGLE_ROOT = "GODOT_single_root"
DROPS_DEGENERATE_TRIANGLES = frozenset([DRACO])  # its encoder leaves out those that rounding has collapsed
NEEDS_DECODER_ONCE_LISTED = frozenset([DRACO])  # loaders ask for its decoder, whether the file needs that or not
IMAGE_FORMATS = ("KHR_texture_basisu", "EXT_texture_webp", "EXT_texture_avif", "MSFT_texture_dds")
SHADING = (
    "EXT_materials_bump",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
)
METADATA = ("KHR_xmp", "KHR_xmp_json_ld")
KNOWN = frozenset(
    (DRACO, QUANTIZATION, INSTANCING, LIGHTS, VISIBILITY, POINTER, VARIANTS, TRANSFORM, LOD, SINGLE_ROOT)
).union(MESHOPT, IMAGE_FORMATS, SHADING, METADATA)
VRM = "VRM"  # not among the known: its indices are followed, but never renumbered

# Collections that may be long, and whose members have extensions only at their top; and those to search through.
FLAT = ("accessors", "bufferViews", "buffers", "images", "meshes", "nodes", "samplers", "scenes", "skins", "textures")
NESTED = ("animations", "cameras", "materials")


def extension(item: Json, name: str) -> Json:
    """The object's extension of that name, or an empty one."""
    found = item["extensions"].get(name) if "extensions" in item else None
    return found if isinstance(found, dict) else {}


def with_extension(item: Json, name: str, value: Json) -> Json:
    return item | {"extensions": item.get("extensions", {}) | {name: value}}


def without_extension(item: Json, name: str) -> Json:
    if others := without_keys(item.get("extensions", {}), name):
        return item | {"extensions": others}
    return without_keys(item, "extensions")


def require_extension(json: Json, name: str) -> None:
    """Lists it as used and as required."""
    for key in ("extensionsUsed", "extensionsRequired"):
        json[key] = sorted({*json.get(key, ()), name})


def extended_objects(json: Json) -> Iterator[Json]:
    """Every object that has extensions, outside extras and unknown extensions."""
    for collection in FLAT:
        yield from [item for item in json.get(collection, ()) if "extensions" in item]
    for mesh in json.get("meshes", ()):
        for primitive in mesh.get("primitives", ()):
            if "extensions" in primitive:
                yield primitive
    pending = [json["asset"], *(item for collection in NESTED for item in json.get(collection, ()))]
    yield from _extended_within(pending)
    if isinstance(json.get("extensions"), dict):
        within = _known_extensions(json)
        yield json
        yield from _extended_within(within)


def _extended_within(pending: list[Json]) -> Iterator[Json]:
    while pending:
        item = pending.pop()
        for key, value in item.items():
            if key == "extras":
                continue
            if key == "extensions" and isinstance(value, dict):
                pending += _known_extensions(item)
                yield item
            elif isinstance(value, dict):
                pending.append(value)
            elif isinstance(value, list):
                pending += [inner for inner in value if isinstance(inner, dict)]


def _known_extensions(item: Json) -> list[Json]:
    return [value for name, value in item["extensions"].items() if name in KNOWN and isinstance(value, dict)]


def extensions_in(json: Json) -> set[str]:
    return {name for item in extended_objects(json) for name in item["extensions"]}


def nested(holder: Json) -> Iterator[tuple[str, Any]]:
    """Every value at any depth, with the nearest key above it."""
    pending = list(holder.items())
    while pending:
        key, value = pending.pop()
        yield key, value
        if isinstance(value, dict):
            pending += value.items()
        elif isinstance(value, list):
            pending += [(key, item) for item in value]
