"""A glTF asset in memory."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..support.arrays import Array
from .accessors import Accessors, view_columns
from .hierarchy import find_parents
from .primitives import Primitives
from .references import Finder
from .schema import Json


class DracoStream(NamedTuple):
    data: memoryview
    attribute_ids: dict[str, int]  # by the attribute's name


class MeshoptFilter(NamedTuple):
    """What meshopt may store in place of a buffer's bytes, since it decodes to them."""

    name: str  # of a filter, or for indices of a mode
    rows: Array


@dataclass
class Document:
    """The JSON as plain dicts, and the bytes that its buffer views point into.

    Reading leaves every byte in `buffers`, decoded: no URI and no compression remains in the JSON. Only the last
    step of a bake compresses again.
    """

    json: Json
    buffers: list[memoryview]
    filters: dict[int, MeshoptFilter] = field(default_factory=dict)  # by buffer

    # Of the file that was read.
    file_bytes: int = 0  # side files included
    sources: dict[Path, bytes] = field(default_factory=dict)  # those files
    codec: str = ""  # that it was compressed with, by its name in `--compress`
    codec_extensions: frozenset[str] = frozenset()  # that this codec goes by
    # By the accessor that the positions of a Draco primitive were decoded into:
    draco: dict[int, DracoStream] = field(default_factory=dict)
    declared: dict[int, int] = field(default_factory=dict)  # the accessor that stood for them in the file

    def items(self, collection: str) -> list[Json]:
        found: list[Json] = self.json.get(collection, [])
        return found

    def view_bytes(self, index: int) -> memoryview:
        view = self.json["bufferViews"][index]
        start = view.get("byteOffset", 0)
        data = self.buffers[int(view["buffer"])][start : start + view["byteLength"]]
        if len(data) < view["byteLength"]:  # only while reading, before all views were checked
            view_columns(self.json["bufferViews"], self.buffers)  # which raises the error
        return data

    def image_bytes(self, index: int) -> memoryview:
        """The image as its file would hold it."""
        return self.view_bytes(self.json["images"][index]["bufferView"])

    # These four are worked out once, so ask for them only when the document no longer changes.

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
        return Finder(self.json)

    def draft(self, **collections: Any) -> "Document":
        """A copy to build on. Its lists are its own; the objects in them are shared, so replace rather than edit."""
        json = {key: list(value) if isinstance(value, list) else value for key, value in self.json.items()}
        return replace(self, json=json | collections, buffers=list(self.buffers), filters=dict(self.filters))

    def add(self, collection: str, item: Json) -> int:
        """Returns its index."""
        items: list[Json] = self.json.setdefault(collection, [])
        items.append(item)
        return len(items) - 1

    def add_buffer(self, data: bytes | memoryview) -> Json:
        """Returns the fields of a view that spans it."""
        self.buffers.append(memoryview(data))
        return {"buffer": len(self.buffers) - 1, "byteOffset": 0, "byteLength": len(data)}

    def add_view(self, data: bytes | memoryview, **fields: int) -> int:
        """The view gets a buffer of its own, so the data is not copied. Returns the view's index."""
        buffer = self.add_buffer(data)["buffer"]
        return self.add("bufferViews", {"buffer": buffer, "byteLength": len(data), **fields})

    def filter_last_view(self, view_filter: MeshoptFilter) -> None:
        """Notes how meshopt may store the view that was just added."""
        self.filters[len(self.buffers) - 1] = view_filter
