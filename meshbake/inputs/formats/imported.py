"""What each format's reader hands over."""

from typing import NamedTuple

from ...support.arrays import Array


class ImportedMesh(NamedTuple):
    name: str
    material: str
    attributes: dict[str, Array]  # by glTF name, but as the file has them: sRGB colours, and V running up
    elements: Array  # vertex numbers: (points, 1), (lines, 2) or (triangles, 3)
