"""Sizes past which a file is refused before anything is allocated for it."""

from typing import NamedTuple

from ..errors import MeshbakeError


class Limit(NamedTuple):
    most: int
    unit: str
    remedy: str = "Split the scene into smaller files."

    def check(self, amount: float, place: str) -> None:
        if amount > self.most:
            raise MeshbakeError(f"{place}: {amount:,.0f} {self.unit}, over the limit of {self.most:,}. {self.remedy}")


# Each is about what a bake can do in MEMORY, if the file holds little else.
FILE_BYTES = Limit(2**30, "bytes")
JSON_BYTES = Limit(2**29, "bytes of JSON", "Export as .glb, or split the scene into smaller files.")
JSON_VALUES = Limit(30_000_000, "values")
JSON_DEPTH = Limit(200, "levels of nesting", "Flatten its extras.")
DECODED_BYTES = Limit(400_000_000, "bytes once decoded")
NODES = Limit(2_000_000, "nodes")
COPIES = Limit(4_000_000, "drawn copies of primitives")
DRAWN_VERTICES = Limit(10_000_000_000, "drawn vertices")
IMAGE_PIXELS = Limit(16384**2, "pixels", "Scale the image down.")
MEMORY = Limit(4_000_000_000, "bytes of memory, by estimate")


def check_together(file_bytes: int, decoded_bytes: float, nodes: int, copies: float) -> None:
    """A file can be under each limit, and still too large. The factors are measured peaks of a bake with a codec."""
    estimate = 2 * file_bytes + 8 * decoded_bytes + 900 * nodes + 900 * copies
    MEMORY.check(estimate, "the scene")
