"""Cuts the draw calls of glTF scenes without changing the picture."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import MeshbakeError as MeshbakeError
from .errors import MismatchError as MismatchError
from .version import VERSION

__version__ = VERSION

# The public names, by the module that defines them. Type checkers read the imports below instead.
_EXPORTS = {
    ".api": ("audit", "optimize", "verify"),
    ".auditing.results": ("Audit", "Counts", "Holdout", "Report"),
    ".settings.budgets": ("Budget", "Frame"),
    ".checking.results": ("CheckReport",),
    ".checking.run": ("check",),
    ".project.results": ("FolderAudit", "FolderReport"),
    ".project.audits": ("audit_folder",),
    ".project.folders": ("optimize_folder",),
    ".settings.options": ("Options",),
    ".result": ("Result",),
    ".project.init": ("init",),
    ".project.tiers": ("Tiers", "tiers"),
    ".verifying.verdict": ("Verdict",),
}

if TYPE_CHECKING:
    from .api import audit as audit
    from .api import optimize as optimize
    from .api import verify as verify
    from .auditing.results import Audit as Audit
    from .auditing.results import Counts as Counts
    from .auditing.results import Holdout as Holdout
    from .auditing.results import Report as Report
    from .checking.results import CheckReport as CheckReport
    from .checking.run import check as check
    from .project.audits import audit_folder as audit_folder
    from .project.folders import optimize_folder as optimize_folder
    from .project.init import init as init
    from .project.results import FolderAudit as FolderAudit
    from .project.results import FolderReport as FolderReport
    from .project.tiers import Tiers as Tiers
    from .project.tiers import tiers as tiers
    from .result import Result as Result
    from .settings.budgets import Budget as Budget
    from .settings.budgets import Frame as Frame
    from .settings.options import Options as Options
    from .verifying.verdict import Verdict as Verdict

else:
    __all__ = ["MeshbakeError", "MismatchError", *(name for names in _EXPORTS.values() for name in names)]

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that `meshbake --help` does not load numpy."""
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module 'meshbake' has no attribute {name!r}")
