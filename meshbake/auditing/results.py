"""What the audits report. `--json` prints these as they stand."""

import msgspec

from ..scene.losses import Loss
from ..settings.engines import DEFAULT_ENGINE
from ..writing.versioned import Stored

REPORT_VERSION = 1


class Counts(Stored, frozen=True, kw_only=True):
    """For the default scene with everything in view, as the engine draws it."""

    draws: int
    shadow_draws: int  # in one shadow pass
    triangles: int
    vertices: int
    materials: int
    gpu_bytes: int
    file_bytes: int
    largest_primitive: int  # in vertices
    largest_texture: int  # its longer side, in pixels


class Holdout(msgspec.Struct, frozen=True):
    """The draws that one reason holds."""

    reason: str
    draws: int
    description: str
    examples: list[str]
    remedy: str


class View(msgspec.Struct, frozen=True):
    """What one camera sees after frustum culling."""

    camera: str
    draws: int
    triangles: int


class Needs(msgspec.Struct, frozen=True):
    """What a game must have to load a file."""

    decoders: list[str] = []
    oldest_release: str = ""  # of the engine; empty where no limit is known
    features: list[str] = []  # that came with that release


class Audit(Counts, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    file: str
    frame_draws: int  # with every shadow pass of the frame model
    cameras: list[View] | None  # if asked for
    baked_draws: int  # what `optimize` would leave, which the reasons add up to
    reasons: list[Holdout]
    warnings: list[str]
    engine: str = DEFAULT_ENGINE
    needs: Needs = msgspec.field(default_factory=Needs)


class Compression(msgspec.Struct, frozen=True):
    codec: str
    error_bound: float  # how far rounding was allowed to move a vertex, in scene units
    error: float  # and how far it did


class Report(Stored, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    file: str
    before: Counts
    after: Counts
    reasons: list[Holdout]
    lost_node_names: list[str]
    lost_material_names: list[str]
    compression: Compression
    losses: list[Loss]
    warnings: list[str]
    engine: str = DEFAULT_ENGINE
    needs: Needs = msgspec.field(default_factory=Needs)
