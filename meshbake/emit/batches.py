"""Batches in memory, between merging and writing."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..codecs.codec import StoredAttribute
from ..plan.planner import Plan
from ..scene.geometry import Pool
from ..scene.table import Rig, Scene
from ..support.arrays import Array
from .precision import Precision, ScenePrecision

HINT = "hint:"  # before an attribute's name, in a pool: what the codec wants to remember about each vertex


class BakeContext(NamedTuple):
    """What all batches of a bake have in common."""

    scene: Scene
    plan: Plan
    precision: ScenePrecision | None  # None where nothing is rounded


class Segments(NamedTuple):
    """The draws that meshes were merged from. They lie end to end in the pool, and each is rounded by itself."""

    per_mesh: Array  # (meshes,)
    vertex_counts: Array  # (segments,), as are the others
    index_counts: Array
    precision: Precision
    batch: Array | None = None  # where they were moved into the space of a merged batch: its number


@dataclass(frozen=True)
class Batches:
    """Batches of one vertex layout. Their meshes lie in one pool, so that a pass works on all of them at once."""

    numbers: Array  # (B,): in the plan
    mesh: Array  # (B,): the geometry of each in the pool. Equal batches share one, as the wheels of every truck do
    pool: Pool
    to_round: Segments | None = None  # until they are rounded
    rigs: tuple[Rig, ...] = ()  # of each mesh, if they are rigged
    error: float = 0  # the furthest that a pass has moved a vertex, in the world
    face_origins: Array | None = None  # (faces,): once they are reordered, the number that each had in the pool

    def with_faces_in(self, order: Array) -> "Batches":
        """Reorders the faces of the pool, and lets the part map follow. Each must stay within its mesh."""
        faces = self.pool.indices.reshape(-1, self.pool.layout.corners)
        origins = np.arange(len(faces)) if self.face_origins is None else self.face_origins
        return replace(self, pool=replace(self.pool, indices=faces[order].ravel()), face_origins=origins[order])


def with_attributes(pool: Pool, stored: dict[str, StoredAttribute]) -> Pool:
    """With these in place of their namesakes, whose hints no longer hold."""
    attributes = dict(pool.attributes)
    for name, attribute in stored.items():
        attributes[name] = attribute.values
        attributes.pop(HINT + name, None)
        if attribute.hint is not None:
            attributes[HINT + name] = attribute.hint
    layout = pool.layout.with_formats({name: attribute.format for name, attribute in stored.items()})
    return replace(pool, layout=layout, attributes=attributes)
