"""Cuts the draw calls of glTF scenes without changing the picture."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import MeshbakeError
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .api import audit, optimize
    from .auditing.figures import Audit, Counts, Holdout, Report
    from .options import Options
    from .result import Result

__all__ = [
    "Audit",
    "Counts",
    "Holdout",
    "MeshbakeError",
    "Options",
    "Report",
    "Result",
    "__version__",
    "audit",
    "optimize",
]

_HOMES = {
    ".api": ("audit", "optimize"),
    ".auditing.figures": ("Audit", "Counts", "Holdout", "Report"),
    ".options": ("Options",),
    ".result": ("Result",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Imports on first use, so that `meshbake --help` does not load numpy."""
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home, __name__), name)
        raise AttributeError(f"module 'meshbake' has no attribute {name!r}")
