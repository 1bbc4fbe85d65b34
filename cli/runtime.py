"""`meshbake runtime`"""

from pathlib import Path
from typing import Annotated

import typer

from meshbake import MeshbakeError
from meshbake.report.terminal import as_text

from .flags import ForceFlag


def runtime(
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="DIR", description="A folder of its own, such as src/meshbake.")
    ],
    force: ForceFlag = False,
) -> None:
    """Write the JavaScript that sets shadows and picks a quality level in a three.js game."""
    from meshbake.web.export import write_runtime

    if not output:
        raise MeshbakeError("-o: is empty. Name a folder.")
    files = write_runtime(output, force)
    entry_point = Path(output, "index.js")
    print(f"Wrote {len(files)} files. Import from {as_text(str(entry_point))}.")
