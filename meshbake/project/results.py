"""What a run over many files reports."""

from typing import Literal

import msgspec

from ..auditing.results import REPORT_VERSION, Counts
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
