"""Finds the nodes and materials that a file's own extras name, as a lever's `{"opens": "Gate"}` does."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..gltf.schema import Json
from ..scene.graph import Graph
from ..scene.patterns import Matcher
from .game_data import HARMLESS, KEEP_KEY, keyed_extras

HOLDERS = ("scenes", "nodes", "meshes", "materials", "animations", "cameras", "skins")
LIST_SEPARATORS = re.compile(r"[,;|\n\"'\[\]]")  # Blender's custom properties hold lists as text, "seat_1;seat_2"


class NamedInExtras(NamedTuple):
    nodes: list[int]
    materials: list[int]


def find_named_in_extras(graph: Graph, matcher: Matcher, addon_keys: Collection[str]) -> NamedInExtras:
    document = graph.document
    holders = [document.json, document.json["asset"], *document.primitives.items]
    holders += [item for collection in HOLDERS for item in document.items(collection)]
    ignored = {*addon_keys, *HARMLESS, KEEP_KEY}
    texts = {text for holder in holders if "extras" in holder for text in _texts_of(holder, ignored)}
    if not texts:  # then the names need not be indexed
        return NamedInExtras([], [])
    names = {name for text in texts for name in _names_in(text)}
    return NamedInExtras(matcher.nodes.exactly(names), matcher.materials.exactly(names))


def _texts_of(holder: Json, ignored: set[str]) -> Iterator[str]:
    """But for the holder's own name, which some exporters repeat there."""
    pending: list[Any] = [value for key, value in keyed_extras(holder["extras"]).items() if key not in ignored]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            if value != holder.get("name"):
                yield value
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += value.values()


def _names_in(text: str) -> list[str]:
    return [text, *(item.strip() for item in LIST_SEPARATORS.split(text))]
