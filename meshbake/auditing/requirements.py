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
    since = {name: release for name, release in engine.extensions_since.items() if name in used}
    for release, before in engine.earlier.items():
        if feature := _missed_feature(document, engine._replace(**before), engine):
            since[feature] = max(release, since.get(feature, release))
    if not engine.release_name or not since:
        return Needs(decoders)
    oldest: Release = max(since.values())
    reasons = [feature for feature, release in since.items() if release == oldest]
    return Needs(decoders, f"{engine.title} {engine.release_name.format(*oldest)}", reasons)


def _missed_feature(document: Document, earlier: Engine, engine: Engine) -> str:
    if earlier.instance_colors < engine.instance_colors:
        attributes = (extension(node, INSTANCING).get("attributes", ()) for node in document.items("nodes"))
        return "instance colours" if any("_COLOR_0" in names for names in attributes) else ""
    if earlier.uv_sets < engine.uv_sets:
        uses = (use for material in document.items("materials") for use in texture_uses(material))
        # Occlusion could always take the second set.
        sets = (uv_set(use) for slot, use in uses if (slot, uv_set(use)) != ("occlusionTexture", 1))
        return "textures on further UV sets" if max(sets, default=0) >= earlier.uv_sets else ""
    return ""
