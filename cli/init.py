"""`meshbake init`"""

from typing import Annotated

import typer

import meshbake
from meshbake.report.terminal import as_text

from .console import progress
from .flags import ForceFlag
from .tuning import reuse_freed_memory


def init(
    folder: Annotated[str, typer.Argument(metavar="DIR", description="The project's folder.")] = ".",
    force: ForceFlag = False,
) -> None:
    """Write a starter meshbake.toml from the assets in the project."""
    reuse_freed_memory()
    with progress():
        file = meshbake.init(folder, force=force)
    print(f"Wrote {as_text(str(file))}. Next, with your own folder names:")
    print("  meshbake optimize assets -o dist")
    print("  meshbake check dist")
