"""All accessors of a document as columns, and their data."""

from operator import getitem, methodcaller

import numpy as np

from ..errors import MeshbakeError
from ..support import limits
from ..support.arrays import Array, bounds, group, holding, intern, ints, lookup, members, offsets, picked
from .formats import FLOAT, Format
from .schema import Json


class Accessors:
    def __init__(self, json: Json, buffers: list[memoryview]) -> None:
        self.items: list[Json] = json.get("accessors", [])
        self._views: list[Json] = json.get("bufferViews", [])
        self._buffers = buffers
        items = self.items
        self.format_id, kinds = intern(
            zip(*(picked(items, key, False) for key in ("componentType", "type", "normalized")), strict=True)
        )
        self.formats = [Format(component, kind, unit and component != FLOAT) for component, kind, unit in kinds]
        self.count = ints(picked(items, "count", 0))
        self.size = ints(f.size for f in self.formats)[self.format_id]
        self.view = ints(picked(items, "bufferView", -1))
        self.sparse = holding(items, "sparse")

        buffer, view_start, view_length = view_columns(self._views, buffers)
        offset = ints(picked(items, "byteOffset", 0))
        stride = lookup(ints(picked(self._views, "byteStride", 0)), self.view, 0)
        self.stride = np.where(stride > 0, stride, self.size)
        self.buffer = lookup(buffer, self.view, -1)
        self.offset = offset
        self.start = lookup(view_start, self.view, 0) + offset
        needed = offset + (self.count - 1) * self.stride + self.size
        held = lookup(view_length, self.view, 0)
        for index in np.flatnonzero((self.view >= 0) & (self.count > 0) & (needed > held))[:1]:
            raise MeshbakeError(
                f"accessors[{index}].count: {self.count[index]:,} elements need {needed[index]:,} bytes, "
                f"but bufferViews[{self.view[index]}] holds {held[index]:,}. Export again."
            )
        self._sparse_id = np.cumsum(self.sparse) * self.sparse
        self.decoded_bytes = float(self.count.astype(float) @ self.size)
        if self.decoded_bytes > limits.DECODED_BYTES.most / 4:  # only then is it worth counting aliases once
            once = self._aliases(np.arange(len(items)))[1]
            self.decoded_bytes = float(self.count[once].astype(float) @ self.size[once])
            limits.DECODED_BYTES.check(self.decoded_bytes, "accessors")
        for index in np.flatnonzero(self.sparse).tolist():
            self.substitutions(index)

    def format(self, index: int) -> Format:
        return self.formats[int(self.format_id[index])]

    def read(self, index: int) -> Array:
        """The stored values, read-only: (count, width)."""
        form = self.format(index)
        count = int(self.count[index])
        if self.view[index] < 0 or count == 0:
            values = np.zeros((count, form.width), form.dtype)
        else:
            strides = (self.stride[index], form.dtype.itemsize)
            buffer = self._buffers[self.buffer[index]]
            values = np.ndarray((count, form.width), form.dtype, buffer, self.start[index], strides)
        if self.sparse[index]:
            places, substitutes = self.substitutions(index)
            values = values.copy()
            values[places[:, 0]] = substitutes
        values.flags.writeable = False
        return values

    def floats(self, index: int) -> Array:
        """The values as a shader sees them: (count, width) float32."""
        return self.format(index).to_float(self.read(index))

    def packed(self, ids: Array) -> tuple[Array, list[bytes]]:
        """Interns accessors by their tightly packed bytes: an id for each, and the distinct contents."""
        alias, first = self._aliases(ids)
        once = ids[first]
        is_plain = ((self.view >= 0) & ~self.sparse & (self.stride == self.size))[once]
        start = self.start[once] * is_plain
        sources = [*self._buffers]
        source = np.where(is_plain, self.buffer[once], len(sources) + np.cumsum(~is_plain) - 1)
        sources += [memoryview(self.read(index).tobytes()) for index in once[~is_plain].tolist()]
        spans = map(slice, start.tolist(), (start + self.count[once] * self.size[once]).tolist())
        content, contents = intern(
            map(methodcaller("tobytes"), map(getitem, map(sources.__getitem__, source.tolist()), spans))
        )
        return content[alias], contents

    def bounds(self, ids: Array) -> Array:
        """The least and greatest values of non-empty accessors of one width, as floats: (2, N, width)."""
        found = np.empty((2, len(ids), self.format(ids[0]).width))
        for kind, rows in members(self.format_id[ids]):
            form = self.formats[kind]
            (content, contents) = self.packed(ids[rows])
            values = np.frombuffer(b"".join(contents), form.dtype).reshape(-1, form.width)
            ends = np.array(bounds(values, offsets(ints(map(len, contents)))[:-1] // form.size))
            found[:, rows] = (form.to_float(ends) if form.normalized else ends)[:, content]
        return found

    def _aliases(self, ids: Array) -> tuple[Array, Array]:
        """Groups accessors that describe the very same bytes."""
        columns = (self.buffer, self.start, self.count, self.size, self.stride, self._sparse_id)
        return group(*(column[ids] for column in columns))

    def substitutions(self, index: int) -> tuple[Array, Array]:
        """What a sparse accessor replaces: places (K, 1) and values (K, width)."""
        sparse = self.items[index]["sparse"]

        def part(name: str, form: Format) -> Array:
            view = self._views[sparse[name]["bufferView"]]
            offset = sparse[name].get("byteOffset", 0)
            if offset + sparse["count"] * form.size > view["byteLength"]:
                raise MeshbakeError(f"accessors[{index}].sparse.{name}: runs past its buffer view. Export again.")
            start = view.get("byteOffset", 0) + offset
            length = sparse["count"] * form.size
            data = self._buffers[view["buffer"]][start : start + length]
            return np.frombuffer(data, form.dtype).reshape(-1, form.width)

        places = part("indices", Format(sparse["indices"]["componentType"], "SCALAR"))
        if len(places) and places.max() >= self.count[index]:
            raise MeshbakeError(f"accessors[{index}].sparse.indices: {places.max()} is past the count. Export again.")
        return places, part("values", self.format(index))


def view_columns(views: list[Json], buffers: list[memoryview]) -> tuple[Array, Array, Array]:
    """Buffer, start and length of each view. Refuses one that runs past its buffer."""
    buffer = ints(picked(views, "buffer", 0))
    length = ints(picked(views, "byteLength", 0))
    start = ints(picked(views, "byteOffset", 0))
    held = ints(map(len, buffers))[buffer]
    for index in np.flatnonzero(start + length > held)[:1]:
        raise MeshbakeError(
            f"bufferViews[{index}]: ends at byte {start[index] + length[index]:,}, but buffers[{buffer[index]}] "
            f"holds {held[index]:,}. The file is cut off: copy or export it again."
        )
    return buffer, start, length
