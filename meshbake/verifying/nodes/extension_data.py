"""The binary data that unknown extensions point at. A bake leaves it at its index, so it is compared there."""

import re
from collections.abc import Iterator

import numpy as np

from ...gltf.document import Document
from ...gltf.extensions import extended_objects, nested
from ..rules import Rules
from ..verdict import Difference

VIEW_KEY = re.compile(r"bufferViews?$", re.IGNORECASE)
ACCESSOR_KEY = re.compile(r"accessors?$", re.IGNORECASE)


def binary_data_differences(source: Document, baked: Document, rules: Rules) -> list[Difference]:
    """A number means a view or an accessor if its key says so, or if it is that of a view which nothing else reads."""
    numbers = set(_whole_numbers(source, rules))
    if not numbers:
        return []
    views = range(len(source.items("bufferViews")))
    accessors = range(len(source.items("accessors")))
    is_decoded = bool(source.codec)  # which leaves the compressed views unread
    unread = set() if is_decoded else set(views) - _read_views(source)
    changed = set()
    for name, key, index in numbers:
        if index in views and (VIEW_KEY.search(key) or index in unread) and not _same_view(source, baked, index):
            changed.add((name, f"bufferViews[{index}]"))
        if index in accessors and ACCESSOR_KEY.search(key) and not _same_accessor(source, baked, index):
            changed.add((name, f"accessors[{index}]"))
    return [Difference(f"{name:.80}: its data in {place} differs", "game data") for name, place in sorted(changed)]


def _whole_numbers(document: Document, rules: Rules) -> Iterator[tuple[str, str, int]]:
    """Each with the name of its extension, and its key."""
    for item in extended_objects(document.json):
        for name, content in rules.unknown_extensions(item).items():
            yield from ((name, key, value) for key, value in nested({name: content}) if type(value) is int)


def _read_views(document: Document) -> set[int]:
    readers = {collection: document.items(collection) for collection in ("accessors", "images")}
    return {value for key, value in nested(readers) if key == "bufferView" and type(value) is int}


def _same_view(source: Document, baked: Document, index: int) -> bool:
    return index < len(baked.items("bufferViews")) and source.view_bytes(index) == baked.view_bytes(index)


def _same_accessor(source: Document, baked: Document, index: int) -> bool:
    if index >= len(baked.items("accessors")):
        return False
    return np.array_equal(source.accessors.read(index), baked.accessors.read(index), equal_nan=True)
