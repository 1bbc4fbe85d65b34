"""All accessors of a document as columns, and their data."""

from operator import getitem, methodcaller
from typing import NamedTuple

import numpy as np

from ..errors import MeshbakeError
from ..support import limits
from ..support.arrays import (
    Array,
    Groups,
    Interned,
    bounds,
    group,
    holding,
    intern,
    ints,
    lookup,
    members,
    offsets,
    picked,
)
from .formats import Format
from .schema import Json


class ViewColumns(NamedTuple):
    buffer: Array
    start: Array
    length: Array


class Substitutions(NamedTuple):
    """What a sparse accessor replaces."""

    indices: Array  # (K, 1)
    values: Array  # (K, width)


class Accessors:
    """Building one checks that every accessor lies within its bytes."""

    def __init__(self, json: Json, buffers: list[memoryview]) -> None:
        self.items: list[Json] = json.get("accessors", [])
        self._views: list[Json] = json.get("bufferViews", [])
        self._buffers = buffers
        stated = [picked(self.items, key, False) for key in ("componentType", "type", "normalized")]
        formats = intern(zip(*stated, strict=True))
        self.formats = [Format.stated(*each) for each in formats.values]
        self.format_id = formats.ids
        self.count = ints(picked(self.items, "count", 0))
        self.size = ints(form.size for form in self.formats)[self.format_id]  # of an element, in bytes
        self.view = ints(picked(self.items, "bufferView", -1))
        self.offset = ints(picked(self.items, "byteOffset", 0))  # in its view
        self.sparse = holding(self.items, "sparse")
        self._sparse_id = np.cumsum(self.sparse) * self.sparse

        views = view_columns(self._views, buffers)
        stride = lookup(ints(picked(self._views, "byteStride", 0)), self.view, 0)
        self.stride = np.where(stride > 0, stride, self.size)
        self.buffer = lookup(views.buffer, self.view, -1)
        self.start = lookup(views.start, self.view, 0) + self.offset  # in its buffer

        self._check_extents(lookup(views.length, self.view, 0))
        self.decoded_bytes = self._checked_decoded_bytes()
        for index in np.flatnonzero(self.sparse).tolist():
            self.substitutions(index)  # which checks them

    def format(self, index: int) -> Format:
        return self.formats[int(self.format_id[index])]

    def read(self, index: int) -> Array:
        """The stored values, read-only: (count, width)."""
        form = self.format(index)
        shape = int(self.count[index]), form.width
        if self.view[index] < 0 or self.count[index] == 0:
            values = np.zeros(shape, form.dtype)
        else:
            buffer = self._buffers[self.buffer[index]]
            strides = self.stride[index], form.dtype.itemsize
            values = np.ndarray(shape, form.dtype, buffer, offset=self.start[index], strides=strides)
        if self.sparse[index]:
            substitutions = self.substitutions(index)
            values = values.copy()
            values[substitutions.indices[:, 0]] = substitutions.values
        values.flags.writeable = False
        return values

    def floats(self, index: int) -> Array:
        """The values as a shader sees them: (count, width) float32."""
        return self.format(index).to_float(self.read(index))

    def packed(self, ids: Array) -> Interned[bytes]:
        """Interns these accessors by their tightly packed bytes."""
        aliases = self._aliases(ids)
        once = ids[aliases.first]
        # Most lie packed in their buffers already. Each of the others is read into a buffer of its own.
        is_packed = ((self.view >= 0) & ~self.sparse & (self.stride == self.size))[once]
        buffers = self._buffers + [memoryview(self.read(index).tobytes()) for index in once[~is_packed].tolist()]
        own_buffer = len(self._buffers) + np.cumsum(~is_packed) - 1
        buffer = np.where(is_packed, self.buffer[once], own_buffer)
        start = np.where(is_packed, self.start[once], 0)
        end = start + self.count[once] * self.size[once]
        # Mapping built-ins spares Python a step for each accessor.
        spans = map(slice, start.tolist(), end.tolist())
        views = map(getitem, map(buffers.__getitem__, buffer.tolist()), spans)
        contents = intern(map(methodcaller("tobytes"), views))
        return Interned(contents.ids[aliases.ids], contents.values)

    def bounds(self, ids: Array) -> Array:
        """The least and greatest values of non-empty accessors of one width, as floats: (2, N, width)."""
        found = np.empty((2, len(ids), self.format(ids[0]).width))
        for format_id, rows in members(self.format_id[ids]):
            form = self.formats[format_id]
            contents = self.packed(ids[rows])
            values = np.frombuffer(b"".join(contents.values), form.dtype).reshape(-1, form.width)
            counts = ints(map(len, contents.values)) // form.size
            ends = np.array(bounds(values, offsets(counts)[:-1]))
            if form.normalized:
                ends = form.to_float(ends)
            found[:, rows] = ends[:, contents.ids]
        return found

    def substitutions(self, index: int) -> Substitutions:
        index_type = self.items[index]["sparse"]["indices"]["componentType"]
        indices = self._sparse_part(index, "indices", Format(index_type, "SCALAR"))
        if len(indices) and indices.max() >= self.count[index]:
            raise MeshbakeError(f"accessors[{index}].sparse.indices: {indices.max()} is past the count. Export again.")
        return Substitutions(indices, self._sparse_part(index, "values", self.format(index)))

    def _sparse_part(self, index: int, name: str, form: Format) -> Array:
        sparse = self.items[index]["sparse"]
        view = self._views[sparse[name]["bufferView"]]
        offset = sparse[name].get("byteOffset", 0)
        length = sparse["count"] * form.size
        if offset + length > view["byteLength"]:
            raise MeshbakeError(f"accessors[{index}].sparse.{name}: runs past its buffer view. Export again.")
        start = view.get("byteOffset", 0) + offset
        data = self._buffers[view["buffer"]][start : start + length]
        return np.frombuffer(data, form.dtype).reshape(-1, form.width)

    def _aliases(self, ids: Array) -> Groups:
        """Groups accessors that describe the very same bytes."""
        columns = (self.buffer, self.start, self.count, self.size, self.stride, self._sparse_id)
        return group(*(column[ids] for column in columns))

    def _check_extents(self, view_length: Array) -> None:
        needed = self.offset + (self.count - 1) * self.stride + self.size
        runs_past = (self.view >= 0) & (self.count > 0) & (needed > view_length)
        if runs_past.any():
            index = runs_past.argmax()
            raise MeshbakeError(
                f"accessors[{index}].count: {self.count[index]:,} elements need {needed[index]:,} bytes, "
                f"but bufferViews[{self.view[index]}] holds {view_length[index]:,}. Export again."
            )

    def _checked_decoded_bytes(self) -> float:
        sizes = self.count.astype(float) * self.size
        if sizes.sum() <= limits.DECODED_BYTES.most / 4:  # far from the limit, it is not worth finding aliases
            return float(sizes.sum())
        once = self._aliases(np.arange(len(self.items))).first
        total = float(sizes[once].sum())
        limits.DECODED_BYTES.check(total, "accessors")
        return total


def view_columns(views: list[Json], buffers: list[memoryview]) -> ViewColumns:
    """Refuses a view that runs past its buffer."""
    buffer = ints(picked(views, "buffer", 0))
    start = ints(picked(views, "byteOffset", 0))
    length = ints(picked(views, "byteLength", 0))
    buffer_length = ints(map(len, buffers))[buffer]
    runs_past = start + length > buffer_length
    if runs_past.any():
        index = runs_past.argmax()
        raise MeshbakeError(
            f"bufferViews[{index}]: ends at byte {start[index] + length[index]:,}, but buffers[{buffer[index]}] "
            f"holds {buffer_length[index]:,}. The file is cut off: copy or export it again."
        )
    return ViewColumns(buffer, start, length)
