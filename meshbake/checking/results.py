"""What a check reports. `--format json` prints it as it stands, and docs/check.schema.json describes it."""

from typing import Literal

import msgspec
from msgspec.structs import asdict

from ..auditing.results import REPORT_VERSION, Counts
from ..settings.budgets import MEASURES, Frame
from ..writing.versioned import Stored

Figures = dict[str, int]  # by the names in `budgets.MEASURES`


def figures_of(counts: Counts, frame: Frame) -> Figures:
    """The counts that a budget can limit."""
    figures = asdict(counts)
    figures["frame_draws"] = frame.draws(counts.draws, counts.shadow_draws)
    return {name: figures[name] for name in MEASURES}


class Cost(msgspec.Struct, frozen=True):
    """A node, a family of nodes, an image or a file, and its share of a figure."""

    name: str
    amount: int


class Failure(msgspec.Struct, frozen=True, kw_only=True):
    kind: Literal["budget", "growth", "missing"]
    figure: str | None = None
    value: int | None = None
    limit: int | None = None  # for growth, the figure in the baseline
    message: str
    costs: list[Cost] = []
    mend: str  # how to fix it


class Checked(msgspec.Struct, frozen=True, kw_only=True):
    """One file, or the sum of a glob."""

    file: str
    is_total: bool = False
    figures: Figures = {}
    limits: Figures = {}
    baseline: Figures = {}
    judged: bool = False  # something that could fail applied to it
    failures: list[Failure] = []
    error: str | None = None


class CheckReport(Stored, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    ok: bool
    files: list[Checked]
    warnings: list[str]

    @property
    def exit_code(self) -> int:
        if any(checked.error for checked in self.files):
            return 2
        return 0 if self.ok else 1
