"""What each format's reader hands over."""

from typing import NamedTuple

from ...support.arrays import Array


class Part(NamedTuple):
    name: str
    material: str
    columns: dict[str, Array]  # by glTF attribute name, as the file has them: sRGB colours, and V running up
    elements: Array  # vertex numbers: (points, 1), (lines, 2) or (triangles, 3)
