"""The geometry store. Many geometries lie end to end in each pool, so that work on them is a few array operations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..gltf.formats import INDEX_BYTES, Format
from ..support.arrays import Array, bounds, intern, ints, members, offsets, owners, runs

NO_FREE_SET = 99  # more UV sets than any engine reads


class Layout(NamedTuple):
    """What the vertices of a geometry hold, and what they are joined into."""

    corners: int  # of one element: 1 for points, 2 for lines, 3 for triangles
    attributes: tuple[tuple[str, Format], ...]  # sorted by name

    @property
    def formats(self) -> dict[str, Format]:
        return dict(self.attributes)

    @property
    def stride(self) -> int:
        """The bytes of one vertex."""
        return sum(form.stride for _, form in self.attributes)

    @property
    def uv_sets(self) -> int:
        """The number of the first free set, when the sets are numbered without gaps."""
        taken = {name for name, _ in self.attributes if name.startswith("TEXCOORD_")}
        without_gaps = {f"TEXCOORD_{number}" for number in range(len(taken))}
        return len(taken) if taken == without_gaps else NO_FREE_SET

    def with_formats(self, formats: dict[str, Format]) -> "Layout":
        return Layout(self.corners, tuple(sorted((self.formats | formats).items())))


@dataclass(frozen=True)
class Pool:
    """Geometries of one layout, end to end. A geometry's number within its pool is its slot."""

    layout: Layout
    attributes: dict[str, Array]  # each (V, width), in its stored type
    vertex_counts: Array  # for each slot
    indices: Array  # lists of elements; each geometry counts from its own first vertex
    index_counts: Array  # for each slot
    ordered: bool = False  # blended, so the order of the elements shows

    @property
    def size(self) -> int:
        """The number of geometries."""
        return len(self.vertex_counts)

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
        """The pool without this attribute."""
        formats = tuple((other, form) for other, form in self.layout.attributes if other != name)
        attributes = {other: values for other, values in self.attributes.items() if other != name}
        return replace(self, layout=Layout(self.layout.corners, formats), attributes=attributes)

    def in_runs(self, counts: Array) -> "Pool":
        """The pool with its first `counts[0]` geometries joined into one, then the next `counts[1]`, and so on."""
        starts = offsets(counts)[:-1]
        base = self.vertex_starts - np.repeat(self.vertex_starts[starts], counts)
        indices = self.indices + np.repeat(base.astype(np.uint32), self.index_counts)
        vertex_counts = np.add.reduceat(self.vertex_counts, starts)
        index_counts = np.add.reduceat(self.index_counts, starts)
        return Pool(self.layout, self.attributes, vertex_counts, indices, index_counts, self.ordered)

    def take(self, slots: Array) -> "Pool":
        if np.array_equal(slots, np.arange(self.size)):
            return self
        vertices = runs(self.vertex_starts[slots], self.vertex_counts[slots])
        indices = self.indices.take(runs(self.index_starts[slots], self.index_counts[slots]))
        attributes = {name: values.take(vertices, axis=0) for name, values in self.attributes.items()}
        return Pool(self.layout, attributes, self.vertex_counts[slots], indices, self.index_counts[slots], self.ordered)


def single_geometry(layout: Layout, attributes: dict[str, Array], indices: Array, ordered: bool = False) -> Pool:
    """A pool of one geometry."""
    return Pool(layout, attributes, ints([len(attributes["POSITION"])]), indices, ints([len(indices)]), ordered)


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
        sizes = ints(pool.size for pool in pools)
        self.size = int(sizes.sum())
        self.first_in_pool = offsets(sizes)[:-1]
        self.pool = owners(sizes)
        self.slot = np.arange(self.size) - self.first_in_pool[self.pool]
        layout_of_pool, self.layouts = intern(pool.layout for pool in pools)
        self.layout = layout_of_pool[self.pool]
        self.vertices = self.of_pools(lambda pool: pool.vertex_counts, np.int64)
        self.corners = self.of_pools(lambda pool: pool.index_counts, np.int64)  # the number of indices

    @cached_property
    def bounds(self) -> tuple[Array, Array]:
        """The low and the high corner of each box: two (G, 3)."""
        lows = [np.empty((0, 3))]
        highs = [np.empty((0, 3))]
        for pool in self.pools:
            low, high = pool.bounds
            lows.append(low)
            highs.append(high)
        return np.concatenate(lows), np.concatenate(highs)

    @cached_property
    def reach(self) -> Array:
        """How far each box extends from its geometry's origin."""
        low, high = self.bounds
        return np.asarray(np.linalg.norm(np.maximum(-low, high), axis=1))

    @cached_property
    def vertex_bytes(self) -> Array:
        return np.asarray(self.vertices * self.of_layout(lambda layout: layout.stride))

    @cached_property
    def index_bytes(self) -> Array:
        return np.asarray(INDEX_BYTES * self.corners)

    def of_layout(self, value: Callable[[Layout], int]) -> Array:
        """A property of the layout, for each geometry."""
        return ints(map(value, self.layouts))[self.layout]

    def of_pools(self, values: Callable[[Pool], Array], dtype: DTypeLike) -> Array:
        """A column for all geometries, from a function that gives it for those of one pool."""
        return np.concatenate([np.empty(0, dtype), *(values(pool) for pool in self.pools)])

    def plus(self, pools: Sequence[Pool]) -> "Geometries":
        """The new geometries take the ids from `size` on."""
        return Geometries([*self.pools, *pools])

    def gather(self, ids: Array) -> Pool:
        """Geometries of one layout, whose ids rise, as one pool."""
        slots = self.slot[ids]
        return join_pools([self.pools[pool].take(slots[places]) for pool, places in members(self.pool[ids])])

    def one(self, geometry: int) -> Pool:
        return self.gather(ints([geometry]))
