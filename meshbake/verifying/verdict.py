"""What verify found. The API and `--json` give these fields as they are."""

from typing import Any

import msgspec

from ..writing.versioned import Stored


class Difference(msgspec.Struct, frozen=True):
    message: str
    what: str  # "position", "base colour", "game data" and so on
    node: int | None = None  # its index in the source
    amount: float | None = None  # by how much, where that is a number


class Compared(msgspec.Struct, frozen=True, kw_only=True):
    """How much of the source was compared."""

    scenes: int
    triangles: int  # without those that were left out
    simplified_triangles: int = 0  # of these: held to a distance, and not paired one by one
    lines: int
    points: int
    nodes: int  # that a game relies on
    moved_nodes: int
    clips: int
    poses: int


class LeftOut(msgspec.Struct, frozen=True, kw_only=True):
    """What the baked file lacks, and the rules in its record let it lack."""

    parts: int = 0
    triangles: int = 0
    lines: int = 0
    points: int = 0


class Tolerances(msgspec.Struct, frozen=True, kw_only=True):
    """The largest difference that passes, in any one component."""

    least_position: float = 0  # in scene units; each part has its own, between these two
    most_position: float = 0
    error_bound: float = 0  # how much of that the record asks for, to allow for rounding
    simplified: float = 0  # how much further a simplified surface may lie
    direction: float = 2e-3  # of unit normals and tangents
    factor: float = 1e-4  # of linear colours and other material factors
    uv: float = 1e-5
    texel: float = 2 / 255  # as stored, where the two files sample different images
    texel_shift: float = 1 / 128  # of a texel: how far a sample in another image may lie from its place
    lossy_patch: float = 8 / 255  # a flat value, or the mean of a large triangle, in a JPEG, WebP or AVIF image
    lossy_texel: float = 32 / 255


class Verdict(Stored, frozen=True, kw_only=True):
    version: int = 1
    same: bool  # but for what `left_out`, `tolerances`, `lossy`, `loosened` and `waived` say
    differences: list[Difference]
    recorded: bool  # whether the baked file says what its bake meant to do
    checked: Compared
    left_out: LeftOut
    tolerances: Tolerances
    lossy: dict[str, Any]  # the options that were allowed for, with their values
    waived: dict[str, list[str]]  # what could not be checked, by the option that is the cause
    loosened: list[str] = msgspec.field(default_factory=list)  # what else a pass has declared, in words
