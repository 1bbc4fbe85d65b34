"""Picks how geometry will be stored: as was asked, or else as the input stored it, if the engine reads that."""

from dataclasses import replace

from ..codecs import WITHOUT_DECODER, load_codec, readable_choice
from ..gltf.document import Document
from ..gltf.formats import FLOAT, VEC3
from ..scene.table import Scene


def choose_codec(scene: Scene) -> Scene:
    if not scene.options.inherits_codec:
        return replace(scene, codec=load_codec(scene.options.compress))
    source = scene.graph.document
    if not scene.engine.quantization or not (source.codec or _has_integer_positions(source)):
        return scene
    return replace(scene, codec=load_codec(readable_choice(source.codec or WITHOUT_DECODER, scene.engine)))


def _has_integer_positions(document: Document) -> bool:
    formats = (each.formats.get("POSITION", VEC3) for each in document.primitives.attribute_sets)
    return any(form.component != FLOAT for form in formats)
