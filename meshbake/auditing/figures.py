"""What the audits report. `--json` prints these as they stand."""

import msgspec

REPORT_VERSION = 1


class Counts(msgspec.Struct, frozen=True, kw_only=True):
    """For the default scene with everything in view, as three.js draws it."""

    draws: int
    shadow_draws: int  # in one shadow pass
    triangles: int
    vertices: int
    materials: int
    gpu_bytes: int
    file_bytes: int
    largest_primitive: int  # in vertices


class Holdout(msgspec.Struct, frozen=True):
    """The draws that one reason holds."""

    reason: str
    draws: int
    description: str
    examples: list[str]
    remedy: str


class Audit(Counts, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    file: str
    baked_draws: int  # what `optimize` would leave, which the reasons add up to
    reasons: list[Holdout]
    warnings: list[str]


class Report(msgspec.Struct, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    file: str
    before: Counts
    after: Counts
    reasons: list[Holdout]
    lost_node_names: list[str]
    lost_material_names: list[str]
    warnings: list[str]
