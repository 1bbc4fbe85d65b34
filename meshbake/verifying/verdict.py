"""What verify found. The API and `--json` give these fields as they are."""

import msgspec

from ..stored import Stored


class Difference(msgspec.Struct, frozen=True):
    message: str
    what: str  # "position", "base colour", "game data" and so on
    node: int | None = None  # its index in the source
    amount: float | None = None  # by how much, where that is a number


class Checked(msgspec.Struct, frozen=True, kw_only=True):
    """How much of the source was compared."""

    scenes: int
    triangles: int
    lines: int
    points: int
    nodes: int  # that a game relies on
    moved_nodes: int
    clips: int
    poses: int


class Tolerances(msgspec.Struct, frozen=True, kw_only=True):
    """The largest difference that passes, in any one component."""

    least_position: float = 0  # in scene units; each part has its own, between these two
    most_position: float = 0
    direction: float = 2e-3  # of unit normals and tangents
    factor: float = 1e-4  # of linear colours and other material factors
    uv: float = 1e-5
    texel: float = 2 / 255  # as stored, where the two files sample different images
    texel_shift: float = 1 / 128  # of a texel: how far a sample in another image may lie from its place
    lossy_patch: float = 8 / 255  # a flat value, or the mean of a large triangle, in a JPEG, WebP or AVIF image
    lossy_texel: float = 32 / 255


class Verdict(Stored, frozen=True, kw_only=True):
    version: int = 1
    same: bool
    differences: list[Difference]
    recorded: bool  # whether the baked file says what its bake meant to do
    checked: Checked
    tolerances: Tolerances
    waived: dict[str, list[str]]  # the checks that no longer apply, by the option that ends them
