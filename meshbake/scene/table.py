"""The scene that passes work on: a table with one row for each draw, and what the rows refer to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..codecs.codec import Codec
from ..codecs.none import Uncompressed
from ..gltf.allowances import Allowance
from ..gltf.document import Document
from ..gltf.primitives import TRIANGLES
from ..settings.engines import ENGINES, Engine
from ..settings.options import Options
from ..support.arrays import Array, float_ids, group, lookup, row_max
from .cost import CostModel
from .flags import resolved
from .geometry import Geometries, Pool
from .graph import Graph
from .keeps import Keeps
from .losses import Loss
from .materials import Traits, material_traits
from .patterns import Matcher
from .reasons import Reason

Defects = dict[str, list[int]]  # faults in the source's data, with the nodes that have them

# The columns that take effect by being baked into vertices or instances, which a row that stays on its node never is.
BAKED_COLUMNS = frozenset({"matrix", "anchor", "tint", "palette_uv", "palette_uv_set", "rig", "joint"})


@dataclass(frozen=True)
class Draws:
    """One row for each drawn copy of a primitive. A column is (N,) unless it says otherwise."""

    node: Array  # in the source
    primitive: Array  # in the source
    instance: Array  # its number among the node's instances, or -1
    geometry: Array  # into the scene's geometries, or -1 where the source primitive passes through untouched
    material: Array  # into the scene's assets, or -1 for the default material
    tint: Array  # (N, 4): a colour that multiplies the vertex colours
    palette_uv_set: Array  # the UV set that the material's palette samples, or -1
    palette_uv: Array  # (N, 2): the row's place in that palette
    rig: Array  # into the scene's rigs, or -1
    joint: Array  # the node that moves the row within its rig
    anchor: Array  # the node that the row is rigid with, or -1 for the scene root
    matrix: Array  # (N, 3, 4), relative to the anchor
    flags: Array  # (N, 3): cast, receive and render order, NaN where unset
    scene_set: Array  # equal for rows that are in the same glTF scenes
    node_group: Array  # into the groups of the scene's keeps, or -1
    reason: Array  # why the row must stay on its node, or NONE
    tolerance: Array  # how far rounding may move its vertices in the world; 0 leaves them exact
    merge_only: Array  # it may be merged, but never instanced
    stays_instanced: Array  # its copies were worth a draw before they were simplified, so merging would add bytes
    # `Scene.with_rows` sets these two.
    needs_rebake: Array  # the source node alone no longer draws this row, so it cannot be left there
    has_new_geometry: Array  # the source primitive no longer draws this row

    def __len__(self) -> int:
        return len(self.node)

    @property
    def every_row(self) -> Array:
        return np.arange(len(self))

    def take(self, rows: Array) -> "Draws":
        """The table of these rows, which may repeat."""
        columns = {column.name: getattr(self, column.name).take(rows, axis=0) for column in fields(self)}
        return Draws(**columns)

    def updated(self, rows: Array, **values: Array | int) -> "Draws":
        """The table with new values in these rows. A pass calls `Scene.with_rows` instead."""
        columns = {name: getattr(self, name).copy() for name in values}
        for name, column in columns.items():
            column[rows] = values[name]
        return replace(self, **columns)

    @cached_property
    def tinted(self) -> Array:
        return row_max(self.tint != 1)

    @cached_property
    def part(self) -> Array:
        """An id for each part: a source node with all its primitives, or one of its instances."""
        return group(self.node, self.instance).ids

    @cached_property
    def merge_group(self) -> Array:
        """Rows that differ in this id can never share a draw, whatever their materials."""
        flags = float_ids(resolved(self.flags))
        return group(self.anchor, self.rig, self.scene_set, self.node_group, *flags).ids


class Rig(NamedTuple):
    """A skin whose joints are animated nodes."""

    anchor: int  # its meshes hang here, and their vertices are in this node's space
    joints: Array  # source nodes in rising order. Joint number 0 stands still, and these follow it
    rest: Array  # (joints, 3, 4), relative to the anchor
    low: Array  # the box that the parts stay in, whatever the clips do
    high: Array


@dataclass(frozen=True)
class Scene:
    """Nothing in a scene changes. A pass returns a new one, which shares what stayed the same."""

    graph: Graph  # the source, which never changes
    assets: Document  # a draft of the source whose materials, textures and images passes may replace or add to
    geometries: Geometries
    draws: Draws
    keeps: Keeps
    options: Options
    cost: CostModel
    matcher: Matcher
    defects: Defects
    rigs: tuple[Rig, ...] = ()
    codec: Codec = field(default_factory=Uncompressed)
    losses: tuple[Loss, ...] = ()
    allowances: tuple[Allowance, ...] = ()  # they go into the bake's record

    def with_rows(
        self, rows: Array, pools: Sequence[Pool] = (), *, equivalent: bool = False, **columns: Array | int
    ) -> "Scene":
        """The scene with new values in some columns of these rows. This is how a pass changes what a row draws.

        `pools` are added to the geometries, and take the ids from `geometries.size` on. The rows are marked as
        changed, so that the source's node or primitive is not written in their place. Say `equivalent` where that
        would do no harm, because the rows look the same as before.
        """
        if not equivalent and "geometry" in columns:
            columns["has_new_geometry"] = True
        if not equivalent and ("matrix" in columns or "anchor" in columns):
            columns["needs_rebake"] = True
        draws = self.draws.updated(rows, **columns)
        if (baked := BAKED_COLUMNS.intersection(columns)) and draws.reason[rows].any():
            raise ValueError(f"Only rows whose reason is {Reason.NONE.name} can take a new {min(baked)}")
        geometries = self.geometries.plus(pools) if pools else self.geometries
        return replace(self, geometries=geometries, draws=draws)

    def allowing(self, allowance: Allowance) -> "Scene":
        """With a declaration of what verify should let a lossy pass change."""
        return replace(self, allowances=(*self.allowances, allowance))

    def with_loss(self, option: str, amount: float, text: str) -> "Scene":
        """With a note of what a lossy option took."""
        return replace(self, losses=(*self.losses, Loss(option, amount, text)))

    @cached_property
    def engine(self) -> Engine:
        return ENGINES[self.options.engine]

    @cached_property
    def traits(self) -> Traits:
        return material_traits(self.assets.items("materials"))

    @cached_property
    def triangles(self) -> Array:
        """How many triangles each row draws."""
        draws = self.draws
        primitives = self.graph.document.primitives
        loaded = lookup(self.geometries.corners, draws.geometry, 0) // 3
        in_one_copy = np.where(draws.geometry < 0, primitives.elements[draws.primitive], loaded)
        copies = np.where(draws.needs_rebake, 1, self.graph.copies[draws.node])
        is_surface = primitives.mode[draws.primitive] >= TRIANGLES
        return np.asarray(in_one_copy * copies * is_surface)
