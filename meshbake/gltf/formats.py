"""The element types of accessors, and their values as floats."""

from typing import Any, NamedTuple

import numpy as np

from ..support.arrays import Array

BYTE = 5120
UBYTE = 5121
SHORT = 5122
USHORT = 5123
UINT = 5125
FLOAT = 5126
DTYPES = {BYTE: "i1", UBYTE: "u1", SHORT: "<i2", USHORT: "<u2", UINT: "<u4", FLOAT: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
# Each column of a matrix starts on a four-byte boundary. The padding is carried as if it were data.
PADDED_WIDTHS = {("MAT2", 1): 8, ("MAT3", 1): 12, ("MAT3", 2): 12}
MOST_SHORT_VERTICES = 0xFFFF  # index 65535 restarts a strip, so 16 bits number one vertex fewer than they could
INDEX_BYTES = 2  # on the GPU, under the default vertex limit


class Format(NamedTuple):
    """The type of an accessor's elements."""

    component: int
    type: str
    normalized: bool = False

    @staticmethod
    def stated(component: int, accessor_type: str, normalized: bool) -> "Format":
        """From a file, where some exporters call floats normalized."""
        return Format(component, accessor_type, normalized and component != FLOAT)

    def as_json(self) -> dict[str, Any]:
        """These fields of an accessor."""
        fields = {"componentType": self.component, "type": self.type}
        return fields | {"normalized": True} if self.normalized else fields

    @property
    def dtype(self) -> np.dtype[np.generic]:
        return np.dtype(DTYPES[self.component])

    @property
    def width(self) -> int:
        """Components in an element."""
        return PADDED_WIDTHS.get((self.type, self.dtype.itemsize), WIDTHS[self.type])

    @property
    def size(self) -> int:
        """Bytes in an element."""
        return self.width * self.dtype.itemsize

    @property
    def stride(self) -> int:
        """Bytes per vertex on the GPU, where attributes are aligned to four."""
        return self.size + -self.size % 4

    def to_float(self, values: Array) -> Array:
        """As a shader sees them."""
        if self.component == FLOAT:
            return values
        floats = values.astype(np.float32)
        if self.normalized:
            floats = np.maximum(floats / np.float32(self._one), -1)
        return floats

    def from_float(self, values: Array) -> Array:
        if self.normalized:
            values = np.rint(values * self._one)
        return values.astype(self.dtype, copy=False)

    @property
    def _one(self) -> int:
        """The integer that stands for 1 where it is normalized."""
        return int(np.iinfo(np.dtype(DTYPES[self.component])).max)


VEC2 = Format(FLOAT, "VEC2")
VEC3 = Format(FLOAT, "VEC3")
VEC4 = Format(FLOAT, "VEC4")


def index_format(vertices: int) -> Format:
    """The narrowest that GPUs take for indices into this many vertices."""
    return Format(USHORT if vertices <= MOST_SHORT_VERTICES else UINT, "SCALAR")


def srgb_to_linear(values: Array) -> Array:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(values: Array) -> Array:
    return np.where(values <= 0.0031308, values * 12.92, 1.055 * np.abs(values) ** (1 / 2.4) - 0.055)
