"""Tells game data from harmless extras."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ..gltf.extensions import KNOWN, METADATA, extended_objects
from ..gltf.schema import Json
from ..scene.flags import SPELLINGS, group_by_annotations, is_flag

KEEP_KEY = "meshbake"
LEVEL_KEY = "meshbakeLevel"
SCATTER_KEY = "meshbakeScatter"
HARMLESS = ("targetNames", LEVEL_KEY, SCATTER_KEY)
NEVER_DROPPED = frozenset({*SPELLINGS, *HARMLESS, KEEP_KEY, "pivot", "MSFT_screencoverage"})
NOT_DATA = KNOWN.difference(METADATA)  # the extensions that say how to draw


def keyed_extras(extras: object) -> Json:
    """Extras as an object. A text, a number or a list stands under the key "extras"."""
    if isinstance(extras, dict):
        return extras
    return {} if extras in (None, "", []) else {"extras": extras}


def data_keys(item: Json, addon_keys: Collection[str]) -> list[str]:
    """The extras keys and extensions by which an object carries game data."""
    extras = keyed_extras(item.get("extras"))
    extensions = {name: value for name, value in item.get("extensions", {}).items() if name not in NOT_DATA}
    entries = [*extras.items(), *extensions.items()]
    return [key for key, value in entries if not (is_flag(key, value) or key in addon_keys or key in HARMLESS)]


def carrying_data(items: list[Json], addon_keys: Collection[str]) -> list[int]:
    """The indices of the objects that carry game data."""
    annotated = group_by_annotations(items)
    has_data = np.array([bool(data_keys(example, addon_keys)) for example in annotated.examples], bool)
    return list(annotated.indices[has_data[annotated.group]].tolist())


def unknown_extension_uses(json: Json) -> list[tuple[str, Any]]:
    """The name and content of each extension that may hide an index anywhere."""
    return [
        (name, content)
        for item in extended_objects(json)
        for name, content in item["extensions"].items()
        if name not in KNOWN and not is_flag(name, content)
    ]
