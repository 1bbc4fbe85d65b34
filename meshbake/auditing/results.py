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


class Offer(msgspec.Struct, frozen=True):
    """Flags that would give draws back."""

    flags: str
    saved: int  # draws, by the forecast
    catch: str


class Cause(msgspec.Struct, frozen=True, kw_only=True):
    """A part of a reason's draws, and what holds it: a line of the game's code, or a key of game data."""

    draws: int
    description: str  # it follows the file and the line, if there are any
    file: str = ""  # from the project's folder
    line: int = 0
    keys: list[str] = []  # of game data
    is_mentioned: bool | None = None  # whether a script has one of the keys. None if no code was read
    offers: list[Offer] = []

    @property
    def text(self) -> str:
        return f"{self.file}:{self.line} {self.description}" if self.file else self.description


class Holdout(msgspec.Struct, frozen=True):
    """The draws that one reason holds."""

    reason: str
    draws: int
    description: str
    examples: list[str]
    remedy: str
    causes: list[Cause] = []  # largest first


class CodeUse(msgspec.Struct, frozen=True):
    """A line of the game's code, and how much was kept for it."""

    file: str
    line: int
    text: str  # a name, or a glob
    nodes: int
    materials: int


class CodeRead(msgspec.Struct, frozen=True):
    """What was read of the game's code, and what it kept."""

    scripts: int | None = None  # None without a project, or if reading is off
    uses: list[CodeUse] = []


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
    code: CodeRead = msgspec.field(default_factory=CodeRead)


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
    code: CodeRead = msgspec.field(default_factory=CodeRead)
