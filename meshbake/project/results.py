"""What a run over many files reports."""

from typing import Literal

import msgspec

from ..auditing.results import REPORT_VERSION, Audit, CodeRead, Counts, Holdout
from ..writing.versioned import Stored


class FileOutcome(msgspec.Struct, frozen=True, kw_only=True):
    """What became of one source. It `differs` if its bake failed verification."""

    file: str
    output: str
    status: Literal["baked", "unchanged", "differs", "failed"]
    before: Counts | None = None
    after: Counts | None = None
    side_files: list[str] = []
    warnings: list[str] = []
    errors: list[str] = []
    reasons: list[Holdout] = []
    lost_node_names: list[str] = []
    lost_material_names: list[str] = []
    code: CodeRead = msgspec.field(default_factory=CodeRead)


class FolderReport(Stored, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    files: list[FileOutcome]
    errors: list[str]  # of the run as a whole, such as a pattern that no file matches
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return not self.errors and not any(outcome.errors for outcome in self.files)

    @property
    def exit_code(self) -> int:
        if self.errors or any(outcome.status == "failed" for outcome in self.files):
            return 2
        return 0 if self.ok else 1


class FolderAudit(Stored, frozen=True, kw_only=True):
    version: int = REPORT_VERSION
    files: list[Audit]
    errors: list[str]  # of the files that have no audit, and of the run
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return not self.errors
