"""Cuts polygons into triangles."""

import numpy as np

from ...support.arrays import Array, offsets, owners, runs

MOST_CLIPPED = 2000  # clipping ears takes quadratic time, so a larger polygon stays a fan


def triangulate(points: Array, counts: Array) -> tuple[Array, Array]:
    """`points` (C, 3) holds the corners of polygons of `counts` corners, end to end.

    Returns the triangles as corner numbers (T, 3), and the polygon of each.
    """
    starts = offsets(counts)[:-1]
    sizes = (counts - 2).clip(0)
    polygon = owners(sizes)
    second = runs(starts + 1, sizes)
    triangles = np.column_stack([starts[polygon], second, second + 1])
    if sizes.max(initial=0) < 2:
        return triangles, polygon
    a, b, c = points[triangles.T]
    facing = np.cross(b - a, c - a)
    normals = np.zeros((len(counts), 3))
    np.add.at(normals, polygon, facing)
    # A fan covers its polygon unless one of its triangles faces backwards.
    backwards = np.einsum("ti,ti->t", facing, normals[polygon]) < 0
    first = offsets(sizes)
    for index in np.unique(polygon[backwards & (counts[polygon] <= MOST_CLIPPED)]).tolist():
        corners = points[starts[index] : starts[index] + counts[index]]
        triangles[first[index] : first[index + 1]] = starts[index] + _clip_ears(corners, normals[index])
    return triangles, polygon


def _clip_ears(corners: Array, normal: Array) -> Array:
    axis = int(np.abs(normal).argmax())
    flat = corners[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * corners[:, (axis + 2) % 3]
    ring = list(range(len(corners)))
    triangles = []
    misses = 0
    while len(ring) > 3 and misses < len(ring):
        if _is_ear(flat[ring]):
            triangles.append(ring[:3])
            del ring[1]
            misses = 0
        else:
            misses += 1
        ring.append(ring.pop(0))
    # An outline that crosses itself runs out of ears.
    return np.array(triangles + [[ring[0], ring[i], ring[i + 1]] for i in range(1, len(ring) - 1)])


def _is_ear(ring: Array) -> bool:
    """Whether the first three of these complex points turn left, with no other point inside them."""
    a, b, c = ring[:3]
    others = ring[(ring != a) & (ring != b) & (ring != c)]
    inside = np.all([((q - p).conjugate() * (others - p)).imag >= 0 for p, q in ((a, b), (b, c), (c, a))], axis=0)
    return bool(((b - a).conjugate() * (c - b)).imag > 0 and not inside.any())
