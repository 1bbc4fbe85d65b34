"""Finds which draw shows at each pixel from straight above: a z-buffer in numpy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...auditing.bounds import copies
from ...auditing.counts import DrawnParts
from ...scene import transforms
from ...scene.loading import as_list
from ...scene.materials import material_traits
from ...support.arrays import Array, members, owners, runs

CHUNK = 2**17  # triangles, rows or pixels at a time
MOST_TRIANGLES = 2_000_000  # over all copies of one primitive. Past that they are specks, and a sample will do
MOST_PIXELS = 60_000_000  # painted in all. A scene with more layers gets a coarser picture
LIGHT = np.array([-0.45, -0.4, 0.8])  # across, down the page, up
# A pixel is one integer, so that one maximum sorts by height and carries the rest along.
ROW_BITS = 24
SHADE_BITS = 4
HEIGHT_BITS = 24


class Overhead(NamedTuple):
    """Each is (rows, columns), with +X to the right and +Z down."""

    row: Array  # of `DrawnParts`, or -1
    shade: Array  # from 0 to 1
    height: Array  # in pixels


@np.errstate(all="ignore")  # a level edge crosses no line, and what is not finite is left out
def overhead(drawn: DrawnParts, box: Array, longest: int) -> Overhead:
    size = np.maximum(np.ptp(box, axis=0)[[0, 2]], np.ptp(box, axis=0).max() / 10)  # a wall needs room too
    scale = longest / size.max()
    columns, rows = np.rint(size * scale).clip(1).astype(int).tolist()
    to_page = np.eye(3, 4)[[0, 2, 1]] * scale
    to_page[:, 3] = (columns / 2, rows / 2, 0) - to_page[:, :3] @ box.mean(axis=0)
    pixels = np.full(rows * columns, -1)
    painted = 0
    reach = 16.0 * longest
    for corners, row, two_sided in _chunks(_triangles(drawn, to_page)):
        normal = np.cross(corners[:, 2] - corners[:, 0], corners[:, 1] - corners[:, 0])
        up = np.where(two_sided, np.abs(normal[:, 2]), normal[:, 2])  # as an engine culls: one sees into a room
        seen = np.flatnonzero((up > 0) & np.isfinite(normal).all(axis=1))
        corners = corners[seen]
        slope = -normal[seen, :2] / normal[seen, 2:]
        shade = (LIGHT[2] - slope @ LIGHT[:2]) / np.sqrt(1 + (slope**2).sum(axis=1))
        load = np.rint(shade.clip(0, 1) * (2**SHADE_BITS - 1)).astype(np.int64) << ROW_BITS | row[seen]
        base = corners[:, 0, 2] - (slope * (corners[:, 0, :2] - 0.5)).sum(axis=1)
        for which, x, y in _covered(corners[:, :, :2], columns, rows):
            height = (base[which] + slope[which, 0] * x + slope[which, 1] * y) / (2 * reach) + 0.5
            level = (np.nan_to_num(height).clip(0, 1) * (2**HEIGHT_BITS - 1)).astype(np.int64)
            np.maximum.at(pixels, y * columns + x, level << (SHADE_BITS + ROW_BITS) | load[which])
            if (painted := painted + len(x)) > MOST_PIXELS and longest > 16:
                return overhead(drawn, box, longest // 3)
    pixels = pixels.reshape(rows, columns)
    return Overhead(
        np.where(pixels < 0, -1, pixels % 2**ROW_BITS),
        (pixels >> ROW_BITS) % 2**SHADE_BITS / (2**SHADE_BITS - 1),
        (pixels >> (SHADE_BITS + ROW_BITS)) / 2**HEIGHT_BITS * 2 * reach,
    )


def _triangles(drawn: DrawnParts, to_page: Array) -> Iterator[tuple[Array, ...]]:
    """Corners (N, 3, 3), with the row of each triangle and whether its back shows."""
    document = drawn.graph.document
    (row, matrix) = copies(drawn)
    primitives = document.primitives
    accessors = document.accessors
    two_sided = material_traits(document.items("materials")).double_sided[drawn.material]
    mirrored = transforms.determinants(matrix) < 0
    matrix = transforms.multiply(to_page, matrix)
    for primitive, alike in members(np.where(drawn.triangles > 0, drawn.primitive, -1)[row]):
        if primitive < 0:
            continue
        vertices = accessors.floats(primitives.position[primitive])
        indices = primitives.indices[primitive]
        listed = accessors.read(indices)[:, 0] if indices >= 0 else np.arange(len(vertices))
        faces = as_list(listed, primitives.mode[primitive]).reshape(-1, 3)
        faces = faces[:: 1 + len(faces) * len(alike) // MOST_TRIANGLES]
        for some in _pieces(np.full(len(alike), len(faces))):
            which = alike[some]
            placed = vertices[faces.ravel()] @ matrix[which, :, :3].transpose(0, 2, 1) + matrix[which, None, :, 3]
            corners = placed.reshape(len(which), -1, 3, 3)
            corners[mirrored[which]] = corners[mirrored[which], :, ::-1]
            rows = np.repeat(row[which], len(faces))
            yield corners.reshape(-1, 3, 3), rows, two_sided[rows]


def _chunks(groups: Iterator[tuple[Array, ...]]) -> Iterator[list[Array]]:
    """Joins small groups, since numpy is slow on a dozen triangles at a time."""
    waiting, count = [], 0
    for group in groups:
        waiting.append(group)
        if (count := count + len(group[0])) >= CHUNK:
            yield [np.concatenate(column) for column in zip(*waiting, strict=True)]
            waiting, count = [], 0
    if waiting:
        yield [np.concatenate(column) for column in zip(*waiting, strict=True)]


def _pieces(counts: Array) -> Iterator[Array]:
    """The places of `counts`, in runs that add up to about one chunk."""
    return (places for _, places in members(np.cumsum(counts) // CHUNK))


def _centres(low: Array, high: Array, size: int) -> tuple[Array, Array]:
    """The first pixel whose centre lies in each range, and how many do."""
    first, end = (np.ceil(np.nan_to_num(edge) - 0.5).clip(0, size).astype(np.int64) for edge in (low, high))
    return first, (end - first).clip(0)


def _covered(corners: Array, columns: int, rows: int) -> Iterator[tuple[Array, Array, Array]]:
    """The triangle, x and y of each pixel that these triangles (N, 3, 2) cover, line by line."""
    top, lines = _centres(corners[:, :, 1].min(axis=1), corners[:, :, 1].max(axis=1), rows)
    for some in _pieces(lines):
        which = some[owners(lines[some])]
        y = runs(top[some], lines[some])
        (x0, y0), (x1, y1) = (ends.transpose(2, 1, 0) for ends in (corners[which], corners[which][:, [1, 2, 0]]))
        crossing = np.where((y0 <= y + 0.5) != (y1 <= y + 0.5), x0 + (y + 0.5 - y0) / (y1 - y0) * (x1 - x0), np.nan)
        left, widths = _centres(np.fmin.reduce(crossing), np.fmax.reduce(crossing), columns)
        for spans in _pieces(widths):
            span = spans[owners(widths[spans])]
            yield which[span], runs(left[spans], widths[spans]), y[span]
