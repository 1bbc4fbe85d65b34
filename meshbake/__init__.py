"""Cuts the draw calls of glTF scenes without changing the picture."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import MeshbakeError, MismatchError
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .api import audit, optimize, verify
    from .auditing.figures import Audit, Counts, Holdout, Report
    from .options import Options
    from .result import Result
    from .verifying.verdict import Verdict

__all__ = [
    "Audit",
    "Counts",
    "Holdout",
    "MeshbakeError",
    "MismatchError",
    "Options",
    "Report",
    "Result",
    "Verdict",
    "__version__",
    "audit",
    "optimize",
    "verify",
]

_HOMES = {
    ".api": ("audit", "optimize", "verify"),
    ".auditing.figures": ("Audit", "Counts", "Holdout", "Report"),
    ".options": ("Options",),
    ".result": ("Result",),
    ".verifying.verdict": ("Verdict",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that `meshbake --help` does not load numpy."""
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home, __name__), name)
        raise AttributeError(f"module 'meshbake' has no attribute {name!r}")
