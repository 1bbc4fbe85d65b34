"""What a game must have to load a file: decoders, and a release of its engine that is late enough."""

from ..codecs import codec_decoders
from ..gltf.document import Document
from ..gltf.extensions import INSTANCING, extension
from ..gltf.references import texture_uses
from ..scene.materials import uv_set
from ..settings.engines import Engine, Release
from .results import Needs

IMAGE_DECODERS = {"KHR_texture_basisu": "KTX2"}


def requirements(document: Document, engine: Engine) -> Needs:
    used = document.json.get("extensionsUsed", ())
    decoders = sorted({decoder for name, decoder in (codec_decoders() | IMAGE_DECODERS).items() if name in used})
    first_release = _first_releases(document, engine)
    if not engine.release_name or not first_release:
        return Needs(decoders)
    oldest_fit = max(first_release.values())
    features = [feature for feature, release in first_release.items() if release == oldest_fit]
    return Needs(decoders, f"{engine.title} {engine.release_name.format(*oldest_fit)}", features)


def _first_releases(document: Document, engine: Engine) -> dict[str, Release]:
    """For each extension and feature of the file, the release of the engine that brought it."""
    used = document.json.get("extensionsUsed", ())
    first_release = {name: release for name, release in engine.extensions_since.items() if name in used}
    for release, lacking in engine.earlier.items():
        if feature := _missed_feature(document, engine._replace(**lacking), engine):
            first_release[feature] = max(release, first_release.get(feature, release))
    return first_release


def _missed_feature(document: Document, earlier: Engine, engine: Engine) -> str:
    """What the file uses that an earlier release of the engine lacks, if anything."""
    if engine.instance_colors and not earlier.instance_colors:
        return "instance colours" if _has_instance_colors(document) else ""
    if earlier.uv_sets < engine.uv_sets:
        return "textures on further UV sets" if _highest_uv_set(document) >= earlier.uv_sets else ""
    return ""


def _has_instance_colors(document: Document) -> bool:
    return any("_COLOR_0" in extension(node, INSTANCING).get("attributes", ()) for node in document.items("nodes"))


def _highest_uv_set(document: Document) -> int:
    """Occlusion on the second set does not count, since it could always take that one."""
    highest = 0
    for material in document.items("materials"):
        for slot, use in texture_uses(material):
            if (slot, uv_set(use)) != ("occlusionTexture", 1):
                highest = max(highest, uv_set(use))
    return highest
