"""How much each attribute may change at a place on the surface. Colour has a rule of its own, in sRGB."""

import numpy as np

from ...scene.geometry import Pool
from ...support.arrays import Array, bounds, owners

DIRECTION_CHANGE = 1.0  # of a unit normal
SKIN_CHANGE = 0.3
DATA_CHANGE = 3 / 255  # of the range that an attribute has in its geometry, where only the game knows what it means
JOINT_SCATTER = np.array([1.3, 2.9, 4.7])  # unrelated frequencies, which give each joint a direction of its own
# Tangents follow from the normals and the UVs.
HELD_OTHERWISE = ("POSITION", "NORMAL", "TANGENT", "COLOR_0", "JOINTS_", "WEIGHTS_")


def held_attributes(pool: Pool, errors: Array) -> Array:
    """(V, width): UVs, the skin and the game's own data, each scaled so that it may change by 1."""
    geometry = owners(pool.vertex_counts)
    columns = [_skin_pull(pool) / SKIN_CHANGE]
    for name in pool.attributes:
        if name.startswith("TEXCOORD_"):  # a texture may slide as far as a vertex may move
            columns.append(pool.floats(name) * (_uv_lengths(pool, name) / errors)[geometry, None])
        elif not name.startswith(HELD_OTHERWISE):
            values = np.nan_to_num(pool.floats(name), posinf=0, neginf=0)
            low, high = bounds(values, pool.vertex_starts)
            columns.append((values - low[geometry]) / (DATA_CHANGE * (high - low)[geometry]))
    return np.nan_to_num(np.hstack(columns), posinf=0, neginf=0)


def _skin_pull(pool: Pool) -> Array:
    """(V, 3): the directions of each vertex's joints, by their weights. Without a skin it has no columns."""
    pulls = []
    for name in pool.attributes:
        joints = name.replace("WEIGHTS_", "JOINTS_")
        if name.startswith("WEIGHTS_") and joints in pool.attributes:
            joint_directions = np.sin(pool.attributes[joints][..., None] * JOINT_SCATTER)
            pulls.append(np.einsum("vj,vji->vi", pool.floats(name), joint_directions))
    return np.asarray(np.sum(pulls, axis=0)) if pulls else np.empty((pool.vertex_counts.sum(), 0))


def _uv_lengths(pool: Pool, name: str) -> Array:
    """For each geometry, how long a UV unit is on its surface."""
    triangles = pool.pool_indices().reshape(-1, 3)

    def total_edge_length(values: Array) -> Array:
        edges = values[triangles] - values[triangles[:, [1, 2, 0]]]
        return np.asarray(np.add.reduceat(np.linalg.norm(edges, axis=2).sum(axis=1), pool.index_starts // 3))

    return np.asarray(total_edge_length(pool.floats("POSITION")) / total_edge_length(pool.floats(name)))
