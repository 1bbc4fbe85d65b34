"""Tells game data from harmless extras, and discards it on request."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ..gltf import extensions as ext
from ..gltf.document import Document
from ..gltf.schema import Json
from ..scene.flags import HUBS, SPELLINGS, by_annotations, is_flag
from ..scene.patterns import Matcher, NameIndex

LEVEL_KEY = "meshbakeLevel"
SCATTER_KEY = "meshbakeScatter"
HARMLESS = ("targetNames", LEVEL_KEY, SCATTER_KEY)
NEVER_DROPPED = frozenset(SPELLINGS) | {*HARMLESS, "meshbake", "pivot", "MSFT_screencoverage"}
NOT_DATA = ext.KNOWN.difference(ext.METADATA)


def data_keys(item: Json, addon_keys: Collection[str]) -> list[str]:
    """The extras keys and extensions by which an object carries game data."""
    extras = item.get("extras")
    pairs = [*_keyed(extras).items(), *((k, v) for k, v in item.get("extensions", {}).items() if k not in NOT_DATA)]
    return [key for key, value in pairs if not (is_flag(key, value) or key in addon_keys or key in HARMLESS)]


def carrying_data(items: list[Json], addon_keys: Collection[str]) -> list[int]:
    marked, which, kinds = by_annotations(items)
    return list(marked[np.array([bool(data_keys(item, addon_keys)) for item in kinds], bool)[which]].tolist())


def unknown_uses(json: Json) -> list[tuple[str, Any]]:
    """The name and content of each extension that may hide an index anywhere."""
    pairs = (pair for item in ext.extended_objects(json) for pair in item["extensions"].items())
    return [(name, value) for name, value in pairs if name not in ext.KNOWN and not is_flag(name, value)]


def drop_data(document: Document, patterns: Collection[str], matcher: Matcher) -> None:
    """Edits a freshly read document. Extras of the asset and its scenes hold no draw apart, so they stay."""
    if not patterns:
        return
    holders = [*document.items("nodes"), *document.items("meshes"), *document.primitives.items]
    holders = [item for item in (*holders, *document.items("materials")) if "extras" in item]
    extended = list(ext.extended_objects(document.json))
    keys = {key for item in holders for key in _keyed(item["extras"])}
    keys |= {name for item in extended for name in item["extensions"]} | set(document.json.get("extensionsUsed", ()))
    keys -= NEVER_DROPPED | NOT_DATA
    listed = sorted(keys)
    dropped = set()
    index = NameIndex(enumerate(listed))
    for pattern in patterns:
        matches = {listed[at] for at in index.find(pattern)}
        if not matches:
            matcher.unmatched("drop_data", pattern, "extras key or unknown extension that can be dropped", listed)
        dropped |= matches
    for item in holders:
        _drop_from(item, "extras", dropped)
    for item in extended:
        _drop_from(item, "extensions", dropped)
    for listing in ("extensionsUsed", "extensionsRequired"):
        document.json[listing] = [name for name in document.json.get(listing, ()) if name not in dropped]


def _keyed(extras: object) -> Json:
    """Extras that are no object stand under the key "extras"."""
    return extras if isinstance(extras, dict) else {} if extras in (None, "", []) else {"extras": extras}


def _drop_from(item: Json, field: str, dropped: set[str]) -> None:
    held = _keyed(item[field])
    if dropped.isdisjoint(held):
        return
    item[field] = {key: value for key, value in held.items() if key not in dropped}
    if HUBS in dropped and isinstance(held.get(HUBS), dict) and "shadow" in held[HUBS]:
        item[field][HUBS] = {"shadow": held[HUBS]["shadow"]}
    if not item[field]:
        del item[field]
