"""The cost model: the prices of draws, triangles and bytes, by which every step decides what is worth doing.

Prices are in bytes of GPU memory. A step says what a change would add, with negative amounts for what it would save,
and asks `scene.cost` for the gain. Amounts may be numbers or arrays. This file lies in scene/ and not in plan/, because
the scene carries its prices, and reading a file's own instances already needs them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..settings.options import Options
from ..support.arrays import Array, mask

Amount = Array | float

# What things take of GPU memory. `Geometries` knows the size of a mesh.
INSTANCE_BYTES = 64  # a matrix
UV_BYTES = 8  # of a vertex, as the next three are
COLOR_BYTES = 8
SWATCH_BYTES = 4
SKIN_BYTES = 8
TEXEL_BYTES = 4 * 4 / 3  # with mipmaps

DOWNLOAD_PER_DRAW = 6_000  # stored bytes that are worth a draw, once a small download is asked for
FEWEST_CELLS = 12  # to cut a batch into for culling: with fewer, a camera sees nearly all of them anyway
FEWEST_CELL_TRIANGLES = 1000  # however cheap a draw is
CELLS_PER_ROOT = 6  # a camera sees a fixed share of the cells, so many cells grow only with the root of the triangles


@dataclass(frozen=True)
class GrowthLimit:
    """How much something may grow: by a share of its size, and by a fixed amount that frees small scenes."""

    share: float
    fixed: float

    def of(self, size: float) -> float:
        return self.share * size + self.fixed


@dataclass(frozen=True)
class CostModel:
    draw: float  # a draw call, with the shadow draw that usually comes with it
    shadow_draw: float = 0  # on top of that, where a step knows that the draw casts
    triangle: float = 36  # one that is drawn for nothing: out of view, or into a shadow too small to see
    stored_byte: float = 0  # of the file, on top of the memory that it takes
    stored_share: float = 1  # of a buffer's bytes, what the codec expects to leave in the file

    # Instances need an extension, and some physics helpers ignore them. So that is priced too, as a share of a draw.
    instancing_share: float = 1 / 8

    # For a small download, a few draws are set aside. Each goes where it saves the most, and at least this much.
    spare_draws: int = 0
    download_per_draw: float = math.inf

    # However many draws they save, all atlases together may add only this much to the scene's texels and to its file.
    atlas_texels: GrowthLimit = GrowthLimit(share=0.4, fixed=200_000)
    atlas_file_bytes: GrowthLimit = GrowthLimit(share=0.5, fixed=2**17)
    # Lossy images can grow many times over when they are stored again, so their own size limits each atlas too.
    atlas_lossy_bytes: GrowthLimit = GrowthLimit(share=0.25, fixed=2**12)

    @staticmethod
    def from_options(options: Options) -> "CostModel":
        if not options.is_compressing:
            return CostModel(options.draw_cost)
        return CostModel(
            options.draw_cost,
            stored_share=options.stored_share,
            spare_draws=options.spare_draws,
            download_per_draw=DOWNLOAD_PER_DRAW,
        )

    def gain(
        self,
        *,
        draws: Amount = 0,
        shadow_draws: Amount = 0,
        triangles: Amount = 0,
        gpu_bytes: Amount = 0,
        stored_bytes: Amount = 0,
        buffer_bytes: Amount = 0,
    ) -> Any:
        """What a change is worth, or what it loses if that is negative.

        `buffer_bytes` are those of vertices, indices and instances, which count both on the GPU and in the file.
        """
        drawing = draws * self.draw + shadow_draws * self.shadow_draw + triangles * self.triangle
        buffer_byte = 1 + self.stored_share * self.stored_byte
        return -(drawing + gpu_bytes + stored_bytes * self.stored_byte + buffer_bytes * buffer_byte)

    def affords_for_a_draw(self, buffer_bytes: Amount) -> Any:
        """Whether adding these bytes to save one draw loses nothing."""
        return self.gain(draws=-1, buffer_bytes=buffer_bytes) >= 0

    def worth_instancing(self, bytes_saved: Amount) -> Any:
        """Whether this saving justifies instances, where they take as many draws as merged copies would."""
        least = self.instancing_share * self.draw
        return (self.gain(buffer_bytes=-bytes_saved) > least) | (bytes_saved > self.download_per_draw)

    @property
    def wants_small_download(self) -> bool:
        return self.download_per_draw < math.inf

    def worth_a_spare_draw(self, bytes_saved: Array, one_in: int = 1) -> Array:
        """Which of these savings get a spare draw. A step may be held to one in so many of those draws."""
        best = np.argsort(-bytes_saved, kind="stable")[: self.spare_draws // one_in]
        return mask(len(bytes_saved), best[bytes_saved[best] > self.download_per_draw])

    def affords_download(self, stored_bytes: float, draws_saved: int) -> bool:
        """Whether the file may grow this much: not at a rate at which spare draws are spent to shrink it."""
        return not self.spare_draws or stored_bytes <= self.download_per_draw * max(draws_saved, 1)

    def culling_cells(self, triangles: Array) -> Array:
        """Into how many draws to cut instanced batches of this many triangles, so that some can be culled."""
        cells = triangles / max(self.draw / self.triangle, FEWEST_CELL_TRIANGLES)
        capped = np.minimum(cells, CELLS_PER_ROOT * np.sqrt(cells))
        return np.where(cells < FEWEST_CELLS, 1, np.ceil(capped))

    def draw_price_without_culling(self, triangles: float) -> float:
        """A price for a draw at which an instanced batch of this many triangles stays whole."""
        return self.triangle * triangles / (FEWEST_CELLS - 1)
