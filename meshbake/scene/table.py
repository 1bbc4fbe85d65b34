"""The table of draws."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..gltf.document import Document
from ..options import Options
from .geometry import Geometries
from .graph import Graph
from .keeping import Keeps
from .materials import Traits, material_traits


@dataclass(frozen=True)
class Draws:
    """One row for each drawn copy of a primitive."""

    node: Array  # in the source
    primitive: Array  # in the source
    instance: Array  # its number among the node's instances, or -1
    geometry: Array  # -1 where the source primitive passes through untouched
    material: Array  # -1 for the default material
    tint: Array  # (N, 4): a colour that multiplies the vertex colours
    anchor: Array  # the node that the row is rigid with, or -1 for the scene root
    matrix: Array  # (N, 3, 4), relative to the anchor
    flags: Array  # (N, 3): cast, receive and render order, NaN where unset
    scene_set: Array
    reason: Array  # why the row must stay on its node, or NONE
    merge_only: Array
    adrift: Array  # the source node alone no longer draws this row, so it cannot be left there

    def __len__(self) -> int:
        return len(self.node)

    def take(self, rows: Array) -> "Draws":
        return Draws(*(getattr(self, column.name)[rows] for column in fields(self)))

    def updated(self, rows: Array, **values: Array | int) -> "Draws":
        columns = {name: getattr(self, name).copy() for name in values}
        for name, column in columns.items():
            column[rows] = values[name]
        return replace(self, **columns)

    @cached_property
    def tinted(self) -> Array:
        tinted: Array = np.any(self.tint != 1, axis=1)
        return tinted


@dataclass(frozen=True)
class Scene:
    graph: Graph  # the source, which never changes
    assets: Document  # a draft of the source whose materials, textures and images passes may replace or add to
    geometries: Geometries
    draws: Draws
    keeps: Keeps
    options: Options
    defects: dict[str, list[int]]  # faults in the source's data, with the nodes that have them

    @cached_property
    def traits(self) -> Traits:
        return material_traits(self.assets.items("materials"))
