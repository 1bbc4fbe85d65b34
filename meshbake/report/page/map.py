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
from .rasterize import Overhead, overhead

HEAVIEST = 10
PIXELS = 840  # along the longer side
LEDGE = 4  # pixels of height that get an outline
MARK = 12  # the radius of a number, where the longer side is 520
# Neighbours in this list differ most, by the golden angle.
COLOURS = np.rint(
    [colorsys.hls_to_rgb(0.58 + 0.381966 * i, 0.76 - 0.04 * (i % 3), 0.55) for i in range(233)] * np.array(255)
)


class Map:
    def __init__(self, drawn: DrawnParts, box: Array) -> None:
        self.drawn = drawn
        self._seen = overhead(drawn, box, PIXELS)
        order = np.argsort(-drawn.triangles, kind="stable")
        self.heaviest: list[int] = order[:HEAVIEST].tolist()
        self._colours = COLOURS[inverse(order) % len(COLOURS)]

    def picture(self, caption: str, is_numbered: bool) -> Html:
        scale = 520 / max(self._seen.row.shape)
        height, width = (round(side * scale) for side in self._seen.row.shape)
        png = base64.b64encode(_png(self._seen, self._colours)).decode()
        image = tag("image", href=Html(f"data:image/png;base64,{png}"), width=width, height=height)
        marks = list(self._marks(scale))[::-1] if is_numbered else []  # the heaviest on top
        frame = f"{-MARK} {-MARK} {width + 2 * MARK} {height + 2 * MARK}"
        svg = tag("svg.map", image, marks, viewBox=frame, role="img", aria_label=caption)
        return tag("figure", tag("figcaption", caption), svg)

    def _marks(self, scale: float) -> Iterator[Html]:
        """Each number stands on a pixel of its draw: near their middle, and clear of the other numbers."""
        placed: list[Array] = []
        for number, row in enumerate(self.heaviest, 1):
            if not len(spots := (np.argwhere(self._seen.row == row)[:, ::-1] + 0.5) * scale):
                continue
            crowded = sum(np.linalg.norm(spots - other, axis=1) < 2 * MARK for other in placed)
            placed.append(spots[np.argmin(np.linalg.norm(spots - np.median(spots, axis=0), axis=1) + 1e4 * crowded)])
            yield tag("g", self._mark(number, row), transform="translate({:.0f} {:.0f})".format(*placed[-1]))

    def key(self, number: int, row: int) -> Html:
        return tag("svg.key", self._mark(number, row), viewBox=f"{-MARK} {-MARK} {2 * MARK} {2 * MARK}")

    def _mark(self, number: int, row: int) -> Content:
        fill = "#" + self._colours[row].astype(np.uint8).tobytes().hex()
        return tag("circle.mark", r=MARK - 1, fill=fill), tag("text.mark", str(number))


def _png(seen: Overhead, colours: Array) -> bytes:
    is_edge = np.zeros(seen.row.shape, bool)
    for axis in (0, 1):
        is_edge |= np.abs(np.diff(seen.height, axis=axis, prepend=seen.height.take([0], axis))) > LEDGE
    light = (0.55 + 0.55 * seen.shade) * np.where(is_edge, 0.62, 1)
    rgb = np.vstack([colours, [0, 0, 0]])[seen.row] * light[..., None]
    file = BytesIO()
    Image.fromarray(np.dstack([rgb.clip(0, 255), 255 * (seen.row >= 0)]).astype(np.uint8)).save(file, "PNG")
    return file.getvalue()
