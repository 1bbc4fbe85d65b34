"""Finds which draw shows at each pixel from straight above: a z-buffer in numpy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...auditing.bounds import world_instances
from ...auditing.counts import DrawnParts
from ...gltf.document import Document
from ...scene import transforms
from ...scene.loading import as_list
from ...scene.materials import material_traits
from ...support.arrays import Array, members, owners, runs

CHUNK = 2**17  # triangles, scan lines or pixels at a time, which bounds the memory
MOST_TRIANGLES = 2_000_000  # over all instances of one primitive. Past that they are specks, and a sample will do
MOST_PIXELS = 60_000_000  # painted in all. A scene with more layers gets a coarser picture
COARSEST = 16  # pixels along the longer side, below which no picture is made coarser
DEPTH_RANGE = 32.0  # the heights that the z-buffer tells apart, in lengths of the picture's longer side
LIGHT = np.array([-0.45, -0.4, 0.8])  # across, down the page, up
# A pixel is one integer, so that one maximum sorts by height and carries the rest along: height, shade, row.
ROW_BITS = 24
SHADE_BITS = 4
HEIGHT_BITS = 24
HEIGHT_SHIFT = SHADE_BITS + ROW_BITS
BRIGHTEST = 2**SHADE_BITS - 1


class TopView(NamedTuple):
    """Each is (rows, columns), with +X to the right and +Z down."""

    row: Array  # of `DrawnParts`, or -1
    shade: Array  # from 0 to 1
    height: Array  # in pixels


class Viewport(NamedTuple):
    columns: int
    rows: int
    from_world: Array  # (3, 4): to pixels across, down the page and up


class PageTriangles(NamedTuple):
    corners: Array  # (N, 3, 3), in pixels
    row: Array  # (N,), of `DrawnParts`
    double_sided: Array  # (N,)


class Fragments(NamedTuple):
    """One entry for each pixel of each triangle."""

    triangle: Array
    x: Array
    y: Array


@np.errstate(all="ignore")  # a horizontal edge crosses no scan line, and what is not finite is left out
def rasterize(drawn: DrawnParts, box: Array, longest: int) -> TopView:
    """The part of a scene within `box`, (2, 3), with at most `longest` pixels along the longer side."""
    viewport = _viewport(box, longest)
    depth_range = DEPTH_RANGE * longest
    pixels = np.full(viewport.rows * viewport.columns, -1)
    painted = 0
    for triangles in _rechunked(_triangles(drawn, viewport.from_world)):
        for places, values in _packed_fragments(triangles, viewport, depth_range):
            np.maximum.at(pixels, places, values)
            painted += len(places)
            if painted > MOST_PIXELS and longest > COARSEST:
                return rasterize(drawn, box, longest // 3)
    image = pixels.reshape(viewport.rows, viewport.columns)
    return TopView(
        row=np.where(image < 0, -1, image % 2**ROW_BITS),
        shade=(image >> ROW_BITS) % 2**SHADE_BITS / BRIGHTEST,
        height=(image >> HEIGHT_SHIFT) / 2**HEIGHT_BITS * depth_range,
    )


def _viewport(box: Array, longest: int) -> Viewport:
    extent = np.ptp(box, axis=0)
    ground = np.maximum(extent[[0, 2]], extent.max() / 10)  # a wall needs room too
    scale = longest / ground.max()
    columns, rows = np.rint(ground * scale).clip(1).astype(int).tolist()
    from_world = np.eye(3, 4)[[0, 2, 1]] * scale
    from_world[:, 3] = (columns / 2, rows / 2, 0) - from_world[:, :3] @ box.mean(axis=0)
    return Viewport(columns, rows, from_world)


def _triangles(drawn: DrawnParts, from_world: Array) -> Iterator[PageTriangles]:
    """Those of every instance of every part."""
    document = drawn.graph.document
    instances = world_instances(drawn)
    double_sided = material_traits(document.items("materials")).double_sided[drawn.material]
    is_mirrored = transforms.determinants(instances.matrix) < 0
    to_page = transforms.multiply(from_world, instances.matrix)
    surface_primitive = np.where(drawn.triangles > 0, drawn.primitive, -1)
    for primitive, its_instances in members(surface_primitive[instances.row]):
        if primitive < 0:
            continue
        positions = document.accessors.floats(document.primitives.position[primitive])
        faces = _faces(document, primitive, len(positions))
        sampling_step = 1 + len(faces) * len(its_instances) // MOST_TRIANGLES
        faces = faces[::sampling_step]
        for chunk in _chunks(np.full(len(its_instances), len(faces))):
            chosen = its_instances[chunk]
            linear = to_page[chosen, :, :3].transpose(0, 2, 1)
            points = positions[faces.ravel()] @ linear + to_page[chosen, None, :, 3]
            corners = points.reshape(len(chosen), -1, 3, 3)
            flipped = is_mirrored[chosen]
            corners[flipped] = corners[flipped, :, ::-1]
            rows = np.repeat(instances.row[chosen], len(faces))
            yield PageTriangles(corners.reshape(-1, 3, 3), rows, double_sided[rows])


def _faces(document: Document, primitive: int, vertices: int) -> Array:
    """(N, 3) vertex indices, also of a strip or a fan."""
    accessor = document.primitives.indices[primitive]
    indices = document.accessors.read(accessor)[:, 0] if accessor >= 0 else np.arange(vertices)
    return as_list(indices, document.primitives.mode[primitive]).reshape(-1, 3)


def _rechunked(groups: Iterator[PageTriangles]) -> Iterator[PageTriangles]:
    """Joins small groups, since numpy is slow on a dozen triangles at a time."""
    waiting = []
    count = 0
    for group in groups:
        waiting.append(group)
        count += len(group.row)
        if count >= CHUNK:
            yield _joined(waiting)
            waiting = []
            count = 0
    if waiting:
        yield _joined(waiting)


def _joined(groups: list[PageTriangles]) -> PageTriangles:
    return PageTriangles._make(np.concatenate(column) for column in zip(*groups, strict=True))


def _chunks(counts: Array) -> Iterator[Array]:
    """The places of `counts`, in runs that add up to about one chunk."""
    return (places for _, places in members(np.cumsum(counts) // CHUNK))


def _packed_fragments(
    triangles: PageTriangles, viewport: Viewport, depth_range: float
) -> Iterator[tuple[Array, Array]]:
    """The places in the z-buffer that these triangles cover, with the integer for each."""
    corners = triangles.corners
    normal = np.cross(corners[:, 2] - corners[:, 0], corners[:, 1] - corners[:, 0])
    # Back faces are culled as in an engine, so one sees into a room.
    upward = np.where(triangles.double_sided, np.abs(normal[:, 2]), normal[:, 2])
    visible = np.flatnonzero((upward > 0) & np.isfinite(normal).all(axis=1))
    corners = corners[visible]

    slope = -normal[visible, :2] / normal[visible, 2:]
    shade = (LIGHT[2] - slope @ LIGHT[:2]) / np.sqrt(1 + (slope**2).sum(axis=1))
    shade_level = np.rint(shade.clip(0, 1) * BRIGHTEST).astype(np.int64)
    shade_and_row = shade_level << ROW_BITS | triangles.row[visible]
    height_at_origin = corners[:, 0, 2] - (slope * (corners[:, 0, :2] - 0.5)).sum(axis=1)

    for triangle, x, y in _scan(corners[:, :, :2], viewport):
        height = height_at_origin[triangle] + slope[triangle, 0] * x + slope[triangle, 1] * y
        share = np.nan_to_num(height / depth_range + 0.5).clip(0, 1)
        height_level = (share * (2**HEIGHT_BITS - 1)).astype(np.int64)
        yield y * viewport.columns + x, height_level << HEIGHT_SHIFT | shade_and_row[triangle]


def _scan(corners: Array, viewport: Viewport) -> Iterator[Fragments]:
    """The pixels that these triangles, (N, 3, 2), cover, found scan line by scan line."""
    corner_y = corners[:, :, 1]
    top, line_counts = _pixel_ranges(corner_y.min(axis=1), corner_y.max(axis=1), viewport.rows)
    for triangles in _chunks(line_counts):
        triangle = triangles[owners(line_counts[triangles])]  # of each scan line
        y = runs(top[triangles], line_counts[triangles])
        crossings = _crossings(corners[triangle], y + 0.5)
        left, widths = _pixel_ranges(np.fmin.reduce(crossings), np.fmax.reduce(crossings), viewport.columns)
        for lines in _chunks(widths):
            line = lines[owners(widths[lines])]  # of each pixel
            yield Fragments(triangle[line], runs(left[lines], widths[lines]), y[line])


def _crossings(corners: Array, y: Array) -> Array:
    """(3, N): the x at which each edge of each triangle crosses that triangle's y, or NaN where it does not."""
    x0, y0 = corners.transpose(2, 1, 0)
    x1, y1 = corners[:, [1, 2, 0]].transpose(2, 1, 0)
    crosses = (y0 <= y) != (y1 <= y)
    return np.where(crosses, x0 + (y - y0) / (y1 - y0) * (x1 - x0), np.nan)


def _pixel_ranges(low: Array, high: Array, size: int) -> tuple[Array, Array]:
    """The first pixel whose centre lies in each range, and how many do."""

    def next_pixel(edge: Array) -> Array:
        return np.asarray(np.ceil(np.nan_to_num(edge) - 0.5).clip(0, size), np.int64)

    first = next_pixel(low)
    return first, (next_pixel(high) - first).clip(0)
