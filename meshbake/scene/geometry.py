"""The geometry store. Many geometries lie end to end in each pool, so that work on them is a few array operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..gltf.formats import Format
from ..support.arrays import Array, bounds, intern, ints, members, offsets, owners, runs

NO_FREE_SET = 99
INDEX_BYTES = 2  # within the usual vertex limit


class Layout(NamedTuple):
    corners: int  # of one element: 1 for points, 2 for lines, 3 for triangles
    attributes: tuple[tuple[str, Format], ...]  # sorted by name

    @property
    def formats(self) -> dict[str, Format]:
        return dict(self.attributes)

    @property
    def stride(self) -> int:
        return sum(form.stride for _, form in self.attributes)

    @property
    def uv_sets(self) -> int:
        """The number of the first free set, when the sets are numbered without gaps."""
        taken = {name for name, _ in self.attributes if name.startswith("TEXCOORD_")}
        return len(taken) if taken == {f"TEXCOORD_{number}" for number in range(len(taken))} else NO_FREE_SET

    def with_formats(self, formats: dict[str, Format]) -> "Layout":
        return Layout(self.corners, tuple(sorted((self.formats | formats).items())))


@dataclass(frozen=True)
class Pool:
    layout: Layout
    attributes: dict[str, Array]  # each (V, width), in its stored type
    vertex_counts: Array
    indices: Array  # lists of elements; each geometry counts from its own first vertex
    index_counts: Array
    ordered: bool = False  # blended, so the order of the elements shows

    @cached_property
    def vertex_starts(self) -> Array:
        return offsets(self.vertex_counts)[:-1]

    @cached_property
    def index_starts(self) -> Array:
        return offsets(self.index_counts)[:-1]

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        return bounds(self.floats("POSITION"), self.vertex_starts)

    def floats(self, name: str) -> Array:
        return self.layout.formats[name].to_float(self.attributes[name])

    def pool_indices(self) -> Array:
        """The indices counted from the first vertex of the pool."""
        indices: Array = self.indices + np.repeat(self.vertex_starts.astype(np.uint32), self.index_counts)
        return indices

    def without(self, name: str) -> "Pool":
        layout = Layout(self.layout.corners, tuple(pair for pair in self.layout.attributes if pair[0] != name))
        return replace(self, layout=layout, attributes={k: v for k, v in self.attributes.items() if k != name})

    def in_runs(self, counts: Array) -> "Pool":
        """Each run of geometries as one."""
        starts = offsets(counts)[:-1]
        base = self.vertex_starts - np.repeat(self.vertex_starts[starts], counts)
        indices = self.indices + np.repeat(base.astype(np.uint32), self.index_counts)
        vertex_counts, index_counts = (
            np.add.reduceat(each, starts) for each in (self.vertex_counts, self.index_counts)
        )
        return Pool(self.layout, self.attributes, vertex_counts, indices, index_counts, self.ordered)

    def take(self, slots: Array) -> "Pool":
        if np.array_equal(slots, np.arange(len(self.vertex_counts))):
            return self
        vertices = runs(self.vertex_starts[slots], self.vertex_counts[slots])
        indices = self.indices.take(runs(self.index_starts[slots], self.index_counts[slots]))
        attributes = {name: values.take(vertices, axis=0) for name, values in self.attributes.items()}
        return Pool(self.layout, attributes, self.vertex_counts[slots], indices, self.index_counts[slots], self.ordered)


def join_pools(pools: Sequence[Pool]) -> Pool:
    """Pools of one layout as one."""
    if len(pools) == 1:
        return pools[0]
    return Pool(
        pools[0].layout,
        {name: np.concatenate([pool.attributes[name] for pool in pools]) for name in pools[0].attributes},
        np.concatenate([pool.vertex_counts for pool in pools]),
        np.concatenate([pool.indices for pool in pools]),
        np.concatenate([pool.index_counts for pool in pools]),
        pools[0].ordered,
    )


class Geometries:
    """Geometry ids count through the pools in order. The columns hold one entry for each id."""

    def __init__(self, pools: Sequence[Pool]) -> None:
        self.pools = list(pools)
        sizes = ints(len(pool.vertex_counts) for pool in pools)
        self.size = int(sizes.sum())
        self.first_in_pool = offsets(sizes)[:-1]
        self.pool = owners(sizes)
        self.slot = np.arange(self.size) - self.first_in_pool[self.pool]
        layout_of_pool, self.layouts = intern(pool.layout for pool in pools)
        self.layout = layout_of_pool[self.pool]
        self.vertices = np.concatenate([ints(()), *(pool.vertex_counts for pool in pools)])
        self.corners = np.concatenate([ints(()), *(pool.index_counts for pool in pools)])

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        low, high = (np.concatenate([np.empty((0, 3)), *(pool.bounds[end] for pool in self.pools)]) for end in (0, 1))
        return low, high

    @cached_property
    def reach(self) -> Array:
        """How far each box extends from its geometry's origin."""
        return np.asarray(np.linalg.norm(np.maximum(-self.bounds[0], self.bounds[1]), axis=1))

    @cached_property
    def vertex_bytes(self) -> Array:
        return np.asarray(self.vertices * self.of_layout(lambda layout: layout.stride))

    @cached_property
    def index_bytes(self) -> Array:
        return np.asarray(INDEX_BYTES * self.corners)

    def of_layout(self, value: Callable[[Layout], int]) -> Array:
        """A property of the layout, for each geometry."""
        return ints(map(value, self.layouts))[self.layout]

    def plus(self, pools: Sequence[Pool]) -> "Geometries":
        """The new geometries take the ids from `size` on."""
        return Geometries([*self.pools, *pools])

    def gather(self, ids: Array) -> Pool:
        """Geometries of one layout, whose ids rise, as one pool."""
        return join_pools([self.pools[pool].take(self.slot[ids[at]]) for pool, at in members(self.pool[ids])])

    def one(self, geometry: int) -> Pool:
        return self.gather(ints([geometry]))
