"""Sizes past which a file is refused before anything is allocated for it."""

from typing import NamedTuple

from ..errors import MeshbakeError


class Limit(NamedTuple):
    most: int
    unit: str
    mend: str = "Split the scene into smaller files."

    def check(self, amount: float, place: str) -> None:
        if amount > self.most:
            raise MeshbakeError(f"{place}: {amount:,.0f} {self.unit}, over the limit of {self.most:,}. {self.mend}")


FILE_BYTES = Limit(2**32 - 1, "bytes")  # a GLB counts its length in 32 bits
JSON_BYTES = Limit(2**30, "bytes of JSON", "Export as .glb, or split the scene into smaller files.")
JSON_DEPTH = Limit(200, "levels of nesting", "Flatten its extras.")
DECODED_BYTES = Limit(2**32, "bytes once decoded")
NODES = Limit(2_000_000, "nodes")
COPIES = Limit(10_000_000, "drawn copies of primitives")
DRAWN_VERTICES = Limit(10_000_000_000, "drawn vertices")
IMAGE_PIXELS = Limit(16384**2, "pixels", "Scale the image down.")
