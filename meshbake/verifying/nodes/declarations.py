"""What a file says about itself, and engines take on trust: the extensions that it lists, and its bounds.

A slip that the source has too is no difference.
"""

from collections.abc import Iterator

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import (
    DRACO,
    IMAGE_FORMATS,
    INSTANCING,
    KNOWN,
    QUANTIZATION,
    SINGLE_ROOT,
    extension,
    extensions_in,
)
from ...gltf.formats import FLOAT, UBYTE, USHORT
from ...gltf.schema import Json
from ...support.arrays import distinct, ints
from ..rules import Rules
from ..verdict import Difference

BOUNDS_SHARE = 0.01  # of a box's longest side. Other tools state the box from before their codec rounded
BOUNDS_ROUNDING = 1e-6  # of its largest coordinate
MOST_LISTED = 5


def declaration_differences(source: Document, baked: Document, rules: Rules) -> list[Difference]:
    inherited = set(_misdeclared(source, strictly=False))
    slips = [slip for slip in _misdeclared(baked, strictly=rules.recorded) if slip not in inherited]
    found = [Difference(slip, "extensions") for slip in (*slips, *_unlisted(source, baked, rules))]
    if wrong := _wrong_bounds(baked):
        inherited = set(_wrong_bounds(source).values())
        listed = [f"baked {place}: {slip}" for place, slip in wrong.items() if slip not in inherited]
        found += [Difference(message, "bounds") for message in listed[:MOST_LISTED]]
    return found


def _misdeclared(document: Document, strictly: bool) -> Iterator[str]:
    """Loaders switch an extension on by `extensionsUsed`, and refuse a file by `extensionsRequired`.

    `strictly` adds what another tool may have given a fallback, and a bake never does.
    """
    json = document.json
    used, required = (set(json.get(key, ())) for key in ("extensionsUsed", "extensionsRequired"))
    needed = {name for name in IMAGE_FORMATS if _has_no_fallback(document, name)}
    needed |= {QUANTIZATION} if _is_quantized(document) else set()
    held = extensions_in(json) | needed
    if codec := set(document.codec_extensions):
        held |= (codec & used) or {min(codec)}
    needed |= held & {INSTANCING, *codec} if strictly else set()
    yield from (f"{name:.80} is in use, but not in extensionsUsed" for name in sorted(held - used))
    yield from (f"{name:.80} has no fallback, but is not in extensionsRequired" for name in sorted(needed - required))
    yield from (f"{name:.80} is in extensionsRequired alone" for name in sorted(required - used - held))
    if strictly:
        idle = (required | (used & {DRACO})) - held - {SINGLE_ROOT, QUANTIZATION}
        yield from (f"{name:.80} is asked of the loader, but not in use" for name in sorted(idle - codec))


def _unlisted(source: Document, baked: Document, rules: Rules) -> Iterator[str]:
    """Some extensions speak by being listed, and one that was required stays so while it is in use."""
    listed = dict.fromkeys(source.json.get("extensionsUsed", ()), True)
    kept = {key.removeprefix("extensions.") for key in rules.unknown_extensions({"extensions": listed})}
    held = extensions_in(baked.json)
    lost = (kept | (listed.keys() & {SINGLE_ROOT})) - {*baked.json.get("extensionsUsed", ()), *held}
    yield from (f"{name:.80} is no longer in extensionsUsed" for name in sorted(lost) if rules.recorded)
    eased = (held & KNOWN & set(source.json.get("extensionsRequired", ()))) - set(IMAGE_FORMATS) - {INSTANCING}
    eased -= set(baked.json.get("extensionsRequired", ()))
    yield from (f"{name} is no longer in extensionsRequired" for name in sorted(eased))


def _has_no_fallback(document: Document, name: str) -> bool:
    def sources(texture: Json) -> list[str]:
        return ["source"] * ("source" in texture) + [each for each in IMAGE_FORMATS if extension(texture, each)]

    return any(sources(texture) == [name] for texture in document.items("textures"))


def _is_quantized(document: Document) -> bool:
    for attribute_set in document.primitives.attribute_sets:
        for name, form in attribute_set.formats.items():
            semantic = name.rpartition(":")[2].partition("_")[0]
            is_core_uv = semantic == "TEXCOORD" and form.normalized and form.component in (UBYTE, USHORT)
            if semantic in ("POSITION", "NORMAL", "TANGENT", "TEXCOORD") and form.component != FLOAT and not is_core_uv:
                return True
    return False


def _wrong_bounds(document: Document) -> dict[str, str]:
    """By accessor. Engines cull, sort and pick by the `min` and `max` of positions, those of morph targets too."""
    accessors = document.accessors
    ids = distinct(
        ints(
            accessor
            for attribute_set in document.primitives.attribute_sets
            for name, column in zip(attribute_set.formats, attribute_set.accessors.T, strict=True)
            for accessor in (column.tolist() if name.rpartition(":")[2] == "POSITION" else ())
        )
    )
    if not len(ids := ids[accessors.count[ids] > 0]):
        return {}
    declared = [document.declared.get(index, index) for index in ids.tolist()]
    ends = [(item.get("min", []), item.get("max", [])) for item in map(accessors.items.__getitem__, declared)]
    stated = np.array([[end if len(end) == 3 else [np.nan] * 3 for end in pair] for pair in ends], float)
    for row in np.flatnonzero(np.array([form.normalized for form in accessors.formats])[accessors.format_id[ids]]):
        stated[row] = accessors.format(ids[row]).to_float(stated[row])
    true = accessors.bounds(ids).transpose(1, 0, 2)
    allowed = BOUNDS_SHARE * np.ptp(true, axis=1).max(1) + BOUNDS_ROUNDING * np.abs(true).max((1, 2))
    is_wrong = np.isfinite(allowed) & ~(np.abs(stated - true).max((1, 2)) <= allowed)
    return {
        f"accessors[{declared[row]}]": f"min and max are {ends[row]}, but positions span {true[row].round(6).tolist()}"
        for row in np.flatnonzero(is_wrong).tolist()
    }
