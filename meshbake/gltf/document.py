"""A glTF asset in memory."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..support.arrays import Array
from .accessors import Accessors, view_columns
from .hierarchy import find_parents
from .primitives import Primitives
from .references import Finder
from .schema import Json


@dataclass
class Document:
    """The JSON as plain dicts, and the bytes that its buffer views point into.

    Reading leaves every byte in `buffers`, decoded: no URI and no compression remains in the JSON. Only the last
    step of a bake compresses again.
    """

    json: Json
    buffers: list[memoryview]
    file_bytes: int = 0  # of the file that was read, side files included
    sources: dict[Path, bytes] = field(default_factory=dict)  # those files
    codec: str = ""  # "draco" or "meshopt", if the file that was read used one
    draco: dict[int, tuple[memoryview, Json]] = field(default_factory=dict)  # stream and ids, by decoded positions
    declared: dict[int, int] = field(default_factory=dict)  # the accessor in the file, by decoded Draco positions
    filters: dict[int, tuple[str, Array]] = field(default_factory=dict)  # by buffer: a meshopt filter, and its input

    def items(self, collection: str) -> list[Json]:
        found: list[Json] = self.json.get(collection, [])
        return found

    def view_bytes(self, index: int) -> memoryview:
        view = self.json["bufferViews"][index]
        start = view.get("byteOffset", 0)
        data = self.buffers[int(view["buffer"])][start : start + view["byteLength"]]
        if len(data) < view["byteLength"]:  # only while reading, before all views were checked
            view_columns(self.json["bufferViews"], self.buffers)
        return data

    def image_bytes(self, index: int) -> memoryview:
        """The image as its file would hold it."""
        return self.view_bytes(self.json["images"][index]["bufferView"])

    @cached_property
    def accessors(self) -> Accessors:
        return Accessors(self.json, self.buffers)

    @cached_property
    def primitives(self) -> Primitives:
        return Primitives(self.json, self.accessors)

    @cached_property
    def parents(self) -> Array:
        return find_parents(self.json)

    @cached_property
    def find(self) -> Finder:
        """Like the columns above, only for a document whose references no longer change."""
        return Finder(self.json)

    def draft(self, **collections: Any) -> "Document":
        """A copy to build on. Its lists are its own; the objects in them are shared, so replace rather than edit."""
        json = {key: list(value) if isinstance(value, list) else value for key, value in self.json.items()}
        return replace(self, json=json | collections, buffers=list(self.buffers), filters=dict(self.filters))

    def add(self, collection: str, item: Json) -> int:
        items: list[Json] = self.json.setdefault(collection, [])
        items.append(item)
        return len(items) - 1

    def add_view(self, data: bytes | memoryview, **fields: int) -> int:
        self.buffers.append(memoryview(data))
        return self.add("bufferViews", {"buffer": len(self.buffers) - 1, "byteLength": len(data), **fields})
