"""Discards the extras and unknown extensions that `--drop-data` names.

A node that carries data keeps its draw, so this comes before the keep rules, and works on the node tree rather than on
a Scene. The data goes from a copy: the source stays whole. Flags and meshbake's own keys are never dropped, and the
extras of the asset and its scenes stay, since they cost no draw.
"""

from collections.abc import Collection
from dataclasses import replace

from ..gltf.document import Document
from ..gltf.extensions import FLAT, extended_objects
from ..gltf.schema import Json, copied
from ..keep.game_data import NEVER_DROPPED, NOT_DATA, keyed_extras
from ..scene.flags import HUBS, is_annotated
from ..scene.graph import Graph
from ..scene.patterns import Matcher, NameIndex

LISTINGS = ("extensionsUsed", "extensionsRequired")


def drop_data(graph: Graph, patterns: Collection[str], matcher: Matcher) -> Graph:
    if not patterns:
        return graph
    document = _editable_copy(graph.document)
    objects = [
        *document.items("nodes"),
        *document.items("meshes"),
        *document.primitives.items,
        *document.items("materials"),
    ]
    with_extras = [item for item in objects if "extras" in item]
    with_extensions = list(extended_objects(document.json))

    keys = {key for item in with_extras for key in keyed_extras(item["extras"])}
    keys |= {name for item in with_extensions for name in item["extensions"]}
    keys |= set(document.json.get("extensionsUsed", ()))
    dropped = _matching(sorted(keys - NEVER_DROPPED - NOT_DATA), patterns, matcher)

    for item in with_extras:
        _drop_from(item, "extras", dropped)
    for item in with_extensions:
        _drop_from(item, "extensions", dropped)
    for listing in LISTINGS:
        document.json[listing] = [name for name in document.json.get(listing, ()) if name not in dropped]
    return graph.with_annotations_of(document)


def _editable_copy(source: Document) -> Document:
    """A document whose extras and extensions can be replaced. What has none is shared, since there may be very much."""
    json = {key: value if key in FLAT else copied(value) for key, value in source.json.items()}
    for collection in FLAT:
        if is_annotated(source.items(collection)).any():
            json[collection] = [dict(item) for item in source.items(collection)]
    if is_annotated(source.primitives.items).any():
        json["meshes"] = copied(source.items("meshes"))

    def is_shared(*collections: str) -> bool:
        return all(json.get(collection) is source.json.get(collection) for collection in collections)

    document = replace(source, json=json)
    document.parents = source.parents
    if is_shared("accessors", "bufferViews"):
        document.accessors = source.accessors
    if is_shared("meshes"):
        document.primitives = source.primitives
    return document


def _matching(keys: list[str], patterns: Collection[str], matcher: Matcher) -> set[str]:
    index = NameIndex(enumerate(keys))
    matched = set[str]()
    for pattern in patterns:
        found = index.find(pattern)
        if not found:
            matcher.unmatched("drop_data", pattern, "extras key or unknown extension that can be dropped", keys)
        matched.update(keys[number] for number in found)
    return matched


def _drop_from(item: Json, field: str, dropped: set[str]) -> None:
    held = keyed_extras(item[field])
    if dropped.isdisjoint(held):
        return
    item[field] = {key: value for key, value in held.items() if key not in dropped}
    if HUBS in dropped and isinstance(held.get(HUBS), dict) and "shadow" in held[HUBS]:  # that part is a flag
        item[field][HUBS] = {"shadow": held[HUBS]["shadow"]}
    if not item[field]:
        del item[field]
