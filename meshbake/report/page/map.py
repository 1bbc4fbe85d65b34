"""The top-down map, with a colour for each draw and a number on the heaviest."""

import base64
import colorsys
from collections.abc import Iterator
from io import BytesIO

import numpy as np
from PIL import Image

from ...auditing.counts import DrawnParts
from ...support.arrays import Array, inverse
from .markup import Content, Html, tag
from .rasterize import TopView, rasterize

HEAVIEST = 10  # draws that get a number
PIXELS = 840  # along the longer side of the image: sharp at the width of a card
VIEW_SIZE = 520  # the same side, in the units of the SVG
MARK_RADIUS = 12  # of a number, in those units
LEDGE = 4  # a step of more pixels in height than this gets an outline
OUTLINE_LIGHT = 0.62
CROWDING_PENALTY = 1e4  # more than any distance on the map, so that a number overlaps another only if it must
GOLDEN_ANGLE = 0.381966  # as a share of the circle: each hue is far from all those just before it


def _colour(index: int) -> tuple[float, float, float]:
    hue = 0.58 + GOLDEN_ANGLE * index
    lightness = 0.76 - 0.04 * (index % 3)
    return colorsys.hls_to_rgb(hue, lightness, 0.55)


COLOURS = np.rint(255 * np.array([_colour(index) for index in range(233)]))  # after 233, the hues nearly repeat


class Map:
    """Of the part of a scene within `box`, (2, 3)."""

    def __init__(self, drawn: DrawnParts, box: Array) -> None:
        self.drawn = drawn
        self._view = rasterize(drawn, box, PIXELS)
        heaviest_first = np.argsort(-drawn.triangles, kind="stable")
        self.heaviest: list[int] = heaviest_first[:HEAVIEST].tolist()  # rows of `drawn`
        self._colours = COLOURS[inverse(heaviest_first) % len(COLOURS)]

    def picture(self, caption: str, is_numbered: bool) -> Html:
        rows, columns = self._view.row.shape
        scale = VIEW_SIZE / max(rows, columns)
        width = round(columns * scale)
        height = round(rows * scale)
        png = base64.b64encode(_png(self._view, self._colours)).decode()
        image = tag("image", href=Html(f"data:image/png;base64,{png}"), width=width, height=height)
        marks = list(self._placed_marks(scale)) if is_numbered else []
        marks.reverse()  # the heaviest on top
        svg = tag("svg.map", image, marks, viewBox=_view_box(width, height), role="img", aria_label=caption)
        return tag("figure", tag("figcaption", caption), svg)

    def legend_key(self, number: int, row: int) -> Html:
        return tag("svg.key", self._mark(number, row), viewBox=_view_box(0, 0))

    def _placed_marks(self, scale: float) -> Iterator[Html]:
        """Each number stands on a pixel of its draw: near their middle, and clear of the other numbers."""
        placed: list[Array] = []
        for number, row in enumerate(self.heaviest, 1):
            pixels = np.argwhere(self._view.row == row)[:, ::-1]  # x first
            if not len(pixels):
                continue
            spots = (pixels + 0.5) * scale
            from_middle = np.linalg.norm(spots - np.median(spots, axis=0), axis=1)
            overlaps = sum(np.linalg.norm(spots - other, axis=1) < 2 * MARK_RADIUS for other in placed)
            spot = spots[np.argmin(from_middle + CROWDING_PENALTY * overlaps)]
            placed.append(spot)
            x, y = spot
            yield tag("g", self._mark(number, row), transform=f"translate({x:.0f} {y:.0f})")

    def _mark(self, number: int, row: int) -> Content:
        fill = "#" + self._colours[row].astype(np.uint8).tobytes().hex()
        return [tag("circle.mark", r=MARK_RADIUS - 1, fill=fill), tag("text.mark", str(number))]


def _view_box(width: int, height: int) -> str:
    """With room for a number on each edge."""
    return f"{-MARK_RADIUS} {-MARK_RADIUS} {width + 2 * MARK_RADIUS} {height + 2 * MARK_RADIUS}"


def _png(view: TopView, colours: Array) -> bytes:
    is_edge = np.zeros(view.row.shape, bool)
    for axis in (0, 1):
        steps = np.diff(view.height, axis=axis, prepend=view.height.take([0], axis))
        is_edge |= np.abs(steps) > LEDGE
    light = (0.55 + 0.55 * view.shade) * np.where(is_edge, OUTLINE_LIGHT, 1)
    with_background = np.vstack([colours, [0, 0, 0]])  # for row -1
    rgb = with_background[view.row] * light[..., None]
    alpha = 255 * (view.row >= 0)
    rgba = np.dstack([rgb.clip(0, 255), alpha]).astype(np.uint8)
    file = BytesIO()
    Image.fromarray(rgba).save(file, "PNG")
    return file.getvalue()
