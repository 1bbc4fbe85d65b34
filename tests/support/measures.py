"""Measures of a file's surface in the world."""

import numpy as np

from .oracle import drawing
from .reader import Gltf


def faces(scene, name="POSITION", **state):
    """An attribute at the corners of all that is drawn: (faces, corners, width)."""
    gltf = scene if isinstance(scene, Gltf) else Gltf(scene.glb())
    return np.concatenate([look[name] for look in drawing(gltf, **state).values()])


def points(scene, **state):
    return np.unique(faces(scene, **state).reshape(-1, 3).round(9), axis=0)


def furthest(some, others):
    """How far a point of `some` can be from the nearest of `others`."""
    blocks = np.array_split(some, len(some) // 200 + 1)
    return max(np.linalg.norm(block[:, None] - others, axis=2).min(axis=1).max() for block in blocks)


def open_edges(scene):
    """How many edges have a triangle on only one side. A crack adds to them."""
    ids = np.unique(faces(scene).reshape(-1, 3).round(6) + 0, axis=0, return_inverse=True)[1].reshape(-1, 3)
    edges = np.sort(np.stack([ids, np.roll(ids, 1, axis=1)], axis=2).reshape(-1, 2), axis=1)
    return int((np.unique(edges, axis=0, return_counts=True)[1] == 1).sum())


def drawn_names(out):
    """The names of the source nodes that still draw."""
    return {part.name for part in out.result.parts.parts}
