"""The extensions that a file lists, which engines take on trust. An error that the source has too passes.

Loaders switch an extension on by `extensionsUsed`, and refuse a file by `extensionsRequired`.
"""

from collections.abc import Iterator

from ...gltf.document import Document
from ...gltf.extensions import (
    IMAGE_FORMATS,
    INSTANCING,
    KNOWN,
    NEEDS_DECODER_ONCE_LISTED,
    QUANTIZATION,
    SINGLE_ROOT,
    extension,
    extensions_in,
)
from ...gltf.formats import FLOAT, UBYTE, USHORT
from ...gltf.schema import Json
from ..rules import Rules
from ..verdict import Difference


def extension_differences(source: Document, baked: Document, rules: Rules) -> list[Difference]:
    inherited = set(_listing_errors(source, strictly=False))
    errors = [error for error in _listing_errors(baked, strictly=rules.recorded) if error not in inherited]
    if rules.recorded:
        errors += _no_longer_used(source, baked, rules)
    errors += _no_longer_required(source, baked)
    return [Difference(error, "extensions") for error in errors]


def _listing_errors(document: Document, strictly: bool) -> Iterator[str]:
    """`strictly` adds what another tool may have given a fallback, and a bake never does."""
    used = _used(document)
    required = _required(document)
    needed = {name for name in IMAGE_FORMATS if _has_no_fallback(document, name)}
    if _is_quantized(document):
        needed.add(QUANTIZATION)
    present = extensions_in(document.json) | needed
    # The reader has decoded the geometry, and taken the codec's extension off it.
    of_codec = set(document.codec_extensions)
    if of_codec:
        present |= (of_codec & used) or {min(of_codec)}
    if strictly:
        needed |= present & {INSTANCING, *of_codec}

    for name in sorted(present - used):
        yield f"{name:.80} is in use, but not in extensionsUsed"
    for name in sorted(needed - required):
        yield f"{name:.80} has no fallback, but is not in extensionsRequired"
    for name in sorted(required - used - present):
        yield f"{name:.80} is in extensionsRequired alone"
    if strictly:
        asked = required | (used & NEEDS_DECODER_ONCE_LISTED)
        for name in sorted(asked - present - of_codec - {SINGLE_ROOT, QUANTIZATION}):
            yield f"{name:.80} is asked of the loader, but not in use"


def _no_longer_used(source: Document, baked: Document, rules: Rules) -> list[str]:
    """Some extensions speak by being listed."""
    listed = _used(source)
    unknown = rules.unknown_extensions({"extensions": dict.fromkeys(listed, True)})
    must_stay = {key.removeprefix("extensions.") for key in unknown} | (listed & {SINGLE_ROOT})
    lost = must_stay - _used(baked) - extensions_in(baked.json)
    return [f"{name:.80} is no longer in extensionsUsed" for name in sorted(lost)]


def _no_longer_required(source: Document, baked: Document) -> list[str]:
    """One that was required stays so while it is in use. `_listing_errors` decides for images and instances."""
    still_in_use = _required(source) & KNOWN & extensions_in(baked.json)
    lost = still_in_use - _required(baked) - {*IMAGE_FORMATS, INSTANCING}
    return [f"{name} is no longer in extensionsRequired" for name in sorted(lost)]


def _used(document: Document) -> set[str]:
    return set(document.json.get("extensionsUsed", ()))


def _required(document: Document) -> set[str]:
    return set(document.json.get("extensionsRequired", ()))


def _has_no_fallback(document: Document, image_format: str) -> bool:
    def has_only_that(texture: Json) -> bool:
        formats = [name for name in IMAGE_FORMATS if extension(texture, name)]
        return formats == [image_format] and "source" not in texture

    return any(has_only_that(texture) for texture in document.items("textures"))


def _is_quantized(document: Document) -> bool:
    for attribute_set in document.primitives.attribute_sets:
        for name, form in attribute_set.formats.items():
            semantic = name.rpartition(":")[2].partition("_")[0]
            is_core_uv = semantic == "TEXCOORD" and form.normalized and form.component in (UBYTE, USHORT)
            if semantic in ("POSITION", "NORMAL", "TANGENT", "TEXCOORD") and form.component != FLOAT and not is_core_uv:
                return True
    return False
